//! A page and a badge for every server that any of the publications has. Each thread holds one server at a time.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};

use anyhow::{Context, Result};
use minijinja::context;
use minijinja::value::{Serde, Value};
use parking_lot::Mutex;
use rayon::prelude::*;
use strum::VariantArray;

use super::months::Month;
use super::seals::Seals;
use super::search::IndexedServer;
use super::server_page::{Page, ShownMark, ToolNames, evidence_of};
use super::writer::Writer;
use crate::process::progress;
use crate::publication::format::SERVERS_FILE;
use crate::publication::overview::Overview;
use crate::publication::profile::Profile;
use crate::publication::servers;
use crate::report::wording::word;
use crate::tables::listed::Server;
use crate::tables::{Cell, Folder, Row};
use crate::text::file_name;

/// The folder of each server's page, by its name.
pub type Paths = HashMap<String, String>;

/// Writes each server's page from the newest complete month that has the server, and returns what the search needs.
/// `months` has the newest first.
pub fn write(
    writer: &Writer,
    seals: &Seals,
    months: &[Month],
    paths: &Paths,
) -> Result<Vec<IndexedServer>> {
    let unwritten = Mutex::new(paths.clone());
    let badges = badges(writer)?;
    let mut index = Vec::new();
    let mut is_superseded = false;
    let months = Vec::from_iter(with_results(months));
    for month in &months {
        if unwritten.lock().is_empty() {
            break;
        }
        let tools = ToolNames::read(&Folder(month.path.join("tables")))?;
        let path = month.path.join(SERVERS_FILE);
        let failed = || format!("cannot read {}", path.display());
        let write_one = |line: io::Result<String>| -> Result<Option<IndexedServer>> {
            let line = line.with_context(failed)?;
            // Most servers of an earlier month have their page by now.
            if is_superseded {
                let name = servers::name_in(&line).with_context(failed)?;
                if !unwritten.lock().contains_key(&name) {
                    return Ok(None);
                }
            }
            let profile: Profile = serde_json::from_str(&line).with_context(failed)?;
            let Some(path) = unwritten.lock().remove(&profile.name) else {
                return Ok(None);
            };
            let done = paths.len() - unwritten.lock().len();
            progress::step(format!("site: {done} of {} servers", paths.len()));
            // An unlisted server gets a page and a badge too, since its old badge may still be embedded somewhere.
            let page = if is_superseded || !profile.is_listed() {
                Page::of_unlisted(&profile, path, months[0])
            } else {
                Page::of(&profile, path, month, &tools)
            };
            write_page(writer, seals, &page, &profile, &line)?;
            writer.file(
                &format!("badges/{}.svg", page.path),
                &badges[page.mark as usize],
            )?;
            Ok(Some(IndexedServer::new(&profile, &page)))
        };
        let file = BufReader::with_capacity(1 << 18, File::open(&path).with_context(failed)?);
        let entries = file.lines().par_bridge().map(write_one);
        index.extend(
            entries
                .filter_map(Result::transpose)
                .collect::<Result<Vec<_>>>()?,
        );
        is_superseded |= month.is_whole();
    }
    Ok(index)
}

/// The complete months. In an incomplete one, a poor result may only mean that the census did not finish.
fn with_results(months: &[Month]) -> impl DoubleEndedIterator<Item = &Month> {
    months.iter().filter(|month| month.is_complete())
}

/// Where two names collide the older one keeps its path, so that no newcomer can take over a page or a badge.
pub fn paths_of(months: &[Month]) -> Result<Paths> {
    let mut paths = HashMap::new();
    let (mut taken, mut folders) = (HashSet::new(), HashMap::new());
    for month in with_results(months).rev() {
        Folder(month.path.join("tables")).scan(Server::NAME, &["name"], |cells| {
            if let [Cell::Text(name)] = cells
                && !paths.contains_key(*name)
            {
                paths.insert(
                    name.to_string(),
                    in_known_folder(path_of(name, &mut taken), &mut folders),
                );
            }
            Ok(())
        })?;
    }
    Ok(paths)
}

/// Avoids a clash of paths: `a/index.html` would need a folder where the page of `a` is, and
/// `a.svg/b` one where the badge of `a` is.
fn path_of(name: &str, taken: &mut HashSet<String>) -> String {
    let lower = name.to_lowercase();
    if lower.ends_with("/index.html") || lower.contains(".svg/") {
        taken.insert(lower);
    }
    file_name::unique(name, taken)
}

/// Some file systems ignore case, so folders that differ only in case all use the first spelling.
fn in_known_folder(path: String, folders: &mut HashMap<String, String>) -> String {
    let (folder, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    format!(
        "{}{rest}",
        folders
            .entry(folder.to_lowercase())
            .or_insert_with(|| folder.to_owned())
    )
}

/// `line` is the text of `profile`.
fn write_page(
    writer: &Writer,
    seals: &Seals,
    page: &Page,
    profile: &Profile,
    line: &str,
) -> Result<()> {
    let it = LazyCell::new(|| Value::from(Serde(page)));
    writer.sealed_page(
        seals,
        &[line, &serde_json::to_string(page)?],
        &format!("servers/{}/index.html", page.path),
        "server.html",
        |language, _| {
            let overview = match page.mark {
                ShownMark::Unlisted => Overview::of_unlisted(&language.wording),
                _ => Overview::of(profile, &language.wording),
            };
            let evidence = Serde(evidence_of(profile, &language.wording));
            Ok(context! { title => &page.name, it => Value::clone(&it), overview => Serde(overview), evidence })
        },
    )
}

/// A badge shows only a mark, so one is rendered for each mark, in the order of [`ShownMark`].
fn badges(writer: &Writer) -> Result<Vec<String>> {
    let marks = ShownMark::VARIANTS.iter();
    marks.map(|mark| badge(writer, *mark)).collect()
}

fn badge(writer: &Writer, shown: ShownMark) -> Result<String> {
    let english = &writer.languages[0];
    let mark = word(&english.wording.site_words, &["mark", shown.into()]);
    let colour = match shown {
        ShownMark::Verified => "#176b45",
        ShownMark::Failed => "#a8321c",
        ShownMark::Undecided => "#7a5a00",
        ShownMark::TooLittleEvidence | ShownMark::Unlisted => "#626a75",
    };
    english.render(
        "badge.svg",
        context! { mark, colour, width => width_of(mark), name_width => width_of(word(&english.wording.site_words, &["name"])) },
    )
}

/// The width of one half of a badge, in pixels.
fn width_of(text: &str) -> usize {
    let letters = text
        .chars()
        .map(|letter| if letter.is_ascii() { 7 } else { 12 });
    12 + letters.sum::<usize>()
}
