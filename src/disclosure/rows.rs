//! The rows of `disclosures`: each accusation with what its case knows on a given day.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;

use super::accusations::{Accusation, time_of};
use super::case::CaseKey;
use super::cases::Cases;
use crate::model::disclosure::{NamingPolicy, State};
use crate::store::Census;
use crate::tables::reviewed::{Disclosure, FixCount};

impl Cases {
    /// An accusation of `run`, with what its case knows. Holds are judged by `policy`, and a fix counts if it was seen
    /// up to `fixes_until`.
    pub fn row(
        &self,
        run: &Census,
        accusation: &Accusation,
        policy: &NamingPolicy,
        fixes_until: NaiveDate,
    ) -> Disclosure {
        let mut row = accusation.row.clone();
        row.notified_on = accusation.notice.notified_on.map(|day| day.to_string());
        row.hold_until = accusation.notice.hold_until.map(|day| day.to_string());
        let Some(case) = self.of_row(&row).filter(|_| row.is_confirmed()) else {
            return row;
        };
        row.reply = row.reply.or(case.reply.clone());
        row.last_found_at = case.last_found_at(fixes_until);
        row.fixed_at = case
            .fixed_at(fixes_until)
            .filter(|time| *time > time_of(run));
        row.fixed_on = row.fixed_at.map(|time| time.date_naive().to_string());
        row.named = accusation
            .first_day(policy)
            .is_some_and(|first| first <= policy.as_of);
        row.state = match (row.fixed_at, row.named) {
            (Some(_), _) => State::Fixed,
            (None, true) => State::Named,
            (None, false) => State::Held,
        };
        row
    }

    /// Calls [`Self::row`] for every accusation of `run`.
    pub fn rows(
        &self,
        run: &Census,
        policy: &NamingPolicy,
        fixes_until: NaiveDate,
    ) -> Result<Vec<Disclosure>> {
        let accusations = self.run(run)?.accusations.iter();
        Ok(accusations
            .map(|it| self.row(run, it, policy, fixes_until))
            .collect())
    }

    /// The rows that a census stores for its researcher. Holds are judged on the census date, and every fix counts.
    pub fn private_rows(&self, run: &Census) -> Result<Vec<Disclosure>> {
        self.rows(
            run,
            &NamingPolicy::on(run.manifest.date.date_naive()),
            NaiveDate::MAX,
        )
    }

    /// Counts the cases of `rows`, which are of `run`.
    pub fn count<'r>(
        &self,
        run: &Census,
        rows: impl Iterator<Item = &'r Disclosure>,
        until: NaiveDate,
    ) -> FixCount {
        let by_case: BTreeMap<_, _> = rows.map(|row| (CaseKey::of(row), row)).collect();
        let was_looked_at = |row: &&&Disclosure| {
            self.of_row(row)
                .is_some_and(|case| case.was_looked_at_after(run, until))
        };
        FixCount {
            cases: by_case.len(),
            cases_looked_at: by_case.values().filter(was_looked_at).count(),
            cases_fixed: by_case
                .values()
                .filter(|row| row.fixed_at.is_some())
                .count(),
        }
    }
}
