//! What the visits of one kind have in common: their stage, their pace and their open connections.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use url::Url;

use super::Net;
use super::connections::Connection;
use super::gate::Gate;
use super::target::Target;
use crate::model::limits;
use crate::model::sent::Stage;
use crate::model::site::Hosting;

/// The settings and connections that requests share. Clones of an agent share its open connections.
#[derive(Clone)]
pub struct Agent {
    pub(super) stage: Stage,
    /// The origin that the user chose, which the address guard does not check.
    own_origin: Option<url::Origin>,
    /// A pace of its own in place of the site's.
    own_gate: Option<Arc<Gate>>,
    connections: Arc<Mutex<Vec<Arc<Connection>>>>,
}

impl Agent {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            own_origin: None,
            own_gate: None,
            connections: Arc::default(),
        }
    }

    pub fn trusting(self, url: &Url) -> Self {
        Self {
            own_origin: Some(url.origin()),
            ..self
        }
    }

    pub fn paced(self, rate: f64, in_flight: usize) -> Self {
        Self {
            own_gate: Some(Arc::new(Gate::new(rate, in_flight))),
            ..self
        }
    }

    /// A `Visit` retries only a probe's requests. The other stages do their own retries, with more patience.
    pub(super) fn is_probe(&self) -> bool {
        self.stage == Stage::Probe
    }

    pub(super) fn timeout(&self, net: &Net) -> Duration {
        let chosen = net.settings.timeout;
        match self.stage {
            Stage::Probe => chosen,
            Stage::Registry | Stage::Evidence | Stage::Ownership => {
                chosen.max(limits::SERVICE_TIMEOUT)
            }
            Stage::Packages => chosen.max(limits::ARCHIVE_TIMEOUT),
        }
    }

    pub(super) fn target(&self, url: &Url) -> Target {
        Target {
            chosen_by_user: self.own_origin == Some(url.origin()),
            serves_archives: self.stage == Stage::Packages,
            ..Target::of(url)
        }
    }

    pub(super) fn gate(&self, net: &Net, url: &Url) -> Option<Arc<Gate>> {
        self.own_gate
            .clone()
            .or_else(|| Some(net.gates.of(Hosting::of(url)?)))
    }

    pub(super) fn connection(&self, net: &Net, target: &Target) -> Arc<Connection> {
        let mut held = self.connections.lock();
        if let Some(connection) = held.iter().find(|connection| connection.target == *target) {
            return connection.clone();
        }
        let connection = net.connections.to(target);
        held.push(connection.clone());
        connection
    }

    /// Makes the next request to `target` resolve and connect afresh, at another address if it has one.
    pub(super) fn abandon(&self, net: &Net, target: &Target) {
        for connection in self
            .connections
            .lock()
            .extract_if(.., |connection| connection.target == *target)
        {
            net.connections.abandon(&connection);
        }
    }
}
