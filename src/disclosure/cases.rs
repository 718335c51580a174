//! The cases of a series, found by going through its runs in order. A rejection, notice, hold, reply or fix belongs to
//! the case, and so applies in every month.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use chrono::NaiveDate;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::accusations::{Accusation, Notice, Run};
use super::case::{Case, CaseKey, Sighting, time_of};
use super::fixes::LaterRun;
use super::judged::Reviewers;
use super::rewordings::{self, Rewording};
use crate::model::disclosure::{NamingPolicy, State};
use crate::series::Damaged;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::reviewed::{Disclosure, FixCount};

pub struct Cases {
    /// The runs that could be read, oldest first.
    pub runs: Vec<Run>,
    cases: BTreeMap<CaseKey, Case>,
}

/// The cases before any fix has been looked for.
#[derive(Default)]
struct Followed {
    cases: BTreeMap<CaseKey, Case>,
    rewordings: IndexSet<Rewording>,
    /// For each run, the earlier cases that it took and has no row of, in any words.
    missing: Vec<Vec<CaseKey>>,
}

impl Cases {
    /// `runs` come oldest first, and `has_gaps` says that others were left out. So is one that cannot be read, with a warning.
    pub fn read(runs: Vec<Census>, mut has_gaps: bool, reviewers: Reviewers) -> Result<Self> {
        let read: Vec<_> = runs
            .into_par_iter()
            .map(|run| (run.path.clone(), Run::read(run, reviewers)))
            .collect();
        let mut runs = Vec::new();
        for (path, run) in read {
            let run = Damaged::skip_unless_transient(&path, run)?;
            has_gaps |= run.is_none();
            runs.extend(run);
        }
        let mut followed = Followed::through(&runs);
        let withdrawn =
            rewordings::withdrawn(&runs, &Vec::from_iter(followed.rewordings.iter().cloned()));
        if withdrawn.iter().any(|it| !it.is_empty()) {
            for (run, withdrawn) in runs
                .iter_mut()
                .zip(withdrawn)
                .filter(|(_, it)| !it.is_empty())
            {
                run.withdraw(withdrawn);
            }
            followed = Followed::through(&runs);
        }
        rewordings::carry_notices(&mut followed.cases, &Vec::from_iter(followed.rewordings));
        let mut cases = Self {
            runs,
            cases: followed.cases,
        };
        for (index, missing) in followed.missing.into_iter().enumerate() {
            let could_tell = cases.find_fixes(index, missing, reviewers);
            has_gaps |= Damaged::skip_unless_transient(&cases.runs[index].census.path, could_tell)?
                != Some(true);
        }
        if has_gaps {
            cases.fill_gaps();
        }
        cases.share_notices();
        Ok(cases)
    }

    /// Returns whether the run's rules could have found each of them.
    fn find_fixes(
        &mut self,
        index: usize,
        mut missing: Vec<CaseKey>,
        reviewers: Reviewers,
    ) -> Result<bool> {
        let run = &self.runs[index];
        missing.retain(|key| self.cases[key].is_confirmed);
        let confirmed = missing.len();
        missing
            .retain(|key| super::fixes::would_find(&run.census, &self.cases[key], reviewers.rules));
        if !missing.is_empty() {
            let later = LaterRun::read(
                run,
                &Vec::from_iter(missing.iter().map(|key| &self.cases[key])),
                reviewers,
            )?;
            for key in &missing {
                if let Some(case) = self.cases.get_mut(key) {
                    let sighting = later.sighting_of(case);
                    case.sightings
                        .extend(sighting.map(|it| (time_of(&run.census), it)));
                }
            }
        }
        Ok(missing.len() == confirmed)
    }

    /// The stored tables stand in for a run that cannot tell now, so that damage or an upgrade neither undoes a fix
    /// that it saw, nor credits one that it refuted.
    fn fill_gaps(&mut self) {
        for run in &self.runs {
            let stored = Census::open(&run.census.path)
                .and_then(|own| Folder(own.tables()).select(Disclosure::is_confirmed));
            for row in stored.unwrap_or_default() {
                let Some(case) = self.cases.get_mut(&CaseKey::of(&row)) else {
                    continue;
                };
                for (time, sighting) in [
                    (row.last_found_at, Sighting::Found),
                    (row.fixed_at, Sighting::Gone),
                ] {
                    let unseen =
                        time.filter(|time| case.sightings.iter().all(|(seen, _)| seen != time));
                    case.sightings.extend(unseen.map(|time| (time, sighting)));
                }
            }
        }
    }

