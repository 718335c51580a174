//! One HTTP client for each origin, pinned to the addresses that the guard has passed.
//!
//! A client lives only while a visit holds it, so idle sockets close at once instead of filling a shared pool.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HeaderValue;
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::dns::Resolver;
use super::failure::{Cause, Failure};
use super::{Settings, limits, tls};

/// A reply that waits for memory must not use up the window that its neighbours on one HTTP/2 connection share.
const STREAM_WINDOW: u32 = 256 << 10;
const CONNECTION_WINDOW: u32 = 16 << 20;
/// Below the five seconds after which Node and uvicorn close an idle connection.
const IDLE: Duration = Duration::from_secs(4);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub host: Host,
    pub port: u16,
    /// The registry and the service URLs are the user's own choice, and pass no guard.
    pub chosen_by_user: bool,
}

impl Target {
    pub fn of(url: &Url, chosen_by_user: bool) -> Self {
        let host = url.host().map_or(Host::Domain(String::new()), |host| host.to_owned());
        Self { host, port: url.port_or_known_default().unwrap_or(443), chosen_by_user }
    }

    pub fn is_named(&self) -> bool {
        matches!(self.host, Host::Domain(_))
    }
}

pub struct Connection {
    pub target: Target,
    client: OnceCell<reqwest::Client>,
}

pub struct Connections {
    pub resolver: Resolver,
    tls: rustls::ClientConfig,
    user_agent: HeaderValue,
    proxy: Option<reqwest::Proxy>,
    open: Mutex<HashMap<Target, Weak<Connection>>>,
}

impl Connections {
    pub fn new(settings: &Settings) -> Result<Self> {
        let contact = settings.contact.as_ref().map(|contact| format!("; +{contact}")).unwrap_or_default();
        let user_agent = format!("mcp-census/{} (read-only research crawler{contact})", env!("CARGO_PKG_VERSION"));
        Ok(Self {
            resolver: Resolver::new(settings),
            tls: tls::client_config(&settings.extra_roots)?,
            user_agent: HeaderValue::try_from(user_agent).context("--contact must be one line of plain text")?,
            proxy: settings.proxy.clone().map(reqwest::Proxy::all).transpose().context("--proxy cannot be used")?,
            open: Mutex::default(),
        })
    }

    pub fn to(&self, target: &Target) -> Arc<Connection> {
        let mut open = self.open.lock();
        if let Some(connection) = open.get(target).and_then(Weak::upgrade) {
            return connection;
        }
        if open.len() == open.capacity() {
            open.retain(|_, connection| connection.strong_count() > 0);
            open.reserve(256);
        }
        let connection = Arc::new(Connection { target: target.clone(), client: OnceCell::new() });
        open.insert(target.clone(), Arc::downgrade(&connection));
        connection
    }

    /// Makes the next request to `target` resolve and connect afresh.
    pub fn forget(&self, target: &Target) {
        self.open.lock().remove(target);
    }

    /// The client, and whether this call resolved its name.
    pub async fn client(&self, connection: &Connection) -> Result<(reqwest::Client, bool), Failure> {
        let mut is_fresh = false;
        let build = async {
            is_fresh = true;
            self.build(self.resolver.addresses(&connection.target).await?).map_err(|error| Cause::Ours.because(error))
        };
        let client = connection.client.get_or_try_init(|| build).await?.clone();
        Ok((client, is_fresh))
    }

    fn build(&self, addresses: Vec<SocketAddr>) -> reqwest::Result<reqwest::Client> {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(self.tls.clone())
            .user_agent(self.user_agent.clone())
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .referer(false)
            .gzip(true)
            .pool_idle_timeout(IDLE)
            // No connection lives long enough for these to matter, and each costs a system call.
            .tcp_keepalive(None)
            .tcp_keepalive_interval(None)
            .tcp_keepalive_retries(None)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .http2_max_header_list_size(2 * limits::HEADER_BYTES as u32)
            .no_proxy();
        match &self.proxy {
            Some(proxy) => builder.proxy(proxy.clone()),
            None => builder.dns_resolver(Pinned(addresses)),
        }
        .build()
    }
}

struct Pinned(Vec<SocketAddr>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(Box::new(self.0.clone().into_iter()) as Addrs)))
    }
}
