//! `status`: a series' months, what is due next for the sample and each operator, and the outdated publications.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use strum::VariantArray;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use crate::disclosure::accusations::Accusation;
use crate::disclosure::case::CaseKey;
use crate::disclosure::cases::Cases;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::finding::TextRule;
use crate::model::kind::Kind;
use crate::model::label::label;
use crate::publication::outdated::{self, Group, PublicationState};
use crate::series::file::SeriesFile;
use crate::series::options::Options;
use crate::series::{Series, layout};
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::estimated::SampleItem;
use crate::text::{counted, escape, thousands};
use crate::update::copies;

label! {
    pub enum Next {
        Review,
        Notify,
        Wait,
        Publish,
        None,
    }
}

/// One line of `status --format json`.
#[derive(Serialize)]
pub struct CaseStatus {
    server: String,
    /// Who must be told: the endpoint's site, or else the listing's publisher.
    operator: String,
    finding: Kind,
    state: State,
    first_seen: String,
    last_seen: String,
    notified_on: Option<NaiveDate>,
    hold_until: Option<NaiveDate>,
    fixed_on: Option<NaiveDate>,
    next: Next,
    /// The first day on which it may be named. Null while it is unconfirmed, or lacks a required notice.
    named_from: Option<NaiveDate>,
    field: Option<String>,
    service: Option<String>,
    rule: Option<TextRule>,
}

/// The first and the last month that have a case, and its accusations in the last.
struct Seen<'s> {
    first: &'s Census,
    last: &'s Census,
    accusations: Vec<&'s Accusation>,
}

pub struct Status {
    series: Series,
    policy: NamingPolicy,
    /// The rows of the latest month's sample that still need a verdict.
    open_sample_rows: usize,
    pub cases: Vec<CaseStatus>,
    publications: Vec<PublicationState>,
}

impl Status {
    pub fn read(
        series: Series,
        reviews: Option<&std::path::Path>,
        as_of: NaiveDate,
    ) -> Result<Self> {
        series.warn_of_damage();
        let file = SeriesFile::read(&series.folder)?;
        let policy_of = |month: Option<&Census>| {
            let chosen = month.and_then(|month| file.chosen_notice(&month.manifest.id()));
            NamingPolicy {
                as_of,
                require_notice: chosen.unwrap_or(file.notice_of(&Options::default())).days,
            }
        };
        let policy = policy_of(series.months().next_back());
        let mut statuses = Vec::new();
        let mut publications = Vec::new();
        let latest = series.months().next_back().map(|month| month.manifest.id());
        let mut open_sample_rows = 0;
        for group in outdated::groups(&series, reviews)? {
            if let Some(month) = group
                .censuses
                .iter()
                .find(|it| Some(it.manifest.id()) == latest)
            {
                open_sample_rows = count_open_sample_rows(month, &group)?;
            }
            let checked = group.check(&series, &file, as_of)?;
            // A case that only a recheck has seen is not listed until the next month's census finds it.
            let mut seen = BTreeMap::<CaseKey, Seen>::new();
            for run in group
                .cases
                .runs
                .iter()
                .filter(|run| !run.census.manifest.partial)
            {
                for accusation in &run.accusations {
                    let month = &run.census;
                    let case = seen.entry(CaseKey::of(&accusation.row)).or_insert(Seen {
                        first: month,
                        last: month,
                        accusations: Vec::new(),
                    });
                    if !run.is(case.last) {
                        (case.last, case.accusations) = (month, Vec::new());
                    }
                    case.accusations.push(accusation);
                }
            }
            seen.retain(|_, case| {
                group
                    .censuses
                    .iter()
                    .any(|it| it.manifest.id() == case.last.manifest.id())
            });
            let status = |(key, case): (&CaseKey, &Seen)| {
                CaseStatus::of(
                    key,
                    case,
                    &group.cases,
                    &policy_of(Some(case.last)),
                    &checked,
                )
            };
            statuses.extend(seen.iter().filter_map(status));
            publications.extend(checked);
        }
        outdated::add_unchecked(&mut publications, &file);
        Ok(Self {
            series,
            policy,
            open_sample_rows,
            cases: statuses,
            publications,
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "Months in {}, as of {}",
            layout::shown(&self.series.folder),
            self.policy.as_of
        )];
        lines.extend(self.series.months().map(|month| self.line_of(month)));
        lines.extend(
            self.series
                .damaged
                .iter()
                .map(|it| format!("  {}  damaged", layout::shown(&it.path))),
        );
        lines.extend(
            self.policy
                .require_notice
                .map(|days| format!("A server is named only after {days} days' notice.")),
        );
        lines.extend(self.sample_section());
        for next in Next::VARIANTS {
            lines.extend(self.section(*next));
        }
        let (orphans, checked): (Vec<_>, Vec<_>) =
            self.publications.iter().partition(|it| it.now.is_none());
        lines.push(String::new());
        for orphan in orphans {
            let path = layout::shown(&orphan.published.path);
            lines.push(format!(
                "{path} may be out of date: its census {} is unfinished, damaged or gone.",
                orphan.published.run.name
            ));
        }
        let otherwise = if checked.is_empty() {
            format!(
                "Nothing is published yet. When you are ready: {}",
                self.publish_command()
            )
        } else {
            "The publications are up to date.".into()
        };
        lines.push(outdated::in_words(&self.series, checked).unwrap_or(otherwise));
        lines.iter().map(|line| escape::visible(line)).collect()
    }

