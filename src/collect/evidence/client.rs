//! Sending to one outside service: its pace, its token and its quota.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use indicatif::HumanDuration;
use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use super::{Settings, requests};
use crate::model::evidence::{Question, Service};
use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::reply::{Body, Reply};
use crate::model::sent::Stage;
use crate::net::{Agent, Availability, GivenUp, Net, Visit};
use crate::parse::evidence::services::github;
use crate::process::progress;

/// GitHub asks for a minute's pause when it refuses without naming one.
const GITHUB_PAUSE: Duration = Duration::from_secs(60);

pub struct Response {
    pub reply: Reply,
    /// Whether an organisation refused the token. A failure then does not mean that the service is down.
    pub is_without_token: bool,
}

pub struct Client {
    pub service: Service,
    /// The service's name in messages.
    pub name: String,
    pub in_flight: usize,
    net: Arc<Net>,
    base: Url,
    agent: Agent,
    token: Option<String>,
    availability: Availability,
    /// Requests without the token have a small quota of their own, which is never waited for.
    anonymous_quota_resets: Mutex<Option<Instant>>,
}

/// Where a service is.
#[derive(Clone)]
pub enum BaseUrl {
    ChosenByUser(Url),
    /// A URL that strangers' listings gave, which therefore has to pass the address guard.
    FromListings(Url),
}

impl Client {
    pub fn new(
        net: &Arc<Net>,
        stage: Stage,
        settings: &Settings,
        service: Service,
        base: BaseUrl,
    ) -> Self {
        let (rate, in_flight) = service.pace(settings.rate);
        let agent = Agent::new(stage).paced(rate, in_flight);
        let (agent, base) = match base {
            BaseUrl::ChosenByUser(url) => (agent.trusting(&url), url),
            BaseUrl::FromListings(url) => (agent, url),
        };
        let token = settings
            .github_token
            .clone()
            .filter(|_| service.is_github());
        let availability = if service.is_github() && token.is_none() {
            Availability::never(GivenUp {
                why: "GITHUB_TOKEN is not set".into(),
                is_transient: false,
            })
        } else {
            Availability::default()
        };
        let name = match service {
            Service::Rdap => format!("the RDAP server {}", base.host_str().unwrap_or_default()),
            _ => service.to_string(),
        };
        Self {
            service,
            name,
            in_flight,
            net: net.clone(),
            base,
            agent,
            token,
            availability,
            anonymous_quota_resets: Mutex::default(),
        }
    }

    pub fn given_up(&self) -> Option<GivenUp> {
        self.availability.given_up()
    }

    pub fn is_asking(&self) -> bool {
        self.given_up().is_none() && !self.net.stop.is_requested()
    }

    /// Asks once, no sooner than `not_before`. `None` when the run is stopping, or the service has been given up.
    pub async fn ask(&self, question: &Question, not_before: Instant) -> Option<Response> {
        let reply = self
            .send(question, self.token.as_deref(), not_before)
            .await?;
        if let Some(reset) = quota_reset(&reply) {
            self.pause(reset);
        }
        if reply.status == Some(401) && self.service.is_github() {
            self.give_up(GivenUp {
                why: "it refused GITHUB_TOKEN, which may have expired".into(),
                is_transient: false,
            });
            return None;
        }
        if reply.redirects == 0
            && matches!(
                reply.cause(),
                Some(Cause::Address | Cause::OptOut | Cause::Credential)
            )
        {
            self.give_up(GivenUp {
                why: format!("its URL may not be contacted ({})", reply.trouble()),
                is_transient: false,
            });
            return None;
        }
        if self.service == Service::GithubRest && github::refuses_token(&reply) {
            let reply = self.ask_without_token(question).await.unwrap_or(reply);
            return Some(Response {
                reply,
                is_without_token: true,
            });
        }
        Some(Response {
            reply,
            is_without_token: false,
        })
    }

