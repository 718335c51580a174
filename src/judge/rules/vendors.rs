//! `rules/services.toml`, compiled: who issues credentials, and how each is recognised.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::Result;
use serde::Deserialize;

use crate::model::site::{Hosting, domain_of_namespace, is_within};
use crate::store::embedded;
use crate::text::phrases::{Phrases, fold};
use crate::text::words;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Vendor {
    #[serde(skip)]
    pub name: String,
    spelling: Option<String>,
    company: Option<String>,
    pub aliases: Vec<String>,
    pub domains: Vec<String>,
    github: Vec<String>,
    prefixes: Vec<String>,
    pub brand: bool,
    pub common_word: bool,
}

/// How each built-in issuer writes its name, by its name in the tables.
pub fn spellings() -> Result<BTreeMap<String, String>> {
    let file: BTreeMap<String, Vendor> =
        toml::from_str(embedded::text(&embedded::RULES, "services.toml"))?;
    let spelled =
        |(name, vendor): (String, Vendor)| (name.clone(), Vendor { name, ..vendor }.spelled());
    Ok(file.into_iter().map(spelled).collect())
}

impl Vendor {
    /// The vendor's name as the vendor writes it.
    pub fn spelled(&self) -> String {
        let capitalised = || words::capitalised(&self.name);
        self.spelling.clone().unwrap_or_else(capitalised)
    }

    /// The name under which the vendor publishes, which for a product is its company's.
    pub fn publisher(&self) -> String {
        self.company.clone().unwrap_or_else(|| self.spelled())
    }

    /// Whether the host is the vendor's own. A tenant's host on the vendor's platform is not.
    pub fn runs(&self, hosting: &Hosting) -> bool {
        self.domains.iter().any(|domain| {
            is_within(&hosting.host, domain)
                && (!hosting.is_tenant() || is_within(domain, &hosting.site))
        })
    }

    fn has_account(&self, account: &str) -> bool {
        self.github
            .iter()
            .any(|own| own.eq_ignore_ascii_case(account))
    }

    pub fn owns_namespace(&self, namespace: &str) -> bool {
        let namespace = namespace.to_lowercase();
        match namespace.strip_prefix("io.github.") {
            Some(account) => self.has_account(account),
            None => self.runs(&Hosting::of_namespace(&namespace)),
        }
    }
}

pub struct Vendors {
    all: Vec<Vendor>,
    in_prose: Phrases<usize>,
    /// The index of the vendor for each name and alias, with its words joined.
    in_names: HashMap<String, usize>,
}

impl Vendors {
    pub fn new(file: BTreeMap<String, Vendor>) -> Result<Self> {
        let all: Vec<_> = file
            .into_iter()
            .map(|(name, service)| Vendor {
                name: name.to_lowercase(),
                ..service
            })
            .collect();
        let names = || {
            all.iter()
                .map(|service| [std::slice::from_ref(&service.name), &service.aliases[..]].concat())
                .enumerate()
        };
        let joined = |(index, names): (usize, Vec<String>)| {
            names
                .into_iter()
                .map(move |name| (words::of_name(&name).concat(), index))
        };
        Ok(Self {
            in_prose: Phrases::new(names())?,
            in_names: names().flat_map(joined).collect(),
            all,
        })
    }

    /// The vendors of the built-in `services.toml`, without the user's additions.
    pub fn built_in() -> Result<Self> {
        let file = embedded::text(&embedded::RULES, "services.toml");
        Self::new(toml::from_str(file)?)
    }

    /// The vendor whose own namespace this is. `None` proves nothing, since the list of vendors is short. Where a
    /// company's products share its namespace, the vendor that the namespace names wins.
    pub fn owner_of(&self, namespace: &str) -> Option<&Vendor> {
        let is_named = |vendor: &Vendor| {
            (namespace.split('.')).any(|it| it.eq_ignore_ascii_case(&vendor.name))
        };
        self.owners_of(namespace)
            .min_by_key(|vendor| !is_named(vendor))
    }

