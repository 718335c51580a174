//! Each server's results in the runs around a census. Today's verdicts apply, so a withdrawn accusation is left out.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::gate::marks::Shown;
use crate::disclosure::accusations::{Run, time_of};
use crate::disclosure::cases::Cases;
use crate::disclosure::marks;
use crate::judge::checks::score::Mark;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::kind::Kind;
use crate::series::{Damaged, Series};
use crate::store::Census;
use crate::tables::analyzed::CheckResults;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;
use crate::tables::{Folder, Words};
use crate::text::secrets;

const RESULTS_KEPT: usize = 10;

/// One result of one server.
#[derive(Clone, Serialize, Deserialize)]
pub struct PastRun {
    pub census: String,
    pub date: String,
    pub partial: bool,
    pub mark: Mark,
    pub score: Option<f64>,
    pub reason: Option<String>,
    #[serde(default)]
    pub obstacles: Option<Words>,
    #[serde(default)]
    pub recheck: bool,
    /// What it was accused of then, unless a reviewer has rejected it.
    #[serde(default)]
    pub findings: Vec<PastFinding>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PastFinding {
    pub finding: Kind,
    pub state: State,
    pub tool: Option<String>,
    pub field: Option<String>,
    pub service: Option<String>,
    pub fixed_on: Option<String>,
}

/// A [`PastRun`] without the details of its run, to save memory: ten results are held for every server.
struct CompactResult {
    /// The index of its run in [`History::runs`].
    run: usize,
    mark: Mark,
    score: Option<f64>,
    /// The index of its reason in [`History::reasons`].
    reason: usize,
    findings: Box<[PastFinding]>,
}

/// The `reason` and the `obstacles` of a score.
type Reason = (Option<String>, Option<Words>);

#[derive(Default)]
pub struct History {
    runs: Vec<Census>,
    /// The distinct reasons. Each is stored once, since thousands of servers share it.
    reasons: Vec<Reason>,
    reason_positions: HashMap<Reason, usize>,
    /// The results of each server, oldest first.
    entries: HashMap<String, Vec<CompactResult>>,
    unlisted: BTreeSet<String>,
}

impl History {
    /// All that is known of these servers, for the researcher.
    pub fn local(cases: &Cases, census: &Census, servers: &HashSet<String>) -> Result<Self> {
        let unlisted = unlisted_since(cases, &Series::around(census), census, NaiveDate::MAX)?;
        let mut history = Self {
            unlisted,
            ..Self::default()
        };
        for run in last_ten_months(cases.runs.iter().collect(), census) {
            let findings = cases.private_rows(&run.census)?;
            history.add(run, &findings, |score, _, rows| {
                servers.contains(&score.server).then_some((score, rows))
            })?;
        }
        Ok(history)
    }

    /// The history that a publication of `census` may show. A run of servers chosen by name would reveal who is
    /// accused, so its result appears only where it shows the fix of a named finding.
    pub fn public(
        cases: &Cases,
        series: &Series,
        census: &Census,
        policy: &NamingPolicy,
    ) -> Result<Self> {
        let unlisted = unlisted_since(cases, series, census, policy.as_of)?;
        let mut history = Self {
            unlisted,
            ..Self::default()
        };
        let mut named_fixes = HashSet::<(String, DateTime<Utc>)>::new();
        for run in runs_in_public(cases, series, census, policy) {
            let time = time_of(&run.census);
            let findings = cases.rows(&run.census, policy, policy.as_of)?;
            let is_shown_whole = is_shown_whole(&run.census, census);
            history.add(run, &findings, |score, failing, mut rows| {
                if !is_shown_whole && !named_fixes.contains(&(score.server.clone(), time)) {
                    return None;
                }
                let score = Shown::of(&score, failing).score(score);
                rows.retain(|row| row.named);
                Some((score, rows))
            })?;
            let named = findings
                .into_iter()
                .filter(|row| row.named && is_shown_whole);
            named_fixes.extend(named.filter_map(|row| row.server.zip(row.fixed_at)));
        }
        Ok(history)
    }

    /// Adds one run's results. `shown` gets a server's score, its accusations that fail a check, and all its unrejected
    /// accusations. It returns what to keep of them, if anything.
    fn add<'f>(
        &mut self,
        run: &Run,
        findings: &'f [Disclosure],
        shown: impl Fn(
            Score,
            &[&Disclosure],
            Vec<&'f Disclosure>,
        ) -> Option<(Score, Vec<&'f Disclosure>)>,
    ) -> Result<()> {
        let failing = marks::failing(findings);
        let mut by_server = HashMap::<_, Vec<_>>::new();
        for row in findings.iter().filter(|row| row.state != State::Rejected) {
            by_server
                .entry(row.server.as_deref())
                .or_default()
                .push(row);
        }
        self.runs.push(run.census.clone());
        let read = Folder(run.census.tables()).for_each(|results: CheckResults| {
            let rows = by_server
                .get(&Some(&*results.server))
                .cloned()
                .unwrap_or_default();
            let failing = failing.get(&*results.server).map_or(&[][..], Vec::as_slice);
            let score = marks::score(
                results,
                &Vec::from_iter(failing.iter().map(|row| row.finding)),
            );
            if let Some((score, rows)) = shown(score, failing, rows) {
                self.push(score, &rows);
            }
        });
        Damaged::skip_unless_transient(&run.census.path, read).map(drop)
    }

