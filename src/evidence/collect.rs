//! The evidence stage: every service works through its open questions at its own pace, beside the others.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;
use futures::{StreamExt, future, stream};
use parking_lot::Mutex;
use strum::VariantArray;
use url::Url;

use super::client::Client;
use super::facts::{Facts, Folded};
use super::plan::{Plan, in_batches};
use super::question::{Question, Record};
use super::{Ecosystem, PopularList, Service, Settings};
use crate::net::{Body, Net, Reply};
use crate::progress::Meter;
use crate::registry::Catalog;
use crate::store::{Census, Log};
use crate::text::fingerprint;

const PAGES_A_QUESTION: usize = 100;
/// A service with nothing to do looks again after this many times as long as looking took.
const IDLE_FACTOR: u32 = 200;
const SHORTEST_IDLE: Duration = Duration::from_millis(20);

impl Settings {
    /// The package registry to ask, and whether the user chose it.
    pub fn registry(&self, ecosystem: Ecosystem, catalog: &Catalog) -> Option<(Url, bool)> {
        let chosen = if ecosystem == Ecosystem::Npm { &self.npm } else { &self.pypi };
        let commonest =
            || Url::parse(catalog.commonest_base_url(&ecosystem.to_string())?.trim_end_matches("/simple")).ok();
        chosen.clone().map(|url| (url, true)).or_else(|| Some((commonest()?, false)))
    }
}

struct Stage<'s> {
    net: &'s Arc<Net>,
    log: &'s Log,
    plan: Plan,
    facts: Mutex<Facts>,
    finished: Mutex<HashSet<Service>>,
    meter: Meter,
}

/// Asks everything that has no answer yet, which includes what failed in an earlier run.
pub async fn collect(net: &Arc<Net>, census: &Census, log: &Log, catalog: &Catalog, settings: &Settings) -> Result<()> {
    let facts = Mutex::new(Facts::load(census, None)?);
    let stage =
        Stage { net, log, plan: Plan::new(catalog), facts, finished: Mutex::default(), meter: Meter::new("evidence") };
    let registries =
        Ecosystem::BOTH.into_iter().filter(|ecosystem| settings.registry(*ecosystem, catalog).is_some()).collect();
    let begun = Record::Begun { registries };
    let has_work = {
        let mut facts = stage.facts.lock();
        let is_first = !facts.has_begun();
        facts.fold(&begun, None);
        is_first || Service::VARIANTS.iter().any(|service| !stage.plan.open(*service, &facts).is_empty())
    };
    if has_work {
        net.keep(log, &begun);
        future::join_all(Service::VARIANTS.iter().map(|service| stage.work(*service, catalog, settings))).await;
    }
    log.sync()
}

impl Stage<'_> {
    async fn work(&self, service: Service, catalog: &Catalog, settings: &Settings) {
        let base = match service {
            Service::Popular => {
                self.read_popular_lists(settings).await;
                None
            }
            Service::Npm => settings.registry(Ecosystem::Npm, catalog),
            Service::Pypi => settings.registry(Ecosystem::Pypi, catalog),
            Service::Depsdev => Some((settings.depsdev.clone(), true)),
            Service::Osv => Some((settings.osv.clone(), true)),
            Service::Github | Service::GithubRest => Some((settings.github.clone(), true)),
            Service::Scorecard => Some((settings.scorecard.clone(), true)),
        };
        if let Some((base, is_chosen_by_user)) = base {
            let client = Client::new(self.net, settings, service, base, is_chosen_by_user);
            self.drain(&client).await;
            if let Some(why) = client.gave_up() {
                self.keep(&Record::GaveUp { service, why });
            }
        }
        self.finished.lock().insert(service);
    }

    async fn read_popular_lists(&self, settings: &Settings) {
        let open = self.plan.open(Service::Popular, &self.facts.lock());
        for question in open {
            match if question == Question::Popular(Ecosystem::Npm) {
                &settings.popular_npm
            } else {
                &settings.popular_pypi
            } {
                PopularList::At(url) => {
                    self.settle(&Client::new(self.net, settings, Service::Popular, url.clone(), true), question).await
                }
                PopularList::Given(text) => {
                    let reply = Reply { status: Some(200), body: Body::Text(text.clone()), ..Reply::default() };
                    self.keep(&Record::Asked { time: Utc::now(), question, reply });
                }
            }
        }
    }

    /// Asks until nothing is open and the services that it follows have finished. Each thing is tried once a run.
    async fn drain(&self, client: &Client) {
        let name_of = |question: &Question| fingerprint([format!("{question:?}")]);
        let mut tried = HashSet::new();
        while client.gave_up().is_none() && !self.net.stop.is_requested() {
            let more_may_come = !client.service.follows().iter().all(|before| self.finished.lock().contains(before));
            let looking = Instant::now();
            let open = self.plan.open(client.service, &self.facts.lock());
            let mut batches = Vec::new();
            for (batch, parts) in
                in_batches(open.into_iter().filter(|it| !tried.contains(&name_of(it))).collect(), more_may_come)
            {
                tried.extend(parts.iter().map(name_of));
                batches.push(batch);
            }
            if batches.is_empty() && !more_may_come {
                return;
            }
            let look_again =
                tokio::time::sleep((looking.elapsed() * IDLE_FACTOR).clamp(SHORTEST_IDLE, Duration::from_secs(3)));
            self.meter.expect(batches.len());
            stream::iter(batches).for_each_concurrent(client.in_flight, |batch| self.settle(client, batch)).await;
            if more_may_come {
                self.net.stop.unless(look_again).await;
            }
        }
    }

    /// Asks one question, with its further pages, and in halves where it fails as a whole.
    async fn settle(&self, client: &Client, question: Question) {
        let (mut open, mut pages) = (vec![question], 0);
        while let Some(question) = open.pop() {
            let Some(reply) = client.ask(&question).await else { return };
            let (trouble, halves) = (reply.trouble(), question.halves());
            // Halving helps only with what a batch's size or one of its items can cause.
            let may_be_its_items =
                client.service == Service::Github || reply.status == Some(400) || reply.cause().is_some();
            let folded = self.keep(&Record::Asked { time: Utc::now(), question, reply });
            client.note((folded == Folded::Failed).then_some(trouble));
            match folded {
                Folded::NextPage(next) if pages < PAGES_A_QUESTION => {
                    pages += 1;
                    open.push(next);
                }
                Folded::Failed if may_be_its_items => open.extend(halves.into_iter().flatten().rev()),
                _ => {}
            }
        }
        self.meter.advance(1);
    }

    fn keep(&self, record: &Record) -> Folded {
        self.net.keep(self.log, record);
        self.facts.lock().fold(record, None)
    }
}
