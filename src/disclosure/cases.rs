//! The cases of a series, found by going through its runs in order. A notice, hold, reply or fix belongs to the case,
//! and so applies in every month.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use super::case::{Case, Sighting, Subject, time_of};
use super::fixes::LaterRun;
use super::rows;
use super::verdicts::Verdicts;
use crate::model::disclosure::{FollowUp, NamingPolicy, State};
use crate::series::{Damaged, Series};
use crate::store::manifest::Selection;
use crate::store::{self, Census};
use crate::tables::reviewed::{Disclosure, FixCount};
use crate::tables::{Folder, JudgedTables, Row};

/// Today's rules and verdicts, as far as the cases need them.
pub trait Judge {
    fn verdicts(&self) -> &Verdicts;

    fn rules_version(&self) -> &str;

    /// Whether no verdict has been given since `run` was last analyzed.
    fn has_verdicts_of(&self, run: &Census) -> bool;

    /// Judges `run` into a temporary folder.
    fn judge_aside(&self, run: &Census) -> Result<JudgedTables>;
}

/// How much of a series is read.
#[derive(Default)]
pub struct Extent<'e> {
    /// The tables of the census itself, while they are not yet in their place.
    pub own_tables: Option<&'e Folder>,
    /// If this is set, only these servers are read.
    pub servers: Option<&'e HashSet<String>>,
    /// Looks for fixes only after the census, which is all that its own rows need.
    pub skips_earlier_fixes: bool,
    /// Judges a month again if a verdict has made an accusation that its tables lack.
    pub finds_new_accusations: bool,
}

/// A run that could be read.
pub struct ReadRun {
    pub census: Census,
    pub tables: JudgedTables,
    has_same_verdicts: bool,
}

/// The accusations of one run, by today's verdicts.
pub struct Findings {
    pub rows: Vec<Disclosure>,
    /// The servers whose stored mark rests on a verdict that has been changed since.
    pub overturned: HashSet<String>,
}

impl Findings {
    pub fn by_server(&self) -> HashMap<&str, Vec<&Disclosure>> {
        let mut by_server = HashMap::<_, Vec<_>>::new();
        for row in &self.rows {
            by_server
                .entry(row.server.as_deref().unwrap_or_default())
                .or_default()
                .push(row);
        }
        by_server
    }
}

pub struct Cases<'c> {
    judge: &'c dyn Judge,
    servers: Option<HashSet<String>>,
    /// The runs that were read, oldest first.
    pub runs: Vec<ReadRun>,
    cases: BTreeMap<Subject, Case>,
    /// Pairs of a case that went, and one that took its place in other words.
    rewordings: Vec<(Subject, Subject)>,
    /// What earlier analyses saw. It stands in for the runs that cannot be read now.
    remembered: Vec<(Subject, DateTime<Utc>, Sighting)>,
    has_gaps: bool,
}

impl<'c> Cases<'c> {
    /// Reads `census` and the runs around it. A run that cannot be read is left out, with a warning.
    pub fn read(
        series: &Series,
        census: &Census,
        judge: &'c dyn Judge,
        extent: &Extent,
    ) -> Result<Self> {
        series.warn_of_damage();
        let mut cases = Self {
            judge,
            servers: extent.servers.cloned(),
            runs: Vec::new(),
            cases: BTreeMap::new(),
            rewordings: Vec::new(),
            remembered: Vec::new(),
            has_gaps: !series.damaged.is_empty(),
        };
        for run in series.runs_around(census) {
            let own_tables = extent
                .own_tables
                .filter(|_| time_of(run) == time_of(census));
            let looks_for_fixes = !extent.skips_earlier_fixes || time_of(run) > time_of(census);
            let tables = match own_tables {
                Some(folder) => Ok(JudgedTables::fresh(folder, judge.rules_version())),
                None => tables_of(run, judge, extent),
            };
            match tables.and_then(|tables| cases.add_run(run, tables, looks_for_fixes)) {
                Err(error) if own_tables.is_some() || store::is_our_trouble(&error) => {
                    return Err(error);
                }
                Err(error) => {
                    Damaged::new(&run.path, &error).warn();
                    cases.has_gaps = true;
                }
                Ok(()) => {}
            }
        }
        if extent.own_tables.is_some() {
            // A census that was never analyzed remembers nothing.
            let stored = Folder(census.tables()).all().unwrap_or_default();
            cases.remember(&stored);
        }
        cases.fill_gaps();
        cases.carry_holds_over_rewordings();
        Ok(cases)
    }

