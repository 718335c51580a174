//! A visit: the requests of one piece of work, such as one endpoint, with its cookies, memory and deadline.

mod hop;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::agent::Agent;
use super::body::BodyStream;
use super::cookies::CookieJar;
use super::memory::Lease;
use super::request::{Request, WantedBody};
use super::retry::{Retries, RetryPolicy};
use super::{Net, redirect};
use crate::model::failure::{Cause, Failure};
use crate::model::limits;
use crate::model::reply::Reply;
use crate::text::sse;

/// During a pause longer than this, a visit releases its memory slots.
const SHORT_PAUSE: Duration = Duration::from_secs(2);

/// What a visit tells whoever schedules it.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// A request has been let through to its site.
    Admitted,
    /// The visit is waiting, so other work may start meanwhile.
    Parked,
    Resumed,
}

/// What one URL has asked for with `Retry-After`. It binds every later request of the visit to that URL.
struct Delay {
    url: Url,
    /// `None` when it is longer than we wait.
    until: Option<Instant>,
}

pub struct Visit {
    net: Arc<Net>,
    agent: Agent,
    lease: Lease,
    /// The site's permit, kept between requests for as long as the lease has a slot.
    permit: Option<OwnedSemaphorePermit>,
    cookies: CookieJar,
    delay: Option<Delay>,
    began: Instant,
    time_left: Duration,
    watcher: Box<dyn Fn(Signal) + Send + Sync>,
    /// Every session id that a reply has carried, with the URL that gave it.
    pub sessions: Vec<(Url, String)>,
    /// Whether our own network or machine failed during this visit. Its results must then not be recorded.
    pub is_disturbed: bool,
}

impl Visit {
    pub fn new(net: &Arc<Net>, agent: Agent) -> Self {
        Self {
            net: net.clone(),
            time_left: agent.timeout(net) * limits::TIMEOUTS_AN_ENDPOINT,
            agent,
            lease: Lease::default(),
            permit: None,
            cookies: CookieJar::default(),
            delay: None,
            began: Instant::now(),
            watcher: Box::new(drop),
            sessions: Vec::new(),
            is_disturbed: false,
        }
    }

    pub fn watched(self, watcher: impl Fn(Signal) + Send + Sync + 'static) -> Self {
        Self {
            watcher: Box::new(watcher),
            ..self
        }
    }

    pub async fn fetch(&mut self, request: Request) -> Reply {
        let (reply, stream) = self.open(request).await;
        if let Some(stream) = stream {
            stream.close().await;
        }
        reply
    }

    /// Sends `request`, with its redirects and repeats, and hands over the rest of the reply's stream.
    pub async fn open(&mut self, mut request: Request) -> (Reply, Option<BodyStream>) {
        let sessions_before = self.sessions.len();
        let mut retries = RetryPolicy::ENDPOINT.begin();
        let mut has_timed_out = false;
        let mut previous = Reply::default();
        loop {
            let (mut reply, stream) = self.hop(&request).await;
            if reply.cause() == Some(Cause::SiteGivenUp)
                && reply.status.is_none()
                && previous.asks_to_wait()
            {
                // Keep the earlier refusal as the reply, so that a later `--retry` can put this URL last.
                reply = Reply {
                    failure: reply.failure,
                    ..previous
                };
            } else {
                reply.redirects = previous.redirects;
                reply.downgraded = previous.downgraded;
            }
            if self.follow_redirect(&mut request, &mut reply) {
                self.keep(0);
                previous = reply;
                continue;
            }
            self.note_whose_failure(&request.url, &mut reply).await;
            self.note_delay(&request.url, &mut reply);
            has_timed_out |= reply.cause() == Some(Cause::Timeout);
            let has_opened = request.opens_session
                && (reply.is_success() || self.sessions.len() > sessions_before);
            let has_repeated_after_timeout = has_timed_out && retries.failures() > 0;
            let wait = self.wait_before_repeat(&reply, &mut retries);
            let Some(wait) = wait.filter(|_| !has_opened && !has_repeated_after_timeout) else {
                self.keep(reply.size());
                return (reply, stream);
            };
            drop(stream);
            previous = reply;
            self.keep(0);
            self.pause(wait).await;
        }
    }

