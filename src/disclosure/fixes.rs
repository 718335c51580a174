//! Decides whether a later run shows that a finding is fixed. The run must have read, whole, every place that had it.
//!
//! In doubt nothing is fixed. An unreachable endpoint, an empty list, a tool without its schema, or text that the
//! reader of packages could not follow is no fix.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use chrono::NaiveDate;

use super::accusations::Run;
use super::case::{Case, Sighting};
use super::judged::{Judged, VerdictApplier};
use super::listed::Listed;
use crate::judge::credential::owner::NamedBy;
use crate::judge::lists::ListStatus;
use crate::judge::rules::Rules;
use crate::judge::text::Audience;
use crate::judge::tool::SchemaStatus;
use crate::model::finding::{README, Source};
use crate::model::kind::Evidence;
use crate::store::Census;
use crate::tables::listed::{Package, Remote};
use crate::tables::packaged::{PackageArchive, PackageTool};
use crate::tables::probed::{Endpoint, Tool};
use crate::tables::trust::Score;
use crate::tables::{Cell, Folder, Row};

fn source_of(Case { row, .. }: &Case) -> Source {
    if row.finding.accuses_by(Evidence::Package) {
        Source::PackageName
    } else if row.package.is_some() {
        Source::PackageCode
    } else if row.tool.is_none() && row.field.as_deref() == Some(README) {
        Source::Readme
    } else {
        Source::Endpoint
    }
}

/// Whether the rules that analyzed `run` would have found this case, had it been there. For a field or a package the
/// rules do not matter, since it is looked for by name.
pub fn would_find(run: &Census, case: &Case, rules: &Rules) -> bool {
    let version = run.manifest.rules_version.as_ref();
    let audience = if source_of(case) == Source::Readme {
        Audience::Reader
    } else {
        Audience::Model
    };
    let is_caught = |text: &str| {
        let near_misses =
            (source_of(case) == Source::Endpoint).then(|| rules.text.near_misses_in(text));
        let mut hits = rules
            .text
            .hits_in(text, audience)
            .into_iter()
            .chain(near_misses.unwrap_or_default());
        hits.any(|hit| hit.rule.kind() == case.row.finding)
    };
    !case.row.finding.accuses_by(Evidence::Words)
        || version.is_some_and(|version| case.rules_versions.contains(version))
        || (version == Some(&rules.version) && case.texts.iter().any(|text| is_caught(text)))
}

struct ListedTool {
    name: String,
    schema_status: Option<SchemaStatus>,
    /// The accused fields that its schema still names.
    fields: Vec<String>,
}

/// What a later run saw of the servers of some cases. That run raised none of these cases.
#[derive(Default)]
pub struct LaterRun {
    /// The URLs of each server.
    urls: HashMap<String, Vec<String>>,
    /// This map and the next two are keyed by URL.
    list_statuses: HashMap<String, ListStatus>,
    tools: HashMap<String, Vec<ListedTool>>,
    credentials: HashMap<String, Vec<Judged>>,
    with_readme: HashSet<String>,
    packages: Vec<Package>,
    package_tools: Vec<PackageTool>,
    archives: Vec<PackageArchive>,
}

impl LaterRun {
    /// Reads only the tables that these cases need.
    pub fn read(run: &Run, cases: &[&Case], applier: VerdictApplier) -> Result<Self> {
        let tables = &Folder(run.census.tables());
        let is_open = |case: &Case| case.fixed_at(NaiveDate::MAX).is_none();
        let open_servers = |source| -> HashSet<&str> {
            let wanted = cases
                .iter()
                .filter(|case| is_open(case) && source_of(case) == source);
            wanted.map(|case| server_of(case)).collect()
        };
        let mut later = Self::default();
        later.read_credentials(run, cases, applier)?;

        let listing = open_servers(Source::Endpoint)
            .into_iter()
            .filter_map(|server| later.urls.get(server));
        let urls: HashSet<_> = listing.flatten().cloned().collect();
        let keys = cases
            .iter()
            .filter(|case| case.row.finding.accuses_by(Evidence::Field));
        later.read_tools(
            tables,
            &urls,
            &keys.filter_map(|case| case.row.field.as_deref()).collect(),
        )?;

        let servers = open_servers(Source::Readme);
        if !servers.is_empty() {
            let read = tables.select(|score: &Score| {
                servers.contains(&*score.server) && score.readme_seen == Some(true)
            })?;
            later.with_readme = read.into_iter().map(|score| score.server).collect();
        }
        let servers = open_servers(Source::PackageName);
        if !servers.is_empty() {
            later.packages =
                tables.select(|package: &Package| servers.contains(&*package.server))?;
        }
        let servers = open_servers(Source::PackageCode);
        if !servers.is_empty() {
            later.package_tools =
                tables.select(|tool: &PackageTool| servers.contains(&*tool.server))?;
            later.archives =
                tables.select(|archive: &PackageArchive| servers.contains(&*archive.server))?;
        }
        Ok(later)
    }