    /// An organisation's token policy or IP allow list binds only requests that bear a token.
    async fn ask_without_token(&self, question: &Question) -> Option<Reply> {
        if *self.anonymous_quota_resets.lock() > Some(Instant::now()) {
            return None;
        }
        let reply = self.send(question, None, Instant::now()).await?;
        if let Some(wait) = quota_reset(&reply).or(self.wait_asked_by(&reply)) {
            *self.anonymous_quota_resets.lock() =
                Some(Instant::now() + wait.min(limits::LONGEST_QUOTA_WAIT));
        }
        Some(reply)
    }

    /// How long the service tells us to wait, if this reply is such a refusal. Zero when it names no time.
    pub fn wait_asked_by(&self, reply: &Reply) -> Option<Duration> {
        let named = reply.retry_after().or(quota_reset(reply));
        if self.service.is_github() && (reply.status == Some(429) || github::is_rate_limit(reply)) {
            return Some(named.unwrap_or(GITHUB_PAUSE));
        }
        let is_refusal =
            reply.asks_to_wait() || (reply.status >= Some(400) && reply.retry_after().is_some());
        is_refusal.then(|| named.unwrap_or_default())
    }

    async fn send(
        &self,
        question: &Question,
        token: Option<&str>,
        not_before: Instant,
    ) -> Option<Reply> {
        while self
            .availability
            .wait_for_turn(not_before, &self.net.stop)
            .await
        {
            let mut request = requests::request(&self.base, question);
            if self.service.is_github() {
                request.headers.retain(|(name, _)| *name != "accept");
                request
                    .headers
                    .push(("accept", "application/vnd.github+json".into()));
                request
                    .headers
                    .push(("x-github-api-version", "2022-11-28".into()));
            }
            request
                .headers
                .extend(token.map(|token| ("authorization", format!("Bearer {token}"))));
            let mut reply = Visit::new(&self.net, self.agent.clone())
                .fetch(request)
                .await;
            if let Some(token) = token {
                blank(&mut reply, token);
            }
            if reply.cause() != Some(Cause::Ours) {
                return Some(reply);
            }
        }
        None
    }

    /// Holds back every request to the service.
    pub fn pause(&self, wait: Duration) {
        if wait > limits::LONGEST_QUOTA_WAIT {
            let why = format!("its quota is used up for another {}", HumanDuration(wait));
            return self.give_up(GivenUp {
                why,
                is_transient: true,
            });
        }
        if self.availability.is_open() && wait > Duration::from_secs(1) {
            progress::note(format!(
                "Waiting {}, as {} asks.",
                HumanDuration(wait),
                self.name
            ));
        }
        self.availability.pause_until(Instant::now() + wait);
    }

    pub fn give_up(&self, given_up: GivenUp) {
        let warning = format!(
            "no longer asking {}: {}. The next run asks again.",
            self.name, given_up.why
        );
        self.availability.give_up(given_up, &warning);
    }
}

/// How long until a used-up quota resets, by the service's own clock.
fn quota_reset(reply: &Reply) -> Option<Duration> {
    reply
        .header("x-ratelimit-remaining")
        .filter(|remaining| remaining.trim() == "0")?;
    let reset =
        Duration::try_from_secs_f64(reply.header("x-ratelimit-reset")?.trim().parse().ok()?)
            .ok()?;
    let now = reply.server_time().duration_since(UNIX_EPOCH).ok()?;
    Some(
        reset
            .saturating_sub(now)
            .saturating_add(Duration::from_secs(1)),
    )
}

/// A proxy or an error page may echo the request, and `raw/` must never hold the token.
fn blank(reply: &mut Reply, token: &str) {
    let blanked = |text: &str| text.replace(token, "REDACTED");
    if reply.body.text().contains(token) {
        reply.body = Body::Text(blanked(&reply.body.text()));
    }
    reply.url = blanked(&reply.url);
    reply
        .headers
        .iter_mut()
        .for_each(|(_, value)| *value = blanked(value));
}
