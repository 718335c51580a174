//! What the services' replies amount to. Found, surely absent and could-not-ask are kept apart throughout.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use super::popular::Popular;
use super::services::{depsdev, github, osv, rdap, registries, scorecard};
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::finding::Hit;
use crate::model::link::Link;
use crate::model::ownership::EarlierSightings;
use crate::model::release::{Ecosystem, LATEST, Release};
use crate::model::reply::Reply;
use crate::store::{Census, Raw};

/// `Ok(None)` is surely absent. `Err` is a sentence that says why it could not be asked.
pub type Known<T> = Result<Option<T>, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub id: Option<u64>,
    /// The repository's present name, in its own letter case.
    pub name: String,
    /// Why the public cannot read it.
    pub closed: Option<&'static str>,
    pub is_archived: bool,
    pub stars: Option<i64>,
    /// An SPDX id, or `NOASSERTION` for a file that GitHub cannot identify.
    pub license: Option<String>,
}

/// What is published about one version of a package.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub version: String,
    /// What it gives as its source.
    pub repository: Option<Link>,
    /// Where its home page and other links lead. That may be another project's, so it is no ground for a mismatch.
    pub linked_repository: Option<Link>,
    pub license: Option<String>,
    pub withdrawal: Option<Withdrawal>,
    pub maintainers: Vec<String>,
    /// The e-mail addresses of its authors and maintainers.
    pub addresses: Box<[String]>,
    /// The repositories that verified attestations name. Only deps.dev fills this.
    pub attested_from: Vec<Link>,
    /// The day of its oldest file. Only PyPI fills this.
    pub uploaded: Option<NaiveDate>,
}

/// How a publisher advises against a version that can still be installed.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Withdrawal {
    Deprecated,
    Yanked,
}

impl Document {
    pub fn is_a_placeholder(&self) -> bool {
        registries::is_a_placeholder(&self.version)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub dependencies: Vec<Arc<Release>>,
    /// The public packages of the same names as the copies that it bundles.
    pub bundled: Vec<Arc<Release>>,
    /// deps.dev could not resolve all of it.
    pub is_doubtful: bool,
}

#[derive(Debug, PartialEq)]
pub struct Advisory {
    pub aliases: Vec<String>,
    pub is_withdrawn: bool,
    /// GitHub's label, in upper case.
    pub label: Option<String>,
    /// The score by CVSS v4, or else by v3.
    pub score: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub struct Scorecard {
    pub score: f64,
    pub day: String,
    pub commit: String,
}

/// The record of a domain, an account or a package.
#[derive(Debug, Default, PartialEq)]
pub struct Registration {
    pub since: Option<NaiveDate>,
    pub expires: Option<NaiveDate>,
    /// The status by which a domain is on hold, in redemption or pending deletion.
    pub suspension: Option<&'static str>,
    /// GitHub's id of an account.
    pub id: Option<u64>,
    /// The day of the oldest file of each version of a PyPI package.
    pub uploads: HashMap<String, NaiveDate>,
}

/// The text itself is not held.
#[derive(Debug, Default)]
pub struct Readme {
    pub hash: String,
    pub hidden_instructions: Vec<Hit>,
}

impl Readme {
    pub fn new(text: &str, judge: JudgeReadme) -> Self {
        Self {
            hash: crate::text::fingerprint([text]),
            hidden_instructions: judge(text),
        }
    }
}

/// The answers of one service to one kind of question.
pub struct AnswerMap<K, T>(HashMap<K, Known<T>>);

impl<K, T> Default for AnswerMap<K, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, T> AnswerMap<K, T> {
    /// A failure never replaces an answer.
    pub fn put(&mut self, key: K, known: Known<T>) {
        if known.is_ok() || !self.is_settled(&key) {
            self.0.insert(key, known);
        }
    }

    pub fn add(&mut self, other: Self) {
        for (key, known) in other.0 {
            self.put(key, known);
        }
    }

    pub fn is_settled<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.0.get(key).is_some_and(Result::is_ok)
    }

    /// The keys of which the service says that there is none.
    pub fn absent(&self) -> impl Iterator<Item = &K> {
        let absent = self.0.iter().filter(|(_, known)| matches!(known, Ok(None)));
        absent.map(|(key, _)| key)
    }

    pub fn found(&self) -> impl Iterator<Item = (&K, &T)> {
        self.0
            .iter()
            .filter_map(|(key, known)| Some((key, known.as_ref().ok()?.as_ref()?)))
    }
}

/// What shows that a service has been working.
pub struct Answered {
    pub items: usize,
    pub latest: Question,
}

#[derive(Default)]
pub struct Facts {
    pub answered: HashMap<Service, Answered>,
    pub registries: Vec<Ecosystem>,
    gave_up: HashMap<Service, String>,
    has_begun: bool,
    is_of_ownership: bool,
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

/// Finds the hidden instructions in a README, so that its text need not be held.
pub type JudgeReadme<'j> = &'j dyn Fn(&str) -> Vec<Hit>;

/// Judges no README. Collecting only needs to know that one has been fetched.
pub const LEAVE_READMES: JudgeReadme = &|_| Vec::new();

/// What a reply leaves to do.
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
    pub fn load(census: &Census, judge_readme: JudgeReadme) -> Result<Self> {
        Self::of_log(census, Raw::Evidence, judge_readme)
    }