    fn read_credentials(
        &mut self,
        run: &Run,
        cases: &[&Case],
        applier: VerdictApplier,
    ) -> Result<()> {
        let tables = Folder(run.census.tables());
        let servers: HashSet<_> = cases.iter().map(|case| server_of(case)).collect();
        tables.for_each(|remote: Remote| {
            if servers.contains(&*remote.server) {
                self.urls.entry(remote.server).or_default().push(remote.url);
            }
        })?;
        let urls: HashSet<_> = self.urls.values().flatten().collect();
        if !cases
            .iter()
            .any(|case| case.row.finding.accuses_by(Evidence::Field))
        {
            return Ok(());
        }
        applier.for_each(
            &run.census,
            &Listed::read(&tables)?,
            &run.withdrawn,
            |judged| {
                if judged.stands && judged.owner.is_some() && urls.contains(&judged.finding.place) {
                    self.credentials
                        .entry(judged.finding.place.clone())
                        .or_default()
                        .push(judged);
                }
                Ok(())
            },
        )
    }

    fn read_tools(
        &mut self,
        tables: &Folder,
        urls: &HashSet<String>,
        fields: &BTreeSet<&str>,
    ) -> Result<()> {
        if urls.is_empty() {
            return Ok(());
        }
        tables.scan(Endpoint::NAME, &["url", "tools_status"], |cells| {
            if let [Cell::Text(url), Cell::Text(status)] = cells
                && urls.contains(*url)
            {
                self.list_statuses.insert(url.to_string(), status.parse()?);
            }
            Ok(())
        })?;
        if !self
            .list_statuses
            .values()
            .any(|status| *status == ListStatus::Listed)
        {
            return Ok(());
        }
        tables.scan(
            Tool::NAME,
            &["url", "name", "schema_status", "input_schema"],
            |cells| {
                if let [
                    Cell::Text(url),
                    Cell::Text(name),
                    Cell::Text(status),
                    schema,
                ] = cells
                    && urls.contains(*url)
                {
                    let is_in_schema = |field: &&&str| {
                        let quoted = serde_json::Value::from(**field).to_string();
                        matches!(schema, Cell::Text(schema) if schema.contains(&quoted))
                    };
                    self.tools
                        .entry(url.to_string())
                        .or_default()
                        .push(ListedTool {
                            name: name.to_string(),
                            schema_status: status.parse().ok(),
                            fields: fields
                                .iter()
                                .filter(is_in_schema)
                                .map(|field| field.to_string())
                                .collect(),
                        });
                }
                Ok(())
            },
        )
    }

    /// `None` when the run cannot tell.
    pub fn sighting_of(&self, case: &Case) -> Option<Sighting> {
        if case.row.finding.accuses_by(Evidence::Field) && self.still_has_field(case) {
            return Some(Sighting::Found);
        }
        let is_gone = match source_of(case) {
            Source::Endpoint => self.has_read_endpoints(case),
            Source::Readme => self.with_readme.contains(server_of(case)),
            Source::PackageCode => self.has_understood_tools(case),
            Source::PackageName => self.lists_another_package(case),
        };
        is_gone.then_some(Sighting::Gone)
    }

    fn urls_of(&self, case: &Case) -> &[String] {
        self.urls.get(server_of(case)).map_or(&[], Vec::as_slice)
    }

    fn tools_at(&self, url: &str) -> &[ListedTool] {
        self.tools.get(url).map_or(&[], Vec::as_slice)
    }

    fn has_read_endpoints(&self, case: &Case) -> bool {
        let urls = self.urls_of(case);
        let has_read = |(place, tools): (&String, &BTreeSet<String>)| {
            if urls.contains(place) {
                return self.has_read_endpoint(place, tools);
            }
            // The old URL is no longer listed, so the finding may have moved to any endpoint that is.
            !urls.is_empty() && urls.iter().all(|url| self.has_read_endpoint(url, tools))
        };
        case.places.iter().all(has_read)
    }

