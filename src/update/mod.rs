//! Brings a run's tables up to date. It analyzes if the records or rules have changed, and else only applies verdicts.

pub mod copies;
mod judging;
pub mod stamp;

use anyhow::Result;

pub use self::judging::RulesAndVerdicts;
use self::stamp::Stamp;
use crate::disclosure::cases::Cases;
use crate::process::{memory, progress};
use crate::series::{Damaged, Series, layout};
use crate::store::{Census, LockedCensus, files};
use crate::tables::Folder;
use crate::{analyze, migrate, tabulate};

/// The cases of `census` and of the runs around it. A run that cannot be read is left out, with a warning.
pub fn cases(series: &Series, census: &Census, judging: &mut RulesAndVerdicts) -> Result<Cases> {
    series.warn_of_damage();
    let mut runs = Vec::new();
    let around = series.runs_around(census);
    for run in &around {
        runs.extend(Damaged::skip_unless_transient(
            &run.path,
            copies::with_findings(run, &judging.rules),
        )?);
    }
    let has_gaps = !series.damaged.is_empty() || runs.len() < around.len();
    migrate::reviews::complete(&mut judging.verdicts, &runs, &judging.rules)?;
    Cases::read(runs, has_gaps, judging.applier())
}

/// Brings `tables/` up to date. If that needs a new analysis, it tells the user why.
pub fn refresh(locked: &mut LockedCensus, judging: &mut RulesAndVerdicts) -> Result<Cases> {
    let census = &locked.census;
    if census.has_raw() {
        let stamp = Stamp::of_analysis(census, &judging.rules)?;
        let changed = stamp.changed_since(&census.manifest.inputs);
        if census.manifest.inputs.is_empty() || !Folder(census.tables()).is_whole() {
            progress::note("Analyzing first, because there are no whole tables.");
            return rebuild(locked, judging);
        } else if !changed.is_empty() {
            progress::note(format!(
                "Analyzing again, because these changed: {}.",
                changed.join(", ")
            ));
            return rebuild(locked, judging);
        }
    } else {
        // Reports unusable tables as an error now, since `cases` would only skip this month with a warning.
        copies::with_findings(census, &judging.rules)?;
    }
    let cases = cases(&Series::around(census), census, judging)?;
    apply_verdicts(locked, &cases, judging)?;
    Ok(cases)
}

/// Analyzes each complete month again whose analysis is of an older version.
/// All are done before any is published, since a later month may show the fix of an earlier month's finding.
pub fn analyze_outdated(series: &Series) -> Result<()> {
    let prefix = format!("{}-", crate::model::versions::ANALYSIS);
    let is_outdated = |month: &&Census| {
        month
            .manifest
            .rules_version
            .as_ref()
            .is_none_or(|it| !it.starts_with(&prefix))
    };
    for month in series
        .months()
        .filter(|it| it.manifest.complete && it.has_raw())
        .filter(is_outdated)
    {
        let refreshed = LockedCensus::open(&month.path).and_then(|mut locked| {
            refresh(
                &mut locked,
                &mut RulesAndVerdicts::as_last_used(month, None, None)?,
            )
        });
        // Any other failure is reported later, when that month is published.
        if let Err(error) = refreshed
            && crate::store::is_transient(&error)
        {
            return Err(error);
        }
    }
    Ok(())
}

/// Analyzes `raw/` anew, and applies the verdicts.
pub fn rebuild(locked: &mut LockedCensus, judging: &mut RulesAndVerdicts) -> Result<Cases> {
    locked.census.check_raw()?;
    judging.warn_of_lost_verdicts(&locked.census);
    let series = Series::around(&locked.census);
    series.make_private();
    let analysis = Stamp::of_analysis(&locked.census, &judging.rules)?;
    // The stamp is cleared first, so that an interrupted analysis leaves the tables marked as out of date.
    locked.update(|manifest| manifest.inputs.clear())?;
    let own = &locked.census;
    let manifest = files::replace_folder(&own.tables(), |folder| {
        let mut draft = own.with_tables_in(folder);
        draft.manifest.inputs = analysis.0;
        draft.manifest.rules_version = Some(judging.rules.version.clone());
        draft.manifest.counts = analyze::write(&draft, &judging.rules)?;
        let cases = cases(&series, &draft, judging)?;
        let stamp = write_tables(&draft, &series, &cases, judging, true)?;
        draft.manifest.inputs.extend(stamp.0);
        Ok((draft.manifest, cases))
    });
    let (manifest, mut cases) = manifest?;
    locked.update(|own| {
        *own = manifest;
        judging.remember_rules(&mut own.sources);
        judging.remember_verdicts(&mut own.sources);
    })?;
    // Rechecks are analyzed again too, since only the rules that made a finding can show that it is fixed.
    let mut outdated = series.with_rechecks(&locked.census).split_off(1);
    outdated.retain(|run| {
        run.has_raw()
            && run
                .manifest
                .rules_version
                .as_ref()
                .is_some_and(|it| *it != judging.rules.version)
    });
    for recheck in &outdated {
        Damaged::skip_unless_transient(
            &recheck.path,
            LockedCensus::open(&recheck.path).and_then(|mut it| rebuild(&mut it, judging)),
        )?;
    }
    if !outdated.is_empty() {
        cases = self::cases(&Series::around(&locked.census), &locked.census, judging)?;
        apply_verdicts(locked, &cases, judging)?;
    }
    // The cases still point to the draft folder, which has now become `tables/`.
    for run in cases.runs.iter_mut().filter(|run| run.is(&locked.census)) {
        run.census = locked.census.clone();
    }
    Ok(cases)
}

