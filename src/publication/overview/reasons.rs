//! Why one server has its mark.

use super::{Wording, points};
use crate::judge::checks::score::{ENOUGH_EVIDENCE, Mark, Obstacle, PASSING_SCORE, obstacles_in};
use crate::judge::checks::{CheckId, CheckResult};
use crate::publication::history::PastRun;
use crate::publication::profile::Profile;
use crate::tables::trust::{Check, Score};

pub fn of(profile: &Profile, mark: Mark, wording: &Wording) -> Vec<String> {
    let mut reasons = Vec::new();
    let score = profile.score.as_ref().filter(|score| score.mark == mark);
    if let Some(recheck) = profile.latest_recheck() {
        reasons.push(wording.say(
            "rechecked",
            &[&wording.date(&recheck.date), &wording.date(&profile.date)],
        ));
        // The stored checks are from the census, so they cannot explain a mark that the recheck changed.
        if score.is_none() {
            reasons.extend(of_recheck(recheck, wording));
        }
    }
    let Some(score) = score else {
        return reasons;
    };
    match mark {
        Mark::Verified => reasons.extend(tally(score, "reaches_the_bar", wording)),
        Mark::Failed => reasons.extend(of_failure(profile, score, wording)),
        Mark::Undecided => reasons.push(wording.say("undecided", &[])),
        Mark::TooLittleEvidence => {
            reasons.extend(gaps(profile, wording));
            reasons.extend(tally(score, "earned", wording).filter(|_| score.weight_run > Some(0)));
        }
    }
    let ending_in = |result| profile.checks.iter().filter(move |it| it.result == result);
    let mut failed = Vec::from_iter(ending_in(CheckResult::Fail));
    failed.sort_by_key(|check| (!check.serious, check.check_id));
    reasons.extend(failed.iter().map(|it| failed_check(profile, it, wording)));
    for (key, result) in [
        ("not_asked", CheckResult::Error),
        ("skipped", CheckResult::Skip),
    ] {
        let checks = Vec::from_iter(ending_in(result).map(|check| check.check_id));
        if !checks.is_empty() {
            reasons.push(wording.say(key, &[&names(&checks, wording)]));
        }
    }
    reasons
}

fn names(checks: &[CheckId], wording: &Wording) -> String {
    Vec::from_iter(checks.iter().map(|id| wording.label("check_id", *id))).join(", ")
}

fn in_words(obstacle: Obstacle, checks: &[CheckId], wording: &Wording) -> String {
    wording.say(&format!("obstacle_{obstacle}"), &[&names(checks, wording)])
}

fn of_recheck(recheck: &PastRun, wording: &Wording) -> Option<String> {
    let Some(obstacles) = &recheck.obstacles else {
        let reason = recheck.reason.as_ref()?.replace('_', " ");
        return Some(wording.say("recheck_reason", &[&reason]));
    };
    let worded = obstacles_in(obstacles.iter())
        .into_iter()
        .map(|(obstacle, checks)| in_words(obstacle, &checks, wording));
    wording.say_of("recheck_reason", worded)
}

/// The sentence `key` about the points and the bar, unless they are withheld.
fn tally(score: &Score, key: &str, wording: &Wording) -> Option<String> {
    Some(wording.say(
        key,
        &[
            &points(score.weight_earned?),
            &score.weight_run?.to_string(),
            &(score.score? as u32).to_string(),
            &PASSING_SCORE.to_string(),
        ],
    ))
}

fn of_failure(profile: &Profile, score: &Score, wording: &Wording) -> Vec<String> {
    let obstacles = obstacles_in(score.obstacles.iter().flat_map(|words| words.iter()));
    let decided = obstacles.keys().map(|obstacle| match obstacle {
        Obstacle::LowScore => wording.say("below_the_bar", &[&PASSING_SCORE.to_string()]),
        _ => wording.say(
            "ruled_out",
            &[&in_words(*obstacle, &obstacles[obstacle], wording)],
        ),
    });
    // Only the rows that are published are added up, so the sum tells nothing of those that are withheld.
    let withheld = || {
        let has_run = || profile.checks.iter().filter(|it| it.has_run());
        let earned = has_run().map(|it| it.earned).sum();
        let weight: usize = has_run().map(|it| it.weight).sum();
        wording.say("score_withheld", &[&points(earned), &weight.to_string()])
    };
    let tallied = match score.weight_run {
        Some(_) => tally(score, "earned", wording),
        None => Some(withheld()),
    };
    // A publication of an earlier release has its reason only as English text.
    let stored = score.reason.as_ref().filter(|_| score.obstacles.is_none());
    let stored = stored.map(|reason| wording.say("stored_reason", &[&reason.replace('_', " ")]));
    decided.chain(stored).chain(tallied).collect()
}

fn failed_check(profile: &Profile, check: &Check, wording: &Wording) -> String {
    let key = match (is_fixed(profile, check.check_id), check.serious) {
        (true, _) => "failed_and_fixed",
        (false, true) => "failed_serious_check",
        (false, false) => "failed_check",
    };
    wording.say(
        key,
        &[
            wording.label("check_id", check.check_id),
            &wording.evidence(check).unwrap_or_default(),
            &points(check.earned),
            &check.weight.to_string(),
        ],
    )
}

fn gaps(profile: &Profile, wording: &Wording) -> Vec<String> {
    let checked = profile.score.as_ref().and_then(|score| score.weight_run);
    let too_few = checked.filter(|points| *points < ENOUGH_EVIDENCE);
    let mut gaps = Vec::from_iter(too_few.map(|points| {
        wording.say(
            "too_few_points",
            &[&points.to_string(), &ENOUGH_EVIDENCE.to_string()],
        )
    }));
    if let Some(check) = profile
        .check(CheckId::SourceRepository)
        .filter(|check| check.result == CheckResult::Skip)
    {
        gaps.push(wording.say(
            "no_repository_read",
            &[&wording.evidence(check).unwrap_or_default()],
        ));
    }
    gaps
}

/// Whether the check failed on findings that have all been fixed since.
fn is_fixed(profile: &Profile, check: CheckId) -> bool {
    let mut findings = profile
        .disclosures
        .iter()
        .filter(|it| Some(it.finding) == check.definition().fails_on)
        .peekable();
    findings.peek().is_some() && findings.all(|it| it.fixed_on.is_some())
}
