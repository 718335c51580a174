//! Computes the score and the mark from the results of the eleven checks.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{CheckId, CheckResult, CheckedServer, Evidence, Judgement};
use crate::model::kind::Kind;
use crate::model::label::label;

pub const PASSING_SCORE: f64 = 80.0;
const FATAL: &str = "fatal";
pub const REPOSITORY_GONE: &str = "a dead repository";
pub const PACKAGE_GONE: &str = "a package that is gone";
pub const ENOUGH_EVIDENCE: usize = 60;

label! {
    pub enum Mark {
        /// Nothing is plainly wrong in public data. It never means "safe".
        Verified,
        /// A serious failure, a dead repository or package, or a score below 80 even if every check in `error` passed.
        Failed,
        /// A check that could decide the mark ended in `error`. In a publication, also when a finding awaits review.
        Undecided,
        /// Nothing is wrong, and too little could be checked. It is no failure.
        TooLittleEvidence,
    }
}

label! {
    pub enum RepositoryTie {
        /// A verified attestation shows that a package was built from it.
        Attested,
        /// Its owner is the account of the listing's `io.github.*` name.
        NamespaceOwner,
        /// It is only named, as anyone can name any repository.
        Claimed,
    }
}

label! {
    /// What keeps a server from being Verified.
    pub enum Obstacle {
        SeriousFailure,
        DeadRepository,
        PackageGone,
        LowScore,
        NotAsked,
        TooFewPoints,
        NoRepository,
        /// All that a publication says of an undecided server.
        NotDecided,
    }
}

/// An obstacle, the checks that cause it, and an English sentence that says both.
struct Reason(Obstacle, Vec<CheckId>, String);

impl Reason {
    fn plain(obstacle: Obstacle, english: &str) -> Self {
        Self(obstacle, Vec::new(), english.to_owned())
    }

    /// `OBSTACLE`, or `OBSTACLE:CHECK` for each of its checks.
    fn words(&self) -> Vec<String> {
        let Self(obstacle, checks, _) = self;
        if checks.is_empty() {
            return vec![obstacle.to_string()];
        }
        Vec::from_iter(checks.iter().map(|check| format!("{obstacle}:{check}")))
    }
}

/// Reads the words of `scores.obstacles`. An obstacle that only a later release knows is left out.
pub fn obstacles_in<'w>(words: impl Iterator<Item = &'w str>) -> BTreeMap<Obstacle, Vec<CheckId>> {
    let mut obstacles = BTreeMap::<_, Vec<_>>::new();
    for word in words {
        let (obstacle, check) = word.split_once(':').unwrap_or((word, ""));
        if let Ok(obstacle) = obstacle.parse::<Obstacle>() {
            let checks = obstacles.entry(obstacle).or_default();
            checks.extend(check.parse::<CheckId>());
        }
    }
    obstacles
}

pub struct ScoreSummary {
    pub weight_run: usize,
    pub weight_earned: f64,
    pub score: Option<f64>,
    pub mark: Mark,
    pub reason: Option<String>,
    pub obstacles: Vec<String>,
}

/// Rounds away floating-point error, so that 15 × 0.69 is not 10.349999999999998, and 80 is not just below 80.
fn tidy(number: f64) -> f64 {
    (number * 1e9).round() / 1e9
}

pub fn earned(check: CheckId, judgement: &Judgement) -> f64 {
    let weight = check.definition().weight as f64;
    match judgement.result {
        CheckResult::Pass => weight,
        CheckResult::Fail => tidy(weight * judgement.credit),
        CheckResult::Skip | CheckResult::Error => 0.0,
    }
}

/// The judgement of each check on one server.
pub struct Results(pub Vec<(CheckId, Judgement)>);

impl Results {
    pub fn of(server: &CheckedServer) -> Self {
        Self(
            CheckId::VARIANTS
                .iter()
                .map(|check| (*check, check.run(server)))
                .collect(),
        )
    }

