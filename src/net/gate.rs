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
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, sleep_until};

use super::limits;
use super::site::Place;

/// Enough to keep the rate when replies take two seconds.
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

/// Even spacing with no burst.
struct Pacer {
    limiter: RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<std::time::Instant>>,
    period: Duration,
    /// Waiters in governor race; this queues them.
    turn: tokio::sync::Mutex<()>,
}

impl Pacer {
    /// A request takes this many cells, so that the allowance can be a fraction of a request.
    const CELLS: NonZeroU32 = NonZeroU32::new(16).unwrap();

    fn new(rate: f64) -> Self {
        let period = Duration::from_secs_f64(1.0 / rate);
        let cell = (period / Self::CELLS.get()).max(Duration::from_nanos(1));
        // Timers wake late. At high rates that would add up, so a few milliseconds may be made good.
        let lateness = if rate > 20.0 { Duration::from_millis(5) } else { Duration::ZERO };
        let burst = Self::CELLS.saturating_add(lateness.div_duration_f64(cell) as u32);
        let quota = Quota::with_period(cell).unwrap_or(Quota::per_second(Self::CELLS)).allow_burst(burst);
        Self { limiter: RateLimiter::direct_with_clock(quota, TokioClock), period, turn: tokio::sync::Mutex::default() }
    }

    async fn tick(&self) {
        while let Ok(Err(refusal)) = self.limiter.check_n(Self::CELLS) {
            sleep(refusal.wait_time_from(TokioClock.now())).await;
        }
    }
}

pub enum Admission {
    Granted(OwnedSemaphorePermit),
    PausedUntil(Instant),
    GivenUp,
}

pub struct Gate {
    pacer: Pacer,
    platform: Option<Arc<Pacer>>,
    in_flight: Arc<Semaphore>,
    mood: Mutex<Mood>,
}

#[derive(Default)]
struct Mood {
    /// When the latest pause began and ends.
    pause: Option<(Instant, Instant)>,
    paused_in_all: Duration,
    pauses_in_a_row: u32,
    given_up: bool,
    refusals_in_a_row: u32,
    not_before: Option<Instant>,
}

impl Gate {
    pub fn new(rate: f64, in_flight: usize) -> Self {
        let in_flight = Arc::new(Semaphore::new(in_flight));
        Self { pacer: Pacer::new(rate), platform: None, in_flight, mood: Mutex::default() }
    }

    /// Waits for the turn of one request. A pause is handed back, so that the caller can make room for other work.
    pub async fn admit(&self) -> Admission {
        let _turn = self.pacer.turn.lock().await;
        if let Some(closed) = self.closed() {
            return closed;
        }
        let Ok(permit) = self.in_flight.clone().acquire_owned().await else { return Admission::GivenUp };
        let not_before = self.mood.lock().not_before.take();
        if let Some(not_before) = not_before {
            sleep_until(not_before).await;
        }
        self.pacer.tick().await;
        if let Some(platform) = &self.platform {
            let _turn = platform.turn.lock().await;
            platform.tick().await;
        }
        let mut mood = self.mood.lock();
        let slowdown = 1 << (mood.refusals_in_a_row / limits::REFUSALS_THAT_SLOW).min(3);
        // A wait for the platform has moved this request, and must not bring the next one closer.
        if slowdown > 1 || self.platform.is_some() {
            mood.not_before = Some(Instant::now() + self.pacer.period * slowdown);
        }
        drop(mood);
        self.closed().unwrap_or(Admission::Granted(permit))
    }

    fn closed(&self) -> Option<Admission> {
        let mood = self.mood.lock();
        let pause = mood.pause.filter(|(_, until)| *until > Instant::now());
        if mood.given_up { Some(Admission::GivenUp) } else { pause.map(|(_, until)| Admission::PausedUntil(until)) }
    }

    pub fn is_given_up(&self) -> bool {
        self.mood.lock().given_up
    }