    /// Reads the facts of the ownership stage, which has a log of its own.
    pub fn of_ownership(census: &Census) -> Result<Self> {
        Self::of_log(census, Raw::Ownership, LEAVE_READMES)
    }

    fn of_log(census: &Census, raw: Raw, judge_readme: JudgeReadme) -> Result<Self> {
        let mut facts = Self {
            is_of_ownership: raw == Raw::Ownership,
            ..Self::default()
        };
        census.read(raw)?.for_each(|_, record: EvidenceRecord| {
            facts.fold(&record, judge_readme);
            Ok(())
        })?;
        Ok(facts)
    }

    pub fn fold(&mut self, record: &EvidenceRecord, judge_readme: JudgeReadme) -> NextStep {
        match record {
            EvidenceRecord::Begun { registries } => {
                // A census keeps the source that it has answers from, even when a later run is not told of it.
                self.registries.extend(registries);
                self.gave_up.clear();
                self.has_begun = true;
            }
            EvidenceRecord::GaveUp { service, why } => {
                self.gave_up.insert(*service, why.clone());
            }
            EvidenceRecord::Resolved { domain, exists } => {
                self.in_dns.insert(domain.clone(), *exists);
            }
            EvidenceRecord::Remembered(earlier) => self.earlier = Some(earlier.clone()),
            EvidenceRecord::Asked {
                question, reply, ..
            } => {
                let folded = self.fold_reply(question, reply, judge_readme);
                // Each list of popular names has a host of its own, so one says nothing of the other.
                if folded == NextStep::Done && question.service() != Service::Popular {
                    let items = self
                        .answered
                        .get(&question.service())
                        .map_or(0, |known| known.items);
                    let answered = Answered {
                        items: items + question.items(),
                        latest: question.first_item(),
                    };
                    self.answered.insert(question.service(), answered);
                }
                return folded;
            }
        }
        NextStep::Done
    }

    fn fold_reply(
        &mut self,
        question: &Question,
        reply: &Reply,
        judge_readme: JudgeReadme,
    ) -> NextStep {
        fn put<K: Hash + Eq + Clone, T>(
            answers: &mut AnswerMap<K, T>,
            key: &K,
            known: Known<T>,
        ) -> NextStep {
            let folded = if known.is_ok() {
                NextStep::Done
            } else {
                NextStep::Failed
            };
            answers.put(key.clone(), known);
            folded
        }
        match question {
            Question::Popular(ecosystem) => put(
                &mut self.popular,
                ecosystem,
                Popular::of_reply(*ecosystem, reply),
            ),
            Question::Document(release) => put(
                &mut self.documents,
                release,
                registries::document(release.ecosystem, reply),
            ),
            Question::DefaultVersion(release) => put(
                &mut self.default_versions,
                release,
                depsdev::default_version(reply),
            ),
            Question::Versions { releases, .. } => depsdev::fold_versions(self, releases, reply),
            Question::Graph(release) => put(
                &mut self.graphs,
                release,
                depsdev::graph(release, reply, &mut self.dependencies),
            ),
            Question::Vulnerabilities(queries) => osv::fold_batch(self, queries, reply),
            Question::Advisory(id) => put(&mut self.advisories, id, osv::advisory(reply)),
            Question::Repositories(names) => github::fold_batch(self, names, reply, judge_readme),
            Question::Repository(name) => put(
                &mut self.repositories,
                name,
                github::repository(name, reply),
            ),
            Question::LastCommit(name) => {
                put(&mut self.last_commits, name, github::last_commit(reply))
            }
            Question::LastRelease(name) => {
                put(&mut self.last_releases, name, github::last_release(reply))
            }
            Question::Readme(name) => put(
                &mut self.readmes,
                name,
                github::readme(reply).map(|text| text.map(|text| Readme::new(&text, judge_readme))),
            ),
            Question::RdapBootstrap => put(
                &mut self.rdap_servers,
                &(),
                rdap::Bootstrap::of_reply(reply),
            ),
            Question::Domain { name, server } => put(
                &mut self.domains,
                name,
                rdap::registration(name, server, reply),
            ),
            Question::Accounts(logins) => github::fold_accounts(self, logins, reply),
            Question::Account(login) => put(&mut self.accounts, login, github::account(reply)),
            Question::Package(ecosystem, name) => put(
                &mut self.packages,
                &(*ecosystem, name.clone()),
                registries::registration(*ecosystem, reply),
            ),
            Question::Scorecard(name) => put(&mut self.scorecards, name, scorecard::result(reply)),
        }
    }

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
        let why = match (answers.0.get(key), self.gave_up.get(&service)) {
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

    /// The registry's document of the very version that is listed, if that can show it to be the one that was listed.
    /// npm never takes a version twice. PyPI does, so its files must have a date.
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
