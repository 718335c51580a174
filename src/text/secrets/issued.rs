//! Keys that show who issued them: by a prefix, or by being a JWT or a private key.

use std::ops::Range;

use super::captures::rare_captures;
use crate::text::{pattern, randomness};

/// Where each whole key lies, even if it is percent-encoded or follows an escape such as `%20`.
pub fn keys(text: &str) -> Vec<Range<usize>> {
    if !text.contains('%') {
        return plain_keys(text).collect();
    }
    let (plain, offsets) = unescaped(text);
    plain_keys(&plain)
        .map(|key| offsets[key.start]..offsets[key.end])
        .collect()
}

fn plain_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    keys_with_a_prefix(text).chain(keys_of_a_fixed_form(text))
}

/// Many prefixes also begin ordinary names, such as `pypi-stats`, so the part after the prefix must look random.
fn keys_with_a_prefix(text: &str) -> impl Iterator<Item = Range<usize>> {
    let keys = pattern!(
        r"(?x-u) (?: \b | _ ) (?<key>
              (?: gh[pousr]_ | whsec_ | hf_ | npm_ | ntn_ | secret_ | shp(?:at|ca|ss)_ | lin_api_ | do[opr]_v1_ | sbp_
                | gsk_ | r8_ | pplx- | xai- | pypi- ) (?<unbroken> [A-Za-z0-9]{16} [\w-]* )
            | (?: [sr]k[_-] | github_pat_ | glpat- | xox[a-z]- | xapp- | tvly- | pypi-Ag | AIza | SG\.[\w-]{16,}\. )
              (?<broken> [\w-]{20,} ) )"
    );
    rare_captures(keys, text).filter_map(|found| {
        let body = found.name("unbroken").or(found.name("broken"))?;
        is_a_body(body.as_str()).then_some(found.name("key")?.range())
    })
}

fn is_a_body(body: &str) -> bool {
    let is_random = |run: &str| {
        let numbers = pattern!("[0-9]+").find_iter(run).count();
        let is_mixed = numbers >= 3 || (run.len() >= 32 && randomness::has_letters_and_digits(run));
        run.len() >= 16 && (is_mixed || randomness::is_generated(run))
    };
    // A model's name such as `Llama3-8B-Q4KM-GGUF-v2` is as jumbled as a key, but has more separators.
    let has_few_separators = body.matches(['-', '_']).count() * 8 <= body.len();
    let is_a_placeholder = pattern!("(?i-u)x{8}").is_match(body);
    !is_a_placeholder
        && (body.split(['-', '_']).any(is_random)
            || (has_few_separators && randomness::is_generated(body)))
}

/// A JWT, a key of AWS or of a Telegram bot, or a private key.
fn keys_of_a_fixed_form(text: &str) -> impl Iterator<Item = Range<usize>> {
    let keys = pattern!(
        r"(?x-u) (?: \b | _ ) ( eyJ[\w-]{8,} \. [\w.-]{7,} [\w-] )
               | ( eyJ[\w-]{8,} \. eyJ[\w.-]* [\w-] )
               | (?: \b | _ ) ( AKIA[A-Z0-9]{16} | ASIA[A-Z]{0,15}[2-7][A-Z2-7]* ) \b
               | ( [0-9]{8,10} :AA [\w-]{33} )
               | ( -----BEGIN[A-Z\x20]*PRIVATE\x20KEY----- (?u:[^-])* )"
    );
    rare_captures(keys, text)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .filter(|key| !key.as_str().starts_with("ASIA") || key.len() == 20)
        .map(|key| key.range())
}

/// Decodes the percent-escapes of ASCII. Also returns the offset in `text` of each decoded byte, and of the end.
fn unescaped(text: &str) -> (String, Vec<usize>) {
    let mut plain = String::new();
    let mut offsets = Vec::new();
    let mut done = 0;
    // A URL inside a parameter is encoded twice.
    for escape in pattern!("%(?:25)?[0-7][0-9A-Fa-f]").find_iter(text) {
        let code = u8::from_str_radix(&text[escape.end() - 2..escape.end()], 16);
        plain += &text[done..escape.start()];
        plain.push(code.map_or('%', char::from));
        offsets.extend(done..=escape.start());
        done = escape.end();
    }
    offsets.extend(done..=text.len());
    (plain + &text[done..], offsets)
}

/// Words with an issuer's prefix and a digit or a capital, whether or not the rest is a whole key.
pub fn prefixed_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = pattern!(
        r"(?x-u) \b(?: (?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-|[sr]k_|whsec_|hf_|npm_|pypi-|ntn_|secret_
                         |shpat_|lin_api_|dop_v1_|sbp_|gsk_|r8_|tvly-|pplx-|xai-|SG\.)[\w.-]{12,}
                   | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{20,} )"
    );
    let has_variety = |word: &str| {
        randomness::has_letters_and_digits(word)
            || word[4..].contains(|letter: char| letter.is_ascii_uppercase())
    };
    words
        .find_iter(text)
        .filter(move |word| has_variety(word.as_str()))
        .map(|word| word.range())
}
