//! Builds the review queue, in which a question appears once for each operator.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::Findings;
use super::items::{self, Occurrence};
use crate::disclosure::accusations::{LONGEST_LIST, extend_quotation};
use crate::disclosure::judged::Question;
use crate::model::kind::Kind;
use crate::tables::Folder;
use crate::tables::listed::Server;
use crate::tables::reviewed::ReviewItem;
use crate::text::{counted, shorten};

/// All the occurrences of one question. The first is its example.
struct Group {
    item: ReviewItem,
    copies: usize,
    tools: BTreeSet<String>,
    servers: BTreeSet<String>,
    operators: BTreeSet<String>,
    keys: BTreeSet<String>,
    other_keys: BTreeSet<String>,
    credential_ids: BTreeSet<String>,
}

impl Group {
    fn new(first: &Occurrence) -> Self {
        Self {
            item: ReviewItem {
                id: first.keys.first().cloned(),
                server: first.servers.first().cloned(),
                ..first.item.clone()
            },
            copies: 0,
            tools: BTreeSet::new(),
            servers: BTreeSet::new(),
            operators: BTreeSet::new(),
            keys: BTreeSet::new(),
            other_keys: BTreeSet::new(),
            credential_ids: BTreeSet::new(),
        }
    }

    fn add(
        &mut self,
        Occurrence {
            item,
            servers,
            operators,
            keys,
            other_keys,
            ..
        }: Occurrence,
    ) {
        self.copies += 1;
        self.item.required = self.item.required.max(item.required);
        if let (Some(known), Some(more)) = (&mut self.item.quotation, &item.quotation) {
            extend_quotation(known, more);
        }
        self.tools.extend(item.tool);
        self.servers.extend(servers);
        self.operators.extend(operators);
        self.keys.extend(keys);
        self.other_keys.extend(other_keys);
        self.credential_ids.extend(item.credential_id);
    }

    fn into_item(self) -> ReviewItem {
        let joined = |words: BTreeSet<String>| Some(Vec::from_iter(words).join(" "));
        let lists = [listed(self.tools, "tool"), listed(self.servers, "server")];
        ReviewItem {
            copies: Some(self.copies),
            covers: Some(Vec::from_iter(lists.into_iter().flatten()).join("; ")),
            operators: joined(self.operators),
            keys: joined(self.keys),
            other_keys: joined(self.other_keys),
            credential_id: joined(self.credential_ids).filter(|ids| !ids.is_empty()),
            ..self.item
        }
    }
}

/// "2 tools: a, b". `None` when there are none.
fn listed(names: BTreeSet<String>, noun: &str) -> Option<String> {
    let count = names.len();
    let list = shorten(&Vec::from_iter(names).join(", "), LONGEST_LIST);
    (count > 0).then(|| format!("{}: {list}", counted(count, noun)))
}

#[derive(Default)]
pub struct Queue(BTreeMap<String, Group>);

impl Queue {
    pub fn add(&mut self, occurrence: Occurrence) {
        let group = self.0.entry(occurrence.group.clone());
        group
            .or_insert_with(|| Group::new(&occurrence))
            .add(occurrence);
    }

    /// Each group's row, by kind and then by operator.
    pub fn into_items(self, tables: &Folder) -> Result<Vec<(String, ReviewItem)>> {
        let mut items: Vec<_> = self
            .0
            .into_iter()
            .map(|(name, group)| (name, group.into_item()))
            .collect();
        items.sort_by_cached_key(|(_, it)| (it.question, it.place.clone(), it.id.clone()));
        let names: HashSet<_> = items
            .iter()
            .filter_map(|(_, item)| item.server.as_ref())
            .collect();
        let servers = tables.select(|server: &Server| names.contains(&server.name))?;
        let servers: HashMap<_, _> = servers
            .iter()
            .map(|server| (&server.name, server))
            .collect();
        for (_, item) in &mut items {
            if let Some(server) = item.server.as_ref().and_then(|name| servers.get(name)) {
                let shown = |text: &Option<String>| text.as_deref().map(|text| shorten(text, 1000));
                (item.listing, item.website, item.repository) = (
                    shown(&server.description),
                    shown(&server.website_url),
                    shown(&server.repository_url),
                );
            }
        }
        Ok(items)
    }
}

pub(super) fn write(findings: &Findings) -> Result<()> {
    let mut queue = Queue::default();
    findings.for_each(|judged| {
        if let Some(question) = &judged.question {
            queue.add(items::occurrence(findings, &judged, question));
        }
        // A field with a verdict on whether it is a credential stays in the queue, so that the verdict can be changed
        // after the field has left the sample.
        let as_credential = &judged.answers.decision;
        if judged.finding.is_a_field()
            && judged.finding.url().is_some()
            && as_credential.latest().is_some()
        {
            let mut question = Question::new(
                &judged.finding,
                Kind::Credential,
                as_credential.review(),
                None,
                judged.answers.clone(),
            );
            question.group.clone_from(&judged.finding.id);
            queue.add(items::occurrence(findings, &judged, &question));
        }
        Ok(())
    })?;
    let items = queue.into_items(&findings.tables)?;
    findings
        .tables
        .write(findings.name(), items.into_iter().map(|(_, item)| item))
}
