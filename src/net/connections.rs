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
use tokio::time::Instant;

use super::dns::Resolver;
use super::target::Target;
use super::{Settings, tls};
use crate::model::failure::{Cause, Failure};
use crate::model::limits;

/// A reply that waits for memory must not use up the window that its neighbours on one HTTP/2 connection share.
const STREAM_WINDOW: u32 = 256 << 10;
const CONNECTION_WINDOW: u32 = 64 << 20;
/// The time for connecting is divided among a host's addresses, so too many would leave each too little.
const ADDRESSES_TRIED: usize = 4;
/// Below the five seconds after which Node and uvicorn close an idle connection.
const IDLE: Duration = Duration::from_secs(4);

pub struct Connection {
    pub target: Target,
    client: OnceCell<reqwest::Client>,
    addresses: Pinned,
}

pub struct Connections {
    pub resolver: Resolver,
    tls: rustls::ClientConfig,
    user_agent: HeaderValue,
    proxy: Option<reqwest::Proxy>,
    connect_timeout: Duration,
    open: Mutex<HashMap<Target, Weak<Connection>>>,
    /// When each address last failed. Only hosts with several addresses are tracked.
    failed: Mutex<HashMap<SocketAddr, Instant>>,
}

impl Connections {
    pub fn new(settings: &Settings) -> Result<Self> {
        let contact = settings
            .contact
            .as_ref()
            .map(|contact| format!("; +{contact}"))
            .unwrap_or_default();
        let user_agent = format!(
            "mcp-census/{} (read-only research crawler{contact})",
            env!("CARGO_PKG_VERSION")
        );
        Ok(Self {
            resolver: Resolver::new(settings),
            tls: tls::client_config(&settings.extra_roots)?,
            user_agent: HeaderValue::try_from(user_agent)
                .context("--contact must be one line of plain text")?,
            proxy: settings
                .proxy
                .clone()
                .map(reqwest::Proxy::all)
                .transpose()
                .context("--proxy cannot be used")?,
            connect_timeout: settings.timeout * 2 / 3,
            open: Mutex::default(),
            failed: Mutex::default(),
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
        let connection = Arc::new(Connection {
            target: target.clone(),
            client: OnceCell::new(),
            addresses: Pinned::default(),
        });
        open.insert(target.clone(), Arc::downgrade(&connection));
        connection
    }

    /// Drops a failed connection. The next one to its target resolves afresh, and tries the failed address last.
    pub fn abandon(&self, connection: &Connection) {
        self.open.lock().remove(&connection.target);
        if let [first, _, ..] = connection.addresses.0.lock()[..] {
            self.failed.lock().insert(first, Instant::now());
        }
    }

    /// Moves the address that answered to the front, so that no later request waits for a silent one.
    pub fn note_answer(&self, connection: &Connection, from: Option<SocketAddr>) {
        let mut addresses = connection.addresses.0.lock();
        let position = addresses
            .iter()
            .position(|address| Some(*address) == from)
            .unwrap_or_default();
        self.failed.lock().extend(
            addresses[..position]
                .iter()
                .map(|silent| (*silent, Instant::now())),
        );
        addresses.rotate_left(position);
    }

    /// The connection's client, with the time of the DNS lookup if this call made one.
    pub async fn client(
        &self,
        connection: &Connection,
    ) -> Result<(reqwest::Client, Option<Instant>), Failure> {
        let mut resolved_at = None;
        let build = async {
            resolved_at = Some(Instant::now());
            let mut addresses = self.resolver.addresses(&connection.target).await?;
            addresses.sort_by_key(|address| self.failed.lock().get(address).copied());
            addresses.truncate(ADDRESSES_TRIED);
            *connection.addresses.0.lock() = addresses;
            self.build(&connection.target, connection.addresses.clone())
                .map_err(|error| Cause::Ours.because(error))
        };
        let client = connection.client.get_or_try_init(|| build).await?.clone();
        Ok((client, resolved_at))
    }

    fn build(&self, target: &Target, addresses: Pinned) -> reqwest::Result<reqwest::Client> {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(self.tls.clone())
            .user_agent(self.user_agent.clone())
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .referer(false)
            .gzip(!target.serves_archives)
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
            None if addresses.0.lock().len() > 1 => builder
                .connect_timeout(self.connect_timeout)
                .dns_resolver(addresses),
            None => builder.dns_resolver(addresses),
        }
        .build()
    }
}

/// The vetted addresses of a host, in the order in which they are tried.
#[derive(Clone, Default)]
struct Pinned(Arc<Mutex<Vec<SocketAddr>>>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(
            Box::new(self.0.lock().clone().into_iter()) as Addrs,
        )))
    }
}
