//! Who runs a server, going by its site and the owners of its namespaces. A listing's name or title is no evidence,
//! since a gateway names each server after the vendor that it wraps.

use super::Issuer;
use crate::model::site::{Hosting, is_within};
use crate::text::words;

/// Words that people add to a name when the bare domain or account is taken.
const PADDING: [&str; 18] = [
    "get",
    "try",
    "use",
    "my",
    "the",
    "go",
    "app",
    "api",
    "mcp",
    "server",
    "hq",
    "io",
    "ai",
    "dev",
    "labs",
    "inc",
    "com",
    "production",
];
/// A shorter name is found inside others by chance.
const SHORTEST_PART: usize = 4;

#[derive(Default)]
pub struct Operator {
    pub hosting: Option<Hosting>,
    /// The namespaces of the listings that name the endpoint.
    pub namespaces: Vec<String>,
}

impl Operator {
    /// Whether the operator is this issuer. A known issuer is matched only by its listed domains and accounts, so
    /// `stripe-helper.test` is not Stripe.
    pub fn is(&self, issuer: &Issuer) -> bool {
        let Some(vendor) = issuer.vendor else {
            return self.goes_by(&issuer.name);
        };
        self.hosting
            .as_ref()
            .is_some_and(|hosting| vendor.runs(hosting))
            || self.namespaces.iter().any(|it| vendor.owns_namespace(it))
    }

    /// Whether we can tell if the operator is this issuer. We cannot for an unlisted issuer and a platform's tenant,
    /// whose host is often generated and need not show its brand.
    pub fn can_be_told_from(&self, issuer: &Issuer) -> bool {
        issuer.vendor.is_some()
            || self.is(issuer)
            || !self.hosting.as_ref().is_some_and(Hosting::is_tenant)
    }

    /// Whether an unlisted issuer may be the operator's own product. A subdomain is named after a firm's product as
    /// often as after the vendor that a gateway wraps.
    pub fn may_make(&self, issuer: &Issuer) -> bool {
        let name = words::of_name(&issuer.name);
        let is_a_subdomain = self.hosting.as_ref().is_some_and(|hosting| {
            let subdomains = hosting.host.strip_suffix(&hosting.site).unwrap_or_default();
            let mut labels = subdomains.split('.');
            labels.any(|label| are_alike(&words::of_name(label), &name))
        });
        issuer.vendor.is_none() && (is_a_subdomain || !self.can_be_told_from(issuer))
    }

    pub fn owns_host(&self, host: &str) -> bool {
        self.sites().any(|site| is_within(host, &site))
    }

    /// Whether `word` is its site's name, or a whole word of it.
    pub fn is_called(&self, word: &str) -> bool {
        let has_it = |site: String| {
            let label = words::of_name(site.split('.').next().unwrap_or_default());
            label.concat() == word || label.iter().any(|part| part == word)
        };
        word.len() > 2 && self.sites().any(has_it)
    }

    /// `qboard-app.test` goes by "Q-Board", and `getacme.test` by "Acme Cloud".
    pub fn goes_by(&self, name: &str) -> bool {
        let name = words::of_name(name);
        let accounts = self
            .namespaces
            .iter()
            .filter_map(|it| Some(it.to_lowercase().strip_prefix("io.github.")?.to_owned()));
        let spelled_with_suffix = self
            .sites()
            .any(|site| words::of_name(&site).concat() == name.concat());
        let labels = self
            .sites()
            .map(|site| site.split('.').next().unwrap_or_default().to_owned());
        spelled_with_suffix
            || labels
                .chain(accounts)
                .any(|own| are_alike(&words::of_name(&own), &name))
    }

    fn sites(&self) -> impl Iterator<Item = String> {
        let domains = self
            .namespaces
            .iter()
            .filter(|namespace| !namespace.to_lowercase().starts_with("io.github."));
        let of_namespaces = domains.map(|namespace| Hosting::of_namespace(namespace).site);
        self.hosting
            .iter()
            .map(|hosting| hosting.site.clone())
            .chain(of_namespaces)
    }
}

fn are_alike(own: &[String], name: &[String]) -> bool {
    let own_core = without_padding(own);
    let name_core = without_padding(name);
    if own_core.is_empty() || name_core.is_empty() {
        return !name.is_empty() && own.concat() == name.concat();
    }
    let holds =
        |whole: &[&str], part: &str| part.len() >= SHORTEST_PART && whole.concat().contains(part);
    let abbreviates =
        |short: &[&str], long: &[&str]| long.len() > 1 && short.concat() == initials(long);
    let padded = |padding: &&str| {
        [
            format!("{padding}{}", name_core[0]),
            format!("{}{padding}", name_core[0]),
        ]
        .contains(&own_core.concat())
    };
    own_core.concat() == name_core.concat()
        || (name_core[0].len() > 2 && own_core.contains(&name_core[0]))
        || PADDING.iter().any(padded)
        || holds(&own_core, &name_core.concat())
        || holds(&name_core, &own_core.concat())
        || abbreviates(&own_core, &name_core)
        || abbreviates(&name_core, &own_core)
}

fn without_padding(words: &[String]) -> Vec<&str> {
    words
        .iter()
        .map(String::as_str)
        .filter(|word| !PADDING.contains(word))
        .collect()
}

fn initials(words: &[&str]) -> String {
    words
        .iter()
        .filter_map(|word| word.chars().next())
        .collect()
}
