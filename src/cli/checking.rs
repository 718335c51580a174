//! The command `check`, which looks up a client's servers in a census.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::{BAD_INPUT_STATUS, FOUND_STATUS, json_line, print, today};
use crate::inspect::check::data::Data;
use crate::inspect::check::{Checked, Index, Problem, WaysOut, allowlist, output};
use crate::parse::clients::{self, ConfigEntry};
use crate::process::progress;
use crate::publication::overview::Wording;
use crate::store::files;
use crate::text::escape;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Allowlist,
}

/// Look up the servers of a client's config, or of a list, in a census. Offline; starts nothing
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census check .mcp.json --data servers.jsonl.gz
  mcp-census check ~/.codex/config.toml approved.txt --data public/2026-12 --fail-on failed,unlisted
  mcp-census check .vscode/mcp.json --data servers.jsonl.gz --format allowlist

Exit status: 0 no entry has a problem that --fail-on names; 1 one has; 2 a file could not be read, or has no entry.")]
pub struct Check {
    /// The config of an MCP client, or a list with a server's name, a URL or a package on each
    /// line; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// A site's servers.jsonl.gz, a publication or a census
    #[arg(long, env = "MCP_CENSUS_DATA", value_name = "PATH")]
    data: PathBuf,
    /// `json` prints one entry a line; `allowlist` is for the managed settings of Claude Code and GitHub Copilot
    #[arg(long, env = "MCP_CENSUS_FORMAT", default_value = "text")]
    format: Format,
    /// The problems that give exit status 1
    #[arg(
        long,
        env = "MCP_CENSUS_FAIL_ON",
        value_name = "PROBLEM,...",
        value_delimiter = ',',
        default_value = "failed,advisory,named_finding,secret_in_config,not_understood,removed"
    )]
    fail_on: Vec<Problem>,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let mut entries = Vec::new();
        let mut is_partial = false;
        for file in &self.files {
            match entries_of(file) {
                Ok(found) => entries.extend(found.into_iter().map(|entry| (file, entry))),
                Err(error) => {
                    progress::note(format!("error: {error:#}"));
                    is_partial = true;
                }
            }
        }
        // An allowlist made from only some of the files would miss the servers that the other files deny.
        if entries.is_empty() || (is_partial && self.format == Format::Allowlist) {
            return Ok(BAD_INPUT_STATUS.into());
        }
        let data = Data::read(&self.data, entries.iter().map(|(_, entry)| entry))?;
        let index = Index::new(&data);
        let all: Vec<_> = entries
            .iter()
            .map(|(file, entry)| Checked::new(file, entry, &index))
            .collect();
        self.print(&all, &data)?;
        Ok(
            match (
                is_partial,
                all.iter().any(|checked| checked.fails(&self.fail_on)),
            ) {
                (true, _) => BAD_INPUT_STATUS.into(),
                (false, true) => FOUND_STATUS.into(),
                (false, false) => ExitCode::SUCCESS,
            },
        )
    }

    fn print(&self, all: &[Checked], data: &Data) -> Result<()> {
        let wording = Wording::english()?;
        let age = data.about.sentence(today());
        if self.format != Format::Text {
            progress::note(&age);
        }
        match self.format {
            Format::Text => print(
                output::text(all, &self.fail_on, &wording)
                    .into_iter()
                    .chain([age]),
            ),
            Format::Json => {
                let ways = WaysOut::of(all);
                let lines = all.iter().map(|checked| {
                    json_line(&output::json(
                        checked,
                        &ways,
                        &data.about,
                        &self.fail_on,
                        &wording,
                    ))
                });
                print(lines.collect::<Result<Vec<_>>>()?)
            }
            Format::Csv => print(output::csv(all, &data.about, &self.fail_on)?.lines()),
            Format::Allowlist => {
                let list = allowlist::of(all, &self.fail_on);
                list.warnings.iter().for_each(progress::warn);
                print([escape::json(&serde_json::to_string_pretty(&list.settings)?)])
            }
        }
    }
}

fn entries_of(file: &str) -> Result<Vec<ConfigEntry>> {
    let text = files::read_argument(file)?;
    clients::entries(&text, file).with_context(|| format!("cannot check {file}"))
}