    fn line_of(&self, month: &Census) -> String {
        let manifest = &month.manifest;
        let mut notes = vec![
            if manifest.complete {
                "complete"
            } else {
                "incomplete"
            }
            .to_owned(),
        ];
        if !month.has_raw() {
            notes.push("without raw/".into());
        }
        let rechecks = self.series.with_rechecks(month).len() - 1;
        if rechecks > 0 {
            notes.push(counted(rechecks, "recheck"));
        }
        let own = self
            .publications
            .iter()
            .filter(|it| it.published.run == manifest.id());
        notes.extend(own.map(|it| format!("published in {}", layout::shown(&it.published.path))));
        format!(
            "  {}  {}  {}",
            manifest.name,
            manifest.day(),
            notes.join(", ")
        )
    }

    fn publish_command(&self) -> String {
        let mut newest_first = self.publications.iter().rev();
        let in_use = newest_first.find_map(|it| outdated::destination_of(&it.published));
        format!(
            "mcp-census publish {} {}",
            layout::shown(&self.series.folder),
            in_use.map_or("public".to_owned(), layout::shown)
        )
    }

    /// The sample comes first, since its verdicts also answer part of the queue.
    fn sample_section(&self) -> Vec<String> {
        let latest = self.series.months().next_back();
        let Some(month) = latest.filter(|_| self.open_sample_rows > 0) else {
            return Vec::new();
        };
        vec![
            String::new(),
            format!(
                "First judge the sample that the estimates need, {}: mcp-census review export {} sample.xlsx --sample",
                counted(self.open_sample_rows, "row"),
                layout::shown(&month.path)
            ),
        ]
    }

    fn section(&self, next: Next) -> Vec<String> {
        let cases: Vec<_> = self.cases.iter().filter(|case| case.next == next).collect();
        let is_last_seen = |month: &&Census| {
            cases
                .iter()
                .any(|case| case.last_seen == month.manifest.name)
        };
        let Some(month) = self.series.months().rfind(is_last_seen) else {
            return Vec::new();
        };
        let count = counted(cases.len(), "case");
        let (path, name) = (layout::shown(&month.path), &month.manifest.name);
        let heading = match next {
            Next::Review => {
                format!("To review, {count}: mcp-census review export {path} queue.xlsx")
            }
            Next::Notify => format!(
                "To notify, {count}: mcp-census notices {path} notices/{name}, and then with --mark-sent"
            ),
            Next::Wait => format!("Waiting, {count}"),
            Next::Publish => format!("To publish, {count}: {}", self.publish_command()),
            Next::None => {
                return vec![
                    String::new(),
                    format!("Nothing is due in {count}; --format json lists them too."),
                ];
            }
        };
        let mut lines = vec![String::new(), heading];
        let mut by_operator = BTreeMap::<&str, Vec<_>>::new();
        for case in cases {
            by_operator.entry(&case.operator).or_default().push(case);
        }
        lines.extend(by_operator.iter().map(|(operator, cases)| {
            format!(
                "  {operator}  {}; {}",
                what_was_found(cases),
                notes_on(cases, next).join("; ")
            )
        }));
        lines
    }
}

/// Applies today's verdicts first, since the month's own tables may be out of date.
fn count_open_sample_rows(month: &Census, group: &Group) -> Result<usize> {
    // A month that cannot be read has had its warning already.
    let Ok(run) = group.cases.run(month) else {
        return Ok(0);
    };
    let judged = copies::by_verdicts(&run.census, &group.cases, &group.judging)?;
    Ok(Folder(judged.tables())
        .select(|it: &SampleItem| it.is_open)?
        .len())
}

