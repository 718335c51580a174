//! Which confirmed findings the rechecks no longer found. In doubt a finding is not fixed: unreachable is not fixed,
//! and neither is reworded.

use std::collections::HashSet;

use anyhow::Result;

use crate::judge::checks::{CheckId, CheckResult};
use crate::judge::credential::owner::NamedBy;
use crate::judge::lists::ListStatus;
use crate::judge::tool::SchemaStatus;
use crate::model::accusation::Charge;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::finding::README;
use crate::series::Series;
use crate::store::Census;
use crate::tables::findings::CredentialField;
use crate::tables::listed::Remote;
use crate::tables::packaged::{PackageArchive, PackageTool};
use crate::tables::probed::{Endpoint, Tool};
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Check;
use crate::tables::{Folder, JudgedTables};

/// Writes `fixed_on` into the disclosures in `folder`.
pub fn record(
    census: &Census,
    tables_of: &dyn Fn(&Census) -> Result<JudgedTables>,
    folder: &Folder,
) -> Result<()> {
    let series = Series::around(census);
    let rechecks = series.with_rechecks(census).split_off(1);
    if rechecks.is_empty() {
        return Ok(());
    }
    let before: Vec<Disclosure> = folder.all()?;
    let mut rows = before.clone();
    for recheck in rechecks {
        let is_taken = |row: &Disclosure| {
            let selection = &recheck.manifest.settings.selection;
            row.is_confirmed()
                && row
                    .server
                    .as_ref()
                    .is_some_and(|name| selection.admits(name))
        };
        if !rows.iter().any(is_taken) {
            continue;
        }
        let seen = Seen::read(&tables_of(recheck)?.folder)?;
        for row in rows.iter_mut().filter(|row| is_taken(row)) {
            if seen.still_has(row, &before) {
                row.fixed_on = None;
            } else if seen.has_read(row) {
                row.fixed_on.get_or_insert(recheck.manifest.day());
            }
        }
    }
    let policy = NamingPolicy::on(census.manifest.date.date_naive());
    folder.write(
        &census.manifest.name,
        rows.into_iter().map(|row| row.under(&policy)),
    )
}

/// What one recheck saw.
struct Seen {
    remotes: Vec<Remote>,
    /// The endpoints whose tools were all read, and judged whole.
    read_urls: HashSet<String>,
    /// The packages in which tools were found.
    read_packages: Vec<PackageArchive>,
    /// Their tools that were understood only in part.
    unresolved: Vec<PackageTool>,
    fields: Vec<CredentialField>,
    checks: Vec<Check>,
    disclosures: Vec<Disclosure>,
}

impl Seen {
    fn read(tables: &Folder) -> Result<Self> {
        let mut read_urls = HashSet::new();
        tables.for_each(|endpoint: Endpoint| {
            if endpoint.tools_status == Some(ListStatus::Listed) {
                read_urls.insert(endpoint.url);
            }
        })?;
        tables.for_each(|tool: Tool| {
            if tool.schema_status == SchemaStatus::Cut {
                read_urls.remove(&tool.url);
            }
        })?;
        Ok(Self {
            remotes: tables.all()?,
            read_urls,
            read_packages: tables
                .select(|archive: &PackageArchive| archive.tool_count.is_some())?,
            unresolved: tables.select(|tool: &PackageTool| !tool.resolved)?,
            fields: tables.all()?,
            checks: tables.all()?,
            disclosures: tables.select(|row: &Disclosure| row.state != State::Rejected)?,
        })
    }

    fn urls_of(&self, finding: &Disclosure) -> Vec<&String> {
        let own = self
            .remotes
            .iter()
            .filter(|remote| Some(&remote.server) == finding.server.as_ref());
        own.map(|remote| &remote.url).collect()
    }

    fn result_of(&self, finding: &Disclosure, id: CheckId) -> Option<CheckResult> {
        let check = self
            .checks
            .iter()
            .find(|check| check.server == finding.server && check.check_id == id)?;
        Some(check.result)
    }

    /// Whether the recheck could have found it.
    fn has_read(&self, finding: &Disclosure) -> bool {
        let has_run = |id| {
            matches!(
                self.result_of(finding, id),
                Some(CheckResult::Pass | CheckResult::Fail)
            )
        };
        if finding.finding == Charge::PackageName {
            return has_run(CheckId::PackageName);
        }
        if finding.package.is_some() {
            return self.has_read_package(finding);
        }
        if finding.field.as_deref() == Some(README) && finding.tool.is_none() {
            let has_repository =
                self.result_of(finding, CheckId::SourceRepository) == Some(CheckResult::Pass);
            return has_repository && has_run(CheckId::HiddenInstructions);
        }
        // It may have been on several of the server's endpoints, or have moved to another.
        let urls = self.urls_of(finding);
        let is_listed = finding.place.as_ref().filter(|place| urls.contains(place));
        match is_listed {
            Some(place) => self.read_urls.contains(place),
            None => !urls.is_empty() && urls.iter().all(|url| self.read_urls.contains(*url)),
        }
    }

    fn has_read_package(&self, finding: &Disclosure) -> bool {
        let is_its = |server: &String, package: &String| {
            finding.server.as_ref() == Some(server) && finding.package.as_ref() == Some(package)
        };
        let may_hold_it = |tool: &PackageTool| {
            let is_its_tool = finding.tool.as_ref() == Some(&tool.name) || finding.tools > Some(1);
            is_its(&tool.server, &tool.identifier) && is_its_tool
        };
        let was_read = self
            .read_packages
            .iter()
            .any(|it| is_its(&it.server, &it.identifier));
        was_read && !self.unresolved.iter().any(may_hold_it)
    }

    /// `known` are the findings of the census. One of the same sort that is not among them is this one, reworded.
    fn still_has(&self, finding: &Disclosure, known: &[Disclosure]) -> bool {
        let is_reworded = |found: &Disclosure| {
            let is_of_its_sort = (&found.service, found.rule) == (&finding.service, finding.rule)
                || found.tool == finding.tool;
            (&found.server, found.finding) == (&finding.server, finding.finding)
                && is_of_its_sort
                && !known.iter().any(|other| found.is_same_as(other))
        };
        let is_found = self
            .disclosures
            .iter()
            .any(|found| found.is_same_as(finding) || is_reworded(found));
        is_found || (finding.finding == Charge::ThirdParty && self.still_asks(finding))
    }

    /// The field may be there yet, though the rules can no longer tell whose key it takes.
    fn still_asks(&self, finding: &Disclosure) -> bool {
        let urls = self.urls_of(finding);
        self.fields.iter().any(|field| {
            let has_its_text =
                field.description.is_some() && field.description == finding.quotation;
            let is_on_its_tool = field.tool == finding.tool || finding.tools > Some(1);
            field.url.as_ref().is_some_and(|url| urls.contains(&url))
                && field.field == finding.field
                && field.own_key != Some(true)
                && (is_on_its_tool
                    || (has_its_text && field.service_named_by != Some(NamedBy::Tool)))
        })
    }
}
