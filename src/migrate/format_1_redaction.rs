//! The redactor of the first release. The ids of review format 1 hash a text that it redacted, so it must not change.
//! That is why it has its own copy of every rule that it needs.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::text::pattern;

const SECRET_ENDINGS: [&str; 14] = [
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "passphrase",
    "credential",
    "credentials",
    "jwt",
    "signature",
    "authorization",
    "bearer",
    "secretkey",
];
const SECRET_WORDS: [&str; 6] = ["key", "auth", "sig", "pass", "pat", "accesskey"];

pub fn redact(text: &str) -> String {
    let mut ranges = secret_ranges(text);
    ranges.retain(|range| !text[range.clone()].starts_with("REDACTED"));
    ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    let mut redacted = String::new();
    let mut done = 0;
    for range in ranges {
        if range.start >= done {
            redacted += &text[done..range.start];
            redacted += "REDACTED";
        }
        done = done.max(range.end);
    }
    redacted + &text[done..]
}

fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let introduced = pattern!(
        r#"(?i-u)(?:key|token|secret|password|passwd|bearer|defaults?(?: to| is)?|example|e\.g\.,?)["'`]?(?: is | ?[:=] ?| )["'`]?([A-Za-z0-9_+/=!@#$%^*-]{8,})"#
    );
    let mut ranges: Vec<_> = issued_keys(text).collect();
    let values = introduced
        .captures_iter(text)
        .filter_map(|found| found.get(1));
    ranges.extend(
        values
            .filter(|value| looks_random(value.as_str()))
            .map(|value| value.range()),
    );
    if text.contains("://") || text.contains('?') {
        ranges.extend(user_information(text));
        let syntax = pattern!(r#"[?&;#]([^?&;#=\s]{1,80})=(<[^<>&#\s]+>|[^&#\s"'<>]*)"#);
        let values = parameters(syntax, text)
            .filter(|(name, _)| is_secret_name(name))
            .map(|(_, value)| value);
        ranges
            .extend(values.filter(|value| !value.is_empty() && !is_template(&text[value.clone()])));
    }
    // A long random word may be a key, or the secret part of a capability URL.
    let runs = pattern!(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]{24,}")
        .find_iter(text);
    let digits = |value: &str| value.bytes().filter(u8::is_ascii_digit).count();
    let runs = runs.filter(|run| looks_random(run.as_str()) && digits(run.as_str()) >= 3);
    ranges.extend(runs.map(|run| run.range()));
    ranges
}

fn issued_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let issued = pattern!(
        r"(?x-u) \b(?: (?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-|[sr]k_|whsec_|hf_|npm_|pypi-|ntn_|secret_
                         |shpat_|lin_api_|dop_v1_|sbp_|gsk_|r8_|tvly-|pplx-|xai-|SG\.)[A-Za-z0-9_.-]{12,}
                   | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[A-Za-z0-9_-]{20,} | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,} )
               | -----BEGIN[A-Z\x20]*PRIVATE\x20KEY-----(?u:[^-])*"
    );
    let has_variety =
        |key: &str| looks_random(key) || key[4..].contains(|c: char| c.is_ascii_uppercase());
    let found = issued
        .find_iter(text)
        .filter(move |found| has_variety(found.as_str()));
    found.map(|found| found.range())
}

fn looks_random(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

fn user_information(text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern!(r"://([^/?#\s]+)@")
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.range()))
}

fn parameters<'u>(
    syntax: &'static regex::Regex,
    url: &'u str,
) -> impl Iterator<Item = (&'u str, Range<usize>)> {
    let found = syntax.captures_iter(url);
    found.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.range())))
}

fn is_secret_name(name: &str) -> bool {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    let words = words_of(&name);
    let Some(last) = words
        .iter()
        .rfind(|word| !word.starts_with(|first: char| first.is_numeric()))
    else {
        return false;
    };
    SECRET_WORDS.contains(&last.as_str())
        || SECRET_ENDINGS.iter().any(|ending| last.ends_with(ending))
}

fn is_template(url: &str) -> bool {
    url.contains('{') || spellings().is_match(url)
}

fn spellings() -> &'static regex::Regex {
    // Brackets after a letter index a parameter, as in `filter[kind]=a`; an IPv6 address in brackets has colons.
    pattern!(
        r"(?x-u) \{ ((?u:[^{}])+) \}
               | < ((?u:[^<>])+) >
               | (?: ^ | [/=.:@?&_-] ) (?: \[ | %5[Bb] ) ( [A-Za-z][\w\x20.%-]*? ) (?: \] | %5[Dd] )
               | (?: %7[Bb] | %3[Cc] ) ( [A-Za-z][\w.-]* ) (?: %7[Dd] | %3[Ee] )
               | \b ( YOUR[_-][A-Z][A-Z_-]+ ) \b
               | [/=] ( (?i: your [_-] [a-z_-]* (?: key | token | secret | id ) (?: [_-]here )? ) ) (?: [/&?] | $ )"
    )
}

fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = normalise(name).chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, &letter) in letters
        .iter()
        .enumerate()
        .filter(|(_, letter)| letter.is_alphanumeric())
    {
        let before = index
            .checked_sub(1)
            .map(|index| letters[index])
            .filter(|before| before.is_alphanumeric());
        let continues = before.is_some_and(|before| {
            let follows = |offset: usize| {
                letters
                    .get(index + offset)
                    .is_some_and(|next| next.is_lowercase())
            };
            // The plural of an acronym, as in `tokenIDs`, starts no word.
            let plural = letters.get(index + 1) == Some(&'s') && !follows(2);
            let hump = letter.is_uppercase() && (before.is_lowercase() || (follows(1) && !plural));
            !hump
                && before.is_numeric() == letter.is_numeric()
                && is_unspaced(before) == is_unspaced(letter)
        });
        match words.last_mut() {
            Some(word) if continues => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

fn normalise(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(
        text.chars()
            .filter(|&character| !is_invisible(character))
            .nfkc()
            .collect(),
    )
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_knows_no_shape_that_was_added_later() {
        let later = "The password is swordfish. Basic dXNlcjpwYXNz https://a.test/?code=abc";
        assert_eq!(super::redact(later), later);
        assert_eq!(
            super::redact("pypi-package-search2 at https://me@a.test/?xApiKey2=a;b&key={key}"),
            "REDACTED at https://REDACTED@a.test/?xApiKey2=REDACTED&key={key}"
        );
    }
}
