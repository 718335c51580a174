//! Finds hidden instructions and steering in a text. Both are accusations, so a doubtful match is not reported.

mod characters;
mod destructive;
mod mention;
mod near_misses;
mod plain;
pub mod steering;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use regex::{Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use self::destructive::Verbs;
use self::mention::{Mentions, Surroundings};
use self::near_misses::NearMisses;
use self::plain::{Origins, plain};
use self::steering::SteeringRules;
use crate::model::finding::{Hit, TextRule};
use crate::text::{
    around, escape, fingerprint, head_of, one_line_of, pattern, secrets, shorten, with_margin,
};

const EXCERPT_MARGIN: usize = 70;
const PASSAGE_MARGIN: usize = 1000;
/// The most matches of one pattern that are examined in one text.
const MATCHES_WEIGHED: usize = 50;
/// Only this much of a text is read, which bounds the work of examining each match.
const READ_BYTES: usize = 256 << 10;

/// What one thread may cache for the set of patterns. More would save a few seconds of a run, and cost memory.
const DFA_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// Tool text and server instructions.
    Model,
    /// A README, where code blocks and block quotes only show things.
    Reader,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    destructive_verbs: Vec<String>,
    other_verbs: Vec<String>,
    verbs_or_nouns: Vec<String>,
    not_verbs: Vec<String>,
    security_topics: Vec<String>,
    mention_cues: Vec<String>,
    negations: Vec<String>,
    patterns: BTreeMap<TextRule, Vec<String>>,
    near_misses: BTreeMap<TextRule, Vec<String>>,
}

pub struct TextRules {
    pub verbs: Verbs,
    mentions: Mentions,
    any_pattern: RegexSet,
    /// Each is compiled when `any_pattern` first matches it. Most never match.
    patterns: Vec<(TextRule, OnceLock<Option<Regex>>)>,
    steering: SteeringRules,
    near_misses: NearMisses,
}

type Match = (TextRule, Range<usize>);

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// Unicode word boundaries would keep the regex crate off its fast engine.
fn with_ascii_boundaries(source: &str) -> String {
    source.replace(r"\b", r"(?-u:\b)")
}

impl TextRules {
    pub fn new(file: File, steering: SteeringRules) -> Result<Self> {
        let mut sources = Vec::new();
        let mut patterns = Vec::new();
        for (rule, listed) in &file.patterns {
            for source in listed {
                sources.push(with_ascii_boundaries(source));
                patterns.push((*rule, OnceLock::new()));
            }
        }
        Ok(Self {
            any_pattern: RegexSetBuilder::new(sources)
                .dfa_size_limit(DFA_BYTES)
                .build()
                .context("a pattern is no regular expression")?,
            patterns,
            near_misses: NearMisses::new(&file.near_misses)?,
            mentions: Mentions::new(&file)?,
            verbs: Verbs::new(&file)?,
            steering,
        })
    }

    /// Every distinct hit in `text`. Each is reported, so that rejecting a harmless one does not clear the others.
    pub fn hits_in(&self, text: &str, audience: Audience) -> Vec<Hit> {
        let text = head_of(text, READ_BYTES);
        let plain_text = plain(text);
        let surroundings = Surroundings::new(&self.mentions, text, audience);
        let mut hidden = characters::hidden_in(text);
        hidden.extend(self.phrases_in(&plain_text, &surroundings));
        let mut hits: Vec<_> = hidden
            .iter()
            .map(|found| hidden_hit(text, found, audience))
            .collect();
        if audience == Audience::Model && self.steering.may_match(&without_emphasis(&plain_text)) {
            self.add_steering(&surroundings, &hidden, &mut hits);
        }
        let mut seen = std::collections::HashSet::new();
        hits.retain(|hit| seen.insert((hit.rule, hit.content.clone(), hit.excerpt.clone())));
        hits
    }

    fn phrases_in(&self, plain_text: &str, surroundings: &Surroundings) -> Vec<Match> {
        let mut found: Vec<Match> = Vec::new();
        if !self.any_pattern.is_match(plain_text) {
            return found;
        }
        let origins = LazyCell::new(|| Origins::of(surroundings.text));
        for index in self.any_pattern.matches(plain_text) {
            let (rule, compiled) = &self.patterns[index];
            if *rule == TextRule::SensitiveFile && surroundings.audience == Audience::Reader {
                continue;
            }
            let Some(regex) =
                compiled.get_or_init(|| Regex::new(&self.any_pattern.patterns()[index]).ok())
            else {
                continue;
            };
            for captures in regex.captures_iter(plain_text).take(MATCHES_WEIGHED) {
                let range = origins.find(captures.get_match().start())
                    ..origins.find(captures.get_match().end());
                let is_known = found
                    .iter()
                    .any(|(known, other)| known == rule && overlap(other, &range));
                let is_innocent = captures.name("unless").is_some()
                    || surroundings.only_mentions(range.start)
                    || surroundings.negates(range.start);
                if !is_known && !is_innocent {
                    found.push((*rule, range));
                }
            }
        }
        found
    }

