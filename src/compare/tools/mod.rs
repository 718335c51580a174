//! Finds the tools and instructions that changed, where a whole list was read in both censuses. The lists to compare
//! are kept on disk, to save memory.

mod definition;
mod findings;
pub mod gains;
mod meaning;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use self::definition::{Definition, Part};
use self::findings::Findings;
use super::Snapshot;
use crate::model::site::Hosting;
use crate::store::scratch::Lists;
use crate::tables::context::{ToolChange, ToolChangeCount};
use crate::tables::listed::Remote;
use crate::tables::packaged::{PackageArchive, PackageTool};
use crate::tables::probed::{Endpoint, Tool};
use crate::tables::{Folder, Row};

/// An endpoint or a package, either of which has a list of tools.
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
    let compared = comparable_places(old, new)?;
    let not_kept = NotKept::by(&[&old.tables, &new.tables]);
    let count_servers = |is_counted: &dyn Fn(&Place) -> bool| {
        let counted = compared.iter().filter(|(place, _)| is_counted(place));
        HashSet::<&String>::from_iter(counted.flat_map(|(_, it)| &it.servers)).len()
    };
    let servers_compared = count_servers(&|_| true);
    let servers_compared_in_part = count_servers(&|place| !not_kept.at(place).is_empty());
    let may_differ = compared.into_iter().filter(|(_, it)| !it.has_same_hash);
    let places = BTreeMap::from_iter(may_differ.map(|(place, it)| (place, it.servers)));
    let mut count = ToolChangeCount {
        servers_compared,
        servers_compared_in_part: Some(servers_compared_in_part),
        operators_changed: 0,
        servers_with_new_finding: are_judged_alike.then_some(0),
        servers_compared_for_gains: None,
    };
    if places.is_empty() {
        return Ok(count);
    }

    let is_changed = |place: &Place| places.contains_key(place);
    let (old_lists, new_lists) = (
        lists_in(&old.tables, is_changed)?,
        lists_in(&new.tables, is_changed)?,
    );
    let old_findings = Findings::read(&old.tables, is_changed)?;
    let new_findings = Findings::read(&new.tables, |place| are_judged_alike && is_changed(place))?;
    let (mut operators, mut with_new_finding) = (HashSet::new(), HashSet::new());
    for (place, servers) in &places {
        let differences = definition::differences(
            old_lists.of(place)?,
            new_lists.of(place)?,
            not_kept.at(place),
        );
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
            let all = differences.iter().zip(&brought);
            for (difference, found) in all.filter(|(it, found)| it.is_certain || found.is_some()) {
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
                    new_finding: found.map(|found| crate::model::kind::ScanKind(found.kind)),
                    disclosure: found.and_then(|found| found.disclosure.clone()),
                    digits_only: difference.is_in_digits_only(),
                    same_version: versions.map(|(old, new)| old.version == new.version),
                })?;
            }
        }
    }
    count.operators_changed = operators.len();
    count.servers_with_new_finding = are_judged_alike.then_some(with_new_finding.len());
    Ok(count)
}

/// The parts of a tool that an earlier release did not store. A null there does not mean that the tool lacked the part.
struct NotKept {
    of_endpoints: Vec<Part>,
    of_packages: Vec<Part>,
}

impl NotKept {
    fn by(folders: &[&Folder]) -> Self {
        let lacking = |columns: [(Part, &str, &str); 2]| {
            let lacking = columns.into_iter().filter(|(_, table, column)| {
                !folders.iter().all(|it| it.has_column(table, column))
            });
            lacking.map(|(part, ..)| part).collect()
        };
        Self {
            of_endpoints: lacking([
                (Part::SecondTitle, Tool::NAME, "second_title"),
                (Part::OutputSchema, Tool::NAME, "output_schema"),
            ]),
            of_packages: lacking([
                (Part::Title, PackageTool::NAME, "title"),
                (Part::Instructions, PackageArchive::NAME, "instructions"),
            ]),
        }
    }