    fn push(&mut self, score: Score, rows: &[&Disclosure]) {
        let reason = *self
            .reason_positions
            .entry((score.reason, score.obstacles))
            .or_insert_with_key(|reason| {
                self.reasons.push(reason.clone());
                self.reasons.len() - 1
            });
        let entries = self.entries.entry(score.server).or_default();
        if entries.len() == RESULTS_KEPT {
            entries.remove(0);
        }
        entries.reserve_exact(1);
        entries.push(CompactResult {
            run: self.runs.len() - 1,
            mark: score.mark,
            score: score.score,
            reason,
            findings: rows.iter().map(|row| PastFinding::of(row)).collect(),
        });
    }

    pub fn is_unlisted(&self, server: &str) -> bool {
        self.unlisted.contains(&server.to_lowercase())
    }

    /// The results of `server`, newest first.
    pub fn of(&self, server: &str) -> Vec<PastRun> {
        let past = |entry: &CompactResult| {
            let run = &self.runs[entry.run].manifest;
            let (reason, obstacles) = self.reasons[entry.reason].clone();
            PastRun {
                census: run.name.clone(),
                date: run.day(),
                partial: run.partial,
                mark: entry.mark,
                score: entry.score,
                reason,
                obstacles,
                recheck: run.recheck.is_some(),
                findings: entry.findings.to_vec(),
            }
        };
        self.entries
            .get(server)
            .into_iter()
            .flatten()
            .rev()
            .map(past)
            .collect()
    }
}

impl PastFinding {
    fn of(row: &Disclosure) -> Self {
        let redacted = |text: &Option<String>| {
            text.as_deref()
                .map(|text| secrets::redact(text).into_owned())
        };
        // In a finding about a package's name, `field` holds that name, which must not be redacted.
        let field = if row.finding == Kind::PackageName {
            row.field.clone()
        } else {
            redacted(&row.field)
        };
        Self {
            finding: row.finding,
            state: row.state,
            tool: redacted(&row.tool),
            field,
            service: row.service.clone(),
            fixed_on: row.fixed_on.clone(),
        }
    }
}

/// The names, in lower case, that the rechecks of `census` up to `day` last found deleted or gone.
pub fn unlisted_since(
    cases: &Cases,
    series: &Series,
    census: &Census,
    day: NaiveDate,
) -> Result<BTreeSet<String>> {
    let mut unlisted = BTreeSet::new();
    let rechecks = series
        .rechecks_of(census)
        .into_iter()
        .filter_map(|it| cases.run(it).ok());
    for Run {
        census: recheck, ..
    } in rechecks.filter(|run| run.census.manifest.date.date_naive() <= day)
    {
        let mut gone = BTreeSet::from_iter(
            recheck
                .manifest
                .settings
                .selection
                .only
                .iter()
                .flatten()
                .cloned(),
        );
        // Only a server that is listed has results.
        Folder(recheck.tables()).for_each(|listed: CheckResults| {
            let name = listed.server.to_lowercase();
            gone.remove(&name);
            unlisted.remove(&name);
        })?;
        unlisted.extend(gone);
    }
    Ok(unlisted)
}

/// Whether every server of `run` may be shown in a publication of `census`.
pub fn is_shown_whole(run: &Census, census: &Census) -> bool {
    time_of(run) == time_of(census) || !run.manifest.was_asked_for_by_name()
}

/// The runs up to `census`, and its own rechecks up to the day of publication. Oldest first.
pub fn runs_in_public<'c>(
    cases: &'c Cases,
    series: &Series,
    census: &Census,
    policy: &NamingPolicy,
) -> Vec<&'c Run> {
    let mut own_rechecks = series.rechecks_of(census);
    own_rechecks.retain(|recheck| recheck.manifest.date.date_naive() <= policy.as_of);
    let is_known = |run: &&Run| {
        let time = time_of(&run.census);
        time <= time_of(census) || own_rechecks.iter().any(|own| time_of(own) == time)
    };
    last_ten_months(cases.runs.iter().filter(is_known).collect(), census)
}

fn last_ten_months<'r>(mut runs: Vec<&'r Run>, census: &Census) -> Vec<&'r Run> {
    let mut months = runs.iter().rev().filter(|run| !run.census.manifest.partial);
    if let Some(tenth) = months.nth(RESULTS_KEPT - 1) {
        let oldest = time_of(&tenth.census).min(time_of(census));
        runs.retain(|run| time_of(&run.census) >= oldest);
    }
    runs
}
