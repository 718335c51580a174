//! All that a census holds about one server, with its results in the runs around it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::capabilities::{self, CapabilitySummary};
use super::history::PastRun;
use crate::judge::checks::CheckId;
use crate::judge::checks::advisories::Severity;
use crate::judge::checks::score::Mark;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::findings::{CredentialField, TextFinding};
use crate::tables::listed::{DeclaredSecret, Package, Remote, Server, Version};
use crate::tables::ownership::Ownership;
use crate::tables::packaged::{
    PackageArchive, PackageCredentialField, PackageFactRow, PackageTool,
};
use crate::tables::probed::Endpoint;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::{AdvisoryRow, Check, RepositoryRow, Score};

pub const MARK_MEANS: &str =
    "Verified means that nothing is plainly wrong in public data. It never means safe.";

/// One line of `show --format json`.
#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub census: String,
    pub date: String,
    pub complete: bool,
    pub partial: bool,
    pub invented: bool,
    /// Whether this is what a recheck saw, after the census.
    #[serde(default)]
    pub recheck: bool,
    pub name: String,
    pub server: Server,
    /// The listing's versions, oldest first.
    #[serde(default)]
    pub versions: Vec<Version>,
    #[serde(default)]
    pub repository: Option<RepositoryRow>,
    #[serde(default)]
    pub advisories: Vec<AdvisoryRow>,
    /// Always empty in a publication.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ownership: Vec<Ownership>,
    pub packages: Vec<Package>,
    #[serde(default)]
    pub package_archives: Vec<PackageArchive>,
    /// Read from source, and not seen on a running server.
    #[serde(default)]
    pub package_tools: Vec<PackageTool>,
    #[serde(default)]
    pub package_credential_fields: Vec<PackageCredentialField>,
    #[serde(default)]
    pub package_facts: Vec<PackageFactRow>,
    pub endpoints: Vec<Endpoint>,
    /// What its tools say that they can do. Null if the census was analyzed before capabilities were read.
    #[serde(default)]
    pub capabilities: Option<Vec<CapabilitySummary>>,
    pub declared_secrets: Vec<DeclaredSecret>,
    pub credential_fields: Vec<CredentialField>,
    pub text_findings: Vec<TextFinding>,
    #[serde(default)]
    pub disclosures: Vec<Disclosure>,
    pub checks: Vec<Check>,
    /// Null for a deleted listing.
    pub score: Option<Score>,
    /// Whether a recheck since this census found the listing deleted, or gone from the registry.
    #[serde(default)]
    pub unlisted: bool,
    pub mark_means: String,
    /// The server's results, newest first, this census included.
    pub history: Vec<PastRun>,
}

/// One row that belongs in a profile.
#[derive(Clone)]
pub enum Part {
    Server(Box<Server>),
    Version(Version),
    Repository(RepositoryRow),
    Advisory(AdvisoryRow),
    Ownership(Ownership),
    Package(Package),
    PackageArchive(PackageArchive),
    PackageTool(PackageTool),
    PackageCredentialField(PackageCredentialField),
    PackageFact(PackageFactRow),
    Endpoint(Box<Endpoint>),
    Capability(CapabilitySummary),
    DeclaredSecret(DeclaredSecret),
    CredentialField(CredentialField),
    TextFinding(TextFinding),
    Disclosure(Box<Disclosure>),
    Check(Check),
    Score(Score),
}

impl Profile {
    pub fn new(census: &Census, server: Server) -> Self {
        let manifest = &census.manifest;
        Self {
            census: manifest.name.clone(),
            date: manifest.day(),
            complete: manifest.complete,
            partial: manifest.partial,
            invented: manifest.invented,
            recheck: manifest.recheck.is_some(),
            name: server.name.clone(),
            server,
            versions: Vec::new(),
            repository: None,
            advisories: Vec::new(),
            ownership: Vec::new(),
            packages: Vec::new(),
            package_archives: Vec::new(),
            package_tools: Vec::new(),
            package_credential_fields: Vec::new(),
            package_facts: Vec::new(),
            endpoints: Vec::new(),
            capabilities: None,
            declared_secrets: Vec::new(),
            credential_fields: Vec::new(),
            text_findings: Vec::new(),
            disclosures: Vec::new(),
            checks: Vec::new(),
            score: None,
            unlisted: false,
            mark_means: MARK_MEANS.into(),
            history: Vec::new(),
        }
    }

    /// The server's latest result, if it comes from a recheck.
    pub fn latest_recheck(&self) -> Option<&PastRun> {
        self.history.first().filter(|past| past.recheck)
    }

    pub fn is_listed(&self) -> bool {
        self.score.is_some() && !self.unlisted
    }

    /// The mark from the latest census or recheck. `None` for a deleted listing.
    pub fn mark(&self) -> Option<Mark> {
        let rechecked = self.latest_recheck().map(|past| past.mark);
        rechecked
            .or(self.score.as_ref().map(|score| score.mark))
            .filter(|_| self.is_listed())
    }

    /// The findings that may be named, and have not been fixed.
    pub fn open_findings(&self) -> impl Iterator<Item = &Disclosure> {
        self.disclosures
            .iter()
            .filter(|it| it.named && it.fixed_on.is_none())
    }

    /// The credential fields, without those that a later run found fixed.
    pub fn unfixed_fields(&self) -> impl Iterator<Item = &CredentialField> {
        let is_fixed = |id: &String| {
            self.disclosures
                .iter()
                .any(|it| it.id.as_ref() == Some(id) && it.fixed_on.is_some())
        };
        self.credential_fields
            .iter()
            .filter(move |field| !field.disclosure.as_ref().is_some_and(is_fixed))
    }

