//! Treats a finding that vanished as a similar one appeared as reworded, and carries over holds, notices and
//! rejections.

use std::collections::{BTreeMap, BTreeSet};

use super::accusations::{Accusation, Run};
use super::case::{Case, CaseKey};
use super::judged::Withdrawn;
use crate::model::disclosure::State;
use crate::model::kind::Evidence;
use crate::tables::reviewed::Disclosure;

/// Two wordings are alike if they share at least this part of their letter pairs (the Sørensen–Dice coefficient).
const ALIKE: f64 = 0.5;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rewording {
    old: CaseKey,
    new: CaseKey,
    /// Whether the words are so alike that a letter about the old ones counts for the new.
    is_alike: bool,
    /// Whether rejecting either wording rejects both.
    is_one_case: bool,
}

impl Rewording {
    /// The rewording from `old` to `new`, if it is one. `new` must have first appeared after `old` was last found.
    pub fn between(old: &Case, new: &Disclosure) -> Option<Self> {
        let (old_key, new_key) = (CaseKey::of(&old.row), CaseKey::of(new));
        let is_the_same_field =
            new.finding.accuses_by(Evidence::Field) && old_key.what == new_key.what;
        let has_same_kind_issuer_and_rule = old.has_same_kind_issuer_and_rule(new);
        let [before, now] =
            [&old_key, &new_key].map(|key| key.what.as_deref().unwrap_or_default().to_lowercase());
        let is_alike = has_same_kind_issuer_and_rule
            && !new.finding.accuses_by(Evidence::Package)
            && strsim::sorensen_dice(&before, &now) >= ALIKE;
        let is_in_its_place =
            new.tool == old.row.tool && !new.finding.accuses_by(Evidence::Package);
        (has_same_kind_issuer_and_rule || is_the_same_field).then_some(Self {
            old: old_key,
            new: new_key,
            is_alike,
            is_one_case: is_alike || is_the_same_field || is_in_its_place,
        })
    }
}

/// A reworded finding keeps its hold, and its notice too if the words are alike. The old wording also takes the new
/// one's hold, unless its operator was told of the old wording. `rewordings` are in the order in which they happened.
pub fn carry_notices(cases: &mut BTreeMap<CaseKey, Case>, rewordings: &[Rewording]) {
    for it in rewordings {
        carry(cases, &it.old, &it.new, it.is_alike);
    }
    for it in rewordings.iter().rev() {
        if cases
            .get(&it.old)
            .is_some_and(|old| old.notified_on.is_empty())
        {
            carry(cases, &it.new, &it.old, it.is_alike);
        }
    }
}

fn carry(cases: &mut BTreeMap<CaseKey, Case>, from: &CaseKey, to: &CaseKey, is_alike: bool) {
    let Some(from) = cases.get(from) else { return };
    let hold_until = from.hold_until;
    let operators = from.notified_on.keys().filter(|_| is_alike);
    let notices: Vec<_> = operators
        .map(|operator| (operator.clone(), from.notice_to(operator)))
        .collect();
    if let Some(to) = cases.get_mut(to) {
        to.hold_until = to.hold_until.max(hold_until);
        for (operator, notice) in notices {
            to.add_notice(&operator, notice);
        }
    }
}

/// For each run, the accusations to withdraw because their case was rejected in another run. A rejection counts if it
/// is in the case's latest month, or if it came after the accusation's own confirmation.
pub fn withdrawn(runs: &[Run], rewordings: &[Rewording]) -> Vec<Withdrawn> {
    let mut first_wordings = BTreeMap::<&CaseKey, &CaseKey>::new();
    for it in rewordings.iter().filter(|it| it.is_one_case) {
        let first = first_wordings.get(&it.old).copied().unwrap_or(&it.old);
        // If two sentences were reworded into the same one, all three are one case.
        if let Some(known) = first_wordings.insert(&it.new, first) {
            first_wordings.insert(known, first);
        }
    }
    let mut cases = BTreeMap::<CaseKey, BTreeMap<usize, Vec<&Accusation>>>::new();
    for (index, run) in runs.iter().enumerate() {
        for accusation in &run.accusations {
            let key = CaseKey::of(&accusation.row);
            let key = first_wordings
                .get(&key)
                .map_or(key.clone(), |first| (*first).clone());
            cases
                .entry(key)
                .or_default()
                .entry(index)
                .or_default()
                .push(accusation);
        }
    }
    let mut withdrawn = vec![Withdrawn::new(); runs.len()];
    for by_run in cases.values() {
        let latest_month = by_run
            .keys()
            .rfind(|index| !runs[**index].census.manifest.partial);
        let rejections = by_run
            .iter()
            .filter(|(_, all)| all.iter().all(|it| it.row.state == State::Rejected));
        for (rejected_in, rejected) in rejections {
            let rejected_at = rejected.iter().filter_map(|it| it.decided_at).max();
            let rejected_keys: BTreeSet<_> = rejected.iter().flat_map(|it| it.row.keys()).collect();
            for (index, own) in by_run {
                // If a run has both the rejected finding and another, they are two findings and not two wordings.
                let own_rejected = own.iter().filter(|it| it.row.state == State::Rejected);
                if own_rejected
                    .flat_map(|it| it.row.keys())
                    .any(|key| rejected_keys.contains(key))
                {
                    continue;
                }
                let is_its_latest_wording =
                    Some(rejected_in) == latest_month && index < rejected_in;
                let is_overruled = |it: &&&Accusation| {
                    it.row.state != State::Rejected
                        && (is_its_latest_wording
                            || (it.row.is_confirmed() && it.decided_at < rejected_at))
                };
                for Accusation { row, .. } in own.iter().filter(is_overruled) {
                    let group = row.id.clone().unwrap_or_default();
                    withdrawn[*index]
                        .extend(row.places().into_keys().map(|place| (group.clone(), place)));
                }
            }
        }
    }
    withdrawn
}
