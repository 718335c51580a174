//! The order of messages to one endpoint.
//!
//! `initialize` always comes first, and lists wait for the answer to `notifications/initialized`: one early
//! `server/discover` or list stops some old servers for all their users.

use std::time::Duration;

use chrono::Utc;
use url::Url;

use super::Endpoint;
use super::message::{self, Dialect, Message};
use super::oauth::Discovery;
use crate::model::attempt::{Attempt, Exchange, List, Step};
use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::reply::Reply;
use crate::model::revision::{Era, LEGACY};
use crate::net::{BodyStream, Visit};
use crate::parse::paging::{self, Next, Paging};
use crate::parse::refusal;
use crate::text::{pattern, sse, template};

/// The wait before resuming a stream that gives no `retry` time, as in the official clients.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Prober {
    detect_dual: bool,
    discovery: Discovery,
}

impl Prober {
    pub fn new(detect_dual: bool) -> Self {
        Self {
            detect_dual,
            ..Self::default()
        }
    }

    pub async fn probe(&self, visit: &mut Visit, endpoint: &Endpoint) -> Attempt {
        let mut attempt = Attempt {
            url: endpoint.url.clone(),
            started: Utc::now(),
            exchanges: Vec::new(),
        };
        let refusal = match Url::parse(&endpoint.url) {
            _ if template::is_template(&endpoint.url) => {
                Cause::Template.because(crate::model::failure::TEMPLATE_DETAIL)
            }
            Err(error) => Cause::Address.because(format!("not a URL: {error}")),
            Ok(url) => {
                let mut talk = Conversation {
                    visit,
                    url,
                    stream: None,
                    version: None,
                    has_offered_older: false,
                    last_id: 0,
                    exchanges: Vec::new(),
                };
                talk.hold(endpoint.declared_sse, self.detect_dual).await;
                attempt.exchanges = talk.exchanges;
                if let Some(refusal) = attempt
                    .deciding()
                    .filter(|it| it.demands_credentials() || it.is_bare_403())
                {
                    let metadata = self.discovery.follow(visit, &attempt.url, refusal).await;
                    attempt.exchanges.extend(metadata);
                }
                return attempt;
            }
        };
        attempt.exchanges.push(Exchange::plain(
            Step::Initialize,
            Reply::failed(&endpoint.url, refusal),
        ));
        attempt
    }
}

struct Conversation<'v> {
    visit: &'v mut Visit,
    /// Where messages are posted: the end of any redirects, or the URL that a stream gave.
    url: Url,
    stream: Option<BodyStream>,
    version: Option<String>,
    has_offered_older: bool,
    last_id: u64,
    exchanges: Vec<Exchange>,
}

