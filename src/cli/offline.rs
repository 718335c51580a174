//! The commands that read a census and reach no network: `analyze`, `report`, `show` and `diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use super::options::Format;
use super::options::judging::Judging;
use super::options::wording::Wording;
use super::{json_line, print, remind_of_publications, today};
use crate::inspect::show::latest::CensusRuns;
use crate::inspect::{diff, show};
use crate::process::progress;
use crate::publication::format::SERVERS_FILE;
use crate::publication::{overview, servers};
use crate::report::{self, summary};
use crate::series::Series;
use crate::store::{Census, LockedCensus};
use crate::update::{self, RulesAndVerdicts};

/// Rebuild tables/ from raw/, offline
#[derive(Args)]
#[command(after_help = "Example:\n  mcp-census analyze census/2026-12 --rules my-rules")]
pub struct Analyze {
    /// The census folder
    dir: PathBuf,
    #[command(flatten)]
    judging: Judging,
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        let mut locked = LockedCensus::open(&self.dir)?;
        update::rebuild(&mut locked, &mut self.judging.as_given(&self.dir)?)?;
        if !locked.census.manifest.complete {
            progress::warn("this census is incomplete; `run` resumes it");
        }
        print([format!("Wrote {}.", locked.census.tables().display())])?;
        remind_of_publications(&self.dir, today());
        Ok(())
    }
}

/// Rebuild report/, offline; analyzes first when an input has changed
#[derive(Args)]
#[command(after_help = "Example:\n  mcp-census report census/2026-12 --templates december")]
pub struct Report {
    /// The census folder
    dir: PathBuf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let mut locked = LockedCensus::open(&self.dir)?;
        let templates = self.wording.for_report(&locked.census)?;
        let mut judging = self.judging.or_as_last_used(&locked.census)?;
        update::refresh(&mut locked, &mut judging)?;
        let figures = report::rebuild(&mut locked, &templates)?;
        print(summary::lines(&locked.census, &figures))?;
        remind_of_publications(&self.dir, today());
        Ok(())
    }
}

/// Show one server: what was last seen, its findings, its checks and its last results
#[derive(Args)]
#[command(after_help = "Examples:
  mcp-census show census/2026-12 io.github.someone/weather
  mcp-census show census/2026-12 https://mcp.example.com/mcp --format json")]
pub struct Show {
    /// The census folder, or a publication
    dir: PathBuf,
    /// A server's name, or one of its URLs, hosts or packages
    #[arg(value_name = "NAME|URL")]
    server: String,
    /// `json` prints one object a line, for each server that is found
    #[arg(long, env = "MCP_CENSUS_FORMAT", default_value = "text")]
    format: Format,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let census = Census::open(&self.dir)?;
        // A publication has no review file, so its cases and history are shown as they were published.
        let published = self.dir.join(SERVERS_FILE);
        let profiles = if published.is_file() {
            servers::read(
                &published,
                &CensusRuns::of_publication(&census).names_for(&self.server)?,
            )?
        } else {
            let mut judging = RulesAndVerdicts::for_reading(&census, None)?;
            judging.warn_of_lost_verdicts(&census);
            let runs = CensusRuns::read(&Series::around(&census), &census, &mut judging)?;
            let names = runs.names_for(&self.server)?;
            let mut profiles = runs.profiles(&|name| names.contains(name))?;
            runs.add_history(&mut profiles, &census)?;
            profiles
        };
        match self.format {
            Format::Json => print(
                profiles
                    .values()
                    .map(json_line)
                    .collect::<Result<Vec<_>>>()?,
            ),
            Format::Text => {
                let wording = overview::Wording::english()?;
                let texts = profiles
                    .values()
                    .map(|profile| show::text::lines(profile, &wording).join("\n"));
                print([Vec::from_iter(texts).join("\n\n")])
            }
        }
    }
}

/// Show what changed between two censuses, and whether rules, listings or behaviour changed it
#[derive(Args)]
#[command(after_help = "Example:\n  mcp-census diff census/2026-11 census/2026-12")]
pub struct Diff {
    /// The earlier census folder
    old: PathBuf,
    /// The later census folder
    new: PathBuf,
    /// `json` prints one object, with every change
    #[arg(long, env = "MCP_CENSUS_FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    judging: Judging,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let old = Census::open(&self.old)?;
        let new = Census::open(&self.new)?;
        if let Some(unfinished) = [&old, &new]
            .into_iter()
            .find(|census| !census.manifest.complete)
        {
            bail!(
                "{} is incomplete, and what it lacks would read as a change; `run` resumes it",
                unfinished.path.display()
            );
        }
        if (old.manifest.partial, &old.manifest.settings.selection)
            != (new.manifest.partial, &new.manifest.settings.selection)
        {
            bail!(
                "the two took different parts of the registry, and what a partial census lacks would read as a change"
            );
        }
        if !new.manifest.shares_registry(&old.manifest) {
            progress::warn("the two censuses are of different registries");
        }
        if old.manifest.date > new.manifest.date {
            progress::warn("the first census is the later one, so every change reads backwards");
        }
        let mut judging = self.judging.or_as_last_used(&new)?;
        let difference = update::copies::compare(&old, &new, &mut judging)?;
        let old = &old.manifest;
        let new = &new.manifest;
        if self.format == Format::Json {
            let comparison = &difference.comparison;
            let object = json!({
                "old": old.name,
                "new": new.name,
                "staying_servers": comparison.staying_servers,
                "headlines": comparison.headlines,
                "changes": comparison.changes,
                "tool_changes": difference.tool_changes,
                "capability_gains": comparison.servers_compared_for_gains().map(|_| &comparison.gains),
                "ownership": difference.ownership,
            });
            return print([json_line(&object)?]);
        }
        let invented = if old.invented || new.invented {
            " These figures are invented."
        } else {
            ""
        };
        let title = format!(
            "From {} ({}) to {} ({}).{invented}\n",
            old.name,
            old.day(),
            new.name,
            new.day()
        );
        print([title].into_iter().chain(diff::lines(&difference)))
    }
}
