//! How many servers have each finding, by a random sample that a person has judged. docs/estimates.md has the method.

mod candidates;
mod estimator;
mod sample;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use self::sample::{Member, Question, Sample, Strata};
use super::queue::Queue;
use super::{Findings, items};
use crate::model::estimate::{Direction, Stratum};
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::estimated::{Estimate, EstimateStratum, SampleItem};
use crate::tables::probed::Endpoint;
use crate::tables::{Cell, Row};

/// The servers of each site.
type Sites<'c> = HashMap<String, HashSet<&'c String>>;

/// The population, and every question that could be put about it.
#[derive(Default)]
struct Frame<'c> {
    population: Sites<'c>,
    flagged: HashMap<Kind, Sites<'c>>,
    questions: BTreeMap<(Kind, &'c String), BTreeSet<Question>>,
}

fn count_servers(sites: &Sites) -> usize {
    HashSet::<&&String>::from_iter(sites.values().flatten()).len()
}

pub(super) fn write(findings: &Findings) -> Result<()> {
    Frame::read(findings)?.write(findings)
}

impl<'c> Frame<'c> {
    fn read(findings: &'c Findings) -> Result<Self> {
        let mut frame = Self::default();
        let mut sites = HashMap::new();
        findings
            .tables
            .scan(Endpoint::NAME, &["url", "site", "tool_count"], |cells| {
                if let [Cell::Text(url), site, Cell::Integer(1..)] = cells {
                    let site = if let Cell::Text(site) = site {
                        site
                    } else {
                        url
                    }
                    .to_string();
                    frame
                        .population
                        .entry(site.clone())
                        .or_default()
                        .extend(findings.listed.servers_at(url));
                    sites.insert(url.to_string(), site);
                }
                Ok(())
            })?;
        findings.for_each(|judged| {
            let Some(site) = sites.get(&judged.finding.place) else {
                return Ok(());
            };
            let servers = findings.listed.servers_at(&judged.finding.place);
            for candidate in candidates::of(&judged) {
                if candidate.sampled.stratum == Stratum::Flagged {
                    let sites = frame.flagged.entry(candidate.estimated).or_default();
                    sites.entry(site.clone()).or_default().extend(servers);
                }
                for server in servers {
                    frame
                        .questions
                        .entry((candidate.estimated, server))
                        .or_default()
                        .insert(candidate.sampled.clone());
                }
            }
            Ok(())
        })?;
        Ok(frame)
    }

    fn write(mut self, findings: &Findings) -> Result<()> {
        let (folder, name) = (&findings.tables, findings.name());
        let rows = findings.run.manifest.sources.sample_size();
        let mut strata = Strata::default();
        for ((estimated, server), questions) in std::mem::take(&mut self.questions) {
            strata.add(estimated, server, Member::new(Vec::from_iter(questions)));
        }
        let whole = strata.draw(rows);
        let mut estimates = Vec::new();
        let mut tallies = Vec::new();
        for question in Kind::those(|it| !it.strata.is_empty()) {
            let (interval, finished) = strata.estimate(question, rows).unzip();
            let sample = finished.as_ref().unwrap_or(&whole);
            tallies.extend(
                sample
                    .tallies(question)
                    .map(|(stratum, tally)| EstimateStratum {
                        question,
                        stratum,
                        servers: tally.size,
                        drawn: tally.drawn,
                        settled: tally.settled,
                        confirmed: tally.confirmed,
                    }),
            );
            let flagged = self.flagged.remove(&question).unwrap_or_default();
            let largest = flagged.values().map(HashSet::len).max().unwrap_or(0);
            estimates.push(Estimate {
                question,
                population: count_servers(&self.population),
                population_sites: self.population.len(),
                flagged: count_servers(&flagged),
                flagged_sites: flagged.len(),
                concentrated: largest > 1 && largest * 2 > count_servers(&flagged),
                sampled: sample
                    .tallies(question)
                    .map(|(_, tally)| tally.settled)
                    .sum(),
                estimate: interval.map(|it| it.estimate),
                low: interval.map(|it| it.low),
                high: interval.map(|it| it.high),
                previous_population: None,
                previous_estimate: None,
                direction: None,
            });
        }
        folder.write(name, estimates)?;
        folder.write(name, tallies)?;
        folder.write(name, items_of(findings, &whole)?)
    }
}

/// A row covers every server that shares its subject, drawn or not.
fn items_of(findings: &Findings, sample: &Sample) -> Result<Vec<SampleItem>> {
    let unsettled = sample
        .members()
        .filter(|member| member.answer() == Review::Unreviewed);
    let open = unsettled
        .flat_map(Member::questions)
        .filter(|it| it.answer == Review::Unreviewed);
    let open: HashSet<_> = open.map(|it| &it.subject).collect();
    let drawn: HashSet<_> = sample
        .members()
        .flat_map(Member::questions)
        .map(|it| &it.subject)
        .collect();
    let mut queue = Queue::default();
    let mut open_groups = HashSet::new();
    findings.for_each(|judged| {
        // Two estimates can ask the same of one field.
        let mut asked = HashSet::new();
        for candidate in candidates::of(&judged)
            .iter()
            .filter(|it| drawn.contains(&it.sampled.subject))
        {
            let question = candidate.question(&judged);
            if open.contains(&candidate.sampled.subject) && question.review == Review::Unreviewed {
                open_groups.insert(question.group.clone());
            }
            if asked.insert(question.group.clone()) {
                queue.add(items::occurrence(findings, &judged, &question));
            }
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

/// Sets each estimate beside the previous census's. The two samples share most servers, so that intervals which do not
/// overlap are a cautious test.
pub fn compare(estimates: &mut [Estimate], previous: &[Estimate]) {
    let shares =
        |it: &Estimate| Some([it.low?, it.high?].map(|bound| bound as f64 / it.population as f64));
    for now in estimates {
        let before = previous
            .iter()
            .find(|it| it.question == now.question && it.estimate.is_some());
        let (Some(before), Some([old_low, old_high]), Some([low, high])) =
            (before, before.and_then(shares), shares(now))
        else {
            continue;
        };
        now.previous_population = Some(before.population);
        now.previous_estimate = before.estimate;
        now.direction = Some(if low > old_high {
            Direction::Rise
        } else if high < old_low {
            Direction::Fall
        } else {
            Direction::WithinError
        });
    }
}
