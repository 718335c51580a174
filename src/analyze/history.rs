//! Sets a census beside the earlier ones. The previous one is judged again if the rules or the reviews have changed.

use std::collections::HashSet;

use anyhow::Result;

use super::inputs::Criteria;
use crate::compare::{Comparison, Snapshot, TakeToolChange, Totals};
use crate::disclosure::cases::Judge;
use crate::process::progress;
use crate::series::{Damaged, Series, layout};
use crate::store::{self, Census};
use crate::tables::context::{ToolChange, Trend};
use crate::tables::estimated::Estimate;
use crate::tables::ownership::Ownership;
use crate::tables::{Folder, JudgedTables};

#[derive(Default)]
pub struct History {
    pub previous: Option<String>,
    pub trend: Vec<Trend>,
    pub comparison: Comparison,
    /// The previous census's estimates: as it was last analyzed, and then by today's verdicts.
    pub estimates: Vec<Estimate>,
}

impl History {
    /// `tables` are those of `census`, judged by `criteria`. An earlier month that cannot be read is left out, with a warning.
    pub fn of(
        census: &Census,
        tables: &Folder,
        series: &Series,
        criteria: &Criteria,
        take: TakeToolChange,
    ) -> Result<Self> {
        let mut history = Self::default();
        let mut latest = None;
        for month in series.months_before(census) {
            if !month.manifest.complete {
                let path = layout::shown(&month.path);
                progress::warn_once(
                    format!("incomplete {path}"),
                    format!(
                        "{path} is incomplete, and so in no trend; `run --out {path}` resumes it"
                    ),
                );
                continue;
            }
            match Reported::read(month, criteria) {
                Ok(reported) => {
                    history.trend.extend(trend_rows(
                        month,
                        reported.totals.clone(),
                        &reported.tables.rules_version,
                    ));
                    latest = Some(reported);
                }
                Err(error) if store::is_our_trouble(&error) => return Err(error),
                Err(error) => Damaged::new(&month.path, &error).warn(),
            }
        }
        let Some(previous) = latest else {
            return Ok(history);
        };
        let old = previous.by_todays_criteria(criteria)?;
        for judged in [&previous.tables].into_iter().chain(&old) {
            history.estimates.extend(judged.folder.all::<Estimate>()?);
        }
        let new = Snapshot::read(census, tables)?;
        history
            .trend
            .extend(trend_rows(census, new.totals(), &criteria.rules.version));
        history.previous = Some(previous.census.manifest.name.clone());
        history.comparison = previous.compare(old.as_ref(), &new, take)?;
        Ok(history)
    }
}

/// All that `diff` tells.
pub struct Difference {
    pub comparison: Comparison,
    pub tool_changes: Vec<ToolChange>,
    /// The names that are at risk now, and were not known to be so before.
    pub ownership: Vec<Ownership>,
}

/// What changed from `old` to `new`, with both judged by `criteria`.
pub fn compare(old: &Census, new: &Census, criteria: &Criteria) -> Result<Difference> {
    let reported = Reported::read(old, criteria)?;
    let old_tables = reported.by_todays_criteria(criteria)?;
    let new_tables = criteria.tables_of(new)?;
    let snapshot = Snapshot::read(new, &new_tables.folder)?;
    let mut tool_changes = Vec::new();
    let comparison = reported.compare(old_tables.as_ref(), &snapshot, &mut |row| {
        tool_changes.push(row);
        Ok(())
    })?;
    let is_at_risk = |row: &Ownership| row.status.is_at_risk();
    let key = |row: &Ownership| (row.server.clone(), row.asset, row.name.clone(), row.status);
    let known: HashSet<_> = reported
        .tables
        .folder
        .select(is_at_risk)?
        .iter()
        .map(key)
        .collect();
    let ownership = new_tables
        .folder
        .select(|row| is_at_risk(row) && !known.contains(&key(row)))?;
    Ok(Difference {
        comparison,
        tool_changes,
        ownership,
    })
}

/// A month as it was last analyzed.
struct Reported<'r> {
    census: &'r Census,
    tables: JudgedTables,
    totals: Totals,
}

impl<'r> Reported<'r> {
    fn read(census: &'r Census, criteria: &Criteria) -> Result<Self> {
        let tables = criteria.readable_tables(census)?;
        let totals = Snapshot::read(census, &tables.folder)?.totals();
        Ok(Self {
            census,
            tables,
            totals,
        })
    }

    /// Judging the old replies again sets a change of rules apart. `None` when its `raw/` no longer allows that.
    fn by_todays_criteria(&self, criteria: &Criteria) -> Result<Option<JudgedTables>> {
        if self.tables.is_judged_aside() || criteria.fits_tables_of(self.census)? {
            return Ok(Some(JudgedTables::fresh(
                &self.tables.folder,
                &self.tables.rules_version,
            )));
        }
        match criteria.judge_aside(self.census) {
            Err(error) if !store::is_our_trouble(&error) => {
                progress::warn(format!(
                    "{} cannot be judged by today's rules and reviews, so nothing that depends on those is compared with it: {error:#}",
                    layout::shown(&self.census.path)
                ));
                Ok(None)
            }
            judged => judged.map(Some),
        }
    }

    fn compare(
        &self,
        judged_alike: Option<&JudgedTables>,
        new: &Snapshot,
        take: TakeToolChange,
    ) -> Result<Comparison> {
        let old = Snapshot::read(self.census, &judged_alike.unwrap_or(&self.tables).folder)?;
        Comparison::between(&self.totals, &old, new, judged_alike.is_some(), take)
    }
}

fn trend_rows(census: &Census, totals: Totals, rules_version: &str) -> Vec<Trend> {
    let row = |(headline, value)| Trend {
        of_census: census.manifest.name.clone(),
        begun: census
            .manifest
            .date
            .to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
        headline,
        value,
        rules_version: rules_version.to_owned(),
    };
    totals.into_iter().map(row).collect()
}
