//! What the public sees of a mark. A pending finding never shows in it, and never hides a failure for another reason.

use strum::VariantArray;

use crate::judge::checks::CheckId;
use crate::judge::checks::score::{Mark, Obstacle};
use crate::model::kind::Kind;
use crate::tables::Words;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;

pub enum Shown {
    Whole,
    /// The server fails whatever its two accusing checks say. Each of those is withheld unless its findings are named.
    Failed {
        reason: Option<String>,
        obstacles: Option<Words>,
        named: Vec<Kind>,
    },
    /// A finding is pending, or a service could not be asked. The public must not be able to tell which.
    Undecided,
}

impl Shown {
    /// `serious` are the findings that fail one of this server's checks.
    pub fn of(score: &Score, serious: &[&Disclosure]) -> Self {
        let (unaccused_mark, reason, obstacles) = if serious.is_empty() {
            (Some(score.mark), &score.reason, &score.obstacles)
        } else {
            (
                score.unaccused_mark,
                &score.unaccused_reason,
                &score.unaccused_obstacles,
            )
        };
        if unaccused_mark == Some(Mark::Failed) {
            let is_all_named =
                |kind: &Kind| serious.iter().all(|row| row.finding != *kind || row.named);
            let named = serious
                .iter()
                .map(|row| row.finding)
                .filter(is_all_named)
                .collect();
            return Self::Failed {
                reason: reason.clone(),
                obstacles: obstacles.clone(),
                named,
            };
        }
        if score.mark == Mark::Undecided || serious.iter().any(|row| !row.named) {
            Self::Undecided
        } else {
            Self::Whole
        }
    }

    /// All the serious checks of an undecided server are withheld, since the others would reveal which is pending.
    pub fn withholds(&self, check: CheckId) -> bool {
        let definition = check.definition();
        match self {
            Self::Whole => false,
            Self::Failed { named, .. } => definition
                .fails_on
                .is_some_and(|kind| !named.contains(&kind)),
            Self::Undecided => definition.is_serious,
        }
    }

    /// The points would reveal which check failed, so they are withheld whenever a check is.
    pub fn score(&self, score: Score) -> Score {
        let withholds_any = CheckId::VARIANTS.iter().any(|check| self.withholds(*check));
        match self {
            Self::Failed {
                reason, obstacles, ..
            } if withholds_any => {
                without_points(score, Mark::Failed, reason.clone(), obstacles.clone())
            }
            Self::Undecided => {
                let obstacles = Words::from_iter([Obstacle::NotDecided]);
                without_points(
                    score,
                    Mark::Undecided,
                    Some("not yet decided".into()),
                    Some(obstacles),
                )
            }
            Self::Whole | Self::Failed { .. } => score,
        }
    }
}

fn without_points(
    score: Score,
    mark: Mark,
    reason: Option<String>,
    obstacles: Option<Words>,
) -> Score {
    Score {
        score: None,
        score_band: None,
        weight_run: None,
        weight_earned: None,
        verified: false,
        verified_strict: false,
        mark,
        reason,
        obstacles,
        ..score
    }
}
