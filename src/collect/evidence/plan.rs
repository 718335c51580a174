//! Which questions are still open, as a pure function of the listings and the facts so far.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use super::Scope;
use crate::model::evidence::{Question, Service};
use crate::model::link::Link;
use crate::model::release::{Ecosystem, LATEST, Release};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::popular::NEAR_NAMES_WEIGHED;
use crate::parse::evidence::subject::{Subject, Subjects};
use crate::parse::registry::catalog::Catalog;

/// For estimates, by a published plan: 15,000 versions have 200,000 dependencies and 3,000 advisories.
const DEPENDENCIES_A_RELEASE: f64 = 13.3;
const ADVISORIES_A_RELEASE: f64 = 0.2;
const REST_REQUESTS_A_REPOSITORY: f64 = 0.1;

/// Why a repository is asked about.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Judged,
    /// It is asked about only to tell whether it is a judged repository under another name.
    Compared,
}

pub struct Plan {
    scope: Scope,
    subjects: Vec<Subject>,
    releases: BTreeSet<Release>,
    /// The latest versions of the popular packages that a listed name is near, for each ecosystem.
    neighbours: [OnceLock<BTreeSet<Release>>; 2],
}

impl Plan {
    pub fn new(catalog: &Catalog, scope: Scope) -> Self {
        let all = Subjects::new(catalog);
        let subjects: Vec<_> = catalog.listed().map(|listing| all.of(listing)).collect();
        let releases = subjects
            .iter()
            .flat_map(|subject| subject.releases.iter().cloned())
            .collect();
        Self {
            scope,
            subjects,
            releases,
            neighbours: Default::default(),
        }
    }

    fn releases_in(&self, ecosystem: Ecosystem) -> impl Iterator<Item = &Release> {
        self.releases
            .iter()
            .filter(move |release| release.ecosystem == ecosystem)
    }

    fn listed_repositories(&self) -> BTreeSet<&str> {
        self.subjects
            .iter()
            .filter_map(|subject| {
                subject
                    .listed_repository
                    .as_ref()
                    .or(subject.releasing_repository.as_ref())?
                    .github()
            })
            .collect()
    }

    pub fn needs_github(&self) -> bool {
        !self.releases.is_empty() || !self.listed_repositories().is_empty()
    }

    /// About how many requests each service will get, before any has answered.
    pub fn estimate(&self, registries: &[Ecosystem]) -> Vec<(Service, usize)> {
        let unlinked = self
            .subjects
            .iter()
            .filter(|it| it.listed_repository.is_none())
            .filter_map(|it| it.releases.first());
        let repositories =
            self.listed_repositories().len() + unlinked.collect::<BTreeSet<_>>().len();
        let share = |count: usize, share: f64| (count as f64 * share).ceil() as usize;
        let documents = |ecosystem| {
            if registries.contains(&ecosystem) {
                self.releases_in(ecosystem).count()
            } else {
                0
            }
        };
        let releases = self.releases.len();
        let queries = share(releases, 1.0 + DEPENDENCIES_A_RELEASE)
            .div_ceil(Question::VULNERABILITIES_A_BATCH);
        vec![
            (
                Service::Github,
                repositories.div_ceil(Question::REPOSITORIES_A_BATCH),
            ),
            (
                Service::GithubRest,
                share(repositories, REST_REQUESTS_A_REPOSITORY),
            ),
            (Service::Scorecard, repositories),
            (Service::Npm, documents(Ecosystem::Npm)),
            (Service::Pypi, documents(Ecosystem::Pypi)),
            (
                Service::Depsdev,
                releases + releases.div_ceil(Question::VERSIONS_A_BATCH),
            ),
            (
                Service::Osv,
                queries + share(releases, ADVISORIES_A_RELEASE),
            ),
            (
                Service::Popular,
                Ecosystem::BOTH
                    .iter()
                    .filter(|it| self.releases_in(**it).next().is_some())
                    .count(),
            ),
        ]
    }

