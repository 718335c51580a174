//! One request on the wire: vetted, paced, sent, read and logged.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use reqwest::Method;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{Signal, Visit, long_pause};
use crate::model::failure::{Cause, Failure};
use crate::model::limits;
use crate::model::reply::Reply;
use crate::model::sent::{Sent, Stage};
use crate::net::body::BodyStream;
use crate::net::connections::Connection;
use crate::net::gate::{Closed, Gate};
use crate::net::request::Request;
use crate::net::target::Target;
use crate::text::secrets;

const WAIT_FOR_SOCKETS: Duration = Duration::from_millis(500);
/// How long a clean-up may still wait for its turn after a stop.
const CLEAN_UP_GRACE: Duration = Duration::from_secs(10);

/// A connection whose site has let one request through.
struct Admitted {
    connection: Arc<Connection>,
    client: reqwest::Client,
    /// When its name was looked up, if that was for this request.
    resolved_at: Option<Instant>,
}

fn stopping() -> Failure {
    Cause::Ours.because("stopping")
}

impl Visit {
    /// Waits, rather than fails, while this machine is out of sockets.
    pub(super) async fn hop(&mut self, request: &Request) -> (Reply, Option<BodyStream>) {
        let give_up = Instant::now() + limits::OUTAGE_PATIENCE;
        loop {
            let result = self.try_hop(request).await;
            if !self.holds_memory() {
                self.permit = None;
            }
            let failure = match result {
                Ok(answered) => return answered,
                Err(failure) => failure,
            };
            if failure.cause != Cause::Ours || self.net.stop.is_requested() {
                return (Reply::failed(request.url.as_str(), failure), None);
            }
            if let Some(why) = self
                .net
                .connections
                .resolver
                .broken()
                .filter(|_| request.url.domain().is_some())
            {
                self.net
                    .stop
                    .request(format!("no name can be resolved: {why}"));
            } else if Instant::now() > give_up {
                self.net
                    .stop
                    .request(format!("this machine keeps failing: {}", failure.detail));
            } else {
                sleep(WAIT_FOR_SOCKETS).await;
            }
        }
    }

    async fn try_hop(&mut self, request: &Request) -> Result<(Reply, Option<BodyStream>), Failure> {
        let net = self.net.clone();
        let (target, gate) = self.vet(request)?;
        let is_clean_up = request.method == Method::DELETE;
        let mut allowed = self.agent.timeout(&net);
        if !is_clean_up {
            allowed = allowed.min(self.time_left);
        }
        if allowed.is_zero() {
            return Err(Cause::Timeout.because("the endpoint used up its time"));
        }
        let admitted = match net.stop.unless(self.admit(request, &target, &gate)).await {
            None if is_clean_up => timeout(CLEAN_UP_GRACE, self.admit(request, &target, &gate))
                .await
                .ok(),
            admitted => admitted,
        };
        let admitted = admitted.ok_or_else(stopping)??;
        let outgoing = self.outgoing(&admitted.client, request)?;

        let time = Utc::now();
        let sent = Instant::now();
        let mut deadline = sent + allowed;
        let response = match timeout_at(deadline, admitted.client.execute(outgoing)).await {
            Ok(response) => response.map_err(Failure::from),
            Err(_) => Err(Cause::Timeout.because("no answer in time")),
        };
        let (reply, stream) = match response {
            Err(failure) if failure.cause == Cause::Ours => return Err(failure),
            Err(failure) => (Reply::failed(request.url.as_str(), failure), None),
            Ok(response) => {
                let head = self.note_head(request, &response);
                net.connections
                    .note_answer(&admitted.connection, response.remote_addr());
                if let Some(resolved_at) = admitted.resolved_at {
                    net.health.note_success(&target, resolved_at);
                }
                // For an outside service, its own client interprets refusals, since they differ between services.
                if self.agent.stage != Stage::Evidence {
                    gate.observe(&head, sent);
                }
                self.read_body(request, head, response, &mut deadline).await
            }
        };
        self.spend(allowed, deadline);
        if let Some(log) = &net.requests {
            let mut url = request.url.clone();
            // Drop the query: its signature may still be valid when the log is shared.
            if request.url_is_issued && !self.agent.is_probe() {
                url.set_query(None);
            }
            let record = Sent {
                time,
                stage: self.agent.stage,
                url: url.into(),
                http_method: request.method.to_string(),
                rpc_method: request.rpc_method.map(Into::into),
                status: reply.status,
                duration_ms: u32::try_from(sent.elapsed().as_millis()).unwrap_or(u32::MAX),
                failure: reply.cause(),
            };
            net.keep(log, &record);
        }
        Ok((reply, stream))
    }

