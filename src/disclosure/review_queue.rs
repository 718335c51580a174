//! Gathers the questions for a reviewer, each once for its operator, and draws the samples that measure the rules.
//!
//! A sample is the fields with the lowest hashes of content, so the draw is uniform and repeatable, and next month's
//! sample is mostly this month's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use super::rows::Places;
use crate::disclosure::decision::Decision;
use crate::model::disclosure::FollowUp;
use crate::model::finding::TextRule;
use crate::model::listing::Listing;
use crate::model::review::{ReviewQuestion, Sample};
use crate::store::scratch::Lists;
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
#[derive(Clone, Serialize, Deserialize)]
pub struct Occurrence {
    /// Occurrences with the same one share a row of the sheet, and a disclosure for each server.
    pub group: String,
    pub item: ReviewItem,
    pub servers: Vec<String>,
    /// Further tools of the same endpoint that have it.
    pub other_tools: Vec<String>,
    /// A verdict is stored under these. The first is the id of its row.
    pub keys: Vec<String>,
    /// Earlier verdicts on it may stand under these too.
    pub other_keys: Vec<String>,
    pub rule: Option<TextRule>,
    /// The package, if the tool was read from source.
    pub package: Option<String>,
    /// The popular package that a package's name resembles.
    pub resembles: Option<String>,
    pub follow_up: FollowUp,
}

impl Occurrence {
    /// `subject` is the operator and the text. What was judged differently stays apart.
    pub fn new(
        mut item: ReviewItem,
        listings: &[&Listing],
        subject: [&str; 2],
        decision: &Decision,
    ) -> Self {
        if let Some(listing) = listings.first() {
            let shown = |text: Option<&str>| text.map(|text| shorten(text, 1000));
            item.listing = shown(listing.description.as_deref());
            item.website = shown(listing.website_url.as_deref());
            item.repository = shown(listing.repository_url.as_deref());
        }
        let follow_up = decision.noted();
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
            other_tools: Vec::new(),
            keys: Vec::new(),
            other_keys: Vec::new(),
            rule: None,
            package: None,
            resembles: None,
            follow_up,
        }
    }

    /// `other` is the same question on another tool of the same endpoint.
    pub fn add_tool_of(&mut self, other: Self) {
        self.other_tools.extend(other.item.tool);
        self.keys.extend(other.keys);
        self.other_keys.extend(other.other_keys);
    }
}

/// Where one server has a question.
pub struct Covered {
    pub place: Option<String>,
    /// The same and every other place, each with the tools there.
    pub places: Places,
    pub keys: BTreeSet<String>,
    pub other_keys: BTreeSet<String>,
    pub credential_id: Option<String>,
}

impl Covered {
    pub fn tools(&self) -> BTreeSet<&String> {
        self.places.values().flatten().collect()
    }
}

/// All the occurrences of one question.
pub struct Group {
    pub first: Occurrence,
    pub by_server: BTreeMap<String, Covered>,
    keys: BTreeSet<String>,
    other_keys: BTreeSet<String>,
    credential_ids: BTreeSet<String>,
    copies: usize,
}

impl Group {
    fn add(&mut self, occurrence: &Occurrence) {
        let (item, first) = (&occurrence.item, &mut self.first.item);
        first.required = first.required.max(item.required);
        if let (Some(known), Some(more)) = (&mut first.quotation, &item.quotation)
            && !known.contains(more)
            && known.len() < LONGEST_LIST
        {
            *known += &format!(" {more}");
        }
        self.credential_ids.extend(item.credential_id.clone());
        self.keys.extend(occurrence.keys.iter().cloned());
        self.other_keys
            .extend(occurrence.other_keys.iter().cloned());
        for server in &occurrence.servers {
            let covered = self
                .by_server
                .entry(server.clone())
                .or_insert_with(|| Covered {
                    place: item.place.clone(),
                    places: Places::new(),
                    keys: BTreeSet::new(),
                    other_keys: BTreeSet::new(),
                    credential_id: item.credential_id.clone(),
                });
            let tools = covered
                .places
                .entry(item.place.clone().unwrap_or_default())
                .or_default();
            tools.extend(item.tool.iter().chain(&occurrence.other_tools).cloned());
            covered.keys.extend(occurrence.keys.iter().cloned());
            covered
                .other_keys
                .extend(occurrence.other_keys.iter().cloned());
        }
    }

    pub fn item(&self) -> ReviewItem {
        let tools: BTreeSet<_> = self.by_server.values().flat_map(Covered::tools).collect();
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
            credential_id: joined(&self.credential_ids).filter(|ids| !ids.is_empty()),
            ..self.first.item.clone()
        }
    }
}

pub fn joined(keys: &BTreeSet<String>) -> Option<String> {
    Some(Vec::from_iter(keys.iter().cloned()).join(" "))
}

