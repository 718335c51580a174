//! Which findings are due a letter, the day that it promises, and the lines that the ledger keeps of it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};

use super::case::time_of;
use super::cases::Cases;
use super::rows;
use super::verdicts::{Letter, Verdict, Verdicts};
use crate::model::disclosure::{NamingPolicy, State};
use crate::store::Census;
use crate::tables::reviewed::Disclosure;

const DEFAULT_DAYS: u16 = 30;

/// The notice that letters give.
pub struct Terms {
    pub today: NaiveDate,
    /// The days of notice that the researcher chose.
    pub days: Option<u16>,
    /// The days of notice that `publish` will require.
    pub required_days: Option<u16>,
}

/// A finding as the ledger knows it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    /// Describes the case to a person who reads the file.
    pub about: String,
}

pub fn entries_of(row: &Disclosure) -> Vec<Entry> {
    let parts = [&row.server, &row.tool, &row.field].into_iter().flatten();
    let about = Vec::from_iter(parts.map(String::as_str)).join(" ");
    rows::keys_of(row)
        .map(|id| Entry {
            id: id.to_owned(),
            about: about.clone(),
        })
        .collect()
}

/// The confirmed findings of `census` that are not fixed, less those that an earlier month had and told.
pub fn due(cases: &Cases, census: &Census, today: NaiveDate) -> Result<Vec<Disclosure>> {
    let mut rows = cases
        .findings_in(census, &NamingPolicy::on(today), today)?
        .rows;
    rows.retain(|row| matches!(row.state, State::Held | State::Named));
    let is_old = |row: &Disclosure| {
        let first_month = cases.of_row(row).and_then(|case| case.months.first());
        first_month.is_some_and(|month| month.time < time_of(census))
    };
    // By id, since the operator was told of the finding on whichever of their servers it is.
    let told = rows
        .iter()
        .filter(|row| row.notified_on.is_some() && is_old(row));
    let told: HashSet<_> = told.map(|row| row.id.clone()).collect();
    rows.retain(|row| !told.contains(&row.id));
    Ok(rows)
}

impl Terms {
    /// The day from which a letter says that this finding may be named.
    pub fn first_day(&self, row: &Disclosure, verdicts: &Verdicts) -> Option<NaiveDate> {
        let decision = rows::decision_on(row, verdicts);
        let has_been_promised = row.notified_on.is_some() && decision.promised_until.is_some();
        let has_its_own_hold = decision.noted().hold_until >= Some(self.today);
        let days = if has_been_promised {
            None
        } else if has_its_own_hold {
            self.days
        } else {
            self.days.or(Some(DEFAULT_DAYS))
        };
        let policy = NamingPolicy {
            as_of: self.today,
            require_notice: days.max(self.required_days),
        };
        policy.first_day(row.notified_on().or(Some(self.today)), row.hold_until())
    }
}

/// Records that each finding is not named before its day, unless a later promise stands. Returns the ledger with that.
pub fn record_promises(
    ledger: &Path,
    promises: &[(&Entry, NaiveDate)],
    today: NaiveDate,
) -> Result<Verdicts> {
    let mut last_days = BTreeMap::new();
    for (entry, first_day) in promises {
        let last_day = *first_day - Days::new(1);
        let (_, known) = last_days.entry(&entry.id).or_insert((entry, last_day));
        *known = last_day.max(*known);
    }
    Verdicts::append(ledger, |known| {
        let promises = last_days.into_values();
        let new = promises.filter(|(entry, day)| {
            *day >= today && known.decide([&entry.id]).promised_until < Some(*day)
        });
        Ok(new
            .map(|(entry, day)| {
                Verdict::of_letter(&entry.id, Letter::PromisedUntil(day), &entry.about, today)
            })
            .collect())
    })
}

/// Records that these findings were sent `today`, unless they were before. Returns the ledger with that.
pub fn record_sending(ledger: &Path, entries: &[&Entry], today: NaiveDate) -> Result<Verdicts> {
    Verdicts::append(ledger, |known| {
        let mut written = HashSet::new();
        let new = entries.iter().filter(|entry| {
            known.decide([&entry.id]).sent_on.is_none() && written.insert(&entry.id)
        });
        Ok(new
            .map(|entry| Verdict::of_letter(&entry.id, Letter::SentOn(today), &entry.about, today))
            .collect())
    })
}
