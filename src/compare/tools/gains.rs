//! Finds the watched capabilities that a server's tools have gained. Tools that we could not read never show a gain.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::{Place, Snapshot, for_each_comparable_reading, package};
use crate::model::capability::Capability;
use crate::tables::capabilities::CapabilityRow;
use crate::tables::context::CapabilityGain;
use crate::tables::listed::Remote;
use crate::tables::{Folder, Row};

pub struct Gains {
    pub servers_compared: usize,
    /// The gravest first.
    pub rows: Vec<CapabilityGain>,
}

/// The two censuses must be judged alike. `None` when one is from before capabilities were read.
pub fn between(old: &Snapshot, new: &Snapshot) -> Result<Option<Gains>> {
    if !old.tables.has(CapabilityRow::NAME) || !new.tables.has(CapabilityRow::NAME) {
        return Ok(None);
    }
    let (before, after) = (Earlier::read(old)?, watched_in(&new.tables)?);
    let (mut compared, mut rows) = (HashSet::new(), BTreeMap::new());
    let mut compare = |server: &String, place: Place| {
        let (Some((server, was)), Some(is)) =
            (old.servers.get_key_value(server), new.servers.get(server))
        else {
            return;
        };
        if before.are_endpoints_whole.get(server) == Some(&false) {
            return;
        }
        compared.insert(server);
        for (capability, tool) in after.get(&place).into_iter().flatten() {
            if !before.had.contains(&(server, *capability)) {
                let (url, identifier) = match place.clone() {
                    Place::Endpoint(url) => (Some(url), None),
                    Place::Package { identifier, .. } => (None, Some(identifier)),
                };
                rows.entry((*capability, server)).or_insert(CapabilityGain {
                    server: server.clone(),
                    capability: *capability,
                    url,
                    identifier,
                    tool: tool.clone(),
                    same_version: was.version == is.version,
                });
            }
        }
    };
    // An endpoint is compared with all that its server had before, so a move to another URL hides no gain.
    new.tables.for_each(|remote: Remote| {
        if is_whole(new, &remote.url) && before.are_endpoints_whole.contains_key(&remote.server) {
            compare(&remote.server, Place::Endpoint(remote.url));
        }
    })?;
    for_each_comparable_reading(old, new, |place, earlier, _| {
        // If an earlier tool was understood only in part, it may have had the capability already.
        if earlier.unresolved_tool_count == Some(0) {
            compare(&earlier.server, place);
        }
    })?;
    Ok(Some(Gains {
        servers_compared: compared.len(),
        rows: rows.into_values().collect(),
    }))
}

fn is_whole(census: &Snapshot, url: &str) -> bool {
    census
        .endpoints
        .get(url)
        .is_some_and(|it| it.tools_are_known)
}

/// What the earlier census knew of each server.
#[derive(Default)]
struct Earlier<'e> {
    /// For each server with an endpoint, whether the tools of all its endpoints were read whole.
    are_endpoints_whole: HashMap<&'e String, bool>,
    had: HashSet<(&'e String, Capability)>,
}

impl<'e> Earlier<'e> {
    fn read(old: &'e Snapshot) -> Result<Self> {
        let watched = watched_in(&old.tables)?;
        let listed = |name: &String| old.servers.get_key_value(name).map(|(name, _)| name);
        let mut earlier = Self::default();
        let mut add = |server: &'e String, place: &Place| {
            let shown = watched.get(place).into_iter().flatten();
            earlier.had.extend(shown.map(|(it, _)| (server, *it)));
        };
        old.tables.for_each(|remote: Remote| {
            if let Some(server) = listed(&remote.server) {
                *earlier.are_endpoints_whole.entry(server).or_insert(true) &=
                    is_whole(old, &remote.url);
                add(server, &Place::Endpoint(remote.url));
            }
        })?;
        for place in watched.keys() {
            if let Place::Package { server, .. } = place
                && let Some(server) = listed(server)
            {
                add(server, place);
            }
        }
        Ok(earlier)
    }
}

/// The watched capabilities of each place, each with the first tool that shows it.
fn watched_in(tables: &Folder) -> Result<HashMap<Place, Vec<(Capability, String)>>> {
    let mut watched = HashMap::<_, Vec<(Capability, String)>>::new();
    tables.for_each(|row: CapabilityRow| {
        let declared = row.server.zip(row.identifier);
        let place = row
            .url
            .map(Place::Endpoint)
            .or(declared.map(|(server, identifier)| package(&server, &identifier)));
        if let Some(place) = place.filter(|_| row.capability.is_watched()) {
            let shown = watched.entry(place).or_default();
            if shown.iter().all(|(known, _)| *known != row.capability) {
                shown.push((row.capability, row.tool));
            }
        }
    })?;
    Ok(watched)
}
