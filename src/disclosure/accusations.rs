//! The accusations of one run, as today's verdicts leave them: one for each server and question.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, SubsecRound, Utc};

use super::judged::{Judged, Question, VerdictApplier, Withdrawn};
use super::listed::Listed;
use crate::judge::review_ids;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::review::Review;
use crate::store::Census;
use crate::tables::reviewed::{Disclosure, Places};
use crate::tables::{Folder, ServerText};
use crate::text::fingerprint;

/// Quotations and lists stop growing at this length, since a spreadsheet's cell holds only 32,767 characters.
pub const LONGEST_LIST: usize = 7000;

/// When an operator was told, and until when the finding is held.
#[derive(Clone, Copy, Default)]
pub struct Notice {
    pub notified_on: Option<NaiveDate>,
    pub hold_until: Option<NaiveDate>,
}

impl Notice {
    /// Merges two notices, keeping the earlier day of notice and the longer hold.
    pub fn join(&mut self, other: Self) {
        self.notified_on = [self.notified_on, other.notified_on]
            .into_iter()
            .flatten()
            .min();
        self.hold_until = self.hold_until.max(other.hold_until);
    }
}

pub struct Accusation {
    /// Its row of `disclosures`. A confirmed accusation is always `held` here: naming it takes a day and a policy.
    pub row: Disclosure,
    pub notice: Notice,
    /// Whether its server's publisher owns the repository that it comes from.
    pub is_owners: bool,
    /// The notice given to the repository's owner, if that owner lists a server with this finding too.
    pub owners_notice: Option<Notice>,
    /// The position of its verdict in the review file.
    pub decided_at: Option<usize>,
    /// The sentences that it rests on.
    pub passages: BTreeSet<ServerText>,
    /// For a confirmed text, the text that it is from.
    pub context: Option<ServerText>,
}

impl Accusation {
    pub fn server(&self) -> &str {
        self.row.server.as_deref().unwrap_or_default()
    }

    pub fn operator(&self) -> &str {
        self.row.operator.as_deref().unwrap_or_default()
    }

    /// The first day on which it may be named. `None` while it is unconfirmed, or lacks a notice that is required.
    pub fn first_day(&self, policy: &NamingPolicy) -> Option<NaiveDate> {
        let after = |notice: Notice| policy.first_day(notice.notified_on, notice.hold_until);
        let own = after(self.notice).filter(|_| self.row.is_confirmed())?;
        Some(own.max(self.owners_notice.map_or(Some(own), after)?))
    }
}

pub struct Run {
    pub census: Census,
    /// In the order of their servers.
    pub accusations: Vec<Accusation>,
    pub withdrawn: Withdrawn,
    /// A hash of the verdicts on the run's findings. Every count and mark follows from them.
    pub verdicts_hash: String,
    /// A hash of who gave those verdicts, and of what they noted.
    pub notes_hash: String,
}

/// An accusation whose findings are still being gathered.
struct Gathering {
    accusation: Accusation,
    places: Places,
    keys: BTreeSet<String>,
}

impl Run {
    pub fn read(census: Census, applier: VerdictApplier) -> Result<Self> {
        let listed = Listed::read(&Folder(census.tables()))?;
        let mut gathered = BTreeMap::<(String, String), Gathering>::new();
        let (mut verdicts, mut notes) = (BTreeSet::new(), BTreeSet::new());
        applier.for_each(&census, &listed, &Withdrawn::new(), |judged| {
            let answers = [
                Some(&judged.answers),
                judged.owner.as_ref().map(|it| &it.answers),
                judged.question.as_ref().map(|it| &it.answers),
            ];
            for answers in answers
                .into_iter()
                .flatten()
                .filter(|it| it.decision.latest().is_some())
            {
                let decision = &answers.decision;
                verdicts.insert(format!(
                    "{:?} {:?} {:?} {}",
                    answers.keys,
                    (decision.review(), decision.of_both_questions()),
                    decision.service(),
                    decision.noted().feature
                ));
                notes.insert(format!(
                    "{:?} {} {:?}",
                    answers.keys,
                    decision.summary(),
                    decision.noted()
                ));
            }
            let Some((question, _)) = judged.accusation() else {
                return Ok(());
            };
            for server in listed.servers_with(&judged.finding) {
                gathered
                    .entry((server.clone(), question.group.clone()))
                    .or_insert_with(|| Gathering::new(&judged, question, server, &listed))
                    .add(&judged, question);
            }
            Ok(())
        })?;
        // A verdict on a capability belongs to no stored finding, so the loop above missed it.
        if !census.manifest.sources.capability_samples.is_empty() {
            let ids = applier.verdicts.lines().iter().map(|line| &line.id);
            for id in ids.filter(|id| review_ids::is_of_a_capability(id)) {
                verdicts.insert(format!("{id} {}", applier.verdicts.decide([id]).review()));
            }
        }
        let mut accusations: Vec<_> = gathered.into_values().map(Gathering::finish).collect();
        // A row's id changes with its verdicts, so the rows are not sorted by id.
        accusations.sort_by_cached_key(|Accusation { row, .. }| {
            (
                row.server.clone(),
                row.finding,
                row.place.clone(),
                row.keys.clone(),
            )
        });
        Ok(Self {
            census,
            accusations,
            withdrawn: Withdrawn::new(),
            verdicts_hash: fingerprint(verdicts),
            notes_hash: fingerprint(notes),
        })
    }

