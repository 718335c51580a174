//! Paging through the live registry, one request at a time.

use std::sync::Arc;

use url::Url;

use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::registry::Page;
use crate::model::sent::Stage;
use crate::net::{Agent, Net, Request, RetryPolicy, Visit};
use crate::parse::registry::catalog::{Catalog, entries_of, next_cursor_of};
use crate::process::progress;
use crate::process::stop::Incomplete;

/// Few retries for a registry that has given no page yet: its URL may be mistyped, and stopping early loses nothing.
const WHEN_NEVER_REACHED: RetryPolicy = RetryPolicy::OUTAGE.with_repeats(4);

pub const LARGEST_PAGE: usize = 100;

pub struct Api {
    net: Arc<Net>,
    agent: Agent,
    list_url: Url,
    /// How many entries the next page is asked for.
    page_size: usize,
}

impl Api {
    pub fn new(net: &Arc<Net>, base: &Url, all_versions: bool) -> Self {
        let mut list_url = base.clone();
        let path = base
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/servers");
        let is_versioned = path.ends_with("/v0") || path.ends_with("/v0.1");
        list_url.set_path(&format!(
            "{path}{}/servers",
            if is_versioned { "" } else { "/v0.1" }
        ));
        let version = if all_versions { "" } else { "version=latest&" };
        list_url.set_query(Some(&format!("{version}include_deleted=true")));
        Self {
            net: net.clone(),
            agent: Agent::new(Stage::Registry).trusting(base),
            list_url,
            page_size: LARGEST_PAGE,
        }
    }

    /// The page that `catalog` needs next.
    pub async fn next_page(&mut self, catalog: &Catalog) -> Result<Page, Incomplete> {
        let cursor = catalog.next_cursor.clone();
        let lost = |why: String| {
            Incomplete::Because(format!(
                "the registry page after {} entries could not be had: {why}",
                catalog.entries
            ))
        };
        let mut outage = RetryPolicy::OUTAGE.begin();
        let mut unreached = WHEN_NEVER_REACHED.begin();
        loop {
            let mut url = self.list_url.clone();
            url.query_pairs_mut()
                .append_pair("limit", &self.page_size.to_string())
                .extend_pairs(cursor.iter().map(|cursor| ("cursor", cursor)));
            let reply = Visit::new(&self.net, self.agent.clone())
                .fetch(Request::get_json(url, limits::REPLY_BYTES))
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
                if body.len() < limits::REPLY_BYTES / 4 {
                    self.page_size = LARGEST_PAGE.min(self.page_size * 2);
                }
                return Ok(Page {
                    cursor,
                    next,
                    body: body.into_owned(),
                });
            }
            self.net.stop.check()?;
            if reply.cause() == Some(Cause::Ours) {
                continue;
            }
            // One listing can be so bulky that a whole page is too large, or too slow.
            let was_too_large = reply.cause() == Some(Cause::TooLarge);
            let may_be_too_large = was_too_large
                || reply.cause() == Some(Cause::Timeout)
                || matches!(reply.status, Some(413 | 504));
            if may_be_too_large && self.page_size > 1 {
                self.page_size /= 2;
                if was_too_large {
                    continue;
                }
            }
            // A proxy or a firewall may answer in the registry's place for a while, and its name may not resolve.
            let is_transient = reply.is_transient()
                || matches!(reply.status, Some(200..300 | 403))
                || reply.cause() == Some(Cause::NoSuchHost);
            let is_there = cursor.is_some()
                || reply.cause() == Some(Cause::Timeout)
                || matches!(reply.status, Some(429 | 500..));
            let retries = if is_there {
                &mut outage
            } else {
                &mut unreached
            };
            let pause = retries
                .after_failure(reply.retry_after())
                .filter(|_| is_transient);
            let pause = pause.ok_or_else(|| lost(reply.trouble()))?;
            progress::warn(format!(
                "the registry gave {}; asking again in {pause:.0?}",
                reply.trouble()
            ));
            self.net.stop.unless(tokio::time::sleep(pause)).await;
        }
    }
}
