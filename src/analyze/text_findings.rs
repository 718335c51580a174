//! The findings in a listing's texts: their rows, their questions for a reviewer, and what they accuse it of.

use anyhow::Result;
use strum::EnumMessage;

use super::Analysis;
use super::endpoints::Probed;
use super::packages::ReadPackage;
use crate::disclosure::review_queue::Occurrence;
use crate::judge::checks::{Case, HiddenText};
use crate::judge::{review_ids, server};
use crate::model::accusation::{Accusation, Charge};
use crate::model::evidence::Service;
use crate::model::finding::README;
use crate::model::listing::Listing;
use crate::model::site::Hosting;
use crate::tables::Writer;
use crate::tables::findings::TextFinding;
use crate::tables::reviewed::ReviewItem;

/// Where a text was read: on an endpoint, in a package, or else in a README.
struct Source<'s> {
    url: Option<&'s str>,
    package: Option<&'s str>,
    /// What a verdict on it is for: the site, the package or the repository.
    place: &'s str,
    link: &'s str,
}

/// The question that a text raises. A verdict on it is for `place`, and `link` is where it was read.
pub fn occurrence_of(
    analysis: &Analysis,
    listings: &[&Listing],
    [place, link]: [&str; 2],
    tool: Option<&str>,
    found: &server::TextFinding,
    charge: Charge,
) -> Occurrence {
    let id = review_ids::text(&found.hit, place);
    let former_id = review_ids::format_1::text(&found.hit, place);
    let decision = analysis.criteria.verdicts.decide([&id, &former_id]);
    let accused = Accusation {
        charge,
        review: decision.review(),
    };
    let item = ReviewItem {
        place: Some(link.to_owned()),
        tool: tool.map(str::to_owned),
        field: Some(found.location.clone()),
        evidence: found.hit.rule.get_documentation().map(str::to_owned),
        quotation: Some(found.hit.excerpt.clone()),
        context: found.context.clone(),
        source: found.source.clone(),
        ..ReviewItem::new(accused.question(), accused.review)
    };
    Occurrence {
        keys: vec![id.clone()],
        other_keys: vec![former_id],
        rule: Some(found.hit.rule),
        ..Occurrence::new(item, listings, [place, &id], &decision)
    }
}

pub struct Findings<'f> {
    analysis: &'f Analysis<'f>,
    table: Writer<TextFinding>,
}

impl<'f> Findings<'f> {
    pub fn new(analysis: &'f Analysis) -> Result<Self> {
        let table = analysis.folder.writer(analysis.name())?;
        Ok(Self { analysis, table })
    }

    pub fn finish(self) -> Result<()> {
        self.table.finish()
    }

    pub fn add_endpoint(&mut self, case: &mut Case, url: &str, probed: &Probed) -> Result<()> {
        if probed.findings.is_empty() {
            return Ok(());
        }
        let site = Hosting::of_listed(url).map(|hosting| hosting.site);
        let source = Source {
            url: Some(url),
            package: None,
            place: &site.unwrap_or_default(),
            link: url,
        };
        for (tool, finding) in &probed.findings {
            let hidden = self.add(case.listing, &source, tool.as_deref(), finding)?;
            case.hidden.extend(hidden);
        }
        Ok(())
    }

    pub fn add_package(&mut self, case: &mut Case, package: &ReadPackage) -> Result<()> {
        let source = Source {
            url: None,
            package: Some(&package.identifier),
            place: &format!("{}:{}", package.release.ecosystem, package.release.name),
            link: &package.declared.source_url,
        };
        for (tool, finding) in &package.findings {
            let hidden = self.add(case.listing, &source, tool.as_deref(), finding)?;
            case.hidden.extend(hidden);
        }
        Ok(())
    }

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
            let occurrence = Occurrence {
                package: package.map(str::to_owned),
                ..occurrence_of(
                    self.analysis,
                    &[listing],
                    [place, link],
                    tool,
                    found,
                    charge,
                )
            };
            let accused = Accusation {
                charge,
                review: occurrence.item.review,
            };
            disclosure = Some(occurrence.group.clone());
            self.analysis.queue.add(occurrence)?;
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
        let part = match (tool, url.or(package)) {
            (Some(tool), _) => format!("the tool {tool}"),
            (None, Some(_)) => "the server's instructions".to_owned(),
            (None, None) => "the README".to_owned(),
        };
        let rule = found.hit.rule.get_documentation().unwrap_or_default();
        let sentence = format!("{rule} That is in {part}: {}", found.hit.excerpt);
        // Steering enters no score.
        let accusation = accusation.filter(|it| it.charge == Charge::HiddenInstruction);
        Ok(accusation.map(|accusation| HiddenText {
            sentence,
            source_url,
            accusation,
        }))
    }

    pub fn add_readme(&mut self, case: &mut Case) -> Result<()> {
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
