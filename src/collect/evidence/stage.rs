//! The evidence stage: every service works through its open questions at its own pace, beside the others.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future;
use parking_lot::Mutex;
use strum::VariantArray;
use url::Url;

use super::answers::Answers;
use super::client::{BaseUrl, Client};
use super::plan::{Plan, in_batches};
use super::worker::Worker;
use super::{ListSource, Settings};
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::release::Ecosystem;
use crate::model::sent::Stage;
use crate::net::{Net, RetryPolicy};
use crate::parse::evidence::answers::LEAVE_READMES;
use crate::parse::evidence::facts::Facts;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress::Meter;
use crate::store::{Census, Log};

/// An idle service waits this many times as long as its last search for open questions took, and then searches again.
const IDLE_FACTOR: u32 = 200;
const SHORTEST_IDLE: Duration = Duration::from_millis(20);
const LONGEST_IDLE: Duration = Duration::from_secs(3);
const BEFORE_THE_LAST_PASS: Duration = Duration::from_secs(1);

impl Settings {
    /// The package registry to ask.
    pub fn registry(&self, ecosystem: Ecosystem, catalog: &Catalog) -> Option<BaseUrl> {
        let chosen = if ecosystem == Ecosystem::Npm {
            &self.npm
        } else {
            &self.pypi
        };
        if let Some(url) = chosen {
            return Some(BaseUrl::ChosenByUser(url.clone()));
        }
        let commonest = catalog.package_registries.public(ecosystem)?;
        Url::parse(commonest.trim_end_matches("/simple"))
            .ok()
            .map(BaseUrl::FromListings)
    }

    pub fn base_url(&self, service: Service, catalog: &Catalog) -> Option<BaseUrl> {
        let chosen = match service {
            Service::Popular | Service::RdapBootstrap | Service::Rdap => return None,
            Service::Npm => return self.registry(Ecosystem::Npm, catalog),
            Service::Pypi => return self.registry(Ecosystem::Pypi, catalog),
            Service::Depsdev => &self.depsdev,
            Service::Osv => &self.osv,
            Service::Github | Service::GithubRest => &self.github,
            Service::Scorecard => &self.scorecard,
        };
        Some(BaseUrl::ChosenByUser(chosen.clone()))
    }

    pub(super) fn popular_list(&self, ecosystem: Ecosystem) -> &ListSource {
        if ecosystem == Ecosystem::Npm {
            &self.popular_npm
        } else {
            &self.popular_pypi
        }
    }
}

/// A service's client. For a list of popular names, `only` is the one question that the client may ask.
struct ServiceClient {
    client: Client,
    only: Option<Question>,
}

/// One pass through all the open questions.
struct Pass<'p> {
    answers: &'p Answers<'p>,
    plan: &'p Plan,
    policy: RetryPolicy,
    /// The service of each client that is still at work.
    working: Mutex<Vec<Service>>,
}

/// Asks every open question. Returns a sentence for each service that was given up for a temporary reason.
pub async fn collect(
    net: &Arc<Net>,
    census: &Census,
    log: &Log,
    catalog: &Catalog,
    settings: &Settings,
) -> Result<Vec<String>> {
    let plan = Plan::new(catalog, settings.scope);
    let mut facts = Facts::load(census, LEAVE_READMES)?;
    let is_first_run = !facts.has_begun();
    let registries = Ecosystem::BOTH
        .into_iter()
        .filter(|it| settings.registry(*it, catalog).is_some())
        .collect();
    let begun = EvidenceRecord::Begun { registries };
    facts.fold(&begun, LEAVE_READMES);
    let meter = Meter::new("evidence");
    let answers = Answers::new(net, log, facts, &meter);
    let has_open = |service: Service| !plan.open(service, &answers.facts.lock()).is_empty();
    if !is_first_run && !Service::VARIANTS.iter().copied().any(has_open) {
        return Ok(Vec::new());
    }
    net.keep(log, &begun);

    let askers = askers(net, settings, catalog, &plan, &answers);
    let pass = |policy| Pass {
        answers: &answers,
        plan: &plan,
        policy,
        working: Mutex::new(askers.iter().map(|asker| asker.client.service).collect()),
    };
    pass(RetryPolicy::QUESTION).run(&askers).await;
    if askers
        .iter()
        .any(|asker| asker.client.is_asking() && has_open(asker.client.service))
    {
        net.stop
            .unless(tokio::time::sleep(BEFORE_THE_LAST_PASS))
            .await;
        for worker in pass(RetryPolicy::QUESTION.with_repeats(0))
            .run(&askers)
            .await
        {
            worker.finish();
        }
    }

    let mut outages = Vec::new();
    for client in askers.iter().map(|asker| &asker.client) {
        let Some(given_up) = client.given_up() else {
            continue;
        };
        if given_up.is_transient && has_open(client.service) {
            outages.push(format!(
                "{} could not be asked: {}",
                client.service, given_up.why
            ));
        }
        answers.keep_record(&EvidenceRecord::GaveUp {
            service: client.service,
            why: given_up.why,
        });
    }
    Ok(outages)
}

