//! One server's evidence, put together directly, for the tests of each check.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};

use crate::judge::checks::{CheckId, CheckResult, CheckedServer, Judgement, Seen};
use crate::judge::outcome::Outcome;
use crate::model::link::Link;
use crate::model::listing::Listing;
use crate::model::release::{Ecosystem, Release};
use crate::parse::evidence::answers::{Document, Graph, Repository};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subject;

pub const REPOSITORY: &str = "acme/server";

/// By default a listing with no repository, no package and no endpoint.
#[derive(Default)]
pub struct Fixture {
    pub listing: Listing,
    pub subject: Subject,
    pub endpoints: Vec<(&'static str, Seen)>,
    pub facts: Facts,
    pub date: DateTime<Utc>,
}

impl Fixture {
    /// A repository, a package and an endpoint, with nothing wrong.
    pub fn healthy() -> Self {
        let mut server = Self::default();
        server.listing.name = "io.github.acme/server".into();
        server.listing.packages = [Default::default()].into();
        server.subject.listed_repository = Some(Link::Github(REPOSITORY.into()));
        server.subject.releases.push(Self::release());
        server.set_endpoint("https://acme.test/", Outcome::Ok);
        server.set_repository(REPOSITORY, |_| ());
        server.set_package(|_| ());
        let facts = &mut server.facts;
        facts.registries.push(Ecosystem::Npm);
        facts.last_commits.put(
            REPOSITORY.into(),
            Ok(Some(server.date - TimeDelta::days(30))),
        );
        facts.last_releases.put(REPOSITORY.into(), Ok(None));
        facts
            .readmes
            .put(REPOSITORY.into(), Ok(Some(Default::default())));
        facts
            .graphs
            .put(Self::release(), Ok(Some(Graph::default())));
        facts
            .vulnerabilities
            .put(Arc::new(Self::release()), Ok(Some(Vec::new())));
        server
    }

    pub fn release() -> Release {
        Release::new(Ecosystem::Npm, "acme-tools", "1.0.0")
    }

    pub fn set_endpoint(&mut self, url: &'static str, outcome: Outcome) {
        self.endpoints = vec![(
            url,
            Seen {
                outcome: Some(outcome),
                tools: 2,
                ..Seen::default()
            },
        )];
    }

    pub fn set_repository(&mut self, linked_as: &str, change: impl FnOnce(&mut Repository)) {
        let mut repository = Repository {
            id: None,
            name: linked_as.into(),
            closed: None,
            is_archived: false,
            stars: None,
            license: Some("MIT".into()),
        };
        change(&mut repository);
        self.facts
            .repositories
            .put(linked_as.into(), Ok(Some(repository)));
    }

    /// What both its package registry and deps.dev say.
    pub fn set_package(&mut self, change: impl FnOnce(&mut Document)) {
        let mut document = Document {
            version: "1.0.0".into(),
            repository: Some(Link::Github(REPOSITORY.into())),
            ..Document::default()
        };
        change(&mut document);
        self.facts
            .documents
            .put(Self::release(), Ok(Some(document.clone().into())));
        self.facts
            .versions
            .put(Self::release(), Ok(Some(document.into())));
    }

    pub fn server(&self) -> CheckedServer<'_> {
        CheckedServer {
            listing: &self.listing,
            subject: &self.subject,
            endpoints: self
                .endpoints
                .iter()
                .map(|(url, seen)| (*url, seen))
                .collect(),
            packages: Vec::new(),
            facts: &self.facts,
            date: self.date,
        }
    }

    /// Asserts the result of a check, and a part of its evidence.
    #[track_caller]
    pub fn expect(&self, check: CheckId, result: CheckResult, evidence: &str) -> Judgement {
        let judgement = check.run(&self.server());
        assert!(
            judgement.result == result && judgement.evidence.english.contains(evidence),
            "{judgement:?}"
        );
        judgement
    }
}