/// "2 tools: a, b". `None` when there are none.
fn listed<'n>(names: impl Iterator<Item = &'n String>, noun: &str) -> Option<String> {
    let names: Vec<_> = names.map(String::as_str).collect();
    let list = shorten(&names.join(", "), LONGEST_LIST);
    (!names.is_empty()).then(|| format!("{}: {list}", counted(names.len(), noun)))
}

/// What is kept in memory of a group whose occurrences are on disk.
struct Waiting {
    order: Order,
    sample: Option<Sample>,
    copies: usize,
}

/// Sorts each kind of question by operator. The samples are mixed, so that a reviewer cannot tell what the rules said.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    question: ReviewQuestion,
    place: Option<String>,
    id: Option<String>,
}

impl Waiting {
    fn new(first: &Occurrence) -> Self {
        let item = &first.item;
        Self {
            order: Order {
                question: item.question,
                place: item.place.clone().filter(|_| item.sample.is_none()),
                id: first.keys.first().cloned(),
            },
            sample: item.sample,
            copies: 0,
        }
    }

    fn into_group(self, occurrences: &[Occurrence]) -> Result<Group> {
        let first = occurrences.first().context("a question was lost")?;
        let mut group = Group {
            first: first.clone(),
            by_server: BTreeMap::new(),
            keys: BTreeSet::new(),
            other_keys: BTreeSet::new(),
            credential_ids: BTreeSet::new(),
            copies: self.copies,
        };
        for occurrence in occurrences {
            group.add(occurrence);
        }
        Ok(group)
    }
}

type Groups = BTreeMap<String, Waiting>;

pub struct Queue {
    /// Held in memory, the questions would take as much as all the listings.
    occurrences: Mutex<Lists<Occurrence>>,
    asked: RwLock<Groups>,
    samples: [RwLock<Groups>; 3],
}

impl Queue {
    pub fn new() -> Result<Self> {
        Ok(Self {
            occurrences: Mutex::new(Lists::new()?),
            asked: RwLock::default(),
            samples: Default::default(),
        })
    }

    /// Whether `group` can still be drawn. Once it cannot, no item need be made for it.
    pub fn may_draw(&self, sample: Sample, group: &str) -> bool {
        let drawn = self.samples[sample as usize].read();
        drawn.len() < sample.size()
            || drawn
                .last_key_value()
                .is_some_and(|(last, _)| group <= last.as_str())
    }

    /// The first occurrence is the example, so they must be added in a fixed order.
    pub fn add(&self, occurrence: Occurrence) -> Result<()> {
        let sample = occurrence.item.sample;
        let mut groups = sample
            .map_or(&self.asked, |sample| &self.samples[sample as usize])
            .write();
        let group = groups
            .entry(occurrence.group.clone())
            .or_insert_with(|| Waiting::new(&occurrence));
        group.copies += 1;
        // A sample counts the copies of a field, and asks about the first alone.
        if sample.is_none() || group.copies == 1 {
            self.occurrences
                .lock()
                .push(&(sample, &occurrence.group), &occurrence)?;
        }
        if sample.is_some_and(|sample| groups.len() > sample.size()) {
            groups.pop_last();
        }
        Ok(())
    }

    /// The groups, in the order of the sheet.
    pub fn into_groups(self) -> impl Iterator<Item = Result<Group>> {
        let all = [self.asked].into_iter().chain(self.samples);
        let mut groups: Vec<_> = all.flat_map(RwLock::into_inner).collect();
        groups.sort_by(|(_, a), (_, b)| a.order.cmp(&b.order));
        let occurrences = self.occurrences.into_inner();
        groups.into_iter().map(move |(name, group)| {
            let of_group = occurrences.of(&(group.sample, name))?;
            group.into_group(&of_group)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::review::Review;

    #[test]
    fn a_sample_is_the_lowest_ids_with_all_their_copies_in_any_order() {
        let queue = Queue::new().unwrap();
        for number in (0..400).rev().chain(0..400).chain([7]) {
            let id = format!("c-{number:03}");
            if queue.may_draw(Sample::Other, &id) {
                let item = ReviewItem {
                    sample: Some(Sample::Other),
                    ..ReviewItem::new(ReviewQuestion::Credential, Review::Unreviewed)
                };
                let occurrence = Occurrence {
                    group: id.clone(),
                    keys: vec![id],
                    ..Occurrence::new(item, &[], ["", ""], &Decision::default())
                };
                queue.add(occurrence).unwrap();
            }
        }
        let drawn = queue
            .into_groups()
            .map(|group| group.unwrap().item())
            .map(|item| (item.id.unwrap(), item.copies.unwrap()));
        let expected =
            (0..50).map(|number| (format!("c-{number:03}"), if number == 7 { 3 } else { 2 }));
        assert_eq!(Vec::from_iter(drawn), Vec::from_iter(expected));
    }
}
