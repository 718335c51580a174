//! The tables of review: each question once, and each accusation for each of its servers. A stored row carries the ids
//! of its verdicts, so that a later verdict reaches it without a new analysis.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::decision::Decision;
use super::review_queue::{Group, Queue, joined};
use super::verdicts::{OWN_SERVICE, Verdicts};
use crate::model::accusation::Charge;
use crate::model::disclosure::State;
use crate::model::review::Review;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::estimated::SampleItem;
use crate::tables::reviewed::{Disclosure, ReviewItem};

/// Endpoints, repositories or packages, each with the tools there that have a finding.
pub type Places = BTreeMap<String, BTreeSet<String>>;

/// Every confirmed row is written as held. Only its case can tell that it is free.
pub fn write(census: &Census, queue: Queue, verdicts: &Verdicts, folder: &Folder) -> Result<()> {
    let name = &census.manifest.name;
    let mut items = folder.writer(name)?;
    let mut rows = Vec::new();
    for group in queue.into_groups() {
        let group = group?;
        items.push(&group.item())?;
        rows.extend(of_group(&group));
    }
    items.finish()?;
    for row in &mut rows {
        row.judged_as = Some(Judged::of(row, verdicts).summary());
    }
    rows.sort_by(|a, b| a.server.cmp(&b.server));
    folder.write(name, rows)
}

fn state_of(review: Review) -> State {
    match review {
        Review::Unreviewed => State::Unreviewed,
        Review::Confirmed => State::Held,
        Review::Rejected => State::Rejected,
    }
}

fn of_group(group: &Group) -> Vec<Disclosure> {
    let first = &group.first;
    let (item, follow_up) = (&first.item, &first.follow_up);
    let Some(finding) = item.question.charge() else {
        return Vec::new();
    };
    let rows = group.by_server.iter().map(|(server, covered)| Disclosure {
        server: Some(server.clone()),
        finding,
        state: state_of(item.review),
        named: false,
        notified_on: follow_up.notified_on.map(|day| day.to_string()),
        hold_until: follow_up.hold_until.map(|day| day.to_string()),
        fixed_on: None,
        reply: follow_up.reply.clone(),
        feature: follow_up.feature,
        place: covered.place.clone(),
        tool: covered.tools().first().map(|tool| tool.to_string()),
        tools: Some(covered.tools().len()),
        field: item.field.clone(),
        service: item.service.clone(),
        rule: first.rule,
        resembles: first.resembles.clone(),
        package: first.package.clone(),
        quotation: item.quotation.clone(),
        id: Some(first.group.clone()),
        keys: joined(&covered.keys),
        other_keys: joined(&covered.other_keys),
        credential_id: covered.credential_id.clone(),
        judged_as: None,
        places: serde_json::to_string(&covered.places).ok(),
        last_found_at: None,
        fixed_at: None,
    });
    rows.collect()
}

pub fn places_of(row: &Disclosure) -> Places {
    let stored = row
        .places
        .as_deref()
        .and_then(|json| serde_json::from_str(json).ok());
    stored.unwrap_or_else(|| {
        let tools = BTreeSet::from_iter(row.tool.clone());
        Places::from([(row.place.clone().unwrap_or_default(), tools)])
    })
}

/// The ids under which a new line about this row is stored.
pub fn keys_of(row: &Disclosure) -> impl Iterator<Item = &str> {
    row.keys.iter().flat_map(|keys| keys.split_whitespace())
}

pub fn decision_on(row: &Disclosure, verdicts: &Verdicts) -> Decision {
    let others = row
        .other_keys
        .iter()
        .flat_map(|keys| keys.split_whitespace());
    verdicts.decide(keys_of(row).chain(others))
}

/// Today's verdicts on one row.
struct Judged {
    decision: Decision,
    is_no_credential: bool,
}

impl Judged {
    fn of(row: &Disclosure, verdicts: &Verdicts) -> Self {
        Self {
            decision: decision_on(row, verdicts),
            is_no_credential: verdicts.decide(&row.credential_id).review() == Review::Rejected,
        }
    }

    fn summary(&self) -> String {
        if self.is_no_credential {
            return "no credential".into();
        }
        let service = self.decision.service().unwrap_or_default();
        format!("{} {service}", self.decision.review())
            .trim_end()
            .to_owned()
    }

    /// What only the rules can tell, such as whether another issuer is the operator, waits as unreviewed for the
    /// next analysis.
    fn review_of(&self, row: &Disclosure) -> Review {
        let review = self.decision.review();
        let service = self.decision.service();
        if review == Review::Rejected || self.is_no_credential || service == Some(OWN_SERVICE) {
            return Review::Rejected;
        }
        let has_another_issuer = row.finding == Charge::ThirdParty
            && (service.is_none() || self.decision.issuer() != row.service.as_deref());
        if has_another_issuer || row.state == State::Rejected {
            return Review::Unreviewed;
        }
        review
    }
}

/// A stored row by today's verdicts and letters, and held if it is confirmed.
///
/// A row from before the ids were stored keeps its confirmation only if `has_same_verdicts` says that no verdict has
/// been given since.
pub fn by_todays_verdicts(
    mut row: Disclosure,
    verdicts: &Verdicts,
    has_same_verdicts: bool,
) -> Disclosure {
    row.named = false;
    if row.is_confirmed() {
        row.state = State::Held;
    }
    if row.keys.is_none() {
        if row.is_confirmed() && !has_same_verdicts {
            row.state = State::Unreviewed;
        }
        return row;
    }
    let judged = Judged::of(&row, verdicts);
    if row.judged_as != Some(judged.summary()) {
        row.state = state_of(judged.review_of(&row));
    }
    let follow_up = judged.decision.follow_up();
    row.notified_on = follow_up.notified_on.map(|day| day.to_string());
    row.hold_until = follow_up.hold_until.map(|day| day.to_string());
    row.reply = follow_up.reply;
    row.feature = follow_up.feature;
    row
}

/// Whether a verdict since the analysis of these tables has made an accusation that their rows cannot show.
pub fn lack_an_accusation(tables: &Folder, verdicts: &Verdicts) -> Result<bool> {
    let mut lacks_one = false;
    tables.for_each(|item: ReviewItem| {
        let decision = verdicts.decide(item.all_keys().chain(item.owner_id.as_deref()));
        let issuer = decision.issuer();
        let names_another_issuer = issuer.is_some() && issuer != item.service.as_deref();
        let is_confirmed_after_all =
            item.question.charge().is_some() && item.review == Review::Rejected;
        lacks_one |= item.sample.is_none()
            && decision.review() == Review::Confirmed
            && (names_another_issuer || is_confirmed_after_all);
    })?;
    // A near miss has no row until it is confirmed.
    tables.for_each(|sampled: SampleItem| {
        let open = sampled
            .review_item()
            .filter(|item| item.review == Review::Unreviewed && item.question.charge().is_some());
        lacks_one |=
            open.is_some_and(|item| verdicts.decide(item.all_keys()).review() == Review::Confirmed);
    })?;
    Ok(lacks_one)
}
