//! Feeds the scheduler with each endpoint that still needs probing, while the registry is being paged.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::reach::{self, Reach};
use super::{Endpoint, Prober, Queue, Scheduler};
use crate::collect::{AnsweredUrls, Probing};
use crate::model::attempt::Attempt;
use crate::model::listing::{Listing, Remote};
use crate::net::Net;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress;
use crate::series::{Damaged, Series};
use crate::store::{Census, LockedCensus, Log, Raw};

pub struct Crawl {
    /// The URLs that have a stored attempt, and need no other.
    done: Arc<Mutex<HashMap<String, Reach>>>,
    /// The sites that answered last month.
    answered_before: HashSet<String>,
    queued: HashSet<String>,
    /// URLs that have told us to wait. They go last, so that their site's other URLs are asked before it pauses.
    refused: HashSet<String>,
    deferred: Vec<Endpoint>,
    queue: Option<Queue>,
    scheduler: Option<JoinHandle<()>>,
}

impl Crawl {
    /// Without `probing`, it only counts what is missing.
    pub fn resume(
        net: &Arc<Net>,
        locked: &LockedCensus,
        log: &Arc<Log>,
        probing: Option<Probing>,
        answered_urls: AnsweredUrls,
    ) -> Result<Self> {
        let mut done = HashMap::new();
        let mut refused = HashSet::new();
        locked
            .census
            .read(Raw::Probes)?
            .for_each(|_, attempt: Attempt| {
                if attempt
                    .exchanges
                    .iter()
                    .any(|exchange| exchange.reply.asks_to_wait())
                {
                    refused.insert(attempt.url.clone());
                }
                if attempt
                    .deciding()
                    .is_some_and(|it| it.greeting().is_some() || it.demands_credentials())
                {
                    net.recall_witness(&attempt.url);
                }
                let retry = probing.as_ref().and_then(|probing| probing.retry.as_ref());
                if retry.is_some_and(|is_retried| is_retried(&attempt)) {
                    done.remove(&attempt.url);
                } else {
                    done.insert(attempt.url.clone(), Reach::of(&attempt));
                }
                Ok(())
            })?;
        let answered_before = sites_of_last_month(&locked.census, answered_urls);
        if probing.is_some() && reach::outage(&done, &answered_before).is_some() {
            done.retain(|_, reach| *reach != Reach::Unreached);
        }
        if !done.is_empty() && probing.is_some() {
            progress::note(format!(
                "Resuming {}: {} endpoints are done.",
                locked.census.path.display(),
                done.len()
            ));
        }
        let done = Arc::new(Mutex::new(done));
        let started = probing.map(|probing| {
            let (queue, scheduler) = Scheduler::new(probing.concurrency, net.settings.rate);
            let keeper = net.clone();
            let log = log.clone();
            let done = done.clone();
            let keep = move |attempt: &Attempt| {
                keeper.keep(&log, attempt);
                done.lock().insert(attempt.url.clone(), Reach::of(attempt));
            };
            (
                queue,
                tokio::spawn(scheduler.run(net.clone(), Prober::new(probing.detect_dual), keep)),
            )
        });
        let (queue, scheduler) = started.unzip();
        Ok(Self {
            done,
            answered_before,
            queued: HashSet::new(),
            refused,
            deferred: Vec::new(),
            queue,
            scheduler,
        })
    }

    fn unprobed(&self, catalog: &Catalog) -> usize {
        let done = self.done.lock();
        let urls = catalog
            .listed()
            .flat_map(|listing| &listing.remotes)
            .map(|remote| &remote.url);
        urls.filter(|url| !done.contains_key(*url))
            .collect::<HashSet<_>>()
            .len()
    }

    pub fn lacks_any(&self, catalog: &Catalog) -> bool {
        !catalog.is_complete || self.unprobed(catalog) > 0
    }

    pub fn start_early(&mut self, listing: &Listing) {
        if !listing.is_deleted() && listing.is_latest != Some(false) {
            listing.remotes.iter().for_each(|remote| self.queue(remote));
        }
    }

    fn queue_all(&mut self, catalog: &Catalog) {
        for remote in catalog.listed().flat_map(|listing| &listing.remotes) {
            self.queue(remote);
        }
    }

    fn queue(&mut self, remote: &Remote) {
        if let Some(queue) = &self.queue
            && !self.done.lock().contains_key(&remote.url)
            && self.queued.insert(remote.url.clone())
        {
            let endpoint = Endpoint {
                url: remote.url.clone(),
                declared_sse: remote.is_sse(),
            };
            if self.refused.contains(&remote.url) {
                self.deferred.push(endpoint);
            } else {
                queue.push(endpoint);
            }
        }
    }

    /// Probes all that is left, and returns how many endpoints have no attempt, and any sign of an outage of ours.
    pub async fn finish(mut self, catalog: &Catalog) -> Result<(usize, Option<String>)> {
        if catalog.is_complete {
            self.queue_all(catalog);
        }
        self.queued = HashSet::new();
        if let Some(queue) = self.queue.take() {
            self.deferred
                .drain(..)
                .for_each(|endpoint| queue.push(endpoint));
        }
        if let Some(scheduler) = self.scheduler.take() {
            scheduler.await.context("the crawl broke off")?;
        }
        let outage = reach::outage(&self.done.lock(), &self.answered_before);
        Ok((self.unprobed(catalog), outage))
    }
}

/// The sites that answered in the last complete month before `census` that can be read.
fn sites_of_last_month(census: &Census, answered_urls: AnsweredUrls) -> HashSet<String> {
    let series = Series::around(census);
    let months = series.months_before(census).into_iter().rev();
    let urls = months
        .filter(|month| month.manifest.complete)
        .find_map(|month| {
            answered_urls(month)
                .inspect_err(|error| Damaged::new(&month.path, error).warn())
                .ok()
        });
    urls.iter()
        .flatten()
        .filter_map(|url| reach::site_of(url))
        .collect()
}
