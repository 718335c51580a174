//! Whether a service may be asked now, later, or no more in this run.

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::process::progress;
use crate::process::stop::Stop;

/// Why a service is asked no more in this run.
#[derive(Clone)]
pub struct GivenUp {
    pub why: String,
    /// Whether running again may help, with nothing changed.
    pub is_transient: bool,
}

/// All requests to one service share this, so that a pause holds back every one of them.
#[derive(Default)]
pub struct Availability {
    paused_until: Mutex<Option<Instant>>,
    given_up: Mutex<Option<GivenUp>>,
}

impl Availability {
    /// Makes the state of a service that cannot be asked at all.
    pub fn never(given_up: GivenUp) -> Self {
        Self {
            given_up: Mutex::new(Some(given_up)),
            ..Self::default()
        }
    }

    pub fn given_up(&self) -> Option<GivenUp> {
        self.given_up.lock().clone()
    }

    /// Whether it is neither paused nor given up.
    pub fn is_open(&self) -> bool {
        self.given_up().is_none() && *self.paused_until.lock() <= Some(Instant::now())
    }

    pub fn pause_until(&self, end: Instant) {
        let mut paused_until = self.paused_until.lock();
        *paused_until = paused_until.max(Some(end));
    }

    /// Keeps the first reason, and shows its `warning`.
    pub fn give_up(&self, given_up: GivenUp, warning: &str) {
        self.given_up.lock().get_or_insert_with(|| {
            progress::warn(warning);
            given_up
        });
    }

    /// Waits for `not_before` and for the end of any pause. Returns false if the service is given up, or the run stops.
    pub async fn wait_for_turn(&self, not_before: Instant, stop: &Stop) -> bool {
        while self.given_up().is_none() && !stop.is_requested() {
            let turn = self
                .paused_until
                .lock()
                .unwrap_or(not_before)
                .max(not_before);
            if turn <= Instant::now() {
                return true;
            }
            stop.unless(sleep_until(turn)).await;
        }
        false
    }
}
