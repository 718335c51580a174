//! Draws sites from each stratum until the sample has about the wanted number of rows.
//! The draw depends only on the sites' names and on the rules, never on a verdict.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexSet;

use super::estimator::SampledSite;
use super::{Candidates, Sites};
use crate::model::estimate::Stratum;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::text::fingerprint;

/// A site is asked about its likeliest candidates alone. The rest count as unsure.
const MOST_ROWS_A_SITE: usize = 4;
/// The largest sites of a stratum are always drawn, since each has a large effect on the count of servers.
const LARGE_SITES: usize = 2;
const SERVERS_OF_A_LARGE_SITE: usize = 20;

/// One candidate of a site, as one estimate sees it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub stratum: Stratum,
    pub is_unlikely: bool,
    /// Identifies the sheet's row for this candidate. Sites and estimates with the same subject share one row.
    pub subject: String,
    pub answer: Review,
}

/// The candidates of one site, each with the servers that have it.
pub type Questions<'q> = BTreeMap<Question, BTreeSet<&'q str>>;

pub struct Site<'s> {
    pub name: &'s str,
    /// The likeliest candidate comes first. Among equally likely ones, the one that most servers have comes first.
    questions: Vec<(Question, BTreeSet<&'s str>)>,
    servers: usize,
    /// Whether a confirmed credential has ended the questions about its other fields.
    is_closed: bool,
}

/// Yes when one is confirmed, and no only when all are rejected.
fn answer_of(answers: impl Iterator<Item = Review>) -> Review {
    let answers = BTreeSet::from_iter(answers);
    if answers.contains(&Review::Confirmed) {
        Review::Confirmed
    } else if answers.iter().all(|it| *it == Review::Rejected) {
        Review::Rejected
    } else {
        Review::Unsure
    }
}

impl<'s> Site<'s> {
    fn answer(&self) -> Review {
        answer_of(self.questions.iter().map(|(it, _)| it.answer))
    }

    fn subjects(&self, rows: usize) -> IndexSet<&String> {
        let mut subjects = IndexSet::new();
        for (question, _) in &self.questions {
            if subjects.len() < rows {
                subjects.insert(&question.subject);
            }
        }
        subjects
    }

    /// The subjects among the site's first `rows` that still need a verdict. A confirmed site has none.
    fn open(&self, rows: usize) -> Vec<&String> {
        let asked = self.subjects(if self.answer() == Review::Confirmed {
            0
        } else {
            rows
        });
        let questions = self.questions.iter().map(|(it, _)| it);
        let is_wanted = |it: &&Question| {
            it.answer == Review::Unreviewed && (it.stratum == Stratum::Flagged || !self.is_closed)
        };
        questions
            .filter(is_wanted)
            .map(|it| &it.subject)
            .filter(|it| asked.contains(it))
            .collect()
    }

    fn servers(&self) -> Vec<(&'s str, Review, Stratum)> {
        let mut by_server = BTreeMap::<_, Vec<_>>::new();
        for (question, servers) in &self.questions {
            servers
                .iter()
                .for_each(|server| by_server.entry(*server).or_default().push(question));
        }
        let of_server = |(name, own): (&'s str, Vec<&Question>)| {
            let likeliest = own.iter().find(|it| it.answer != Review::Rejected);
            (
                name,
                answer_of(own.iter().map(|it| it.answer)),
                likeliest.map_or(Stratum::NearMiss, |it| it.stratum),
            )
        };
        by_server.into_iter().map(of_server).collect()
    }
}

type Key = (Kind, Stratum);

/// Each stratum's sites in the order of their draw, with the number of large sites at the front.
/// The other sites are ordered by a hash of their names, so that next month's sample is mostly this month's.
pub struct Strata<'s>(BTreeMap<Key, (Vec<Site<'s>>, usize)>);

/// A stratum's share of the rows.
fn weight((kind, stratum): Key) -> usize {
    let mut strata = kind.definition().strata.iter();
    strata
        .find(|(it, _)| *it == stratum)
        .map_or(1, |(_, weight)| *weight)
}

