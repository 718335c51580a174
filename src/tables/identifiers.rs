//! What identifies the servers of a census in public: their names, hosts, repositories and packages.

use anyhow::Result;

use super::context::Change;
use super::listed::{Package, Server, Version};
use super::probed::Endpoint;
use super::trust::Check;
use super::{Cell, Folder, Row};
use crate::judge::checks::CheckId;
use crate::model::change::ChangeKind;
use crate::text::identifiers::Identifiers;

impl Folder {
    pub fn identifiers(&self) -> Result<Identifiers> {
        let mut identifiers = Identifiers::default();
        let mut add = |cells: &[Cell]| {
            for cell in cells {
                if let Cell::Text(text) = cell {
                    identifiers.add(text);
                }
            }
            Ok(())
        };
        self.scan(
            Server::NAME,
            &["name", "version", "repository_url"],
            &mut add,
        )?;
        self.scan(
            Package::NAME,
            &["identifier", "version", "resolved_version"],
            &mut add,
        )?;
        self.scan(
            Version::NAME,
            &["version", "hosts", "packages", "repository"],
            &mut add,
        )?;
        self.scan(Endpoint::NAME, &["host"], &mut add)?;
        // A repository may have been renamed, or be named by a package alone.
        let repository = Cell::Text(CheckId::SourceRepository.into());
        self.scan(
            Check::NAME,
            &["check_id", "source_url"],
            |cells| match cells {
                [check, link @ ..] if *check == repository => add(link),
                _ => Ok(()),
            },
        )?;
        // The servers and hosts that have left since the previous census.
        let host_moved = Cell::Text(ChangeKind::HostMoved.into());
        self.scan(
            Change::NAME,
            &["change", "server", "old"],
            |cells| match cells {
                [change, names @ ..] if *change == host_moved => add(names),
                [_, server, _] => add(&[*server]),
                _ => Ok(()),
            },
        )?;
        Ok(identifiers)
    }
}
