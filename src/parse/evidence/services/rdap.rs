//! RDAP: IANA's list of servers (RFC 9224), and a server's record of one domain (RFC 9083).

use std::collections::HashMap;

use serde_json::Value;
use url::Url;

use super::{body, day, explained, read};
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{Known, Registration};
use crate::text::json::each;

/// The RDAP server of each ending.
pub struct Bootstrap(HashMap<String, Url>);

impl Bootstrap {
    pub fn parse(document: &Value) -> Option<Self> {
        let mut servers = HashMap::new();
        for service in document["services"].as_array()? {
            let urls = each(&service[1]).filter_map(|url| Url::parse(url.as_str()?).ok());
            let Some(server) = urls.min_by_key(|url| url.scheme() != "https") else {
                continue;
            };
            let endings = each(&service[0]).filter_map(Value::as_str);
            servers.extend(endings.map(|ending| (ending.to_lowercase(), server.clone())));
        }
        (!servers.is_empty()).then_some(Self(servers))
    }

    pub fn of_reply(reply: &Reply) -> Known<Self> {
        let parsed = body(reply).as_ref().and_then(Self::parse);
        parsed.map(Some).ok_or_else(|| reply.trouble())
    }

    /// The server for the longest ending of `domain` that has one.
    pub fn server_of(&self, domain: &str) -> Option<&Url> {
        let mut endings = domain.match_indices('.').map(|(dot, _)| &domain[dot + 1..]);
        endings.find_map(|ending| self.0.get(ending))
    }
}

pub fn registration(domain: &str, server: &str, reply: &Reply) -> Known<Registration> {
    let host_of = |url: &str| Some(Url::parse(url).ok()?.host_str()?.to_owned());
    // Only the domain's own registry can deny it. Any other server says 404 for every name that it does not hold.
    if reply.status == Some(404) && host_of(&reply.url) != host_of(server) {
        return Err("a 404 from another server than its registry's".into());
    }
    read(reply, |record| {
        let is_of_the_domain = match record["ldhName"].as_str() {
            Some(name) => name.trim_end_matches('.').eq_ignore_ascii_case(domain),
            None => record["objectClassName"] == "domain" || record["events"].is_array(),
        };
        let days_of = |action: &'static str| {
            let events =
                each(&record["events"]).filter(move |event| event["eventAction"] == action);
            events.filter_map(|event| day(&event["eventDate"]))
        };
        is_of_the_domain.then(|| Registration {
            since: days_of("registration")
                .chain(days_of("reregistration"))
                .max(),
            expires: days_of("expiration").min(),
            suspension: each(&record["status"])
                .filter_map(Value::as_str)
                .find_map(suspension),
            ..Registration::default()
        })
    })
    .map_err(|why| explained(why, reply))
}

/// Servers write a status as RFC 8056 does, or as EPP does: `pending delete` or `pendingDelete`.
fn suspension(status: &str) -> Option<&'static str> {
    let letters = status.to_lowercase().replace([' ', '_', '-'], "");
    match letters.as_str() {
        "clienthold" | "serverhold" | "hold" | "onhold" => Some("on hold"),
        "redemptionperiod" | "pendingrestore" => Some("in redemption"),
        "pendingdelete" => Some("pending deletion"),
        _ => None,
    }
}
