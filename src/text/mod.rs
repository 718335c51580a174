//! Text from outside: reading it whatever its form, and keeping it inert wherever it is shown.

pub mod contacts;
pub mod decode;
pub mod escape;
pub mod file_name;
pub mod identifiers;
pub mod jinja;
pub mod json;
pub mod phrases;
pub mod randomness;
pub mod secrets;
pub mod sentences;
pub mod sse;
pub mod template;
pub mod words;

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

/// Compiles a pattern that is written in the source, once.
macro_rules! pattern {
    ($pattern:expr) => {{
        #[allow(
            clippy::expect_used,
            reason = "the pattern is a constant, and tests reach it"
        )]
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*PATTERN
    }};
}

pub(crate) use pattern;

/// Cuts a text to `most` characters, with an ellipsis where something was left off. No key is cut in two.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[secrets::without_cut_keys(text, 0..end)]),
        None => text.to_owned(),
    }
}

/// The whole characters within the first `bytes`.
pub fn head_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The text within `margin` bytes of `range`, on one line. No key is cut in two.
pub fn around(text: &str, range: Range<usize>, margin: usize) -> String {
    let part = secrets::without_cut_keys(text, with_margin(text, range, margin));
    one_line_of(text, part)
}

/// Widens `range` by `margin` on each side. A `range` longer than four margins is first cut to that length.
pub fn with_margin(text: &str, range: Range<usize>, margin: usize) -> Range<usize> {
    let start = text.floor_char_boundary(range.start.saturating_sub(margin));
    let end = text.ceil_char_boundary(range.end.min(range.start + 4 * margin) + margin);
    start..end
}

/// A part of `text` on one line, with an ellipsis on each side where the text goes on.
pub fn one_line_of(text: &str, Range { start, end }: Range<usize>) -> String {
    let middle = text[start..end]
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    format!(
        "{}{middle}{}",
        if start > 0 { "…" } else { "" },
        if end < text.len() { "…" } else { "" }
    )
}

/// A short, stable name for a sequence of texts: 96 bits of SHA-256.
pub fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut fingerprint = Fingerprint::default();
    for part in parts {
        fingerprint.add(part.as_ref());
    }
    fingerprint.finish()
}

/// A [`fingerprint`] of texts that come one by one.
#[derive(Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn add(&mut self, part: &[u8]) {
        self.0.update((part.len() as u64).to_le_bytes());
        self.0.update(part);
    }

    pub fn finish(self) -> String {
        hex::encode(&self.0.finalize()[..12])
    }
}

pub fn email_addresses(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    pattern!(r"(?-u)[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b")
        .find_iter(text)
}

/// 1234567 as "1,234,567".
pub fn thousands(number: i64) -> String {
    format!(
        "{}{}",
        if number < 0 { "-" } else { "" },
        indicatif::HumanCount(number.unsigned_abs())
    )
}

/// `text` as one segment of a URL's path.
pub fn path_segment(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// "1 tool", "1,200 tools", "2 entries" or "2 days".
pub fn counted(count: usize, noun: &str) -> String {
    let plural = || match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ => format!("{noun}s"),
    };
    format!(
        "{} {}",
        thousands(count as i64),
        if count == 1 {
            noun.to_owned()
        } else {
            plural()
        }
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_y_after_a_consonant_becomes_ies() {
        let plurals = ["day", "key", "entry", "tool"].map(|noun| super::counted(2, noun));
        assert_eq!(plurals, ["2 days", "2 keys", "2 entries", "2 tools"]);
    }
}
