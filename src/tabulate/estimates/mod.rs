//! How many sites and servers have each finding, by a random sample that a person has judged. docs/estimates.md has the method.

mod candidates;
pub mod direction;
mod estimator;
mod sample;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use self::estimator::{Tally, Unit};
use self::sample::{Questions, Sample, Strata};
use super::queue::Queue;
use super::{Findings, items};
use crate::model::estimate::Stratum;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::estimated::{Estimate, EstimateStratum, SampleItem, SampleSite};
use crate::tables::probed::Endpoint;
use crate::tables::{Cell, Folder, Row};

/// The site of each endpoint that listed a tool.
fn population(tables: &Folder) -> Result<HashMap<String, String>> {
    let mut sites = HashMap::new();
    tables.scan(Endpoint::NAME, &["url", "site", "tool_count"], |cells| {
        if let [Cell::Text(url), site, Cell::Integer(1..)] = cells {
            sites.insert(
                url.to_string(),
                if let Cell::Text(site) = site {
                    site
                } else {
                    url
                }
                .to_string(),
            );
        }
        Ok(())
    })?;
    Ok(sites)
}

/// The servers of each site.
type Sites<'s> = HashMap<&'s str, HashSet<&'s str>>;

fn count_servers(sites: &Sites) -> usize {
    HashSet::<&&str>::from_iter(sites.values().flatten()).len()
}

pub(super) fn write(findings: &Findings) -> Result<()> {
    let (tables, name) = (&findings.tables, findings.name());
    let sites = population(tables)?;
    let servers_at = |url: &str| findings.listed.servers_at(url).iter().map(String::as_str);
    let mut everyone = Sites::new();
    for (url, site) in &sites {
        everyone.entry(site).or_default().extend(servers_at(url));
    }
    let mut flagged = HashMap::<Kind, Sites>::new();
    let mut questions = BTreeMap::<_, Questions>::new();
    findings.for_each(|judged| {
        let url = &judged.finding.place;
        for ((kind, question), site) in candidates::of(&judged)
            .into_iter()
            .zip(sites.get(url).into_iter().cycle())
        {
            if question.stratum == Stratum::Flagged {
                flagged
                    .entry(kind)
                    .or_default()
                    .entry(site)
                    .or_default()
                    .extend(servers_at(url));
            }
            questions
                .entry((kind, site.as_str()))
                .or_default()
                .entry(question)
                .or_default()
                .extend(servers_at(url));
        }
        Ok(())
    })?;

    let strata = Strata::new(questions);
    let rows = findings.run.manifest.sources.sample_size();
    let whole = strata.draw(rows);
    let (mut estimates, mut tallies, mut sampled) = (Vec::new(), Vec::new(), Vec::new());
    for kind in Kind::those(|it| !it.strata.is_empty()) {
        let finished = Sample::finished(&strata, kind, rows);
        let (names, units): (Vec<_>, Vec<_>) = finished
            .as_ref()
            .unwrap_or(&whole)
            .units(kind)
            .into_iter()
            .unzip();
        estimates.push(estimate(
            kind,
            &everyone,
            &flagged.remove(&kind).unwrap_or_default(),
            &units,
            finished.is_some(),
        ));
        tallies.extend(strata_of(kind, &units));
        sampled.extend(names.iter().zip(&units).map(|(site, unit)| SampleSite {
            question: kind,
            site: site.to_string(),
            stratum: unit.stratum,
            large: unit.is_large,
            drawn: unit.is_drawn,
            answer: unit.answer,
        }));
    }
    tables.write(name, estimates)?;
    tables.write(name, tallies)?;
    tables.write(name, sampled)?;
    tables.write(name, items_of(findings, &whole)?)
}

fn estimate(
    question: Kind,
    everyone: &Sites,
    flagged: &Sites,
    units: &[Unit],
    is_finished: bool,
) -> Estimate {
    let [sites, servers] =
        [estimator::sites(units), estimator::servers(units)].map(|it| it.filter(|_| is_finished));
    let largest = flagged.values().map(HashSet::len).max().unwrap_or(0);
    let tally = Tally::of(units);
    Estimate {
        question,
        population: count_servers(everyone),
        population_sites: everyone.len(),
        flagged: Some(count_servers(flagged)),
        flagged_sites: flagged.len(),
        concentrated: Some(largest > 1 && largest * 2 > count_servers(flagged)),
        sampled: tally.drawn - tally.open,
        estimate_sites: sites.map(|it| it.estimate),
        low_sites: sites.map(|it| it.low),
        high_sites: sites.map(|it| it.high),
        estimate: servers.map(|it| it.estimate),
        low: servers.map(|it| it.low),
        high: servers.map(|it| it.high),
        previous_population: None,
        previous_estimate: None,
        shared_sites: None,
        shared_before: None,
        shared_now: None,
        direction: None,
    }
}

fn strata_of(question: Kind, units: &[Unit]) -> Vec<EstimateStratum> {
    let row = |stratum| {
        let own = || units.iter().filter(move |it| it.stratum == stratum);
        let tally = Tally::of(own());
        EstimateStratum {
            question,
            stratum,
            sites: Some(tally.size),
            servers: Some(own().map(|it| it.servers.len()).sum()),
            drawn: tally.drawn,
            settled: tally.confirmed + tally.rejected,
            confirmed: tally.confirmed,
        }
    };
    BTreeSet::from_iter(units.iter().map(|it| it.stratum))
        .into_iter()
        .map(row)
        .collect()
}

/// A row covers every server that shares its subject, drawn or not.
fn items_of(findings: &Findings, sample: &Sample) -> Result<Vec<SampleItem>> {
    let (drawn, open) = (sample.subjects(), sample.open());
    let mut queue = Queue::default();
    let mut open_groups = HashSet::new();
    findings.for_each(|judged| {
        let answers = candidates::of(&judged);
        if let Some((_, first)) = answers
            .first()
            .filter(|(_, it)| drawn.contains(&it.subject))
        {
            let question = candidates::question(&judged, &answers);
            if open.contains(&first.subject) && question.review == Review::Unreviewed {
                open_groups.insert(question.group.clone());
            }
            queue.add(items::occurrence(findings, &judged, &question));
        }
        Ok(())
    })?;
    let row = |(group, item)| {
        Ok(SampleItem {
            is_open: open_groups.contains(&group),
            item: Some(serde_json::to_string(&item)?),
        })
    };
    queue
        .into_items(&findings.tables)?
        .into_iter()
        .map(row)
        .collect()
}
