//! Finds the phrases about a secret, and the issuer in each: "your Harbourline API key" has one, "your Pro key" none.

use super::Issuer;
use crate::judge::credential::prose;
use crate::judge::rules::Rules;
use crate::text::pattern;
use crate::text::phrases::fold;

const LONGEST_NAME: usize = 60;
const MOST_PHRASES: usize = 20;

/// In "Pass your own Harbourline API key for tides", the modifiers are "Harbourline".
pub struct Phrase<'t> {
    /// The words between the start of the phrase, or its determiner, and its noun.
    pub modifiers: &'t str,
    /// Whether it begins with "your" or the like.
    pub is_the_callers: bool,
    /// Whether the modifiers follow a determiner, so that a capital in them does not merely begin a sentence.
    pub has_determiner: bool,
    pub noun: &'t str,
    pub before: &'t str,
    pub after: &'t str,
}

/// The phrases of a sentence, without those that it denies, as in "not a GitHub token".
pub fn in_sentence<'t>(rules: &Rules, sentence: &'t str) -> Vec<Phrase<'t>> {
    // Unlike `fold`, this keeps the offsets.
    let folded = sentence.to_ascii_lowercase().replace(['_', '-'], " ");
    let mut phrases = Vec::new();
    let mut end = 0;
    for noun in rules
        .vocabulary
        .nouns
        .all(&folded)
        .into_iter()
        .take(MOST_PHRASES)
    {
        if noun.range.start >= end {
            end = noun.range.end;
            phrases.extend(Phrase::new(
                rules,
                &sentence[..noun.range.start],
                &sentence[noun.range],
                &sentence[end..],
            ));
        }
    }
    phrases
}

impl<'t> Phrase<'t> {
    pub fn new(rules: &Rules, before: &'t str, noun: &'t str, after: &'t str) -> Option<Self> {
        let mut phrase = Self {
            modifiers: before,
            is_the_callers: false,
            has_determiner: false,
            noun,
            before,
            after,
        };
        let mut is_denied = false;
        for word in pattern!(r"[^\s(]+").find_iter(before) {
            let lower = word.as_str().to_lowercase();
            let is_possessive = pattern!(r"^(your|own|byok?|user's|tu|su|seu|sua|votre|dein|ihr)$")
                .is_match(&lower);
            let is_determiner = is_possessive || ["a", "an", "the"].contains(&lower.as_str());
            let ends_a_phrase = lower.ends_with([',', ';', ':', '—', '='])
                || (lower != "or" && rules.vocabulary.subject_ends.contains(&lower));
            if is_determiner || ends_a_phrase {
                is_denied = ["not", "no", "without"].contains(&lower.as_str())
                    || (is_denied && is_determiner);
                phrase.modifiers = &before[word.end()..];
                phrase.is_the_callers = is_possessive;
                phrase.has_determiner = is_determiner;
            }
        }
        (!is_denied).then_some(phrase)
    }
}

/// Tells an issuer's name from a word that only has a capital.
pub struct Names<'n, 'r> {
    pub rules: &'r Rules,
    /// All the text of the tool and the field. A word that appears there in lower case is not a name.
    pub context: &'n str,
}

