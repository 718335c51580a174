//! Finds the main verb of a tool's name or first sentence. It tells a tool that does a thing from one that mentions it.

use std::ops::Range;

use super::rules::Meaning;
use crate::text::phrases::PhraseMatch;
use crate::text::{pattern, words};

/// What stands before a colon or a dash is a label, as in "Billing: cancel a plan", only if it is this short.
const LONGEST_LABEL: usize = 40;

type Word = PhraseMatch<Meaning>;

/// A part of the folded text, with the listed words in it.
pub(super) struct Clause<'t, 'f> {
    pub folded: &'t str,
    pub span: Range<usize>,
    pub found: &'f [Word],
}

impl<'f> Clause<'_, 'f> {
    pub fn opening_verbs(&self) -> Vec<&'f Word> {
        let unspaced = |it: &&Word| is_verb(it) && self.text(it).starts_with(words::is_unspaced);
        // Japanese and Korean end a sentence with its verb. Chinese leads with it, and has no spaces to find it by.
        let mut unspaced = self.found.iter().filter(unspaced);
        let ends_with_its_verb =
            || pattern!(r"[\p{Hiragana}\p{Hangul}]").is_match(&self.folded[self.span.clone()]);
        let first = unspaced.next();
        let unspaced = unspaced
            .next_back()
            .filter(|_| ends_with_its_verb())
            .or(first);
        self.verbs_from(|word| {
            let can_stand_here =
                self.opens(word) || unspaced.is_some_and(|verb| verb.range == word.range);
            can_stand_here && (!self.is(word, Meaning::MostlyANoun) || self.takes_an_object(word))
        })
    }

    /// The verbs of a tool's name. "post" is the verb of `post_reply`, and not of `blog_post_stats`. In `blog_post` it
    /// is the verb if the description agrees. `opening` has the verbs that open the description.
    pub fn verbs_of_name(&self, opening: &[&Word]) -> Vec<&'f Word> {
        let is_sure = |word: &Word| {
            !self.is(word, Meaning::AlsoANoun)
                && !self.is(word, Meaning::MostlyANoun)
                && !self.is_plural(word)
        };
        let has_a_sure_verb = self.found.iter().any(|it| is_verb(it) && is_sure(it));
        self.verbs_from(|word| {
            let is_confirmed = opening.iter().any(|verb| verb.meaning == word.meaning);
            let is_first = word.range.start == self.span.start;
            let stands_like_a_verb = (is_first || word.range.end == self.span.end)
                && !self.is(word, Meaning::MostlyANoun);
            let is_unopposed = opening.is_empty() && !has_a_sure_verb;
            is_sure(word)
                || (!self.is_plural(word) && (is_confirmed || (stands_like_a_verb && is_unopposed)))
        })
    }

    /// The first verb that `can_govern` accepts, once for each list that has it, and the verbs that are joined to it.
    fn verbs_from(&self, can_govern: impl Fn(&Word) -> bool) -> Vec<&'f Word> {
        let mut verbs: Vec<&Word> = Vec::new();
        for word in self.found.iter().filter(|it| is_verb(it)) {
            let governs = match verbs.last() {
                None => can_govern(word),
                Some(last) => last.range == word.range || self.are_joined(last, word),
            };
            if governs {
                verbs.push(word);
            }
        }
        verbs
    }

    fn are_joined(&self, first: &Word, second: &Word) -> bool {
        let Some(between) = self.folded.get(first.range.end..second.range.start) else {
            return false;
        };
        let joiner = between.trim_matches([' ', ',', '/']);
        let is_the_joiner = |it: &Word| it.meaning == Meaning::Joiner && self.text(it) == joiner;
        (joiner.is_empty() && between != " ") || self.found.iter().any(is_the_joiner)
    }

    fn opens(&self, word: &Word) -> bool {
        let before = &self.folded[self.span.start..word.range.start];
        let trimmed = before.trim_end_matches([' ', '*']);
        let ends_a_label = trimmed.ends_with([':', '—', '–', '.']) && trimmed != before;
        let leads_in = |it: &Word| {
            it.meaning == Meaning::BeforeAVerb && it.range.end == self.span.start + trimmed.len()
        };
        (!before.contains(char::is_alphabetic) && !self.text(word).starts_with(words::is_unspaced))
            || (before.len() <= LONGEST_LABEL && (ends_a_label || self.found.iter().any(leads_in)))
    }

    fn takes_an_object(&self, word: &Word) -> bool {
        let follows = |it: &Word| it.range.start == word.range.end + 1;
        (self.found.iter()).any(|it| it.meaning == Meaning::AfterAVerb && follows(it))
    }

    fn is(&self, word: &Word, meaning: Meaning) -> bool {
        (self.found.iter()).any(|it| it.meaning == meaning && it.range == word.range)
    }

    fn is_plural(&self, word: &Word) -> bool {
        self.text(word).ends_with('s') && !self.text(word).ends_with("ss")
    }

    fn text(&self, word: &Word) -> &str {
        &self.folded[word.range.clone()]
    }
}

fn is_verb(word: &Word) -> bool {
    matches!(word.meaning, Meaning::Verb(_))
}
