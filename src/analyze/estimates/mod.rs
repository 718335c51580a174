//! How many servers have each finding, by a random sample that a person has judged. docs/estimates.md has the method.

mod candidates;
mod estimator;
mod sample;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use strum::VariantArray;

pub use self::candidates::Candidates;
pub use self::sample::Question;
use self::sample::{Member, Sample, Strata};
use crate::disclosure::review_queue::{Occurrence, Queue};
use crate::model::estimate::{Direction, Estimated, Stratum};
use crate::model::listing::Listing;
use crate::model::review::Review;
use crate::store::Census;
use crate::store::scratch::Lists;
use crate::tables::Folder;
use crate::tables::estimated::{Estimate, EstimateStratum, SampleItem};

/// The servers of each site.
type Sites<'c> = HashMap<String, HashSet<&'c str>>;

/// The population, and every question that could be put about it.
pub struct Frame<'c> {
    population: Sites<'c>,
    flagged: HashMap<Estimated, Sites<'c>>,
    questions: BTreeMap<(Estimated, &'c str), Vec<Question>>,
    /// The occurrences of each subject.
    occurrences: Lists<Occurrence>,
}

fn count_servers(sites: &Sites) -> usize {
    HashSet::<&&str>::from_iter(sites.values().flatten()).len()
}

impl<'c> Frame<'c> {
    pub fn new() -> Result<Self> {
        Ok(Self {
            population: Sites::new(),
            flagged: HashMap::new(),
            questions: BTreeMap::new(),
            occurrences: Lists::new()?,
        })
    }

    /// For an endpoint that gave its tools.
    pub fn add(
        &mut self,
        site: &str,
        listings: &[&'c Listing],
        candidates: Candidates,
    ) -> Result<()> {
        let servers = || listings.iter().map(|listing| listing.name.as_str());
        self.population
            .entry(site.to_owned())
            .or_default()
            .extend(servers());
        for (estimated, candidate) in candidates.into_all() {
            let question = candidate.question;
            if question.stratum == Stratum::Flagged {
                let sites = self.flagged.entry(estimated).or_default();
                sites.entry(site.to_owned()).or_default().extend(servers());
            }
            for server in servers() {
                self.questions
                    .entry((estimated, server))
                    .or_default()
                    .push(question.clone());
            }
            self.occurrences
                .push(&question.subject, &candidate.occurrence)?;
        }
        Ok(())
    }

    pub fn write(mut self, census: &Census, folder: &Folder) -> Result<()> {
        let name = &census.manifest.name;
        let rows = census.manifest.sources.sample_size();
        let mut strata = Strata::default();
        for ((estimated, server), questions) in std::mem::take(&mut self.questions) {
            strata.add(estimated, server, Member::new(questions));
        }
        let whole = strata.draw(rows);
        let mut estimates = Vec::new();
        let mut tallies = Vec::new();
        for &question in Estimated::VARIANTS {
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
        folder.write(name, self.items_of(&whole)?)
    }

    /// A row covers every server that shares its subject, drawn or not.
    fn items_of(&self, sample: &Sample) -> Result<Vec<SampleItem>> {
        let unsettled = sample
            .members()
            .filter(|member| member.answer() == Review::Unreviewed);
        let open = unsettled
            .flat_map(Member::questions)
            .filter(|it| it.answer == Review::Unreviewed);
        let open: HashSet<_> = open.map(|it| &it.subject).collect();
        let queue = Queue::new()?;
        let mut open_groups = HashSet::new();
        let mut added = HashSet::new();
        for subject in BTreeSet::from_iter(
            sample
                .members()
                .flat_map(Member::questions)
                .map(|it| &it.subject),
        ) {
            for occurrence in self.occurrences.of(subject)? {
                if open.contains(subject) && occurrence.item.review == Review::Unreviewed {
                    open_groups.insert(occurrence.group.clone());
                }
                // Two estimates can ask the same of one endpoint.
                if added.insert((occurrence.group.clone(), occurrence.item.place.clone())) {
                    queue.add(occurrence)?;
                }
            }
        }
        let mut items = Vec::new();
        for group in queue.into_groups() {
            let group = group?;
            items.push(SampleItem {
                is_open: open_groups.contains(&group.first.group),
                item: Some(serde_json::to_string(&group.item())?),
            });
        }
        Ok(items)
    }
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
