//! Secrets in URLs and text: found so that they are never sent, and blanked so that they are never published.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::identifiers::Identifiers;
use super::{pattern, randomness, template, words};

/// How far beyond a cut a key, or the words that introduce it, are looked for.
const CUT_MARGIN: usize = 512;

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

/// Whether a query parameter or a placeholder of this name holds a credential.
///
/// Deliberately broad and no rule file: a wrong yes costs one probe, a wrong no uses somebody's key.
pub fn is_secret_name(name: &str) -> bool {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    let words = words::of_name(&name);
    let Some(last) = words
        .iter()
        .rfind(|word| !word.starts_with(|first: char| first.is_numeric()))
    else {
        return false;
    };
    SECRET_WORDS.contains(&last.as_str())
        || SECRET_ENDINGS.iter().any(|ending| last.ends_with(ending))
}

/// Azure Functions takes its key as `code`, which as a header or a word means nothing secret.
fn is_secret_parameter(name: &str) -> bool {
    let is_a_code = pattern!(r"(?i-u)^((access|auth|secret)[_-]?)?code$").is_match(name);
    is_a_code || is_secret_name(name)
}

/// The parameters of a URL that are named like a credential and have a value: each name, and where its value lies.
pub fn secret_parameters(url: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let separated = pattern!(r#"[?&;#]([^?&;#=\s]{1,80})=(<[^<>&#\s]+>|[^&;#\s"'<>]*)"#);
    parameters(separated, url)
        .filter(|(name, value)| is_secret_parameter(name) && !value.is_empty())
}

fn parameters<'u>(
    syntax: &'static regex::Regex,
    url: &'u str,
) -> impl Iterator<Item = (&'u str, Range<usize>)> {
    let found = syntax.captures_iter(url);
    found.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.range())))
}

fn user_information(text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern!(r"://([^/?#\s]+)@")
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.range()))
}

/// Where `user:password` lies in a listed URL.
pub fn user_information_of(url: &str) -> Option<Range<usize>> {
    let scheme_end = url.find("://")? + "://".len();
    let found = passwords_with_slashes(url).chain(user_information(url));
    found
        .filter(|part| part.start == scheme_end)
        .max_by_key(|part| part.end)
}

/// Whether the URL holds `user:password@`, or a value for a parameter like `api_key`.
pub fn url_holds_credential(url: &url::Url) -> bool {
    let sent = &url[..url::Position::AfterQuery];
    // Every request passes here, and few have any parameter.
    let has_secret_parameter = sent.contains('=') && secret_parameters(sent).next().is_some();
    has_user_information(url) || has_secret_parameter
}

pub fn has_user_information(url: &url::Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Blanks secret-like values. Each distinct value gets its own number, so that distinct URLs stay distinct.
#[derive(Default)]
pub struct Redactor {
    numbers: HashMap<String, usize>,
}

impl Redactor {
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

/// Blanks secret-like values in text that is only read, never joined on.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_sparing(text, &Identifiers::default())
}

pub fn redact_sparing<'t>(text: &'t str, spared: &Identifiers) -> Cow<'t, str> {
    replace(text, secret_ranges_sparing(text, spared), |_| {
        "REDACTED".to_owned()
    })
}

/// A URL's host and a listed name are public however random they look. A credential in a URL never is.
fn secret_ranges_sparing(text: &str, spared: &Identifiers) -> Vec<Range<usize>> {
    let mut ranges = secret_ranges(text);
    if ranges.is_empty() {
        return ranges;
    }
    let credentials = credentials_in_urls(text);
    let hosts = pattern!(r#"(?i)\bhttps?://(?:[^/?#\s]*@)?([^/?#\s@"'<>]+)"#).captures_iter(text);
    let hosts: Vec<_> = hosts
        .filter_map(|found| Some(found.get(1)?.range()))
        .collect();
    ranges.retain(|range| {
        let is_a_credential = credentials
            .iter()
            .any(|it| it.start < range.end && range.start < it.end);
        let is_in_a_host = hosts
            .iter()
            .any(|host| host.start <= range.start && range.end <= host.end);
        is_a_credential || !(is_in_a_host || spared.cover(text, range.clone()))
    });
    ranges
}

/// What stands before a URL's `@`, and the values of its secret parameters.
fn credentials_in_urls(text: &str) -> Vec<Range<usize>> {
    let values = secret_parameters(text).map(|(_, value)| value);
    values
        .chain(user_information(text))
        .chain(passwords_with_slashes(text))
        .collect()
}

/// Redacts as the first release did. The ids of review format 1 hash a text that was redacted so.
pub fn redact_as_format_1(text: &str) -> Cow<'_, str> {
    let mut ranges = ranges_of_format_1(text);
    ranges.retain(|range| !text[range.clone()].starts_with("REDACTED"));
    replace(text, ranges, |_| "REDACTED".to_owned())
}