impl<'s> Strata<'s> {
    pub fn new(candidates: Candidates<'s>) -> Self {
        let is_confirmed =
            |questions: &Questions| questions.keys().any(|it| it.answer == Review::Confirmed);
        let with_credential = candidates
            .iter()
            .filter(|((kind, _), questions)| *kind == Kind::Credential && is_confirmed(questions));
        let with_credential: HashSet<_> = with_credential.map(|((_, site), _)| *site).collect();
        let mut strata = BTreeMap::<Key, (Vec<Site>, usize)>::new();
        for ((kind, name), questions) in candidates {
            // Servers are counted by subject, so that a row's position does not depend on the verdicts on its copies.
            let mut reach = BTreeMap::<String, BTreeSet<&str>>::new();
            questions.iter().for_each(|(it, servers)| {
                reach.entry(it.subject.clone()).or_default().extend(servers)
            });
            let mut questions = Vec::from_iter(questions);
            questions.sort_by_cached_key(|(it, _)| {
                (
                    it.stratum,
                    it.is_unlikely,
                    Reverse(reach[&it.subject].len()),
                )
            });
            let servers = BTreeSet::from_iter(reach.values().flatten()).len();
            // A verdict of an earlier release confirmed the credential without saying whose it is.
            let was_asked = questions
                .iter()
                .any(|(it, _)| it.answer != Review::Unreviewed);
            let is_closed = kind == Kind::ThirdParty && was_asked && with_credential.contains(name);
            if let Some(stratum) = questions.first().map(|(it, _)| it.stratum) {
                strata.entry((kind, stratum)).or_default().0.push(Site {
                    name,
                    questions,
                    servers,
                    is_closed,
                });
            }
        }
        for (sites, large) in strata.values_mut() {
            sites.sort_by_key(|site| Reverse(site.servers));
            *large = sites
                .iter()
                .take(LARGE_SITES)
                .filter(|site| site.servers >= SERVERS_OF_A_LARGE_SITE)
                .count();
            sites[*large..].sort_by_cached_key(|site| fingerprint([site.name]));
        }
        Self(strata)
    }

    /// The sites that the rules flag, each with its flagged servers.
    pub fn flagged(&self, kind: Kind) -> Sites<'s> {
        let of_site = |site: &Site<'s>| {
            let flagged = site
                .questions
                .iter()
                .filter(|(it, _)| it.stratum == Stratum::Flagged);
            (
                site.name,
                flagged.flat_map(|(_, servers)| servers).copied().collect(),
            )
        };
        let stratum = self.0.get(&(kind, Stratum::Flagged));
        stratum
            .into_iter()
            .flat_map(|(sites, _)| sites)
            .map(of_site)
            .collect()
    }

    /// Draws a sample of about `rows` rows. A larger sample contains every smaller one.
    pub fn draw(&self, rows: usize) -> Sample<'_> {
        let mut sample = Sample {
            strata: self,
            drawn: BTreeMap::new(),
            subjects: HashSet::new(),
        };
        let mut spent = BTreeMap::<Key, usize>::new();
        for (key, (_, large)) in &self.0 {
            // Every stratum needs a site, whatever the size of the sample.
            spent.insert(*key, (0..=*large).map(|_| sample.draw_next(*key)).sum());
        }
        while sample.subjects.len() < rows {
            let unfinished = spent
                .iter_mut()
                .filter(|(key, _)| sample.next_in(**key).is_some());
            let Some((key, spent)) =
                unfinished.min_by_key(|(key, spent)| **spent * 840 / weight(**key))
            else {
                break;
            };
            *spent += sample.draw_next(*key);
        }
        for key in self.0.keys() {
            while sample.next_in(*key).is_some_and(|(site, rows)| {
                site.subjects(rows)
                    .iter()
                    .all(|it| sample.subjects.contains(it))
            }) {
                sample.draw_next(*key);
            }
        }
        // If every site is drawn and rows are to spare, ask the follow-up rows now, to save the reviewer a round.
        for (site, own_rows) in sample.drawn.values_mut().flatten() {
            if sample.subjects.len() < rows {
                *own_rows = MOST_ROWS_A_SITE;
                sample.subjects.extend(site.subjects(MOST_ROWS_A_SITE));
            }
        }
        sample
    }
}

