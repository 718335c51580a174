//! Blanks everything that may be a secret, at any level of certainty.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::recognise::{Secret, Sign, find};
use super::url_parts;
use crate::text::identifiers::Identifiers;

/// How far beyond a cut a key, or the words that introduce it, are looked for.
const CUT_MARGIN: usize = 512;

/// Blanks secret-like values. Each distinct value gets its own number, so that distinct URLs stay distinct.
#[derive(Default)]
pub struct Redactor {
    numbers: HashMap<String, usize>,
}

impl Redactor {
    /// Whether every secret in `text` has its number already.
    pub fn has_numbered(&self, text: &str, spared: &Identifiers) -> bool {
        let mut has_all = true;
        replace(text, secret_ranges_sparing(text, spared), |secret| {
            has_all &= self.numbers.contains_key(secret);
            String::new()
        });
        has_all
    }

    pub fn redact<'t>(&mut self, text: &'t str, spared: &Identifiers) -> Cow<'t, str> {
        replace(text, secret_ranges_sparing(text, spared), |secret| {
            let next = self.numbers.len() + 1;
            format!(
                "REDACTED-{}",
                self.numbers.entry(secret.to_owned()).or_insert(next)
            )
        })
    }
}

/// Blanks secret-like values without numbering them. Use [`Redactor`] for text that rows are joined on.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_sparing(text, &Identifiers::default())
}

pub fn redact_sparing<'t>(text: &'t str, spared: &Identifiers) -> Cow<'t, str> {
    replace(text, secret_ranges_sparing(text, spared), |_| {
        "REDACTED".to_owned()
    })
}

/// The ranges to blank. A URL's host and the words in `spared` are public, however random they look. But a value that
/// its place shows to be a credential is always blanked, even if some server has that word in its name.
fn secret_ranges_sparing(text: &str, spared: &Identifiers) -> Vec<Range<usize>> {
    let found = find(text);
    if found.is_empty() {
        return Vec::new();
    }
    let hosts: Vec<_> = url_parts::hosts(text).collect();
    let is_public = |Secret { range, sign }: &Secret| {
        let is_in_a_host = hosts
            .iter()
            .any(|host| host.start <= range.start && range.end <= host.end);
        !matches!(sign, Sign::UrlUser | Sign::UrlParameter | Sign::Stated)
            && (is_in_a_host || spared.cover(text, range.clone()))
    };
    let secrets = found.into_iter().filter(|secret| !is_public(secret));
    secrets.map(|secret| secret.range).collect()
}

/// Shrinks `part`, so that it neither cuts a key in two nor shows a key without the words by which it is recognised.
pub fn without_cut_keys(text: &str, mut part: Range<usize>) -> Range<usize> {
    let ranges_near = |cut: usize| {
        let start = text.floor_char_boundary(cut.saturating_sub(CUT_MARGIN));
        let end = text.floor_char_boundary(cut + CUT_MARGIN);
        let found = find(&text[start..end]).into_iter();
        found.map(move |Secret { range, .. }| start + range.start..start + range.end)
    };
    if part.end < text.len() {
        let cut_keys =
            ranges_near(part.end).filter(|key| key.start < part.end && part.end <= key.end);
        let end = cut_keys.map(|key| key.start).min();
        part.end = end.unwrap_or(part.end).max(part.start);
    }
    if part.start > 0 {
        let is_bared = |key: &Range<usize>| key.start < part.start + 16 && part.start < key.end;
        let start = ranges_near(part.start)
            .filter(is_bared)
            .map(|key| key.end)
            .max();
        part.start = start.unwrap_or(part.start).min(part.end);
    }
    part
}

fn replace(
    text: &str,
    mut ranges: Vec<Range<usize>>,
    mut blank: impl FnMut(&str) -> String,
) -> Cow<'_, str> {
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    let mut redacted = String::new();
    let mut done = 0;
    for range in ranges {
        if range.start >= done {
            redacted += &text[done..range.start];
            redacted += &blank(&text[range.clone()]);
        }
        done = done.max(range.end);
    }
    Cow::Owned(redacted + &text[done..])
}
