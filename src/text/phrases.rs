//! Word lists compiled for whole-word search in prose, and for the endings of names.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::words;

/// Puts prose into the form of the word lists: NFKC, lower case, and a space for each `_`, `-`, tab and CR.
pub fn fold(text: &str) -> String {
    words::normalise(text)
        .to_lowercase()
        .replace(['_', '-', '\t', '\r'], " ")
        .replace('’', "'")
}

pub struct Phrases<T = ()> {
    searcher: AhoCorasick,
    meanings: Vec<T>,
}

#[derive(Clone)]
pub struct PhraseMatch<T> {
    pub meaning: T,
    pub range: Range<usize>,
}

impl Phrases {
    pub fn plain(phrases: &[String]) -> Result<Self> {
        Self::new([((), phrases)])
    }
}

impl<T: Copy> Phrases<T> {
    pub fn new<List: AsRef<[String]>>(lists: impl IntoIterator<Item = (T, List)>) -> Result<Self> {
        let mut meanings = Vec::new();
        let mut phrases = Vec::new();
        for (meaning, list) in lists {
            for phrase in list
                .as_ref()
                .iter()
                .filter(|phrase| !phrase.trim().is_empty())
            {
                meanings.push(meaning);
                phrases.push(fold(phrase.trim()));
            }
        }
        Ok(Self {
            searcher: AhoCorasick::new(phrases)?,
            meanings,
        })
    }

    /// Every whole-word match in folded text, a plural included, by position and longest first.
    pub fn all(&self, folded: &str) -> Vec<PhraseMatch<T>> {
        let whole = |found: aho_corasick::Match| {
            let plural = folded[found.end()..]
                .starts_with('s')
                .then(|| found.start()..found.end() + 1);
            let range = [Some(found.range()), plural]
                .into_iter()
                .flatten()
                .find(|range| words::stands_alone(folded, range.clone()))?;
            Some(PhraseMatch {
                meaning: self.meanings[found.pattern()],
                range,
            })
        };
        let mut all: Vec<_> = self
            .searcher
            .find_overlapping_iter(folded)
            .filter_map(whole)
            .collect();
        all.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
        all
    }

    pub fn first(&self, folded: &str) -> Option<PhraseMatch<T>> {
        self.all(folded).into_iter().next()
    }

    pub fn occur_in(&self, folded: &str) -> bool {
        self.first(folded).is_some()
    }
}

/// Phrases that a name can end with, however its words are joined.
pub struct Endings<T>(HashMap<String, T>);

impl<T: Copy> Endings<T> {
    const LONGEST: usize = 4;

    pub fn new<List: AsRef<[String]>>(lists: impl IntoIterator<Item = (T, List)>) -> Self {
        let mut endings = HashMap::new();
        for (meaning, list) in lists {
            endings.extend(
                list.as_ref()
                    .iter()
                    .map(|phrase| (words::of_name(phrase).concat(), meaning)),
            );
        }
        Self(endings)
    }

    /// The meaning of the longest ending, and how many words come before it.
    pub fn of(&self, words: &[String]) -> Option<(T, usize)> {
        let joined = words[words.len().saturating_sub(Self::LONGEST)..].concat();
        let mut rest = joined.as_str();
        for (before, word) in words
            .iter()
            .enumerate()
            .skip(words.len().saturating_sub(Self::LONGEST))
        {
            if let Some(meaning) = self
                .0
                .get(rest)
                .or_else(|| self.0.get(rest.strip_suffix('s')?))
            {
                return Some((*meaning, before));
            }
            rest = &rest[word.len()..];
        }
        None
    }

    /// The meaning of an ending of six bytes or more that is fused to another word, as in `dbpassword`.
    pub fn fused(&self, word: &str) -> Option<T> {
        let mut tails = word
            .char_indices()
            .skip(1)
            .map(|(at, _)| &word[at..])
            .filter(|tail| (6..40).contains(&tail.len()));
        tails.find_map(|tail| self.0.get(tail).copied())
    }
}
