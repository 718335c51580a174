//! Each server's results in the runs around a census, by today's verdicts, so that a withdrawn accusation is gone from them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::inputs::Criteria;
use crate::process::progress;
use crate::series::Series;
use crate::store::Census;
use crate::store::manifest::Selection;
use crate::tables::findings::{CredentialField, TextFinding};
use crate::tables::listed::Remote;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::{Check, Score};
use crate::tables::{Folder, Row};

pub const RESULTS_KEPT: usize = 10;

/// The runs that have results, newest first, back to the tenth whole census.
pub fn runs_around(census: &Census) -> Vec<Census> {
    let mut runs: Vec<_> = Series::around(census)
        .runs_around(census)
        .into_iter()
        .rev()
        .cloned()
        .collect();
    runs.retain(|run| Folder(run.tables()).has(Score::NAME));
    let whole = runs.iter().filter(|run| !run.manifest.partial);
    let oldest = whole.map(|run| run.manifest.date).nth(RESULTS_KEPT - 1);
    runs.retain(|run| Some(run.manifest.date) >= oldest.map(|date| date.min(census.manifest.date)));
    runs
}

/// Hands `take` the score and the accusations of each wanted server. A run that cannot be read is left out, with a warning.
pub fn for_each(
    run: &Census,
    criteria: &Criteria,
    is_wanted: &dyn Fn(&str) -> bool,
    take: &mut dyn FnMut(Score, Vec<Disclosure>) -> Result<()>,
) -> Result<()> {
    let read = || -> Result<_> {
        let stored = criteria.readable_tables(run)?;
        let are_current = criteria.has_reviews_of(run) && stored.folder.has(Disclosure::NAME);
        let mut stale = BTreeSet::new();
        if !are_current && !stored.is_judged_aside() {
            stale = accused_in(&stored.folder)?;
            stale.retain(|name| is_wanted(name));
        }
        let rejudged = (!stale.is_empty()).then(|| criteria.judge_aside(&only(run, &stale)));
        Ok((stored, rejudged.transpose()?, stale))
    };
    let (stored, rejudged, stale) = match read() {
        Ok(read) => read,
        Err(error) => {
            progress::warn(format!(
                "{} is left out of the history: {error:#}",
                run.manifest.name
            ));
            return Ok(());
        }
    };
    give(
        &stored.folder,
        &|name| is_wanted(name) && !stale.contains(name),
        take,
    )?;
    match rejudged {
        Some(rejudged) => give(&rejudged.folder, &|name| stale.contains(name), take),
        None => Ok(()),
    }
}

fn give(
    tables: &Folder,
    is_wanted: &dyn Fn(&str) -> bool,
    take: &mut dyn FnMut(Score, Vec<Disclosure>) -> Result<()>,
) -> Result<()> {
    let mut disclosures = HashMap::<String, Vec<Disclosure>>::new();
    tables.for_each(|row: Disclosure| {
        if let Some(server) = row.server.clone().filter(|name| is_wanted(name)) {
            disclosures.entry(server).or_default().push(row);
        }
    })?;
    tables.try_for_each(|score: Score| {
        if !is_wanted(&score.server) {
            return Ok(());
        }
        let own = disclosures.remove(&score.server).unwrap_or_default();
        take(score, own)
    })
}

/// The servers whose result a changed verdict can change.
fn accused_in(tables: &Folder) -> Result<BTreeSet<String>> {
    let mut servers = BTreeSet::new();
    let mut urls = HashSet::new();
    tables.for_each(|row: CredentialField| urls.extend(row.review.and(row.url)))?;
    tables.for_each(|row: Remote| {
        if urls.contains(&row.url) {
            servers.insert(row.server);
        }
    })?;
    tables.for_each(|row: TextFinding| servers.extend(row.review.and(row.server)))?;
    tables.for_each(|row: Check| servers.extend(row.review.and(row.server)))?;
    tables.for_each(|row: Disclosure| servers.extend(row.server))?;
    Ok(servers)
}

fn only(run: &Census, names: &BTreeSet<String>) -> Census {
    let mut part = run.clone();
    part.manifest.settings.selection = Selection::of_names(names);
    part
}
