//! Estimates how many sites and servers have each finding, from a judged random sample.
//! docs/estimates.md has the method.

mod candidates;
pub mod direction;
mod estimator;
mod sample;
#[cfg(test)]
mod simulation;
mod tool_lists;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use self::estimator::{SampledSite, Tally};
use self::sample::{Questions, Sample, Strata};
use self::tool_lists::ToolLists;
use super::queue::Queue;
use super::{Findings, items};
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

/// The candidates of each site, for each question.
type Candidates<'c> = BTreeMap<(Kind, &'c str), Questions<'c>>;

#[derive(Default)]
struct Rows {
    estimates: Vec<Estimate>,
    strata: Vec<EstimateStratum>,
    sites: Vec<SampleSite>,
}

pub(super) fn write(findings: &Findings) -> Result<()> {
    let (tables, name) = (&findings.tables, findings.name());
    let sources = &findings.run.manifest.sources;
    let sites = population(tables)?;
    let mut everyone = Sites::new();
    for (url, site) in &sites {
        let servers = findings.listed.servers_at(url).iter().map(String::as_str);
        everyone.entry(site).or_default().extend(servers);
    }

    let mut rows = Rows::default();
    let (strata, size) = (
        Strata::new(candidates_of(findings, &sites)?),
        sources.sample_size(),
    );
    for kind in Kind::those(|it| !it.strata.is_empty()).filter(|it| it.capability().is_none()) {
        rows.add(kind, &everyone, &strata, size);
    }
    let mut items = items_of(findings, &strata.draw(size))?;
    // Each capability has its own draw, so that asking for one changes no other sample.
    for (&capability, &size) in &sources.capability_samples {
        let lists = ToolLists::read(findings, capability)?;
        let strata = Strata::new(lists.candidates(&sites));
        rows.add(capability.into(), &everyone, &strata, size);
        items.extend(lists.items_of(&strata.draw(size))?);
    }
    tables.write(name, rows.estimates)?;
    tables.write(name, rows.strata)?;
    tables.write(name, rows.sites)?;
    tables.write(name, items)
}

fn candidates_of<'c>(
    findings: &'c Findings,
    sites: &'c HashMap<String, String>,
) -> Result<Candidates<'c>> {
    let mut all = Candidates::new();
    findings.for_each(|judged| {
        let url = &judged.finding.place;
        for ((kind, question), site) in candidates::of(&judged)
            .into_iter()
            .zip(sites.get(url).into_iter().cycle())
        {
            all.entry((kind, site.as_str()))
                .or_default()
                .entry(question)
                .or_default()
                .extend(findings.listed.servers_at(url).iter().map(String::as_str));
        }
        Ok(())
    })?;
    Ok(all)
}

impl Rows {
    fn add(&mut self, kind: Kind, everyone: &Sites, strata: &Strata, size: usize) {
        let finished = Sample::finished(strata, kind, size);
        let is_finished = finished.is_some();
        let sample = finished.unwrap_or_else(|| strata.draw(size));
        let (names, units): (Vec<_>, Vec<_>) = sample.units(kind).into_iter().unzip();
        self.estimates.push(estimate(
            kind,
            everyone,
            &strata.flagged(kind),
            &units,
            is_finished,
        ));
        self.strata.extend(strata_of(kind, &units));
        self.sites
            .extend(names.iter().zip(&units).map(|(site, unit)| SampleSite {
                question: kind,
                site: site.to_string(),
                stratum: unit.stratum,
                large: unit.is_large,
                drawn: unit.is_drawn,
                answer: unit.answer,
            }));
    }
}

fn estimate(
    question: Kind,
    everyone: &Sites,
    flagged: &Sites,
    units: &[SampledSite],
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

fn strata_of(question: Kind, units: &[SampledSite]) -> Vec<EstimateStratum> {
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
    rows_of(queue, &open_groups, &findings.tables)
}

fn rows_of(
    queue: Queue,
    open_groups: &HashSet<String>,
    tables: &Folder,
) -> Result<Vec<SampleItem>> {
    let row = |(group, item)| {
        Ok(SampleItem {
            is_open: open_groups.contains(&group),
            item: Some(serde_json::to_string(&item)?),
        })
    };
    queue.into_items(tables)?.into_iter().map(row).collect()
}