    /// The advisories that fail the check `advisories`.
    pub fn grave_advisories(&self) -> impl Iterator<Item = &AdvisoryRow> {
        self.advisories
            .iter()
            .filter(|it| it.malware || it.severity == Some(Severity::Critical))
    }

    pub fn check(&self, id: CheckId) -> Option<&Check> {
        self.checks.iter().find(|check| check.check_id == id)
    }

    pub fn add(&mut self, part: Part) {
        match part {
            Part::Server(row) => self.server = *row,
            Part::Version(row) => self.versions.push(row),
            Part::Repository(row) => self.repository = Some(row),
            Part::Advisory(row) => self.advisories.push(row),
            Part::Ownership(row) => self.ownership.push(row),
            Part::Package(row) => self.packages.push(row),
            Part::PackageArchive(row) => self.package_archives.push(row),
            Part::PackageTool(row) => self.package_tools.push(row),
            Part::PackageCredentialField(row) => self.package_credential_fields.push(row),
            Part::PackageFact(row) => self.package_facts.push(row),
            Part::Endpoint(row) => self.endpoints.push(*row),
            Part::Capability(row) => self.capabilities.get_or_insert_default().push(row),
            Part::DeclaredSecret(row) => self.declared_secrets.push(row),
            Part::CredentialField(row) => self.credential_fields.push(row),
            Part::TextFinding(row) => self.text_findings.push(row),
            Part::Disclosure(row) => self.disclosures.push(*row),
            Part::Check(row) => self.checks.push(row),
            Part::Score(row) => self.score = Some(row),
        }
    }
}

/// Hands `take` each row with the name of each server that it belongs to. The rows of `servers` come first.
pub fn for_each_part(
    tables: &Folder,
    take: &mut dyn FnMut(&str, &Part) -> Result<()>,
) -> Result<()> {
    let mut listed_by = HashMap::<_, Vec<_>>::new();
    tables
        .for_each(|remote: Remote| listed_by.entry(remote.url).or_default().push(remote.server))?;
    let listing = |url: Option<&String>| {
        url.and_then(|url| listed_by.get(url))
            .cloned()
            .unwrap_or_default()
    };
    let mut give = |servers: Vec<String>, part: Part| {
        servers.iter().try_for_each(|server| take(server, &part))
    };

    tables.try_for_each(|row: Server| give(vec![row.name.clone()], Part::Server(row.into())))?;
    tables.try_for_each(|row: Version| give(vec![row.server.clone()], Part::Version(row)))?;
    tables
        .try_for_each(|row: RepositoryRow| give(vec![row.server.clone()], Part::Repository(row)))?;
    tables.try_for_each(|row: AdvisoryRow| give(vec![row.server.clone()], Part::Advisory(row)))?;
    tables.try_for_each(|row: Ownership| give(vec![row.server.clone()], Part::Ownership(row)))?;
    tables.try_for_each(|row: Package| give(vec![row.server.clone()], Part::Package(row)))?;
    tables
        .try_for_each(|row: Endpoint| give(listing(Some(&row.url)), Part::Endpoint(row.into())))?;
    tables.try_for_each(|row: PackageArchive| {
        give(vec![row.server.clone()], Part::PackageArchive(row))
    })?;
    tables
        .try_for_each(|row: PackageTool| give(vec![row.server.clone()], Part::PackageTool(row)))?;
    tables.try_for_each(|row: PackageCredentialField| {
        give(vec![row.server.clone()], Part::PackageCredentialField(row))
    })?;
    tables.try_for_each(|row: PackageFactRow| {
        give(vec![row.server.clone()], Part::PackageFact(row))
    })?;
    capabilities::for_each_summary(tables, |server, row| {
        let servers = server.map_or_else(|| listing(row.url.as_ref()), |it| vec![it]);
        give(servers, Part::Capability(row))
    })?;
    tables.try_for_each(|row: DeclaredSecret| {
        give(vec![row.server.clone()], Part::DeclaredSecret(row))
    })?;
    tables.try_for_each(|row: CredentialField| {
        give(listing(row.url.as_ref()), Part::CredentialField(row))
    })?;
    tables.try_for_each(|row: TextFinding| {
        give(Vec::from_iter(row.server.clone()), Part::TextFinding(row))
    })?;
    tables.try_for_each(|row: Disclosure| {
        give(
            Vec::from_iter(row.server.clone()),
            Part::Disclosure(row.into()),
        )
    })?;
    tables.try_for_each(|row: Check| give(Vec::from_iter(row.server.clone()), Part::Check(row)))?;
    tables.try_for_each(|row: Score| give(vec![row.server.clone()], Part::Score(row)))
}

/// The profiles of the wanted servers, without their history.
pub fn profiles(
    census: &Census,
    tables: &Folder,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Profile>> {
    let mut profiles = BTreeMap::<String, Profile>::new();
    let has_capabilities = capabilities::are_known(tables);
    for_each_part(tables, &mut |name, part| {
        match (part, profiles.get_mut(name)) {
            (_, Some(profile)) => profile.add(part.clone()),
            (Part::Server(server), None) if is_wanted(name) => {
                let profile = Profile {
                    capabilities: has_capabilities.then(Vec::new),
                    ..Profile::new(census, *server.clone())
                };
                profiles.insert(name.to_owned(), profile);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(profiles)
}
