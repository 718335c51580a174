//! The domains and server names that asked never to be contacted.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use url::Url;

use super::site::is_within;
use crate::text::decode::{self, Otherwise};
use crate::text::pattern;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OptOut {
    domains: BTreeSet<String>,
    /// Lower-case server names; `namespace/*` stands for all of a namespace.
    names: BTreeSet<String>,
}

impl OptOut {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&decode::read(path, Otherwise::LegacyCodePage)?).with_context(|| format!("in {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut list = Self::default();
        for (line, entry) in decode::list_entries(text) {
            list.add(&entry.to_lowercase()).with_context(|| {
                format!("line {line}: `{entry}` is not a domain, a URL or a server name, so nothing was sent")
            })?;
        }
        Ok(list)
    }

    fn add(&mut self, entry: &str) -> Option<()> {
        let entry = entry.trim_start_matches("*.").trim_start_matches('.');
        if entry.contains(char::is_whitespace) {
            return None;
        }
        let is_url = entry.contains("://");
        let url = Url::parse(&if is_url { entry.to_owned() } else { format!("https://{entry}") }).ok()?;
        let host = url.host_str()?.trim_end_matches('.');
        let is_domain = pattern!(r"^[a-z0-9_-]+(\.[a-z0-9_-]+)+$").is_match(host) || host == "localhost";
        if !is_url && !url.username().is_empty() || !is_domain && url.domain().is_some() {
            return None;
        }
        // `example.com/mcp` may be a URL and `com.example/mcp` a name. Both readings are honoured.
        if !is_url && entry.trim_end_matches('/').contains('/') {
            self.names.insert(entry.trim_end_matches('/').to_owned());
        }
        self.domains.insert(host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host).to_owned());
        Some(())
    }

    pub fn covers_url(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.domains.iter().any(|domain| is_within(host, domain))
    }

    /// A bare namespace, such as `io.github.someone`, covers all its servers.
    pub fn covers_name(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let namespace = name.split('/').next().unwrap_or_default();
        let has_own_entry = |entry: &String| entry.split('/').next() == Some(namespace);
        let is_bare_namespace = self.domains.contains(namespace) && !self.names.iter().any(has_own_entry);
        self.names.contains(&name) || self.names.contains(&format!("{namespace}/*")) || is_bare_namespace
    }

    pub fn entries(&self) -> usize {
        let is_of_a_name = |domain: &&String| self.names.iter().any(|name| name.starts_with(&format!("{domain}/")));
        self.names.len() + self.domains.iter().filter(|domain| !is_of_a_name(domain)).count()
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
            assert!(list.covers_url(&Url::parse("https://mcp.example.com./a").unwrap()), "{line}");
            assert!(!list.covers_url(&Url::parse("https://notexample.com/").unwrap()), "{line}");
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
        for line in ["please remove us", "example", "me@example.com", "exa*mple.com"] {
            let error = OptOut::parse(&format!("fine.test\n{line}")).unwrap_err();
            assert!(error.to_string().starts_with("line 2"), "{line}");
        }
    }
}
