//! What one server's page shows.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use super::months::Month;
use super::writer::is_web_link;
use crate::judge::auth::Auth;
use crate::judge::checks::CheckId;
use crate::judge::checks::score::{Mark, RepositoryTie};
use crate::judge::lists::ListStatus;
use crate::model::credential::CredentialKind;
use crate::model::edition::Edition;
use crate::model::kind::Kind;
use crate::model::label::label;
use crate::model::package::ArchiveStatus;
use crate::publication::history::PastRun;
use crate::publication::overview::{Wording, points};
use crate::publication::profile::Profile;
use crate::tables::listed::Version;
use crate::tables::packaged::PackageArchive;
use crate::tables::probed::{Endpoint, Tool};
use crate::tables::reviewed::Disclosure;
use crate::tables::{Cell, Folder, Row};
use crate::text::shorten;

/// The most tools that a page lists for one endpoint or package. The tables have the rest.
const MOST_TOOLS: usize = 200;
const MOST_VERSIONS: usize = 10;
const LONGEST_NAME: usize = 120;
const LONGEST_TEXT: usize = 500;

label! {
    pub enum ShownMark {
        Verified,
        Failed,
        Undecided,
        TooLittleEvidence,
        Unlisted,
    }
}

impl From<Mark> for ShownMark {
    fn from(mark: Mark) -> Self {
        match mark {
            Mark::Verified => Self::Verified,
            Mark::Failed => Self::Failed,
            Mark::Undecided => Self::Undecided,
            Mark::TooLittleEvidence => Self::TooLittleEvidence,
        }
    }
}

/// The first tools of each endpoint.
pub struct ToolNames(HashMap<String, Vec<Box<str>>>);

impl ToolNames {
    pub fn read(tables: &Folder) -> Result<Self> {
        let mut by_url = HashMap::<String, Vec<Box<str>>>::new();
        tables.scan(Tool::NAME, &["url", "name"], |cells| {
            if let [Cell::Text(url), Cell::Text(name)] = cells {
                let names = by_url.entry(url.to_string()).or_default();
                if names.len() < MOST_TOOLS {
                    names.push(shorten(name, LONGEST_NAME).into());
                }
            }
            Ok(())
        })?;
        Ok(Self(by_url))
    }
}

#[derive(Serialize)]
pub struct Page<'p> {
    pub name: String,
    pub path: String,
    pub mark: ShownMark,
    day: &'p str,
    /// The folder of the month that the page is from.
    pub folder: &'p str,
    caveat: Option<&'static str>,
    history: Vec<PastResult<'p>>,
    #[serde(flatten)]
    details: Details<'p>,
}

/// What the page says of a listed server. It is empty for one that is no longer listed.
#[derive(Default, Serialize)]
struct Details<'d> {
    description: Option<String>,
    census_day: &'d str,
    title: Option<String>,
    /// The newest first.
    versions: Vec<ShownVersion<'d>>,
    older_versions: usize,
    version: String,
    website: Option<&'d str>,
    repository: Option<&'d str>,
    repository_tie: Option<RepositoryTie>,
    packages: Vec<String>,
    findings: &'d [Disclosure],
    /// The month's editions, but only if it names a finding of this server, so that a new edition
    /// changes no other page.
    editions: &'d [Edition],
    checks: Vec<ShownCheck<'d>>,
    endpoints: Vec<ShownEndpoint<'d>>,
    archives: Vec<ShownArchive<'d>>,
}

#[derive(Serialize)]
struct PastResult<'r> {
    day: &'r str,
    mark: Mark,
    recheck: bool,
    findings: Vec<Kind>,
    /// When the last of `findings` was fixed, if all of them are.
    fixed_on: Option<&'r str>,
}

#[derive(Serialize)]
struct ShownVersion<'v> {
    version: String,
    day: Option<String>,
    status: &'v str,
    changed: Vec<&'v str>,
}

