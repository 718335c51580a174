//! The fields and sentences of one endpoint that a sample could ask about.

use std::collections::BTreeMap;

use super::sample::{MOST_QUESTIONS_A_SERVER, Question};
use crate::disclosure::review_queue::Occurrence;
use crate::model::estimate::{Estimated, Stratum};
use crate::text::fingerprint;

/// The subjects that each estimate could ask about, with the likeliest first.
#[derive(Default)]
pub struct Candidates(BTreeMap<Estimated, BTreeMap<Rank, Vec<Candidate>>>);

/// The stratum, whether it is unlikely, and the subject.
type Rank = (Stratum, bool, String);

pub struct Candidate {
    pub question: Question,
    /// The row that it would have in the review sheet.
    pub occurrence: Occurrence,
}

impl Candidates {
    pub fn add(&mut self, estimated: Estimated, question: Question, mut occurrence: Occurrence) {
        let item = &occurrence.item;
        occurrence.group = fingerprint([
            &question.subject,
            &item.question.to_string(),
            &item.review.to_string(),
        ]);
        let subjects = self.0.entry(estimated).or_default();
        let alike = subjects
            .entry((
                question.stratum,
                question.is_unlikely,
                question.subject.clone(),
            ))
            .or_default();
        let is_the_same = |it: &&mut Candidate| {
            it.question == question && it.occurrence.group == occurrence.group
        };
        match alike.iter_mut().find(is_the_same) {
            Some(first) => first.occurrence.add_tool_of(occurrence),
            None => alike.push(Candidate {
                question,
                occurrence,
            }),
        }
        if subjects.len() > MOST_QUESTIONS_A_SERVER {
            subjects.pop_last();
        }
    }

    pub fn into_all(self) -> impl Iterator<Item = (Estimated, Candidate)> {
        self.0.into_iter().flat_map(|(estimated, subjects)| {
            subjects
                .into_values()
                .flatten()
                .map(move |it| (estimated, it))
        })
    }
}
