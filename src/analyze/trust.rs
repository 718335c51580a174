//! For each listing: its eleven checks and its score.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Analysis;
use super::endpoints::Probed;
use super::packages::Packages;
use super::text_findings::Findings;
use crate::disclosure::review_queue::Occurrence;
use crate::judge::checks::score::{self, ENOUGH_EVIDENCE, Mark, Results};
use crate::judge::checks::{Case, CheckId, Judgement, package_name};
use crate::judge::review_ids;
use crate::model::listing::Listing;
use crate::model::registry;
use crate::model::review::{Review, ReviewQuestion};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::tables::reviewed::ReviewItem;
use crate::tables::trust::{Check, Score};

pub fn write(analysis: &Analysis, probed: &HashMap<&str, Probed>, facts: &Facts) -> Result<()> {
    let folder = analysis.folder;
    let name = analysis.name();
    let subjects = Subjects::new(analysis.catalog);
    let mut checks = folder.writer(name)?;
    let mut scores = folder.writer(name)?;
    let mut findings = Findings::new(analysis)?;
    let registry = analysis.census.manifest.settings.public_registry();
    let mut packages = Packages::new(analysis)?;
    for listing in analysis.catalog.listed() {
        let subject = subjects.of(listing);
        let endpoints: Vec<_> = listing
            .remotes
            .iter()
            .filter_map(|remote| probed.get_key_value(remote.url.as_str()))
            .collect();
        let mut case = Case {
            listing,
            subject: &subject,
            endpoints: endpoints
                .iter()
                .map(|(url, probed)| (**url, &probed.seen))
                .collect(),
            packages: Vec::new(),
            hidden: Vec::new(),
            facts,
            review_of: &|id| analysis.criteria.verdicts.decide([id]).review(),
            date: analysis.census.manifest.date,
        };
        for (url, probed) in endpoints {
            findings.add_endpoint(&mut case, url, probed)?;
        }
        for package in packages.add(listing, &subjects)? {
            findings.add_package(&mut case, &package)?;
            case.packages.push(package.declared);
        }
        findings.add_readme(&mut case)?;
        ask_about_names(analysis, &case)?;
        let results = Results::of(&case);
        scores.push(&score_row(analysis, case, &results))?;
        let listing_page = registry::page_of(registry, &listing.name);
        checks.extend(results.0.into_iter().map(|(check, judgement)| {
            check_row(analysis, listing, check, judgement, &listing_page)
        }))?;
    }
    checks
        .finish()
        .and(scores.finish())
        .and(findings.finish())
        .and(packages.finish())
}

fn ask_about_names(analysis: &Analysis, case: &Case) -> Result<()> {
    let mut asked = HashSet::new();
    for release in case
        .subject
        .releases
        .iter()
        .filter(|release| asked.insert((release.ecosystem, &release.name)))
    {
        if let Ok(Some(popular)) = package_name::mistakable_for(case.facts, case.subject, release) {
            let id = review_ids::package_name(release, popular);
            let decision = analysis.criteria.verdicts.decide([&id]);
            let item = ReviewItem {
                place: Some(release.page()),
                field: Some(release.name.clone()),
                quotation: Some(package_name::sentence(release, popular)),
                context: case.listing.description.as_deref().map(str::to_owned),
                ..ReviewItem::new(ReviewQuestion::PackageName, decision.review())
            };
            analysis.queue.add(Occurrence {
                keys: vec![id.clone()],
                resembles: Some(popular.to_owned()),
                ..Occurrence::new(item, &[case.listing], ["", &id], &decision)
            })?;
        }
    }
    Ok(())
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
        evidence: Some(judgement.evidence),
        source_url: Some(
            judgement
                .source_url
                .unwrap_or_else(|| listing_page.to_owned()),
        ),
        review: judgement.accusation.map(|it| it.review),
        rules_version: analysis.rules_version(),
    }
}

fn score_row(analysis: &Analysis, case: Case, results: &Results) -> Score {
    let standing = results.standing();
    let case = Case {
        hidden: Vec::new(),
        review_of: &|_| Review::Rejected,
        ..case
    };
    let unaccused = results.accuses().then(|| Results::of(&case).standing());
    let verified = standing.mark == Mark::Verified;
    Score {
        server: case.listing.name.clone(),
        score: standing.score,
        score_band: standing
            .score
            .map(|score| (score as usize / 10 * 10).min(90)),
        weight_run: Some(standing.weight_run),
        weight_earned: Some(standing.weight_earned),
        verified,
        verified_strict: verified && standing.weight_earned >= ENOUGH_EVIDENCE as f64,
        mark: standing.mark,
        reason: standing.reason,
        repository_tie: results.repository_tie(&case),
        tools_seen: case.tools_seen() > 0,
        readme_seen: Some(case.has_readme()),
        unaccused_mark: unaccused.as_ref().map(|it| it.mark),
        unaccused_score: unaccused.as_ref().and_then(|it| it.score),
        unaccused_reason: unaccused.and_then(|it| it.reason),
        hosted: !case.listing.remotes.is_empty(),
        rules_version: analysis.rules_version(),
    }
}
