//! What the public sees of a mark. Nothing that is pending shows in it, and nothing that is pending hides a sourced fact.

use strum::VariantArray;

use crate::judge::checks::CheckId;
use crate::judge::checks::score::Mark;
use crate::model::accusation::Charge;
use crate::model::disclosure::State;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;

pub enum Shown {
    Whole,
    /// The server fails whatever the two accusing checks say. Those checks are withheld unless they are named.
    Failed {
        reason: Option<String>,
        named: Vec<Charge>,
    },
    /// A finding is pending, or a service could not be asked, and nobody can tell which.
    Undecided,
}

/// The findings that decide a mark, unless a reviewer has rejected them.
fn serious<'r>(rows: &[&'r Disclosure]) -> Vec<&'r Disclosure> {
    let decides = |row: &&Disclosure| row.finding.is_serious() && row.state != State::Rejected;
    rows.iter().copied().filter(decides).collect()
}

impl Shown {
    /// `rows` are the accusations against the server of `score`.
    pub fn of(score: &Score, rows: &[&Disclosure]) -> Self {
        let serious = serious(rows);
        let (unaccused_mark, reason) = if serious.is_empty() {
            (Some(score.mark), &score.reason)
        } else {
            (score.unaccused_mark, &score.unaccused_reason)
        };
        if unaccused_mark == Some(Mark::Failed) {
            let is_all_named = |charge: &Charge| {
                serious
                    .iter()
                    .all(|row| row.finding != *charge || row.named)
            };
            let named = serious
                .iter()
                .map(|row| row.finding)
                .filter(is_all_named)
                .collect();
            return Self::Failed {
                reason: reason.clone(),
                named,
            };
        }
        if score.mark == Mark::Undecided || serious.iter().any(|row| !row.named) {
            Self::Undecided
        } else {
            Self::Whole
        }
    }

    /// An undecided server has all its serious checks withheld, or those that are left would tell which one is pending.
    pub fn withholds(&self, check: CheckId) -> bool {
        let definition = check.definition();
        match self {
            Self::Whole => false,
            Self::Failed { named, .. } => definition
                .charge
                .is_some_and(|charge| !named.contains(&charge)),
            Self::Undecided => definition.is_serious,
        }
    }

    /// The points would show which check failed, so they go with the checks.
    pub fn score(&self, score: Score) -> Score {
        let withholds_any = CheckId::VARIANTS.iter().any(|check| self.withholds(*check));
        match self {
            Self::Failed { reason, .. } if withholds_any => {
                without_points(score, Mark::Failed, reason.clone())
            }
            Self::Undecided => {
                without_points(score, Mark::Undecided, Some("not yet decided".into()))
            }
            Self::Whole | Self::Failed { .. } => score,
        }
    }
}

fn without_points(score: Score, mark: Mark, reason: Option<String>) -> Score {
    Score {
        score: None,
        score_band: None,
        weight_run: None,
        weight_earned: None,
        verified: false,
        verified_strict: false,
        mark,
        reason,
        ..score
    }
}

/// The mark of a server once a verdict that its stored `score` rests on has been changed.
pub fn overturned(score: Score, rows: &[&Disclosure]) -> Score {
    let serious = serious(rows);
    if !serious.is_empty() {
        let is_accused = |check: &&CheckId| {
            serious
                .iter()
                .any(|row| check.definition().charge == Some(row.finding))
        };
        let checks = CheckId::VARIANTS
            .iter()
            .filter(is_accused)
            .map(CheckId::to_string);
        let reason = format!("a serious failure of {}", Vec::from_iter(checks).join(", "));
        // With no accusation in it, the stored mark is the unaccused one.
        let unaccused_reason = score
            .unaccused_mark
            .map_or(&score.reason, |_| &score.unaccused_reason)
            .clone();
        let unaccused_mark = score.unaccused_mark.or(Some(score.mark));
        return Score {
            unaccused_mark,
            unaccused_reason,
            ..without_points(score, Mark::Failed, Some(reason))
        };
    }
    let Some(mark) = score.unaccused_mark else {
        return Shown::Undecided.score(score);
    };
    Score {
        score: score.unaccused_score,
        ..without_points(score.clone(), mark, score.unaccused_reason)
    }
}
