//! Writes each listing's findings in its packages and README, and its checks and score before any finding counts.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Analysis;
use super::endpoints::Probed;
use super::findings::Origin;
use super::packages::Packages;
use crate::judge::checks::score::{self, Results};
use crate::judge::checks::{CheckId, CheckedServer, Judgement, package_name};
use crate::judge::review_ids;
use crate::judge::server::TextFinding;
use crate::model::evidence::Service;
use crate::model::finding::{README, Source};
use crate::model::kind::Kind;
use crate::model::listing::Listing;
use crate::model::registry;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::tables::Writer;
use crate::tables::analyzed::{CheckResults, Finding};
use crate::tables::capabilities::CapabilityRow;
use crate::tables::trust::{Check, Score};

pub fn write(
    analysis: &Analysis,
    probed: &HashMap<&str, Probed>,
    facts: &Facts,
    findings: &mut Writer<Finding>,
    capabilities: &mut Writer<CapabilityRow>,
) -> Result<()> {
    let folder = analysis.folder;
    let name = analysis.name();
    let subjects = Subjects::new(analysis.catalog);
    let mut checks = folder.writer(name)?;
    let mut scores = folder.writer(name)?;
    let mut check_results = folder.writer(name)?;
    let registry = analysis.census.manifest.settings.public_registry();
    let mut packages = Packages::new(analysis)?;
    for listing in analysis.catalog.listed() {
        let subject = subjects.of(listing);
        let endpoints: Vec<_> = listing
            .remotes
            .iter()
            .filter_map(|remote| probed.get_key_value(remote.url.as_str()))
            .collect();
        let mut server = CheckedServer {
            listing,
            subject: &subject,
            endpoints: endpoints
                .iter()
                .map(|(url, probed)| (**url, &probed.seen))
                .collect(),
            packages: Vec::new(),
            facts,
            date: analysis.census.manifest.date,
        };
        for package in packages.add(listing, &subjects)? {
            findings.extend(package.findings)?;
            capabilities.extend(package.capabilities)?;
            server.packages.push(package.declared);
        }
        findings.extend(in_readme(&server))?;
        findings.extend(in_package_names(&server))?;
        let results = Results::of(&server);
        scores.push(&score_row(analysis, &server, &results))?;
        check_results.push(&CheckResults {
            server: listing.name.clone(),
            results: results.words().collect(),
        })?;
        let listing_page = registry::page_of(registry, &listing.name);
        checks.extend(results.0.into_iter().map(|(check, judgement)| {
            check_row(analysis, listing, check, judgement, &listing_page)
        }))?;
    }
    checks
        .finish()
        .and(scores.finish())
        .and(check_results.finish())
        .and(packages.finish())
}

fn in_readme(server: &CheckedServer) -> Vec<Finding> {
    let Ok(Some((name, _))) = server.readable_repository() else {
        return Vec::new();
    };
    let repository = format!("github.com/{name}");
    let mut origin = Origin::new(Source::Readme, &format!("https://{repository}"), repository);
    origin.row.server = Some(server.listing.name.clone());
    let readme = server
        .facts
        .answer(Service::GithubRest, &server.facts.readmes, name);
    let hits = readme
        .into_iter()
        .flatten()
        .flat_map(|readme| &readme.hidden_instructions);
    hits.map(|hit| origin.text(None, TextFinding::new(README, hit.clone())))
        .collect()
}

fn in_package_names(server: &CheckedServer) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let releases = server.subject.releases.iter();
    let distinct = releases.filter(|release| seen.insert((release.ecosystem, &release.name)));
    let finding = |release| {
        let popular =
            package_name::mistakable_for(server.facts, server.subject, release).ok()??;
        Some(Finding {
            server: Some(server.listing.name.clone()),
            field: release.name.clone(),
            quotation: Some(package_name::sentence(release, popular).into()),
            context: server.listing.description.as_deref().map(Into::into),
            id: review_ids::package_name(release, popular),
            resembles: Some(popular.to_owned()),
            ..Finding::new(Kind::PackageName, Source::PackageName, &release.page())
        })
    };
    distinct.filter_map(finding).collect()
}

fn check_row(
    analysis: &Analysis,
    listing: &Listing,
    check: CheckId,
    judgement: Judgement,
    listing_page: &str,
) -> Check {
    Check {
        server: Some(listing.name.clone()),
        check_id: check,
        result: judgement.result,
        weight: check.definition().weight,
        earned: score::earned(check, &judgement),
        serious: check.definition().is_serious
            || (check == CheckId::Handshake && judgement.is_fatal),
        evidence: None,
        evidence_keys: None,
        evidence_values: None,
        source_url: Some(
            judgement
                .source_url
                .unwrap_or_else(|| listing_page.to_owned()),
        ),
        review: None,
        unaccused: None,
        rules_version: analysis.rules_version(),
    }
    .with_evidence(Some(judgement.evidence))
}

fn score_row(analysis: &Analysis, server: &CheckedServer, results: &Results) -> Score {
    Score {
        repository_tie: results.repository_tie(server),
        tools_seen: server.tools_seen() > 0,
        readme_seen: Some(server.has_readme()),
        hosted: !server.listing.remotes.is_empty(),
        rules_version: analysis.rules_version(),
        ..Score::new(server.listing.name.clone(), results.standing())
    }
}