    fn add_run(
        &mut self,
        census: &Census,
        tables: JudgedTables,
        looks_for_fixes: bool,
    ) -> Result<()> {
        let run = ReadRun {
            has_same_verdicts: tables.is_judged_aside() || self.judge.has_verdicts_of(census),
            census: census.clone(),
            tables,
        };
        let rows = self.stored_in(&run)?.rows;
        self.remember(&rows);
        for row in &rows {
            let case = self
                .cases
                .entry(Subject::of(row))
                .or_insert_with(|| Case::new(row, census));
            case.add(row, census, &run.tables.rules_version);
        }
        let missing = self.missing_in(census, &rows);
        let checked = if looks_for_fixes {
            self.find_fixes(&run, missing)
        } else {
            Ok(())
        };
        self.runs.push(run);
        checked
    }

    fn stored_in(&self, run: &ReadRun) -> Result<Findings> {
        let mut findings = Findings {
            rows: Vec::new(),
            overturned: HashSet::new(),
        };
        run.tables.folder.for_each(|stored: Disclosure| {
            let server = stored.server.clone().unwrap_or_default();
            if self
                .servers
                .as_ref()
                .is_some_and(|wanted| !wanted.contains(&server))
            {
                return;
            }
            let was_rejected = stored.state == State::Rejected;
            let row =
                rows::by_todays_verdicts(stored, self.judge.verdicts(), run.has_same_verdicts);
            if row.finding.is_serious() && was_rejected != (row.state == State::Rejected) {
                findings.overturned.insert(server);
            }
            findings.rows.push(row);
        })?;
        Ok(findings)
    }

    /// The cases of earlier runs that `run` took and has no row of, in any words.
    fn missing_in(&mut self, run: &Census, rows: &[Disclosure]) -> Vec<Subject> {
        let selection = &run.manifest.settings.selection;
        let is_missing = |(subject, case): &(&Subject, &Case)| {
            case.last_raised < time_of(run) && selection.admits(&subject.server)
        };
        let missing = self
            .cases
            .iter()
            .filter(is_missing)
            .map(|(subject, _)| subject.clone())
            .collect();
        self.without_reworded(run, rows, missing)
    }

    /// A new finding of the same sort or in the same tool may be the old one in other words, which is then not gone.
    fn without_reworded(
        &mut self,
        run: &Census,
        rows: &[Disclosure],
        mut subjects: Vec<Subject>,
    ) -> Vec<Subject> {
        let mut by_server = HashMap::<_, Vec<_>>::new();
        for row in rows.iter().filter(|row| row.state != State::Rejected) {
            by_server
                .entry((row.server.as_deref(), row.finding))
                .or_default()
                .push(row);
        }
        subjects.retain(|subject| {
            let case = &self.cases[subject];
            let mut is_found = false;
            for row in by_server
                .get(&(Some(&subject.server), subject.finding))
                .into_iter()
                .flatten()
            {
                let other = Subject::of(row);
                let is_new = self
                    .cases
                    .get(&other)
                    .is_none_or(|it| it.first_raised > case.last_raised);
                is_found |= other == *subject
                    || (is_new && (case.is_of_its_sort(row) || row.tool == case.row.tool));
                if is_new && case.is_of_its_sort(row) {
                    self.rewordings.push((subject.clone(), other));
                }
            }
            if is_found {
                self.note(subject, time_of(run), Sighting::Found);
            }
            !is_found
        });
        subjects
    }

