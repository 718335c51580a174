//! Finds secrets in prose, by the words that introduce them or by how random they look.

use std::ops::Range;

use super::captures::rare_captures;
use crate::text::randomness::has_letters_and_digits;
use crate::text::{pattern, template};

/// `password=word`, `password: word`, `--password word` and "the password is X".
pub fn stated_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let introductions = pattern!(
        r#"(?xi) (?<assigned> (?-u: pass(?:word|wd|phrase|code) | pwd | [_-]pass | secret | api[_-]?key | _token ) ["'`]? \x20? = \x20?
                            | token= )
               | (?<product> 1 | one )? (?: (?-u: pass(?:word|wd|phrase|code) | pwd ) | 비밀번호 | 암호 )
                 (?: ["'`*]{0,2} \x20? [:：] \** \x20+
                   | ["'] :
                   | (?: \x20 (?:for|of|to) (?: \x20 [^\s,;]*[^\s,;.] ){1,3}? )?
                     \x20 (?: is | was | defaults \x20 to ) (?: \x20 (?: now | still | always | just | set \x20 to ) )* :? \s+
                   | [는은] \x20 )
               | --password \x20+
               | (?<bare> (?-u: password | passphrase ) ) [\x20:]"#
    );
    rare_captures(introductions, text).filter_map(|found| {
        let start = found.get(0)?.end();
        let is_assigned = found.name("assigned").is_some();
        let quoted = quoted_value(text, start);
        let value = match quoted {
            // 1Password is a product, and no password follows its name.
            _ if found.name("product").is_some() => None,
            None if found.name("bare").is_none() => plain_value(text, start, is_assigned),
            quoted => quoted,
        }?;
        let word = &text[value.clone()];
        (!is_a_placeholder(word) && (is_assigned || !goes_on_as_prose(word))).then_some(value)
    })
}

fn quoted_value(text: &str, start: usize) -> Option<Range<usize>> {
    let quoted = pattern!(
        r#"^\\?(?:"([^"\\\s][^"\\\n]{0,79})\\?"|'([^'\s][^'\n]{0,79})'|`([^`\s][^`\n]{0,79})`|“([^”\n]{1,80})”|‘([^’\n]{1,80})’)"#
    );
    let found = quoted.captures(&text[start..])?;
    let value = found.iter().skip(1).flatten().next()?;
    Some(start + value.start()..start + value.end())
}

/// The unquoted value at `start`. An assigned value ends at `&` or `;`. A value in prose ends at Hangul, since Korean
/// attaches its endings without a space.
fn plain_value(text: &str, start: usize, is_assigned: bool) -> Option<Range<usize>> {
    let syntax = if is_assigned {
        pattern!(r#"^["'`]?([^\s"'`&;=\\][^\s"'`&;\\]{0,200})"#)
    } else {
        pattern!(r#"^["'`]?([^\s"`\\\p{Hangul}]{1,200})"#)
    };
    let value = syntax.captures(&text[start..])?.get(1)?;
    let word = value
        .as_str()
        .trim_end_matches(['.', ',', ';', ':', ')', '\'']);
    let start = start + value.start();
    Some(start..start + word.len())
}

fn is_a_placeholder(value: &str) -> bool {
    let stands_for_another = pattern!(
        r"(?xi) ^(?: \W* | x+ | true | false | null | none | (?-i: \$[A-Z_]+ ) | [<\[(] [\w\x20-]* [>\])]? | your[_-].* )$"
    );
    stands_for_another.is_match(value) || template::is_template(value)
}

/// Whether `word` describes a password, as in "the password is required". Any other word is taken to be the password.
fn goes_on_as_prose(word: &str) -> bool {
    let words = pattern!(
        r"(?xi) ^(?: an? | the | your | their | its | this | that | any | no | not | never | only | also | then | being
            | at | in | for | to | on | of | if | as | from | too | what | when | used | needed | required | optional
            | missing | empty | blank | wrong | incorrect | invalid | correct | valid | expired | set | unset | given
            | provided | supplied | specified | omitted | sent | passed | read | stored | saved | kept | hashed
            | encrypted | masked | hidden | shown | returned | logged | checked | generated | changed | reset | removed
            | applied | prompted | revocable | rotated | ignored | weak | strong | str | string | text | password | user | user's 
            | account | new )$"
    );
    words.is_match(word)
}

/// `Basic` and base64 of `user:password`.
pub fn basic_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    use base64::Engine;
    let holds_a_colon = |value: &regex::Match| {
        let unpadded = value.as_str().trim_end_matches('=');
        let decoded = base64::prelude::BASE64_STANDARD_NO_PAD.decode(unpadded);
        decoded.is_ok_and(|bytes| bytes.contains(&b':') && str::from_utf8(&bytes).is_ok())
    };
    rare_captures(pattern!(r"(?i-u)\bbasic +([A-Za-z0-9+/]{4,}={0,2})"), text)
        .filter_map(|found| found.get(1))
        .filter(holds_a_colon)
        .map(|value| value.range())
}

pub fn introduced_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let introduced = pattern!(
        r#"(?i-u)(?:key|token|secret|password|passwd|bearer|defaults?(?: to| is)?|example|e\.g\.,?)["'`]?(?: is | ?[:=] ?| )["'`]?([A-Za-z0-9_+/=!@#$%^*-]{8,})"#
    );
    rare_captures(introduced, text)
        .filter_map(|found| found.get(1))
        .filter(|value| has_letters_and_digits(value.as_str()))
        .map(|value| value.range())
}

/// A long random word may be a key, or the secret part of a capability URL.
pub fn generated_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let digits = |word: &str| word.bytes().filter(u8::is_ascii_digit).count();
    pattern!(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]{24,}")
        .find_iter(text)
        .filter(move |word| has_letters_and_digits(word.as_str()) && digits(word.as_str()) >= 3)
        .map(|word| word.range())
}