impl CaseStatus {
    fn of(
        key: &CaseKey,
        seen: &Seen,
        cases: &Cases,
        policy: &NamingPolicy,
        publications: &[PublicationState],
    ) -> Option<Self> {
        // The accusation whose verdict ranks first represents the case, so a confirmed one wins.
        let accusation = seen
            .accusations
            .iter()
            .max_by_key(|it| Reverse(it.row.review().rank()))?;
        let row = cases.row(seen.last, accusation, policy, policy.as_of);
        let (state, is_named, fixed_at, follow_up) =
            (row.state, row.named, row.fixed_at, accusation.notice);
        let awaits_review = seen
            .accusations
            .iter()
            .any(|it| it.row.state == State::Unreviewed);
        let named_from = accusation.first_day(policy);
        let case_hash = key.fingerprint();
        let is_shown = |it: &PublicationState| {
            it.published
                .digest
                .as_ref()
                .is_some_and(|digest| digest.cases.contains_key(&case_hash))
        };
        let is_misstated = publications
            .iter()
            .any(|it| it.now.is_some() && it.differs_in(&case_hash));
        let next = if awaits_review && fixed_at.is_none() {
            Next::Review
        } else if matches!(state, State::Held | State::Named) && follow_up.notified_on.is_none() {
            Next::Notify
        } else if is_misstated || (is_named && !publications.iter().any(is_shown)) {
            Next::Publish
        } else if !is_named && named_from.is_some() {
            Next::Wait
        } else {
            Next::None
        };
        Some(Self {
            server: key.server.clone(),
            operator: accusation.operator().to_owned(),
            finding: key.finding,
            state,
            first_seen: seen.first.manifest.name.clone(),
            last_seen: seen.last.manifest.name.clone(),
            notified_on: follow_up.notified_on,
            hold_until: follow_up.hold_until,
            fixed_on: fixed_at.map(|time| time.date_naive()),
            next,
            named_from: named_from.filter(|day| *day > NaiveDate::MIN),
            field: row.field,
            service: key.issuer.clone(),
            rule: row.rule,
        })
    }

    fn detail(&self) -> String {
        match (&self.service, self.rule) {
            (Some(issuer), _) => format!("{issuer}, {}", self.field.as_deref().unwrap_or_default()),
            (None, Some(rule)) => rule.to_string(),
            (None, None) => self.field.clone().unwrap_or_default(),
        }
    }
}

/// One case is described, and several are counted.
fn what_was_found(cases: &[&CaseStatus]) -> String {
    if let [case] = cases {
        return format!("{}: {} ({})", case.server, case.finding, case.detail());
    }
    let servers = BTreeSet::from_iter(cases.iter().map(|case| &case.server));
    let whose = match servers.first() {
        Some(server) if servers.len() == 1 => server.to_string(),
        _ => counted(servers.len(), "server"),
    };
    let mut counts = BTreeMap::<Kind, i64>::new();
    for case in cases {
        *counts.entry(case.finding).or_default() += 1;
    }
    let counts = counts
        .iter()
        .map(|(kind, count)| format!("{} {kind}", thousands(*count)));
    format!("{whose}: {}", Vec::from_iter(counts).join(", "))
}

fn notes_on(cases: &[&CaseStatus], next: Next) -> Vec<String> {
    let on_days = |words: &str, day: fn(&CaseStatus) -> Option<NaiveDate>| {
        let days: Vec<_> = cases.iter().filter_map(|case| day(case)).collect();
        let span = span_of(&days)?;
        Some(if days.len() < cases.len() {
            format!("{} {words} {span}", counted(days.len(), "case"))
        } else {
            format!("{words} {span}")
        })
    };
    let months = cases
        .iter()
        .flat_map(|case| [&case.first_seen, &case.last_seen]);
    let is_withdrawn = |case: &&&CaseStatus| matches!(case.state, State::Rejected | State::Unsure);
    let withdrawn = cases.iter().filter(is_withdrawn).count();
    let notes = [
        span_of(&Vec::from_iter(months)).map(|span| format!("seen in {span}")),
        on_days("told on", |case| case.notified_on),
        on_days("fixed on", |case| case.fixed_on),
        on_days("may be named from", |case| case.named_from)
            .filter(|_| matches!(next, Next::Wait | Next::Notify)),
        (next == Next::Publish && withdrawn > 0).then(|| {
            format!(
                "{} no longer confirmed, and still named in public",
                counted(withdrawn, "case")
            )
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// The one value, or the first and the last.
fn span_of(values: &[impl Ord + Display]) -> Option<String> {
    let (first, last) = values.iter().min().zip(values.iter().max())?;
    Some(if first == last {
        first.to_string()
    } else {
        format!("{first} to {last}")
    })
}
