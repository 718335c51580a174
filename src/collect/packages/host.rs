//! The pace of one registry's downloads, and what is known of its health.

use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::model::reply::Reply;
use crate::model::sent::Stage;
use crate::net::{Agent, Availability, GivenUp, Retries, RetryPolicy};

/// This many failed requests in a row mean that the whole host is down.
const FAILURES_OF_AN_OUTAGE: usize = 8;

pub struct Host {
    pub agent: Agent,
    pub availability: Availability,
    streak: Mutex<Streak>,
}

/// The failures since the last answer.
#[derive(Default)]
struct Streak {
    failures: usize,
    outage: Option<Retries>,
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
            availability: Availability::default(),
            streak: Mutex::default(),
        }
    }

    pub fn is_in_an_outage(&self) -> bool {
        self.streak.lock().outage.is_some()
    }

    /// Makes every download wait as the host asks, or backs off while it answers nothing.
    pub fn note_failure(&self, reply: &Reply) {
        let mut streak = self.streak.lock();
        streak.failures += 1;
        let is_an_outage = streak.failures >= FAILURES_OF_AN_OUTAGE || reply.asks_to_wait();
        if !is_an_outage || !self.availability.is_open() {
            return;
        }
        let outage = streak.outage.get_or_insert(RetryPolicy::OUTAGE.begin());
        if let Some(wait) = outage.after_failure(reply.retry_after()) {
            return self.availability.pause_until(Instant::now() + wait);
        }
        let why = format!("packages could not be downloaded: {}", reply.trouble());
        let warning = format!("{why}. The next run tries again.");
        self.availability.give_up(
            GivenUp {
                why,
                is_transient: true,
            },
            &warning,
        );
    }

    pub fn note_answer(&self) {
        *self.streak.lock() = Streak::default();
    }
}
