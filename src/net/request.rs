//! A request to send.

use std::sync::Arc;

use reqwest::Method;
use url::Url;

use crate::text::sse::Event;

/// How much of a successful reply is wanted.
#[derive(Clone)]
pub enum WantedBody {
    /// The status matters, and the body hardly.
    Brief,
    /// All of it, up to so many decoded bytes.
    Whole(usize),
    /// All of a JSON body, or an event stream up to the first event that this accepts.
    Until(Arc<dyn Fn(&Event) -> bool + Send + Sync>),
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    /// `authorization` and `mcp-session-id` never follow a redirect to another origin.
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<bytes::Bytes>,
    pub wanted_body: WantedBody,
    pub rpc_method: Option<&'static str>,
    /// Such a request is never sent again once a 2xx or a session id has arrived.
    pub opens_session: bool,
    /// The server gave us this URL for this session or download, so a token in its query is ours to use.
    pub url_is_issued: bool,
}

impl Request {
    pub fn new(method: Method, url: Url, accept: &str, wanted_body: WantedBody) -> Self {
        let headers = vec![("accept", accept.to_owned())];
        Self {
            method,
            url,
            headers,
            body: None,
            wanted_body,
            rpc_method: None,
            opens_session: false,
            url_is_issued: false,
        }
    }

    pub fn get_json(url: Url, limit: usize) -> Self {
        Self::new(
            Method::GET,
            url,
            "application/json",
            WantedBody::Whole(limit),
        )
    }

    pub fn with_json(mut self, body: &serde_json::Value) -> Self {
        self.headers
            .push(("content-type", "application/json".into()));
        Self {
            method: Method::POST,
            body: Some(body.to_string().into()),
            ..self
        }
    }
}
