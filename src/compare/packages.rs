//! What the new version of a package has that the old one lacked. Both must have been read.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use serde::Deserialize;

use super::Snapshot;
use crate::model::change::ChangeKind;
use crate::model::listing::is_a_secret_variable;
use crate::model::package::{ArchiveRecord, ArchiveStatus, Contents, Mention, PackageFact};
use crate::reader::mentions::MOST_MENTIONS;
use crate::store::{Position, Raw, Reader};
use crate::tables::context::Change;
use crate::tables::packaged::{PackageArchive, PackageCredentialField, PackageFactRow};
use crate::text::json;

#[derive(Default)]
pub struct Additions {
    pub changes: Vec<Change>,
    pub facts: Vec<PackageFactRow>,
}

/// A server, and its package.
type Listed = (String, String);

/// One census's packages that were read.
struct Versions {
    archives: BTreeMap<Listed, PackageArchive>,
    /// The tool and pointer of each credential field.
    fields: HashMap<Listed, Vec<(String, Option<String>)>>,
}

impl Versions {
    fn read(snapshot: &Snapshot) -> Result<Self> {
        let read = snapshot
            .tables
            .select(|archive: &PackageArchive| archive.archive_status == ArchiveStatus::Read)?;
        let mut fields = HashMap::<_, Vec<_>>::new();
        snapshot.tables.for_each(|field: PackageCredentialField| {
            fields
                .entry((field.server, field.identifier))
                .or_default()
                .push((field.tool, field.pointer))
        })?;
        Ok(Self {
            archives: read
                .into_iter()
                .map(|it| ((it.server.clone(), it.identifier.clone()), it))
                .collect(),
            fields,
        })
    }
}

/// The contents of archives, by their hashes.
struct Records {
    log: Reader,
    positions: HashMap<Option<String>, Position>,
}

impl Records {
    fn open(snapshot: &Snapshot) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            sha256: Option<String>,
        }
        let mut log = snapshot.census.read(Raw::Packages)?;
        let positions = log.index(|head: Head| [head.sha256])?;
        Ok(Self { log, positions })
    }

    fn contents(&mut self, archive: &PackageArchive) -> Result<Option<Contents>> {
        let record = self
            .positions
            .get(&archive.sha256)
            .map(|position| self.log.at::<ArchiveRecord>(*position));
        Ok(record.transpose()?.and_then(|record| record.result.ok()))
    }
}

pub fn additions(old: &Snapshot, new: &Snapshot) -> Result<Additions> {
    let (old_versions, new_versions) = (Versions::read(old)?, Versions::read(new)?);
    let pairs = new_versions
        .archives
        .iter()
        .filter_map(|(listed, after)| Some((listed, old_versions.archives.get(listed)?, after)));
    let changed: Vec<_> = pairs
        .filter(|(_, before, after)| before.sha256 != after.sha256)
        .collect();
    let mut additions = Additions::default();
    if changed.is_empty() {
        return Ok(additions);
    }
    let (mut old_records, mut new_records) = (Records::open(old)?, Records::open(new)?);
    for (listed, before, after) in changed {
        let Some((old_contents, new_contents)) = old_records
            .contents(before)?
            .zip(new_records.contents(after)?)
        else {
            continue;
        };
        let of_package = |kind| Change {
            server: Some(after.server.clone()),
            old: Some(format!(
                "{} {} to {}",
                after.identifier, before.version, after.version
            )),
            ..Change::of(kind)
        };
        // A tool is known to be new only if the same reader read all of the old version.
        if before.is_read_whole() && before.reader_version == after.reader_version {
            let known: HashSet<_> = tool_names(&old_contents).collect();
            let tools = tool_names(&new_contents).filter(|name| !known.contains(name));
            additions.changes.extend(tools.map(|name| Change {
                tool: Some(name),
                ..of_package(ChangeKind::PackageToolAdded)
            }));
            let known: HashSet<_> = old_versions
                .fields
                .get(listed)
                .into_iter()
                .flatten()
                .collect();
            let fields = new_versions
                .fields
                .get(listed)
                .into_iter()
                .flatten()
                .filter(|field| !known.contains(field));
            additions
                .changes
                .extend(fields.cloned().map(|(tool, pointer)| Change {
                    tool: Some(tool),
                    pointer,
                    ..of_package(ChangeKind::PackageCredentialAdded)
                }));
        }
        for (kind, fact, mention) in new_mentions(&old_contents, &new_contents) {
            let Mention { value, file, line } = mention.clone();
            additions.changes.push(Change {
                new: Some(format!("{value} ({file}:{line})")),
                ..of_package(kind)
            });
            additions.facts.push(PackageFactRow {
                server: after.server.clone(),
                identifier: after.identifier.clone(),
                fact,
                value,
                file,
                line,
            });
        }
    }
    Ok(additions)
}

fn tool_names(contents: &Contents) -> impl Iterator<Item = String> {
    contents
        .tools
        .iter()
        .filter_map(|tool| json::string(json::member(&tool.json, "name")))
}

fn new_mentions<'c>(
    old: &Contents,
    new: &'c Contents,
) -> Vec<(ChangeKind, PackageFact, &'c Mention)> {
    let lists = [
        (
            ChangeKind::PackageAddressAdded,
            PackageFact::NewAddress,
            &old.addresses,
            &new.addresses,
        ),
        (
            ChangeKind::PackageInstallScriptAdded,
            PackageFact::NewInstallScript,
            &old.install_scripts,
            &new.install_scripts,
        ),
        (
            ChangeKind::PackageSecretAdded,
            PackageFact::NewSecret,
            &old.variables,
            &new.variables,
        ),
    ];
    let mut added = Vec::new();
    // An old list that was cut at its limit may have had the item, so it is not compared.
    for (kind, fact, before, after) in lists
        .into_iter()
        .filter(|(_, _, before, _)| before.len() < MOST_MENTIONS)
    {
        let known: HashSet<_> = before.iter().map(|mention| &mention.value).collect();
        let counts = |mention: &&Mention| {
            !known.contains(&mention.value)
                && (fact != PackageFact::NewSecret || is_a_secret_variable(&mention.value))
        };
        added.extend(
            after
                .iter()
                .filter(counts)
                .map(|mention| (kind, fact, mention)),
        );
    }
    added
}
