//! The words in servers' public names, hosts and versions. Some look like keys, such as `xai-grok4-search-mcp`, and
//! redaction must spare them.

use std::collections::HashSet;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::secrets;

#[derive(Default)]
pub struct Identifiers(HashSet<Box<str>>);

fn is_in_a_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

/// The words of a name, in lower case and with `-` for `_`, since GitHub or PyPI treats those spellings as equal.
fn words_of(text: &str) -> Vec<String> {
    let plain = percent_decode_str(text)
        .decode_utf8_lossy()
        .to_lowercase()
        .replace('_', "-");
    let words = plain.split(|character| !is_in_a_word(character));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Identifiers {
    /// Adds a name, a host, a version, or the URL of a repository or a package.
    pub fn add(&mut self, identifier: &str) {
        let mut public = identifier.split(['?', '#']).next().unwrap_or_default();
        if let Some(credential) = secrets::user_information_of(public) {
            public = &public[credential.end..];
        }
        self.0.extend(words_of(public).into_iter().map(Into::into));
    }

    /// Whether every word that `range` touches is a listed one.
    pub(super) fn cover(&self, text: &str, range: Range<usize>) -> bool {
        let goes_on = |character| is_in_a_word(character) || character == '%';
        let start = text[..range.start].trim_end_matches(goes_on).len();
        let end = text.len() - text[range.end..].trim_start_matches(goes_on).len();
        let words = words_of(&text[start..end]);
        !words.is_empty() && words.iter().all(|word| self.0.contains(word.as_str()))
    }
}