impl<'r> Names<'_, 'r> {
    /// The listed issuers that `text` names, each once.
    pub fn listed(&self, text: &str) -> Vec<Issuer<'r>> {
        let mut issuers = Vec::new();
        for (vendor, _) in self.rules.vendors.in_prose(text) {
            if !issuers.contains(&Issuer::known(vendor)) {
                issuers.push(Issuer::known(vendor));
            }
        }
        issuers
    }

    /// The name that `text` begins with, after any generic words: "Kelp Watch" in "free Kelp Watch Web API".
    pub fn leading(&self, text: &str) -> Option<Issuer<'r>> {
        let is_generic = |word: &str| {
            prose::words(&fold(word)).all(|part| self.rules.vocabulary.generic.contains(part))
        };
        let mut name = Vec::new();
        for word in text.split_whitespace().skip_while(|word| is_generic(word)) {
            // Korean, Japanese and Chinese join a particle to the name, and it is no part of it.
            let capitalised = pattern!(
                r"^\(?([a-z]?\p{Lu}[&\w--\p{Lo}]*(?:[.-][\p{Lu}\d][\w--\p{Lo}]*)*|[\w-]+\.(?:com|io|ai|org|net|dev|gov|co|app|so))"
            );
            let Some(part) = capitalised.captures(word).and_then(|it| it.get(1)) else {
                break;
            };
            if is_generic(part.as_str()) || part.as_str().contains('_') {
                break;
            }
            name.push(part.as_str());
            if part.end() < word.len() {
                break;
            }
        }
        let is_a_name = name.iter().any(|word| self.is_a_name(word));
        let name = name.join(" ");
        (is_a_name && name.len() <= LONGEST_NAME).then(|| Issuer::named(self.rules, &name))
    }

    /// "API key from Harbourline", or "API key of the provider (OpenAI, Groq or Mistral)".
    pub fn after(&self, phrase: &Phrase) -> Vec<Issuer<'r>> {
        let listed = self.listed(phrase.after);
        if listed.len() > 1 && !pattern!(r"(?-u)\b(with|via|in|to)\b").is_match(phrase.after) {
            return listed;
        }
        let link = pattern!(
            r"^ ?\(?((used|obtained|generated|created) )?(for (accessing|authenticating with)|to (access|call|authenticate (with|to))|(issued|provided) by|for|from|of|de|da|do|del|für|von|pour|para) ((the|your|an?|tu|su|seu|votre) )?"
        );
        let Some(rest) = link
            .find(phrase.after)
            .map(|found| &phrase.after[found.end()..])
        else {
            return Vec::from_iter(
                phrase
                    .after
                    .strip_prefix(" (")
                    .and_then(|rest| self.leading(rest))
                    .filter(|it| it.vendor.is_some()),
            );
        };
        // In "key for Slack messages" an unlisted name could be any product that the tool works on.
        let is_only_a_name = pattern!(r"^(\S*[\p{Lu}.]\S*\s*)+($|[.,;:(—–]|(account|service|dashboard|console|platform|portal|developer|authentication)s?(?-u:\b))").is_match(rest);
        let first_word = rest.split_whitespace().next().unwrap_or_default();
        let issuer = self.listed(first_word).pop().or_else(|| self.leading(rest));
        Vec::from_iter(issuer.filter(|issuer| issuer.vendor.is_some() || is_only_a_name))
    }

    /// The issuer in a script without spaces or capitals, where only a phrase that says who issues the key is taken.
    pub fn unspaced(&self, phrase: &Phrase) -> Option<Issuer<'r>> {
        let phrases = pattern!(
            r"([가-힣]{2,})에서 ?(?:무료로 )?(?:발급|받은|제공)[가-힣 ]*$|(?:^|[ ,(])([가-힣]{2,}[^\s은는한할된될의용인을를에서로과와른운]) ?(?:API )?$|[从在]([\p{Han}]{2,8}?)(?:官网|开放平台|平台)(?:申请|获取|注册)的? ?(?:API)? ?$|([\p{Katakana}ー]{3,})(?:の|で発行(?:した|された)) ?(?:API)? ?$"
        );
        let name = phrases
            .captures(phrase.before)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str();
        let mut ordinary = self.rules.vocabulary.ordinary.iter();
        let is_ordinary = ordinary.any(|word| !word.is_ascii() && name.ends_with(word.as_str()));
        (!is_ordinary && name.len() <= LONGEST_NAME).then(|| Issuer::named(self.rules, name))
    }

    /// Whether `word` may be a name: nothing shows it to be an ordinary word, or an algorithm such as ES256.
    pub fn is_a_name(&self, word: &str) -> bool {
        let vocabulary = &self.rules.vocabulary;
        let lower = fold(word);
        let is_listed = |word: &str| {
            [
                &vocabulary.generic,
                &vocabulary.ordinary,
                &vocabulary.subject_ends,
            ]
            .iter()
            .any(|list| list.contains(word))
                || self.rules.text.verbs.is_a_verb(word)
        };
        let is_ordinary = |word: &str| {
            word.len() < 2
                || is_listed(word.trim_end_matches(char::is_numeric))
                || word.strip_suffix('s').is_some_and(is_listed)
        };
        let is_an_algorithm = pattern!(r"^[A-Za-z]{1,4}-?[0-9]{3,}").is_match(word);
        // A domain such as data.gov is a name, whatever its words, and so is Q-Board.
        let is_a_compound = word.contains('.') || pattern!(r"^[^EX]-\p{Lu}").is_match(word);
        if is_an_algorithm || (!is_a_compound && prose::words(&lower).all(is_ordinary)) {
            return false;
        }
        let has_own_spelling =
            word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
        let has_ordinary_ending =
            pattern!(r"(ed|ing|[ts]ion|[ai]ble|ive|ary|ment|ity|[ae]nce|ous|ual)$")
                .is_match(&lower);
        let mut others = self
            .context
            .split_whitespace()
            .map(|other| other.trim_end_matches(['.', ',', ';']));
        let is_in_lower_case =
            others.any(|other| other == lower || other.strip_suffix('s') == Some(&lower));
        is_a_compound || has_own_spelling || !(has_ordinary_ending || is_in_lower_case)
    }

    /// The issuer named by `word`, a part of an identifier, if the context capitalises that word within a sentence.
    pub fn spelled_out(&self, word: &str) -> Option<Issuer<'r>> {
        let inner = pattern!(r"[^\s.!?:*#-] \(?(\p{Lu}\w+)").captures_iter(self.context);
        let spelling = inner
            .filter_map(|it| it.get(1))
            .find(|it| it.as_str().eq_ignore_ascii_case(word))?;
        self.is_a_name(spelling.as_str())
            .then(|| Issuer::named(self.rules, word))
    }
}