    /// `had_it` names the tools that had the finding. It is empty for a finding in the server's instructions.
    fn has_read_endpoint(&self, url: &str, had_it: &BTreeSet<String>) -> bool {
        let status = self.list_statuses.get(url);
        if had_it.is_empty() && status == Some(&ListStatus::NotAdvertised) {
            return true;
        }
        let tools = self.tools_at(url);
        let may_have_moved = had_it
            .iter()
            .any(|name| !tools.iter().any(|tool| tool.name == *name));
        let is_whole = |tool: &ListedTool| match tool.schema_status {
            Some(SchemaStatus::Read) => true,
            Some(SchemaStatus::Missing) => !had_it.contains(&tool.name) && !may_have_moved,
            Some(SchemaStatus::Cut | SchemaStatus::Unreadable) | None => false,
        };
        status == Some(&ListStatus::Listed) && !tools.is_empty() && tools.iter().all(is_whole)
    }

    /// Whether the reader understood every tool that had the finding. A tool that is no longer found is no fix, since
    /// it may only be declared in a way that the reader cannot follow.
    fn has_understood_tools(&self, case: &Case) -> bool {
        let is_understood = |name: &String| {
            let is_it = |tool: &&PackageTool| {
                tool.server == server_of(case)
                    && Some(&tool.identifier) == case.row.package.as_ref()
                    && tool.name == *name
            };
            let namesakes: Vec<_> = self.package_tools.iter().filter(is_it).collect();
            !namesakes.is_empty() && namesakes.iter().all(|tool| tool.resolved)
        };
        let had_it = tools_of(case);
        let is_its_archive = |archive: &&PackageArchive| {
            archive.server == server_of(case)
                && Some(&archive.identifier) == case.row.package.as_ref()
        };
        let Some(archive) = self
            .archives
            .iter()
            .find(is_its_archive)
            .filter(|it| !it.partial)
        else {
            return false;
        };
        if had_it.is_empty() {
            return archive.instructions_seen == Some(true);
        }
        had_it.into_iter().all(is_understood)
    }

    /// Whether the server now lists other packages, and not the accused one. If it still lists that name, only the list
    /// of popular packages or their owners can have changed, which is no fix.
    fn lists_another_package(&self, case: &Case) -> bool {
        let plain = |name: &str| name.to_lowercase().replace(['_', '.'], "-");
        let accused = case.row.field.as_deref().map(plain);
        let own = self
            .packages
            .iter()
            .filter(|package| package.server == server_of(case));
        let listed: Vec<_> = own
            .map(|package| Some(plain(&package.identifier)))
            .collect();
        !listed.is_empty() && !listed.contains(&accused)
    }

    /// Whether the server still has the field, even though the rules can no longer tell whose key it takes.
    fn still_has_field(&self, case: &Case) -> bool {
        let Some(name) = &case.row.field else {
            return false;
        };
        let had_it = tools_of(case);
        self.urls_of(case).iter().any(|url| {
            let tools = self.tools_at(url);
            let credentials = self.credentials.get(url).into_iter().flatten();
            let (own, unknown): (Vec<_>, Vec<_>) = credentials
                .filter(|it| it.finding.field == *name)
                .partition(|it| it.owner.as_ref().is_some_and(|owner| owner.key.is_own));
            let is_in_its_tool = |tool: &ListedTool| {
                let is_own_now = own
                    .iter()
                    .any(|field| field.finding.tool.as_ref() == Some(&tool.name));
                had_it.contains(&tool.name) && tool.fields.contains(name) && !is_own_now
            };
            let are_its_tools_gone =
                !tools.is_empty() && !tools.iter().any(|tool| had_it.contains(&tool.name));
            let is_the_same = |Judged { finding: field, .. }: &&Judged| {
                let has_its_text = field.quotation.is_some()
                    && field.quotation == case.row.quotation
                    && field.service_named_by != Some(NamedBy::Tool);
                has_its_text
                    || are_its_tools_gone
                    || field
                        .tool
                        .as_ref()
                        .is_some_and(|tool| had_it.contains(tool))
            };
            tools.iter().any(is_in_its_tool) || unknown.iter().any(is_the_same)
        })
    }
}

fn server_of(case: &Case) -> &str {
    case.row.server.as_deref().unwrap_or_default()
}

fn tools_of(case: &Case) -> BTreeSet<&String> {
    case.places.values().flatten().collect()
}
