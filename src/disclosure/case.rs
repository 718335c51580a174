//! A case: one accusation against one server, through every run that saw it.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};

use super::accusations::{Accusation, Notice, time_of};
use crate::model::kind::{Evidence, Kind};
use crate::store::Census;
use crate::tables::ServerText;
use crate::tables::reviewed::{Disclosure, Places};
use crate::text::fingerprint;

/// What makes two accusations the same, in one run or in several. Nothing else decides that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseKey {
    pub server: String,
    pub finding: Kind,
    /// The field, the package or the text.
    pub what: Option<String>,
    pub issuer: Option<String>,
}

impl CaseKey {
    pub fn of(row: &Disclosure) -> Self {
        let what = if row.finding.accuses_by(Evidence::Words) {
            row.quotation.as_deref()
        } else {
            row.field.as_deref()
        };
        Self {
            server: row.server.clone().unwrap_or_default(),
            finding: row.finding,
            what: what.map(str::to_owned),
            issuer: row.service.clone(),
        }
    }

    pub fn fingerprint(&self) -> String {
        let [what, issuer] =
            [&self.what, &self.issuer].map(|part| part.as_deref().unwrap_or_default());
        fingerprint([self.server.as_str(), self.finding.into(), what, issuer])
    }
}

/// What one run showed of a case. A run that could not tell leaves no sighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    Found,
    Gone,
}

pub struct Case {
    /// Its row in the last run that had it.
    pub row: Disclosure,
    /// Every place that has ever had it.
    pub places: Places,
    /// When each of its operators was first told.
    pub notified_on: BTreeMap<String, NaiveDate>,
    /// The longest hold and the latest reply of all its rows.
    pub hold_until: Option<NaiveDate>,
    pub reply: Option<String>,
    /// For a confirmed text, its words as they were last found.
    pub texts: Vec<ServerText>,
    /// Whether any of its rows is confirmed.
    pub is_confirmed: bool,
    /// The versions of the rules that have raised it.
    pub rules_versions: BTreeSet<String>,
    /// When the first and the last run that raised it were begun.
    pub first_raised: DateTime<Utc>,
    pub last_raised: DateTime<Utc>,
    pub sightings: BTreeSet<(DateTime<Utc>, Sighting)>,
    /// When the first run that raised it and was not partial was begun.
    pub first_month: Option<DateTime<Utc>>,
}

impl Case {
    pub fn new(row: &Disclosure, run: &Census) -> Self {
        Self {
            row: row.clone(),
            places: Places::new(),
            notified_on: BTreeMap::new(),
            hold_until: None,
            reply: None,
            texts: Vec::new(),
            is_confirmed: false,
            rules_versions: BTreeSet::new(),
            first_raised: time_of(run),
            last_raised: time_of(run),
            sightings: BTreeSet::new(),
            first_month: None,
        }
    }

    /// The runs must come oldest first.
    pub fn add(&mut self, accusation: &Accusation, run: &Census) {
        let (row, time) = (&accusation.row, time_of(run));
        self.row = row.clone();
        for (place, tools) in row.places() {
            self.places.entry(place).or_default().extend(tools);
        }
        self.add_notice(accusation.operator(), accusation.notice);
        self.reply = row.reply.clone().or(self.reply.take());
        if row.is_confirmed() {
            self.is_confirmed = true;
            self.texts = accusation
                .passages
                .iter()
                .chain(&accusation.context)
                .cloned()
                .collect();
        }
        self.rules_versions
            .extend(run.manifest.rules_version.clone());
        self.last_raised = time;
        self.sightings.insert((time, Sighting::Found));
        self.first_month = self.first_month.or((!run.manifest.partial).then_some(time));
    }

    pub fn add_notice(&mut self, operator: &str, notice: Notice) {
        self.hold_until = self.hold_until.max(notice.hold_until);
        if let Some(day) = notice.notified_on {
            let first = self.notified_on.entry(operator.to_owned()).or_insert(day);
            *first = day.min(*first);
        }
    }

    pub fn notice_to(&self, operator: &str) -> Notice {
        Notice {
            notified_on: self.notified_on.get(operator).copied(),
            hold_until: self.hold_until,
        }
    }

    fn sightings_until(&self, day: NaiveDate) -> impl Iterator<Item = &(DateTime<Utc>, Sighting)> {
        self.sightings
            .iter()
            .filter(move |(time, _)| time.date_naive() <= day)
    }

    /// The time of the run that first saw the case gone, if no later run up to `day` has found it again.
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

    /// Whether `row` has this case's kind, issuer and rule, as it would if the case had only been reworded.
    pub fn has_same_kind_issuer_and_rule(&self, row: &Disclosure) -> bool {
        (row.finding, &row.service, row.rule)
            == (self.row.finding, &self.row.service, self.row.rule)
    }
}
