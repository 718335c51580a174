//! The results of `check` as text, JSON or CSV. From a config they print only labels and the names of keys.

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::{Value, json};
use strum::EnumMessage;

use super::data::About;
use super::{Checked, Problem, WaysOut};
use crate::publication::overview::{Overview, Wording};
use crate::publication::profile::Profile;
use crate::text::{counted, escape};

/// A gateway's URL can have thousands of listings.
const MOST_LISTINGS_SHOWN: usize = 5;

fn names<'c>(checked: &Checked<'c>) -> Vec<&'c str> {
    checked.listings.iter().map(|it| it.name.as_str()).collect()
}

pub fn text(all: &[Checked], fail_on: &[Problem], wording: &Wording) -> Vec<String> {
    let mut lines = Vec::new();
    for checked in all {
        let verdict = if checked.fails(fail_on) {
            "FAILS"
        } else if !checked.is_known() {
            "unknown"
        } else {
            "passes"
        };
        lines.push(format!(
            "{} in {}: {verdict}",
            checked.entry.label, checked.source
        ));
        for problem in &checked.problems {
            let mut line = format!(
                "  {problem}: {}",
                problem.get_documentation().unwrap_or_default()
            );
            if *problem == Problem::SecretInConfig {
                line += &format!(" See {}.", checked.secrets.join(", "));
            }
            lines.push(line);
        }
        if !checked.removed.is_empty() {
            lines.push(format!(
                "  No longer listed: {}",
                checked.removed.join(", ")
            ));
        }
        if !checked.same_host.is_empty() {
            lines.push(format!(
                "  Other URLs of its host are in listings such as {}",
                checked.same_host.join(", ")
            ));
        }
        if checked.listings.len() > 1 {
            lines.push(format!(
                "  {} name it. Anyone can list another's URL or package.",
                counted(checked.listings.len(), "listing")
            ));
        }
        for profile in checked.listings.iter().take(MOST_LISTINGS_SHOWN) {
            let overview = Overview::of(profile, wording).lines();
            let (mark, sentences) = overview.split_first().unzip();
            lines.push(format!(
                "  Listed as {} {}: {}",
                profile.name,
                profile.server.version.as_deref().unwrap_or_default(),
                mark.map_or("", String::as_str)
            ));
            lines.extend(
                sentences
                    .into_iter()
                    .flatten()
                    .map(|sentence| format!("    {sentence}")),
            );
        }
        if checked.listings.len() > MOST_LISTINGS_SHOWN {
            lines.push(format!(
                "  Also listed as {}",
                names(checked)[MOST_LISTINGS_SHOWN..].join(", ")
            ));
        }
        lines.push(String::new());
    }
    lines.extend(ways_out(all));
    let failing = all.iter().filter(|checked| checked.fails(fail_on)).count();
    let unlisted = all
        .iter()
        .filter(|checked| checked.problems.contains(&Problem::Unlisted))
        .count();
    lines.push(format!(
        "Entries: {}. Failing: {failing}. Unlisted: {unlisted}. A server without a problem may still be unsafe.",
        all.len()
    ));
    lines.iter().map(|line| escape::visible(line)).collect()
}

/// For each file, how its servers could send private data out, or else how many entries are unknown.
/// No line says that there is no way out, since the rules miss some.
fn ways_out(all: &[Checked]) -> Vec<String> {
    let ways = WaysOut::of(all);
    let listed = |labels: &[&str], more: usize| match more {
        0 => labels.join(", "),
        _ => format!("{} and {more} more", labels.join(", ")),
    };
    let mut lines = Vec::new();
    for source in IndexSet::<&str>::from_iter(all.iter().map(|it| it.source)) {
        let found = ways.in_file(source);
        lines.extend(found.iter().map(|way| {
            format!(
                "Together the servers in {source} have a way out for private data. The tools of {} say that they read it, and those of {} that they send messages, reach the web or run code.",
                listed(&way.reads_private, way.more_read_private),
                listed(&way.carries_out, way.more_carry_out)
            )
        }));
        let is_unknown = |it: &&Checked| it.source == source && it.said.is_partial;
        let unknown = all.iter().filter(is_unknown).count();
        if found.is_empty() && unknown > 0 {
            lines.push(format!(
                "Whether the servers in {source} have a way out for private data is unknown: the data does not say all that the tools of {} can do.",
                counted(unknown, "entry")
            ));
        }
    }
    lines
}

pub fn json<'c>(
    checked: &Checked<'c>,
    ways: &WaysOut<'c>,
    about: &About,
    fail_on: &[Problem],
    wording: &Wording,
) -> Value {
    let said = &checked.said;
    let is_unknown = said.is_partial && said.capabilities.is_empty();
    let listing = |profile: &&Profile| {
        let Overview {
            score,
            warning,
            reasons,
            facts,
            ..
        } = Overview::of(profile, wording);
        let facts = Vec::from_iter(warning.into_iter().chain(facts));
        json!({"name": profile.name, "mark": profile.mark(), "score": score, "reasons": reasons, "facts": facts})
    };
    json!({
        "source": checked.source,
        "entry": checked.entry.label,
        "servers": names(checked),
        "removed": checked.removed,
        "same_host": checked.same_host,
        "problems": checked.problems,
        "fails": checked.fails(fail_on),
        "capabilities": (!is_unknown).then_some(&said.capabilities),
        "capabilities_partial": said.is_partial,
        "way_out": ways.around(checked),
        "listings": Vec::from_iter(checked.listings.iter().map(listing)),
        "census": about.census,
        "census_date": about.date,
    })
}

pub fn csv(all: &[Checked], about: &About, fail_on: &[Problem]) -> Result<String> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record([
        "source",
        "entry",
        "servers",
        "problems",
        "fails",
        "census_date",
    ])?;
    for checked in all {
        let problems = Vec::from_iter(checked.problems.iter().map(Problem::to_string));
        let cells = [
            checked.source.to_owned(),
            checked.entry.label.clone(),
            names(checked).join(" "),
            problems.join(" "),
            checked.fails(fail_on).to_string(),
            about.date.to_string(),
        ];
        sheet.write_record(cells.iter().map(|cell| escape::spreadsheet(cell)))?;
    }
    Ok(String::from_utf8(sheet.into_inner()?)?)
}