/// A list of popular names that was given as a file needs no client, and is kept at once.
fn askers(
    net: &Arc<Net>,
    settings: &Settings,
    catalog: &Catalog,
    plan: &Plan,
    answers: &Answers,
) -> Vec<ServiceClient> {
    let mut askers = Vec::new();
    let open_lists = plan.open(Service::Popular, &answers.facts.lock());
    for ecosystem in Ecosystem::BOTH
        .into_iter()
        .filter(|it| open_lists.contains(&Question::Popular(*it)))
    {
        let question = Question::Popular(ecosystem);
        match settings.popular_list(ecosystem) {
            ListSource::At(url) => {
                let client = Client::new(
                    net,
                    Stage::Evidence,
                    settings,
                    Service::Popular,
                    BaseUrl::ChosenByUser(url.clone()),
                );
                askers.push(ServiceClient {
                    client,
                    only: Some(question),
                });
            }
            ListSource::Given(text) => answers.keep_given(&question, text),
        }
    }
    for &service in Service::VARIANTS {
        if let Some(base) = settings.base_url(service, catalog) {
            askers.push(ServiceClient {
                client: Client::new(net, Stage::Evidence, settings, service, base),
                only: None,
            });
        }
    }
    askers
}

impl<'p> Pass<'p> {
    async fn run(self, askers: &'p [ServiceClient]) -> Vec<Worker<'p>> {
        future::join_all(askers.iter().map(|asker| self.drain(asker))).await
    }

    /// Asks until nothing is open and the services that it waits for are done. A pass starts each question once.
    async fn drain(&self, asker: &'p ServiceClient) -> Worker<'p> {
        let service = asker.client.service;
        let mut worker = Worker::new(&asker.client, self.answers, self.policy);
        let hasher = RandomState::new();
        let mut taken_up = HashSet::new();
        while asker.client.is_asking() {
            let mut news = self.answers.news.subscribe();
            let more_may_come = self
                .working
                .lock()
                .iter()
                .any(|other| service.follows(*other));
            let looking = Instant::now();
            let mut open = self.plan.open(service, &self.answers.facts.lock());
            open.retain(|question| !taken_up.contains(&hasher.hash_one(question)));
            open.retain(|question| asker.only.as_ref().is_none_or(|only| only == question));
            let mut batches = Vec::new();
            for (batch, parts) in in_batches(open.into_iter().collect(), more_may_come) {
                taken_up.extend(parts.iter().map(|part| hasher.hash_one(part)));
                batches.push(batch);
            }
            if batches.is_empty() && !more_may_come {
                break;
            }
            let look_again = tokio::time::sleep(
                (looking.elapsed() * IDLE_FACTOR).clamp(SHORTEST_IDLE, LONGEST_IDLE),
            );
            worker.ask_all(batches).await;
            if more_may_come {
                self.answers
                    .net
                    .stop
                    .unless(future::join(look_again, news.changed()))
                    .await;
            }
        }
        let mut working = self.working.lock();
        if let Some(position) = working.iter().position(|other| *other == service) {
            working.remove(position);
        }
        self.answers.news.send_replace(());
        worker
    }
}
