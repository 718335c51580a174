//! The sample for a capability. A row is an endpoint's whole list of tools, since only the whole list can show that no
//! tool has the capability. The draw reads `endpoints` and `capabilities`, and only the drawn endpoints' tools are
//! loaded.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::sample::{Question, Sample};
use super::{Candidates, rows_of};
use crate::judge::review_ids;
use crate::model::capability::Capability;
use crate::model::estimate::Stratum;
use crate::model::review::Review;
use crate::tables::capabilities::CapabilityRow;
use crate::tables::estimated::SampleItem;
use crate::tables::probed::{Endpoint, Tool};
use crate::tables::reviewed::ReviewItem;
use crate::tables::{Cell, Field, Row};
use crate::tabulate::Findings;
use crate::tabulate::items::Occurrence;
use crate::tabulate::queue::Queue;
use crate::text::{counted, head_of};

/// A longer list is shown only in part, so rejecting it counts as unsure.
const MOST_TOOLS: usize = 300;
/// A workbook's cell holds at most 32,767 characters.
const LIST_BYTES: usize = 30_000;
const LINE_BYTES: usize = 400;

struct List {
    id: String,
    tools: usize,
    is_flagged: bool,
}

pub struct ToolLists<'f> {
    findings: &'f Findings<'f>,
    capability: Capability,
    by_url: BTreeMap<String, List>,
}

/// What a row shows of a list, a line for each tool.
#[derive(Default)]
struct Shown {
    /// The words that show the capability, by the name of the tool.
    evidence: BTreeMap<String, String>,
    flagged: Vec<String>,
    others: Vec<String>,
}

impl<'f> ToolLists<'f> {
    pub fn read(findings: &'f Findings<'f>, capability: Capability) -> Result<Self> {
        let mut by_url = BTreeMap::new();
        let columns = ["url", "toolset_hash", "tool_count"];
        findings.tables.scan(Endpoint::NAME, &columns, |cells| {
            if let [
                Cell::Text(url),
                Cell::Text(hash),
                Cell::Integer(tools @ 1..),
            ] = cells
            {
                let list = List {
                    id: review_ids::capability(capability, hash),
                    tools: usize::try_from(*tools)?,
                    is_flagged: false,
                };
                by_url.insert(url.to_string(), list);
            }
            Ok(())
        })?;
        findings.tables.for_each(|row: CapabilityRow| {
            if let Some(list) = row.url.and_then(|url| by_url.get_mut(&url)) {
                list.is_flagged |= row.capability == capability;
            }
        })?;
        Ok(Self {
            findings,
            capability,
            by_url,
        })
    }

    fn verdict_on(&self, list: &List) -> Review {
        self.findings.applier.verdicts.decide([&list.id]).review()
    }

    pub fn candidates<'c>(&'c self, sites: &'c HashMap<String, String>) -> Candidates<'c> {
        let mut all = Candidates::new();
        for (url, list) in &self.by_url {
            let Some(site) = sites.get(url) else { continue };
            let question = Question {
                stratum: if list.is_flagged {
                    Stratum::Flagged
                } else {
                    Stratum::Unflagged
                },
                is_unlikely: false,
                subject: list.id.clone(),
                answer: match self.verdict_on(list) {
                    Review::Rejected if list.tools > MOST_TOOLS => Review::Unsure,
                    verdict => verdict,
                },
            };
            let servers = self.findings.listed.servers_at(url);
            all.entry((self.capability.into(), site.as_str()))
                .or_default()
                .entry(question)
                .or_default()
                .extend(servers.iter().map(String::as_str));
        }
        all
    }

    /// One row covers all the endpoints that have the same tools, and shows the first of those endpoints.
    pub fn items_of(&self, sample: &Sample) -> Result<Vec<SampleItem>> {
        let drawn = sample.subjects();
        let asked = || self.by_url.iter().filter(|(_, it)| drawn.contains(&it.id));
        let mut seen = HashSet::new();
        let firsts = asked().filter(|(_, it)| seen.insert(&it.id));
        let mut shown = self.shown_at(firsts.map(|(url, _)| url.as_str()))?;
        let mut queue = Queue::default();
        for (url, list) in asked() {
            let bare = ReviewItem {
                place: Some(url.clone()),
                ..ReviewItem::new(self.capability.into(), self.verdict_on(list))
            };
            queue.add(Occurrence {
                group: list.id.clone(),
                item: match shown.remove(url.as_str()) {
                    Some(shown) => shown.into_item(list, bare),
                    None => bare,
                },
                servers: self.findings.listed.servers_at(url).to_vec(),
                operators: Vec::new(),
                keys: vec![list.id.clone()],
                other_keys: Vec::new(),
            });
        }
        let open = sample.open().into_iter().cloned().collect();
        rows_of(queue, &open, &self.findings.tables)
    }

    fn shown_at<'u>(&self, urls: impl Iterator<Item = &'u str>) -> Result<HashMap<String, Shown>> {
        let mut all: HashMap<_, _> = urls.map(|url| (url.to_owned(), Shown::default())).collect();
        let tables = &self.findings.tables;
        tables.for_each(|row: CapabilityRow| {
            if row.capability == self.capability
                && let Some(shown) = row.url.and_then(|url| all.get_mut(&url))
            {
                let words = row.evidence.as_deref().unwrap_or_default().to_owned();
                shown.evidence.insert(row.tool, words);
            }
        })?;
        tables.scan(
            Tool::NAME,
            &["url", "name", "description", "title"],
            |cells| {
                if let [Cell::Text(url), Cell::Text(name), description, title] = cells
                    && let Some(shown) = all.get_mut(*url)
                {
                    let texts = [description, title].map(|cell| String::from_cell(*cell));
                    let text = texts.into_iter().flatten().find(|it| !it.is_empty());
                    shown.add(name, &text.unwrap_or_default());
                }
                Ok(())
            },
        )?;
        Ok(all)
    }
}

impl Shown {
    fn add(&mut self, name: &str, text: &str) {
        let lines = if self.evidence.contains_key(name) {
            &mut self.flagged
        } else {
            &mut self.others
        };
        if lines.len() < MOST_TOOLS {
            lines.push(head_of(&format!("• {name}: {text}"), LINE_BYTES).to_owned());
        }
    }

    fn into_item(self, list: &List, bare: ReviewItem) -> ReviewItem {
        let cell = |lines: &[String]| {
            let bytes = LIST_BYTES.checked_div(lines.len())?;
            Some(Vec::from_iter(lines.iter().map(|line| head_of(line, bytes))).join(" "))
        };
        let first = self.evidence.into_iter().next();
        let mut evidence = match &first {
            Some((_, words)) => format!(
                "The rules flag the tools under `quotation`, and this one by {words}. Any others are under `context`."
            ),
            None => {
                "The rules flag none of these tools. It is asked so that what they miss counts."
                    .into()
            }
        };
        if list.tools > MOST_TOOLS {
            let tools = counted(list.tools, "tool");
            evidence += &format!(" Not all of its {tools} fit here, so a no counts as unsure.");
        }
        let (flagged, others) = (cell(&self.flagged), cell(&self.others));
        let (quotation, context) = if flagged.is_some() {
            (flagged, others)
        } else {
            (others, None)
        };
        ReviewItem {
            tool: first.map(|(name, _)| head_of(&name, review_ids::LONGEST_NAME).to_owned()),
            evidence: Some(evidence),
            quotation,
            context,
            ..bare
        }
    }
}
