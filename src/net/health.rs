//! Tells an outage of our own network from a dead server, by trying witnesses: hosts that have answered before.

use std::collections::VecDeque;
use std::time::Duration;

use base64::Engine;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::Net;
use super::dns::is_out_of_sockets;
use super::target::Target;
use crate::model::failure::Cause;
use crate::model::limits;
use crate::process::progress;

const WITNESSES_KEPT: usize = 24;
const WITNESSES_ASKED: usize = 4;
/// One site that falls silent has banned us or gone down. Only several together point at our own network.
const SITES_THAT_SHOW_AN_OUTAGE: usize = 2;
/// How long other requests get to show that the network is up, before a witness is contacted.
const GRACE: Duration = Duration::from_millis(750);
const WITNESS_DEADLINE: Duration = Duration::from_secs(4);
const LOOK_AGAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Default)]
struct State {
    /// The network worked at some moment after this one.
    connected_after: Option<Instant>,
    /// The resolver worked at some moment after this one.
    resolved_after: Option<Instant>,
    is_down: bool,
    last_outage_ended: Option<Instant>,
}

#[derive(Default)]
pub struct Health {
    state: watch::Sender<State>,
    /// For each of a few operators, the host that answered most recently.
    witnesses: Mutex<VecDeque<(String, Target)>>,
    inquiry: tokio::sync::Mutex<()>,
}

impl Health {
    pub fn add_witness(&self, target: Target) {
        let operator = target.operator();
        let mut witnesses = self.witnesses.lock();
        witnesses.retain(|(known, _)| *known != operator);
        witnesses.push_front((operator, target));
        witnesses.truncate(WITNESSES_KEPT);
    }

    /// `target` was resolved, connected to and heard from, all since `began`.
    pub fn note_success(&self, target: &Target, began: Instant) {
        self.add_witness(target.clone());
        self.state.send_modify(|state| {
            state.connected_after = state.connected_after.max(Some(began));
            state.resolved_after = state.resolved_after.max(target.is_named().then_some(began));
        });
    }

    pub async fn until_up(&self) {
        if self.state.borrow().is_down {
            let _ = self
                .state
                .subscribe()
                .wait_for(|state| !state.is_down)
                .await;
        }
    }

    /// Whether a failure just now, in work that began at `began`, was our own. If so, returns when the outage is over.
    pub async fn was_ours(&self, net: &Net, cause: Cause, began: Instant) -> bool {
        let failed_at = Some(Instant::now());
        let needs_name = matches!(cause, Cause::Dns | Cause::NoSuchHost);
        let verdict = |state: &State| {
            let works_after = if needs_name {
                state.resolved_after
            } else {
                state.connected_after
            };
            let overlaps_outage = state.last_outage_ended > Some(began);
            (!state.is_down && (overlaps_outage || works_after >= failed_at))
                .then_some(overlaps_outage)
        };
        let can_tell = |witness: &Target| witness.is_named() || !needs_name;
        let proxy = net.settings.proxy.as_ref().filter(|_| !needs_name);
        if proxy.is_none() && self.count_witnesses(can_tell) < SITES_THAT_SHOW_AN_OUTAGE {
            return false;
        }
        let _ = timeout(
            GRACE,
            self.state
                .subscribe()
                .wait_for(|state| verdict(state).is_some()),
        )
        .await;
        if let Some(verdict) = verdict(&self.state.borrow()) {
            return verdict;
        }
        let _inquiry = self.inquiry.lock().await;
        if let Some(verdict) = verdict(&self.state.borrow()) {
            return verdict;
        }
        if self.ask_witnesses(net, proxy, &can_tell).await {
            return false;
        }
        progress::warn(
            "hosts that answered earlier cannot be reached, so our own network seems down; waiting for it",
        );
        self.state.send_modify(|state| state.is_down = true);
        let give_up = Instant::now() + limits::OUTAGE_PATIENCE;
        while !self.ask_witnesses(net, proxy, &can_tell).await {
            if Instant::now() > give_up {
                net.stop.request("our own network or resolver stayed down");
                return true;
            }
            sleep(LOOK_AGAIN).await;
        }
        progress::note("The network is back.");
        self.state.send_modify(|state| {
            state.is_down = false;
            state.last_outage_ended = Some(Instant::now());
        });
        true
    }

    /// Resolves and connects to a few witnesses in turn, and sends them no request.
    async fn ask_witnesses(
        &self,
        net: &Net,
        proxy: Option<&Url>,
        can_tell: &impl Fn(&Target) -> bool,
    ) -> bool {
        let count = self.count_witnesses(can_tell);
        if let Some(proxy) = proxy.filter(|_| count < SITES_THAT_SHOW_AN_OUTAGE) {
            return timeout(WITNESS_DEADLINE, dial(proxy))
                .await
                .is_ok_and(|stream| stream.is_some());
        }
        for _ in 0..count.min(WITNESSES_ASKED) {
            let Some(witness) = self.next_witness(can_tell) else {
                break;
            };
            let began = Instant::now();
            if timeout(WITNESS_DEADLINE, accepts(net, &witness)).await == Ok(Some(())) {
                self.note_success(&witness, began);
                return true;
            }
            while is_out_of_sockets() {
                sleep(GRACE).await;
            }
        }
        false
    }

    fn count_witnesses(&self, can_tell: impl Fn(&Target) -> bool) -> usize {
        self.witnesses
            .lock()
            .iter()
            .filter(|(_, witness)| can_tell(witness))
            .count()
    }

    fn next_witness(&self, can_tell: impl Fn(&Target) -> bool) -> Option<Target> {
        let mut witnesses = self.witnesses.lock();
        let first = witnesses
            .iter()
            .position(|(_, witness)| can_tell(witness))?;
        witnesses.rotate_left(first + 1);
        witnesses.back().map(|(_, witness)| witness.clone())
    }
}

async fn dial(proxy: &Url) -> Option<TcpStream> {
    TcpStream::connect(format!(
        "{}:{}",
        proxy.host_str()?,
        proxy.port_or_known_default()?
    ))
    .await
    .ok()
}

async fn accepts(net: &Net, witness: &Target) -> Option<()> {
    let addresses = net.connections.resolver.addresses(witness).await.ok()?;
    let Some(proxy) = &net.settings.proxy else {
        return TcpStream::connect(&addresses[..]).await.ok().map(drop);
    };
    let mut tunnel = dial(proxy).await?;
    if proxy.scheme() != "http" {
        return Some(());
    }
    let authority = format!("{}:{}", witness.host, witness.port);
    let mut request = format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n");
    if let Some(password) = proxy.password() {
        let login: Vec<u8> =
            percent_encoding::percent_decode_str(&format!("{}:{password}", proxy.username()))
                .collect();
        request += &format!(
            "Proxy-Authorization: Basic {}\r\n",
            base64::prelude::BASE64_STANDARD.encode(login)
        );
    }
    tunnel
        .write_all(format!("{request}\r\n").as_bytes())
        .await
        .ok()?;
    let mut status_line = [0; b"HTTP/1.1 200".len()];
    tunnel.read_exact(&mut status_line).await.ok()?;
    // A 5xx is the proxy saying that it cannot reach the host.
    (status_line[9] != b'5').then_some(())
}