    /// A finding is gone only by rules that would have found it, so a run of other rules is judged again.
    fn find_fixes(&mut self, run: &ReadRun, mut missing: Vec<Subject>) -> Result<()> {
        missing.retain(|subject| self.cases[subject].is_confirmed);
        let is_raised_by =
            |subject: &Subject, rules: &str| self.cases[subject].rules_versions.contains(rules);
        let (same_rules, mut others): (Vec<_>, Vec<_>) = missing
            .into_iter()
            .partition(|it| is_raised_by(it, &run.tables.rules_version));
        let can_judge = |subject: &Subject| {
            run.census.has_raw() && is_raised_by(subject, self.judge.rules_version())
        };
        let are_all_judged = others.iter().all(can_judge);
        others.retain(can_judge);
        self.has_gaps |= !are_all_judged;

        self.find_fixes_in(&run.census, &run.tables.folder, &same_rules)?;
        if others.is_empty() {
            return Ok(());
        }
        let mut part = run.census.clone();
        part.manifest.settings.selection = Selection::of_names(others.iter().map(|it| &it.server));
        let tables = self.judge.judge_aside(&part)?;
        let others = self.without_reworded(&run.census, &tables.folder.all()?, others);
        self.find_fixes_in(&run.census, &tables.folder, &others)
    }

    fn find_fixes_in(&mut self, run: &Census, tables: &Folder, subjects: &[Subject]) -> Result<()> {
        if subjects.is_empty() {
            return Ok(());
        }
        let cases: Vec<_> = subjects
            .iter()
            .map(|subject| &self.cases[subject])
            .collect();
        let later = LaterRun::read(tables, &cases)?;
        for subject in subjects {
            if let Some(sighting) = later.sighting_of(&self.cases[subject]) {
                self.note(subject, time_of(run), sighting);
            }
        }
        Ok(())
    }

    fn note(&mut self, subject: &Subject, time: DateTime<Utc>, sighting: Sighting) {
        if let Some(case) = self.cases.get_mut(subject) {
            case.sightings.insert((time, sighting));
        }
    }

    fn remember(&mut self, stored: &[Disclosure]) {
        for row in stored.iter().filter(|row| row.is_confirmed()) {
            for (time, sighting) in [
                (row.last_found_at, Sighting::Found),
                (row.fixed_at, Sighting::Gone),
            ] {
                self.remembered
                    .extend(time.map(|time| (Subject::of(row), time, sighting)));
            }
        }
    }

    /// Fills in for damaged runs, so that damage neither undoes a fix that a run saw, nor credits one that it refuted.
    fn fill_gaps(&mut self) {
        let remembered = std::mem::take(&mut self.remembered);
        if !self.has_gaps {
            return;
        }
        for (subject, time, sighting) in remembered {
            let is_unseen = |case: &Case| case.sightings.iter().all(|(seen, _)| *seen != time);
            if self.cases.get(&subject).is_some_and(is_unseen) {
                self.note(&subject, time, sighting);
            }
        }
    }

    /// New words end no hold. The old words wait for the new ones' hold too, unless their operator was told of them.
    fn carry_holds_over_rewordings(&mut self) {
        let rewordings = std::mem::take(&mut self.rewordings);
        for (old, new) in &rewordings {
            self.carry_hold(old, new);
        }
        for (old, new) in rewordings.iter().rev() {
            if self.cases[old].follow_up.notified_on.is_none() {
                self.carry_hold(new, old);
            }
        }
    }