/// Writes again the tables that depend on verdicts, letters or other runs, if any of those has changed.
fn apply_verdicts(
    locked: &mut LockedCensus,
    cases: &Cases,
    judging: &RulesAndVerdicts,
) -> Result<()> {
    let series = Series::around(&locked.census);
    judging.warn_of_lost_verdicts(&locked.census);
    let mut stamp = Stamp::of_tables(&locked.census, &series, cases)?;
    if !stamp.holds_for(&locked.census) {
        locked.update(|manifest| {
            manifest
                .inputs
                .retain(|name, _| !stamp.0.contains_key(name))
        })?;
        let own = &locked.census;
        stamp = files::replace_folder(&own.tables(), |folder| {
            Folder(own.tables()).link_into(&Folder(folder.to_owned()))?;
            write_tables(&own.with_tables_in(folder), &series, cases, judging, true)
        })?;
    }
    let mut manifest = locked.census.manifest.clone();
    manifest.inputs.extend(stamp.0);
    judging.remember_verdicts(&mut manifest.sources);
    if (&manifest.inputs, &manifest.sources)
        == (
            &locked.census.manifest.inputs,
            &locked.census.manifest.sources,
        )
    {
        return Ok(());
    }
    locked.update(|own| *own = manifest)
}

/// Applies new verdicts to `locked` and to the other months that go by the same review file. No month is analyzed.
pub fn after_verdicts(locked: &mut LockedCensus, judging: &mut RulesAndVerdicts) -> Result<Cases> {
    let own = locked.census.clone();
    let series = Series::around(&own);
    let cases = cases(&series, &own, judging)?;
    for run in series.runs_around(&own) {
        let is_tabulated = run.manifest.was_analyzed() || !run.has_raw();
        if run.manifest.id() == own.manifest.id() {
            apply_verdicts(locked, &cases, judging)?;
        } else if !run.manifest.partial
            && is_tabulated
            && cases.run(run).is_ok()
            && run.manifest.sources.reviews == own.manifest.sources.reviews
        {
            let applied = LockedCensus::open(&run.path)
                .and_then(|mut other| apply_verdicts(&mut other, &cases, judging));
            if let Err(error) = applied {
                progress::warn(format!(
                    "the tables of {} lack the new verdicts until it is next used: {error:#}",
                    layout::shown(&run.path)
                ));
            }
        }
    }
    Ok(cases)
}

/// `may_keep` allows the census's folder to keep an analysis of the previous month. Returns the tables' stamp.
fn write_tables(
    census: &Census,
    series: &Series,
    cases: &Cases,
    judging: &RulesAndVerdicts,
    may_keep: bool,
) -> Result<Stamp> {
    tabulate::write(census, cases, judging.applier())?;
    memory::give_back();
    let mut months = Vec::new();
    for month in series
        .months_before(census)
        .into_iter()
        .filter(|_| census.manifest.complete && !census.manifest.partial)
    {
        if month.manifest.complete {
            months.extend(Damaged::skip_unless_transient(
                &month.path,
                copies::as_reported(month, cases, judging),
            )?);
        } else {
            let path = layout::shown(&month.path);
            progress::warn_once(
                format!("incomplete {path}"),
                format!("{path} is incomplete, and so in no trend; `run --out {path}` resumes it"),
            );
        }
    }
    let judged_alike =
        |month: &Census| copies::judged_like(month, census, cases, judging, may_keep);
    tabulate::write_context(
        census,
        &tabulate::history::EarlierMonths {
            months,
            judged_alike: &judged_alike,
        },
    )?;
    memory::give_back();
    Stamp::of_tables(census, series, cases)
}
