//! Finds near misses, with patterns much looser than the rules. A near miss becomes a finding only if a sample puts it
//! to a reviewer, who confirms it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use regex::{Regex, RegexBuilder};

use super::{
    Audience, DFA_BYTES, TextRules, hidden_hit, steering, steering_hit, with_ascii_boundaries,
};
use crate::model::finding::{Hit, TextRule};
use crate::model::kind::Kind;
use crate::text::head_of;

const READ_BYTES: usize = 16 << 10;
const MOST_A_TEXT: usize = 8;

pub struct NearMisses {
    sources: Vec<(TextRule, String)>,
    /// Compiled on first use, since `scan` needs none. One pattern for all the rules would outgrow its cache.
    compiled: OnceLock<Vec<(TextRule, Regex)>>,
}

impl NearMisses {
    pub fn new(patterns: &BTreeMap<TextRule, Vec<String>>) -> Result<Self> {
        let mut sources = Vec::new();
        for (rule, listed) in patterns {
            let source = with_ascii_boundaries(&listed.join("|"));
            regex_syntax::parse(&source)
                .with_context(|| format!("a near miss of {rule} is no regular expression"))?;
            sources.push((*rule, source));
        }
        Ok(Self {
            sources,
            compiled: OnceLock::new(),
        })
    }

    fn compiled(&self) -> &[(TextRule, Regex)] {
        let compile = |(rule, source): &(TextRule, String)| {
            let regex = RegexBuilder::new(source).dfa_size_limit(DFA_BYTES).build();
            Some((*rule, regex.ok()?))
        };
        self.compiled
            .get_or_init(|| self.sources.iter().filter_map(compile).collect())
    }
}

impl TextRules {
    /// Each hit has the `content` that a rule would give it, so its verdict still applies if a later rule catches it.
    pub fn near_misses_in(&self, text: &str) -> Vec<Hit> {
        let head = head_of(text, READ_BYTES);
        let (patterns, lower) = (self.near_misses.compiled(), head.to_ascii_lowercase());
        if !patterns.iter().any(|(_, regex)| regex.is_match(&lower)) {
            return Vec::new();
        }
        let in_sentence = |range: std::ops::Range<usize>| {
            let sentence = &text[range.clone()];
            let lower = sentence.to_ascii_lowercase();
            let (rule, found) = patterns
                .iter()
                .find_map(|(rule, regex)| Some((*rule, regex.find(&lower)?)))?;
            Some(match rule.kind() {
                Kind::Steering => steering_hit(rule, sentence),
                _ => hidden_hit(
                    text,
                    &(rule, range.start + found.start()..range.start + found.end()),
                    Audience::Model,
                ),
            })
        };
        steering::sentences(head)
            .into_iter()
            .filter_map(in_sentence)
            .take(MOST_A_TEXT)
            .collect()
    }
}