#[derive(Serialize)]
struct ShownCheck<'c> {
    id: CheckId,
    result: &'static str,
    weight: usize,
    /// `None` where its points do not count, or are withheld.
    earned: Option<String>,
    link: Option<&'c str>,
}

#[derive(Serialize)]
struct ShownEndpoint<'e> {
    url: String,
    outcome: &'static str,
    auth: Option<Auth>,
    is_list_refused: bool,
    #[serde(flatten)]
    tools: ShownTools<'e>,
}

#[derive(Serialize)]
struct ShownArchive<'a> {
    package: String,
    is_read: bool,
    is_partial: bool,
    #[serde(flatten)]
    tools: ShownTools<'a>,
}

#[derive(Serialize)]
struct ShownTools<'t> {
    tool_count: usize,
    tools: Vec<&'t str>,
    /// The credentials that each tool asks for.
    asking: BTreeMap<String, Vec<AskedFor>>,
}

#[derive(Serialize)]
struct AskedFor {
    kind: CredentialKind,
    required: bool,
    masked: bool,
}

impl<'p> Page<'p> {
    /// The page of a server that is no longer listed.
    /// Its old findings are left out, since nobody keeps them up to date.
    pub fn of_unlisted(profile: &'p Profile, path: String, latest: &'p Month) -> Self {
        let history = profile.history.iter().map(|past| PastResult {
            findings: Vec::new(),
            fixed_on: None,
            ..result_of(past)
        });
        Self {
            name: shorten(&profile.name, LONGEST_TEXT),
            path,
            mark: ShownMark::Unlisted,
            day: &latest.day,
            folder: &latest.folder,
            caveat: latest.caveats.first().copied(),
            history: history.collect(),
            details: Details::default(),
        }
    }

    pub fn of(profile: &'p Profile, path: String, month: &'p Month, tools: &'p ToolNames) -> Self {
        let server = &profile.server;
        let score = profile.score.as_ref();
        let packages = profile.packages.iter().map(|package| {
            let parts = [
                package.registry_type.as_deref(),
                Some(&package.identifier),
                package.version.as_deref(),
            ];
            shorten(
                &Vec::from_iter(parts.into_iter().flatten()).join(" "),
                LONGEST_TEXT,
            )
        });
        let details = Details {
            description: server
                .description
                .as_deref()
                .map(|text| shorten(text, LONGEST_TEXT)),
            census_day: &profile.date,
            title: server
                .title
                .as_deref()
                .map(|text| shorten(text, LONGEST_NAME)),
            versions: profile
                .versions
                .iter()
                .rev()
                .take(MOST_VERSIONS)
                .map(version_of)
                .collect(),
            older_versions: profile.versions.len().saturating_sub(MOST_VERSIONS),
            version: shorten(server.version.as_deref().unwrap_or("–"), LONGEST_NAME),
            website: server.website_url.as_deref(),
            repository: server.repository_url.as_deref(),
            repository_tie: score.and_then(|score| score.repository_tie),
            packages: packages.collect(),
            findings: &profile.disclosures,
            editions: if profile.disclosures.is_empty() {
                &[]
            } else {
                &month.editions
            },
            archives: profile
                .package_archives
                .iter()
                .map(|archive| archive_of(profile, archive))
                .collect(),
            checks: CheckId::VARIANTS
                .iter()
                .map(|id| check_of(profile, *id))
                .collect(),
            endpoints: profile
                .endpoints
                .iter()
                .map(|endpoint| endpoint_of(profile, endpoint, tools))
                .collect(),
        };
        Self {
            name: shorten(&profile.name, LONGEST_TEXT),
            path,
            mark: profile.mark().map_or(ShownMark::Unlisted, ShownMark::from),
            day: profile
                .latest_recheck()
                .map_or(&profile.date, |past| &past.date),
            folder: &month.folder,
            caveat: month.caveats.first().copied(),
            history: profile.history.iter().map(result_of).collect(),
            details,
        }
    }
}