    fn carry_hold(&mut self, from: &Subject, to: &Subject) {
        let hold = self
            .cases
            .get(from)
            .and_then(|case| case.follow_up.hold_until);
        if let Some(case) = self.cases.get_mut(to) {
            case.follow_up.hold_until = case.follow_up.hold_until.max(hold);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&Subject, &Case)> {
        self.cases.iter()
    }

    pub fn of_row(&self, row: &Disclosure) -> Option<&Case> {
        self.cases.get(&Subject::of(row))
    }

    pub fn verdicts(&self) -> &Verdicts {
        self.judge.verdicts()
    }

    /// The accusations of `run`, each with what its case knows. Holds are judged by `policy`, and a fix counts if it
    /// was seen up to `fixes_until`.
    pub fn findings_in(
        &self,
        run: &Census,
        policy: &NamingPolicy,
        fixes_until: NaiveDate,
    ) -> Result<Findings> {
        let Some(run) = self
            .runs
            .iter()
            .find(|it| time_of(&it.census) == time_of(run))
        else {
            anyhow::bail!("{} could not be read", run.path.display());
        };
        let mut findings = self.stored_in(run)?;
        // The rows of one id share their public rows in other tables, so they are held and named together.
        let mut by_id = HashMap::<Option<String>, FollowUp>::new();
        for row in &findings.rows {
            let follow_up = self.of_row(row).map(|case| case.follow_up.clone());
            by_id
                .entry(row.id.clone())
                .or_default()
                .join(follow_up.unwrap_or_default());
        }
        for row in &mut findings.rows {
            let follow_up = &by_id[&row.id];
            let case = self.of_row(row).filter(|_| row.is_confirmed());
            row.notified_on = follow_up.notified_on.map(|day| day.to_string());
            row.hold_until = follow_up.hold_until.map(|day| day.to_string());
            row.reply = row
                .reply
                .take()
                .or(case.and_then(|case| case.follow_up.reply.clone()));
            row.last_found_at = case.and_then(|case| case.last_found_at(fixes_until));
            row.fixed_at = case
                .and_then(|case| case.fixed_at(fixes_until))
                .filter(|time| *time > time_of(&run.census));
            row.fixed_on = row.fixed_at.map(|time| time.date_naive().to_string());
            if row.is_confirmed() {
                (row.state, row.named) = Case::state(follow_up, row.fixed_at.is_some(), policy);
            }
        }
        Ok(findings)
    }

    /// Counts the cases of `rows`, which are of `run`.
    pub fn count<'r>(
        &self,
        run: &Census,
        rows: impl Iterator<Item = &'r Disclosure>,
        until: NaiveDate,
    ) -> FixCount {
        let by_case: BTreeMap<_, _> = rows.map(|row| (Subject::of(row), row)).collect();
        let mut count = FixCount::default();
        for row in by_case.into_values() {
            count.cases += 1;
            if self
                .of_row(row)
                .is_some_and(|case| case.was_looked_at_after(run, until))
            {
                count.cases_looked_at += 1;
            }
            if row.fixed_at.is_some() {
                count.cases_fixed += 1;
            }
        }
        count
    }

    /// Writes `disclosures` and `fix_counts` as the census itself keeps them: holds at its own date, and every fix.
    pub fn write_tables(&self, census: &Census, folder: &Folder) -> Result<()> {
        let policy = NamingPolicy::on(census.manifest.date.date_naive());
        let rows = self.findings_in(census, &policy, NaiveDate::MAX)?.rows;
        let told = rows
            .iter()
            .filter(|row| row.named || (row.is_confirmed() && row.notified_on.is_some()));
        folder.write(
            &census.manifest.name,
            [self.count(census, told, NaiveDate::MAX)],
        )?;
        folder.write(&census.manifest.name, rows)
    }
}

/// The stored tables of `run`, or fresh ones if those cannot take today's verdicts and it can be judged again.
fn tables_of(run: &Census, judge: &dyn Judge, extent: &Extent) -> Result<JudgedTables> {
    let Some(stored) = JudgedTables::own(run) else {
        return judge.judge_aside(run);
    };
    let folder = &stored.folder;
    if !run.has_raw() {
        anyhow::ensure!(
            folder.has(Disclosure::NAME),
            "it has no raw/ folder, and its tables are from before findings had a state"
        );
        return Ok(stored);
    }
    let may_lack_one =
        extent.finds_new_accusations && !run.manifest.partial && !judge.has_verdicts_of(run);
    if !folder.has_column(Disclosure::NAME, "keys")
        || (may_lack_one && rows::lack_an_accusation(folder, judge.verdicts())?)
    {
        return judge.judge_aside(run);
    }
    Ok(stored)
}
