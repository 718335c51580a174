//! `rules/credentials.toml`, compiled. That file explains each list.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::Deserialize;

use crate::model::credential::{Alternative, CredentialKind, LookAlike};
use crate::text::phrases::{Endings, Phrases, fold};

type Words = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    name_fillers: Words,
    reference_words: Words,
    switch_words: Words,
    subject_ends: Words,
    subject_followers: Words,
    login_words: Words,
    store_words: Words,
    control_words: Words,
    holder_words: Words,
    secrecy_cues: Words,
    grants_nothing: Words,
    contestable_names: Words,
    near_miss_words: Words,
    names: BTreeMap<CredentialKind, Words>,
    doubtful_names: BTreeMap<CredentialKind, Words>,
    descriptions: BTreeMap<CredentialKind, Words>,
    name_look_alikes: BTreeMap<LookAlike, Words>,
    description_look_alikes: BTreeMap<LookAlike, Words>,
    reference: Reference,
    alternatives: BTreeMap<Alternative, Words>,
    offers: Offers,
    owner: Owner,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    subjects: Words,
    endings: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Offers {
    cues: Words,
    sibling_names: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Owner {
    own: Words,
    webhook_secret: Words,
    generic: Words,
    ordinary: Words,
    other_nouns: Words,
    clients: Words,
}

pub struct Vocabulary {
    pub name_fillers: HashSet<String>,
    pub reference_words: HashSet<String>,
    pub switch_words: HashSet<String>,
    pub subject_ends: HashSet<String>,
    pub subject_followers: HashSet<String>,
    pub login_words: Phrases,
    pub store_words: Phrases,
    pub control_words: HashSet<String>,
    pub holder_words: HashSet<String>,
    pub secrecy_cues: Phrases,
    pub grants_nothing: Phrases,
    pub contestable_names: Endings<()>,
    pub near_miss_words: HashSet<String>,
    pub names: Endings<CredentialKind>,
    pub doubtful_names: Endings<CredentialKind>,
    pub descriptions: Phrases<CredentialKind>,
    /// Any word for a credential, sure or doubtful.
    pub nouns: Phrases,
    pub name_look_alikes: HashMap<String, LookAlike>,
    pub description_look_alikes: Phrases<LookAlike>,
    pub reference_subjects: Phrases,
    pub reference_endings: Words,
    pub alternatives: Phrases<Alternative>,
    pub offer_cues: Phrases,
    pub offering_names: Phrases,
    pub own: Phrases,
    pub clients: Phrases,
    pub webhook_secret: Phrases,
    pub generic: HashSet<String>,
    pub ordinary: HashSet<String>,
}

impl Vocabulary {
    pub fn new(file: File) -> Result<Self> {
        let set = |words: &Words| words.iter().map(|word| fold(word)).collect();
        let is_noun = |kind: &CredentialKind| {
            matches!(
                kind,
                CredentialKind::ApiKey
                    | CredentialKind::Token
                    | CredentialKind::ClientSecret
                    | CredentialKind::SecretValue
            )
        };
        let doubtful_nouns = file
            .doubtful_names
            .iter()
            .filter(|(kind, _)| is_noun(kind))
            .map(|(_, words)| words);
        let nouns = file
            .descriptions
            .values()
            .chain(file.names.values())
            .chain(doubtful_nouns)
            .chain([&file.owner.other_nouns]);
        let look_alikes = file
            .name_look_alikes
            .iter()
            .flat_map(|(reason, words)| words.iter().map(|word| (fold(word), *reason)));
        Ok(Self {
            name_fillers: set(&file.name_fillers),
            reference_words: set(&file.reference_words),
            switch_words: set(&file.switch_words),
            subject_ends: set(&file.subject_ends),
            subject_followers: set(&file.subject_followers),
            login_words: Phrases::plain(&file.login_words)?,
            store_words: Phrases::plain(&file.store_words)?,
            control_words: set(&file.control_words),
            holder_words: set(&file.holder_words),
            secrecy_cues: Phrases::plain(&file.secrecy_cues)?,
            grants_nothing: Phrases::plain(&file.grants_nothing)?,
            contestable_names: Endings::new([((), &file.contestable_names)]),
            near_miss_words: set(&file.near_miss_words),
            nouns: Phrases::new(nouns.map(|words| ((), words)))?,
            names: Endings::new(file.names),
            doubtful_names: Endings::new(file.doubtful_names),
            descriptions: Phrases::new(file.descriptions)?,
            name_look_alikes: look_alikes.collect(),
            description_look_alikes: Phrases::new(file.description_look_alikes)?,
            reference_subjects: Phrases::plain(&file.reference.subjects)?,
            reference_endings: file.reference.endings,
            alternatives: Phrases::new(file.alternatives)?,
            offer_cues: Phrases::plain(&file.offers.cues)?,
            offering_names: Phrases::plain(&file.offers.sibling_names)?,
            clients: Phrases::plain(&file.owner.clients)?,
            own: Phrases::plain(&file.owner.own)?,
            webhook_secret: Phrases::plain(&file.owner.webhook_secret)?,
            generic: set(&file.owner.generic),
            ordinary: set(&file.owner.ordinary),
        })
    }
}