impl Conversation<'_> {
    async fn hold(&mut self, declared_sse: bool, detect_dual: bool) {
        if !(declared_sse && self.try_stream().await) {
            let suggests_stream = self.try_streamable(detect_dual).await;
            // A session id means that `initialize` was heard, and it is never sent twice.
            if suggests_stream && !declared_sse && self.visit.sessions.is_empty() {
                self.try_stream().await;
            }
        }
        self.stream = None;
        for (url, session) in std::mem::take(&mut self.visit.sessions) {
            let reply = self
                .visit
                .fetch(message::close_session(url, session, self.version.clone()))
                .await;
            self.exchanges
                .push(Exchange::plain(Step::CloseSession, reply));
        }
    }

    /// Returns whether the answer suggests HTTP+SSE instead.
    async fn try_streamable(&mut self, detect_dual: bool) -> bool {
        let opening = self.initialize(Step::Initialize).await;
        let greeting = opening.greeting();
        let suggests_stream = opening.suggests_stream();
        let suggests_stateless = greeting.is_none() && refusal::suggests_stateless(&opening);
        let session = opening
            .reply
            .header("mcp-session-id")
            .filter(|id| !id.is_empty())
            .map(str::to_owned);
        self.exchanges.push(opening);
        if let Some(greeting) = greeting {
            let has_listed = self
                .list_in_session(greeting.protocol_version, session, &greeting.advertised)
                .await;
            if detect_dual
                && has_listed
                && self
                    .version
                    .as_deref()
                    .is_some_and(|version| version >= LEGACY)
            {
                let exchange = self
                    .send(Step::DetectDual, Message::Discover, &Dialect::Modern)
                    .await;
                self.exchanges.push(exchange);
            }
        } else if suggests_stateless && self.visit.sessions.is_empty() {
            let exchange = self
                .send(Step::Discover, Message::Discover, &Dialect::Modern)
                .await;
            let greeting = exchange.greeting();
            let is_settled = exchange.settles_discovery();
            self.exchanges.push(exchange);
            if let Some(greeting) = greeting {
                self.list(&greeting.advertised, &Dialect::Modern).await;
            }
            return suggests_stream && !is_settled;
        }
        suggests_stream
    }

    /// Offers our version, and then once more the newest older one that a refusal names. Returns the last exchange.
    async fn initialize(&mut self, step: Step) -> Exchange {
        let sessions_before = self.visit.sessions.len();
        let first = self
            .send(
                step,
                Message::Initialize { version: LEGACY },
                &Dialect::OPENING,
            )
            .await;
        if let Ok(url) = Url::parse(&first.reply.url) {
            self.url = url;
        }
        let has_session = self.visit.sessions.len() > sessions_before;
        if has_session || self.has_offered_older || first.greeting().is_some() {
            return first;
        }
        let Some(version) = refusal::older_version_named(&first) else {
            return first;
        };
        self.has_offered_older = true;
        self.exchanges.push(first);
        // Some servers read the version from the header, even on `initialize`.
        let dialect = Dialect::Legacy {
            version: Some(version.into()),
            session: None,
        };
        self.send(step, Message::Initialize { version }, &dialect)
            .await
    }

    /// Tries HTTP+SSE. Returns whether the result is final, so that Streamable HTTP need not be tried.
    async fn try_stream(&mut self) -> bool {
        let sessions_before = self.visit.sessions.len();
        let (reply, stream) = self
            .visit
            .open(message::open_stream(self.url.clone()))
            .await;
        let opening = Exchange::plain(Step::OpenStream, reply);
        let target = opening.stream_endpoint();
        let base = Url::parse(&opening.reply.url);
        let is_conclusive = opening.is_conclusive();
        self.exchanges.push(opening);
        let (Some(target), Ok(base), Some(stream)) = (target, base, stream) else {
            return is_conclusive;
        };
        let Some(url) = base
            .join(&target)
            .ok()
            .filter(|url| url.origin() == base.origin())
        else {
            let refusal = Cause::Address.because("the stream names an endpoint on another origin");
            self.exchanges.push(Exchange::plain(
                Step::InitializeOnStream,
                Reply::failed(&target, refusal),
            ));
            return true;
        };
        self.url = url;
        self.stream = Some(stream);
        let opening = self.initialize(Step::InitializeOnStream).await;
        let greeting = opening.greeting();
        self.exchanges.push(opening);
        if let Some(greeting) = greeting {
            self.list_in_session(greeting.protocol_version, None, &greeting.advertised)
                .await;
        }
        // Closing the stream ends its session.
        self.visit.sessions.truncate(sessions_before);
        true
    }

    /// Returns whether the server took `notifications/initialized`.
    async fn list_in_session(
        &mut self,
        version: Option<String>,
        session: Option<String>,
        advertised: &[List],
    ) -> bool {
        self.version =
            version.filter(|version| pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").is_match(version));
        let dialect = Dialect::Legacy {
            version: self.version.clone(),
            session,
        };
        let notice = self
            .send(Step::Initialized, Message::Initialized, &dialect)
            .await;
        let may_list = notice.reply.is_success() || notice.reply.status == Some(400);
        self.exchanges.push(notice);
        if may_list {
            self.list(advertised, &dialect).await;
        }
        may_list
    }

    async fn list(&mut self, advertised: &[List], dialect: &Dialect) {
        // Tools are listed even if they are not advertised, since clients do so too and models then see them.
        for of in List::ALL
            .into_iter()
            .filter(|list| *list == List::Tools || advertised.contains(list))
        {
            let era = match dialect {
                Dialect::Legacy { .. } => Era::Legacy,
                Dialect::Modern => Era::Modern,
            };
            let mut paging = Paging::new(of, era);
            let mut cursor = None;
            loop {
                let page = self
                    .send(Step::Page(of), Message::Page { of, cursor }, dialect)
                    .await;
                let next = next_cursor(&mut paging, &page);
                let has_lost_stream = self.stream.is_some()
                    && page
                        .streamed
                        .as_ref()
                        .and_then(Reply::cause)
                        .is_some_and(|cause| cause != Cause::Timeout);
                self.exchanges.push(page);
                if has_lost_stream {
                    return;
                }
                if next.is_none() {
                    break;
                }
                cursor = next;
            }
        }
    }

    async fn send(&mut self, step: Step, message: Message, dialect: &Dialect) -> Exchange {
        self.last_id += 1;
        let id = (step != Step::Initialized).then_some(self.last_id);
        let mut request = message.request(self.url.clone(), id, dialect);
        request.url_is_issued = self.stream.is_some();
        let mut exchange = Exchange {
            step,
            id,
            reply: self.visit.fetch(request).await,
            streamed: None,
        };
        let Some(id) = id.filter(|_| self.answer_may_follow(&exchange)) else {
            return exchange;
        };
        exchange.streamed = match &mut self.stream {
            Some(stream) => Some(
                self.visit
                    .listen(stream, &message::reading_for(Some(id)))
                    .await,
            ),
            None => self.resume(&exchange.reply, id, dialect).await,
        };
        exchange
    }

    /// Whether the message was taken, and a stream may yet bring its answer.
    fn answer_may_follow(&self, exchange: &Exchange) -> bool {
        let reply = &exchange.reply;
        let has_stream = self.stream.is_some() || sse::resumption(&reply.body.text()).is_some();
        reply.is_success() && has_stream && exchange.answer().is_none()
    }

    /// Since 2025-11-25 a server may close a stream after an event id, and give the answer to a GET.
    async fn resume(&mut self, closed: &Reply, id: u64, dialect: &Dialect) -> Option<Reply> {
        let Dialect::Legacy { version, session } = dialect else {
            return None;
        };
        if !matches!(closed.cause(), None | Some(Cause::Lost)) {
            return None;
        }
        let resumption = sse::resumption(&closed.body.text())?;
        let wait = Some(resumption.retry.unwrap_or(DEFAULT_RETRY))
            .filter(|it| *it <= limits::LONGEST_RETRY_AFTER)?;
        // The reply to `initialize` has only now named the session.
        let session = session
            .clone()
            .or(closed.header("mcp-session-id").map(str::to_owned));
        let dialect = Dialect::Legacy {
            version: version.clone(),
            session,
        };
        let request = message::resume_stream(
            Url::parse(&closed.url).ok()?,
            id,
            resumption.last_event_id,
            &dialect,
        );
        self.visit.pause(wait).await;
        Some(self.visit.fetch(request).await)
    }
}

/// The cursor to ask for after `page`, if its list goes on.
fn next_cursor(paging: &mut Paging, page: &Exchange) -> Option<String> {
    let body = &page.carrier().body;
    if !paging::may_hold_cursor(&body.text()) {
        return None;
    }
    let result = page.result()?;
    let (_, next) = paging.take(&result, body.size())?;
    match next {
        Next::Cursor(cursor) => Some(cursor),
        Next::End | Next::Cut(_) => None,
    }
}
