//! Follows each finding from run to run, also when it is reworded.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use super::accusations::{Run, time_of};
use super::case::{Case, CaseKey, Sighting};
use super::rewordings::Rewording;
use crate::model::disclosure::State;
use crate::store::Census;
use crate::tables::reviewed::Disclosure;

/// The cases before any fix has been looked for.
#[derive(Default)]
pub struct Followed {
    pub cases: BTreeMap<CaseKey, Case>,
    pub rewordings: IndexSet<Rewording>,
    /// For each run, the earlier cases whose server it covered and that it did not raise, even reworded.
    pub missing: Vec<Vec<CaseKey>>,
}

impl Followed {
    pub fn through(runs: &[Run]) -> Self {
        let mut followed = Self::default();
        for Run {
            census,
            accusations,
            ..
        } in runs
        {
            let mut by_server = HashMap::<_, Vec<_>>::new();
            for it in accusations {
                let case = followed.cases.entry(CaseKey::of(&it.row));
                case.or_insert_with(|| Case::new(&it.row, census))
                    .add(it, census);
                by_server
                    .entry((it.server(), it.row.finding))
                    .or_default()
                    .push(&it.row);
            }
            let is_missing = |(key, case): &(&CaseKey, &Case)| {
                case.last_raised < time_of(census)
                    && census.manifest.settings.selection.admits(&key.server)
            };
            let mut missing: Vec<_> = followed
                .cases
                .iter()
                .filter(is_missing)
                .map(|(key, _)| key.clone())
                .collect();
            missing.retain(|key| {
                let rows = by_server.get(&(key.server.as_str(), key.finding));
                !followed.is_reworded(key, rows.map_or(&[], Vec::as_slice), census)
            });
            followed.missing.push(missing);
        }
        followed
    }

    /// Whether the case was only reworded, and so is not gone: `rows` has a new finding of the same sort or in the same
    /// tool. Records each rewording that it finds.
    fn is_reworded(&mut self, key: &CaseKey, rows: &[&Disclosure], run: &Census) -> bool {
        let old = &self.cases[key];
        let mut is_found = false;
        for row in rows
            .iter()
            .filter(|row| self.cases[&CaseKey::of(row)].first_raised > old.last_raised)
        {
            self.rewordings.extend(Rewording::between(old, row));
            is_found |= row.state != State::Rejected
                && (old.has_same_kind_issuer_and_rule(row) || row.tool == old.row.tool);
        }
        if let Some(old) = self.cases.get_mut(key).filter(|_| is_found) {
            old.sightings.insert((time_of(run), Sighting::Found));
        }
        is_found
    }
}