    /// Takes note of the reply to a request that was sent at `sent`.
    pub fn observe(&self, status: u16, retry_after: Option<Duration>, sent: Instant) {
        let mut mood = self.mood.lock();
        // Requests that were in flight when a pause began say nothing new.
        let is_news = mood.pause.is_none_or(|(began, _)| sent > began);
        mood.refusals_in_a_row = if status == 403 || status >= 500 { mood.refusals_in_a_row + 1 } else { 0 };
        if status != 429 {
            mood.pauses_in_a_row *= u32::from(!is_news);
            return;
        }
        mood.pauses_in_a_row += u32::from(is_news);
        let doubled = Duration::from_secs(1 << mood.pauses_in_a_row.saturating_sub(1).min(8));
        let wait = retry_after.unwrap_or(doubled);
        if wait > limits::LONGEST_RETRY_AFTER {
            mood.given_up = true;
            return;
        }
        let now = Instant::now();
        let (began, until) = mood.pause.unwrap_or((now, now));
        mood.paused_in_all += (now + wait).saturating_duration_since(until.max(now));
        mood.pause = Some((if is_news { now } else { began }, until.max(now + wait)));
        mood.given_up |= mood.paused_in_all > limits::LONGEST_TOTAL_PAUSE;
    }
}

pub struct Gates {
    rate: f64,
    sites: Mutex<HashMap<String, Arc<Gate>>>,
    platforms: Mutex<HashMap<String, Arc<Pacer>>>,
}

impl Gates {
    pub fn new(rate: f64) -> Self {
        Self { rate, sites: Mutex::default(), platforms: Mutex::default() }
    }

    pub fn of(&self, place: Place) -> Arc<Gate> {
        let platform = place.is_tenant().then(|| {
            let pacer = || Arc::new(Pacer::new(self.rate * limits::PLATFORM_FACTOR));
            self.platforms.lock().entry(place.platform).or_insert_with(pacer).clone()
        });
        let gate = || Arc::new(Gate { platform, ..Gate::new(self.rate, most_in_flight(self.rate)) });
        self.sites.lock().entry(place.site).or_insert_with(gate).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends one request that is answered with `status`. `None` once the site is given up.
    async fn send(gate: &Gate, status: u16) -> Option<Instant> {
        loop {
            match gate.admit().await {
                Admission::Granted(_) => break,
                Admission::PausedUntil(until) => sleep_until(until).await,
                Admission::GivenUp => return None,
            }
        }
        gate.observe(status, None, Instant::now());
        Some(Instant::now())
    }

    async fn gaps(gate: &Gate, status: u16, count: usize) -> Vec<u128> {
        let mut times = Vec::new();
        while times.len() < count
            && let Some(time) = send(gate, status).await
        {
            times.push(time);
        }
        times.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn requests_are_evenly_spaced_even_after_an_idle_time() {
        let gate = Gate::new(5.0, 4);
        sleep(Duration::from_secs(60)).await;
        assert_eq!(gaps(&gate, 200, 4).await, [200; 3]);
    }

    #[tokio::test(start_paused = true)]
    async fn pauses_double_until_the_site_is_given_up() {
        let seconds: Vec<_> = gaps(&Gate::new(5.0, 4), 429, 99).await.iter().map(|gap| gap / 1000).collect();
        assert_eq!(seconds, [1, 2, 4, 8, 16, 32, 64, 128, 256, 256]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_retry_after_gives_the_site_up_at_once() {
        let gate = Gate::new(5.0, 4);
        gate.observe(429, Some(Duration::from_secs(301)), Instant::now());
        assert_eq!(send(&gate, 200).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn twenty_refusals_slow_a_site() {
        let gaps = gaps(&Gate::new(5.0, 4), 503, 23).await;
        assert_eq!((gaps[18], gaps[21]), (200, 400));
    }

    #[tokio::test(start_paused = true)]
    async fn tenants_share_ten_times_the_rate() {
        let (gates, start) = (Gates::new(1.0), Instant::now());
        let gate = |tenant| gates.of(Place::of_listed(&format!("https://t{tenant}.workers.dev")).unwrap());
        futures::future::join_all((0..31).map(gate).map(|gate| async move { send(&gate, 200).await })).await;
        assert_eq!(start.elapsed().as_millis(), 3000);
    }
}
