//! Reading an endpoint's public OAuth metadata. No client is ever registered.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::model::attempt::{Exchange, FoundBy, Step};
use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::reply::Reply;
use crate::net::{Request, Visit};
use crate::parse::challenge;
use crate::parse::oauth::{Metadata, issuer_document};

const RESOURCE: &str = "/.well-known/oauth-protected-resource";
const AUTHORIZATION_SERVER: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";
const HINTS_TRIED: usize = 3;
const SHARED_BYTES: usize = 16 << 20;
const FAILURE_SHARED_FOR: Duration = Duration::from_secs(60);

type Slot = Arc<tokio::sync::Mutex<Option<(Reply, Instant)>>>;

/// Documents that many endpoints share are asked for once.
#[derive(Default)]
pub struct Discovery {
    shared: Mutex<(HashMap<Url, Slot>, usize)>,
}

impl Discovery {
    pub async fn follow(
        &self,
        visit: &mut Visit,
        listed_url: &str,
        refusal: &Exchange,
    ) -> Vec<Exchange> {
        let Ok(endpoint) = Url::parse(&refusal.reply.url) else {
            return Vec::new();
        };
        let mut exchanges = Vec::new();
        let mut issuer = None;
        for (found_by, url) in resource_urls(&endpoint, &refusal.reply) {
            // A bare 403 may be a firewall's, and any site may have a login. So only resource metadata counts then.
            if found_by == FoundBy::OriginIssuer && refusal.is_bare_403() {
                break;
            }
            let reply = self.get(visit, url).await;
            let metadata = Metadata::of(&reply, found_by, [listed_url, &refusal.reply.url]);
            exchanges.push(Exchange::plain(Step::ResourceMetadata(found_by), reply));
            match metadata {
                Metadata::Nothing => continue,
                Metadata::Resource { issuer: named } => issuer = Some(named),
                Metadata::Issuer(_) | Metadata::OfAnotherResource => {}
            }
            break;
        }
        for url in issuer
            .and_then(|issuer| link(&endpoint, &issuer))
            .iter()
            .flat_map(issuer_urls)
        {
            let reply = self.get(visit, url).await;
            let is_over = issuer_document(&reply).is_some() || reply.status.is_none();
            exchanges.push(Exchange::plain(Step::IssuerMetadata, reply));
            if is_over {
                break;
            }
        }
        exchanges
    }

    async fn get(&self, visit: &mut Visit, url: Url) -> Reply {
        let request = Request::get_json(url.clone(), limits::METADATA_BYTES);
        if url.path().starts_with(RESOURCE) && url.path() != RESOURCE {
            return visit.fetch(request).await;
        }
        let slot = self.shared.lock().0.entry(url).or_default().clone();
        let mut known = match slot.try_lock() {
            Ok(known) => known,
            Err(_) if visit.holds_memory() => return visit.fetch(request).await,
            Err(_) => visit.park(slot.lock()).await,
        };
        let is_settled =
            |reply: &Reply| reply.failure.is_none() && !matches!(reply.status, Some(429 | 500..));
        if let Some((reply, _)) = known
            .as_ref()
            .filter(|(reply, at)| is_settled(reply) || at.elapsed() < FAILURE_SHARED_FOR)
        {
            return reply.clone();
        }
        let reply = visit.fetch(request).await;
        if reply.cause() != Some(Cause::Ours) {
            *known = Some((reply.clone(), Instant::now()));
            let mut shared = self.shared.lock();
            shared.1 += reply.size();
            if shared.1 > SHARED_BYTES {
                *shared = Default::default();
            }
        }
        reply
    }
}

/// Resolves a URL that an endpoint names. If the endpoint uses https, an http URL is upgraded to https.
fn link(endpoint: &Url, target: &str) -> Option<Url> {
    let mut url = endpoint.join(target.trim()).ok()?;
    if endpoint.scheme() == "https" && url.scheme() == "http" {
        url.set_scheme("https").ok()?;
    }
    Some(url)
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

fn resource_urls(endpoint: &Url, refusal: &Reply) -> Vec<(FoundBy, Url)> {
    let challenges = challenge::of_reply(refusal);
    let hints = challenge::metadata_hints(&challenges)
        .filter_map(|hint| link(endpoint, hint))
        .take(HINTS_TRIED);
    let path = endpoint.path().trim_end_matches('/');
    let with_own_path = (!path.is_empty()).then(|| {
        (
            FoundBy::WellKnownPath,
            with_path(endpoint, &format!("{RESOURCE}{path}")),
        )
    });
    let at_origin = [
        (FoundBy::WellKnownRoot, RESOURCE),
        (FoundBy::OriginIssuer, AUTHORIZATION_SERVER),
        (FoundBy::OriginIssuer, OPENID),
    ];
    let at_origin = at_origin.map(|(found_by, path)| (found_by, with_path(endpoint, path)));
    let mut urls: Vec<(FoundBy, Url)> = Vec::new();
    for (found_by, url) in hints
        .map(|url| (FoundBy::Challenge, url))
        .chain(with_own_path)
        .chain(at_origin)
    {
        if found_by == FoundBy::OriginIssuer || urls.iter().all(|(_, known)| *known != url) {
            urls.push((found_by, url));
        }
    }
    urls
}

fn issuer_urls(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths = vec![
        format!("{AUTHORIZATION_SERVER}{path}"),
        format!("{OPENID}{path}"),
        format!("{path}{OPENID}"),
    ];
    paths.dedup();
    paths.iter().map(|path| with_path(issuer, path)).collect()
}
