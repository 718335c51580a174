//! The parts of a URL in which a secret can stand.

use std::ops::Range;

use super::captures::rare_captures;
use super::names::is_secret_parameter;
use crate::text::{pattern, randomness};

/// The parameters of a URL that are named like a credential and have a value: each name, and where its value lies.
pub fn secret_parameters(url: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    rare_captures(
        pattern!(r#"[?&;#]([^?&;#=\s]{1,80})=(<[^<>&#\s]+>|[^&;#\s"'<>]*)"#),
        url,
    )
    .filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.range())))
    .filter(|(name, value)| !value.is_empty() && is_secret_parameter(name))
    .map(|(name, value)| (name, value.start..end_of_value(url, value.end)))
}

/// A semicolon belongs to the value, unless another parameter follows it.
fn end_of_value(url: &str, mut end: usize) -> usize {
    let next = pattern!(r#"^;[^&;#=\s"'<>]+=?"#);
    while let Some(more) = next
        .find(&url[end..])
        .filter(|it| !it.as_str().ends_with('='))
    {
        end += more.len();
    }
    end
}

/// What stands before the `@` of each URL in `text`.
pub fn user_information(text: &str) -> impl Iterator<Item = Range<usize>> {
    rare_captures(pattern!(r"://([^/?#\s]+)@"), text)
        .filter_map(|found| Some(found.get(1)?.range()))
        .chain(passwords_with_slashes(text))
}

/// Where `user:password` lies in a listed URL.
pub fn user_information_of(url: &str) -> Option<Range<usize>> {
    let scheme_end = url.find("://")? + "://".len();
    user_information(url)
        .filter(|part| part.start == scheme_end)
        .max_by_key(|part| part.end)
}

/// `user:pass/word@`, which is no URL but is often written. `host:8443/@scope` is a port and a path.
fn passwords_with_slashes(text: &str) -> impl Iterator<Item = Range<usize>> {
    rare_captures(pattern!(r#"://([^/?#\s:@\[]*:[^\s@"'<>]+)@"#), text)
        .filter_map(|found| found.get(1))
        .filter(|found| !pattern!(r"^[^:]+:[0-9]{1,5}/").is_match(found.as_str()))
        .map(|found| found.range())
}

/// The host of each web URL in `text`, with its port.
pub fn hosts(text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern!(r#"(?i)\bhttps?://(?:[^/?#\s]*@)?([^/?#\s@"'<>]+)"#)
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.range()))
}

/// A capability URL holds its key in a segment of its path, or under a parameter of any name.
pub fn generated_parts(text: &str) -> impl Iterator<Item = Range<usize>> {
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