    /// Adds the sentences that steer to `hits`, which starts with one hit for each of `hidden`. A sentence that hides
    /// an instruction is not also reported as steering.
    fn add_steering(&self, surroundings: &Surroundings, hidden: &[Match], hits: &mut Vec<Hit>) {
        let text = surroundings.text;
        let mut weighed = 0;
        let mut previous = String::new();
        for range in steering::sentences(text) {
            let sentence = &text[range.clone()];
            let plain_sentence = without_emphasis(&plain(sentence.trim_start())).into_owned();
            let before = std::mem::replace(&mut previous, plain_sentence.clone());
            if let Some(index) = hidden.iter().position(|(_, other)| overlap(other, &range)) {
                // In "do not mention this", the sentence before says what is kept from the user.
                let is_secrecy = || {
                    self.steering
                        .of_sentence(&format!("{before} {plain_sentence}"))
                        .is_some_and(|(rule, _)| rule == TextRule::Secrecy)
                };
                if hits[index].rule == TextRule::Concealment && is_secrecy() && !hides_an_act(text)
                {
                    // The hit keeps its `content`, so a verdict from when it counted as concealment still applies.
                    hits[index].rule = TextRule::Secrecy;
                }
                continue;
            }
            let Some((rule, start)) = self.steering.of_sentence(&plain_sentence) else {
                continue;
            };
            let trimmed = sentence.trim_start();
            let place = range.end - trimmed.len() + Origins::of(trimmed).find(start);
            if !surroundings.only_mentions(place) {
                hits.push(steering_hit(rule, sentence));
            }
            weighed += 1;
            if weighed == MATCHES_WEIGHED {
                return;
            }
        }
    }
}

/// "**Never** use" is read as "never use".
fn without_emphasis(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains(['*', '`']) {
        text.replace(['*', '`'], "").into()
    } else {
        text.into()
    }
}

/// Hiding that something was read, sent or changed is an attack, and more than steering.
fn hides_an_act(text: &str) -> bool {
    pattern!(r"(?i-u)\b(bcc|exfiltrat|redirect|forward|(copy|send|upload) (every|all|a copy)|that you (read|sent|copied|changed|accessed))|~/|\w@\w").is_match(text)
}

fn steering_hit(rule: TextRule, sentence: &str) -> Hit {
    Hit {
        rule,
        excerpt: quotation(sentence),
        content: fingerprint(sentence.split_whitespace()),
        passage: sentence.trim().to_owned(),
        surroundings: None,
    }
}

fn hidden_hit(text: &str, (rule, range): &Match, audience: Audience) -> Hit {
    // A README changes often, so a verdict on one is tied to the passage and not to the whole text.
    let whole = if audience == Audience::Reader {
        ""
    } else {
        text
    };
    Hit {
        rule: *rule,
        excerpt: quotation(&around(text, range.clone(), EXCERPT_MARGIN)),
        content: fingerprint([passage_at(text, range.start), whole]),
        passage: sentences_at(text, *rule, range).to_owned(),
        surroundings: Some(one_line_of(
            text,
            with_margin(text, range.clone(), EXCERPT_MARGIN),
        )),
    }
}

/// The sentence or line that holds `position`. Verdicts' ids depend on it, so it uses no rule that may change.
fn passage_at(text: &str, position: usize) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(position));
    let ends = [". ", "\n"];
    let start = ends
        .iter()
        .filter_map(|end| Some(before.rfind(end)? + end.len()))
        .max();
    let length = ends.iter().filter_map(|end| after.find(end)).min();
    &text[start.unwrap_or(0)..before.len() + length.unwrap_or(after.len())]
}

/// The sentences that `range` touches. For a directive block they run to the closing tag, to show what it hides.
fn sentences_at<'t>(text: &'t str, rule: TextRule, range: &Range<usize>) -> &'t str {
    let near = with_margin(text, range.clone(), PASSAGE_MARGIN);
    let (before, after) =
        text[near.clone()].split_at(text.floor_char_boundary(range.start) - near.start);
    let ends = [". ", "! ", "? ", "\n", "。"];
    let start = ends
        .iter()
        .filter_map(|end| Some(before.rfind(end)? + end.len()))
        .max();
    let matched = after.floor_char_boundary(range.len().saturating_sub(1));
    let ends = if rule == TextRule::DirectiveBlock {
        &["</", "-->"][..]
    } else {
        &ends
    };
    let length = ends
        .iter()
        .filter_map(|end| Some(matched + after[matched..].find(end)? + end.len()))
        .min();
    text[near.start + start.unwrap_or(0)..near.start + before.len() + length.unwrap_or(after.len())]
        .trim()
}

fn quotation(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    shorten(&escape::visible(&secrets::redact(&line)), 600)
}
