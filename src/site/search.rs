//! The search page and its index, in parts, so that the first results need not wait for the last.

use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use strum::VariantArray;

use super::server_page::{Page, ShownMark};
use super::writer::Writer;
use crate::judge::auth::Auth;
use crate::model::link::Link;
use crate::parse::clients::url_key;
use crate::publication::profile::Profile;
use crate::report::wording::word;
use crate::store::embedded;
use crate::text::{escape, shorten};

const SERVERS_A_PART: usize = 5_000;
/// A hostile listing must not make the index large.
const MOST_OF_A_KIND: usize = 20;
const LONGEST_KEY: usize = 200;
/// The filter's choices after the classes of authentication.
const LOCAL: &str = "local";
const UNKNOWN: &str = "none";

/// One server of the index, as `search.js` reads it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// Servers that are no longer listed are ranked last.
    is_unlisted: bool,
    line: String,
}

impl Entry {
    pub fn new(profile: &Profile, page: &Page) -> Self {
        let is_unlisted = page.mark == ShownMark::Unlisted;
        let urls = profile.endpoints.iter().filter_map(|it| url_key(&it.url));
        let endpoints = urls.filter_map(|url| Some(url.split_once("://")?.1.to_owned()));
        let packages = profile.packages.iter().filter_map(|it| {
            Some(it.as_target().map_or(it.identifier.clone(), |it| it.name))
                .filter(|name| !name.contains("://"))
        });
        let listed = profile
            .server
            .repository_url
            .as_deref()
            .and_then(Link::parse)
            .map(|link| link.to_string());
        let present = profile
            .repository
            .as_ref()
            .map(|it| format!("github.com/{}", it.repository.to_lowercase()));
        let cells = [
            page.name.clone(),
            shorten(
                profile.server.title.as_deref().unwrap_or_default(),
                LONGEST_KEY,
            ),
            words(endpoints),
            words(packages),
            words(listed.into_iter().chain(present)),
            (page.mark as usize).to_string(),
            String::from_iter(
                classes_of(profile, is_unlisted)
                    .iter()
                    .map(usize::to_string),
            ),
            if page.path == page.name {
                String::new()
            } else {
                page.path.clone()
            },
        ];
        Self {
            is_unlisted,
            line: cells.map(|cell| escape::visible(&cell)).join("\t"),
        }
    }
}

fn words(keys: impl Iterator<Item = String>) -> String {
    let distinct: BTreeSet<_> = keys
        .take(MOST_OF_A_KIND)
        .map(|key| shorten(&key, LONGEST_KEY))
        .collect();
    Vec::from_iter(distinct).join(" ")
}

fn classes() -> Vec<&'static str> {
    Auth::VARIANTS
        .iter()
        .map(Into::into)
        .chain([LOCAL, UNKNOWN])
        .collect()
}

/// Every way in which it can be used, as positions among [`classes`].
fn classes_of(profile: &Profile, is_unlisted: bool) -> BTreeSet<usize> {
    let mut own: Vec<&str> = profile
        .endpoints
        .iter()
        .filter_map(|it| it.auth)
        .map(Into::into)
        .collect();
    if own.is_empty() && !profile.endpoints.is_empty() {
        own.push(UNKNOWN);
    }
    own.extend((!profile.packages.is_empty()).then_some(LOCAL));
    let all = classes();
    (0..all.len())
        .filter(|index| !is_unlisted && own.contains(&all[*index]))
        .collect()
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
    writer.page("search/index.html", "search.html", |language, _| {
        Ok(context! {
            title => word(&language.wording.site_words, &["search", "title"]),
            parts => part_count,
            choices => context! { mark => Serde(ShownMark::VARIANTS), auth => Serde(classes()) },
        })
    })
}