    /// One word for each check, as `check_results` stores them. The score can be computed from these alone.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(_, judgement)| match judgement.result {
            CheckResult::Fail if judgement.is_fatal => FATAL.to_owned(),
            CheckResult::Fail if judgement.credit > 0.0 => judgement.credit.to_string(),
            result => result.to_string(),
        })
    }

    /// Reads what [`Self::words`] wrote, and fails each check that one of `findings` fails.
    pub fn of_words<'w>(words: impl Iterator<Item = &'w str>, findings: &[Kind]) -> Self {
        let judgement = |check: CheckId, word: &str| {
            if check
                .definition()
                .fails_on
                .is_some_and(|kind| findings.contains(&kind))
            {
                return Judgement::fail(Evidence::default());
            }
            match word.parse() {
                Ok(result) => Judgement::new(result, Evidence::default()),
                Err(_) if word == FATAL => Judgement::fail(Evidence::default()).fatal(),
                Err(_) => Judgement {
                    credit: word.parse().unwrap_or_default(),
                    ..Judgement::fail(Evidence::default())
                },
            }
        };
        let pairs = CheckId::VARIANTS.iter().zip(words);
        Self(
            pairs
                .map(|(check, word)| (*check, judgement(*check, word)))
                .collect(),
        )
    }

    pub fn standing(&self) -> ScoreSummary {
        let has_run = self
            .0
            .iter()
            .filter(|(_, it)| matches!(it.result, CheckResult::Pass | CheckResult::Fail));
        let weight_run: usize = has_run.map(|(check, _)| check.definition().weight).sum();
        let weight_earned = tidy(
            self.0
                .iter()
                .map(|(check, judgement)| earned(*check, judgement))
                .sum(),
        );
        let score = (weight_run > 0).then(|| tidy(100.0 * weight_earned / weight_run as f64));

        // What we could not ask must not count against a server.
        let unasked: usize = self
            .ending_in(CheckResult::Error)
            .iter()
            .map(|check| check.definition().weight)
            .sum();
        let best_score = score.map(|_| {
            tidy(100.0 * (weight_earned + unasked as f64) / (weight_run + unasked) as f64)
        });
        let obstacles = [
            (Mark::Failed, self.failures(best_score)),
            (Mark::Undecided, self.errors(score)),
            (Mark::TooLittleEvidence, self.gaps(weight_run)),
        ];
        let mut standing = ScoreSummary {
            weight_run,
            weight_earned,
            score,
            mark: Mark::Verified,
            reason: None,
            obstacles: Vec::new(),
        };
        if let Some((mark, reasons)) = obstacles
            .into_iter()
            .find(|(_, reasons)| !reasons.is_empty())
        {
            standing.mark = mark;
            standing.obstacles = reasons.iter().flat_map(Reason::words).collect();
            let english = reasons.into_iter().map(|Reason(_, _, english)| english);
            standing.reason = Some(Vec::from_iter(english).join("; "));
        }
        standing
    }

    /// The reasons for the mark Failed. `best_score` is the score if every check in `error` were to pass.
    fn failures(&self, best_score: Option<f64>) -> Vec<Reason> {
        let mut serious = Vec::new();
        let mut gone = Vec::new();
        for (check, judgement) in self
            .0
            .iter()
            .filter(|(_, it)| it.result == CheckResult::Fail)
        {
            match (check, judgement.is_fatal) {
                (CheckId::SourceRepository, true) => {
                    gone.push(Reason::plain(Obstacle::DeadRepository, REPOSITORY_GONE))
                }
                (CheckId::PackageMatch, true) => {
                    gone.push(Reason::plain(Obstacle::PackageGone, PACKAGE_GONE))
                }
                (_, is_fatal) if is_fatal || check.definition().is_serious => serious.push(*check),
                _ => {}
            }
        }
        let failed = self.ending_in(CheckResult::Fail);

        let mut reasons = Vec::new();
        if !serious.is_empty() {
            let english = format!("a serious failure of {}", names(&serious));
            reasons.push(Reason(Obstacle::SeriousFailure, serious, english));
        }
        reasons.extend(gone);
        if best_score.is_some_and(|score| score < PASSING_SCORE) {
            let english = format!("a score below 80 (failed: {})", names(&failed));
            reasons.push(Reason(Obstacle::LowScore, failed, english));
        }
        reasons
    }

    fn errors(&self, score: Option<f64>) -> Vec<Reason> {
        let mut decisive = self.ending_in(CheckResult::Error);
        let decide_the_score = score.is_some_and(|score| score < PASSING_SCORE);
        decisive.retain(|check| {
            decide_the_score || check.definition().is_serious || *check == CheckId::SourceRepository
        });
        if decisive.is_empty() {
            Vec::new()
        } else {
            let english = format!("could not ask for {}", names(&decisive));
            vec![Reason(Obstacle::NotAsked, decisive, english)]
        }
    }

    fn gaps(&self, weight_run: usize) -> Vec<Reason> {
        let mut reasons = Vec::new();
        if weight_run < ENOUGH_EVIDENCE {
            let english = format!(
                "only {weight_run} of the {ENOUGH_EVIDENCE} points needed could be checked"
            );
            reasons.push(Reason::plain(Obstacle::TooFewPoints, &english));
        }
        if !self.has_passed(CheckId::SourceRepository) {
            reasons.push(Reason::plain(
                Obstacle::NoRepository,
                "no repository was read",
            ));
        }
        reasons
    }

    pub fn repository_tie(&self, server: &CheckedServer) -> Option<RepositoryTie> {
        let Ok(Some(link)) = server.repository() else {
            return None;
        };
        if self.has_passed(CheckId::Provenance) {
            return Some(RepositoryTie::Attested);
        }
        let owner = link.github().map(|_| server.facts.present_owner(link).1);
        let is_own = owner.is_some() && owner == server.listing.github_account();
        Some(if is_own {
            RepositoryTie::NamespaceOwner
        } else {
            RepositoryTie::Claimed
        })
    }

    fn ending_in(&self, result: CheckResult) -> Vec<CheckId> {
        self.0
            .iter()
            .filter(|(_, it)| it.result == result)
            .map(|(check, _)| *check)
            .collect()
    }

    fn has_passed(&self, check: CheckId) -> bool {
        self.ending_in(CheckResult::Pass).contains(&check)
    }
}

