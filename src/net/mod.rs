//! The only module that reaches the network. It owns the address guard, redirects, pacing, deadlines and size limits.

mod agent;
mod availability;
mod body;
mod connections;
mod cookies;
mod dns;
mod failure;
mod gate;
pub mod guard;
mod health;
mod memory;
mod opt_out;
mod redirect;
mod request;
mod retry;
mod target;
mod throttle;
mod tls;
mod visit;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use rustls::pki_types::CertificateDer;
use serde::Serialize;
use url::Url;

pub use self::agent::Agent;
pub use self::availability::{Availability, GivenUp};
pub use self::body::BodyStream;
pub use self::dns::FixedHosts;
pub use self::gate::most_in_flight;
pub use self::opt_out::{OptOut, OptedOutUrls};
pub use self::request::{Request, WantedBody};
pub use self::retry::{Retries, RetryPolicy};
pub use self::visit::{Signal, Visit};
use crate::process::stop::Stop;
use crate::store::Log;

#[derive(Clone)]
pub struct Settings {
    pub rate: f64,
    pub timeout: Duration,
    pub contact: Option<String>,
    pub allow_net: Vec<ipnet::IpNet>,
    pub extra_roots: Vec<CertificateDer<'static>>,
    pub proxy: Option<Url>,
    pub opt_out: OptOut,
    /// Stands in for DNS, so that the demo and the tests cannot leave loopback.
    pub fixed_hosts: Option<FixedHosts>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rate: 5.0,
            timeout: Duration::from_secs(15),
            contact: None,
            allow_net: Vec::new(),
            extra_roots: Vec::new(),
            proxy: None,
            opt_out: OptOut::default(),
            fixed_hosts: None,
        }
    }
}

pub struct Net {
    pub settings: Settings,
    pub stop: Stop,
    connections: connections::Connections,
    gates: gate::Gates,
    health: health::Health,
    memory: memory::Budget,
    opted_out_urls: OnceLock<OptedOutUrls>,
    requests: Option<Arc<Log>>,
}

impl Net {
    pub fn new(settings: Settings, requests: Option<Arc<Log>>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            connections: connections::Connections::new(&settings)?,
            gates: gate::Gates::new(settings.rate),
            health: health::Health::default(),
            memory: memory::Budget::default(),
            opted_out_urls: OnceLock::new(),
            stop: Stop::default(),
            settings,
            requests,
        }))
    }

    /// Sets the URLs that opted out. Call it once the whole registry is known, and before any endpoint is contacted.
    pub fn leave_alone(&self, urls: OptedOutUrls) {
        self.opted_out_urls.get_or_init(|| urls);
    }

    pub fn has_opted_out(&self, url: &Url) -> bool {
        self.settings.opt_out.covers_url(url)
            || self
                .opted_out_urls
                .get()
                .is_some_and(|urls| urls.contains(url))
    }

    /// Adds a host that answered before this census was resumed, as a witness for telling whether our network is down.
    pub fn recall_witness(&self, url: &str) {
        if let Some(url) = Url::parse(url).ok().filter(|url| !self.has_opted_out(url)) {
            self.health.add_witness(target::Target::of(&url));
        }
    }

    /// Whether DNS has such a name. `None` when it gives no answer.
    pub async fn dns_knows(&self, name: &str) -> Option<bool> {
        self.connections.resolver.knows(name).await
    }

    /// Appends to a log of `raw/`. When that fails, all work stops: nothing may be asked that cannot be kept.
    pub fn keep(&self, log: &Log, record: &impl Serialize) {
        if let Err(error) = log.append(record) {
            self.stop.request(format!("{error:#}"));
        }
    }
}
