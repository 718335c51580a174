//! As much of a census's tables as a comparison needs, in memory.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::judge::auth::Auth;
use crate::judge::checks::score::Mark;
use crate::judge::lists::ListStatus;
use crate::judge::outcome::Outcome;
use crate::store::Census;
use crate::store::manifest::StageProgress;
use crate::tables::findings::CredentialField;
use crate::tables::listed::{self, Remote};
use crate::tables::packaged::PackageArchive;
use crate::tables::trust::Score;
use crate::tables::{Folder, probed};

pub struct Snapshot {
    pub census: Census,
    pub tables: Folder,
    pub is_verified_known: bool,
    /// The listed servers, without the deleted ones.
    pub servers: BTreeMap<String, Server>,
    pub endpoints: BTreeMap<String, Endpoint>,
}

#[derive(Default)]
pub struct Server {
    pub version: Option<String>,
    /// The hosts of its endpoints, sorted and distinct.
    pub hosts: Vec<String>,
    pub mark: Option<Mark>,
    /// Whether its mark also rests on tools that were read from source.
    pub has_declared_tools: bool,
}

#[derive(Default)]
pub struct Endpoint {
    host: Option<String>,
    pub outcome: Option<Outcome>,
    pub auth: Option<Auth>,
    /// Whether its whole list of tools was read, or it offers none. Only then can a tool be said to be gone.
    pub tools_are_known: bool,
    pub tool_count: usize,
    /// `None` in the tables of an earlier release.
    pub text_hash: Option<String>,
    /// The tool and pointer of each credential field.
    pub credentials: BTreeSet<(String, String)>,
    pub third_party_fields: usize,
}

impl Snapshot {
    pub fn read(census: &Census, tables: &Folder) -> Result<Self> {
        let mut servers = BTreeMap::new();
        tables.for_each(|row: listed::Server| {
            if row.status != "deleted" {
                servers.insert(
                    row.name,
                    Server {
                        version: row.version,
                        ..Server::default()
                    },
                );
            }
        })?;
        let mut endpoints = BTreeMap::new();
        tables.for_each(|row: probed::Endpoint| {
            let endpoint = Endpoint {
                host: row.host,
                outcome: row.outcome,
                auth: row.auth,
                tools_are_known: row.tools_status.is_some_and(ListStatus::is_whole),
                tool_count: row.tool_count.unwrap_or_default(),
                text_hash: row.text_hash,
                ..Endpoint::default()
            };
            endpoints.insert(row.url, endpoint);
        })?;
        tables.for_each(|row: Remote| {
            if let Some(server) = servers.get_mut(&row.server) {
                server.hosts.extend(
                    endpoints
                        .get(&row.url)
                        .and_then(|endpoint| endpoint.host.clone()),
                );
                server.hosts.sort();
                server.hosts.dedup();
                server.hosts.shrink_to_fit();
            }
        })?;
        tables.for_each(|row: Score| {
            if let Some(server) = servers.get_mut(&row.server) {
                server.mark = Some(row.mark);
            }
        })?;
        tables.for_each(|row: PackageArchive| {
            if let Some(server) = servers.get_mut(&row.server) {
                server.has_declared_tools |= row.tool_count.is_some();
            }
        })?;
        tables.for_each(|row: CredentialField| {
            if let Some(endpoint) = row.url.and_then(|url| endpoints.get_mut(&url)) {
                endpoint.credentials.extend(row.tool.zip(row.pointer));
                if row.third_party == Some(true) {
                    endpoint.third_party_fields += 1;
                }
            }
        })?;
        Ok(Self {
            census: census.clone(),
            tables: tables.clone(),
            is_verified_known: is_verified_known(census, tables)?,
            servers,
            endpoints,
        })
    }
}

/// Whether the count of Verified servers is meaningful. A few marks are always undecided. But if more than a tenth are,
/// or some are and none is Verified, the count says more about the month's outages than about its servers.
pub fn is_verified_known(census: &Census, tables: &Folder) -> Result<bool> {
    let mut marks = Vec::new();
    tables.for_each(|score: Score| marks.push(score.mark))?;
    let undecided = marks
        .iter()
        .filter(|mark| **mark == Mark::Undecided)
        .count();
    let are_few_undecided = undecided == 0
        || (undecided <= marks.len().div_ceil(10) && marks.contains(&Mark::Verified));
    Ok(census.manifest.evidence == StageProgress::Finished && are_few_undecided)
}
