//! The tools that changed, where a whole list was read in both censuses. The lists that differ wait on disk.

mod definition;
mod findings;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use serde::Serialize;

use self::definition::Definition;
use self::findings::Findings;
use super::Snapshot;
use crate::model::site::Hosting;
use crate::store::scratch::Lists;
use crate::tables::Folder;
use crate::tables::context::{ToolChange, ToolChangeCount};
use crate::tables::listed::Remote;
use crate::tables::packaged::{PackageArchive, PackageTool};
use crate::tables::probed::Tool;

/// What has a list of tools.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
enum Place {
    Endpoint(String),
    Package { server: String, identifier: String },
}

/// Hands `take` each change, in an order that no finding affects. Findings are compared only if the two censuses
/// `are_judged_alike`.
pub fn changes(
    old: &Snapshot,
    new: &Snapshot,
    are_judged_alike: bool,
    take: &mut dyn FnMut(ToolChange) -> Result<()>,
) -> Result<ToolChangeCount> {
    let mut places = comparable_places(old, new)?;
    let servers_compared = HashSet::<&String>::from_iter(places.values().flatten()).len();
    let hasher = RandomState::new();
    let (old_hashes, new_hashes) = (
        list_hashes(&old.tables, &hasher)?,
        list_hashes(&new.tables, &hasher)?,
    );
    places.retain(|place, _| old_hashes.get(place) != new_hashes.get(place));

    let is_changed = |place: &Place| places.contains_key(place);
    let (old_lists, new_lists) = (
        lists_in(&old.tables, is_changed)?,
        lists_in(&new.tables, is_changed)?,
    );
    let old_findings = Findings::read(&old.tables, is_changed)?;
    let new_findings = Findings::read(&new.tables, |place| are_judged_alike && is_changed(place))?;
    let (mut operators, mut with_new_finding) = (HashSet::new(), HashSet::new());
    for (place, servers) in &places {
        let differences = definition::differences(old_lists.of(place)?, new_lists.of(place)?);
        let brought = new_findings.brought_by(&differences, &old_findings, place);
        let (url, identifier, operator) = match place {
            Place::Endpoint(url) => (Some(url), None, Hosting::of_listed(url).map(|it| it.site)),
            Place::Package { server, identifier } => (
                None,
                Some(identifier),
                server.split('/').next().map(str::to_owned),
            ),
        };
        for server in servers {
            let versions = old.servers.get(server).zip(new.servers.get(server));
            for (difference, found) in differences.iter().zip(&brought) {
                operators.insert(operator.clone());
                with_new_finding.extend(found.map(|_| server));
                take(ToolChange {
                    server: server.clone(),
                    url: url.cloned(),
                    identifier: identifier.cloned(),
                    tool: difference.tool.clone(),
                    change: difference.kind,
                    old: difference.old.clone().map(Into::into),
                    new: difference.new.clone().map(Into::into),
                    new_finding: found.map(|found| crate::model::kind::InTool(found.kind)),
                    disclosure: found.and_then(|found| found.disclosure.clone()),
                    digits_only: difference.is_in_digits_only(),
                    same_version: versions.map(|(old, new)| old.version == new.version),
                })?;
            }
        }
    }
    Ok(ToolChangeCount {
        servers_compared,
        operators_changed: operators.len(),
        servers_with_new_finding: are_judged_alike.then_some(with_new_finding.len()),
    })
}

/// The places whose whole list was read in both censuses, each with the servers that list it now.
fn comparable_places(old: &Snapshot, new: &Snapshot) -> Result<BTreeMap<Place, Vec<String>>> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    new.tables.for_each(|remote: Remote| {
        let is_known = |census: &Snapshot| {
            census
                .endpoints
                .get(&remote.url)
                .is_some_and(|it| it.tools_are_known)
        };
        if is_known(old) && is_known(new) {
            places
                .entry(Place::Endpoint(remote.url))
                .or_default()
                .push(remote.server);
        }
    })?;
    // Two releases of the reader can differ about the same source.
    let old_readers = whole_readings(&old.tables)?;
    for (place, reader) in whole_readings(&new.tables)? {
        if let Place::Package { server, .. } = &place
            && old_readers.get(&place) == Some(&reader)
        {
            places.insert(place.clone(), vec![server.clone()]);
        }
    }
    Ok(places)
}

/// The packages in which the reader found tools and lost nothing, each with that reader's version.
fn whole_readings(tables: &Folder) -> Result<HashMap<Place, Option<String>>> {
    let whole = tables.select(|it: &PackageArchive| it.tool_count.is_some() && !it.partial)?;
    let reading = |it: PackageArchive| {
        (
            Place::Package {
                server: it.server,
                identifier: it.identifier,
            },
            it.reader_version,
        )
    };
    Ok(whole.into_iter().map(reading).collect())
}

fn for_each_tool(
    tables: &Folder,
    mut take: impl FnMut(Place, Definition) -> Result<()>,
) -> Result<()> {
    tables.try_for_each(|tool: Tool| {
        take(
            Place::Endpoint(tool.url.clone()),
            Definition::of_served(tool),
        )
    })?;
    tables.try_for_each(|tool: PackageTool| {
        let place = Place::Package {
            server: tool.server.clone(),
            identifier: tool.identifier.clone(),
        };
        take(place, Definition::of_declared(tool))
    })
}

/// A sum of the tools' hashes, and so the same in any order.
fn list_hashes(tables: &Folder, hasher: &RandomState) -> Result<HashMap<Place, u64>> {
    let mut hashes = HashMap::new();
    for_each_tool(tables, |place, tool| {
        let sum: &mut u64 = hashes.entry(place).or_default();
        *sum = sum.wrapping_add(hasher.hash_one(tool));
        Ok(())
    })?;
    Ok(hashes)
}

fn lists_in(tables: &Folder, is_wanted: impl Fn(&Place) -> bool) -> Result<Lists<Definition>> {
    let mut lists = Lists::new()?;
    for_each_tool(tables, |place, tool| {
        if is_wanted(&place) {
            lists.push(&place, &tool)?;
        }
        Ok(())
    })?;
    Ok(lists)
}
