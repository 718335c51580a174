//! The day on which each listing first used each domain, account or package, going by all its versions.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;

use super::assets;
use super::subject::Subjects;
use crate::model::listing::Listing;
use crate::model::ownership::{FirstUse, Name};
use crate::model::registry::Page;
use crate::model::release::Release;
use crate::parse::registry::catalog::{Catalog, entries_of};
use crate::store::{Census, Raw};

/// The names that one listing uses, each with the day of the first version that uses it.
pub type Days = BTreeMap<Name, NaiveDate>;

#[derive(Default)]
pub struct FirstListed(BTreeMap<String, Days>);

impl FirstListed {
    /// Finds the days for the listings in `catalog`, from the versions in `census` and the earlier uses in `remembers`.
    pub fn load(census: &Census, catalog: &Catalog, remembers: &[FirstUse]) -> Result<Self> {
        let subjects = Subjects::new(catalog);
        let mut first = Self::default();
        census.read(Raw::Registry)?.for_each(|_, page: Page| {
            let entries = entries_of(&page.body).unwrap_or_default();
            for version in entries.into_iter().filter_map(Listing::parse) {
                if let Some(time) = version.published_at
                    && catalog.get(&version.name).is_some()
                {
                    for name in assets::names(&version, &subjects.of(&version)) {
                        first.note(&version.name, name, time.date_naive());
                    }
                }
            }
            Ok(())
        })?;
        for used in remembers {
            first.note(&used.server, used.name.clone(), used.day);
        }
        Ok(first)
    }

    fn note(&mut self, server: &str, name: Name, day: NaiveDate) {
        let days = self.0.entry(server.to_owned()).or_default();
        let first = days.entry(name).or_insert(day);
        *first = day.min(*first);
    }

    pub fn of(&self, server: &str) -> &Days {
        static NONE: Days = Days::new();
        self.0.get(server).unwrap_or(&NONE)
    }

    /// The first uses that `other` lacks, or that it dates later.
    pub fn earlier_than(self, other: &Self) -> Vec<FirstUse> {
        let mut uses = Vec::new();
        for (server, days) in self.0 {
            for (name, day) in days {
                if other.of(&server).get(&name).is_none_or(|it| day < *it) {
                    let server = server.clone();
                    uses.push(FirstUse { server, name, day });
                }
            }
        }
        uses
    }
}

/// Whether a listing has named this very version for as long as it has named the package.
pub fn is_first_release(days: &Days, release: &Release) -> bool {
    days.get(&Name::Release(release.clone())) == days.get(&Name::package_of(release))
}
