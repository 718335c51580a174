//! What each outside service's replies mean.

pub mod depsdev;
pub mod github;
pub mod osv;
pub mod rdap;
pub mod registries;
pub mod scorecard;

use chrono::{DateTime, NaiveDate};
use serde_json::Value;

use super::answers::Known;
use crate::model::reply::Reply;
use crate::text::{escape, json, shorten};

const LONGEST_MESSAGE: usize = 200;

/// The JSON of a whole, successful reply.
fn body(reply: &Reply) -> Option<Value> {
    let received = reply.is_whole().then(|| reply.body.text())?;
    let text = json::mend(&received);
    serde_json::from_str(&text)
        .ok()
        .or_else(|| serde_json::from_str(&json::mend_numbers(&text)?).ok())
}

/// 404 is absent. A reply that `parse` cannot read is a failure, never an empty answer.
fn read<T>(reply: &Reply, parse: impl FnOnce(&Value) -> Option<T>) -> Known<T> {
    if reply.status == Some(404) && reply.failure.is_none() {
        return Ok(None);
    }
    body(reply)
        .as_ref()
        .and_then(parse)
        .map(Some)
        .ok_or_else(|| reply.trouble())
}

/// `why`, followed by the service's own error message. That message may reveal our account or address, so the result
/// must not be published.
pub fn explained(why: String, reply: &Reply) -> String {
    let document = json::lenient(&reply.body.text());
    let places = [
        &document["errors"][0]["message"],
        &document["message"],
        &document["error"],
        &document["description"][0],
        &document["title"],
    ];
    match places.into_iter().find_map(json::text) {
        Some(message) => {
            let message = escape::visible(&shorten(&message, LONGEST_MESSAGE));
            if why.contains(&message) {
                why
            } else {
                format!("{} (it says: {message})", why.trim_end_matches('.'))
            }
        }
        None => why,
    }
}

/// The day of an event, in UTC. Some servers give no time zone, or no time.
pub fn day(value: &Value) -> Option<NaiveDate> {
    let text = value.as_str()?;
    match DateTime::parse_from_rfc3339(text) {
        Ok(time) => Some(time.to_utc().date_naive()),
        Err(_) => text.get(..10)?.parse().ok(),
    }
}
