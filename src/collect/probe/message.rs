//! Everything that the crawler can say to an MCP server. There is no way here to call a tool or read a resource.

use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::model::attempt::List;
use crate::model::revision::MODERN;
use crate::net::{Request, WantedBody};
use crate::parse::rpc;

pub enum Message {
    Initialize { version: &'static str },
    Initialized,
    Discover,
    Page { of: List, cursor: Option<String> },
}

/// What every message after the opening must carry.
#[derive(Clone)]
pub enum Dialect {
    Legacy {
        version: Option<String>,
        session: Option<String>,
    },
    Modern,
}

impl Dialect {
    pub const OPENING: Self = Self::Legacy {
        version: None,
        session: None,
    };
}

impl Message {
    fn method(&self) -> &'static str {
        match self {
            Self::Initialize { .. } => "initialize",
            Self::Initialized => "notifications/initialized",
            Self::Discover => "server/discover",
            Self::Page {
                of: List::Tools, ..
            } => "tools/list",
            Self::Page {
                of: List::Resources,
                ..
            } => "resources/list",
            Self::Page {
                of: List::Prompts, ..
            } => "prompts/list",
        }
    }

    /// `id` is `None` for a notification.
    pub fn request(&self, url: Url, id: Option<u64>, dialect: &Dialect) -> Request {
        let reading = match (self, id) {
            // Some HTTP+SSE servers answer a POST as they would a GET.
            (Self::Initialize { .. }, Some(id)) => WantedBody::Until(Arc::new(move |event| {
                event.name == "endpoint" || rpc::is_answer(&event.data, id)
            })),
            _ => reading_for(id),
        };
        let mut request = Request::new(
            Method::POST,
            url,
            "application/json, text/event-stream",
            reading,
        );
        request.headers.push(("mcp-method", self.method().into()));
        request.headers.extend(dialect_headers(dialect));
        request.rpc_method = Some(self.method());
        request.opens_session = matches!(self, Self::Initialize { .. } | Self::Discover);
        request.with_json(&self.body(id, dialect))
    }

    fn body(&self, id: Option<u64>, dialect: &Dialect) -> Value {
        let mut body = json!({"jsonrpc": "2.0", "method": self.method()});
        if let Some(id) = id {
            body["id"] = id.into();
            body["params"] = self.params(dialect);
        }
        body
    }

    fn params(&self, dialect: &Dialect) -> Value {
        let mut params = match self {
            Self::Initialize { version } => {
                json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client_info()})
            }
            Self::Page {
                cursor: Some(cursor),
                ..
            } => json!({"cursor": cursor}),
            _ => json!({}),
        };
        if matches!(dialect, Dialect::Modern) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        params
    }
}

fn client_info() -> Value {
    json!({"name": "mcp-census", "version": env!("CARGO_PKG_VERSION")})
}

fn dialect_headers(dialect: &Dialect) -> impl Iterator<Item = (&'static str, String)> {
    let (version, session) = match dialect {
        Dialect::Legacy { version, session } => (version.clone(), session.clone()),
        Dialect::Modern => (Some(MODERN.into()), None),
    };
    [
        ("mcp-protocol-version", version),
        ("mcp-session-id", session),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name, value?)))
}

pub fn reading_for(id: Option<u64>) -> WantedBody {
    id.map_or(WantedBody::Brief, |id| {
        WantedBody::Until(Arc::new(move |event| rpc::is_answer(&event.data, id)))
    })
}

pub fn open_stream(url: Url) -> Request {
    Request::new(
        Method::GET,
        url,
        "text/event-stream",
        WantedBody::Until(Arc::new(|event| event.name == "endpoint")),
    )
}

pub fn resume_stream(url: Url, id: u64, last_event_id: String, dialect: &Dialect) -> Request {
    let mut request = Request::new(Method::GET, url, "text/event-stream", reading_for(Some(id)));
    request.headers.push(("last-event-id", last_event_id));
    request.headers.extend(dialect_headers(dialect));
    request
}

pub fn close_session(url: Url, session: String, version: Option<String>) -> Request {
    let mut request = Request::new(
        Method::DELETE,
        url,
        "application/json, text/event-stream",
        WantedBody::Brief,
    );
    // The stateless revision has no sessions, and servers refuse a DELETE that names it.
    let version = version.filter(|version| version.as_str() < MODERN);
    request.headers.extend(dialect_headers(&Dialect::Legacy {
        version,
        session: Some(session),
    }));
    request
}
