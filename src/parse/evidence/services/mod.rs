//! What each outside service's replies mean.

pub mod depsdev;
pub mod github;
pub mod osv;
pub mod rdap;
pub mod registries;
pub mod scorecard;

use serde_json::Value;

use super::facts::Known;
use crate::model::reply::Reply;
use crate::text::json;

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
