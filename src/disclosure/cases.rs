//! The cases of a series, found by going through its runs in order. A rejection, notice, hold, reply or fix belongs to
//! the case, and so applies in every month.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::accusations::{Accusation, Notice, Run, time_of};
use super::case::{Case, CaseKey, Sighting};
use super::fixes::LaterRun;
use super::following::Followed;
use super::judged::VerdictApplier;
use super::rewordings;
use crate::series::Damaged;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;

pub struct Cases {
    /// The runs that could be read, oldest first.
    pub runs: Vec<Run>,
    cases: BTreeMap<CaseKey, Case>,
}

impl Cases {
    /// `runs` come oldest first, and `has_gaps` says that some of the series' runs are not among them. A run that
    /// cannot be read is skipped with a warning, and is a gap too.
    pub fn read(runs: Vec<Census>, mut has_gaps: bool, applier: VerdictApplier) -> Result<Self> {
        let read: Vec<_> = runs
            .into_par_iter()
            .map(|run| (run.path.clone(), Run::read(run, applier)))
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
            let could_tell = cases.find_fixes(index, missing, applier);
            has_gaps |= Damaged::skip_unless_transient(&cases.runs[index].census.path, could_tell)?
                != Some(true);
        }
        if has_gaps {
            cases.fill_gaps();
        }
        cases.share_notices();
        Ok(cases)
    }

    /// Records which of the confirmed cases in `missing` the run at `index` shows to be gone. Returns whether that
    /// run's rules could have found every one of them.
    fn find_fixes(
        &mut self,
        index: usize,
        mut missing: Vec<CaseKey>,
        applier: VerdictApplier,
    ) -> Result<bool> {
        let run = &self.runs[index];
        missing.retain(|key| self.cases[key].is_confirmed);
        let confirmed = missing.len();
        missing
            .retain(|key| super::fixes::would_find(&run.census, &self.cases[key], applier.rules));
        if !missing.is_empty() {
            let later = LaterRun::read(
                run,
                &Vec::from_iter(missing.iter().map(|key| &self.cases[key])),
                applier,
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

    /// Takes sightings from the stored `disclosures` tables for runs that can no longer be judged. So damage or an
    /// upgrade neither undoes a fix that such a run saw, nor credits a fix that it disproved.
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

    /// Gives each accusation the notice of its case. One operator's servers with the same finding share their notice
    /// and hold, because they share that finding's rows in other tables.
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
}
