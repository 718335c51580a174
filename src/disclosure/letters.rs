//! Decides which findings need a letter and which day it promises, and records letters in the review file.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};

use super::accusations::time_of;
use super::cases::Cases;
use super::verdict::{Letter, Verdict};
use super::verdicts::Verdicts;
use crate::model::disclosure::{DEFAULT_NOTICE_DAYS, NamingPolicy, State};
use crate::store::Census;
use crate::tables::reviewed::Disclosure;

/// The notice that letters give.
pub struct Terms {
    pub today: NaiveDate,
    /// The days of notice that the researcher chose.
    pub days: Option<u16>,
    /// The days of notice that `publish` will require.
    pub required_days: Option<u16>,
}

/// A finding as a line of the review file refers to it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LedgerEntry {
    pub id: String,
    /// Describes the case to a person who reads the file.
    pub about: String,
}

pub fn entries_of(row: &Disclosure) -> Vec<LedgerEntry> {
    let parts = [&row.server, &row.tool, &row.field].into_iter().flatten();
    let about = Vec::from_iter(parts.map(String::as_str)).join(" ");
    row.keys()
        .map(|id| LedgerEntry {
            id: id.to_owned(),
            about: about.clone(),
        })
        .collect()
}

/// The confirmed, unfixed findings of `census`, except those whose operator was told in an earlier month.
pub fn due(
    cases: &Cases,
    verdicts: &Verdicts,
    census: &Census,
    today: NaiveDate,
) -> Result<Vec<Disclosure>> {
    let mut rows = cases.rows(census, &NamingPolicy::on(today), today)?;
    rows.retain(|row| matches!(row.state, State::Held | State::Named));
    // No second letter is written if the notice was for an earlier month or an earlier wording.
    let is_old = |row: &Disclosure| {
        let was_seen_before = cases
            .of_row(row)
            .and_then(|case| case.first_month)
            .is_some_and(|first| first < time_of(census));
        was_seen_before
            || verdicts
                .decide(row.keys())
                .follow_up(row.operator.as_deref())
                .notified_on
                .is_none()
    };
    // Rows are matched by id and not by server, since one notice covers the finding on all of an operator's servers.
    let key_of = |row: &Disclosure| (row.id.clone(), row.operator.clone());
    let told = rows
        .iter()
        .filter(|row| row.notified_on.is_some() && is_old(row));
    let told: HashSet<_> = told.map(key_of).collect();
    rows.retain(|row| !told.contains(&key_of(row)));
    Ok(rows)
}

impl Terms {
    /// The day from which a letter says that this finding may be named.
    pub fn first_day(&self, row: &Disclosure, verdicts: &Verdicts) -> Option<NaiveDate> {
        let decision = verdicts.decide(row.keys());
        let has_been_promised =
            row.notified_on.is_some() && decision.promised_until(row.operator.as_deref()).is_some();
        let has_its_own_hold = decision.noted().hold_until >= Some(self.today);
        let days = if has_been_promised {
            None
        } else if has_its_own_hold {
            self.days
        } else {
            self.days.or(Some(DEFAULT_NOTICE_DAYS))
        };
        let policy = NamingPolicy {
            as_of: self.today,
            require_notice: days.max(self.required_days),
        };
        policy.first_day(row.notified_on().or(Some(self.today)), row.hold_until())
    }
}

/// Records the day before which each finding will not be named, as promised to its operator. Nothing is recorded where
/// a later day has been promised already.
pub fn record_promises(
    verdicts: &mut Verdicts,
    promises: &[(&str, &LedgerEntry, NaiveDate)],
    today: NaiveDate,
) -> Result<()> {
    let mut last_days = BTreeMap::new();
    for (operator, entry, first_day) in promises {
        let last_day = *first_day - Days::new(1);
        let (_, known) = last_days
            .entry((&entry.id, *operator))
            .or_insert((entry, last_day));
        *known = last_day.max(*known);
    }
    verdicts.append(|known| {
        let new = last_days.into_iter().filter(|((id, operator), (_, day))| {
            *day >= today && known.decide([id]).promised_until(Some(operator)) < Some(*day)
        });
        let lines = new.map(|((id, operator), (entry, day))| {
            Verdict::of_letter(
                id,
                Letter::PromisedUntil(day),
                operator,
                &entry.about,
                today,
            )
        });
        Ok(lines.collect())
    })
}

/// Records that each operator was told of their finding `today`, unless they were before.
pub fn record_sending(
    verdicts: &mut Verdicts,
    told: &[(&str, &LedgerEntry)],
    today: NaiveDate,
) -> Result<()> {
    verdicts.append(|known| {
        let mut written = HashSet::new();
        let new = told.iter().filter(|(operator, entry)| {
            known.decide([&entry.id]).sent_on(Some(operator)).is_none()
                && written.insert((operator, &entry.id))
        });
        let lines = new.map(|(operator, entry)| {
            Verdict::of_letter(
                &entry.id,
                Letter::SentOn(today),
                operator,
                &entry.about,
                today,
            )
        });
        Ok(lines.collect())
    })
}
