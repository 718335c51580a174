//! Draws servers from each stratum until about so many questions are put. The draw goes by names and by the rules
//! alone, never by a verdict.

use std::collections::{BTreeMap, HashSet};

use super::estimator::{self, Interval, Tally};
use crate::model::estimate::Stratum;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::text::fingerprint;

/// A server with more candidates is judged on its likeliest.
const MOST_QUESTIONS_A_SERVER: usize = 4;

/// One question about one server.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub stratum: Stratum,
    pub is_unlikely: bool,
    /// What is asked. Servers that share it are asked about once.
    pub subject: String,
    pub answer: Review,
}

/// The questions that are put about one server.
pub struct Member(Vec<Question>);

impl Member {
    pub fn new(mut questions: Vec<Question>) -> Self {
        questions.sort();
        let mut subjects = HashSet::new();
        questions.retain(|it| {
            subjects.contains(&it.subject)
                || (subjects.len() < MOST_QUESTIONS_A_SERVER && subjects.insert(it.subject.clone()))
        });
        Self(questions)
    }

    pub fn questions(&self) -> &[Question] {
        &self.0
    }

    /// Yes when one question is confirmed, and no when all are rejected.
    pub fn answer(&self) -> Review {
        let has = |answer| self.0.iter().any(|it| it.answer == answer);
        [Review::Confirmed, Review::Unreviewed]
            .into_iter()
            .find(|answer| has(*answer))
            .unwrap_or(Review::Rejected)
    }
}

pub type Key = (Kind, Stratum);

/// Each stratum's servers, in the order of a hash of their names, so that next month's sample is mostly this month's.
#[derive(Default)]
pub struct Strata(BTreeMap<Key, BTreeMap<String, Member>>);

/// A stratum's share of the questions.
fn weight((kind, stratum): Key) -> usize {
    let mut strata = kind.definition().strata.iter();
    strata
        .find(|(it, _)| *it == stratum)
        .map_or(1, |(_, weight)| *weight)
}

impl Strata {
    pub fn add(&mut self, question: Kind, server: &str, member: Member) {
        if let Some(likeliest) = member.0.first() {
            self.0
                .entry((question, likeliest.stratum))
                .or_default()
                .insert(fingerprint([server]), member);
        }
    }

    /// A larger sample holds every smaller one.
    pub fn draw(&self, rows: usize) -> Sample<'_> {
        let mut waiting: Vec<_> = self
            .0
            .iter()
            .map(|(key, members)| (*key, members.values(), 0))
            .collect();
        let mut drawn = BTreeMap::<Key, Vec<&Member>>::new();
        let mut subjects = HashSet::new();
        while subjects.len() < rows {
            let unfinished = waiting
                .iter_mut()
                .filter(|(_, members, _)| members.len() > 0);
            let Some((key, members, spent)) =
                unfinished.min_by_key(|(key, _, spent)| spent * 12 / weight(*key))
            else {
                break;
            };
            let member = members.next();
            let questions = member.iter().flat_map(|member| &member.0);
            *spent += questions.filter(|it| subjects.insert(&it.subject)).count();
            drawn.entry(*key).or_default().extend(member);
        }
        Sample {
            strata: self,
            drawn,
        }
    }

    /// Estimates from the sample of `rows`, or while that is unfinished from a finished half or quarter of it.
    pub fn estimate(&self, question: Kind, rows: usize) -> Option<(Interval, Sample<'_>)> {
        let mut samples = [rows, rows / 2, rows / 4]
            .into_iter()
            .map(|rows| self.draw(rows));
        samples.find_map(|sample| {
            let tallies = Vec::from_iter(sample.tallies(question).map(|(_, tally)| tally));
            Some((
                estimator::interval(&tallies).filter(|_| sample.is_begun())?,
                sample,
            ))
        })
    }
}

pub struct Sample<'s> {
    strata: &'s Strata,
    drawn: BTreeMap<Key, Vec<&'s Member>>,
}

impl Sample<'_> {
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.drawn.values().flatten().copied()
    }

    fn is_begun(&self) -> bool {
        self.members()
            .any(|member| member.answer() != Review::Unreviewed)
    }

    pub fn tallies(&self, question: Kind) -> impl Iterator<Item = (Stratum, Tally)> {
        let strata = self
            .strata
            .0
            .iter()
            .filter(move |((of, _), _)| *of == question);
        strata.map(|(key, members)| {
            let drawn = self.drawn.get(key).map_or(&[][..], Vec::as_slice);
            let count = |answer| {
                drawn
                    .iter()
                    .filter(|member| member.answer() == answer)
                    .count()
            };
            let tally = Tally {
                size: members.len(),
                drawn: drawn.len(),
                settled: drawn.len() - count(Review::Unreviewed),
                confirmed: count(Review::Confirmed),
            };
            (key.1, tally)
        })
    }
}
