//! Splits a field's name into the word for a credential that ends it, and the words before that.

use crate::judge::rules::Vocabulary;
use crate::model::credential::CredentialKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Strength {
    /// Such as `api_key`: a credential unless something speaks against it.
    Sure,
    /// Such as `token` or `key`, which have other meanings too.
    Doubtful,
}

/// `github_access_token_v2` has the qualifier "github" and the ending "accesstoken".
pub struct Name<'n> {
    pub strength: Strength,
    pub kind: CredentialKind,
    pub qualifiers: &'n [String],
    pub ending: String,
}

impl<'n> Name<'n> {
    /// Tries the whole name, then the name without each filler at its end.
    pub fn of(vocabulary: &Vocabulary, mut words: &'n [String]) -> Option<Self> {
        if let Some(position @ 1..) = words.iter().position(|word| word == "for") {
            words = &words[..position];
        }
        loop {
            let (last, rest) = words.split_last()?;
            if let Some(name) = Self::ending(vocabulary, words) {
                return Some(name);
            }
            if !vocabulary.name_fillers.contains(last) && !last.starts_with(char::is_numeric) {
                return None;
            }
            words = rest;
        }
    }

    fn ending(vocabulary: &Vocabulary, words: &'n [String]) -> Option<Self> {
        let split = |strength, (kind, start): (CredentialKind, usize)| Self {
            strength,
            kind,
            qualifiers: &words[..start],
            ending: words[start..].concat(),
        };
        if let Some(found) = vocabulary.names.of(words) {
            return Some(split(Strength::Sure, found));
        }
        if let Some(found) = vocabulary.doubtful_names.of(words) {
            return Some(split(Strength::Doubtful, found));
        }
        let last = words.last()?;
        let kind = vocabulary
            .names
            .fused(last)
            .filter(|kind| *kind != CredentialKind::Token || last.ends_with("token"))?;
        Some(split(Strength::Sure, (kind, words.len() - 1)))
    }

    pub fn ends_in(&self, endings: &[&str]) -> bool {
        endings.contains(&self.ending.as_str())
    }

    /// Whether the ending by itself means a secret. "token" does, and "key" and "code" do not.
    pub fn is_noun(&self) -> bool {
        ["token", "secret", "credential", "cred", "토큰", "トークン"]
            .contains(&self.ending.trim_end_matches('s'))
    }
}
