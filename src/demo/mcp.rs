//! Invented MCP servers, one for each way of speaking the protocol or of refusing to.

use std::collections::HashMap;

use bytes::Bytes;
use futures::stream;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::loopback::{Answer, Asked};
use crate::model::revision::MODERN;

const TOOLS_A_PAGE: usize = 3;

fn result(asked: &Asked, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": asked.body["id"], "result": result})
}

pub fn error(asked: &Asked, code: i64, message: &str) -> Answer {
    Answer::json(
        &json!({"jsonrpc": "2.0", "id": asked.body["id"], "error": {"code": code, "message": message}}),
    )
}

/// `None` for a notification, and for what the 2025 revisions do not know.
fn reply_to(asked: &Asked, version: &str, tools: &[Value]) -> Option<Value> {
    let start = asked.body["params"]["cursor"]
        .as_str()
        .and_then(|cursor| cursor.parse().ok())
        .unwrap_or(0);
    let found = match asked.body["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": version,
            "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
            "serverInfo": {"name": asked.host, "version": "1.0.0"},
        }),
        "tools/list" => json!({
            "tools": tools.iter().skip(start).take(TOOLS_A_PAGE).collect::<Vec<_>>(),
            "nextCursor": (start + TOOLS_A_PAGE < tools.len()).then(|| (start + TOOLS_A_PAGE).to_string()),
        }),
        "resources/list" => json!({"resources": [{"name": "guide", "uri": "docs://guide"}]}),
        "prompts/list" => json!({"prompts": [{"name": "summarise"}]}),
        _ => return None,
    };
    Some(result(asked, found))
}

/// Streamable HTTP with JSON replies and no session.
pub fn plain(asked: &Asked, version: &str, tools: &[Value]) -> Answer {
    match reply_to(asked, version, tools) {
        Some(reply) => Answer::json(&reply),
        None if asked.body["id"].is_null() => Answer::status(202),
        None => error(asked, -32601, "Method not found"),
    }
}

/// Streamable HTTP with a session, and replies as event streams that stay open.
pub fn streaming(asked: &Asked, tools: &[Value]) -> Answer {
    let in_session = asked.headers.contains_key("mcp-session-id");
    match reply_to(asked, "2025-11-25", tools) {
        _ if !in_session && asked.body["method"] != "initialize" => Answer::status(400),
        Some(reply) => Answer::stream(
            &format!("event: message\ndata: {reply}\n\n"),
            stream::pending(),
        )
        .with("mcp-session-id", "session"),
        None => plain(asked, "2025-11-25", tools),
    }
}

/// Answers as a server that speaks only the stateless 2026 revision.
pub fn stateless(asked: &Asked, tools: &[Value]) -> Answer {
    if asked.body["method"] == "initialize" {
        return Answer {
            status: 400,
            ..error(asked, -32022, "Unsupported protocol version")
        };
    }
    dual(asked, tools)
}

/// The stateless revision, and `initialize` too.
pub fn dual(asked: &Asked, tools: &[Value]) -> Answer {
    match asked.body["method"].as_str() {
        Some("server/discover") => Answer::json(&result(
            asked,
            json!({"supportedVersions": [MODERN], "capabilities": {"tools": {}}}),
        )),
        _ => plain(asked, "2025-11-25", tools),
    }
}

/// How an authorization server gets to know its clients.
#[derive(PartialEq)]
pub enum Clients {
    Registered,
    ByMetadata,
}

/// OAuth, with its metadata on the same host.
pub fn oauth(asked: &Asked, clients: Clients) -> Answer {
    let registers_clients = clients == Clients::Registered;
    let origin = format!("https://{}", asked.host);
    match asked.path.as_str() {
        "/.well-known/oauth-protected-resource" => {
            Answer::json(&json!({"resource": origin, "authorization_servers": [origin]}))
        }
        "/.well-known/oauth-authorization-server" => Answer::json(&json!({
            "issuer": origin,
            "token_endpoint": format!("{origin}/token"),
            "code_challenge_methods_supported": ["S256"],
            "registration_endpoint": registers_clients.then(|| format!("{origin}/register")),
            "client_id_metadata_document_supported": !registers_clients,
        })),
        _ => Answer::status(401).with(
            "www-authenticate",
            format!("Bearer resource_metadata=\"{origin}/.well-known/oauth-protected-resource\""),
        ),
    }
}

/// The older HTTP+SSE, whose answers come on the stream that a GET opened.
#[derive(Default)]
pub struct OldStreams(Mutex<HashMap<String, UnboundedSender<Bytes>>>);

impl OldStreams {
    pub fn answer(&self, asked: &Asked, tools: &[Value]) -> Answer {
        if asked.method == "GET" {
            let (sender, mut events) = unbounded_channel();
            self.0.lock().insert(asked.host.clone(), sender);
            return Answer::stream(
                "event: endpoint\ndata: /messages\n\n",
                stream::poll_fn(move |context| events.poll_recv(context)),
            );
        }
        if asked.path != "/messages" {
            return Answer::status(405);
        }
        if let Some((reply, stream)) =
            reply_to(asked, "2024-11-05", tools).zip(self.0.lock().get(&asked.host))
        {
            let _ = stream.send(format!("data: {reply}\n\n").into());
        }
        Answer::status(202)
    }
}
