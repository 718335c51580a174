//! The keys of verdicts. They are part of the review file's format, and must never change.
//!
//! Each begins with a letter, so that no spreadsheet takes it for a number.

use super::schema::Field;
use crate::model::finding::Hit;
use crate::model::release::Release;
use crate::text::fingerprint;

/// By content alone, so that one `api_key` on fifty tools is asked about once. Without a description, the tool is all there is.
pub fn credential(tool: &str, field: &Field) -> String {
    let [description, title, kind] =
        ["description", "title", "type"].map(|key| field.first_text(key).unwrap_or_default());
    format!(
        "c-{}",
        fingerprint([
            field.name,
            description,
            title,
            kind,
            if description.is_empty() { tool } else { "" }
        ])
    )
}

/// `named_by_tool` is the issuer where only the tool names it, since the same field then means another key on another tool.
pub fn owner(credential_id: &str, site: &str, named_by_tool: Option<&str>) -> String {
    format!(
        "o-{}",
        fingerprint([credential_id, site, named_by_tool.unwrap_or_default()])
    )
}

/// For hidden instructions and steering alike. `place` is a site or a repository.
pub fn text(hit: &Hit, place: &str) -> String {
    format!("h-{}", fingerprint([&hit.former_content, place]))
}

pub fn package_name(release: &Release, popular: &str) -> String {
    format!(
        "p-{}",
        fingerprint([&release.ecosystem.to_string(), &release.name, popular])
    )
}