/// `part`, less any key that it would cut in two or part from the words that give it away.
pub fn without_cut_keys(text: &str, mut part: Range<usize>) -> Range<usize> {
    let ranges_near = |cut: usize| {
        let start = text.floor_char_boundary(cut.saturating_sub(CUT_MARGIN));
        let end = text.floor_char_boundary(cut + CUT_MARGIN);
        let found = secret_ranges(&text[start..end]).into_iter();
        found.map(move |range| start + range.start..start + range.end)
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

fn secret_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = ranges_of_format_1(text);
    ranges.extend(basic_credentials(text));
    if text.contains("://") || text.contains('?') {
        let values = secret_parameters(text).map(|(_, value)| value);
        ranges.extend(values.filter(|value| !template::is_template(&text[value.clone()])));
        ranges.extend(passwords_with_slashes(text));
        ranges.extend(generated_parts_of_urls(text));
    }
    ranges.retain(|range| {
        let found = &text[range.clone()];
        !found.starts_with("REDACTED") && !pattern!(r"^\{[\w-]+\}(:\{[\w-]+\})?$").is_match(found)
    });
    ranges
}

/// `Basic` and base64 of `user:password`.
fn basic_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    use base64::Engine;
    let holds_a_colon = |value: &regex::Match| {
        let unpadded = value.as_str().trim_end_matches('=');
        let decoded = base64::prelude::BASE64_STANDARD_NO_PAD.decode(unpadded);
        decoded.is_ok_and(|bytes| bytes.contains(&b':') && str::from_utf8(&bytes).is_ok())
    };
    pattern!(r"(?i-u)\bbasic +([A-Za-z0-9+/]{4,}={0,2})")
        .captures_iter(text)
        .filter_map(|found| found.get(1))
        .filter(holds_a_colon)
        .map(|value| value.range())
}

