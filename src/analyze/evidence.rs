//! Writes the `advisories` and `repositories` tables, from what the outside services say of each listing.

use std::collections::HashSet;

use anyhow::Result;

use super::Analysis;
use crate::judge::checks::advisories::{self, Relation};
use crate::model::evidence::Service;
use crate::model::listing::{Listing, Package};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::tables::trust::{AdvisoryRow, RepositoryRow};

pub fn write(analysis: &Analysis, facts: &Facts) -> Result<()> {
    let subjects = Subjects::new(analysis.catalog);
    let packages = analysis.catalog.listed().flat_map(|listing| {
        listing
            .packages
            .iter()
            .map(move |package| (listing, package))
    });
    let rows =
        packages.flat_map(|(listing, package)| advisory_rows(listing, package, &subjects, facts));
    analysis.folder.write(analysis.name(), rows)?;
    let rows = analysis
        .catalog
        .listed()
        .filter_map(|listing| repository_row(listing, &subjects, facts));
    analysis.folder.write(analysis.name(), rows)
}

fn repository_row(listing: &Listing, subjects: &Subjects, facts: &Facts) -> Option<RepositoryRow> {
    let subject = subjects.of(listing);
    let linked = subject.repository(facts).ok()??.github()?;
    let repository = facts.readable(linked).ok()??;
    let last_commit = facts.answer(Service::GithubRest, &facts.last_commits, linked);
    let scorecard = facts.answer(Service::Scorecard, &facts.scorecards, &repository.name);
    Some(RepositoryRow {
        server: listing.name.clone(),
        repository: repository.name.clone(),
        stars: repository.stars,
        license: repository.license.clone(),
        last_commit: last_commit.ok().flatten().copied(),
        archived: repository.is_archived,
        scorecard: scorecard
            .ok()
            .flatten()
            .map(|it| it.score)
            .filter(|score| *score >= 0.0),
    })
}

fn advisory_rows(
    listing: &Listing,
    package: &Package,
    subjects: &Subjects,
    facts: &Facts,
) -> Vec<AdvisoryRow> {
    let Some(release) = subjects
        .release(package)
        .and_then(|listed| facts.resolved(&listed).ok()?)
    else {
        return Vec::new();
    };
    let mut rows = Vec::new();
    let mut written = HashSet::new();
    for (affected, relation) in advisories::installed(facts, &release) {
        let (records, _) = advisories::records(facts, affected).unwrap_or_default();
        for record in records {
            // As in the `advisories` check, a bundled package may only share its name with the malware.
            let is_a_namesake = relation == Relation::Bundled && record.is_malware();
            if !is_a_namesake && written.insert((&affected.name, record.id)) {
                rows.push(AdvisoryRow {
                    server: listing.name.clone(),
                    identifier: package.identifier.clone(),
                    package: affected.name.clone(),
                    version: affected.version.clone(),
                    id: record.id.to_owned(),
                    severity: record.severity,
                    malware: record.is_malware(),
                    direct: relation == Relation::Itself,
                });
            }
        }
    }
    rows
}
