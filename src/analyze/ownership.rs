//! Writes the `ownership` tables: the domains, accounts and packages that each listing depends on, and their counts.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Analysis;
use crate::judge::ownership::Judge;
use crate::model::listing::Listing;
use crate::model::ownership::{Asset, OwnershipStatus};
use crate::parse::evidence::assets;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::first_listed::FirstListed;
use crate::parse::evidence::subject::Subjects;
use crate::store::manifest::StageProgress;
use crate::tables::ownership::{Ownership, OwnershipCount};

pub fn write(analysis: &Analysis, evidence: &Facts) -> Result<()> {
    let mut table = analysis.folder.writer(analysis.name())?;
    let mut counts = BTreeMap::new();
    if analysis.census.manifest.ownership != StageProgress::NotAsked {
        let facts = Facts::of_ownership(analysis.census)?;
        let subjects = Subjects::new(analysis.catalog);
        let remembered = facts.earlier.as_ref().map_or(&[][..], |it| &it.first_uses);
        let first = FirstListed::load(analysis.census, analysis.catalog, remembered)?;
        for listing in analysis.catalog.listed() {
            let judge = Judge {
                facts: &facts,
                evidence,
                first_listed: first.of(&listing.name),
                today: analysis.census.manifest.date.date_naive(),
            };
            let rows = rows_of(listing, &subjects, &judge);
            count_server(&rows, &mut counts);
            table.extend(rows)?;
        }
    }
    table.finish()?;
    analysis.folder.write(analysis.name(), counts.into_values())
}

fn rows_of(listing: &Listing, subjects: &Subjects, judge: &Judge) -> Vec<Ownership> {
    let subject = subjects.of(listing);
    let repositories: Vec<_> = assets::repositories(&subject).collect();
    let mut judged = BTreeMap::new();
    for (asset, hosting) in assets::domains(listing) {
        judged.insert((asset, hosting.site.clone(), None), judge.domain(&hosting));
    }
    for login in assets::accounts(listing, &subject) {
        judged.insert(
            (Asset::GithubAccount, login.clone(), None),
            judge.account(&login, &repositories),
        );
    }
    for release in &subject.releases {
        judged.insert(
            (
                Asset::Package,
                release.name.clone(),
                Some(release.ecosystem),
            ),
            judge.package(release),
        );
    }
    let rows = judged
        .into_iter()
        .map(|((asset, name, _), judged)| Ownership {
            server: listing.name.clone(),
            asset,
            name,
            status: judged.status,
            since: judged.since.map(|day| day.to_string()),
            evidence: judged.evidence,
        });
    rows.collect()
}

fn count_server(rows: &[Ownership], counts: &mut BTreeMap<Option<Asset>, OwnershipCount>) {
    let kinds =
        std::collections::BTreeSet::from_iter(rows.iter().flat_map(|row| [None, Some(row.asset)]));
    for asset in kinds {
        let has = |status| {
            rows.iter()
                .any(|row| row.status == status && asset.is_none_or(|it| it == row.asset))
        };
        let count = counts.entry(asset).or_insert(OwnershipCount {
            asset,
            servers: 0,
            changed_hands: 0,
            no_record: 0,
            expired: 0,
            unknown: 0,
            owned: 0,
        });
        count.servers += 1;
        if has(OwnershipStatus::ChangedHands) {
            count.changed_hands += 1;
        } else if has(OwnershipStatus::NoRecord) {
            count.no_record += 1;
        } else if has(OwnershipStatus::Expired) {
            count.expired += 1;
        } else if has(OwnershipStatus::Unknown) {
            count.unknown += 1;
        } else {
            count.owned += 1;
        }
    }
}
