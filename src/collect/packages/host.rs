//! The pace of one registry's downloads, and what is known of its health.

use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::model::reply::Reply;
use crate::model::sent::Stage;
use crate::net::{Agent, Retries, RetryPolicy};
use crate::process::progress;

/// So many requests that fail with no success between speak for the whole host.
const FAILURES_OF_AN_OUTAGE: usize = 8;

pub struct Host {
    pub agent: Agent,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    paused_until: Option<Instant>,
    failures: usize,
    outage: Option<Retries>,
    given_up: Option<String>,
}

impl Host {
    /// A mirror that the user chose serves its own archives. Any other URL is a stranger's, and passes the guard.
    pub fn new(mirror: Option<&Url>, rate: f64) -> Self {
        let mut agent = Agent::new(Stage::Packages).paced(rate, super::AT_ONCE);
        if let Some(url) = mirror {
            agent = agent.trusting(url);
        }
        Self {
            agent,
            health: Mutex::default(),
        }
    }

    pub fn paused_until(&self) -> Option<Instant> {
        self.health.lock().paused_until
    }

    pub fn is_in_an_outage(&self) -> bool {
        self.health.lock().outage.is_some()
    }

    /// Why nothing more is asked of it.
    pub fn given_up(&self) -> Option<String> {
        self.health.lock().given_up.clone()
    }

    /// Makes every download wait as the host asks, or backs off while it answers nothing.
    pub fn note_failure(&self, reply: &Reply) {
        let mut health = self.health.lock();
        let now = Instant::now();
        health.failures += 1;
        let is_an_outage = health.failures >= FAILURES_OF_AN_OUTAGE || reply.asks_to_wait();
        if !is_an_outage || health.paused_until > Some(now) || health.given_up.is_some() {
            return;
        }
        let outage = health.outage.get_or_insert(RetryPolicy::OUTAGE.begin());
        if let Some(wait) = outage.after_failure(reply.retry_after()) {
            health.paused_until = Some(now + wait);
            return;
        }
        let why = format!("packages could not be downloaded: {}", reply.trouble());
        progress::warn(format!("{why}. The next run tries again."));
        health.given_up = Some(why);
    }

    pub fn note_answer(&self) {
        let mut health = self.health.lock();
        health.failures = 0;
        health.outage = None;
    }
}
