//! The tables of the eleven trust checks, the score, and the advisories and repositories behind them.

use chrono::{DateTime, Utc};

use super::{Words, table};
use crate::judge::checks::advisories::Severity;
use crate::judge::checks::score::{ENOUGH_EVIDENCE, Mark, RepositoryTie, ScoreSummary};
use crate::judge::checks::{CheckId, CheckResult, Evidence};
use crate::model::review::Review;

table! {
    /// One row for each server and check.
    pub struct Check in "checks" {
        /// Joins `servers.name`.
        public server: Option<String>,
        /// Which check; see [checks.md](checks.md).
        public check_id: CheckId,
        /// How the check ended. With several packages or endpoints, the worst result.
        public result: CheckResult,
        /// The check's points.
        public weight: usize,
        /// The points earned.
        public earned: f64,
        /// Whether the check is serious, so that failing it rules out the Verified mark. `handshake` is serious only
        /// where it fails for plain HTTP.
        public serious: bool,
        /// Why it has that result, in one English sentence.
        public evidence: Option<String>,
        /// The evidence as data: the keys of its sentences in the template `LANG/evidence.toml`. Null in an older
        /// census.
        verbatim evidence_keys: Option<Words> = None,
        /// The values that those sentences take, one a line.
        public evidence_values: Option<String> = None,
        /// A public page at which to confirm it.
        public source_url: Option<String>,
        /// If a finding that accuses failed the check, a reviewer's verdict on that finding.
        public review: Option<Review>,
        /// JSON with the result, evidence and page that the check would have without that finding.
        private unaccused: Option<String> = None,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

/// What `checks.unaccused` holds: the result, evidence and page, and in later releases the evidence's keys and values.
#[derive(serde::Serialize, serde::Deserialize)]
struct Unaccused(
    CheckResult,
    Option<String>,
    Option<String>,
    #[serde(default)] Option<Words>,
    #[serde(default)] Option<String>,
);

impl Check {
    /// Sets the three columns of evidence together, so that text removed from one cannot remain in another.
    pub fn with_evidence(self, evidence: Option<Evidence>) -> Self {
        let with_values = evidence.as_ref().filter(|it| !it.values.is_empty());
        Self {
            evidence_keys: evidence.as_ref().map(|it| it.keys.iter().collect()),
            evidence_values: with_values.map(|it| it.values.join("\n")),
            evidence: evidence.map(|it| it.english),
            ..self
        }
    }

    /// What to store in `unaccused` before a finding fails the row.
    pub fn as_unaccused(&self) -> Option<String> {
        let row = self.clone();
        let kept = Unaccused(
            row.result,
            row.evidence,
            row.source_url,
            row.evidence_keys,
            row.evidence_values,
        );
        serde_json::to_string(&kept).ok()
    }

    /// Whether its points count towards the score.
    pub fn has_run(&self) -> bool {
        matches!(self.result, CheckResult::Pass | CheckResult::Fail)
    }

    /// The row as it would be without the finding that failed it. If that row was not stored, the check passes: the
    /// finding shows that there was something to check.
    pub fn without_accusation(self) -> Self {
        if self.review.is_none() {
            return self;
        }
        let stored = self
            .unaccused
            .as_deref()
            .and_then(|json| serde_json::from_str(json).ok());
        let Unaccused(result, evidence, source_url, evidence_keys, evidence_values) = stored
            .unwrap_or(Unaccused(
                CheckResult::Pass,
                Some("Nothing was found.".into()),
                None,
                None,
                None,
            ));
        let earned = if result == CheckResult::Pass {
            self.weight as f64
        } else {
            0.0
        };
        Self {
            result,
            earned,
            evidence,
            evidence_keys,
            evidence_values,
            source_url,
            review: None,
            unaccused: None,
            ..self
        }
    }
}

table! {
    /// One row for each server.
    pub struct Score in "scores" {
        /// Joins `servers.name`.
        public server: String,
        /// 100 × `weight_earned` / `weight_run`. Null when nothing ran, and where a publication withholds it.
        public score: Option<f64>,
        /// The score rounded down to a multiple of ten; 100 counts as 90.
        public score_band: Option<usize>,
        /// The points of the checks that passed or failed.
        public weight_run: Option<usize>,
        /// The points earned.
        public weight_earned: Option<f64>,
        /// Whether it has the Verified mark: nothing is plainly wrong in public data. It never means "safe".
        public verified: bool,
        /// Whether it is Verified and also earned 60 points. Verified alone needs only that checks worth 60 points ran.
        public verified_strict: bool,
        /// What its checks amount to.
        public mark: Mark,
        /// Why it is not Verified, in English.
        public reason: Option<String>,
        /// The reason as data: words of the form `OBSTACLE` or `OBSTACLE:CHECK`; see [checks.md](checks.md). Null in an
        /// older census.
        verbatim obstacles: Option<Words> = None,
        /// What ties the repository to the listing. Null with no repository.
        public repository_tie: Option<RepositoryTie>,
        /// Whether any of its tools could be read, from an endpoint or from a package's source.
        public tools_seen: bool,
        /// Whether its repository's README was read.
        private readme_seen: Option<bool> = None,
        /// Where `hidden_instructions` or `package_name` fails, the mark that it would have without those findings.
        private unaccused_mark: Option<Mark> = None,
        /// The score that it would have without them.
        private unaccused_score: Option<f64> = None,
        /// The reason that it would have without them.
        private unaccused_reason: Option<String> = None,
        /// The obstacles that it would have without them.
        private unaccused_obstacles: Option<Words> = None,
        /// Whether it lists a remote endpoint.
        public hosted: bool,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

impl Score {
    /// A row with only the columns that follow from the checks' results.
    pub fn new(server: String, standing: ScoreSummary) -> Self {
        let verified = standing.mark == Mark::Verified;
        Self {
            server,
            score: standing.score,
            score_band: standing
                .score
                .map(|score| (score as usize / 10 * 10).min(90)),
            weight_run: Some(standing.weight_run),
            weight_earned: Some(standing.weight_earned),
            verified,
            verified_strict: verified && standing.weight_earned >= ENOUGH_EVIDENCE as f64,
            mark: standing.mark,
            reason: standing.reason,
            obstacles: Some(standing.obstacles.into()),
            repository_tie: None,
            tools_seen: false,
            readme_seen: None,
            unaccused_mark: None,
            unaccused_score: None,
            unaccused_reason: None,
            unaccused_obstacles: None,
            hosted: false,
            rules_version: String::new(),
        }
    }
}

table! {
    /// One row for each server, affected package and OSV record. A server's rows may be incomplete where its
    /// `advisories` check is `skip` or `error`.
    pub struct AdvisoryRow in "advisories" {
        /// Joins `servers.name`.
        public server: String,
        /// The listed package. Joins `packages.identifier`.
        public identifier: String,
        /// The affected package: the listed one, or one that is installed with it.
        verbatim package: String,
        /// Its version.
        verbatim version: String,
        /// The record, as at `https://osv.dev/vulnerability/ID`. One flaw can have several.
        verbatim id: String,
        /// Null when it is unrated, or could not be read.
        public severity: Option<Severity>,
        /// Whether it is a malware record.
        public malware: bool,
        /// Whether it concerns the listed package itself.
        public direct: bool,
    }
}

table! {
    /// One row for each server with a GitHub repository that the public can read. Rows may be missing or incomplete
    /// where the `source_repository` check is `error`.
    pub struct RepositoryRow in "repositories" {
        /// Joins `servers.name`.
        public server: String,
        /// `owner/name`, as it is now called. Anyone can name any repository; see `scores.repository_tie`.
        verbatim repository: String,
        /// Its stars on GitHub. Null in a census that did not ask for them.
        public stars: Option<i64>,
        /// The SPDX id that GitHub gives, or `NOASSERTION` for a file that it cannot identify. Null when it finds none.
        public license: Option<String>,
        /// The time of the last commit on the default branch.
        public last_commit: Option<DateTime<Utc>>,
        /// Whether its owner has archived it.
        public archived: bool,
        /// Its OpenSSF Scorecard, from 0 to 10. Null when it has none, or the service could not be asked.
        public scorecard: Option<f64>,
    }
}
