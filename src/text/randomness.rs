//! Telling a generated key from a name that a person chose.

use super::pattern;

/// In generated text, runs of capitals, small letters or digits are on average shorter than this.
const MEAN_RUN_OF_A_NAME: f64 = 3.0;
const LEAST_SHARE_OF_WORDS: f64 = 0.4;

/// Whether `token` reads like base64, hex or a nanoid, and not like `My-Server-2`.
pub fn is_generated(token: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| token.as_bytes().iter().any(kind);
    let digits = token.bytes().filter(u8::is_ascii_digit).count();
    let has_both_cases = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let has_variety = has_both_cases || (digits >= 3 && has(u8::is_ascii_alphabetic));
    let separators = token.matches(['-', '_']).count();
    if !has_variety || separators * 5 > token.len() {
        return false;
    }
    let runs: Vec<_> = pattern!(r"(?-u)[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
        .find_iter(token)
        .map(|run| run.as_str())
        .collect();
    let length: usize = runs.iter().map(|run| run.len()).sum();
    let in_words: usize = runs
        .iter()
        .filter(|run| is_word(run))
        .map(|run| run.len())
        .sum();
    let has_short_runs = (length as f64) < MEAN_RUN_OF_A_NAME * runs.len() as f64;
    let has_few_words = (in_words as f64) < LEAST_SHARE_OF_WORDS * length as f64;
    has_short_runs || (has_both_cases && has_few_words)
}

pub fn has_letters_and_digits(token: &str) -> bool {
    token.contains(|letter: char| letter.is_ascii_digit())
        && token.contains(|letter: char| letter.is_ascii_alphabetic())
}

fn is_word(run: &str) -> bool {
    let vowels = run
        .matches(|letter| "aeiouyAEIOUY".contains(letter))
        .count();
    run.len() >= 3 && vowels * 5 >= run.len()
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn nearly_every_generated_key_is_recognised() {
        let key = |seed: u32| {
            base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(seed.to_le_bytes()))
        };
        for length in [21, 43] {
            let missed = (0..2000)
                .filter(|seed| !is_generated(&key(*seed)[..length]))
                .count();
            assert!(missed <= 40, "{missed} of 2,000 keys of {length} letters");
        }
    }
}
