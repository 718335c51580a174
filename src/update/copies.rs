//! A run's tables by other rules or verdicts than its own, made without changing its folder.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::RulesAndVerdicts;
use super::stamp::Stamp;
use crate::disclosure::cases::Cases;
use crate::judge::rules::Rules;
use crate::process::progress;
use crate::series::{Series, layout};
use crate::store::{self, Census, files};
use crate::tables::analyzed::Finding;
use crate::tables::findings::CredentialField;
use crate::tables::{Folder, Row};
use crate::{analyze, migrate, tabulate};

/// The subfolder of a month that caches the previous month, analyzed by this month's rules, if the rules differ.
const PREVIOUS: &str = ".previous";
const STAMP_FILE: &str = "stamp.json";

/// Returns `run` with a table of findings. Stored findings are used even if older rules made them.
pub fn with_findings(run: &Census, rules: &Rules) -> Result<Census> {
    let tables = Folder(run.tables());
    // Only a draft that is being written has findings and nothing else.
    if tables.has(Finding::NAME) && (tables.is_readable() || !tables.has(CredentialField::NAME)) {
        return Ok(run.clone());
    }
    if run.manifest.rules_version.is_none() || !migrate::tables::is_possible(&tables) {
        ensure!(
            run.has_raw(),
            "it has no raw/ folder, and its tables are damaged or from before findings had a state"
        );
        return analyzed_into(run.with_temporary_tables()?, rules);
    }
    match migrate::tables::add_findings(run) {
        Ok(()) => Ok(run.clone()),
        // The folder may be an archive that cannot be written to.
        Err(_) => {
            let copy = linked_copy(run)?;
            migrate::tables::add_findings(&copy).map(|()| copy)
        }
    }
}

fn linked_copy(run: &Census) -> Result<Census> {
    let copy = run.with_temporary_tables()?;
    Folder(run.tables()).link_into(&Folder(copy.tables()))?;
    Ok(copy)
}

fn analyzed_into(mut copy: Census, rules: &Rules) -> Result<Census> {
    copy.check_raw()?;
    progress::note(format!(
        "Analyzing {} by today's rules.",
        layout::shown(&copy.path)
    ));
    analyze::write(&copy, rules)?;
    copy.manifest.inputs = Stamp::of_analysis(&copy, rules)?.0;
    copy.manifest.rules_version = Some(rules.version.clone());
    Ok(copy)
}

/// Returns `run` with its findings by `rules`. A run without `raw/` keeps its stored findings.
pub fn by_rules(run: &Census, rules: &Rules) -> Result<Census> {
    if run.has_raw()
        && !(Folder(run.tables()).is_whole() && Stamp::of_analysis(run, rules)?.holds_for(run))
    {
        return analyzed_into(run.with_temporary_tables()?, rules);
    }
    with_findings(run, rules)
}

/// Returns `run` with its tables of findings, marks and cases by today's verdicts. `run` must have stored findings.
pub fn by_verdicts(run: &Census, cases: &Cases, judging: &RulesAndVerdicts) -> Result<Census> {
    if Stamp::of_cases(run, cases)?.holds_for(run) {
        return Ok(run.clone());
    }
    let copy = linked_copy(run)?;
    tabulate::write(&copy, cases, judging.applier())?;
    Ok(copy)
}

/// `census` with every table as `refresh` would leave it, and its cases.
pub fn refreshed(census: &Census, judging: &mut RulesAndVerdicts) -> Result<(Census, Cases)> {
    let series = Series::around(census);
    let analyzed = by_rules(census, &judging.rules)?;
    let cases = super::cases(&series, &analyzed, judging)?;
    if Stamp::of_tables(&analyzed, &series, &cases)?.holds_for(&analyzed) {
        return Ok((analyzed, cases));
    }
    let copy = linked_copy(&analyzed)?;
    super::write_tables(&copy, &series, &cases, judging, false)?;
    Ok((copy, cases))
}