    /// Gives each accusation the notice of its case. One operator's servers share a finding's rows in other tables, so
    /// they are told and held together.
    fn share_notices(&mut self) {
        let key_of = |it: &Accusation| (it.row.id.clone(), it.operator().to_owned());
        for run in &mut self.runs {
            let mut shared = HashMap::<_, Notice>::new();
            for it in &run.accusations {
                let case = self.cases.get(&CaseKey::of(&it.row));
                shared
                    .entry(key_of(it))
                    .or_default()
                    .join(case.map_or(it.notice, |case| case.notice_to(it.operator())));
            }
            let owners = run.accusations.iter().filter(|it| it.is_owners);
            let of_owners: HashMap<_, _> = owners
                .map(|it| (it.row.id.clone(), shared[&key_of(it)]))
                .collect();
            for it in &mut run.accusations {
                it.notice = shared[&key_of(it)];
                it.owners_notice = of_owners.get(&it.row.id).copied().filter(|_| !it.is_owners);
            }
        }
    }

    pub fn of_row(&self, row: &Disclosure) -> Option<&Case> {
        self.cases.get(&CaseKey::of(row))
    }

    pub fn run(&self, census: &Census) -> Result<&Run> {
        let run = self.runs.iter().find(|run| run.is(census));
        run.with_context(|| format!("{} could not be read", census.path.display()))
    }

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

    /// The same for every accusation of `run`.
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

    /// The rows as a census keeps them for its researcher: holds at its own date, and every fix.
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
        let was_looked_at = |key: &&CaseKey| {
            self.cases
                .get(key)
                .is_some_and(|case| case.was_looked_at_after(run, until))
        };
        FixCount {
            cases: by_case.len(),
            cases_looked_at: by_case.keys().filter(was_looked_at).count(),
            cases_fixed: by_case
                .values()
                .filter(|row| row.fixed_at.is_some())
                .count(),
        }
    }
}

impl Followed {
    fn through(runs: &[Run]) -> Self {
        let mut followed = Self::default();
        for Run {
            census,
            accusations,
            ..
        } in runs
        {
            let mut by_server = HashMap::<_, Vec<_>>::new();
            for it in accusations {
                let case = followed.cases.entry(CaseKey::of(&it.row));
                case.or_insert_with(|| Case::new(&it.row, census))
                    .add(it, census);
                by_server
                    .entry((it.server(), it.row.finding))
                    .or_default()
                    .push(&it.row);
            }
            let is_missing = |(key, case): &(&CaseKey, &Case)| {
                case.last_raised < time_of(census)
                    && census.manifest.settings.selection.admits(&key.server)
            };
            let mut missing: Vec<_> = followed
                .cases
                .iter()
                .filter(is_missing)
                .map(|(key, _)| key.clone())
                .collect();
            missing.retain(|key| {
                let rows = by_server.get(&(key.server.as_str(), key.finding));
                !followed.is_reworded(key, rows.map_or(&[], Vec::as_slice), census)
            });
            followed.missing.push(missing);
        }
        followed
    }

    /// A new finding of the same sort or in the same tool may be the old one in other words, which is then not gone.
    fn is_reworded(&mut self, key: &CaseKey, rows: &[&Disclosure], run: &Census) -> bool {
        let old = &self.cases[key];
        let mut is_found = false;
        for row in rows
            .iter()
            .filter(|row| self.cases[&CaseKey::of(row)].first_raised > old.last_raised)
        {
            self.rewordings.extend(Rewording::between(old, row));
            is_found |= row.state != State::Rejected
                && (old.is_of_its_sort(row) || row.tool == old.row.tool);
        }
        if let Some(old) = self.cases.get_mut(key).filter(|_| is_found) {
            old.sightings.insert((time_of(run), Sighting::Found));
        }
        is_found
    }
}
