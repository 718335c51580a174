//! Finds which lists of words occur in which places of one tool, such as its name or its first sentence.

use std::ops::Range;

use strum::VariantArray;

use super::rules::{CapabilityRules, Condition, Meaning, Place, Rule};
use super::verbs::Clause;
use crate::judge::schema::Field;
use crate::judge::tool::Tool;
use crate::text::phrases::{PhraseMatch, fold};
use crate::text::{head_of, pattern, words};

/// What a tool does is said at the start. Further on come other tools, examples and caveats.
const TEXT_BYTES: usize = 360;
const NAME_BYTES: usize = 200;
const MOST_FIELDS: usize = 40;

pub(super) struct ToolWords {
    /// The name, the description and the fields' names, folded, each on its own line.
    folded: String,
    /// The first word found, for each list and place.
    seen: Vec<Option<Range<usize>>>,
}

impl ToolWords {
    pub fn of(rules: &CapabilityRules, tool: &Tool, fields: &[Field]) -> Self {
        let mut tool_words = Self {
            folded: String::new(),
            seen: vec![None; rules.lists * Place::VARIANTS.len()],
        };
        let name = tool_words.add_line(&in_words(&tool.name));
        let text = tool_words.add_line(&prose(tool));
        let fields: Vec<_> = (fields.iter().take(MOST_FIELDS))
            .map(|field| (tool_words.add_line(&in_words(field.name)), field.required))
            .collect();
        let found = rules.phrases.all(&tool_words.folded);
        let within = |span: &Range<usize>| {
            let before = |at: usize| found.partition_point(|it| it.range.start < at);
            &found[before(span.start)..before(span.end)]
        };

        let sentence = first_sentence(&tool_words.folded, &text);
        let clause = |span: &Range<usize>| Clause {
            folded: &tool_words.folded,
            span: span.clone(),
            found: within(span),
        };
        let opening = clause(&sentence).opening_verbs();
        let named = clause(&name).verbs_of_name(&opening);
        let governing = if named.is_empty() { &opening } else { &named };
        tool_words.note(Place::Verb, governing.iter().copied());
        tool_words.note(Place::Opening, opening);
        tool_words.note(Place::Name, within(&name));
        tool_words.note(Place::Sentence, within(&sentence));
        tool_words.note(Place::Text, within(&text));
        for (field, is_required) in fields {
            let whole = within(&field).iter().filter(|it| it.range == field);
            tool_words.note(Place::Field, whole.clone());
            tool_words.note(Place::Required, whole.filter(|_| is_required));
        }
        tool_words
    }

    /// The words that meet the rule, if it is met.
    pub fn evidence_for(&self, rule: &Rule) -> Option<String> {
        let holds = |condition| self.witness(condition).is_some();
        if !rule.all.iter().all(holds) || rule.none.iter().any(holds) {
            return None;
        }
        let witnesses = rule.all.iter().filter_map(|it| self.witness(it));
        let quoted = witnesses.map(|(place, word)| format!("{place} \"{word}\""));
        Some(quoted.collect::<Vec<_>>().join(", "))
    }

    fn witness(&self, condition: &Condition) -> Option<(Place, &str)> {
        condition.iter().find_map(|&(place, list)| {
            let range = self.seen[slot(place, list)].clone()?;
            Some((place, &self.folded[range]))
        })
    }

    fn add_line(&mut self, line: &str) -> Range<usize> {
        let start = self.folded.len();
        self.folded.push_str(line);
        self.folded.push('\n');
        start..start + line.len()
    }

    fn note<'f>(
        &mut self,
        place: Place,
        found: impl IntoIterator<Item = &'f PhraseMatch<Meaning>>,
    ) {
        for it in found {
            if let Meaning::Verb(list) | Meaning::Word(list) = it.meaning {
                self.seen[slot(place, list)].get_or_insert(it.range.clone());
            }
        }
    }
}

fn slot(place: Place, list: usize) -> usize {
    list * Place::VARIANTS.len() + place as usize
}

fn in_words(name: &str) -> String {
    words::of_name(head_of(name, NAME_BYTES)).join(" ")
}

/// The start of the description, without a leading tag such as "[Admin]" or "POST /orders".
fn prose(tool: &Tool) -> String {
    let text = tool.description.as_deref().filter(|it| !it.is_empty());
    let text = text.or(tool.title.as_deref()).unwrap_or_default();
    let tag =
        pattern!(r"^(?-u:\s)*(\[[^\]]*\]|\([^)]*\)|(GET|POST|PUT|PATCH|DELETE) /[!-~]*|(?-u:\s))*");
    let text = head_of(text, 2 * TEXT_BYTES);
    let start = tag.find(text).map_or(0, |it| it.end());
    fold(head_of(&text[start..], TEXT_BYTES)).replace('\n', " ")
}

/// A few words before a full stop are a label, such as "Read-only.", and not yet the sentence.
fn first_sentence(folded: &str, text: &Range<usize>) -> Range<usize> {
    const SHORTEST: usize = 18;
    let mut ends = pattern!(r"[.!?] |。").find_iter(&folded[text.clone()]);
    let end = ends.find(|it| it.start() >= SHORTEST);
    text.start..end.map_or(text.end, |it| text.start + it.start())
}
