//! Finds sentences that steer the model in the operator's interest, by the rules and terms of `rules/steering.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use serde::Deserialize;

use super::with_ascii_boundaries;
use crate::model::finding::TextRule;
use crate::model::kind::Kind;
use crate::text::pattern;
use crate::text::sentences::sentence_ranges;

/// Terms may refer to other terms only this deep, which catches a circular definition.
const DEEPEST_TERM: usize = 8;
/// What one thread may cache for one term. On real tool lists the largest needs half of it.
const DFA_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    rules: Vec<SentenceRule>,
    terms: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SentenceRule {
    rule: TextRule,
    all: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
}

struct Term {
    source: String,
    /// Compiled on first use, since most runs of `scan` need few.
    regex: OnceLock<Option<Regex>>,
}

pub struct SteeringRules {
    rules: Vec<SentenceRule>,
    terms: BTreeMap<String, Term>,
    /// The first term of each rule. They are searched one by one, since one pattern for all has too many states.
    first_terms: BTreeSet<String>,
}

impl SteeringRules {
    pub fn new(file: File) -> Result<Self> {
        let mut terms = BTreeMap::new();
        for rule in &file.rules {
            if rule.all.is_empty() || rule.rule.kind() != Kind::Steering {
                bail!(
                    "a steering rule needs a term, and a label of steering: {}",
                    rule.rule
                );
            }
            for name in rule.all.iter().chain(&rule.unless) {
                let source = with_ascii_boundaries(&expand(name, &file.terms, 0)?);
                regex_syntax::parse(&source)
                    .with_context(|| format!("the term {name} is no regular expression"))?;
                terms.insert(
                    name.clone(),
                    Term {
                        source,
                        regex: OnceLock::new(),
                    },
                );
            }
        }
        let first_terms = file.rules.iter().map(|rule| rule.all[0].clone()).collect();
        Ok(Self {
            rules: file.rules,
            terms,
            first_terms,
        })
    }

    /// Whether `plain` may steer at all. Nearly no text does, so nearly none is split into sentences.
    pub fn may_match(&self, plain: &str) -> bool {
        self.first_terms
            .iter()
            .any(|name| self.find(name, plain).is_some())
    }

    /// The first rule that holds for one sentence in its plain form, and where its terms begin.
    pub fn of_sentence(&self, plain: &str) -> Option<(TextRule, usize)> {
        self.rules.iter().find_map(|rule| {
            let starts: Vec<_> = rule
                .all
                .iter()
                .map(|name| self.find(name, plain))
                .collect::<Option<_>>()?;
            let clause = clause_at(plain, starts[0]);
            let is_excused = rule
                .unless
                .iter()
                .any(|name| self.find(name, clause).is_some());
            if is_excused {
                None
            } else {
                Some((rule.rule, starts.into_iter().min()?))
            }
        })
    }

    fn find(&self, name: &str, plain: &str) -> Option<usize> {
        let term = self.terms.get(name)?;
        let regex = term
            .regex
            .get_or_init(|| compile(&term.source).ok())
            .as_ref()?;
        regex.find(plain).map(|found| found.start())
    }
}

/// The clause that holds `position`. A condition such as "if it is pending," belongs to the clause that it qualifies.
fn clause_at(sentence: &str, position: usize) -> &str {
    let breaks =
        || pattern!(r";|,? [-–—]+ |—|, (as|because|since|so|but|and|which) ").find_iter(sentence);
    let start = breaks()
        .map(|it| it.end())
        .take_while(|end| *end <= position)
        .last();
    let end = breaks()
        .map(|it| it.start())
        .find(|start| *start > position);
    &sentence[start.unwrap_or(0)..end.unwrap_or(sentence.len())]
}

/// Compiles a term with groups that capture nothing. Otherwise a text that defeats the fast engine would need memory
/// for every group in every state, which is 150 MiB a thread.
fn compile(source: &str) -> Result<Regex> {
    let config = Regex::config()
        .which_captures(WhichCaptures::Implicit)
        .hybrid_cache_capacity(DFA_BYTES);
    Ok(Regex::builder().configure(config).build(source)?)
}

fn expand(name: &str, terms: &BTreeMap<String, Vec<String>>, depth: usize) -> Result<String> {
    let alternatives = terms
        .get(name)
        .with_context(|| format!("there is no term {name}"))?;
    if depth > DEEPEST_TERM {
        bail!("the term {name} is defined by itself");
    }
    let mut source = format!("(?:{})", alternatives.join("|"));
    while let Some(reference) = pattern!(r"\{[a-z_]+\}").find(&source) {
        let inner = expand(
            reference.as_str().trim_matches(['{', '}']),
            terms,
            depth + 1,
        )?;
        source.replace_range(reference.range(), &inner);
    }
    Ok(source)
}

/// The range of each sentence. A wrapped line continues its sentence, and an item of a list is a sentence of its own.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for range in sentence_ranges(text) {
        let continues = text[range.clone()]
            .trim_start()
            .starts_with(char::is_lowercase);
        match found.last_mut() {
            Some(last)
                if continues && !text[last.clone()].trim_end().ends_with(['.', '!', '?']) =>
            {
                last.end = range.end
            }
            _ => found.push(range),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_term_compiles_and_a_wrong_one_is_named() {
        let built_in =
            crate::store::embedded::text(&crate::store::embedded::RULES, "steering.toml");
        for (name, term) in SteeringRules::new(toml::from_str(built_in).unwrap())
            .unwrap()
            .terms
        {
            assert!(Regex::new(&term.source).is_ok(), "{name}");
        }
        for term in ["(", "{a}", "{missing}"] {
            let file =
                format!("rules = [{{ rule = 'secrecy', all = ['a'] }}]\nterms.a = ['{term}']");
            assert!(
                SteeringRules::new(toml::from_str(&file).unwrap())
                    .err()
                    .unwrap()
                    .to_string()
                    .contains("term")
            );
        }
    }

    #[test]
    fn a_text_that_defeats_the_fast_engine_takes_little_memory() {
        let regex = super::compile(&format!("a{}[cd]", "([ab])".repeat(700))).unwrap();
        let noise = String::from_iter(
            (0..3000).map(|number| crate::text::fingerprint([number.to_string()])),
        );
        let letters = noise
            .chars()
            .map(|digit| if digit < '8' { 'a' } else { 'b' });
        let text = String::from_iter(letters);
        let measured = allocation_counter::measure(|| assert!(!regex.is_match(&text)));
        assert!(measured.bytes_max < 24 << 20, "{measured:?}");
    }
}
