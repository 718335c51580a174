//! OpenSSF Scorecard's latest result for a repository.

use super::read;
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{Known, Scorecard};

/// A score of -1 is inconclusive, and so no result.
pub fn result(reply: &Reply) -> Known<Scorecard> {
    let head = |value: &serde_json::Value, length| {
        value
            .as_str()
            .unwrap_or("unknown")
            .chars()
            .take(length)
            .collect()
    };
    let found = read(reply, |result| {
        let score = result["score"].as_f64().filter(|score| *score <= 10.0)?;
        Some(Scorecard {
            score,
            day: head(&result["date"], 10),
            commit: head(&result["repo"]["commit"], 12),
        })
    });
    Ok(found?.filter(|result| result.score >= 0.0))
}
