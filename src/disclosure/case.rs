//! A case: one accusation against one server, through every run that saw it.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDate, SubsecRound, Utc};

use super::rows::{self, Places};
use crate::model::accusation::Charge;
use crate::model::disclosure::{FollowUp, NamingPolicy, State};
use crate::store::Census;
use crate::tables::reviewed::Disclosure;
use crate::text::fingerprint;

/// What makes rows one case, in one run or in several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub server: String,
    pub finding: Charge,
    /// The field, the package or the text.
    pub what: Option<String>,
    pub issuer: Option<String>,
}

impl Subject {
    pub fn of(row: &Disclosure) -> Self {
        let what = match row.finding {
            Charge::ThirdParty | Charge::PackageName => &row.field,
            Charge::HiddenInstruction | Charge::Steering => &row.quotation,
        };
        Self {
            server: row.server.clone().unwrap_or_default(),
            finding: row.finding,
            what: what.clone(),
            issuer: row.service.clone(),
        }
    }

    pub fn fingerprint(&self) -> String {
        let [what, issuer] =
            [&self.what, &self.issuer].map(|part| part.as_deref().unwrap_or_default());
        fingerprint([self.server.as_str(), self.finding.into(), what, issuer])
    }
}

/// What one run showed of a case. A run that could not tell shows neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    Found,
    Gone,
}

/// When a run was begun, as exactly as a table keeps it.
pub fn time_of(run: &Census) -> DateTime<Utc> {
    run.manifest.date.trunc_subsecs(6)
}

pub struct Case {
    /// Its row in the last run that had it.
    pub row: Disclosure,
    /// Every place that has ever had it.
    pub places: Places,
    /// The earliest notice, the longest hold and the latest reply of all its rows.
    pub follow_up: FollowUp,
    /// Whether any of its rows is confirmed.
    pub is_confirmed: bool,
    /// The rules by which a run has raised it.
    pub rules_versions: BTreeSet<String>,
    /// When the first and the last run that have a row of it were begun.
    pub first_raised: DateTime<Utc>,
    pub last_raised: DateTime<Utc>,
    pub sightings: BTreeSet<(DateTime<Utc>, Sighting)>,
    /// The months that have a row of it, oldest first.
    pub months: Vec<InMonth>,
}

pub struct InMonth {
    pub name: String,
    pub time: DateTime<Utc>,
    pub is_confirmed: bool,
    pub awaits_review: bool,
}

impl Case {
    pub fn new(row: &Disclosure, run: &Census) -> Self {
        Self {
            row: row.clone(),
            places: Places::new(),
            follow_up: FollowUp::default(),
            is_confirmed: false,
            rules_versions: BTreeSet::new(),
            first_raised: time_of(run),
            last_raised: time_of(run),
            sightings: BTreeSet::new(),
            months: Vec::new(),
        }
    }

    /// The runs must come oldest first.
    pub fn add(&mut self, row: &Disclosure, run: &Census, rules_version: &str) {
        let time = time_of(run);
        self.row = row.clone();
        for (place, tools) in rows::places_of(row) {
            self.places.entry(place).or_default().extend(tools);
        }
        self.follow_up.join(FollowUp {
            notified_on: row.notified_on(),
            hold_until: row.hold_until(),
            reply: row.reply.clone(),
            feature: false,
        });
        self.is_confirmed |= row.is_confirmed();
        self.rules_versions.insert(rules_version.to_owned());
        self.last_raised = time;
        self.sightings.insert((time, Sighting::Found));
        if !run.manifest.partial {
            self.add_month(row, run);
        }
    }

    fn add_month(&mut self, row: &Disclosure, month: &Census) {
        let time = time_of(month);
        if self.months.last().is_none_or(|last| last.time != time) {
            self.months.push(InMonth {
                name: month.manifest.name.clone(),
                time,
                is_confirmed: false,
                awaits_review: false,
            });
        }
        if let Some(last) = self.months.last_mut() {
            last.is_confirmed |= row.is_confirmed();
            last.awaits_review |= row.state == State::Unreviewed;
        }
    }

    fn sightings_until(&self, day: NaiveDate) -> impl Iterator<Item = &(DateTime<Utc>, Sighting)> {
        self.sightings
            .iter()
            .filter(move |(time, _)| time.date_naive() <= day)
    }

    /// The first run, up to `day`, since which it has not been found.
    pub fn fixed_at(&self, day: NaiveDate) -> Option<DateTime<Utc>> {
        let mut fixed_at = None;
        for (time, sighting) in self.sightings_until(day) {
            fixed_at = match sighting {
                Sighting::Found => None,
                Sighting::Gone => fixed_at.or(Some(*time)),
            };
        }
        fixed_at
    }

    pub fn last_found_at(&self, day: NaiveDate) -> Option<DateTime<Utc>> {
        let found = self
            .sightings_until(day)
            .filter(|(_, sighting)| *sighting == Sighting::Found);
        found.map(|(time, _)| *time).max()
    }

    pub fn was_looked_at_after(&self, run: &Census, day: NaiveDate) -> bool {
        self.sightings_until(day)
            .any(|(time, _)| *time > time_of(run))
    }

    /// Whether `row` has this case's issuer and rule, as it would after a change of words.
    pub fn is_of_its_sort(&self, row: &Disclosure) -> bool {
        (row.finding, &row.service, row.rule)
            == (self.row.finding, &self.row.service, self.row.rule)
    }

    /// The state of a confirmed finding, and whether it may be named.
    pub fn state(follow_up: &FollowUp, is_fixed: bool, policy: &NamingPolicy) -> (State, bool) {
        let is_named = !policy.holds(follow_up.notified_on, follow_up.hold_until);
        let state = match (is_fixed, is_named) {
            (true, _) => State::Fixed,
            (false, true) => State::Named,
            (false, false) => State::Held,
        };
        (state, is_named)
    }
}
