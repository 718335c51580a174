//! `check`: which listed servers the entries of a client's config are, and what is known against them.

pub mod allowlist;
pub mod data;
pub mod output;
mod problems;

use std::collections::BTreeSet;

pub use self::problems::Problem;
use crate::parse::clients::{Entry, Package, Target, url_key};
use crate::publication::profile::Profile;

pub struct Checked<'c> {
    /// The file, as it was given.
    pub source: &'c str,
    pub entry: &'c Entry,
    /// Anyone can list another's URL or package, so there may be several.
    pub listings: Vec<&'c Profile>,
    pub problems: BTreeSet<Problem>,
}

impl<'c> Checked<'c> {
    pub fn new(source: &'c str, entry: &'c Entry, profiles: &'c [Profile]) -> Self {
        let listed = || profiles.iter().filter(|profile| profile.mark().is_some());
        let mut listings: Vec<_> = listed()
            .filter(|profile| is_named(&entry.target, &profile.name))
            .collect();
        // A server's name means that server, even if a stranger has an image of the same name.
        if listings.is_empty() {
            listings.extend(listed().filter(|profile| {
                let urls = profile.endpoints.iter().map(|it| it.url.as_str());
                let packages = profile.packages.iter().filter_map(|it| it.as_target());
                Keys::new(&profile.name, urls, packages).fit(&entry.target)
            }));
        }
        Self {
            source,
            entry,
            problems: problems::of(entry, &listings),
            listings,
        }
    }

    pub fn fails(&self, fail_on: &[Problem]) -> bool {
        self.problems
            .iter()
            .any(|problem| fail_on.contains(problem))
    }
}

fn is_named(target: &Target, server: &str) -> bool {
    matches!(target, Target::Name(name, _) if name.eq_ignore_ascii_case(server))
}

/// What a listing can be found by. A placeholder in a listed URL stands for nothing, or a stranger could match any entry.
pub struct Keys<'k> {
    name: &'k str,
    urls: Vec<String>,
    packages: Vec<Package>,
}

impl<'k> Keys<'k> {
    pub fn new<'u>(
        name: &'k str,
        urls: impl Iterator<Item = &'u str>,
        packages: impl Iterator<Item = Package>,
    ) -> Self {
        Self {
            name,
            urls: urls.filter_map(url_key).collect(),
            packages: packages.collect(),
        }
    }

    pub fn fit(&self, target: &Target) -> bool {
        match target {
            Target::Url(url) => self.urls.contains(url),
            _ => {
                is_named(target, self.name)
                    || self
                        .packages
                        .iter()
                        .any(|listed| target.package_like(listed).is_some())
            }
        }
    }
}
