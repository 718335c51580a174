//! Collects the tools found so far, without duplicates. A package often has one tool several times: in its source and
//! its build, or where it is defined and where it is registered. Two declarations of one name are the same tool if one
//! says everything that the other does.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value as Json;

use super::forms::Tool;
use super::lines::Lines;
use super::sources::{Language, Sources};
use super::value::Position;
use crate::model::limits;
use crate::model::package::{DeclaredTool, Gap};
use crate::text::{fingerprint, json, pattern};

const MOST_TOOLS: usize = 5000;
/// A tool is compared with at most this many tools of the same name, which keeps the work linear.
const NAMESAKES_COMPARED: usize = 50;

struct Candidate<'s> {
    position: Position<'s>,
    /// The tool as text, which takes far less room than a value.
    json: String,
    description: Option<String>,
    /// Hashes of the names of its parameters, and of what is said of them.
    details: BTreeSet<String>,
    has_hints: bool,
    is_resolved: bool,
    is_cut: bool,
}

impl<'s> Candidate<'s> {
    fn new(tool: &Tool, position: Position<'s>) -> Self {
        let mut details = BTreeSet::new();
        add_details(&tool.json["inputSchema"], &mut details);
        Self {
            position,
            json: tool.json.to_string(),
            description: json::text(&tool.json["description"]),
            details,
            has_hints: tool.json.get("annotations").is_some(),
            is_resolved: tool.is_resolved,
            is_cut: tool.is_cut,
        }
    }

    /// An ellipsis stands for a part of a description that was not understood.
    fn says_all_of(&self, other: &Self) -> bool {
        let own = self.description.as_deref().unwrap_or_default();
        let mut parts = other
            .description
            .iter()
            .flat_map(|description| description.split('…'));
        parts.all(|part| own.contains(part)) && self.details.is_superset(&other.details)
    }

    /// Ranks declarations that say the same. The source beats the build, since a person would rather be sent there.
    fn preference(&self) -> (bool, bool, bool) {
        let is_built =
            pattern!("(^|/)(dist|build|out|cjs|esm)/|\\.json$").is_match(self.position.file);
        (self.has_hints, self.is_resolved, !is_built)
    }
}

fn add_details(schema: &Json, details: &mut BTreeSet<String>) {
    let names = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.keys());
    details.extend(names.map(|name| fingerprint([name])));
    let description = schema["description"]
        .as_str()
        .filter(|text| !text.contains('…'));
    details.extend(description.map(|text| fingerprint(["description", text])));
    let members = schema.as_object().into_iter().flat_map(|it| it.values());
    for inner in members.chain(json::each(schema)) {
        add_details(inner, details);
    }
}

pub struct FoundTools<'s> {
    sources: &'s Sources,
    /// The folders that hold a package, of which a checkout may have several.
    packages: BTreeSet<&'s str>,
    /// The tools, keyed by their package's folder and their name.
    entries: HashMap<(&'s str, String), Vec<Candidate<'s>>>,
    count: usize,
    bytes: usize,
    has_left_some_out: bool,
}

impl<'s> FoundTools<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        let manifests = sources.files.iter().filter(|(path, text)| {
            path.ends_with("/package.json") && json::lenient(text)["name"].is_string()
        });
        let folders = manifests.filter_map(|(path, _)| path.strip_suffix("/package.json"));
        Self {
            sources,
            packages: folders
                .filter(|folder| !pattern!("(^|/)(dist|build|lib|out)(/|$)").is_match(folder))
                .collect(),
            entries: HashMap::new(),
            count: 0,
            bytes: 0,
            has_left_some_out: false,
        }
    }

    /// Whether a limit was reached. No more schemas need to be built after that.
    pub fn has_left_some_out(&self) -> bool {
        self.has_left_some_out
    }

    fn package_of(&self, file: &'s str) -> &'s str {
        let mut folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
        folders
            .find(|folder| self.packages.contains(folder))
            .unwrap_or_default()
    }

    /// `is_indirect` when `position` is only that of a loop or a wrapper through which the tool was reached.
    pub fn add(&mut self, tool: &Tool, position: Position<'s>, is_indirect: bool) {
        let mut new = Candidate::new(tool, position);
        let key = (self.package_of(position.file), tool.name.clone());
        let namesakes = self.entries.entry(key).or_default();
        let mut compared = namesakes.iter_mut().take(NAMESAKES_COMPARED);
        let Some(known) = compared.find(|known| known.says_all_of(&new) || new.says_all_of(known))
        else {
            if self.count == MOST_TOOLS || self.bytes + new.json.len() > limits::REPLY_BYTES {
                self.has_left_some_out = true;
                return;
            }
            self.count += 1;
            self.bytes += new.json.len();
            namesakes.push(new);
            return;
        };
        if !known.says_all_of(&new)
            || (new.says_all_of(known) && new.preference() > known.preference())
        {
            if is_indirect {
                new.position = known.position;
            }
            self.bytes = self.bytes + new.json.len() - known.json.len();
            self.has_left_some_out |= self.bytes > limits::REPLY_BYTES;
            *known = new;
        }
    }

    /// The tools by file and line. With `has_stray_hints`, one that shows no hints may have some, so is not resolved.
    pub fn finish(self, has_stray_hints: bool) -> (Vec<DeclaredTool>, Vec<Gap>) {
        let sources = self.sources;
        let is_data =
            |entry: &Candidate| sources.language_of(entry.position.file) == Language::Json;
        let mut entries = Vec::new();
        for ((_, name), mut namesakes) in self.entries {
            // A JSON manifest repeats the code's tools in other words, so the code's declaration wins.
            if !namesakes.iter().all(is_data) {
                namesakes.retain(|entry| !is_data(entry));
            }
            entries.extend(namesakes.into_iter().map(|entry| (name.clone(), entry)));
        }
        entries.sort_by(|(a, one), (b, other)| (one.position, a).cmp(&(other.position, b)));
        let mut gaps = Vec::from_iter(self.has_left_some_out.then_some(Gap::Tools));
        let mut lines = HashMap::new();
        let mut tools = Vec::new();
        for (name, entry) in entries {
            let file = entry.position.file;
            gaps.extend(entry.is_cut.then_some(Gap::Schema { tool: name }));
            tools.push(DeclaredTool {
                resolved: entry.is_resolved && (entry.has_hints || !has_stray_hints),
                json: entry.json,
                file: file.to_owned(),
                line: lines
                    .entry(file)
                    .or_insert_with(|| Lines::of(sources.text_of(file)))
                    .at(entry.position.offset),
            });
        }
        (tools, gaps)
    }
}