    /// The open questions for `service`. Each batch holds one item, and is joined with others later.
    pub fn open(&self, service: Service, facts: &Facts) -> BTreeSet<Question> {
        if !self.scope.asks(service) {
            return BTreeSet::new();
        }
        match service {
            Service::Popular => {
                let is_open = |it: &Ecosystem| {
                    self.releases_in(*it).next().is_some() && !facts.popular.is_settled(it)
                };
                Ecosystem::BOTH
                    .into_iter()
                    .filter(is_open)
                    .map(Question::Popular)
                    .collect()
            }
            Service::Npm | Service::Pypi => {
                let ecosystem = if service == Service::Npm {
                    Ecosystem::Npm
                } else {
                    Ecosystem::Pypi
                };
                let wanted = self
                    .releases_in(ecosystem)
                    .chain(self.neighbours(ecosystem, facts));
                let open = wanted.filter(|release| {
                    facts.has_registry(ecosystem) && !facts.documents.is_settled(*release)
                });
                open.cloned().map(Question::Document).collect()
            }
            Service::RdapBootstrap | Service::Rdap => BTreeSet::new(),
            Service::Depsdev => self.open_at_depsdev(facts),
            Service::Osv => {
                let own: Vec<_> = self
                    .releases
                    .iter()
                    .filter_map(|listed| facts.resolved(listed).ok()?)
                    .collect();
                let releases = own
                    .iter()
                    .chain(facts.dependencies.iter().map(AsRef::as_ref));
                let releases =
                    releases.filter(|release| !facts.vulnerabilities.is_settled(*release));
                let ids = facts
                    .vulnerabilities
                    .found()
                    .flat_map(|(_, ids)| ids)
                    .filter(|id| !facts.advisories.is_settled(*id));
                releases
                    .map(|it| Question::Vulnerabilities(vec![(it.clone(), None)]))
                    .chain(ids.cloned().map(Question::Advisory))
                    .collect()
            }
            Service::Github => {
                let names = self.repositories(facts).into_keys();
                let open = names.filter(|name| {
                    !facts.repositories.is_settled(*name) && !facts.left_to_rest.contains(*name)
                });
                open.map(|name| Question::Repositories(vec![name.into()]))
                    .collect()
            }
            Service::GithubRest => self
                .repositories(facts)
                .into_iter()
                .flat_map(|(name, purpose)| open_by_rest(facts, name, purpose))
                .collect(),
            Service::Scorecard => {
                let judged = self
                    .repositories(facts)
                    .into_iter()
                    .filter(|(name, purpose)| {
                        *purpose == Purpose::Judged && facts.last_commits.is_settled(*name)
                    });
                let names = judged.filter_map(|(name, _)| Some(&facts.readable(name).ok()??.name));
                names
                    .filter(|name| !facts.scorecards.is_settled(*name))
                    .cloned()
                    .map(Question::Scorecard)
                    .collect()
            }
        }
    }

