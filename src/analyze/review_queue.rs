//! Gathers the questions for a reviewer, each once for its operator, and draws the samples that measure the rules.
//!
//! A sample is the fields with the lowest hashes of content, so the draw is uniform and repeatable, and next month's
//! sample is mostly this month's.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::RwLock;

use crate::model::disclosure::FollowUp;
use crate::model::finding::TextRule;
use crate::model::listing::Listing;
use crate::model::review::Sample;
use crate::store::decision::Decision;
use crate::tables::reviewed::ReviewItem;
use crate::text::{counted, fingerprint, shorten};

/// A spreadsheet's cell holds 32,767 characters.
const LONGEST_LIST: usize = 7000;

impl Sample {
    fn size(self) -> usize {
        if self == Self::Flagged { 100 } else { 50 }
    }
}

/// One place at which a question arises.
#[derive(Clone)]
pub struct Occurrence {
    /// Occurrences with the same one share a row of the sheet, and a disclosure for each server.
    pub group: String,
    pub item: ReviewItem,
    pub servers: Vec<String>,
    /// A verdict is stored under these. The first is the id of its row.
    pub keys: Vec<String>,
    /// Earlier verdicts on it may stand under these too.
    pub other_keys: Vec<String>,
    pub rule: Option<TextRule>,
    /// For a tool that was read from source.
    pub package: Option<String>,
    pub follow_up: FollowUp,
}

impl Occurrence {
    /// `subject` is the operator and the text. What was judged differently stays apart.
    pub fn new(
        item: ReviewItem,
        listings: &[&Listing],
        subject: [&str; 2],
        decision: &Decision,
    ) -> Self {
        let follow_up = decision.follow_up();
        let asked = (
            item.question,
            item.review,
            &item.service,
            &item.pointer,
            subject,
        );
        let group = serde_json::to_string(&(asked, decision.summary(), &follow_up));
        Self {
            group: fingerprint([group.unwrap_or_default()]),
            item,
            servers: listings
                .iter()
                .map(|listing| listing.name.clone())
                .collect(),
            keys: Vec::new(),
            other_keys: Vec::new(),
            rule: None,
            package: None,
            follow_up,
        }
    }
}

/// Where one server has a question.
pub struct Covered {
    pub place: Option<String>,
    pub tools: BTreeSet<String>,
}

/// All the occurrences of one question.
pub struct Group {
    pub first: Occurrence,
    pub by_server: BTreeMap<String, Covered>,
    keys: BTreeSet<String>,
    other_keys: BTreeSet<String>,
    copies: usize,
}

impl Group {
    fn add(&mut self, occurrence: &Occurrence) {
        self.copies += 1;
        let (item, first) = (&occurrence.item, &mut self.first.item);
        // A sample counts the copies of a field, and asks about the first alone.
        if item.sample.is_some() && self.copies > 1 {
            return;
        }
        first.required = first.required.max(item.required);
        if let (Some(known), Some(more)) = (&mut first.quotation, &item.quotation)
            && !known.contains(more)
            && known.len() < LONGEST_LIST
        {
            *known += &format!(" {more}");
        }
        self.keys.extend(occurrence.keys.iter().cloned());
        self.other_keys
            .extend(occurrence.other_keys.iter().cloned());
        for server in &occurrence.servers {
            let covered = self
                .by_server
                .entry(server.clone())
                .or_insert_with(|| Covered {
                    place: item.place.clone(),
                    tools: BTreeSet::new(),
                });
            covered.tools.extend(item.tool.clone());
        }
    }

