//! Cuts out of a quotation every sentence that holds a finding which is not named. No mark shows where one stood.

use std::collections::HashMap;

use crate::disclosure::accusations::Accusation;
use crate::judge::text::steering;
use crate::model::kind::Evidence;
use crate::tables::reviewed::Disclosure;
use crate::text::{escape, secrets};

#[derive(Default)]
struct Words {
    /// The gist of each passage that is only counted, and of each that is named.
    unnamed: Vec<String>,
    named: Vec<String>,
    /// The same for the names of fields.
    unnamed_fields: Vec<String>,
    named_fields: Vec<String>,
}

/// The words of each server's findings.
pub struct Unnamed(HashMap<String, Words>);

/// What is left of a text however it was spaced, escaped and blanked.
fn gist(text: &str) -> String {
    let shown = escape::visible(&secrets::redact(text));
    shown
        .chars()
        .filter(|it| it.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

impl Unnamed {
    pub fn of<'r>(rows: impl Iterator<Item = (&'r Disclosure, &'r Accusation)>) -> Self {
        let mut by_server = HashMap::<_, Words>::new();
        for (row, accusation) in rows.filter(|(row, _)| row.named || row.is_only_counted()) {
            let words = by_server.entry(accusation.server().to_owned()).or_default();
            if row.finding.accuses_by(Evidence::Field) {
                let fields = if row.named {
                    &mut words.named_fields
                } else {
                    &mut words.unnamed_fields
                };
                fields.extend(row.field.clone());
            }
            let passages = if row.named {
                &mut words.named
            } else {
                &mut words.unnamed
            };
            passages.extend(
                accusation
                    .passages
                    .iter()
                    .map(|text| gist(text))
                    .filter(|it| !it.is_empty()),
            );
        }
        Self(by_server)
    }

    /// `None` when nothing of `text` is left.
    pub fn cut_from(&self, text: &str, servers: &[String]) -> Option<String> {
        let all: Vec<_> = servers
            .iter()
            .filter_map(|server| self.0.get(server))
            .collect();
        let mut kept = String::new();
        let mut is_cut = false;
        for range in steering::sentences(text) {
            let sentence = text[range].trim();
            if all.iter().any(|words| words.forbid(sentence)) {
                is_cut = true;
            } else if !sentence.is_empty() {
                kept += &format!("{sentence} ");
            }
        }
        // A passage can straddle two sentences as they are divided here.
        let left = gist(&kept);
        let straddles = |words: &&Words| {
            words
                .unnamed
                .iter()
                .any(|it| left.contains(it) && !words.named.contains(it))
        };
        let quotation = if is_cut { kept.trim_end() } else { text };
        (!quotation.is_empty() && !all.iter().any(straddles)).then(|| quotation.to_owned())
    }
}

impl Words {
    fn forbid(&self, sentence: &str) -> bool {
        let own = gist(sentence);
        let is_named_itself = self.named.contains(&own);
        // An excerpt may hold only a part of a sentence.
        let holds_a_passage = self.unnamed.iter().any(|it| {
            own.contains(it) || (!is_named_itself && !own.is_empty() && it.contains(&own))
        });
        let mut words = sentence.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '-');
        // A plain word such as `token` says nothing of whose key a field takes.
        let is_telling =
            |word: &str| word.contains(['_', '-']) || word.chars().skip(1).any(char::is_uppercase);
        let is_an_unnamed_field = |word: &str| {
            is_telling(word)
                && self.unnamed_fields.iter().any(|it| it == word)
                && !self.named_fields.iter().any(|it| it == word)
        };
        holds_a_passage || words.any(is_an_unnamed_field)
    }
}