    /// Reads on in a stream that stays open, which counts as no request.
    pub async fn listen(&mut self, stream: &mut BodyStream, wanted_body: &WantedBody) -> Reply {
        let allowed = self.agent.timeout(&self.net).min(self.time_left);
        let mut deadline = Instant::now() + allowed;
        let (body, failure) = stream
            .read(
                wanted_body,
                &mut deadline,
                &mut self.lease,
                &self.net.memory,
            )
            .await;
        self.spend(allowed, deadline);
        self.keep(body.size());
        let mut reply = Reply {
            url: stream.url().to_string(),
            body,
            failure,
            ..Reply::default()
        };
        self.note_whose_failure(stream.url(), &mut reply).await;
        reply
    }

    /// Waits as a server has asked, while other work goes on.
    pub async fn pause(&mut self, wait: Duration) {
        self.pause_until(Instant::now() + wait).await;
    }

    /// Waits for something slow, while other work goes on.
    pub async fn park<T>(&self, waiting: impl Future<Output = T>) -> T {
        (self.watcher)(Signal::Parked);
        let result = waiting.await;
        (self.watcher)(Signal::Resumed);
        result
    }

    /// Whether the visit holds a memory slot. Other visits may be waiting for that, so it must not wait for them.
    pub fn holds_memory(&self) -> bool {
        self.lease.has_slot()
    }

    async fn pause_until(&mut self, until: Instant) {
        if until > Instant::now() + SHORT_PAUSE {
            self.lease.park(&self.net.memory);
            self.keep(0);
        }
        self.park(self.net.stop.unless(sleep_until(until))).await;
    }

    fn keep(&mut self, bytes: usize) {
        self.lease.keep(bytes);
        if !self.lease.has_slot() {
            self.permit = None;
        }
    }

    fn spend(&mut self, allowed: Duration, deadline: Instant) {
        let spent = allowed.saturating_sub(deadline.saturating_duration_since(Instant::now()));
        self.time_left = self.time_left.saturating_sub(spent);
    }

    /// Returns whether `request` now points at the next hop.
    fn follow_redirect(&self, request: &mut Request, reply: &mut Reply) -> bool {
        // A POST to a login form could count there as a failed sign-in.
        if self.agent.is_probe() && reply.leads_to_sign_in() {
            return false;
        }
        let is_followed = redirect::follow(request, reply).unwrap_or_else(|failure| {
            reply.failure = Some(failure);
            false
        });
        // A service or a mirror may redirect to a signed URL, whose token is meant for us.
        request.url_is_issued |= is_followed && !self.agent.is_probe();
        is_followed
    }

    fn note_delay(&mut self, url: &Url, reply: &mut Reply) {
        let is_refusal = self.agent.is_probe() && reply.asks_to_wait() && !reply.is_bot_challenge();
        let Some(wait) = reply.retry_after().filter(|_| is_refusal) else {
            return;
        };
        let until = (wait <= limits::LONGEST_RETRY_AFTER).then(|| Instant::now() + wait);
        if until.is_none() {
            reply.failure = Some(long_pause());
        }
        self.delay = Some(Delay {
            url: url.clone(),
            until,
        });
    }

    fn wait_before_repeat(&self, reply: &Reply, retries: &mut Retries) -> Option<Duration> {
        let is_worth_it = match (reply.status, reply.cause()) {
            (_, Some(Cause::SiteGivenUp)) => false,
            (Some(429 | 502..=504), _) => !reply.is_bot_challenge(),
            // A server that began its answer and never finished it would only do so again.
            (Some(_), Some(Cause::Timeout)) => false,
            // A stream with event ids is resumed by the caller. Repeating it would make the server do the work twice.
            (_, Some(cause)) => {
                cause.is_transient() && sse::resumption(&reply.body.text()).is_none()
            }
            (_, None) => false,
        };
        if !is_worth_it || !self.agent.is_probe() || self.time_left.is_zero() {
            return None;
        }
        retries.after_failure(reply.retry_after())
    }

    async fn note_whose_failure(&mut self, url: &Url, reply: &mut Reply) {
        if let Some(cause) = reply.cause().filter(|cause| cause.could_be_ours()) {
            if cause != Cause::Lost && reply.status.is_none() {
                self.agent.abandon(&self.net, &self.agent.target(url));
            }
            let was_ours = self.net.health.was_ours(&self.net, cause, self.began);
            if self.net.stop.unless(was_ours).await != Some(false) {
                reply.failure = Some(Cause::Ours.because("our network was down"));
            }
        }
        self.is_disturbed |= reply.cause() == Some(Cause::Ours);
    }
}

fn long_pause() -> Failure {
    Cause::SiteGivenUp.because("it asked for a longer pause than we wait")
}