    /// Makes the checks that need only the URL: its scheme, the opt-out list, and credentials in it.
    fn vet(&self, request: &Request) -> Result<(Target, Arc<Gate>), Failure> {
        let url = &request.url;
        let target = self.agent.target(url);
        let gate = self
            .agent
            .gate(&self.net, url)
            .filter(|_| matches!(url.scheme(), "http" | "https"));
        let gate = gate.ok_or_else(|| Cause::Address.because("not an http or https URL"))?;
        if target.chosen_by_user {
            return Ok((target, gate));
        }
        if self.net.has_opted_out(url) {
            return Err(Cause::OptOut.because("it opted out"));
        }
        if secrets::has_user_information(url)
            || (!request.url_is_issued && secrets::url_holds_credential(url))
        {
            return Err(Cause::Credential.because("the URL holds a credential"));
        }
        Ok((target, gate))
    }

    /// Resolves and vets the host, then waits for the URL's delay, the site's permit and the site's turn.
    async fn admit(
        &mut self,
        request: &Request,
        target: &Target,
        gate: &Gate,
    ) -> Result<Admitted, Failure> {
        self.net.health.until_up().await;
        let connection = self.agent.connection(&self.net, target);
        let (client, resolved_at) = self.net.connections.client(&connection).await?;
        let mut closed = match self.delay.as_ref().filter(|delay| delay.url == request.url) {
            Some(delay) => Some(delay.until.map_or(Closed::GivenUp, Closed::Until)),
            None => gate.check_open().err(),
        };
        loop {
            match closed {
                Some(Closed::GivenUp) => return Err(long_pause()),
                Some(Closed::Until(until)) if until > Instant::now() => {
                    if self.net.stop.is_requested() {
                        return Err(stopping());
                    }
                    self.keep(0);
                    self.pause_until(until).await;
                }
                _ => {}
            }
            self.take_permit(gate).await;
            closed = gate.take_turn().await.err();
            if closed.is_none() {
                (self.watcher)(Signal::Admitted);
                return Ok(Admitted {
                    connection,
                    client,
                    resolved_at,
                });
            }
        }
    }

    async fn take_permit(&mut self, gate: &Gate) {
        if self
            .permit
            .as_ref()
            .is_some_and(|permit| Arc::ptr_eq(permit.semaphore(), &gate.in_flight))
        {
            return;
        }
        self.permit = None;
        // Waiting here could deadlock: the permits' holders may wait for this visit's memory. See `memory::TIERS`.
        self.permit = if self.holds_memory() {
            gate.in_flight.clone().try_acquire_owned().ok()
        } else {
            gate.in_flight.clone().acquire_owned().await.ok()
        };
    }

    fn outgoing(
        &self,
        client: &reqwest::Client,
        request: &Request,
    ) -> Result<reqwest::Request, Failure> {
        let mut outgoing = client.request(request.method.clone(), request.url.clone());
        for (name, value) in &request.headers {
            outgoing = outgoing.header(*name, value);
        }
        if let Some(cookies) = self.cookies.header_for(&request.url) {
            outgoing = outgoing.header("cookie", cookies);
        }
        if let Some(body) = &request.body {
            outgoing = outgoing.body(body.clone());
        }
        outgoing
            .build()
            .map_err(|error| Cause::Address.because(error.without_url()))
    }

    /// The status and headers as a reply. Cookies go to the jar, and never into `raw/`.
    fn note_head(&mut self, request: &Request, response: &reqwest::Response) -> Reply {
        let mut reply = Reply {
            url: request.url.to_string(),
            status: Some(response.status().as_u16()),
            ..Reply::default()
        };
        let mut room = limits::HEADER_BYTES;
        for (name, value) in response.headers() {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name == "set-cookie" {
                self.cookies.store(&request.url, &value);
            } else if let Some(left) = room.checked_sub(name.as_str().len() + value.len()) {
                room = left;
                reply.headers.push((name.to_string(), value.into_owned()));
            }
        }
        if let Some(id) = reply.header("mcp-session-id").filter(|id| !id.is_empty())
            && self.sessions.iter().all(|(_, known)| known != id)
        {
            self.sessions.push((request.url.clone(), id.to_owned()));
        }
        reply
    }

    async fn read_body(
        &mut self,
        request: &Request,
        mut reply: Reply,
        response: reqwest::Response,
        deadline: &mut Instant,
    ) -> (Reply, Option<BodyStream>) {
        let mut stream = BodyStream::new(response);
        let reading = stream.read(
            &request.wanted_body,
            deadline,
            &mut self.lease,
            &self.net.memory,
        );
        match self.net.stop.unless(reading).await {
            Some((body, failure)) => {
                reply.body = body;
                reply.failure = failure;
            }
            None => reply.failure = Some(stopping()),
        }
        let stream = reply.failure.is_none().then_some(stream);
        (reply, stream)
    }
}
