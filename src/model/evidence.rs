//! What can be asked of the outside services, and the records of `raw/evidence` and `raw/ownership`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::ownership::EarlierSightings;
use super::release::{Ecosystem, Release};
use super::reply::Reply;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    #[strum(to_string = "the lists of popular packages")]
    Popular,
    #[strum(to_string = "npm")]
    Npm,
    #[strum(to_string = "PyPI")]
    Pypi,
    #[strum(to_string = "deps.dev")]
    Depsdev,
    #[strum(to_string = "OSV")]
    Osv,
    #[strum(to_string = "GitHub")]
    Github,
    /// GitHub's REST API, whose quota is apart from GraphQL's.
    #[strum(to_string = "GitHub's REST API")]
    GithubRest,
    #[strum(to_string = "OpenSSF Scorecard")]
    Scorecard,
    #[strum(to_string = "the list of RDAP servers")]
    RdapBootstrap,
    /// RDAP, for which each registry of domains has a server of its own.
    #[strum(to_string = "RDAP")]
    Rdap,
}

impl Service {
    pub fn of_registry(ecosystem: Ecosystem) -> Self {
        match ecosystem {
            Ecosystem::Npm => Self::Npm,
            Ecosystem::Pypi => Self::Pypi,
        }
    }

    pub fn is_github(self) -> bool {
        matches!(self, Self::Github | Self::GithubRest)
    }
}

/// One question to an outside service. Repositories are `owner/name` in lower case, as they were linked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Popular(Ecosystem),
    /// A package registry's document of one version or tag.
    Document(Release),
    /// What deps.dev takes for the latest version, when there is no package registry to ask.
    DefaultVersion(Release),
    Versions {
        releases: Vec<Release>,
        page: Option<String>,
    },
    Graph(Release),
    /// Asks about releases, each with the token of its next page.
    Vulnerabilities(Vec<(Release, Option<String>)>),
    Advisory(String),
    Repositories(Vec<String>),
    Repository(String),
    LastCommit(String),
    LastRelease(String),
    Readme(String),
    /// Asks by the repository's present name, in its own letter case.
    Scorecard(String),
    RdapBootstrap,
    /// A registrable domain, with the base URL of its registry's RDAP server.
    Domain {
        name: String,
        server: String,
    },
    /// Logins in lower case.
    Accounts(Vec<String>),
    /// An organisation, asked about by REST: GraphQL gives its age only to a token with a scope.
    Account(String),
    /// A package, whatever its versions.
    Package(Ecosystem, String),
}

impl Question {
    pub const REPOSITORIES_A_BATCH: usize = 50;
    pub const ACCOUNTS_A_BATCH: usize = 50;
    pub const VERSIONS_A_BATCH: usize = 100;
    pub const VULNERABILITIES_A_BATCH: usize = 1000;

    pub fn service(&self) -> Service {
        match self {
            Self::Popular(_) => Service::Popular,
            Self::Document(release) => Service::of_registry(release.ecosystem),
            Self::DefaultVersion(_) | Self::Versions { .. } | Self::Graph(_) => Service::Depsdev,
            Self::Vulnerabilities(_) | Self::Advisory(_) => Service::Osv,
            Self::Repositories(_) | Self::Accounts(_) => Service::Github,
            Self::RdapBootstrap => Service::RdapBootstrap,
            Self::Domain { .. } => Service::Rdap,
            Self::Package(ecosystem, _) => Service::of_registry(*ecosystem),
            Self::Account(_)
            | Self::Repository(_)
            | Self::LastCommit(_)
            | Self::LastRelease(_)
            | Self::Readme(_) => Service::GithubRest,
            Self::Scorecard(_) => Service::Scorecard,
        }
    }

    /// How many things it asks about.
    pub fn items(&self) -> usize {
        match self {
            Self::Repositories(names) | Self::Accounts(names) => names.len(),
            Self::Versions { releases, .. } => releases.len(),
            Self::Vulnerabilities(queries) => queries.len(),
            _ => 1,
        }
    }

    /// The same question about its first item alone, from the first page.
    pub fn first_item(&self) -> Self {
        match self {
            Self::Repositories(names) => {
                Self::Repositories(names.iter().take(1).cloned().collect())
            }
            Self::Accounts(logins) => Self::Accounts(logins.iter().take(1).cloned().collect()),
            Self::Versions { releases, .. } => Self::Versions {
                releases: releases.iter().take(1).cloned().collect(),
                page: None,
            },
            Self::Vulnerabilities(queries) => Self::Vulnerabilities(
                queries
                    .iter()
                    .take(1)
                    .map(|(release, _)| (release.clone(), None))
                    .collect(),
            ),
            single => single.clone(),
        }
    }

    /// Splits a batch that failed as a whole, so that one slow or invalid item does not make the others fail.
    pub fn halves(&self) -> Option<[Self; 2]> {
        fn split<T: Clone>(
            items: &[T],
            batch: impl Fn(Vec<T>) -> Question,
        ) -> Option<[Question; 2]> {
            let (first, second) = items.split_at(items.len() / 2);
            (!first.is_empty()).then(|| [batch(first.to_vec()), batch(second.to_vec())])
        }
        match self {
            Self::Repositories(names) => split(names, Self::Repositories),
            Self::Accounts(logins) => split(logins, Self::Accounts),
            Self::Vulnerabilities(queries) => split(queries, Self::Vulnerabilities),
            Self::Versions {
                releases,
                page: None,
            } => split(releases, |releases| Self::Versions {
                releases,
                page: None,
            }),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceRecord {
    /// The stage begins. `registries` has the ecosystems whose package registry is known, and so can be asked.
    Begun { registries: Vec<Ecosystem> },
    /// Nothing more was asked of a service in that run.
    GaveUp { service: Service, why: String },
    /// DNS was asked about a domain of which RDAP has no record.
    Resolved { domain: String, exists: bool },
    /// What earlier months saw of the domains, accounts and packages that listings depend on.
    Remembered(EarlierSightings),
    Asked {
        time: DateTime<Utc>,
        question: Question,
        reply: Reply,
    },
}
