//! How fast each outside service is asked, and which services it waits for.

use std::time::Duration;

use crate::model::evidence::Service;

impl Service {
    /// Requests a second, and how many may be in flight. GitHub's GraphQL and PyPI ask for one at a time.
    pub fn pace(self, chosen: Option<f64>) -> (f64, usize) {
        match (self, chosen) {
            (Self::Github, rate) => (rate.unwrap_or(1.0), 1),
            (Self::Rdap | Self::RdapBootstrap, None) => (1.0, 1),
            (_, Some(rate)) => (rate, crate::net::most_in_flight(rate)),
            (Self::Popular | Self::Pypi | Self::GithubRest, None) => (2.0, 1),
            (Self::Npm | Self::Depsdev | Self::Osv | Self::Scorecard, None) => (10.0, 8),
        }
    }

    /// How long one request holds up the next, for a plan. A GraphQL batch takes about three seconds.
    pub fn time_a_request(self, chosen: Option<f64>) -> Duration {
        let at_least = if self == Self::Github && chosen.is_none() {
            3.0
        } else {
            0.0
        };
        Duration::from_secs_f64((1.0 / self.pace(chosen).0).max(at_least))
    }

    /// Whether this service waits for `other`, whose answers can raise questions for it. Indirect links count too,
    /// since a service in between may be given up.
    pub fn follows(self, other: Self) -> bool {
        let sources: &[Self] = match self {
            Self::Popular | Self::RdapBootstrap | Self::Rdap => &[],
            Self::Npm | Self::Pypi => &[Self::Popular],
            Self::Depsdev => &[Self::Npm, Self::Pypi],
            Self::Osv | Self::Github => &[Self::Depsdev],
            Self::GithubRest => &[Self::Github],
            Self::Scorecard => &[Self::GithubRest],
        };
        sources
            .iter()
            .any(|source| *source == other || source.follows(other))
    }
}
