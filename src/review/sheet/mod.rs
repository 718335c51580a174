//! The review queue as a spreadsheet, and the verdicts read back from it however it was saved.

mod alignment;
mod answers;
mod changed;
mod columns;
mod dates;
pub mod export;
mod grid;
pub mod import;
pub mod read;
mod row;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::changed::put_changed_first;
use crate::disclosure::verdicts::Verdicts;
use crate::model::review::Review;
use crate::tables::estimated::SampleItem;
use crate::tables::reviewed::ReviewItem;
use crate::text::{counted, thousands};

pub fn is_open(item: &ReviewItem, verdicts: &Verdicts) -> bool {
    let decision = verdicts.decide(item.all_keys());
    // A confirmation that names no issuer leaves open whose key the field takes.
    let lacks_issuer = item.service.is_some()
        && decision.review() == Review::Confirmed
        && decision.service().is_none();
    decision.is_disputed()
        || (item.review == Review::Unreviewed
            && (decision.review() == Review::Unreviewed || lacks_issuer))
}

pub fn what_is_left_of_sample(sample: &[SampleItem]) -> String {
    let capability_of = |it: &SampleItem| it.review_item()?.question.capability();
    let mut samples = BTreeMap::from([(None, (0, 0))]);
    for item in sample {
        let (left, all) = samples.entry(capability_of(item)).or_default();
        *left += i64::from(item.is_open);
        *all += 1;
    }
    let sentences = samples.into_iter().map(|(capability, (left, all))| {
        let rows = format!("{} of {}", thousands(left), counted(all, "row"));
        match capability {
            None => format!(
                "Left of the sample that the estimates need (`review export --sample`): {rows}."
            ),
            Some(capability) => format!("Of that for {capability}: {rows}."),
        }
    });
    Vec::from_iter(sentences).join(" ")
}

/// How much of the queue is left, in one sentence.
pub fn what_is_left(items: &[ReviewItem], verdicts: &Verdicts) -> String {
    let (accusing, others): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| item.question.accuses());
    let left = |items: Vec<&ReviewItem>| {
        let open = items.iter().filter(|item| is_open(item, verdicts)).count();
        format!(
            "{} of {}",
            thousands(open as i64),
            thousands(items.len() as i64)
        )
    };
    format!(
        "Left to judge: {} rows that could name a server, and {} that accuse nobody. What is not judged is only counted.",
        left(accusing),
        left(others)
    )
}
