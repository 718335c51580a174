//! The ids under which verdicts are stored. They hash only what a server sent. They are part of the review file's
//! format, and must never change.
//!
//! Each begins with a letter, so that no spreadsheet takes it for a number.

use super::schema::Field;
use super::tool::Tool;
use crate::model::capability::Capability;
use crate::model::finding::Hit;
use crate::model::release::Release;
use crate::text::{fingerprint, head_of, pattern};

/// A tool's name is cut to this length. It is repeated in each of its fields' rows, so a huge one would multiply.
pub const LONGEST_NAME: usize = 1000;
const TOOL_TEXT_BYTES: usize = 4000;

fn content_of<'f>(field: &'f Field) -> [&'f str; 4] {
    let [description, title, kind] =
        ["description", "title", "type"].map(|key| field.first_text(key).unwrap_or_default());
    [field.name, description, title, kind]
}

pub fn is_described(field: &Field) -> bool {
    field
        .first_text("description")
        .is_some_and(|text| !text.is_empty())
}

/// A hash of a field and its tool. Numbers in the tool's description are ignored, since they change every month.
fn field_in_tool(tool: &Tool, field: &Field) -> String {
    let description = head_of(tool.description(), TOOL_TEXT_BYTES);
    let description = pattern!("[0-9][0-9,.]*").replace_all(description, "0");
    let name = head_of(&tool.name, TOOL_TEXT_BYTES);
    fingerprint(
        content_of(field)
            .into_iter()
            .chain([&field.pointer, name, &description]),
    )
}

/// The id that all copies of a field share. It hashes what the field says of itself, and for a field with no
/// description its tool's name too.
pub fn content(tool: &Tool, field: &Field) -> String {
    let tool = if is_described(field) {
        ""
    } else {
        head_of(&tool.name, LONGEST_NAME)
    };
    format!(
        "c-{}",
        fingerprint(content_of(field).into_iter().chain([tool]))
    )
}

/// The id of "is this a credential?". A field with a description is asked about once, wherever it appears. One without
/// can be judged only by its tool, so it is asked about for each tool.
pub fn credential(tool: &Tool, field: &Field) -> String {
    if is_described(field) {
        content(tool, field)
    } else {
        format!("c-{}", field_in_tool(tool, field))
    }
}

/// The id of "whose key is it?", for one field of one tool of a site.
pub fn owner(tool: &Tool, field: &Field, site: &str) -> String {
    format!("o-{}", fingerprint([&field_in_tool(tool, field), site]))
}

/// The id of "whose key is it?" for a field that names its issuer itself. It covers every tool of the site.
pub fn owner_on_any_tool(field: &Field, site: &str) -> String {
    let parts = content_of(field).into_iter().chain([&field.pointer, site]);
    format!("k-{}", fingerprint(parts))
}

/// The id of "may this field be quoted as a good example?", which is asked apart from whose key it is.
pub fn example(owner_id: &str) -> String {
    format!("e-{}", fingerprint([owner_id]))
}

/// The id of "is it a private key?". It covers the field on every tool of its site.
pub fn private_key(owner_on_any_tool: &str) -> String {
    format!("w-{}", fingerprint([owner_on_any_tool]))
}

/// The id of a hidden instruction or of steering. `place` is a site, a repository or a package.
pub fn text(hit: &Hit, place: &str) -> String {
    format!("t-{}", fingerprint([&hit.content, place]))
}

const OF_A_CAPABILITY: &str = "a-";

/// The id of "does any of these tools say that it can do this?". It holds wherever the same tools are listed.
pub fn capability(capability: Capability, toolset_hash: &str) -> String {
    let hash = fingerprint([capability.into(), toolset_hash]);
    format!("{OF_A_CAPABILITY}{hash}")
}

pub fn is_of_a_capability(id: &str) -> bool {
    id.starts_with(OF_A_CAPABILITY)
}

/// A key in a listed URL needs no verdict. Its id is for noting that its letter was sent.
pub fn key_in_url(server: &str, url: &str) -> String {
    format!("u-{}", fingerprint([server, url]))
}

/// The id of a look-alike package name. It includes the popular package, which is part of the accusation.
pub fn package_name(release: &Release, popular: &str) -> String {
    let ecosystem = release.ecosystem.to_string();
    format!("p-{}", fingerprint([&ecosystem, &release.name, popular]))
}
