//! Reading a reply's body within its deadline, its size limit and the memory budget.

use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};

use super::memory::{Budget, Lease};
use super::request::WantedBody;
use crate::model::failure::{Cause, Failure};
use crate::model::limits;
use crate::model::reply::Body;
use crate::text::json::EndFinder;
use crate::text::sse::{Parser, StreamState};

/// How long to wait for a body that we hardly need. Reading it to its end lets the connection be used again.
const COURTESY: Duration = Duration::from_millis(100);

/// A reply whose body is still arriving.
pub struct BodyStream {
    response: reqwest::Response,
    buffer: Vec<u8>,
    is_declared_stream: bool,
    has_ended: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Json,
    Events,
    Other,
}

impl BodyStream {
    pub(super) fn new(response: reqwest::Response) -> Self {
        let media_type = response
            .headers()
            .get("content-type")
            .and_then(|value| value.to_str().ok());
        let is_declared_stream =
            media_type.is_some_and(|value| value.to_lowercase().starts_with("text/event-stream"));
        Self {
            response,
            buffer: Vec::new(),
            is_declared_stream,
            has_ended: false,
        }
    }

    pub(super) fn url(&self) -> &url::Url {
        self.response.url()
    }

    /// Reads what `wanted_body` wants. Time spent waiting for memory moves `deadline` on.
    pub(super) async fn read(
        &mut self,
        wanted_body: &WantedBody,
        deadline: &mut Instant,
        lease: &mut Lease,
        budget: &Budget,
    ) -> (Body, Option<Failure>) {
        let is_success = self.response.status().is_success();
        let mut parser = Parser::default();
        let mut shape = None;
        // Without a stated length, a server may send all of its JSON and never end the reply.
        let may_never_end = self.response.content_length().is_none();
        let mut json_end = EndFinder::default();
        let failure = loop {
            shape = shape.or_else(|| self.shape());
            let state = if self.has_ended {
                StreamState::Ended
            } else {
                StreamState::Open
            };
            if let (WantedBody::Until(is_wanted), Some(Shape::Events)) = (wanted_body, shape)
                && std::iter::from_fn(|| parser.next(&self.buffer, state))
                    .any(|event| is_wanted(&event))
            {
                let rest = self.buffer.split_off(parser.consumed());
                return (std::mem::replace(&mut self.buffer, rest).into(), None);
            }
            let is_needed = match wanted_body {
                WantedBody::Brief => false,
                WantedBody::Whole(_) => true,
                WantedBody::Until(_) => shape != Some(Shape::Other),
            };
            let limit = match wanted_body {
                _ if !is_success || !is_needed => limits::BRIEF_BYTES,
                WantedBody::Whole(limit) => *limit,
                _ => limits::REPLY_BYTES,
            };
            let is_rpc_json =
                matches!(wanted_body, WantedBody::Until(_)) && shape == Some(Shape::Json);
            // An error status is the answer, even if its body fails to arrive.
            let matters = is_success && is_needed;
            if self.buffer.len() > limit {
                self.buffer.truncate(limit);
                break matters.then(|| Cause::TooLarge.because(format!("more than {limit} bytes")));
            }
            if self.has_ended || (may_never_end && is_rpc_json && json_end.has_ended(&self.buffer))
            {
                break None;
            }
            let waiting_since = Instant::now();
            lease.make_room(budget, self.buffer.len()).await;
            *deadline += waiting_since.elapsed();
            let patience = if is_needed {
                *deadline
            } else {
                (Instant::now() + COURTESY).min(*deadline)
            };
            // A timeout polls its future first, so a stream that is always ready would never time out.
            let next = if Instant::now() < *deadline {
                timeout_at(patience, self.response.chunk()).await.ok()
            } else {
                None
            };
            match next {
                Some(Ok(Some(chunk))) => self.buffer.extend_from_slice(&chunk),
                Some(Ok(None)) => self.has_ended = true,
                Some(Err(error)) => break matters.then(|| error.into()),
                None => {
                    break matters.then(|| Cause::Timeout.because("no complete answer in time"));
                }
            }
        };
        if failure.is_some() {
            self.buffer.truncate(limits::REMNANT_BYTES);
        }
        (std::mem::take(&mut self.buffer).into(), failure)
    }

    /// Media types are often wrong, so the first bytes decide. `None` until there are enough of them.
    fn shape(&self) -> Option<Shape> {
        let head = &self.buffer[..self.buffer.len().min(1024)];
        let start = head
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(head)
            .trim_ascii_start();
        let is_event = ["event:", "data:", "id:", "retry:", ":"]
            .iter()
            .any(|field| start.starts_with(field.as_bytes()));
        match start.first() {
            Some(b'{' | b'[') => Some(Shape::Json),
            _ if is_event => Some(Shape::Events),
            _ if start.len() < "event:".len() && head.len() < 1024 && !self.has_ended => None,
            _ if self.is_declared_stream => Some(Shape::Events),
            None => Some(Shape::Json),
            Some(_) => Some(Shape::Other),
        }
    }

    /// Gives the server a moment to end the stream itself.
    pub(super) async fn close(mut self) {
        if !self.has_ended {
            let _ = timeout(COURTESY, self.response.chunk()).await;
        }
    }
}
