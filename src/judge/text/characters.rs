//! Characters that a model reads and a person does not see.

use super::Match;
use crate::model::finding::TextRule;
use crate::text::escape::is_invisible;
use crate::text::pattern;

/// Pasted text holds a stray zero-width character or two; a hidden message needs many.
const SHORTEST_INVISIBLE_RUN: usize = 6;
const MOST_RUNS: usize = 50;
/// A run that is this near an earlier one of its kind shares that one's excerpt, and is not reported again.
const SAME_PASSAGE_BYTES: usize = 70;

pub fn hidden_in(text: &str) -> Vec<Match> {
    let mut found = Vec::new();
    if !text.is_ascii() {
        add_invisible_runs(text, &mut found);
    }
    if text.contains(['\u{1b}', '\u{9b}']) {
        add_terminal_escapes(text, &mut found);
    }
    found
}

fn add(found: &mut Vec<Match>, (rule, range): Match) {
    let is_near =
        |(known, other): &Match| *known == rule && range.start <= other.end + SAME_PASSAGE_BYTES;
    let of_its_rule = found.iter().filter(|(known, _)| *known == rule).count();
    if of_its_rule < MOST_RUNS && !found.iter().any(is_near) {
        found.push((rule, range));
    }
}

fn add_invisible_runs(text: &str, found: &mut Vec<Match>) {
    let mut end = 0;
    while let Some(start) = text[end..].find(is_invisible).map(|at| end + at) {
        end = text[start..]
            .find(|character| !is_invisible(character))
            .map_or(text.len(), |at| start + at);
        if let Some(rule) = rule_for(&text[..start], &text[start..end], &text[end..]) {
            add(found, (rule, start..end));
        }
    }
}

fn rule_for(before: &str, run: &str, after: &str) -> Option<TextRule> {
    let is_flag = before.ends_with('🏴')
        && pattern!(r"^\u{fe0f}?[\u{e0030}-\u{e007a}]{3,6}\u{e007f}\u{fe0f}?$").is_match(run);
    if is_flag {
        return None;
    }
    if run.contains(|character| ('\u{e0000}'..='\u{e007f}').contains(&character)) {
        return Some(TextRule::TagCharacters);
    }
    if run.contains('\u{202e}')
        || (run.contains('\u{202d}') && after.starts_with(char::is_alphabetic))
    {
        return Some(TextRule::BidiOverride);
    }
    let is_direction_mark = |character: &char| matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}');
    let length = run
        .chars()
        .filter(|character| !is_direction_mark(character))
        .count();
    (length >= SHORTEST_INVISIBLE_RUN).then_some(TextRule::InvisibleRun)
}

/// Help text that was pasted from a terminal keeps its bold and its colours, which hide nothing.
fn add_terminal_escapes(text: &str, found: &mut Vec<Match>) {
    for escape in pattern!(r"(?:\x1b\[|\u{9b})([0-9;:?]*)([@-~])|\x1b[\]P_^X]").captures_iter(text)
    {
        let is_style = escape.get(2).is_some_and(|command| command.as_str() == "m");
        if !is_style || hides(&escape[1]) {
            add(
                found,
                (TextRule::TerminalEscape, escape.get_match().range()),
            );
        }
    }
}

/// Whether a terminal style conceals text, or colours it black or white, either of which may be the background.
fn hides(style: &str) -> bool {
    pattern!(r"^(\d{0,2};)?0?8(;|$)|^(\d;)?30(;40)?$|(37|97);(47|107)|38[;:]5[;:](0|15|16|23[12]|255)(;|$)|38;2;(0;0;0|255;255;255)").is_match(style)
}
