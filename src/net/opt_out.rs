//! The domains and server names that asked never to be contacted.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use url::Url;

use crate::model::site::is_within;
use crate::text::{decode, pattern, words};

#[derive(Clone, Debug, Default)]
pub struct OptOut {
    /// The list as it was typed, with its comments.
    text: String,
    entries: Vec<OptOutEntry>,
}

/// `example.com/mcp` may be a URL and `com.example/mcp` a server's name, so each entry is applied as both.
#[derive(Clone, Debug)]
struct OptOutEntry {
    line: usize,
    typed: String,
    domain: String,
    /// The entry as a namespace, in lower case. `None` for what is plainly a URL.
    namespace: Option<String>,
    /// The part of a name after its slash. `None` stands for the whole namespace.
    server: Option<String>,
}

/// The URLs of the servers that opted out by name, whoever else lists them and however they are spelled.
#[derive(Default)]
pub struct OptedOutUrls(HashSet<String>);

impl OptOut {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&decode::read(path)?).with_context(|| format!("in {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let normalised = words::normalise(text);
        let entry = |(line, typed): (usize, &str)| {
            OptOutEntry::parse(line, typed).with_context(|| {
                format!("line {line}: `{typed}` is not a domain, a URL or a server name, so nothing was sent")
            })
        };
        Ok(Self {
            text: text.to_owned(),
            entries: decode::list_entries(&normalised)?
                .into_iter()
                .map(entry)
                .collect::<Result<_>>()?,
        })
    }

    /// This list, followed by the entries of `other` that it lacks.
    pub fn with(&self, other: &Self) -> Result<Self> {
        let mut known: HashSet<_> = self.entries.iter().map(OptOutEntry::meaning).collect();
        let mut text = self.text.clone();
        for entry in other.entries.iter().filter(|it| known.insert(it.meaning())) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &entry.typed;
            text.push('\n');
        }
        Self::parse(&text)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn covers_url(&self, url: &Url) -> bool {
        self.entries.iter().any(|entry| entry.covers_url(url))
    }

    pub fn covers_name(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.covers_name(name))
    }

    pub fn entries(&self) -> usize {
        let distinct = self
            .entries
            .iter()
            .map(|entry| (&entry.domain, &entry.server));
        distinct.collect::<HashSet<_>>().len()
    }

    /// The lines, with their numbers, that match none of `names` and `urls`. They may be mistyped.
    pub fn unmatched(&self, names: &[&str], urls: &[Url]) -> Vec<(usize, &str)> {
        let matches = |entry: &OptOutEntry| {
            names.iter().any(|name| entry.covers_name(name))
                || urls.iter().any(|url| entry.covers_url(url))
        };
        self.entries
            .iter()
            .filter(|entry| !matches(entry))
            .map(|entry| (entry.line, entry.typed.as_str()))
            .collect()
    }
}

impl OptOutEntry {
    fn parse(line: usize, typed: &str) -> Option<Self> {
        // Strip the punctuation that an e-mail or a Markdown list leaves around an entry.
        let lower = typed.to_lowercase();
        let text = lower.trim_start_matches(['-', '*', '•', ' ', '.', '`', '<', '(', '“', '‘']);
        let text = text.trim_end_matches(['.', '/', '`', '>', ')', '”', '’']);
        if text.contains(char::is_whitespace) {
            return None;
        }
        let is_url = text.contains("://");
        let url = Url::parse(&if is_url {
            text.to_owned()
        } else {
            format!("https://{text}")
        })
        .ok()?;
        let host = url
            .host_str()?
            .trim_start_matches("*.")
            .trim_end_matches('.');
        let is_domain =
            pattern!(r"^[a-z0-9_-]+(\.[a-z0-9_-]+)+$").is_match(host) || host == "localhost";
        let is_mail_address = !is_url && !url.username().is_empty();
        if is_mail_address || (!is_domain && url.domain().is_some()) {
            return None;
        }
        let server = text
            .split_once('/')
            .filter(|_| !is_url)
            .map(|(_, server)| server);
        let without_version = server.and_then(|server| server.split(['@', ':']).next());
        Some(Self {
            line,
            typed: typed.to_owned(),
            domain: host
                .strip_prefix("www.")
                .filter(|rest| rest.contains('.'))
                .unwrap_or(host)
                .to_owned(),
            namespace: (!is_url).then(|| host.to_owned()),
            server: without_version
                .filter(|server| *server != "*")
                .map(str::to_owned),
        })
    }

    fn meaning(&self) -> (&str, Option<&str>, Option<&str>) {
        (
            &self.domain,
            self.namespace.as_deref(),
            self.server.as_deref(),
        )
    }

    fn covers_url(&self, url: &Url) -> bool {
        is_within(
            url.host_str().unwrap_or_default().trim_end_matches('.'),
            &self.domain,
        )
    }

    fn covers_name(&self, name: &str) -> bool {
        let (namespace, server) = name.split_once('/').unwrap_or((name, ""));
        self.namespace
            .as_ref()
            .is_some_and(|own| own.eq_ignore_ascii_case(namespace))
            && self
                .server
                .as_ref()
                .is_none_or(|own| own.eq_ignore_ascii_case(server.trim_end_matches('.')))
    }
}

impl OptedOutUrls {
    pub fn insert(&mut self, url: &Url) {
        self.0.insert(Self::key(url));
    }

    /// A query may name a tenant, so it must match too. A URL that opted out without a query covers every query.
    pub fn contains(&self, url: &Url) -> bool {
        let key = Self::key(url);
        self.0.contains(&key)
            || key
                .split_once('?')
                .is_some_and(|(without_query, _)| self.0.contains(without_query))
    }

    fn key(url: &Url) -> String {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let port = url
            .port()
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let query = url
            .query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default();
        format!("{host}{port}{}{query}", url.path().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_is_understood_however_it_is_typed() {
        for line in [
            "example.com",
            " Example.COM. # why",
            "*.example.com",
            "https://www.example.com/mcp?x",
            "example.com:443",
            "example.com/mcp",
        ] {
            let list = OptOut::parse(&format!("\r\n{line}\r\n")).unwrap();
            assert!(
                list.covers_url(&Url::parse("https://mcp.example.com./a").unwrap()),
                "{line}"
            );
            assert!(
                !list.covers_url(&Url::parse("https://notexample.com/").unwrap()),
                "{line}"
            );
            assert_eq!(list.entries(), 1);
        }
    }

    #[test]
    fn a_name_covers_itself_and_a_namespace_all_its_servers() {
        let list = OptOut::parse("io.github.A/one\nio.github.b/*\nio.github.c").unwrap();
        assert!(
            list.covers_name("io.github.a/One")
                && list.covers_name("io.github.b/x")
                && list.covers_name("io.github.c/x")
        );
        assert!(!list.covers_name("io.github.a/two"));
    }

    #[test]
    fn a_line_that_is_not_understood_is_named() {
        for line in [
            "please remove us",
            "example",
            "me@example.com",
            "exa*mple.com",
        ] {
            let error = OptOut::parse(&format!("fine.test\n{line}")).unwrap_err();
            assert!(error.to_string().starts_with("line 2"), "{line}");
        }
    }

    #[test]
    fn a_line_that_matches_nothing_is_found() {
        let list = OptOut::parse("io.github.a/one\nio.github.a/tpyo\na.test\nb.test").unwrap();
        let unmatched = list.unmatched(
            &["io.github.a/one"],
            &["https://mcp.a.test".parse().unwrap()],
        );
        assert_eq!(unmatched, [(2, "io.github.a/tpyo"), (4, "b.test")]);
    }
}