    pub fn item(&self) -> ReviewItem {
        let joined = |keys: &BTreeSet<String>| Some(Vec::from_iter(keys.iter().cloned()).join(" "));
        let tools: BTreeSet<_> = self
            .by_server
            .values()
            .flat_map(|covered| &covered.tools)
            .collect();
        let lists = [
            listed(tools.into_iter(), "tool"),
            listed(self.by_server.keys(), "server"),
        ];
        ReviewItem {
            id: self.first.keys.first().cloned(),
            copies: Some(self.copies),
            server: self.first.servers.first().cloned(),
            covers: Some(Vec::from_iter(lists.into_iter().flatten()).join("; ")),
            keys: joined(&self.keys),
            other_keys: joined(&self.other_keys),
            ..self.first.item.clone()
        }
    }
}

/// "2 tools: a, b". `None` when there are none.
fn listed<'n>(names: impl Iterator<Item = &'n String>, noun: &str) -> Option<String> {
    let names: Vec<_> = names.map(String::as_str).collect();
    let list = shorten(&names.join(", "), LONGEST_LIST);
    (!names.is_empty()).then(|| format!("{}: {list}", counted(names.len(), noun)))
}

/// Boxed, since a map's nodes are half empty.
type Groups = BTreeMap<String, Box<Group>>;

#[derive(Default)]
pub struct Queue {
    asked: RwLock<Groups>,
    samples: [RwLock<Groups>; 3],
}

impl Queue {
    /// False once `group` can no longer be drawn, so that no item need be made for it.
    pub fn may_draw(&self, sample: Sample, group: &str) -> bool {
        let drawn = self.samples[sample as usize].read();
        drawn.len() < sample.size()
            || drawn
                .last_key_value()
                .is_some_and(|(last, _)| group <= last.as_str())
    }

    /// The first occurrence is the example, so they must be added in a fixed order.
    pub fn add(&self, occurrence: Occurrence) {
        let sample = occurrence.item.sample;
        let mut groups = sample
            .map_or(&self.asked, |sample| &self.samples[sample as usize])
            .write();
        let group = groups.entry(occurrence.group.clone()).or_insert_with(|| {
            Box::new(Group {
                first: occurrence.clone(),
                by_server: BTreeMap::new(),
                keys: BTreeSet::new(),
                other_keys: BTreeSet::new(),
                copies: 0,
            })
        });
        group.add(&occurrence);
        if sample.is_some_and(|sample| groups.len() > sample.size()) {
            groups.pop_last();
        }
    }

    /// Each kind of question operator by operator. The samples are mixed, so that a reviewer cannot tell what the rules said.
    pub fn take_groups(&self) -> Vec<Group> {
        let all = [&self.asked].into_iter().chain(&self.samples);
        let mut groups: Vec<_> = all
            .flat_map(|groups| std::mem::take(&mut *groups.write()).into_values())
            .map(|group| *group)
            .collect();
        groups.sort_by_cached_key(|Group { first, .. }| {
            let place = first
                .item
                .place
                .clone()
                .filter(|_| first.item.sample.is_none());
            (first.item.question, place, first.keys.first().cloned())
        });
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::review::{Review, ReviewQuestion};

    #[test]
    fn a_sample_is_the_lowest_ids_with_all_their_copies_in_any_order() {
        let queue = Queue::default();
        for number in (0..400).rev().chain(0..400).chain([7]) {
            let id = format!("c-{number:03}");
            if queue.may_draw(Sample::Other, &id) {
                let item = ReviewItem {
                    sample: Some(Sample::Other),
                    ..ReviewItem::new(ReviewQuestion::Credential, Review::Unreviewed)
                };
                queue.add(Occurrence {
                    group: id.clone(),
                    keys: vec![id],
                    ..Occurrence::new(item, &[], ["", ""], &Decision::default())
                });
            }
        }
        let items = queue
            .take_groups()
            .iter()
            .map(Group::item)
            .collect::<Vec<_>>();
        let drawn = items
            .into_iter()
            .map(|item| (item.id.unwrap(), item.copies.unwrap()));
        let expected =
            (0..50).map(|number| (format!("c-{number:03}"), if number == 7 { 3 } else { 2 }));
        assert_eq!(Vec::from_iter(drawn), Vec::from_iter(expected));
    }
}
