//! Paging through the live registry, one request at a time.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::catalog::{entries_of, next_cursor_of};
use super::{Catalog, Page};
use crate::net::{Cause, Lane, Net, Request, Stage, Visit, limits};
use crate::progress;
use crate::stop::Incomplete;

pub const OFFICIAL_URL: &str = "https://registry.modelcontextprotocol.io";
/// Each round has the network layer's own repeats.
const PAUSES_BETWEEN_ROUNDS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

pub struct Api {
    net: Arc<Net>,
    lane: Lane,
    list_url: Url,
}

impl Api {
    pub fn new(net: &Arc<Net>, base: &Url) -> Self {
        let mut list_url = base.clone();
        let path = base.path().trim_end_matches('/').trim_end_matches("/servers");
        let is_versioned = path.ends_with("/v0") || path.ends_with("/v0.1");
        list_url.set_path(&format!("{path}{}/servers", if is_versioned { "" } else { "/v0.1" }));
        list_url.set_query(Some("limit=100&version=latest"));
        Self { net: net.clone(), lane: Lane::new(Stage::Registry).trusting(base), list_url }
    }

    /// The page that `catalog` needs next.
    pub async fn next_page(&self, catalog: &Catalog) -> Result<Page, Incomplete> {
        let cursor = catalog.next_cursor.clone();
        let mut url = self.list_url.clone();
        url.query_pairs_mut().extend_pairs(cursor.iter().map(|cursor| ("cursor", cursor)));
        let lost = |why: String| {
            Incomplete(format!("the registry page after {} entries could not be had: {why}", catalog.entries))
        };
        let mut pauses = PAUSES_BETWEEN_ROUNDS.into_iter();
        loop {
            let reply = Visit::new(&self.net, self.lane.clone())
                .fetch(Request::get_json(url.clone(), limits::REPLY_BYTES))
                .await;
            let body = reply.body.text();
            if let Some(entries) = entries_of(&body).filter(|_| reply.is_whole()) {
                let next = match next_cursor_of(&body) {
                    Some(next) if catalog.has_followed(&next) && entries.is_empty() => None,
                    Some(next) if catalog.has_followed(&next) => {
                        return Err(lost("the registry repeats a cursor".into()));
                    }
                    next => next,
                };
                return Ok(Page { cursor, next, body: body.into_owned() });
            }
            self.net.stop.check()?;
            if reply.cause() == Some(Cause::Ours) {
                continue;
            }
            let may_pass =
                reply.cause().map_or(matches!(reply.status, Some(200..300 | 408 | 429 | 500..)), Cause::may_pass);
            let pause = pauses.next().map(|pause| pause.max(reply.retry_after().unwrap_or_default()));
            let pause = pause
                .filter(|pause| may_pass && *pause <= limits::LONGEST_RETRY_AFTER)
                .ok_or_else(|| lost(reply.trouble()))?;
            progress::warn(format!("the registry gave {}; asking again in {pause:.0?}", reply.trouble()));
            self.net.stop.unless(tokio::time::sleep(pause)).await;
        }
    }
}

/// The registry's own page of a listing.
pub fn page_of(registry: &str, name: &str) -> String {
    let base =
        registry.trim_end_matches('/').trim_end_matches("/servers").trim_end_matches("/v0.1").trim_end_matches("/v0");
    format!("{base}/v0.1/servers/{}/versions/latest", crate::text::path_segment(name))
}
