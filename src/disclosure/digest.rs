//! A hash of all that the ledger and the series decide in a publication. While it stays the same, so would the publication.

use std::collections::HashMap;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use super::case::{Subject, time_of};
use super::cases::Cases;
use super::history;
use crate::model::disclosure::{NamingPolicy, State};
use crate::series::Series;
use crate::series::memory::Digest;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::reviewed::{Disclosure, ReviewItem};
use crate::text::fingerprint;

pub struct Digests<'d> {
    series: &'d Series,
    cases: &'d Cases<'d>,
    /// What each run adds to a history, by its time and the policy. A dozen publications share them.
    of_runs: HashMap<(DateTime<Utc>, NaiveDate, Option<u16>), String>,
}

impl<'d> Digests<'d> {
    pub fn new(series: &'d Series, cases: &'d Cases<'d>) -> Self {
        Self {
            series,
            cases,
            of_runs: HashMap::new(),
        }
    }

    /// The digest of a publication of `census` under `policy`.
    pub fn of(&mut self, census: &Census, policy: &NamingPolicy) -> Result<Digest> {
        let rows = self.cases.findings_in(census, policy, policy.as_of)?.rows;
        let named = || rows.iter().filter(|row| row.named);
        let mut digest = Digest::default();
        for row in named() {
            let of_case = digest
                .cases
                .entry(Subject::of(row).fingerprint())
                .or_default();
            *of_case = fingerprint([&*of_case, &of_named(row)]);
        }
        let manifest = &census.manifest;
        let fix_count = self.cases.count(census, named(), policy.as_of);
        let own = (
            env!("LOGIC_VERSION"),
            &manifest.rules_version,
            &manifest.records,
            policy.require_notice,
            fix_count,
        );
        let mut parts = vec![serde_json::to_string(&own)?];
        // Every verdict on the census changes one of its counts.
        Folder(census.tables()).for_each(|item: ReviewItem| {
            let decision = self.cases.verdicts().decide(item.all_keys());
            parts.push(format!(
                "{} {:?} {}",
                decision.review(),
                decision.service(),
                decision.noted().feature
            ));
        })?;
        for run in history::runs_in_public(self.cases, self.series, census, policy) {
            if history::is_shown_whole(&run.census, census) {
                parts.push(self.of_run(&run.census, policy)?);
            }
        }
        digest.whole = fingerprint(parts);
        Ok(digest)
    }

    fn of_run(&mut self, run: &Census, policy: &NamingPolicy) -> Result<String> {
        let key = (time_of(run), policy.as_of, policy.require_notice);
        if let Some(known) = self.of_runs.get(&key) {
            return Ok(known.clone());
        }
        let mut parts = vec![time_of(run).to_string()];
        for row in self.cases.findings_in(run, policy, policy.as_of)?.rows {
            if row.named {
                parts.push(of_named(&row));
            } else if row.finding.is_serious() && row.state != State::Rejected {
                parts.push(Subject::of(&row).fingerprint());
            }
        }
        // The order of a run's rows changes with its verdicts, though nothing that is shown need change.
        parts.sort();
        parts.dedup();
        let digest = fingerprint(parts);
        self.of_runs.insert(key, digest.clone());
        Ok(digest)
    }
}

fn of_named(row: &Disclosure) -> String {
    let shown = (
        &row.notified_on,
        &row.hold_until,
        &row.fixed_on,
        &row.reply,
        row.feature,
    );
    fingerprint([Subject::of(row).fingerprint(), format!("{shown:?}")])
}
