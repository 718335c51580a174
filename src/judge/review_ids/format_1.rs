//! The ids that review format 1 used.

use super::{content_of, is_described};
use crate::judge::schema::Field;
use crate::model::finding::Hit;
use crate::text::fingerprint;

pub fn credential(tool: &str, field: &Field) -> String {
    let tool = if is_described(field) { "" } else { tool };
    format!(
        "c-{}",
        fingerprint(content_of(field).into_iter().chain([tool]))
    )
}

/// `named_by_tool` is the issuer where the rules found it in the tool alone.
pub fn owner(credential_id: &str, site: &str, named_by_tool: Option<&str>) -> String {
    let issuer = named_by_tool.unwrap_or_default();
    format!("o-{}", fingerprint([credential_id, site, issuer]))
}

pub fn text(hit: &Hit, place: &str) -> String {
    format!("h-{}", fingerprint([&hit.former_content, place]))
}
