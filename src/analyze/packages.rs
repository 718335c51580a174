//! The tables of what each listing's packages declare.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::findings::{Gatherer, Origin};
use super::{Analysis, capabilities};
use crate::judge::checks::Declared;
use crate::judge::credential::owner::Operator;
use crate::judge::server::{ParsedTool, Server, findings_in_instructions};
use crate::model::finding::Source;
use crate::model::kind::Kind;
use crate::model::listing::{Listing, Package};
use crate::model::package::{ArchiveRecord, ArchiveStatus, Contents, Gap};
use crate::model::release::Release;
use crate::parse::evidence::subject::Subjects;
use crate::store::manifest::StageProgress;
use crate::store::{Position, Raw, Reader};
use crate::tables::Writer;
use crate::tables::analyzed::Finding;
use crate::tables::capabilities::CapabilityRow;
use crate::tables::packaged::{PackageArchive, PackageFactRow, PackageTool};
use crate::text::shorten;

/// What the checks and the review need of one package that was read.
pub struct ReadPackage {
    pub declared: Declared,
    pub findings: Vec<Finding>,
    pub capabilities: Vec<CapabilityRow>,
}

pub struct Packages<'p> {
    analysis: &'p Analysis<'p>,
    log: Reader,
    records: HashMap<Release, Position>,
    archives: Writer<PackageArchive>,
    tools: Writer<PackageTool>,
    facts: Writer<PackageFactRow>,
}

impl<'p> Packages<'p> {
    pub fn new(analysis: &'p Analysis) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            releases: Vec<Release>,
        }
        let mut log = analysis.census.read(Raw::Packages)?;
        let records = log.index(|head: Head| head.releases)?;
        let (folder, name) = (analysis.folder, analysis.name());
        Ok(Self {
            analysis,
            log,
            records,
            archives: folder.writer(name)?,
            tools: folder.writer(name)?,
            facts: folder.writer(name)?,
        })
    }

    pub fn finish(self) -> Result<()> {
        self.archives
            .finish()
            .and(self.tools.finish())
            .and(self.facts.finish())
    }

    pub fn add(&mut self, listing: &Listing, subjects: &Subjects) -> Result<Vec<ReadPackage>> {
        let mut read = Vec::new();
        if self.analysis.census.manifest.packages == StageProgress::NotAsked {
            return Ok(read);
        }
        for package in &listing.packages {
            let Some(listed) = subjects.release(package) else {
                continue;
            };
            let mut record: Option<ArchiveRecord> = self
                .records
                .get(&listed)
                .map(|record| self.log.at(*record))
                .transpose()?;
            let version = record.as_ref().and_then(|record| record.version.as_deref());
            let release = version.map_or(listed.clone(), |version| listed.at(version));
            if let Some(Ok(contents)) = record.as_mut().map(|record| &mut record.result) {
                self.add_facts(listing, package, contents)?;
                read.push(self.add_tools(listing, package, &release, contents)?);
            }
            self.archives
                .push(&archive_row(listing, package, &release, record.as_ref()))?;
        }
        Ok(read)
    }

    fn add_facts(
        &mut self,
        listing: &Listing,
        package: &Package,
        contents: &Contents,
    ) -> Result<()> {
        let is_declared = |name: &str| {
            listing
                .packages
                .iter()
                .any(|package| package.declares_variable(name))
        };
        let facts = contents.facts(is_declared);
        self.facts
            .extend(facts.map(|(fact, mention)| PackageFactRow {
                server: listing.name.clone(),
                identifier: package.identifier.clone(),
                fact,
                value: mention.value.clone(),
                file: mention.file.clone(),
                line: mention.line,
            }))
    }

    /// Adds a gap to `contents` if not all of its tools could be judged.
    fn add_tools(
        &mut self,
        listing: &Listing,
        package: &Package,
        release: &Release,
        contents: &mut Contents,
    ) -> Result<ReadPackage> {
        let texts: Vec<_> = contents
            .tools
            .iter()
            .map(|tool| tool.json.clone())
            .collect();
        let operator = Operator {
            hosting: None,
            namespaces: Vec::new(),
        };
        let server = Server::new(self.analysis.rules, operator, None, &texts);
        let scope = format!("{}:{}", release.ecosystem, release.name);
        let mut origin = Origin::new(Source::PackageCode, &release.page(), scope);
        origin.row.server = Some(listing.name.clone());
        origin.row.package = Some(package.identifier.clone());
        let mut gatherer =
            Gatherer::new(&server, origin, texts.iter().map(String::len).sum(), None);
        let mut declared = Declared {
            source_url: release.page(),
            tools: texts.len(),
            resolved: 0,
            is_partial: false,
            unmarked: Vec::new(),
        };
        for instructions in &contents.instructions {
            let mut found = findings_in_instructions(self.analysis.rules, &instructions.value);
            found.retain(|it| it.finding == Kind::HiddenInstruction);
            let found = found
                .into_iter()
                .map(|it| it.in_file(&instructions.file, instructions.line));
            gatherer.add_texts(None, found.collect(), Vec::new());
        }
        let mut capabilities = Vec::new();
        for (tool, source) in server.tools.iter().zip(&contents.tools) {
            self.tools.push(&PackageTool {
                server: listing.name.clone(),
                identifier: package.identifier.clone(),
                name: tool.name.clone(),
                title: tool.title.clone().map(Into::into),
                description: tool.description.clone().map(Into::into),
                input_schema: tool.input_schema.map(Into::into),
                read_only_hint: tool.read_only_hint,
                destructive_hint: tool.destructive_hint,
                idempotent_hint: tool.idempotent_hint,
                open_world_hint: tool.open_world_hint,
                resolved: source.resolved,
                file: source.file.clone(),
                line: source.line,
            })?;
            if gatherer.budget.is_used_up {
                continue;
            }
            let parsed = ParsedTool::new(tool);
            let (fields, _) = parsed.fields();
            gatherer.budget.take_fields(fields.len());
            gatherer.add_fields(tool, &fields);
            let rows = capabilities::of_tool(self.analysis.rules, tool, &fields);
            capabilities.extend(rows.map(|row| CapabilityRow {
                server: Some(listing.name.clone()),
                identifier: Some(package.identifier.clone()),
                ..row
            }));
            declared.resolved += usize::from(source.resolved);
            let mut found = server.findings_in(&parsed);
            // A tool that was not wholly understood may have a hint that we missed, so it is not called unmarked.
            // Steering is left out, because it is counted by site and a package has none.
            found.retain(|it| {
                it.finding == Kind::HiddenInstruction
                    || (it.finding == Kind::DestructiveTool && source.resolved)
            });
            let found = found
                .into_iter()
                .map(|it| it.in_file(&source.file, source.line));
            declared.unmarked.extend(gatherer.add_texts(
                Some(&tool.name),
                found.collect(),
                Vec::new(),
            ));
        }
        contents
            .gaps
            .extend(gatherer.budget.is_used_up.then_some(Gap::Findings));
        declared.is_partial = !contents.gaps.is_empty();
        Ok(ReadPackage {
            declared,
            findings: gatherer.rows,
            capabilities,
        })
    }
}

