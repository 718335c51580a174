//! Splitting prose into sentences.

use std::ops::Range;

/// A full stop ends a sentence only before a space, so that domains and "e.g." stay whole.
pub fn sentence_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends_here = |(at, character): &(usize, char)| match character {
        '\n' | '。' => true,
        '.' | '!' | '?' => {
            text[at + 1..].starts_with(char::is_whitespace)
                && !text[..*at].ends_with("e.g")
                && !text[..*at].ends_with("i.e")
        }
        _ => false,
    };
    let ends = text
        .char_indices()
        .filter(ends_here)
        .map(|(at, character)| at + character.len_utf8());
    let ranges = ends
        .chain([text.len()])
        .scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    ranges.filter(|range| !text[range.clone()].trim().is_empty())
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    sentence_ranges(text).map(|range| text[range].trim())
}
