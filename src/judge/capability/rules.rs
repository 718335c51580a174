//! Compiles `rules/capabilities.toml`: named lists of words, and rules for where in a tool those must or must not be.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::model::capability::Capability;
use crate::model::label::label;
use crate::text::phrases::Phrases;

label! {
    pub enum Place {
        /// The verb that governs the tool: its name's, or else the one that opens its description.
        Verb,
        /// The verb that opens the description, and those joined to it, as in "List, add or remove".
        Opening,
        Name,
        /// The description's first sentence.
        Sentence,
        /// The start of the description.
        Text,
        /// The whole name of a field.
        Field,
        /// The whole name of a required field.
        Required,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    also_nouns: Vec<String>,
    mostly_nouns: Vec<String>,
    joiners: Vec<String>,
    after_a_verb: Vec<String>,
    before_a_verb: Vec<String>,
    verbs: BTreeMap<String, Vec<String>>,
    words: BTreeMap<String, Vec<String>>,
    rules: Vec<WrittenRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    capability: Capability,
    all: Vec<String>,
    #[serde(default)]
    none: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A verb of the list with this index.
    Verb(usize),
    Word(usize),
    AlsoANoun,
    MostlyANoun,
    Joiner,
    AfterAVerb,
    BeforeAVerb,
}

/// Pairs of a place and a list's index. The condition holds when any of the lists has a word in its place.
pub(super) type Condition = Vec<(Place, usize)>;

pub(super) struct Rule {
    pub capability: Capability,
    pub all: Vec<Condition>,
    pub none: Vec<Condition>,
}

pub struct CapabilityRules {
    pub(super) phrases: Phrases<Meaning>,
    pub(super) rules: Vec<Rule>,
    pub(super) lists: usize,
}

impl CapabilityRules {
    pub fn new(file: File) -> Result<Self> {
        let names: Vec<&String> = file.verbs.keys().chain(file.words.keys()).collect();
        let verbs = (0..).map(Meaning::Verb).zip(file.verbs.values());
        let words = (file.verbs.len()..).map(Meaning::Word);
        let grammar = [
            (Meaning::AlsoANoun, &file.also_nouns),
            (Meaning::MostlyANoun, &file.mostly_nouns),
            (Meaning::AfterAVerb, &file.after_a_verb),
            (Meaning::Joiner, &file.joiners),
            (Meaning::BeforeAVerb, &file.before_a_verb),
        ];
        let lists = verbs.chain(words.zip(file.words.values())).chain(grammar);
        let conditions = |written: &[String]| -> Result<Vec<Condition>> {
            written.iter().map(|it| condition(it, &names)).collect()
        };
        let rule = |written: &WrittenRule| {
            let capability = written.capability;
            ensure!(
                !written.all.is_empty(),
                "a rule for {capability} has nothing under `all`"
            );
            Ok(Rule {
                capability,
                all: conditions(&written.all)?,
                none: conditions(&written.none)?,
            })
        };
        Ok(Self {
            phrases: Phrases::new(lists)?,
            rules: file.rules.iter().map(rule).collect::<Result<_>>()?,
            lists: names.len(),
        })
    }
}

/// Reads `place:list place:list`.
fn condition(written: &str, names: &[&String]) -> Result<Condition> {
    let term = |term: &str| {
        let (place, list) = term
            .split_once(':')
            .with_context(|| format!("`{term}` is not written as place:list"))?;
        let place = place
            .parse()
            .with_context(|| format!("`{place}` in `{term}` is no place"))?;
        let list = (names.iter().position(|name| *name == list))
            .with_context(|| format!("`{list}` in `{term}` is no list of verbs or words"))?;
        Ok((place, list))
    };
    written.split_whitespace().map(term).collect()
}
