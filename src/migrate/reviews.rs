//! Completes the lines of older review files: format 1 gets today's ids, and each notice the operators that it was for.
//!
//! The review file stays as it is. The results are stored in a file beside it, so that later rules and months cannot
//! change them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::format_1_ids;
use crate::disclosure::accusations::Run;
use crate::disclosure::judged::VerdictApplier;
use crate::disclosure::verdict::{Letter, Verdict};
use crate::disclosure::verdicts::Verdicts;
use crate::judge::rules::Rules;
use crate::process::progress;
use crate::series::Damaged;
use crate::store::{Census, files, versioned};
use crate::tables::Folder;
use crate::text::fingerprint;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Resolved {
    format_version: u64,
    /// Today's ids for each id of format 1.
    ids: BTreeMap<String, BTreeSet<String>>,
    /// The operators of each notice, by [`notice_key`].
    operators: BTreeMap<String, BTreeSet<String>>,
    /// A hash for each pair of a set of old lines and a run that was searched for them, so that no search is repeated.
    searched: BTreeSet<String>,
}

/// A key that all lines repeating one notice share. `None` unless the line is a notice that lacks its operators.
fn notice_key(line: &Verdict) -> Option<String> {
    let day = match line.letter {
        Some(Letter::SentOn(day)) => Some(day),
        Some(Letter::PromisedUntil(_)) => None,
        None => line.follow_up.notified_on,
    };
    let way = if line.letter.is_some() {
        "sent"
    } else {
        "noted"
    };
    Some(format!(
        "{} {way} {}",
        line.id,
        day.filter(|_| line.follow_up.operators.is_none())?
    ))
}

/// `runs` come oldest first, and must already have their `findings` tables.
pub fn complete(verdicts: &mut Verdicts, runs: &[Census], rules: &Rules) -> Result<()> {
    let old: Vec<_> = verdicts
        .lines()
        .iter()
        .filter(|line| line.format_version == 1 || notice_key(line).is_some())
        .cloned()
        .collect();
    if old.is_empty() {
        return Ok(());
    }
    let path = verdicts.path.with_extension("migrated.json");
    let stored = if path.exists() {
        versioned::read(&path, FORMAT_VERSION)?
    } else {
        Resolved::default()
    };
    let mut resolved = Resolved {
        format_version: FORMAT_VERSION,
        ..stored.clone()
    };
    let lines = fingerprint(
        old.iter()
            .map(|line| notice_key(line).unwrap_or(line.id.clone())),
    );
    let mut new_runs = runs.to_vec();
    new_runs.retain(|run| {
        let manifest = &run.manifest;
        resolved.searched.insert(fingerprint([
            &lines,
            &format!(
                "{:?} {:?} {:?}",
                manifest.date, manifest.rules_version, manifest.records
            ),
        ]))
    });

    let of_format_1: Vec<_> = old.iter().filter(|line| line.format_version == 1).collect();
    for run in new_runs.iter().filter(|_| !of_format_1.is_empty()) {
        let found = format_1_ids::resolve(&of_format_1, &Folder(run.tables()), &rules.vendors);
        for (old_id, ids) in Damaged::skip_unless_transient(&run.path, found)?.unwrap_or_default() {
            resolved.ids.entry(old_id).or_default().extend(ids);
        }
    }
    for line in &of_format_1 {
        // In format 1 the later line won, whoever wrote it.
        verdicts.amend(
            line.position,
            resolved.ids.get(&line.id).into_iter().flatten(),
            |line| line.overrules = true,
        );
    }

    let notices: Vec<_> = old
        .iter()
        .filter_map(|line| Some((notice_key(line)?, line)))
        .collect();
    let told = find_operators(
        &notices,
        &resolved,
        new_runs,
        VerdictApplier { rules, verdicts },
    )?;
    resolved.operators.extend(told);
    for (key, line) in notices {
        verdicts.amend(line.position, [].iter(), |line| {
            line.follow_up.operators = resolved.operators.get(&key).cloned()
        });
    }
    if resolved != stored
        && let Err(error) = files::replace(&path, &serde_json::to_vec_pretty(&resolved)?)
    {
        progress::warn(format!(
            "{error:#}; the older lines of the review file are resolved again next time"
        ));
    }
    Ok(())
}

/// The operators that each unresolved notice covered when it was given.
fn find_operators(
    notices: &[(String, &Verdict)],
    resolved: &Resolved,
    runs: Vec<Census>,
    applier: VerdictApplier,
) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let open: Vec<_> = notices
        .iter()
        .filter(|(key, _)| !resolved.operators.contains_key(key))
        .collect();
    let mut told = BTreeMap::<_, BTreeSet<_>>::new();
    for census in runs.into_iter().filter(|_| !open.is_empty()) {
        let (path, day) = (census.path.clone(), census.manifest.date.date_naive());
        let Some(run) = Damaged::skip_unless_transient(&path, Run::read(census, applier))? else {
            continue;
        };
        for (key, line) in &open {
            if told.contains_key(key) && !was_known_by(day, line) {
                continue;
            }
            let is_its_id = |id: &str| {
                id == line.id
                    || resolved
                        .ids
                        .get(&line.id)
                        .is_some_and(|ids| ids.contains(id))
            };
            // A letter's line names one server that the letter was about. Nothing else shows who received it.
            let addressee = line
                .letter
                .and(line.about.as_deref())
                .and_then(|about| about.split(' ').next());
            let covered = run.accusations.iter().filter(|it| {
                it.row.keys().any(is_its_id) && addressee.is_none_or(|server| server == it.server())
            });
            for accusation in covered {
                told.entry(key.clone())
                    .or_default()
                    .insert(accusation.operator().to_owned());
            }
        }
    }
    Ok(told)
}

/// Whether a run of this day had been taken when the line was written.
fn was_known_by(day: NaiveDate, line: &Verdict) -> bool {
    day < line
        .date
        .max(line.follow_up.notified_on.unwrap_or(line.date))
}