fn archive_row(
    listing: &Listing,
    package: &Package,
    release: &Release,
    record: Option<&ArchiveRecord>,
) -> PackageArchive {
    let contents = record.and_then(|record| record.result.as_ref().ok());
    let gaps = contents.map_or(&[][..], |contents| &contents.gaps);
    let trouble = match record.map(|record| &record.result) {
        Some(Ok(_)) if gaps.is_empty() => None,
        Some(Ok(_)) => Some(shorten(
            &Vec::from_iter(gaps.iter().map(Gap::to_string)).join("; "),
            2000,
        )),
        Some(Err(failure)) => Some(failure.why.clone()),
        None => Some("its registry could not be asked, or the run did not get this far".into()),
    };
    PackageArchive {
        server: listing.name.clone(),
        identifier: package.identifier.clone(),
        registry_type: release.ecosystem.to_string(),
        version: release.version.clone(),
        sha256: record.and_then(|record| record.sha256.clone()),
        tool_count: contents
            .map(|contents| contents.tools.len())
            .filter(|count| *count > 0),
        archive_status: record.map_or(ArchiveStatus::Error, ArchiveRecord::status),
        instructions_seen: contents.map(|it| {
            !it.instructions.is_empty()
                && it.instructions.iter().all(|text| !text.value.contains('…'))
        }),
        instructions: contents
            .and_then(Contents::all_instructions)
            .map(Into::into),
        partial: !gaps.is_empty(),
        unresolved_tool_count: contents.map(Contents::unresolved_tools),
        trouble,
        reader_version: record.map(|record| record.reader_version.clone()),
    }
}