/// What changed from `old` to `new`, with both judged alike where their records allow it.
pub fn compare(
    old: &Census,
    new: &Census,
    judging: &mut RulesAndVerdicts,
) -> Result<tabulate::history::Difference> {
    let analyzed = by_rules(new, &judging.rules)?;
    let cases = super::cases(&Series::around(new), &analyzed, judging)?;
    let new = by_verdicts(&analyzed, &cases, judging)?;
    let cases = if cases.run(old).is_ok() {
        cases
    } else {
        super::cases(&Series::around(old), old, judging)?
    };
    let alike = judged_like(old, &new, &cases, judging, false)?;
    tabulate::history::compare(&as_reported(old, &cases, judging)?, alike.as_ref(), &new)
}

/// `month` with the tables that it last reported from, or with new ones if those cannot be read.
pub(super) fn as_reported(
    month: &Census,
    cases: &Cases,
    judging: &RulesAndVerdicts,
) -> Result<Census> {
    if month.manifest.rules_version.is_some() && Folder(month.tables()).is_readable() {
        return Ok(month.clone());
    }
    by_verdicts(&cases.run(month)?.census, cases, judging)
}

/// Returns `month` as judged by the rules and verdicts of `later`, so that a change of rules can be told from a real
/// change. `None` if `month` cannot be judged that way.
pub(super) fn judged_like(
    month: &Census,
    later: &Census,
    cases: &Cases,
    judging: &RulesAndVerdicts,
    may_keep: bool,
) -> Result<Option<Census>> {
    let judge = || {
        let stored = &cases.run(month)?.census;
        let has_its_rules = stored.manifest.rules_version == later.manifest.rules_version;
        let is_ours = later.manifest.rules_version.as_ref() == Some(&judging.rules.version);
        let is_fresh = !is_ours
            || !stored.has_raw()
            || Stamp::of_analysis(stored, &judging.rules)?.holds_for(stored);
        let analyzed = if has_its_rules && is_fresh {
            if may_keep {
                files::remove_folder(&later.path.join(PREVIOUS))?;
            }
            stored.clone()
        } else {
            analyzed_for(later, month, &judging.rules, may_keep)?
        };
        if Stamp::of_counts(&analyzed, cases)?.holds_for(&analyzed) {
            Ok(analyzed)
        } else {
            by_verdicts(&analyzed, cases, judging)
        }
    };
    match judge() {
        Err(error) if !store::is_transient(&error) => {
            let path = layout::shown(&month.path);
            let warning = format!(
                "{path} cannot be judged by today's rules and reviews, so nothing that depends on those is compared with it: {error:#}"
            );
            progress::warn_once(warning.clone(), warning);
            Ok(None)
        }
        judged => judged.map(Some),
    }
}

/// Analyzes `month` by the rules of `later`. The result is cached in `later`, so that a new verdict needs no analysis.
fn analyzed_for(later: &Census, month: &Census, rules: &Rules, may_keep: bool) -> Result<Census> {
    let home = later.path.join(PREVIOUS);
    let wanted = Stamp::default()
        .with("run", (month.manifest.id(), &month.manifest.records))?
        .with("rules", &later.manifest.rules_version)?;
    let stored: BTreeMap<String, String> =
        store::versioned::read(&home.join(STAMP_FILE), 1).unwrap_or_default();
    let mut kept = month.with_tables_in(&home);
    kept.manifest
        .rules_version
        .clone_from(&later.manifest.rules_version);
    kept.manifest.inputs = Stamp::of_analysis(month, rules)?.0;
    if wanted.changed_since(&stored).is_empty() {
        return Ok(kept);
    }
    ensure!(
        later.manifest.rules_version.as_ref() == Some(&rules.version),
        "{} has no raw/ folder, and other rules",
        layout::shown(&later.path)
    );
    if !may_keep {
        return analyzed_into(month.with_temporary_tables()?, rules);
    }
    files::replace_folder(&home, |draft| {
        analyzed_into(month.with_tables_in(draft), rules)?;
        files::write(&draft.join(STAMP_FILE), serde_json::to_vec(&wanted.0)?)
    })?;
    Ok(kept)
}