pub struct Sample<'s> {
    strata: &'s Strata<'s>,
    /// Each site, with how many of its rows are asked at first.
    drawn: BTreeMap<Key, Vec<(&'s Site<'s>, usize)>>,
    subjects: HashSet<&'s String>,
}

impl<'s> Sample<'s> {
    /// The next site of a stratum, and how many of its rows to ask at first. One row is enough for a flagged site,
    /// since it is usually confirmed and that settles the site. To reject a site takes all its rows.
    fn next_in(&self, key: Key) -> Option<(&'s Site<'s>, usize)> {
        let site = self
            .strata
            .0
            .get(&key)?
            .0
            .get(self.drawn.get(&key).map_or(0, Vec::len))?;
        Some((
            site,
            if key.1 == Stratum::Flagged {
                1
            } else {
                MOST_ROWS_A_SITE
            },
        ))
    }

    /// Draws the next site of a stratum, and returns how many rows it added.
    fn draw_next(&mut self, key: Key) -> usize {
        let Some((site, rows)) = self.next_in(key) else {
            return 0;
        };
        self.drawn.entry(key).or_default().push((site, rows));
        site.subjects(rows)
            .into_iter()
            .filter(|it| self.subjects.insert(it))
            .count()
    }

    /// The rows that are asked now. Where a site's first rows did not settle it, its next ones follow.
    pub fn open(&self) -> HashSet<&'s String> {
        let of_site = |(site, rows): &(&'s Site, usize)| {
            let first = site.open(*rows);
            if first.is_empty() {
                site.open(MOST_ROWS_A_SITE)
            } else {
                first
            }
        };
        self.drawn.values().flatten().flat_map(of_site).collect()
    }

    /// Every row that is or was asked.
    pub fn subjects(&self) -> HashSet<&'s String> {
        let questions = self
            .drawn
            .values()
            .flatten()
            .flat_map(|(site, _)| &site.questions);
        let judged = questions
            .filter(|(it, _)| it.answer != Review::Unreviewed)
            .map(|(it, _)| &it.subject);
        self.subjects
            .iter()
            .copied()
            .chain(self.open())
            .chain(judged)
            .collect()
    }

    pub fn is_begun(&self) -> bool {
        let mut questions = self
            .drawn
            .values()
            .flatten()
            .flat_map(|(site, _)| &site.questions);
        questions.any(|(it, _)| it.answer != Review::Unreviewed)
    }

    /// Every site that has a candidate for `kind`, drawn or not.
    pub fn units(&self, kind: Kind) -> Vec<(&'s str, SampledSite<'s>)> {
        let mut units = Vec::new();
        for (key, (sites, large)) in self.strata.0.iter().filter(|(key, _)| key.0 == kind) {
            for (place, site) in sites.iter().enumerate() {
                let drawn = self.drawn.get(key).and_then(|drawn| drawn.get(place));
                let is_open = drawn.is_some_and(|(_, rows)| !site.open(*rows).is_empty());
                let answer = if is_open {
                    Review::Unreviewed
                } else {
                    site.answer()
                };
                units.push((
                    site.name,
                    SampledSite {
                        stratum: key.1,
                        is_large: place < *large,
                        is_drawn: drawn.is_some(),
                        answer,
                        servers: site.servers(),
                    },
                ));
            }
        }
        units
    }

    /// The sample of `rows` rows if enough of it is judged for `kind`, or else the half or quarter
    /// sample for which that is true.
    pub fn finished(strata: &'s Strata, kind: Kind, rows: usize) -> Option<Self> {
        let mut samples = [rows, rows / 2, rows / 4]
            .into_iter()
            .map(|rows| strata.draw(rows));
        samples.find(|sample| {
            let units = Vec::from_iter(sample.units(kind).into_iter().map(|(_, unit)| unit));
            sample.is_begun() && super::estimator::sites(&units).is_some()
        })
    }
}