    fn at(&self, place: &Place) -> &[Part] {
        match place {
            Place::Endpoint(_) => &self.of_endpoints,
            Place::Package { .. } => &self.of_packages,
        }
    }
}

struct Compared {
    /// The servers that list the place now.
    servers: Vec<String>,
    /// Whether a stored hash shows that nothing differs, so that its texts need not be compared.
    has_same_hash: bool,
}

impl Compared {
    fn new(old_hash: &Option<String>, new_hash: &Option<String>) -> Self {
        Self {
            servers: Vec::new(),
            has_same_hash: old_hash.is_some() && old_hash == new_hash,
        }
    }
}

/// The places whose whole list was read in both censuses.
fn comparable_places(old: &Snapshot, new: &Snapshot) -> Result<BTreeMap<Place, Compared>> {
    let mut places = BTreeMap::new();
    new.tables.for_each(|remote: Remote| {
        let known = [old, new].map(|census| {
            census
                .endpoints
                .get(&remote.url)
                .filter(|it| it.tools_are_known)
        });
        if let [Some(before), Some(after)] = known {
            places
                .entry(Place::Endpoint(remote.url))
                .or_insert_with(|| Compared::new(&before.text_hash, &after.text_hash))
                .servers
                .push(remote.server);
        }
    })?;
    for_each_comparable_reading(old, new, |place, before, after| {
        let mut compared = Compared::new(&before.sha256, &after.sha256);
        compared.servers.push(after.server);
        places.insert(place, compared);
    })?;
    Ok(places)
}

/// Hands `take` both readings of each package that was read whole in both censuses.
fn for_each_comparable_reading(
    old: &Snapshot,
    new: &Snapshot,
    mut take: impl FnMut(Place, &PackageArchive, PackageArchive),
) -> Result<()> {
    let old_readings = whole_readings(&old.tables)?;
    for (place, after) in whole_readings(&new.tables)? {
        // Two versions of the reader can read the same source differently, which would look like a change.
        if let Some(before) = old_readings.get(&place)
            && before.reader_version == after.reader_version
        {
            take(place, before, after);
        }
    }
    Ok(())
}

/// The packages that were read whole, without their instructions, which may be long.
fn whole_readings(tables: &Folder) -> Result<BTreeMap<Place, PackageArchive>> {
    let mut whole = BTreeMap::new();
    tables.for_each(|it: PackageArchive| {
        if it.is_read_whole() {
            whole.insert(
                package(&it.server, &it.identifier),
                PackageArchive {
                    instructions: None,
                    ..it
                },
            );
        }
    })?;
    Ok(whole)
}

fn package(server: &str, identifier: &str) -> Place {
    Place::Package {
        server: server.to_owned(),
        identifier: identifier.to_owned(),
    }
}

fn lists_in(tables: &Folder, is_wanted: impl Fn(&Place) -> bool) -> Result<Lists<Definition>> {
    let mut lists = Lists::new()?;
    let mut add = |place: Place, define: &dyn Fn() -> Definition| {
        if is_wanted(&place) {
            lists.push(&place, &define())?;
        }
        Ok(())
    };
    tables.try_for_each(|it: Endpoint| {
        add(Place::Endpoint(it.url), &|| {
            Definition::of_instructions(it.instructions.as_deref())
        })
    })?;
    tables.try_for_each(|it: Tool| {
        add(Place::Endpoint(it.url.clone()), &|| {
            Definition::of_served(it.clone())
        })
    })?;
    tables.try_for_each(|it: PackageArchive| {
        add(package(&it.server, &it.identifier), &|| {
            Definition::of_instructions(it.instructions.as_deref())
        })
    })?;
    tables.try_for_each(|it: PackageTool| {
        add(package(&it.server, &it.identifier), &|| {
            Definition::of_declared(it.clone())
        })
    })?;
    Ok(lists)
}
