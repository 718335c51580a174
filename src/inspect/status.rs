//! `status`: the months of a series, each case with what is due next, and the publications that are out of date.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use strum::VariantArray;

use crate::disclosure::case::{Case, InMonth, Subject, time_of};
use crate::disclosure::cases::Extent;
use crate::model::accusation::Charge;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::finding::TextRule;
use crate::model::label::label;
use crate::publication::outdated::{self, Checked};
use crate::series::memory::Memory;
use crate::series::{Series, layout};
use crate::store::Census;
use crate::text::{counted, escape};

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
    finding: Charge,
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

pub struct Status {
    series: Series,
    policy: NamingPolicy,
    pub cases: Vec<CaseStatus>,
    publications: Vec<Checked>,
}

impl Status {
    pub fn read(
        series: Series,
        reviews: Option<&std::path::Path>,
        as_of: NaiveDate,
    ) -> Result<Self> {
        series.warn_of_damage();
        let memory = Memory::read(&series.folder)?;
        let policy = NamingPolicy {
            as_of,
            require_notice: memory.required_days(),
        };
        let mut statuses = Vec::new();
        let mut publications = Vec::new();
        for group in outdated::groups(&series, reviews)? {
            let cases = group.cases(
                &series,
                &Extent {
                    finds_new_accusations: true,
                    ..Extent::default()
                },
            )?;
            let checked = group.check(&series, &cases, &memory, as_of)?;
            let is_in_group =
                |month: &InMonth| group.censuses.iter().any(|it| time_of(it) == month.time);
            // What only a recheck has seen comes up with the next month.
            for (subject, case) in cases.all() {
                if let (Some(first), Some(last)) = (
                    case.months.first(),
                    case.months.last().filter(|it| is_in_group(it)),
                ) {
                    statuses.push(CaseStatus::of(
                        subject,
                        case,
                        [first, last],
                        &policy,
                        &checked,
                    ));
                }
            }
            publications.extend(checked);
        }
        outdated::add_unchecked(&mut publications, &memory);
        Ok(Self {
            series,
            policy,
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
            "Nothing is published yet."
        } else {
            "The publications are up to date."
        };
        lines.push(outdated::in_words(&self.series, checked).unwrap_or(otherwise.into()));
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
            Next::Publish => format!(
                "To publish, {count}: mcp-census publish {} public",
                layout::shown(&self.series.folder)
            ),
            Next::None => {
                return vec![
                    String::new(),
                    format!("Nothing is due in {count}; --format json lists them too."),
                ];
            }
        };
        let mut lines = vec![String::new(), heading];
        lines.extend(cases.into_iter().map(CaseStatus::line));
        lines
    }
}

impl CaseStatus {
    fn of(
        subject: &Subject,
        case: &Case,
        [first, last]: [&InMonth; 2],
        policy: &NamingPolicy,
        publications: &[Checked],
    ) -> Self {
        let follow_up = &case.follow_up;
        let fixed_at = case.fixed_at(policy.as_of).filter(|_| last.is_confirmed);
        let (state, is_named) = match (last.is_confirmed, last.awaits_review) {
            (true, _) => Case::state(follow_up, fixed_at.is_some(), policy),
            (false, true) => (State::Unreviewed, false),
            (false, false) => (State::Rejected, false),
        };
        let named_from = policy
            .first_day(follow_up.notified_on, follow_up.hold_until)
            .filter(|_| last.is_confirmed);

        let subject_hash = subject.fingerprint();
        let is_shown = |it: &Checked| {
            it.published
                .digest
                .as_ref()
                .is_some_and(|digest| digest.cases.contains_key(&subject_hash))
        };
        let is_misstated = publications
            .iter()
            .any(|it| it.now.is_some() && it.differs_in(&subject_hash));
        let next = if last.awaits_review && fixed_at.is_none() {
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
        Self {
            server: subject.server.clone(),
            finding: subject.finding,
            state,
            first_seen: first.name.clone(),
            last_seen: last.name.clone(),
            notified_on: follow_up.notified_on,
            hold_until: follow_up.hold_until,
            fixed_on: fixed_at.map(|time| time.date_naive()),
            next,
            named_from: named_from.filter(|day| *day > NaiveDate::MIN),
            field: case.row.field.clone(),
            service: subject.issuer.clone(),
            rule: case.row.rule,
        }
    }

    fn line(&self) -> String {
        let detail = match (&self.service, self.rule) {
            (Some(issuer), _) => format!("{issuer}, {}", self.field.as_deref().unwrap_or_default()),
            (None, Some(rule)) => rule.to_string(),
            (None, None) => self.field.clone().unwrap_or_default(),
        };
        let mut notes = vec![format!("seen in {}", self.first_seen)];
        if self.last_seen != self.first_seen {
            notes[0] = format!("seen from {} to {}", self.first_seen, self.last_seen);
        }
        notes.extend(self.notified_on.map(|day| format!("told on {day}")));
        notes.extend(self.fixed_on.map(|day| format!("fixed on {day}")));
        match self.next {
            Next::Wait | Next::Notify => notes.extend(
                self.named_from
                    .map(|day| format!("may be named from {day}")),
            ),
            Next::Publish if self.state == State::Rejected => {
                notes.push("rejected, and still named in public".into())
            }
            Next::Review | Next::Publish | Next::None => {}
        }
        format!(
            "  {}  {} ({detail}); {}",
            self.server,
            self.finding,
            notes.join("; ")
        )
    }
}
