//! What to try next after a refused `initialize`: an older revision, or the stateless one.

use super::rpc::{self, Answer};
use crate::model::attempt::Exchange;
use crate::model::revision::{MODERN, OLDER};
use crate::text::{json, pattern};

/// The newest revision before ours that the refusal names, in a JSON-RPC error or in plain text.
pub fn older_version_named(refusal: &Exchange) -> Option<&'static str> {
    let wording = wording_of(refusal)?;
    OLDER.into_iter().find(|version| wording.contains(version))
}

/// Whether it refuses as a server of the stateless revision does. No old SDK server answers `initialize` so.
pub fn suggests_stateless(refusal: &Exchange) -> bool {
    let Some(wording) = wording_of(refusal) else {
        return false;
    };
    let is_of_a_gateway = refusal.reply.status == Some(400)
        && pattern!(r"(?i-u)mcp-protocol-version").is_match(&wording)
        && older_version_named(refusal).is_none();
    if wording.contains(MODERN) || is_of_a_gateway {
        return true;
    }
    let Some(Answer::Error {
        code: Some(code),
        data,
        ..
    }) = refusal.answer()
    else {
        return false;
    };
    match code {
        rpc::UNSUPPORTED_VERSION => {
            let data = json::lenient(data.as_deref().unwrap_or_default());
            json::each(&data["supported"]).next().is_none()
        }
        rpc::HEADER_MISMATCH | rpc::METHOD_NOT_FOUND => true,
        rpc::INVALID_PARAMS => {
            pattern!(r"(?i-u)_meta|\bmeta(data)?\b|io\.modelcontextprotocol/|clientCapabilities")
                .is_match(&wording)
        }
        _ => false,
    }
}

/// The text of the refusal. `None` for a demand to sign in or the like, or a page that merely holds a date.
fn wording_of(refusal: &Exchange) -> Option<String> {
    if refusal.is_conclusive() || refusal.reply.status == Some(403) {
        return None;
    }
    if let Some(Answer::Error { message, data, .. }) = refusal.answer() {
        return Some(format!("{message} {}", data.unwrap_or_default()));
    }
    let body = refusal.reply.body.text();
    let is_refusal = matches!(
        refusal.reply.status,
        Some(400 | 406 | 412 | 415 | 422 | 426 | 501 | 505)
    );
    let is_about_versions = pattern!(r"(?i-u)version|protocol|support").is_match(&body);
    (is_refusal && is_about_versions).then(|| body.into_owned())
}