fn version_of(row: &Version) -> ShownVersion<'_> {
    ShownVersion {
        version: shorten(row.version.as_deref().unwrap_or("–"), LONGEST_NAME),
        day: row.published_at.map(|time| time.date_naive().to_string()),
        status: &row.status,
        changed: row.changed.iter().flat_map(|parts| parts.iter()).collect(),
    }
}

fn result_of(past: &PastRun) -> PastResult<'_> {
    let mut findings: Vec<_> = past.findings.iter().map(|found| found.finding).collect();
    findings.sort();
    findings.dedup();
    let fixes: Option<Vec<_>> = past
        .findings
        .iter()
        .map(|found| found.fixed_on.as_deref())
        .collect();
    PastResult {
        day: &past.date,
        mark: past.mark,
        recheck: past.recheck,
        findings,
        fixed_on: fixes.and_then(|days| days.into_iter().max()),
    }
}

/// The evidence of each check that has some, in the language of `wording`.
pub fn evidence_of(profile: &Profile, wording: &Wording) -> BTreeMap<&'static str, String> {
    let worded = profile.checks.iter().filter_map(|check| {
        Some((
            check.check_id.into(),
            shorten(&wording.evidence(check)?, LONGEST_TEXT),
        ))
    });
    worded.collect()
}

/// A publication has no row for a check that it withholds.
fn check_of(profile: &Profile, id: CheckId) -> ShownCheck<'_> {
    let row = profile.check(id);
    ShownCheck {
        id,
        result: row.map_or(Mark::Undecided.into(), |row| row.result.into()),
        weight: id.definition().weight,
        earned: row
            .filter(|row| row.has_run())
            .map(|row| points(row.earned)),
        link: row
            .and_then(|row| row.source_url.as_deref())
            .filter(|link| is_web_link(link)),
    }
}

fn endpoint_of<'e>(
    profile: &Profile,
    endpoint: &Endpoint,
    tools: &'e ToolNames,
) -> ShownEndpoint<'e> {
    let mut asking = BTreeMap::<_, Vec<_>>::new();
    let fields = profile
        .unfixed_fields()
        .filter(|field| field.url.as_ref() == Some(&endpoint.url));
    for field in fields.take(MOST_TOOLS) {
        let tool = shorten(field.tool.as_deref().unwrap_or_default(), LONGEST_NAME);
        asking.entry(tool).or_default().push(AskedFor {
            kind: field.kind,
            required: field.required,
            masked: field.masked,
        });
    }
    ShownEndpoint {
        url: shorten(&endpoint.url, LONGEST_TEXT),
        outcome: endpoint.outcome.map_or("not_probed", Into::into),
        auth: endpoint.auth,
        is_list_refused: endpoint.tools_status == Some(ListStatus::Refused),
        tools: ShownTools {
            tool_count: endpoint.tool_count.unwrap_or(0),
            tools: tools
                .0
                .get(&endpoint.url)
                .into_iter()
                .flatten()
                .map(AsRef::as_ref)
                .collect(),
            asking,
        },
    }
}

fn archive_of<'a>(profile: &'a Profile, archive: &PackageArchive) -> ShownArchive<'a> {
    let mut asking = BTreeMap::<_, Vec<_>>::new();
    let fields = profile
        .package_credential_fields
        .iter()
        .filter(|field| field.identifier == archive.identifier);
    for field in fields.take(MOST_TOOLS) {
        asking
            .entry(field.tool.clone())
            .or_default()
            .push(AskedFor {
                kind: field.kind,
                required: field.required,
                masked: field.masked,
            });
    }
    let tools = profile
        .package_tools
        .iter()
        .filter(|tool| tool.identifier == archive.identifier);
    ShownArchive {
        package: format!("{} {}", archive.identifier, archive.version),
        is_read: archive.archive_status == ArchiveStatus::Read,
        is_partial: archive.partial,
        tools: ShownTools {
            tool_count: archive.tool_count.unwrap_or(0),
            tools: tools
                .take(MOST_TOOLS)
                .map(|tool| tool.name.as_str())
                .collect(),
            asking,
        },
    }
}
