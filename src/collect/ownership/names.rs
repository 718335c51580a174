//! The accounts and packages to ask about.

use std::collections::BTreeSet;

use crate::model::release::Ecosystem;
use crate::parse::evidence::assets;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::catalog::Catalog;

#[derive(Default)]
pub struct Names {
    pub accounts: BTreeSet<String>,
    /// The packages whose listed version the evidence has not found.
    pub packages: BTreeSet<(Ecosystem, String)>,
}

impl Names {
    pub fn of(catalog: &Catalog, evidence: &Facts) -> Self {
        let subjects = Subjects::new(catalog);
        let mut names = Self::default();
        for listing in catalog.listed() {
            let subject = subjects.of(listing);
            names.accounts.extend(assets::accounts(listing, &subject));
            let unseen = subject
                .releases
                .into_iter()
                .filter(|it| !evidence.has_listed_version(it));
            names
                .packages
                .extend(unseen.map(|release| (release.ecosystem, release.name)));
        }
        names
    }
}
