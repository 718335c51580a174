//! The accounts and packages to ask about.

use std::collections::BTreeSet;

use crate::model::release::Ecosystem;
use crate::parse::evidence::assets;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::first_listed::{FirstListed, is_first_release};
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::catalog::Catalog;

#[derive(Default)]
pub struct Names {
    pub accounts: BTreeSet<String>,
    /// The packages whose listed version the evidence has not found, or that were first listed at another version.
    pub packages: BTreeSet<(Ecosystem, String)>,
}

impl Names {
    pub fn of(catalog: &Catalog, evidence: &Facts, first: &FirstListed) -> Self {
        let subjects = Subjects::new(catalog);
        let mut names = Self::default();
        for listing in catalog.listed() {
            let subject = subjects.of(listing);
            names.accounts.extend(assets::accounts(listing, &subject));
            let days = first.of(&listing.name);
            let unseen = subject
                .releases
                .into_iter()
                .filter(|it| evidence.listed_version(it).is_none() || !is_first_release(days, it));
            names
                .packages
                .extend(unseen.map(|release| (release.ecosystem, release.name)));
        }
        names
    }
}
