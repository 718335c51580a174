//! Deciding which endpoint starts next, so that the busiest site never idles and never holds up another.
//!
//! A site has only a few endpoints at a time that are still waiting to send their first request. Its rate therefore
//! limits its share of `--concurrency`. Whenever there is room, the site with the longest queue goes next.

use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{Endpoint, Prober};
use crate::model::attempt::Attempt;
use crate::model::sent::Stage;
use crate::model::site::Hosting;
use crate::net::{Agent, Net, Signal, Visit, most_in_flight};
use crate::process::progress::Meter;

const STARTING_A_SITE: usize = 3;
const STARTING_A_PLATFORM: usize = 24;
/// Parked endpoints do not count towards `--concurrency`, but each may hold a reply in memory. So the endpoints under
/// way, parked or not, are limited to this many times `--concurrency`.
const UNDER_WAY_FACTOR: usize = 4;

enum Event {
    Listed(Endpoint),
    AllListed,
    Signalled(usize, Signal),
    /// A task has ended. The endpoint is given if trouble of ours spoiled the attempt, so that it is probed again.
    Ended(usize, Option<Endpoint>),
}

/// Hands endpoints to the scheduler. Dropping it says that there are no more.
pub struct Queue(UnboundedSender<Event>);

impl Queue {
    pub fn push(&self, endpoint: Endpoint) {
        let _ = self.0.send(Event::Listed(endpoint));
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let _ = self.0.send(Event::AllListed);
    }
}

#[derive(Default)]
struct Site {
    waiting: VecDeque<Endpoint>,
    /// The index of its platform, if it is a tenant.
    platform: Option<usize>,
    under_way: usize,
    starting: usize,
}

#[derive(Default)]
struct Platform {
    starting: usize,
    /// Tenants that were ready when the platform was full.
    held_back: BinaryHeap<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Task {
    site: usize,
    is_starting: bool,
    is_parked: bool,
}

/// The bookkeeping alone, with no network in it.
#[derive(Default)]
struct Dispatcher {
    concurrency: usize,
    under_way_a_site: usize,
    site_indexes: HashMap<String, usize>,
    platform_indexes: HashMap<String, usize>,
    sites: Vec<Site>,
    platforms: Vec<Platform>,
    /// Queue length and site. Entries may be stale, and are checked when they come up.
    ready: BinaryHeap<(usize, usize)>,
    tasks: HashMap<usize, Task>,
    started: usize,
    running: usize,
}

fn index_of<T: Default>(
    name: String,
    indexes: &mut HashMap<String, usize>,
    all: &mut Vec<T>,
) -> usize {
    *indexes.entry(name).or_insert_with(|| {
        all.push(T::default());
        all.len() - 1
    })
}

impl Dispatcher {
    fn add(&mut self, endpoint: Endpoint) {
        let hosting = Hosting::of_listed(&endpoint.url);
        let name = hosting
            .as_ref()
            .map(|hosting| hosting.site.clone())
            .unwrap_or_default();
        let site = index_of(name, &mut self.site_indexes, &mut self.sites);
        if let Some(hosting) = hosting.filter(Hosting::is_tenant) {
            self.sites[site].platform = Some(index_of(
                hosting.platform,
                &mut self.platform_indexes,
                &mut self.platforms,
            ));
        }

        self.sites[site].waiting.push_back(endpoint);
        self.offer(site);
    }

    fn can_start(&self, site: usize) -> bool {
        let site = &self.sites[site];
        !site.waiting.is_empty()
            && site.starting < STARTING_A_SITE
            && site.under_way < self.under_way_a_site
    }

    fn offer(&mut self, site: usize) {
        if self.can_start(site) {
            self.ready.push((self.sites[site].waiting.len(), site));
        }
    }

    fn next(&mut self) -> Option<(usize, Endpoint)> {
        while self.running < self.concurrency
            && self.tasks.len() < self.concurrency * UNDER_WAY_FACTOR
        {
            let entry @ (_, site) = self.ready.pop()?;
            let can_start = self.can_start(site);
            let platform = self.sites[site].platform;
            if let Some(platform) = platform.map(|index| &mut self.platforms[index]) {
                if platform.starting >= STARTING_A_PLATFORM {
                    platform.held_back.extend(can_start.then_some(entry));
                    continue;
                }
                // A tenant that starts wakes the next, until one finds the platform full.
                self.ready.extend(platform.held_back.pop());
            }
            if let Some(endpoint) = self.sites[site].waiting.pop_front_if(|_| can_start) {
                // Most sites have one endpoint, and an emptied queue would keep its memory.
                if self.sites[site].waiting.is_empty() {
                    self.sites[site].waiting.shrink_to_fit();
                }
                self.started += 1;
                self.change(
                    self.started,
                    Some(Task {
                        site,
                        is_starting: true,
                        is_parked: false,
                    }),
                );
                return Some((self.started, endpoint));
            }
        }
        None
    }

    fn signal(&mut self, id: usize, signal: Signal) {
        let changed = self.tasks.get(&id).map(|task| match signal {
            Signal::Admitted => Task {
                is_starting: false,
                ..*task
            },
            Signal::Parked | Signal::Resumed => Task {
                is_parked: signal == Signal::Parked,
                ..*task
            },
        });
        self.change(id, changed);
    }

