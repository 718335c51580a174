//! For each listing: its text findings, its eleven checks and its score.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use strum::EnumMessage;

use super::Analysis;
use super::endpoints::Probed;
use super::packages::Packages;
use super::review_queue::Occurrence;
use crate::judge::checks::score::{self, ENOUGH_EVIDENCE, Mark, Results};
use crate::judge::checks::{Case, CheckId, HiddenText, Judgement, package_name};
use crate::judge::{review_ids, server};
use crate::model::accusation::{Accusation, Charge};
use crate::model::evidence::Service;
use crate::model::listing::Listing;
use crate::model::registry;
use crate::model::review::ReviewQuestion;
use crate::model::site::Hosting;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::tables::Writer;
use crate::tables::findings::TextFinding;
use crate::tables::reviewed::ReviewItem;
use crate::tables::trust::{Check, Score};

/// The location of a finding in a repository's README.
pub const README: &str = "README";

pub fn write(analysis: &Analysis, probed: &HashMap<&str, Probed>, facts: &Facts) -> Result<()> {
    let folder = analysis.folder;
    let name = analysis.name();
    let subjects = Subjects::new(analysis.catalog);
    let mut checks = folder.writer(name)?;
    let mut scores = folder.writer(name)?;
    let mut findings = Findings {
        analysis,
        table: folder.writer(name)?,
    };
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
            verdicts: &analysis.criteria.verdicts,
            date: analysis.census.manifest.date,
        };
        for (url, probed) in endpoints {
            let site = Hosting::of_listed(url)
                .filter(|_| !probed.findings.is_empty())
                .map(|hosting| hosting.site)
                .unwrap_or_default();
            let source = Source {
                url: Some(url),
                package: None,
                place: &site,
                link: url,
            };
            for (tool, finding) in &probed.findings {
                case.hidden
                    .extend(findings.add(listing, &source, tool.as_deref(), finding)?);
            }
        }
        for package in packages.add(listing, &subjects)? {
            let place = format!("{}:{}", package.release.ecosystem, package.release.name);
            let source = Source {
                url: None,
                package: Some(&package.identifier),
                place: &place,
                link: &package.declared.source_url,
            };
            for (tool, finding) in &package.findings {
                case.hidden
                    .extend(findings.add(listing, &source, Some(tool), finding)?);
            }
            case.packages.push(package.declared);
        }
        findings.add_readme(&mut case)?;
        ask_about_names(analysis, &case);
        let results = Results::of(&case);
        scores.push(&score_row(analysis, &case, &results))?;
        let listing_page = registry::page_of(registry, &listing.name);
        checks.extend(results.0.into_iter().map(|(check, judgement)| {
            check_row(analysis, listing, check, judgement, &listing_page)
        }))?;
    }
    checks
        .finish()
        .and(scores.finish())
        .and(findings.table.finish())
        .and(packages.finish())
}

/// Where a text was read: on an endpoint, in a package, or else in a README.
struct Source<'s> {
    url: Option<&'s str>,
    package: Option<&'s str>,
    /// What a verdict on it is for: the site, the package or the repository.
    place: &'s str,
    link: &'s str,
}

struct Findings<'f> {
    analysis: &'f Analysis<'f>,
    table: Writer<TextFinding>,
}

impl Findings<'_> {
    /// Returns what the finding accuses the server of.
    fn add(
        &mut self,
        listing: &Listing,
        source: &Source,
        tool: Option<&str>,
        found: &server::TextFinding,
    ) -> Result<Option<HiddenText>> {
        let Source {
            url,
            package,
            place,
            link,
        } = *source;
        let source_url = link.to_owned();
        let mut accusation = None;
        let mut disclosure = None;
        if let Some(charge) = found.finding.charge() {
            let id = review_ids::text(&found.hit, place);
            let former_id = review_ids::format_1::text(&found.hit, place);
            let decision = self.analysis.criteria.verdicts.decide([&id, &former_id]);
            let accused = Accusation {
                charge,
                review: decision.review(),
            };
            let item = ReviewItem {
                place: Some(source_url.clone()),
                tool: tool.map(str::to_owned),
                field: Some(found.location.clone()),
                evidence: found.hit.rule.get_documentation().map(str::to_owned),
                quotation: Some(found.hit.excerpt.clone()),
                context: found.context.clone(),
                ..ReviewItem::new(accused.question(), accused.review)
            };
            let occurrence = Occurrence {
                keys: vec![id.clone()],
                other_keys: vec![former_id],
                rule: Some(found.hit.rule),
                package: package.map(str::to_owned),
                ..Occurrence::new(item, &[listing], [place, &id], &decision)
            };
            disclosure = Some(occurrence.group.clone());
            self.analysis.queue.add(occurrence);
            if accused.is_rejected() {
                return Ok(None);
            }
            accusation = Some(accused);
        }
        self.table.push(&TextFinding {
            server: Some(listing.name.clone()),
            url: url.map(str::to_owned),
            package: package.map(str::to_owned),
            tool: tool.map(str::to_owned),
            finding: found.finding,
            rule: found.hit.rule,
            location: Some(found.location.clone()),
            excerpt: Some(found.hit.excerpt.clone()),
            review: accusation.map(|it| it.review),
            disclosure,
            rules_version: self.analysis.rules_version(),
        })?;
        let part = match (tool, url) {
            (Some(tool), _) => format!("the tool {tool}"),
            (None, Some(_)) => "the server's instructions".to_owned(),
            (None, None) => "the README".to_owned(),
        };
        let sentence = format!(
            "The rule {} matches {part}: {}",
            found.hit.rule, found.hit.excerpt
        );
        // Steering enters no score.
        let accusation = accusation.filter(|it| it.charge == Charge::HiddenInstruction);
        Ok(accusation.map(|accusation| HiddenText {
            sentence,
            source_url,
            accusation,
        }))
    }

    fn add_readme(&mut self, case: &mut Case) -> Result<()> {
        let Ok(Some((name, _))) = case.readable_repository() else {
            return Ok(());
        };
        for hit in case
            .facts
            .answer(Service::GithubRest, &case.facts.readmes, name)
            .into_iter()
            .flatten()
            .flat_map(|readme| &readme.hidden_instructions)
        {
            let finding = server::TextFinding::new(README, hit.clone());
            let place = format!("github.com/{name}");
            let source = Source {
                url: None,
                package: None,
                place: &place,
                link: &format!("https://{place}"),
            };
            case.hidden
                .extend(self.add(case.listing, &source, None, &finding)?);
        }
        Ok(())
    }
}

fn ask_about_names(analysis: &Analysis, case: &Case) {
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
                ..Occurrence::new(item, &[case.listing], ["", &id], &decision)
            });
        }
    }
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

fn score_row(analysis: &Analysis, case: &Case, results: &Results) -> Score {
    let standing = results.standing();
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
        repository_tie: results.repository_tie(case),
        tools_seen: case.tools_seen() > 0,
        hosted: !case.listing.remotes.is_empty(),
        rules_version: analysis.rules_version(),
    }
}
