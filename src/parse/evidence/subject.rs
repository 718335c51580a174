//! What there is to check about one listing.

use super::answers::Known;
use super::facts::Facts;
use crate::model::link::Link;
use crate::model::listing::{Listing, Package};
use crate::model::release::{Ecosystem, Release};
use crate::model::site::Hosting;
use crate::parse::registry::catalog::Catalog;

#[derive(Default)]
pub struct Subject {
    pub listed_repository: Option<Link>,
    /// The repository from whose releases a package is downloaded.
    pub releasing_repository: Option<Link>,
    /// The listing's npm and PyPI packages, at their listed versions.
    pub releases: Vec<Release>,
}

/// Tells the packages of the public npm and PyPI from those of another registry, which share only their names.
pub struct Subjects {
    public_sites: [Option<String>; 2],
}

fn site_of(base_url: &str) -> Option<String> {
    Some(Hosting::of_listed(base_url)?.site)
}

impl Subjects {
    pub fn new(catalog: &Catalog) -> Self {
        Self {
            public_sites: Ecosystem::BOTH
                .map(|ecosystem| site_of(catalog.package_registries.public(ecosystem)?)),
        }
    }

    pub fn release(&self, package: &Package) -> Option<Release> {
        let ecosystem: Ecosystem = package.registry_type.as_deref()?.parse().ok()?;
        let is_public = package
            .base_url
            .as_deref()
            .is_none_or(|url| site_of(url) == self.public_sites[ecosystem as usize]);
        Release::as_listed(ecosystem, &package.identifier, package.version.as_deref())
            .filter(|_| is_public)
    }

    pub fn of(&self, listing: &Listing) -> Subject {
        let mut downloads = listing
            .packages
            .iter()
            .filter(|package| package.identifier.contains("://"));
        Subject {
            releasing_repository: downloads
                .find_map(|package| Link::on_a_forge(&package.identifier)),
            listed_repository: listing.repository_url.as_deref().and_then(Link::parse),
            releases: listing
                .packages
                .iter()
                .filter_map(|package| self.release(package))
                .collect(),
        }
    }
}

impl Subject {
    /// The listing's repository; else the first that a package gives as its source, was built from, or links to.
    pub fn repository<'s>(&'s self, facts: &'s Facts) -> Known<&'s Link> {
        if self.listed_repository.is_some() {
            return Ok(self.listed_repository.as_ref());
        }
        let mut linked = None;
        for release in &self.releases {
            let document = facts.document(release)?.filter(|it| !it.is_a_placeholder());
            if let Some(source) = document.and_then(|it| it.repository.as_ref()) {
                return Ok(Some(source));
            }
            linked = linked.or(document.and_then(|it| it.linked_repository.as_ref()));
        }
        for release in &self.releases {
            let version = facts.depsdev_version(release)?;
            if let Some(attested) = version.and_then(|it| it.attested_from.first()) {
                return Ok(Some(attested));
            }
        }
        Ok(self.releasing_repository.as_ref().or(linked))
    }
}
