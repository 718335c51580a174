//! Where the public npm and PyPI are, going by the `registryBaseUrl` of the listings' packages.

use std::collections::{BTreeMap, HashSet};

use crate::model::listing::Listing;
use crate::model::release::Ecosystem;

/// How many publishers must name a registry. Most packages name none, and one publisher's private registry must not
/// become the default for them.
const PUBLISHERS_THAT_VOUCH: usize = 3;

#[derive(Default)]
pub struct PackageRegistries {
    packages: BTreeMap<Ecosystem, usize>,
    named: BTreeMap<(Ecosystem, String), Votes>,
}

#[derive(Default)]
struct Votes {
    packages: usize,
    /// The publishers that name the registry, up to [`PUBLISHERS_THAT_VOUCH`].
    publishers: HashSet<String>,
}

impl PackageRegistries {
    pub fn count(&mut self, listing: &Listing) {
        for package in &listing.packages {
            let Some(ecosystem) = package
                .registry_type
                .as_ref()
                .and_then(|it| it.parse().ok())
            else {
                continue;
            };
            *self.packages.entry(ecosystem).or_default() += 1;
            let Some(url) = &package.base_url else {
                continue;
            };
            let url = url.trim_end_matches('/').to_owned();
            let votes = self.named.entry((ecosystem, url)).or_default();
            votes.packages += 1;
            if votes.publishers.len() < PUBLISHERS_THAT_VOUCH {
                votes.publishers.insert(listing.publisher());
            }
        }
    }

    /// The commonest base URL among those that enough publishers, or all the packages, name.
    pub fn public(&self, ecosystem: Ecosystem) -> Option<&str> {
        let all = *self.packages.get(&ecosystem)?;
        let vouched = self.named.iter().filter(|((of, _), votes)| {
            *of == ecosystem
                && (votes.publishers.len() == PUBLISHERS_THAT_VOUCH || votes.packages == all)
        });
        let ((_, url), _) = vouched.max_by_key(|(_, votes)| votes.packages)?;
        Some(url)
    }
}