    /// Every vendor that owns the namespace: a company and each of its products, such as Atlassian and Jira.
    /// Only a domain that is listed itself counts, since customers may have hosts below it, as they do below azure.com.
    pub fn owners_of(&self, namespace: &str) -> impl Iterator<Item = &Vendor> {
        let namespace = namespace.to_lowercase();
        let domain = domain_of_namespace(&namespace);
        self.all
            .iter()
            .filter(move |it| match namespace.strip_prefix("io.github.") {
                Some(account) => it.has_account(account),
                None => it.domains.contains(&domain),
            })
    }

    pub fn named(&self, name: &str) -> Option<&Vendor> {
        self.in_names
            .get(&words::of_name(name).concat())
            .map(|index| &self.all[*index])
    }

    /// The services among the words of a name. `GitHub` splits in two, so neighbours are tried together.
    pub fn in_name<'s>(&'s self, words: &[String]) -> impl Iterator<Item = &'s Vendor> {
        let candidates = words
            .windows(2)
            .map(<[String]>::concat)
            .chain(words.iter().cloned());
        candidates
            .filter_map(|word| self.in_names.get(&word))
            .map(|index| &self.all[*index])
    }

    /// The services that `prose` mentions, with their places in its folded form.
    pub fn in_prose(&self, prose: &str) -> Vec<(&Vendor, Range<usize>)> {
        self.in_folded(prose, &fold(prose))
    }

    pub fn in_folded(&self, prose: &str, folded: &str) -> Vec<(&Vendor, Range<usize>)> {
        // A particle may follow a Korean name, but nothing comes before it: 지라 is not in 메시지라면.
        let is_hangul = |letter: char| ('가'..='힣').contains(&letter);
        let begins_a_word = |range: &Range<usize>| {
            !(folded[range.clone()].starts_with(is_hangul)
                && folded[..range.start].ends_with(is_hangul))
        };
        let is_meant = |service: &Vendor, word: &str| {
            let is_capitalised =
                |it: &str| it.starts_with(char::is_uppercase) && it.eq_ignore_ascii_case(word);
            !service.common_word
                || word != service.name
                || prose
                    .split(|c: char| !c.is_alphanumeric())
                    .any(is_capitalised)
        };
        let found = self
            .in_prose
            .all(folded)
            .into_iter()
            .map(|found| (&self.all[found.meaning], found.range));
        found
            .filter(|(service, range)| {
                begins_a_word(range) && is_meant(service, &folded[range.clone()])
            })
            .collect()
    }

    /// The issuer of the longest key prefix that `text` shows.
    pub fn by_prefix(&self, text: &str) -> Option<&Vendor> {
        let shows = |prefix: &str| {
            text.match_indices(prefix)
                .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        let prefixes = self
            .all
            .iter()
            .flat_map(|service| service.prefixes.iter().map(move |prefix| (prefix, service)));
        prefixes
            .filter(|(prefix, _)| shows(prefix))
            .max_by_key(|(prefix, _)| prefix.len())
            .map(|(_, service)| service)
    }

    pub fn by_host(&self, host: &str) -> Option<&Vendor> {
        self.all
            .iter()
            .find(|service| service.domains.iter().any(|domain| is_within(host, domain)))
    }

    pub fn brands(&self) -> impl Iterator<Item = &Vendor> {
        self.all.iter().filter(|service| service.brand)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_has_at_most_one_owner() {
        let vendors = Vendors::built_in().unwrap();
        for (namespace, owner) in [
            ("com.atlassian", Some("Atlassian")),
            ("io.github.GitHub", Some("GitHub")),
            ("io.github.slackapi", Some("Slack")),
            ("io.github.someone", None),
            ("com.stripe-helper", None),
            ("app.vercel.someone", None),
            ("com.azure.cloudapp.eastus.someone", None),
            ("com.zendesk.someone", None),
            ("io.github.Automattic", Some("Automattic")),
        ] {
            let found = vendors.owner_of(namespace).map(Vendor::publisher);
            assert_eq!(found.as_deref(), owner, "{namespace}");
        }
    }
}
