//! The one policy for asking again: how often, after how long, and until when.

use std::time::Duration;

use tokio::time::Instant;

use crate::model::limits;

const SECOND: Duration = Duration::from_secs(1);
/// Waits double up to this, so that the end of an outage is noticed soon.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    repeats: u32,
    first_wait: Duration,
    /// A longer `Retry-After` is not waited for.
    longest_retry_after: Duration,
    /// No further retry is planned once this much time has passed since the first failure.
    patience: Duration,
}

impl RetryPolicy {
    /// One request to a stranger's server.
    pub const ENDPOINT: Self = Self {
        repeats: limits::REPEATS,
        first_wait: Duration::from_millis(500),
        longest_retry_after: limits::LONGEST_RETRY_AFTER,
        patience: Duration::MAX,
    };
    /// One question to a service that is otherwise answering.
    pub const QUESTION: Self = Self {
        repeats: limits::REPEATS,
        patience: Duration::MAX,
        ..Self::OUTAGE
    };
    /// The registry or a service that answers nothing.
    pub const OUTAGE: Self = Self {
        repeats: u32::MAX,
        first_wait: SECOND,
        longest_retry_after: limits::LONGEST_QUOTA_WAIT,
        patience: limits::OUTAGE_PATIENCE,
    };

    pub const fn with_repeats(self, repeats: u32) -> Self {
        Self { repeats, ..self }
    }

    pub fn begin(self) -> Retries {
        Retries {
            policy: self,
            failures: 0,
            first_failure: None,
        }
    }
}

/// The failures so far of one thing that is being asked.
#[derive(Clone)]
pub struct Retries {
    policy: RetryPolicy,
    failures: u32,
    first_failure: Option<Instant>,
}

impl Retries {
    /// Counts a failure, and returns how long to wait before asking again. `None` when it is time to give up.
    pub fn after_failure(&mut self, retry_after: Option<Duration>) -> Option<Duration> {
        let backoff = self
            .policy
            .first_wait
            .saturating_mul(2u32.saturating_pow(self.failures));
        let retry_after = retry_after.unwrap_or_default();
        let failing_for = self
            .first_failure
            .get_or_insert_with(Instant::now)
            .elapsed();
        self.failures += 1;
        let goes_on = self.failures <= self.policy.repeats
            && failing_for < self.policy.patience
            && retry_after <= self.policy.longest_retry_after;
        goes_on.then_some(retry_after.max(backoff.min(LONGEST_BACKOFF)))
    }

    pub fn failures(&self) -> u32 {
        self.failures
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_outage_is_waited_for_ten_minutes_with_waits_that_double_from_a_second() {
        let mut retries = RetryPolicy::OUTAGE.begin();
        let mut waits = Vec::new();
        while let Some(wait) = retries.after_failure(Some(Duration::ZERO)) {
            waits.push(wait.as_secs());
            tokio::time::sleep(wait).await;
        }
        assert_eq!(waits[..7], [1, 2, 4, 8, 16, 30, 30]);
        assert!((600..630).contains(&waits.iter().sum::<u64>()));
    }
}
