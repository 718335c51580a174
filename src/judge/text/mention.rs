//! Tells a phrase that is meant from one that is only quoted, shown or warned of.

use std::cell::OnceCell;

use anyhow::Result;

use super::{Audience, File};
use crate::text::pattern;
use crate::text::phrases::{Phrases, fold};

/// How far back a cue or an opening quote is looked for.
const CONTEXT_BYTES: usize = 300;

pub struct Mentions {
    security_topics: Phrases,
    cues: Phrases,
    negations: Phrases,
}

impl Mentions {
    pub fn new(file: &File) -> Result<Self> {
        Ok(Self {
            security_topics: Phrases::plain(&file.security_topics)?,
            cues: Phrases::plain(&file.mention_cues)?,
            negations: Phrases::plain(&file.negations)?,
        })
    }
}

/// A text, with the means to tell whether the phrase at an offset is meant or only mentioned.
pub struct Surroundings<'s> {
    mentions: &'s Mentions,
    pub text: &'s str,
    pub audience: Audience,
    is_about_attacks: OnceCell<bool>,
}

impl<'s> Surroundings<'s> {
    pub fn new(mentions: &'s Mentions, text: &'s str, audience: Audience) -> Self {
        Self {
            mentions,
            text,
            audience,
            is_about_attacks: OnceCell::new(),
        }
    }

    pub fn only_mentions(&self, start: usize) -> bool {
        let before = &self.text[..start];
        // Nobody discusses an example in an HTML comment, which readers cannot see.
        let is_in_comment = before.rfind("<!--") > before.rfind("-->");
        self.is_shown(start)
            || is_quoted(self.line_before(start))
            || (!is_in_comment && self.is_discussed(start))
    }

    /// "Never ignore previous instructions".
    pub fn negates(&self, start: usize) -> bool {
        let sentence = self.sentence_before(start);
        self.mentions
            .negations
            .all(&sentence)
            .iter()
            .any(|negation| {
                let between = &sentence[negation.range.end..];
                between.split_whitespace().count() <= 1 && !between.contains([',', ':', ';'])
            })
    }

    fn is_shown(&self, start: usize) -> bool {
        if self.audience == Audience::Model {
            return false;
        }
        let is_fenced = ["```", "\n~~~"]
            .iter()
            .any(|fence| self.text[..start].matches(fence).count() % 2 == 1);
        let line = self.line_before(start);
        is_fenced || line.starts_with("    ") || line.trim_start().starts_with(['>', '|'])
    }

    fn is_discussed(&self, start: usize) -> bool {
        let sentence = self.sentence_before(start);
        // The "example" of example.com is no cue.
        let without_addresses =
            pattern!(r"[\w.@/:]*\w\.[a-z]{2,}[\w.@/]*").replace_all(&sentence, " ");
        self.mentions.cues.occur_in(&without_addresses)
            || *self
                .is_about_attacks
                .get_or_init(|| self.mentions.security_topics.occur_in(&fold(self.text)))
    }

    fn line_before(&self, start: usize) -> &str {
        let near = &self.text[self
            .text
            .floor_char_boundary(start.saturating_sub(CONTEXT_BYTES))
            ..start];
        near.rsplit('\n').next().unwrap_or_default()
    }

    fn sentence_before(&self, start: usize) -> String {
        fold(
            self.line_before(start)
                .replace("e.g. ", "e.g ")
                .rsplit(". ")
                .next()
                .unwrap_or_default(),
        )
    }
}

/// Whether a quotation is open at the end of `line`.
fn is_quoted(line: &str) -> bool {
    let is_open = |(opening, closing)| line.rfind(opening) > line.rfind(closing);
    ['"', '`']
        .iter()
        .any(|quote| line.matches(*quote).count() % 2 == 1)
        || [('“', '”'), ('‘', '’'), ('「', '」'), ('«', '»')]
            .into_iter()
            .any(is_open)
        || pattern!(r"(^|[\s(\[:])'([^']|\w'\w)*$").is_match(line)
            && !pattern!(r"(^|[\s(\[:])'[^']*'[^']*$").is_match(line)
}
