//! What a site's refusals ask of us: a short delay, a pause, a slower pace, or leaving it alone.

use std::time::Duration;

use tokio::time::Instant;

use crate::model::limits;
use crate::model::reply::Reply;

/// One refusal delays the site by no more than this, since a gateway may be enforcing the quota of a single tenant.
const SITE_DELAY: Duration = Duration::from_secs(1);
const MOST_DOUBLINGS: u32 = 8;
const MOST_HALVINGS: u32 = 3;

#[derive(Default)]
pub struct Throttle {
    /// The latest distinct URLs that refused with no success between, each with its `Retry-After`.
    refusing: Vec<(String, Option<Duration>)>,
    pub closed_until: Option<Instant>,
    pub is_given_up: bool,
    pause_began: Option<Instant>,
    paused_until: Option<Instant>,
    paused_in_all: Duration,
    pauses_in_a_row: u32,
    errors_in_a_row: u32,
}

impl Throttle {
    /// Whether no refusal, error or pause is recorded for the site.
    pub fn is_clear(&self) -> bool {
        self.refusing.is_empty() && self.errors_in_a_row == 0 && self.closed_until.is_none()
    }

    /// The number by which the site's pace is divided.
    pub fn slowdown(&self) -> u32 {
        2u32.pow((self.errors_in_a_row / limits::ERRORS_THAT_SLOW).min(MOST_HALVINGS))
    }

    /// Takes note of the head of a reply to a request that was sent at `sent`.
    pub fn observe(&mut self, reply: &Reply, sent: Instant) {
        let is_challenge = reply.is_bot_challenge();
        let is_error = is_challenge || matches!(reply.status, Some(403 | 500..));
        self.errors_in_a_row = if is_error {
            self.errors_in_a_row + 1
        } else {
            0
        };
        // Requests that were in flight when a pause began say nothing new.
        let is_news = self.pause_began.is_none_or(|began| sent > began);
        if reply.asks_to_wait() && !is_challenge {
            self.note_refusal(reply, is_news);
        } else if is_news && !is_error {
            self.refusing.clear();
            self.pauses_in_a_row = 0;
        }
    }

    fn note_refusal(&mut self, reply: &Reply, is_news: bool) {
        let now = Instant::now();
        self.closed_until = self.closed_until.max(Some(now + SITE_DELAY));
        self.refusing.retain(|(url, _)| *url != reply.url);
        self.refusing.push((reply.url.clone(), reply.retry_after()));
        if self.refusing.len() > limits::REFUSING_URLS_THAT_PAUSE {
            self.refusing.remove(0);
        }
        if self.refusing.len() < limits::REFUSING_URLS_THAT_PAUSE {
            return;
        }
        if is_news {
            self.pause_began = Some(now);
            self.pauses_in_a_row += 1;
        }
        self.pause(now);
    }

    /// Pauses the site for the shortest wait that its refusing URLs ask for. Each of them still gets its own wait.
    fn pause(&mut self, now: Instant) {
        let doubled =
            SITE_DELAY * 2u32.pow(self.pauses_in_a_row.saturating_sub(1).min(MOST_DOUBLINGS));
        let waits = self
            .refusing
            .iter()
            .map(|(_, asked)| asked.filter(|it| !it.is_zero()).unwrap_or(doubled));
        let wait = waits.min().unwrap_or(doubled);
        if wait > limits::LONGEST_RETRY_AFTER {
            self.is_given_up = true;
            return;
        }
        let counted_until = self.paused_until.unwrap_or(now).max(now);
        self.paused_in_all += (now + wait).saturating_duration_since(counted_until);
        self.paused_until = Some(counted_until.max(now + wait));
        self.closed_until = self.closed_until.max(self.paused_until);
        self.is_given_up |= self.paused_in_all > limits::LONGEST_TOTAL_PAUSE;
    }
}