    fn neighbours<'p>(
        &'p self,
        ecosystem: Ecosystem,
        facts: &Facts,
    ) -> impl Iterator<Item = &'p Release> + use<'p> {
        let popular = facts
            .answer(Service::Popular, &facts.popular, &ecosystem)
            .ok()
            .flatten();
        let neighbours = popular.map(|popular| {
            self.neighbours[ecosystem as usize].get_or_init(|| {
                let near = self.releases_in(ecosystem).flat_map(|release| {
                    popular
                        .near(&release.name)
                        .into_iter()
                        .take(NEAR_NAMES_WEIGHED)
                });
                near.map(|name| Release::new(ecosystem, name, LATEST))
                    .collect()
            })
        });
        neighbours.into_iter().flatten()
    }

    fn open_at_depsdev(&self, facts: &Facts) -> BTreeSet<Question> {
        let without_registry = Ecosystem::BOTH
            .into_iter()
            .filter(|ecosystem| !facts.has_registry(*ecosystem));
        let neighbours = without_registry.flat_map(|ecosystem| self.neighbours(ecosystem, facts));
        let mut open = BTreeSet::new();
        for listed in self.releases.iter().chain(neighbours) {
            match facts.resolved(listed) {
                Err(_) if !facts.has_registry(listed.ecosystem) => {
                    open.insert(Question::DefaultVersion(listed.clone()));
                }
                Ok(Some(release)) => {
                    let needs_graph = self.scope == Scope::Checks && self.releases.contains(listed);
                    if needs_graph && !facts.graphs.is_settled(&release) {
                        open.insert(Question::Graph(release.clone()));
                    }
                    if !facts.versions.is_settled(&release) {
                        open.insert(Question::Versions {
                            releases: vec![release],
                            page: None,
                        });
                    }
                }
                _ => {}
            }
        }
        open
    }

    /// The GitHub repositories to ask about, each with the reason.
    fn repositories<'p>(&'p self, facts: &'p Facts) -> HashMap<&'p str, Purpose> {
        let mut names = HashMap::new();
        for subject in &self.subjects {
            let Some(own) = subject
                .repository(facts)
                .ok()
                .flatten()
                .and_then(Link::github)
            else {
                continue;
            };
            names.insert(own, Purpose::Judged);
            for release in &subject.releases {
                let named = facts
                    .document(release)
                    .ok()
                    .flatten()
                    .and_then(|document| document.repository.as_ref());
                let attested = facts
                    .depsdev_version(release)
                    .ok()
                    .flatten()
                    .into_iter()
                    .flat_map(|version| &version.attested_from);
                for other in named.into_iter().chain(attested).filter_map(Link::github) {
                    names.entry(other).or_insert(Purpose::Compared);
                }
            }
        }
        for popular in Ecosystem::BOTH
            .into_iter()
            .flat_map(|it| self.neighbours(it, facts))
        {
            let document = facts.document(popular).ok().flatten();
            if let Some(name) = document.and_then(|it| it.repository.as_ref()?.github()) {
                names.entry(name).or_insert(Purpose::Compared);
            }
        }
        names
    }
}

fn open_by_rest(facts: &Facts, name: &str, purpose: Purpose) -> Vec<Question> {
    let is_judged = purpose == Purpose::Judged;
    if !facts.repositories.is_settled(name) {
        return Vec::from_iter(
            facts
                .left_to_rest
                .contains(name)
                .then(|| Question::Repository(name.into())),
        );
    }
    match facts.readable(name) {
        Err(_) if is_judged => vec![Question::LastCommit(name.into())],
        Ok(Some(_)) if is_judged => {
            let release =
                (!facts.last_releases.is_settled(name)).then(|| Question::LastRelease(name.into()));
            release
                .into_iter()
                .chain((!facts.readmes.is_settled(name)).then(|| Question::Readme(name.into())))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Joins batches of one into full ones. A last, short batch is held back while `more_may_come`.
pub fn in_batches(questions: Vec<Question>, more_may_come: bool) -> Vec<(Question, Vec<Question>)> {
    let mut joined = Vec::new();
    let mut filling = None::<(Question, Vec<Question>)>;
    for question in questions {
        let size = match question {
            Question::Repositories(_) => Question::REPOSITORIES_A_BATCH,
            Question::Versions { .. } => Question::VERSIONS_A_BATCH,
            Question::Vulnerabilities(_) => Question::VULNERABILITIES_A_BATCH,
            _ => {
                joined.push((question.clone(), vec![question]));
                continue;
            }
        };
        match (filling.as_mut().map(|(batch, _)| batch), question.clone()) {
            (Some(Question::Repositories(all)), Question::Repositories(one)) => all.extend(one),
            (
                Some(Question::Versions { releases: all, .. }),
                Question::Versions { releases: one, .. },
            ) => all.extend(one),
            (Some(Question::Vulnerabilities(all)), Question::Vulnerabilities(one)) => {
                all.extend(one)
            }
            (_, first) => filling = Some((first, Vec::new())),
        }
        if let Some((_, parts)) = &mut filling {
            parts.push(question);
        }
        joined.extend(filling.take_if(|(_, parts)| parts.len() == size));
    }
    joined.extend(filling.filter(|_| !more_may_come));
    joined
}