/// `user:pass/word@`, which is no URL but is often written. `host:8443/@scope` is a port and a path.
fn passwords_with_slashes(text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern!(r#"://([^/?#\s:@\[]*:[^\s@"'<>]+)@"#)
        .captures_iter(text)
        .filter_map(|found| found.get(1))
        .filter(|found| !pattern!(r"^[^:]+:[0-9]{1,5}/").is_match(found.as_str()))
        .map(|found| found.range())
}

/// A capability URL holds its key in a segment of its path, or under a parameter of any name.
fn generated_parts_of_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let paths = pattern!(r#"://[^/?\s]+([/?][^\s"'<>]*)"#)
        .captures_iter(text)
        .filter_map(|found| found.get(1));
    paths.flat_map(|path| {
        let is_generated = |part: &regex::Match| {
            let decoded = percent_encoding::percent_decode_str(part.as_str()).decode_utf8_lossy();
            decoded.len() >= 16 && decoded.is_ascii() && randomness::is_generated(&decoded)
        };
        pattern!(r"[A-Za-z0-9_+%~-]{16,}(?:==?$)?")
            .find_iter(path.as_str())
            .filter(is_generated)
            .map(move |part| path.start() + part.start()..path.start() + part.end())
    })
}

pub fn holds_an_issued_key(text: &str) -> bool {
    issued_keys(text).next().is_some()
}

/// Whether a URL's query has a value that looks generated, under any name.
pub fn has_a_generated_parameter(url: &str) -> bool {
    let query = url.find('?').unwrap_or(url.len());
    generated_parts_of_urls(url).any(|part| part.start > query)
}

/// Keys with a prefix that their issuer gives them. The ids of review format 1 depend on these too.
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

/// These must not change, since the ids of review format 1 depend on them. Add a shape to [`secret_ranges`].
fn ranges_of_format_1(text: &str) -> Vec<Range<usize>> {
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
        ranges.extend(
            values
                .filter(|value| !value.is_empty() && !template::is_template(&text[value.clone()])),
        );
    }
    // A long random word may be a key, or the secret part of a capability URL.
    let runs = pattern!(r"(?i-u)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]{24,}")
        .find_iter(text);
    let digits = |value: &str| value.bytes().filter(u8::is_ascii_digit).count();
    let runs = runs.filter(|run| looks_random(run.as_str()) && digits(run.as_str()) >= 3);
    ranges.extend(runs.map(|run| run.range()));
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_with_a_key_is_told_from_one_without() {
        let holds = |url| url_holds_credential(&url::Url::parse(url).unwrap());
        for url in [
            "https://u:p@a.test/",
            "https://a.test/?api_key=1",
            "https://a.test/?x=1&X-Api-Key=1",
            "https://a.test/?apikey=1",
        ] {
            assert!(holds(url), "{url}");
        }
        for url in [
            "https://a.test/?api_key=",
            "https://a.test/?keyword=1&monkey=2&token_type=x",
            "https://a.test/@me",
        ] {
            assert!(!holds(url), "{url}");
        }
    }

    #[test]
    fn a_function_key_and_a_key_after_a_semicolon_are_never_sent() {
        for url in [
            "https://a.test/mcp?code=Qm9vay==",
            "https://a.test/mcp?x=1;api_key=abc",
            "https://a.test/mcp;token=abc",
        ] {
            assert!(
                url_holds_credential(&url::Url::parse(url).unwrap()),
                "{url}"
            );
        }
    }

    #[test]
    fn each_kind_of_key_is_blanked() {
        for (text, expected) in [
            (
                "https://a.test/?code=Qm9v-ay==&x=1",
                "https://a.test/?code=REDACTED&x=1",
            ),
            (
                "https://a.test/?x=1;key=abc;y=2",
                "https://a.test/?x=1;key=REDACTED;y=2",
            ),
            (
                "https://a.test/s/Xk2_pQ9z-LmW4vRt7-bNc/mcp",
                "https://a.test/s/REDACTED/mcp",
            ),
            (
                "https://a.test/s/qXkPzLmWv_RtbNcHyJdKe",
                "https://a.test/s/REDACTED",
            ),
            (
                "https://a.test/Zm9vOmJhcitiYXo%2BcXV4MTI%3D/sse",
                "https://a.test/REDACTED/sse",
            ),
            ("sent Basic dXNlcjpwYXNz to it", "sent Basic REDACTED to it"),
            ("mysql://app:pa/ss@db/x", "mysql://REDACTED@db/x"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn names_and_paths_are_not_taken_for_keys() {
        for plain in [
            "https://a.test/@Owner/My-Great-MCP-Server-2025/mcp",
            "https://a.test:8443/@owner/server",
            "https://github.com/SomeOwner/UnrealEngine5BlueprintTools",
            "https://a.test/v0.1/servers/io.github.SomeOwner%2FMyServer/versions/latest",
            "Basic authentication is not supported",
        ] {
            assert_eq!(redact(plain), plain);
        }
    }

    #[test]
    fn a_listed_name_and_a_host_are_spared_but_never_a_credential_in_a_url() {
        let mut names = Identifiers::default();
        names.add("io.github.ann/xai-grok4-search-mcp");
        names.add("https://ghp_Token0123456789@github.com/ann/a?key=ghp_Token9876543210");
        for plain in [
            "The repository ann/xai-grok4-search-mcp.",
            "https://a.test/servers/io.github.ann%2Fxai-grok4-search-mcp/versions",
            "https://5d41402abc4b2a76b9719d911017c592.a.test/mcp",
        ] {
            assert_eq!(redact_sparing(plain, &names), plain);
        }
        for secret in [
            "xai-grok4-search-mcp-Zk3Qp8Lm",
            "https://a.test/?key=xai-grok4-search-mcp",
            "ghp_Token0123456789",
            "ghp_Token9876543210",
        ] {
            assert!(
                redact_sparing(secret, &names).contains("REDACTED"),
                "{secret}"
            );
        }
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_key() {
        let key = "5d41402abc4b2a76b9719d911017c592";
        let text = format!("it failed with {key} again");
        assert_eq!(crate::text::shorten(&text, 30), "it failed with …");
        assert_eq!(crate::text::around(&text, 48..53, 12), "…again");
    }

    #[test]
    fn distinct_keys_stay_distinct_and_equal_ones_equal() {
        let mut redactor = Redactor::default();
        assert_eq!(
            redactor.redact("https://a.test/?key=one&x=1", &Identifiers::default()),
            "https://a.test/?key=REDACTED-1&x=1"
        );
        assert_eq!(
            redactor.redact("https://me:two@a.test/", &Identifiers::default()),
            "https://REDACTED-2@a.test/"
        );
        assert_eq!(
            redactor.redact("https://a.test/?key=one&x=1", &Identifiers::default()),
            "https://a.test/?key=REDACTED-1&x=1"
        );
    }

    #[test]
    fn keys_in_prose_are_blanked_and_ordinary_words_are_not() {
        assert_eq!(redact("use ghp_abcDEF123456abcDEF now"), "use REDACTED now");
        assert_eq!(
            redact("Defaults to 'hunter2hunter2'."),
            "Defaults to 'REDACTED'."
        );
        let plain = "Bot token (starts with xoxb-) for https://a.test/mcp?api_key={key}, see secret_access_key_name";
        assert_eq!(redact(plain), plain);
    }
}
