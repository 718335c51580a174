//! Why one server has its mark.

use super::Wording;
use crate::judge::checks::score::{ENOUGH_EVIDENCE, Mark};
use crate::judge::checks::{CheckId, CheckResult};
use crate::publication::profile::Profile;

pub fn of(profile: &Profile, mark: Mark, wording: &Wording) -> Vec<String> {
    let mut reasons = Vec::new();
    if let Some(recheck) = profile.latest_recheck() {
        reasons.push(wording.say(
            "rechecked",
            &[&wording.date(&recheck.date), &wording.date(&profile.date)],
        ));
        // The checks are those of the census, and so cannot explain another mark.
        if profile
            .score
            .as_ref()
            .is_none_or(|score| score.mark != mark)
        {
            reasons.extend(
                recheck
                    .reason
                    .iter()
                    .map(|reason| wording.say("recheck_reason", &[&reason.replace('_', " ")])),
            );
            return reasons;
        }
    }
    match mark {
        Mark::TooLittleEvidence => reasons.extend(gaps(profile, wording)),
        Mark::Undecided => reasons.push(wording.say("undecided", &[])),
        Mark::Verified | Mark::Failed => {}
    }
    let mut failed: Vec<_> = profile
        .checks
        .iter()
        .filter(|check| check.result == CheckResult::Fail)
        .collect();
    failed.sort_by_key(|check| (!check.serious, check.check_id));
    for check in failed {
        let key = match (is_fixed(profile, check.check_id), check.serious) {
            (true, _) => "failed_and_fixed",
            (false, true) => "failed_serious_check",
            (false, false) => "failed_check",
        };
        reasons.push(wording.say(
            key,
            &[
                wording.label("check_id", check.check_id),
                check.evidence.as_deref().unwrap_or_default(),
            ],
        ));
    }
    reasons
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
            &[check.evidence.as_deref().unwrap_or_default()],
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
