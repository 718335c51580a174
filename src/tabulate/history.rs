//! Compares a census with the earlier ones.

use std::collections::HashSet;

use anyhow::Result;

use crate::compare::{Comparison, Snapshot, TakeToolChange, Totals};
use crate::series::Damaged;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::context::{ToolChange, Trend};
use crate::tables::ownership::Ownership;

pub struct EarlierMonths<'e> {
    /// The complete earlier months, oldest first, each with the tables that it last reported from.
    pub months: Vec<Census>,
    /// Gives a month's tables as judged by the later census's rules and verdicts, or `None` if that is impossible.
    pub judged_alike: &'e dyn Fn(&Census) -> Result<Option<Census>>,
}

#[derive(Default)]
pub struct History {
    pub previous: Option<String>,
    pub trend: Vec<Trend>,
    pub comparison: Comparison,
    /// The previous census as it reported, and by today's rules and verdicts.
    pub reported: Option<Census>,
    pub alike: Option<Census>,
}

impl History {
    /// An earlier month that cannot be read is left out, with a warning.
    pub fn of(census: &Census, earlier: &EarlierMonths, take: TakeToolChange) -> Result<Self> {
        let mut history = Self::default();
        let mut latest = None;
        for month in &earlier.months {
            if let Some(totals) = Damaged::skip_unless_transient(&month.path, totals_of(month))? {
                history.trend.extend(trend_rows(month, totals.clone()));
                latest = Some((month, totals));
            }
        }
        let Some((previous, reported)) = latest else {
            return Ok(history);
        };
        let alike = (earlier.judged_alike)(previous)?;
        let new = snapshot_of(census)?;
        history.trend.extend(trend_rows(census, new.totals()));
        history.previous = Some(previous.manifest.name.clone());
        let old = snapshot_of(alike.as_ref().unwrap_or(previous))?;
        history.comparison = Comparison::between(&reported, &old, &new, alike.is_some(), take)?;
        (history.reported, history.alike) = (Some(previous.clone()), alike);
        Ok(history)
    }
}

fn snapshot_of(census: &Census) -> Result<Snapshot> {
    Snapshot::read(census, &Folder(census.tables()))
}

fn totals_of(census: &Census) -> Result<Totals> {
    Ok(snapshot_of(census)?.totals())
}

/// Everything that `diff` reports.
pub struct Difference {
    pub comparison: Comparison,
    pub tool_changes: Vec<ToolChange>,
    /// The names that are at risk now, and were not known to be so before.
    pub ownership: Vec<Ownership>,
}

/// What changed from `old` to `new`. `alike` is `old` by the rules and verdicts of `new`, if that can be had.
pub fn compare(old: &Census, alike: Option<&Census>, new: &Census) -> Result<Difference> {
    let mut tool_changes = Vec::new();
    let (before, after) = (snapshot_of(alike.unwrap_or(old))?, snapshot_of(new)?);
    let comparison = Comparison::between(
        &totals_of(old)?,
        &before,
        &after,
        alike.is_some(),
        &mut |row| {
            tool_changes.push(row);
            Ok(())
        },
    )?;
    let is_at_risk = |row: &Ownership| row.status.is_at_risk();
    let key = |row: &Ownership| (row.server.clone(), row.asset, row.name.clone(), row.status);
    let known: HashSet<_> = Folder(old.tables())
        .select(is_at_risk)?
        .iter()
        .map(key)
        .collect();
    let ownership =
        Folder(new.tables()).select(|row| is_at_risk(row) && !known.contains(&key(row)))?;
    Ok(Difference {
        comparison,
        tool_changes,
        ownership,
    })
}

fn trend_rows(census: &Census, totals: Totals) -> Vec<Trend> {
    let row = |(headline, value)| Trend {
        of_census: census.manifest.name.clone(),
        begun: census
            .manifest
            .date
            .to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
        headline,
        value,
        rules_version: census.manifest.rules_version.clone().unwrap_or_default(),
    };
    totals.into_iter().map(row).collect()
}
