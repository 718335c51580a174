//! What the services' replies amount to. Found, surely absent and could-not-ask are kept apart throughout.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::answers::{
    Advisory, AnswerMap, Document, Graph, Known, Readme, Registration, Repository, Scorecard,
};
use super::popular::Popular;
use super::services::rdap;
use crate::model::evidence::{Question, Service};
use crate::model::link::Link;
use crate::model::ownership::EarlierSightings;
use crate::model::release::{Ecosystem, LATEST, Release};

/// How many items a service has answered, and its latest answered question, which can test it during an outage.
pub struct Answered {
    pub items: usize,
    pub latest: Question,
}

#[derive(Default)]
pub struct Facts {
    pub answered: HashMap<Service, Answered>,
    pub registries: Vec<Ecosystem>,
    pub(super) gave_up: HashMap<Service, String>,
    pub(super) has_begun: bool,
    pub(super) is_of_ownership: bool,
    pub popular: AnswerMap<Ecosystem, Popular>,
    pub documents: AnswerMap<Release, Box<Document>>,
    pub default_versions: AnswerMap<Release, String>,
    pub versions: AnswerMap<Release, Box<Document>>,
    pub graphs: AnswerMap<Release, Graph>,
    /// Every dependency of every graph, once.
    pub dependencies: HashSet<Arc<Release>>,
    pub vulnerabilities: AnswerMap<Arc<Release>, Vec<String>>,
    /// The ids so far of a result that has more pages.
    pub unfinished_vulnerabilities: HashMap<Release, Vec<String>>,
    pub advisories: AnswerMap<String, Advisory>,
    pub repositories: AnswerMap<String, Repository>,
    /// The repositories that GraphQL neither found nor denied, and that REST is asked about.
    pub left_to_rest: HashSet<String>,
    /// Absent for an empty repository.
    pub last_commits: AnswerMap<String, DateTime<Utc>>,
    pub last_releases: AnswerMap<String, DateTime<Utc>>,
    pub readmes: AnswerMap<String, Readme>,
    pub scorecards: AnswerMap<String, Scorecard>,
    pub rdap_servers: AnswerMap<(), rdap::Bootstrap>,
    pub domains: AnswerMap<String, Registration>,
    /// Whether DNS knows a domain of which RDAP has no record.
    pub in_dns: HashMap<String, bool>,
    pub accounts: AnswerMap<String, Registration>,
    pub packages: AnswerMap<(Ecosystem, String), Registration>,
    /// What earlier months saw of the names, once the collector has carried it over.
    pub earlier: Option<EarlierSightings>,
}

/// What is left to do after a reply.
#[derive(Debug, PartialEq)]
pub enum NextStep {
    Done,
    NextPage(Question),
    /// The service answered a part, and the rest has to be asked in smaller batches.
    TooHeavy(Question),
    /// The service answered nothing.
    Failed,
}

impl Facts {
    /// What `service` said of `key`. Never having been asked is a failure too.
    pub fn answer<'f, K, Q, T>(
        &self,
        service: Service,
        answers: &'f AnswerMap<K, T>,
        key: &Q,
    ) -> Known<&'f T>
    where
        K: Hash + Eq + Borrow<Q>,
        Q: Hash + Eq + ?Sized,
    {
        let why = match (answers.get(key), self.gave_up.get(&service)) {
            (Some(Ok(known)), _) => return Ok(known.as_ref()),
            (Some(Err(why)), _) | (None, Some(why)) => why,
            (None, None) if self.is_of_ownership => {
                "it was left out, or the ownership stage has not got this far"
            }
            (None, None) if self.has_begun => "the evidence stage has not got this far",
            (None, None) => "the evidence stage was not run",
        };
        Err(format!("Could not ask {service}: {why}."))
    }

    pub fn rdap_bootstrap(&self) -> Known<&rdap::Bootstrap> {
        self.answer(Service::RdapBootstrap, &self.rdap_servers, &())
    }

    /// The registry's document of the listed version, if it can prove that the version has not been replaced. npm never
    /// lets a version be published twice. PyPI does, so there the document needs the date of its files.
    pub fn listed_version(&self, listed: &Release) -> Option<&Document> {
        let document = self.document(listed).ok().flatten()?;
        let is_proof = self.has_registry(listed.ecosystem)
            && !listed.is_tag()
            && !document.is_a_placeholder()
            && (listed.ecosystem == Ecosystem::Npm || document.uploaded.is_some());
        is_proof.then_some(document)
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn has_registry(&self, ecosystem: Ecosystem) -> bool {
        self.registries.contains(&ecosystem)
    }

    /// `listed` at an exact version.
    pub fn resolved(&self, listed: &Release) -> Known<Release> {
        if !listed.is_tag() {
            return Ok(Some(listed.clone()));
        }
        let version = if self.has_registry(listed.ecosystem) {
            self.document(listed)?.map(|document| &document.version)
        } else if listed.version == LATEST {
            self.answer(Service::Depsdev, &self.default_versions, listed)?
        } else {
            None
        };
        Ok(version.map(|version| listed.at(version)))
    }

    /// The release's document, from its registry, or from deps.dev when there is none to ask.
    pub fn document(&self, listed: &Release) -> Known<&Document> {
        if !self.has_registry(listed.ecosystem) {
            return self.depsdev_version(listed);
        }
        Ok(self
            .answer(
                Service::of_registry(listed.ecosystem),
                &self.documents,
                listed,
            )?
            .map(Box::as_ref))
    }

    pub fn depsdev_version(&self, listed: &Release) -> Known<&Document> {
        let Some(release) = self.resolved(listed)? else {
            return Ok(None);
        };
        Ok(self
            .answer(Service::Depsdev, &self.versions, &release)?
            .map(Box::as_ref))
    }

    pub fn repository(&self, name: &str) -> Known<&Repository> {
        self.answer(Service::Github, &self.repositories, name)
    }

    /// The host and account that have a repository now, after any transfer. Without an answer they are as linked.
    pub fn present_owner<'l>(&self, link: &'l Link) -> (&'l str, String) {
        let (host, linked) = link.owner();
        let repository = link.github().and_then(|name| self.repository(name).ok()?);
        let present = repository.and_then(|it| it.name.split('/').next());
        (host, present.unwrap_or(linked).to_lowercase())
    }

    /// The repository, if the public can read it and it is not empty.
    pub fn readable(&self, name: &str) -> Known<&Repository> {
        let Some(repository) = self
            .repository(name)?
            .filter(|repository| repository.closed.is_none())
        else {
            return Ok(None);
        };
        Ok(self
            .answer(Service::GithubRest, &self.last_commits, name)?
            .map(|_| repository))
    }
}
