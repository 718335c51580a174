//! What the findings that no reviewer has rejected do to a server's mark.

use std::collections::HashMap;

use crate::judge::checks::CheckId;
use crate::judge::checks::score::Results;
use crate::model::disclosure::State;
use crate::model::kind::Kind;
use crate::tables::analyzed::CheckResults;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;

/// The rows that fail a check, by server.
pub fn failing<'r>(
    rows: impl IntoIterator<Item = &'r Disclosure>,
) -> HashMap<&'r str, Vec<&'r Disclosure>> {
    let mut by_server = HashMap::<_, Vec<_>>::new();
    for row in rows {
        if row.state != State::Rejected && CheckId::failed_by(row.finding).is_some() {
            by_server
                .entry(row.server.as_deref().unwrap_or_default())
                .or_default()
                .push(row);
        }
    }
    by_server
}

/// The score and the mark of a server whose findings of these `kinds` fail a check.
pub fn score(CheckResults { server, results }: CheckResults, kinds: &[Kind]) -> Score {
    let unaccused = (!kinds.is_empty()).then(|| Results::of_words(results.iter(), &[]).standing());
    Score {
        unaccused_mark: unaccused.as_ref().map(|it| it.mark),
        unaccused_score: unaccused.as_ref().and_then(|it| it.score),
        unaccused_obstacles: unaccused.as_ref().map(|it| it.obstacles.iter().collect()),
        unaccused_reason: unaccused.and_then(|it| it.reason),
        ..Score::new(server, Results::of_words(results.iter(), kinds).standing())
    }
}
