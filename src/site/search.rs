//! The search page and its index, in parts, so that the first results need not wait for the last.

use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use strum::VariantArray;

use super::server_page::{Page, ShownMark};
use super::writer::Writer;
use crate::judge::auth::Auth;
use crate::publication::profile::Profile;
use crate::report::wording::word;
use crate::store::embedded;
use crate::text::escape;

const SERVERS_A_PART: usize = 10_000;

/// One line of the index, as `search.js` reads it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// Those that are no longer listed come last.
    is_unlisted: bool,
    line: String,
}

impl Entry {
    pub fn new(profile: &Profile, page: &Page) -> Self {
        let is_unlisted = page.mark == ShownMark::Unlisted;
        let hosts: BTreeSet<_> = profile
            .endpoints
            .iter()
            .filter_map(|endpoint| endpoint.host.as_deref())
            .collect();
        let auth = profile.server.auth.filter(|_| !is_unlisted);
        let auth_position = auth.map_or(Auth::VARIANTS.len(), |auth| auth as usize);
        let mut cells = vec![
            escape::visible(&page.name),
            escape::visible(&Vec::from_iter(hosts).join(" ")),
            format!("{}{auth_position}", page.mark as usize),
        ];
        if page.path != page.name {
            cells.push(page.path.clone());
        }
        Self {
            is_unlisted,
            line: cells.join("\t"),
        }
    }
}

pub fn write(writer: &mut Writer, index: &[Entry]) -> Result<()> {
    let mut entries: Vec<_> = index.iter().collect();
    entries.sort();
    let parts = entries.chunks(SERVERS_A_PART);
    let part_count = parts.len();
    for (number, part) in parts.enumerate() {
        let lines = serde_json::to_string(&Vec::from_iter(part.iter().map(|entry| &entry.line)))?;
        writer.file(
            &format!("search/servers-{number}.js"),
            format!("addServers({});\n", escape::json(&lines)),
        )?;
    }
    writer.file(
        "search/search.js",
        embedded::text(&embedded::REPORTS, "site/search.js"),
    )?;
    let classes: Vec<&str> = Auth::VARIANTS
        .iter()
        .map(Into::into)
        .chain(["none"])
        .collect();
    writer.page("search/index.html", "search.html", |language, _| {
        Ok(context! {
            title => word(&language.wording.site_words, &["search", "title"]),
            parts => part_count,
            choices => context! { mark => Serde(ShownMark::VARIANTS), auth => Serde(&classes) },
        })
    })
}