    pub fn is(&self, census: &Census) -> bool {
        time_of(&self.census) == time_of(census)
    }

    /// Rejects these accusations, and those of other servers that list the same endpoint or repository.
    pub fn withdraw(&mut self, withdrawn: Withdrawn) {
        for row in self.accusations.iter_mut().map(|it| &mut it.row) {
            let group = row.id.clone().unwrap_or_default();
            if row
                .places()
                .into_keys()
                .any(|place| withdrawn.contains(&(group.clone(), place)))
            {
                row.state = State::Rejected;
            }
        }
        self.verdicts_hash = fingerprint([&self.verdicts_hash, &format!("{withdrawn:?}")]);
        self.withdrawn = withdrawn;
    }
}

/// Adds another excerpt of the same passage to a quotation.
pub fn extend_quotation(known: &mut String, more: &str) {
    if !known.contains(more) && known.len() < LONGEST_LIST {
        *known += &format!(" {more}");
    }
}

impl Gathering {
    fn new(judged: &Judged, question: &Question, server: &str, listed: &Listed) -> Self {
        let finding = &judged.finding;
        let operator = listed.operator_of(finding, server);
        let follow_up = question.answers.decision.follow_up(Some(operator));
        let state = match question.review {
            Review::Unreviewed => State::Unreviewed,
            Review::Confirmed => State::Held,
            Review::Rejected => State::Rejected,
            Review::Unsure => State::Unsure,
        };
        let row = Disclosure {
            server: Some(server.to_owned()),
            reply: follow_up.reply,
            feature: follow_up.feature,
            place: Some(finding.place.clone()),
            package: finding.package.clone(),
            field: Some(crate::text::shorten(
                &finding.field,
                crate::judge::review_ids::LONGEST_NAME,
            )),
            service: question.service.clone(),
            rule: finding.text_rule,
            resembles: finding.resembles.clone(),
            quotation: finding.quotation.clone(),
            id: Some(question.group.clone()),
            operator: Some(operator.to_owned()),
            ..Disclosure::nameless(question.kind, state)
        };
        let accusation = Accusation {
            context: finding
                .context
                .clone()
                .filter(|_| state == State::Held && !finding.is_a_field()),
            row,
            notice: Notice {
                notified_on: follow_up.notified_on,
                hold_until: follow_up.hold_until,
            },
            is_owners: listed.is_owner(finding, server),
            owners_notice: None,
            decided_at: judged.decided_at(),
            passages: BTreeSet::new(),
        };
        Self {
            accusation,
            places: Places::new(),
            keys: BTreeSet::new(),
        }
    }

    fn add(&mut self, Judged { finding, .. }: &Judged, question: &Question) {
        let accusation = &mut self.accusation;
        // Letters are recorded under each tool's own id, so each finding may add a notice.
        let follow_up = question
            .answers
            .decision
            .follow_up(Some(accusation.operator()));
        accusation.notice.join(Notice {
            notified_on: follow_up.notified_on,
            hold_until: follow_up.hold_until,
        });
        self.places
            .entry(finding.place.clone())
            .or_default()
            .extend(finding.tool.clone());
        self.keys.extend(question.answers.keys.iter().cloned());
        if finding.is_a_field() {
            return;
        }
        accusation.passages.extend(finding.passage.clone());
        if let (Some(known), Some(more)) = (&mut accusation.row.quotation, &finding.quotation) {
            let mut quotation = known.to_string();
            extend_quotation(&mut quotation, more);
            *known = quotation.into();
        }
    }

    fn finish(mut self) -> Accusation {
        let tools: BTreeSet<_> = self.places.values().flatten().collect();
        let row = &mut self.accusation.row;
        row.tool = tools.first().map(|tool| tool.to_string());
        row.tools = Some(tools.len());
        row.places = serde_json::to_string(&self.places).ok();
        row.keys = Some(Vec::from_iter(self.keys).join(" "));
        self.accusation
    }
}

/// When a run was begun, cut to the microseconds that a table stores.
pub fn time_of(run: &Census) -> DateTime<Utc> {
    run.manifest.date.trunc_subsecs(6)
}