fn names(checks: &[CheckId]) -> String {
    checks
        .iter()
        .map(CheckId::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::CheckId::*;
    use super::*;
    use crate::internal::fixture::Fixture;
    use crate::model::link::Link;

    /// Every check passes but those named.
    fn mark_with(exceptions: &[(&[CheckId], Judgement)]) -> (Mark, String) {
        let judgement_of = |check: &CheckId| {
            let exception = exceptions.iter().find(|(checks, _)| checks.contains(check));
            (
                *check,
                exception.map_or(Judgement::pass(Evidence::default()), |(_, judgement)| {
                    judgement.clone()
                }),
            )
        };
        let standing = Results(CheckId::VARIANTS.iter().map(judgement_of).collect()).standing();
        (standing.mark, standing.reason.unwrap_or_default())
    }

    #[test]
    fn eighty_points_are_enough_and_fewer_are_not() {
        assert_eq!(
            mark_with(&[(
                &[Maintenance, Scorecard],
                Judgement::fail(Evidence::default())
            )])
            .0,
            Mark::Verified
        );
        assert_eq!(
            mark_with(&[(
                &[Maintenance, Scorecard, Handshake],
                Judgement::fail(Evidence::default())
            )]),
            (
                Mark::Failed,
                "a score below 80 (failed: maintenance, scorecard, handshake)".into()
            )
        );
    }

    #[test]
    fn a_serious_failure_plain_http_and_a_dead_repository_each_fail_alone() {
        for (check, judgement, reason) in [
            (
                PackageName,
                Judgement::fail(Evidence::default()),
                "a serious failure of package_name",
            ),
            (
                Handshake,
                Judgement::fail(Evidence::default()).fatal(),
                "a serious failure of handshake",
            ),
            (
                SourceRepository,
                Judgement::fail(Evidence::default()).fatal(),
                "a dead repository",
            ),
        ] {
            assert_eq!(
                mark_with(&[(&[check], judgement)]),
                (Mark::Failed, reason.into())
            );
        }
    }

    #[test]
    fn only_an_error_on_a_decisive_check_leaves_it_undecided() {
        let error = Judgement::error(String::new());
        assert_eq!(
            mark_with(&[(&[Scorecard], error.clone())]).0,
            Mark::Verified
        );
        assert_eq!(
            mark_with(&[(&[Advisories], error)]),
            (Mark::Undecided, "could not ask for advisories".into())
        );
    }

    #[test]
    fn a_low_score_fails_only_if_the_unasked_checks_could_not_lift_it() {
        let (error, fail, skip) = (
            Judgement::error(String::new()),
            Judgement::fail(Evidence::default()),
            Judgement::skip(Evidence::default()),
        );
        let others = [
            SourceRepository,
            PackageMatch,
            Provenance,
            License,
            Maintenance,
            PackageName,
            Advisories,
        ];
        let down = [
            (&[Handshake][..], fail.clone()),
            (&others, error.clone()),
            (&[Scorecard, HiddenInstructions, DestructiveTools], skip),
        ];
        assert_eq!(mark_with(&down).0, Mark::Undecided);
        let by_a_light_check = [
            (&[Maintenance, Scorecard][..], fail.clone()),
            (&[License], error.clone()),
        ];
        assert_eq!(
            mark_with(&by_a_light_check),
            (Mark::Undecided, "could not ask for license".into())
        );
        let hopeless = [
            (&[Maintenance, Scorecard, Handshake][..], fail),
            (&[License], error),
        ];
        assert_eq!(mark_with(&hopeless).0, Mark::Failed);
    }

    #[test]
    fn little_evidence_is_no_failure() {
        let skipped: [(&[CheckId], &str); 3] = [
            (
                &[Scorecard, Advisories, HiddenInstructions],
                "only 55 of the 60 points needed could be checked",
            ),
            (&[SourceRepository], "no repository was read"),
            (
                CheckId::VARIANTS,
                "only 0 of the 60 points needed could be checked; no repository was read",
            ),
        ];
        for (checks, reason) in skipped {
            assert_eq!(
                mark_with(&[(checks, Judgement::skip(Evidence::default()))]),
                (Mark::TooLittleEvidence, reason.into())
            );
        }
    }

    #[test]
    fn the_tie_is_an_attestation_else_the_present_owner_else_a_claim() {
        let tie = |server: &Fixture| Results::of(&server.server()).repository_tie(&server.server());
        let mut server = Fixture::healthy();
        assert_eq!(tie(&server), Some(RepositoryTie::NamespaceOwner));
        server.set_repository("acme/server", |it| it.name = "buyer/server".into());
        assert_eq!(tie(&server), Some(RepositoryTie::Claimed));
        server.set_package(|it| it.attested_from = vec![Link::Github("acme/server".into())]);
        assert_eq!(tie(&server), Some(RepositoryTie::Attested));
        assert_eq!(tie(&Fixture::default()), None);
    }
}