    /// Replaces the state of a task, or ends it, and keeps every count in step.
    fn change(&mut self, id: usize, new: Option<Task>) {
        let old = self.tasks.remove(&id);
        self.tasks.extend(new.map(|task| (id, task)));
        let Some(index) = old.or(new).map(|task| task.site) else {
            return;
        };
        let adjust = |count: &mut usize, counts: fn(Task) -> bool| {
            if new.is_some_and(counts) {
                *count += 1;
            }
            if old.is_some_and(counts) {
                *count -= 1;
            }
        };
        let site = &mut self.sites[index];
        adjust(&mut self.running, |task| !task.is_parked);
        // A tenant that has told us to wait must not keep its neighbours from starting.
        adjust(&mut site.under_way, |task| !task.is_parked);
        adjust(&mut site.starting, |task| task.is_starting);
        if let Some(platform) = site.platform.map(|index| &mut self.platforms[index]) {
            adjust(&mut platform.starting, |task| {
                task.is_starting && !task.is_parked
            });
            self.ready.extend(platform.held_back.pop());
        }
        self.offer(index);
    }
}

pub struct Scheduler {
    dispatcher: Dispatcher,
    events: UnboundedReceiver<Event>,
    sender: UnboundedSender<Event>,
}

impl Scheduler {
    pub fn new(concurrency: usize, rate: f64) -> (Queue, Self) {
        let (sender, events) = unbounded_channel();
        let dispatcher = Dispatcher {
            concurrency,
            under_way_a_site: 2 * most_in_flight(rate),
            ..Dispatcher::default()
        };
        (
            Queue(sender.clone()),
            Self {
                dispatcher,
                events,
                sender,
            },
        )
    }

    /// Probes all that is queued, or until a stop, and hands each finished attempt to `keep`.
    pub async fn run(
        mut self,
        net: Arc<Net>,
        prober: Prober,
        keep: impl Fn(&Attempt) + Send + Sync + 'static,
    ) {
        let shared = Arc::new((prober, keep));
        let meter = Meter::new("endpoints");
        let mut is_listing = true;
        while is_listing || !self.dispatcher.tasks.is_empty() {
            match self.events.recv().await {
                Some(Event::Listed(endpoint)) => {
                    meter.expect(1);
                    self.dispatcher.add(endpoint);
                }
                Some(Event::Signalled(id, signal)) => self.dispatcher.signal(id, signal),
                Some(Event::Ended(id, again)) => {
                    self.dispatcher.change(id, None);
                    again.map_or_else(
                        || meter.advance(1),
                        |endpoint| self.dispatcher.add(endpoint),
                    );
                }
                Some(Event::AllListed) | None => is_listing = false,
            }
            while !net.stop.is_requested()
                && let Some((id, endpoint)) = self.dispatcher.next()
            {
                let shared = shared.clone();
                let sender = self.sender.clone();
                let watcher = move |signal| drop(sender.send(Event::Signalled(id, signal)));
                let mut visit = Visit::new(&net, Agent::new(Stage::Probe)).watched(watcher);
                let mut ending = TaskGuard {
                    id,
                    again: None,
                    sender: self.sender.clone(),
                };
                tokio::spawn(async move {
                    let (prober, keep) = &*shared;
                    let attempt = prober.probe(&mut visit, &endpoint).await;
                    if visit.is_disturbed {
                        ending.ask_again(endpoint)
                    } else {
                        keep(&attempt)
                    }
                });
            }
        }
    }
}

/// Reports the end of a task however it ends, so that not even a panic can hang the crawl.
struct TaskGuard {
    id: usize,
    again: Option<Endpoint>,
    sender: UnboundedSender<Event>,
}

impl TaskGuard {
    fn ask_again(&mut self, endpoint: Endpoint) {
        self.again = Some(endpoint);
    }
}

impl Drop for TaskGuard {
    fn drop(&mut self) {
        let _ = self.sender.send(Event::Ended(self.id, self.again.take()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dispatcher(concurrency: usize, hosts: impl Iterator<Item = String>) -> Dispatcher {
        let mut dispatcher = Dispatcher {
            concurrency,
            under_way_a_site: 8,
            ..Dispatcher::default()
        };
        hosts.for_each(|host| {
            dispatcher.add(Endpoint {
                url: format!("https://{host}"),
                declared_sse: false,
            })
        });
        dispatcher
    }

    fn start_all(dispatcher: &mut Dispatcher) -> Vec<(usize, String)> {
        std::iter::from_fn(|| dispatcher.next())
            .map(|(id, endpoint)| (id, endpoint.url))
            .collect()
    }

    #[test]
    fn a_gateway_goes_first_and_leaves_room_for_the_rest() {
        let singles = (0..50).map(|n| format!("single{n}.test"));
        let mut dispatcher = dispatcher(
            10,
            singles.chain((0..2000).map(|n| format!("gateway.test/{n}"))),
        );
        let started = start_all(&mut dispatcher);
        assert_eq!(started.len(), 10);
        assert!(
            started
                .iter()
                .enumerate()
                .all(|(n, (_, url))| url.contains("gateway") == (n < STARTING_A_SITE))
        );
        dispatcher.signal(started[0].0, Signal::Parked);
        assert!(start_all(&mut dispatcher)[0].1.contains("single"));
    }

    #[test]
    fn a_platforms_tenants_leave_room_too_and_all_get_their_turn() {
        let mut dispatcher = dispatcher(
            100,
            std::iter::once("own.test".into()).chain((0..500).map(|n| format!("t{n}.workers.dev"))),
        );
        let mut under_way = start_all(&mut dispatcher);
        assert_eq!(under_way.len(), STARTING_A_PLATFORM + 1);
        while let Some((id, _)) = under_way.pop() {
            dispatcher.change(id, None);
            under_way.extend(start_all(&mut dispatcher));
        }
        assert_eq!(dispatcher.started, 501);
    }
}
