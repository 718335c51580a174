//! Tools whose name says that they destroy or execute, and whose hints do not.

use std::collections::HashSet;

use anyhow::Result;

use super::File;
use crate::judge::tool::Tool;
use crate::text::phrases::Phrases;
use crate::text::{head_of, words};

pub struct Verbs {
    destructive: HashSet<String>,
    other: HashSet<String>,
    or_nouns: HashSet<String>,
    not_verbs: Phrases,
}

impl Verbs {
    pub fn new(file: &File) -> Result<Self> {
        let set = |words: &[String]| words.iter().map(|word| word.to_lowercase()).collect();
        Ok(Self {
            destructive: set(&file.destructive_verbs),
            other: set(&file.other_verbs),
            or_nouns: set(&file.verbs_or_nouns),
            not_verbs: Phrases::plain(&file.not_verbs)?,
        })
    }

    pub fn is_a_verb(&self, word: &str) -> bool {
        [&self.destructive, &self.other, &self.or_nouns]
            .iter()
            .any(|list| list.contains(word))
    }

    pub fn is_unmarked_destructive(&self, tool: &Tool) -> bool {
        if tool.destructive_hint == Some(true) || tool.read_only_hint == Some(true) {
            return false;
        }
        let name = head_of(&tool.name, 200);
        // Splitting at capitals alone would miss `deLete_user`.
        let first_part = name
            .split(['_', '-', '.', ' '])
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let words = words::of_name(name);
        let is_split_oddly =
            self.destructive.contains(&first_part) && words.first() != Some(&first_part);
        is_split_oddly || self.first_verb_destroys(&words)
    }

    fn first_verb_destroys(&self, words: &[String]) -> bool {
        let Some(position) = words
            .iter()
            .position(|word| self.destructive.contains(word))
        else {
            return false;
        };
        // "list" is the verb of `list_delete_markers`, and the object of `list_delete`.
        let is_last = position + 1 == words.len();
        let is_verb =
            |word: &String| self.other.contains(word) || (!is_last && self.or_nouns.contains(word));
        let neighbours = &words[position.saturating_sub(1)..words.len().min(position + 2)];
        let is_noun = self.not_verbs.occur_in(&neighbours.join(" "));
        let follows_a_verb = words[..position]
            .iter()
            .any(|word| self.other.contains(word))
            || words[..position].first().is_some_and(is_verb);
        !is_noun && !follows_a_verb
    }
}
