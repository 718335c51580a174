//! Politeness towards one site: even pacing, a cap on requests in flight, and pauses when it asks for them.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, sleep_until};

use super::throttle::Throttle;
use crate::model::limits;
use crate::model::reply::Reply;
use crate::model::site::Hosting;

/// How many requests may be in flight: enough to keep the rate when replies take two seconds.
pub fn most_in_flight(rate: f64) -> usize {
    ((rate * 2.0).ceil() as usize).clamp(4, 32)
}

/// Tokio's clock, so that tests can pause it.
struct TokioClock;

impl Clock for TokioClock {
    type Instant = std::time::Instant;

    fn now(&self) -> Self::Instant {
        Instant::now().into_std()
    }
}

/// Spaces requests evenly, and allows no burst.
struct Pacer {
    limiter: RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<std::time::Instant>>,
    period: Duration,
    /// `governor` serves its waiters in no order, so this lock queues them.
    turn: tokio::sync::Mutex<()>,
}

impl Pacer {
    /// A request takes this many cells, so that the allowance can be a fraction of a request.
    const CELLS: NonZeroU32 = NonZeroU32::new(16).unwrap();

    fn new(rate: f64) -> Self {
        let period = Duration::from_secs_f64(1.0 / rate);
        let cell = (period / Self::CELLS.get()).max(Duration::from_nanos(1));
        // Timers wake late. At high rates the delays would add up, so the pacer may catch up by a few milliseconds.
        let lateness = if rate > 20.0 {
            Duration::from_millis(5)
        } else {
            Duration::ZERO
        };
        let burst = Self::CELLS.saturating_add(lateness.div_duration_f64(cell) as u32);
        let quota = Quota::with_period(cell)
            .unwrap_or(Quota::per_second(Self::CELLS))
            .allow_burst(burst);
        Self {
            limiter: RateLimiter::direct_with_clock(quota, TokioClock),
            period,
            turn: tokio::sync::Mutex::default(),
        }
    }

    async fn tick(&self) {
        while let Ok(Err(refusal)) = self.limiter.check_n(Self::CELLS) {
            sleep(refusal.wait_time_from(TokioClock.now())).await;
        }
    }
}

/// Why no request may go to a site now.
pub enum Closed {
    Until(Instant),
    GivenUp,
}

pub struct Gate {
    pacer: Pacer,
    platform: Option<Arc<Pacer>>,
    pub in_flight: Arc<Semaphore>,
    throttle: Mutex<Throttle>,
    not_before: Mutex<Option<Instant>>,
    last_turn: Mutex<Instant>,
}

impl Gate {
    pub fn new(rate: f64, in_flight: usize) -> Self {
        Self {
            pacer: Pacer::new(rate),
            platform: None,
            in_flight: Arc::new(Semaphore::new(in_flight)),
            throttle: Mutex::default(),
            not_before: Mutex::default(),
            last_turn: Mutex::new(Instant::now()),
        }
    }

    /// Whether the gate is unused and in its first state, so that dropping it loses nothing.
    fn can_be_forgotten(self: &Arc<Self>) -> bool {
        let is_unused = Arc::strong_count(self) == 1 && Arc::strong_count(&self.in_flight) == 1;
        let has_rested = self.last_turn.lock().elapsed() > self.pacer.period
            && *self.not_before.lock() < Some(Instant::now());
        is_unused && has_rested && self.throttle.lock().is_clear()
    }

    /// Waits until the pace allows one request. A pause of the site is returned as an error and not waited out, so that
    /// other work can go on.
    pub async fn take_turn(&self) -> Result<(), Closed> {
        let _turn = self.pacer.turn.lock().await;
        self.check_open()?;
        let not_before = self.not_before.lock().take();
        if let Some(not_before) = not_before {
            sleep_until(not_before).await;
        }
        self.pacer.tick().await;
        if let Some(platform) = &self.platform {
            let _turn = platform.turn.lock().await;
            platform.tick().await;
        }
        *self.last_turn.lock() = Instant::now();
        let slowdown = self.throttle.lock().slowdown();
        // A wait for the platform has moved this request, and must not bring the next one closer.
        if slowdown > 1 || self.platform.is_some() {
            *self.not_before.lock() = Some(Instant::now() + self.pacer.period * slowdown);
        }
        self.check_open()
    }

    pub fn check_open(&self) -> Result<(), Closed> {
        let throttle = self.throttle.lock();
        if throttle.is_given_up {
            return Err(Closed::GivenUp);
        }
        match throttle.closed_until {
            Some(until) if until > Instant::now() => Err(Closed::Until(until)),
            _ => Ok(()),
        }
    }

    pub fn observe(&self, reply: &Reply, sent: Instant) {
        self.throttle.lock().observe(reply, sent);
    }
}

