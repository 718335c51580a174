//! Writes each listing's versions and what each changed. They are sorted on disk, to keep memory low.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Analysis;
use crate::judge::declared;
use crate::model::change::{ListingPart, Move};
use crate::model::link::Link;
use crate::model::listing::{Listing, Package};
use crate::model::registry::Page;
use crate::model::site::Hosting;
use crate::parse::registry::catalog::entries_of;
use crate::store::{Raw, scratch};
use crate::tables::Words;
use crate::tables::listed::Version;

/// What the row of a server says of its versions.
#[derive(Clone, Copy)]
pub struct VersionSummary {
    pub first_published: Option<DateTime<Utc>>,
    pub version_count: usize,
}

/// The parts of one version that are compared.
#[derive(Serialize, Deserialize)]
struct Parts {
    version: Option<String>,
    status: String,
    published_at: Option<DateTime<Utc>>,
    urls: BTreeSet<String>,
    packages: BTreeSet<String>,
    repository: Option<String>,
    secrets: BTreeSet<String>,
}

impl Parts {
    fn of(listing: &Listing) -> Self {
        let repository = listing.repository_url.as_deref().and_then(Link::parse);
        let secrets = declared::secrets_of(listing).into_keys();
        Self {
            version: listing.version.as_deref().map(str::to_owned),
            status: listing.status.to_string(),
            published_at: listing.published_at,
            urls: listing.remotes.iter().map(|it| it.url.clone()).collect(),
            packages: listing.packages.iter().map(Package::name).collect(),
            repository: repository.map(|link| link.to_string()),
            secrets: secrets.map(|secret| secret.name.to_lowercase()).collect(),
        }
    }

    fn hosts(&self) -> BTreeSet<String> {
        let hostings = self.urls.iter().filter_map(|url| Hosting::of_listed(url));
        hostings.map(|hosting| hosting.host).collect()
    }

    fn changed_since(&self, before: &Self) -> Words {
        those_that_hold([
            (ListingPart::Remotes, self.urls != before.urls),
            (ListingPart::Packages, self.packages != before.packages),
            (
                ListingPart::Repository,
                self.repository != before.repository,
            ),
            (ListingPart::Secrets, self.secrets != before.secrets),
        ])
    }

    fn moved_since(&self, before: &Self) -> Words {
        let repositories = self.repository.as_ref().zip(before.repository.as_ref());
        those_that_hold([
            (Move::Host, has_replaced_one(&before.hosts(), &self.hosts())),
            (
                Move::Package,
                has_replaced_one(&before.packages, &self.packages),
            ),
            (
                Move::Repository,
                repositories.is_some_and(|(new, old)| new != old),
            ),
            (
                Move::Secret,
                before.secrets.is_empty() && !self.secrets.is_empty(),
            ),
        ])
    }
}

fn those_that_hold(labels: [(impl ToString, bool); 4]) -> Words {
    let holding = labels.into_iter().filter(|(_, holds)| *holds);
    holding.map(|(label, _)| label.to_string()).collect()
}

fn has_replaced_one(old: &BTreeSet<String>, new: &BTreeSet<String>) -> bool {
    !old.is_subset(new) && !new.is_subset(old)
}

/// Writes `versions`, and returns a summary for each server. There are none if the census has only latest versions.
pub fn write<'a>(analysis: &Analysis<'a>) -> Result<HashMap<&'a str, VersionSummary>> {
    let catalog = analysis.catalog;
    let mut table = analysis.folder.writer(analysis.name())?;
    let mut pasts = HashMap::new();
    let manifest = &analysis.census.manifest;
    let is_a_dump_of_all = manifest.settings.dump_hash.is_some() && catalog.has_older_versions;
    if !manifest.all_versions && !is_a_dump_of_all {
        table.extend(
            catalog
                .all()
                .map(|listing| row(listing, &Parts::of(listing))),
        )?;
        return table.finish().map(|()| pasts);
    }

    let database = every_version(analysis)?;
    let mut select =
        database.prepare("SELECT server, parts FROM versions ORDER BY server, published, rowid")?;
    let mut rows = select.query([])?;
    let mut last = None;
    while let Some(found) = rows.next()? {
        let Some(listing) = catalog.get(&found.get::<_, String>(0)?) else {
            continue;
        };
        let parts: Parts = serde_json::from_str(&found.get::<_, String>(1)?)?;
        let past = pasts
            .entry(listing.name.as_str())
            .or_insert(VersionSummary {
                first_published: parts.published_at,
                version_count: 0,
            });
        past.version_count += 1;
        let before: Option<&Parts> = last.as_ref().filter(|_| past.version_count > 1);
        let gap = before.and_then(|before| Some(parts.published_at? - before.published_at?));
        table.push(&Version {
            number: Some(past.version_count),
            days_since_previous: gap.map(|gap| gap.num_days()),
            changed: Some(parts.changed_since(before.unwrap_or(&parts))),
            moved: Some(parts.moved_since(before.unwrap_or(&parts))),
            ..row(listing, &parts)
        })?;
        last = Some(parts);
    }
    table.finish().map(|()| pasts)
}

/// Loads every version into a scratch database. A version that appears on two pages counts once.
fn every_version(analysis: &Analysis) -> Result<Connection> {
    let database = scratch::database()?;
    database.execute_batch(
        "BEGIN; CREATE TABLE versions (server TEXT, version TEXT, published INTEGER, parts TEXT, UNIQUE (server, version))",
    )?;
    let mut insert = database.prepare("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?)")?;
    analysis
        .census
        .read(Raw::Registry)?
        .for_each(|_, page: Page| {
            let entries = entries_of(&page.body).unwrap_or_default();
            for listing in entries.into_iter().filter_map(Listing::parse) {
                let version = listing.version.as_deref().unwrap_or_default();
                let published = listing.published_at.map(|time| time.timestamp_micros());
                let parts = serde_json::to_string(&Parts::of(&listing))?;
                insert.execute((&listing.name, version, published, parts))?;
            }
            Ok(())
        })?;
    drop(insert);
    Ok(database)
}

/// The row of the version in `parts`, without the columns that need the listing's other versions.
fn row(latest: &Listing, parts: &Parts) -> Version {
    Version {
        server: latest.name.clone(),
        version: parts.version.clone(),
        number: None,
        published_at: parts.published_at,
        published_month: parts
            .published_at
            .map(|time| time.format("%Y-%m").to_string()),
        days_since_previous: None,
        status: parts.status.clone(),
        is_latest: parts.version.as_deref() == latest.version.as_deref(),
        changed: None,
        moved: None,
        hosts: parts.hosts().iter().collect(),
        packages: parts.packages.iter().collect(),
        repository: parts.repository.clone(),
    }
}
