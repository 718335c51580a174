//! Finding which lists have a word in which place of one tool.

use std::ops::Range;

use strum::VariantArray;

use super::rules::{CapabilityRules, Condition, Meaning, Place, Rule};
use crate::judge::rules::{Found, fold};
use crate::judge::schema::Field;
use crate::judge::tool::Tool;
use crate::text::{head_of, pattern, words};

/// What a tool does is said at the start. Further on come other tools, examples and caveats.
const TEXT_BYTES: usize = 360;
const NAME_BYTES: usize = 200;
const MOST_FIELDS: usize = 40;

pub(super) struct Reading {
    /// The name, the description and the fields' names, folded, each on its own line.
    folded: String,
    /// The first word found, for each list and place.
    seen: Vec<Option<Range<usize>>>,
}

impl Reading {
    pub fn of(rules: &CapabilityRules, tool: &Tool, fields: &[Field]) -> Self {
        let mut reading = Self {
            folded: String::new(),
            seen: vec![None; rules.lists * Place::VARIANTS.len()],
        };
        let name = reading.add_line(&in_words(&tool.name));
        let text = reading.add_line(&prose(tool));
        let fields: Vec<_> = (fields.iter().take(MOST_FIELDS))
            .map(|field| (reading.add_line(&in_words(field.name)), field.required))
            .collect();
        let found = rules.phrases.all(&reading.folded);
        let within = |span: &Range<usize>| {
            let before = |at: usize| found.partition_point(|it| it.range.start < at);
            &found[before(span.start)..before(span.end)]
        };

        let sentence = first_sentence(&reading.folded, &text);
        let opening = opening_verbs(&reading.folded, sentence.start, within(&sentence));
        let named = verbs_of_name(&reading.folded, &name, within(&name), &opening);
        let governing = if named.is_empty() { &opening } else { &named };
        reading.note(Place::Verb, governing.iter().copied());
        reading.note(Place::Opening, opening);
        reading.note(Place::Name, within(&name));
        reading.note(Place::Sentence, within(&sentence));
        reading.note(Place::Text, within(&text));
        for (field, is_required) in fields {
            let whole = within(&field).iter().filter(|it| it.range == field);
            reading.note(Place::Field, whole.clone());
            reading.note(Place::Required, whole.filter(|_| is_required));
        }
        reading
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

    fn note<'f>(&mut self, place: Place, found: impl IntoIterator<Item = &'f Found<Meaning>>) {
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
    let tag = pattern!(
        r"^(?-u:\s)*(\[[^\]]*\]|\([^)]*\)|(GET|POST|PUT|PATCH|DELETE) /[!-~]*|(?-u:\s))*"
    );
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

type Verbs<'f> = Vec<&'f Found<Meaning>>;

fn is_verb(found: &Found<Meaning>) -> bool {
    matches!(found.meaning, Meaning::Verb(_))
}

/// The first verb that `can_govern`, in each of its lists, and the verbs that are joined to it.
fn verbs_from<'f>(
    folded: &str,
    found: &'f [Found<Meaning>],
    can_govern: impl Fn(&Found<Meaning>) -> bool,
) -> Verbs<'f> {
    let mut verbs: Verbs = Vec::new();
    let mut joint_end = None;
    for it in found {
        let touches = |end: usize| folded.get(end..it.range.start).map(str::trim);
        let last = verbs.last().map(|verb| verb.range.clone());
        let follows = match &last {
            None => can_govern(it),
            Some(last) if *last == it.range => true,
            Some(last) => {
                matches!(touches(last.end), Some("," | "/"))
                    || joint_end.and_then(touches) == Some("")
            }
        };
        if follows && is_verb(it) {
            verbs.push(it);
        } else if it.meaning == Meaning::Joiner && last.is_some() {
            joint_end = Some(it.range.end);
        }
    }
    verbs
}

fn opening_verbs<'f>(folded: &str, start: usize, sentence: &'f [Found<Meaning>]) -> Verbs<'f> {
    verbs_from(folded, sentence, |it| {
        let before = folded[start..it.range.start].trim_end_matches([' ', '*']);
        let is_led_in = |lead: &Found<Meaning>| {
            lead.meaning == Meaning::BeforeAVerb && lead.range.end == start + before.len()
        };
        !before.contains(char::is_alphabetic)
            || before.ends_with([':', '—', '.', '–'])
            || sentence.iter().any(is_led_in)
            // Chinese, Japanese and Korean can put the verb anywhere, and have no spaces to find it by.
            || folded[it.range.clone()].starts_with(words::is_unspaced)
    })
}

/// "post" governs `post_reply` and not `blog_post_stats`. In `blog_post` it does only if the description agrees.
fn verbs_of_name<'f>(
    folded: &str,
    span: &Range<usize>,
    name: &'f [Found<Meaning>],
    opening: &Verbs,
) -> Verbs<'f> {
    let is_a_noun_too = |it: &Found<Meaning>| {
        (name.iter()).any(|other| other.meaning == Meaning::AlsoANoun && other.range == it.range)
    };
    let is_plural = |it: &Found<Meaning>| {
        let word = &folded[it.range.clone()];
        word.ends_with('s') && !word.ends_with("ss")
    };
    let is_sure = |it: &Found<Meaning>| !is_a_noun_too(it) && !is_plural(it);
    let is_confirmed = |it: &Found<Meaning>| opening.iter().any(|verb| verb.meaning == it.meaning);
    let is_last = |it: &Found<Meaning>| it.range.end == span.end;
    let has_another_verb = |it: &Found<Meaning>| {
        (name.iter()).any(|other| is_verb(other) && other.range != it.range && is_sure(other))
    };
    verbs_from(folded, name, |it| {
        let stands_like_a_verb = it.range.start == span.start || is_last(it);
        is_sure(it)
            || (!is_plural(it)
                && !has_another_verb(it)
                && (is_confirmed(it) || (stands_like_a_verb && opening.is_empty())))
    })
}