pub struct Gates {
    rate: f64,
    sites: Mutex<HashMap<String, Arc<Gate>>>,
    platforms: Mutex<HashMap<String, Arc<Pacer>>>,
}

impl Gates {
    pub fn new(rate: f64) -> Self {
        Self {
            rate,
            sites: Mutex::default(),
            platforms: Mutex::default(),
        }
    }

    pub fn of(&self, hosting: Hosting) -> Arc<Gate> {
        let platform = hosting.is_tenant().then(|| {
            let pacer = || Arc::new(Pacer::new(self.rate * limits::PLATFORM_FACTOR));
            self.platforms
                .lock()
                .entry(hosting.platform)
                .or_insert_with(pacer)
                .clone()
        });
        let gate = || {
            Arc::new(Gate {
                platform,
                ..Gate::new(self.rate, most_in_flight(self.rate))
            })
        };
        let mut sites = self.sites.lock();
        if sites.len() == sites.capacity() {
            sites.retain(|_, gate| !gate.can_be_forgotten());
            let kept = sites.len();
            sites.reserve(kept + 256);
        }
        sites.entry(hosting.site).or_insert_with(gate).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends one request to a URL of its own, which is answered with `status`. `None` once the site is given up.
    async fn send(gate: &Gate, status: u16) -> Option<Instant> {
        while let Err(closed) = gate.take_turn().await {
            let Closed::Until(until) = closed else {
                return None;
            };
            sleep_until(until).await;
        }
        let now = Instant::now();
        gate.observe(
            &Reply {
                url: format!("{now:?}"),
                status: Some(status),
                ..Reply::default()
            },
            now,
        );
        Some(now)
    }

    async fn gaps(gate: &Gate, status: u16, count: usize) -> Vec<u128> {
        let mut times = Vec::new();
        while times.len() < count
            && let Some(time) = send(gate, status).await
        {
            times.push(time);
        }
        times
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).as_millis())
            .collect()
    }

    #[tokio::test(start_paused = true)]
    async fn requests_are_evenly_spaced_even_after_an_idle_time() {
        let gate = Gate::new(5.0, 4);
        sleep(Duration::from_secs(60)).await;
        assert_eq!(gaps(&gate, 200, 4).await, [200; 3]);
    }

    #[tokio::test(start_paused = true)]
    async fn from_the_third_url_that_refuses_pauses_double_until_the_site_is_given_up() {
        let seconds: Vec<_> = gaps(&Gate::new(5.0, 4), 429, 99)
            .await
            .iter()
            .map(|gap| gap / 1000)
            .collect();
        assert_eq!(seconds, [1, 1, 1, 2, 4, 8, 16, 32, 64, 128, 256, 256]);
    }

    #[tokio::test(start_paused = true)]
    async fn only_three_urls_that_all_ask_for_a_long_pause_give_the_site_up() {
        let gate = Gate::new(5.0, 4);
        for (url, seconds) in [
            ("a", "2"),
            ("b", "301"),
            ("b", "301"),
            ("c", "301"),
            ("d", "301"),
        ] {
            assert!(
                !matches!(gate.check_open(), Err(Closed::GivenUp)),
                "before {url}"
            );
            let headers = vec![("retry-after".into(), seconds.into())];
            gate.observe(
                &Reply {
                    url: url.into(),
                    status: Some(429),
                    headers,
                    ..Reply::default()
                },
                Instant::now(),
            );
        }
        assert_eq!(send(&gate, 200).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn twenty_refusals_slow_a_site() {
        let gaps = gaps(&Gate::new(5.0, 4), 503, 23).await;
        assert_eq!((gaps[18], gaps[21]), (200, 400));
    }

    #[tokio::test(start_paused = true)]
    async fn tenants_share_ten_times_the_rate() {
        let gates = Gates::new(1.0);
        let start = Instant::now();
        let gate = |tenant| {
            gates.of(Hosting::of_listed(&format!("https://t{tenant}.workers.dev")).unwrap())
        };
        futures::future::join_all(
            (0..31)
                .map(gate)
                .map(|gate| async move { send(&gate, 200).await }),
        )
        .await;
        assert_eq!(start.elapsed().as_millis(), 3000);
    }

    #[tokio::test(start_paused = true)]
    async fn a_quiet_site_is_forgotten_and_one_that_refused_is_not() {
        let gates = Gates::new(5.0);
        let gate = |site: usize| gates.of(Hosting::of_domain(format!("site{site}.test")));
        send(&gate(0), 429).await;
        for site in 1..2000 {
            send(&gate(site), 200).await;
            sleep(Duration::from_millis(10)).await;
        }
        assert!(gates.sites.lock().len() < 1000);
        assert!(!gate(0).throttle.lock().is_clear());
    }
}
