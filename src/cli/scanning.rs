//! The command `scan`, which judges one server's tools.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};

use super::options::network::Network;
use super::{BAD_INPUT_STATUS, FOUND_STATUS, json_line, print, runtime, values};
use crate::collect::packages::reader;
use crate::collect::probe::{Endpoint, Prober};
use crate::inspect::scan::baseline::Baseline;
use crate::inspect::scan::input::Input;
use crate::inspect::scan::{self, Reported, sarif};
use crate::judge::lists::ListStatus;
use crate::judge::observation::Observation;
use crate::judge::rules::Rules;
use crate::model::sent::Stage;
use crate::model::site::Hosting;
use crate::net::{Agent, Net, Visit};
use crate::process::progress;
use crate::text::{counted, escape};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

/// Judge one server's tools as the census would: a saved list, a live endpoint, or a package's archive or folder
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census scan tools.json --operator https://mcp.example.com
  mcp-census scan . --format sarif
  mcp-census scan http://127.0.0.1:3000/mcp --allow-net 127.0.0.1
  npx @modelcontextprotocol/inspector --cli node server.js --method tools/list | mcp-census scan - --format sarif

Exit status: 0 nothing that --fail-on names is new; 1 something is; 2 an input could not be scanned, or only in part.")]
pub struct Scan {
    /// A tools/list reply, its result, an array of tools or one tool; `-` is standard input; an endpoint; or a
    /// package's archive or folder
    #[arg(value_name = "FILE|URL", default_value = "-")]
    sources: Vec<String>,
    /// `json` prints one finding a line; `sarif` is SARIF 2.1.0
    #[arg(long, env = "MCP_CENSUS_FORMAT", default_value = "text")]
    format: Format,
    /// Where a file's server is hosted, to tell its own keys from a third party's; never contacted
    #[arg(long, env = "MCP_CENSUS_OPERATOR", value_name = "URL")]
    operator: Option<String>,
    /// Also print what each tool says that it can do; `--fail-on capability` implies it
    #[arg(long, env = "MCP_CENSUS_CAPABILITIES", value_parser = FalseyValueParser::new())]
    capabilities: bool,
    /// The findings that give exit status 1
    #[arg(
        long,
        env = "MCP_CENSUS_FAIL_ON",
        value_name = "KIND,...",
        value_delimiter = ',',
        default_value = "credential_field,hidden_instruction,destructive_tool",
        value_parser = super::values::one_of(Reported::all().map(|kind| (kind, Some(kind.meaning()))))
    )]
    fail_on: Vec<Reported>,
    /// An earlier output of `--format json`; its findings are still shown, and no longer give exit status 1
    #[arg(long, env = "MCP_CENSUS_BASELINE", value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Additions to the rule files
    #[arg(long, env = "MCP_CENSUS_RULES", value_name = "DIR")]
    rules: Option<PathBuf>,
    #[command(flatten)]
    network: Network,
}

impl Scan {
    pub fn run(self) -> Result<ExitCode> {
        let rules = Rules::load(self.rules.as_deref())?;
        let hosting = self.operator.as_deref().map(hosting_of).transpose()?;
        let baseline = self
            .baseline
            .as_deref()
            .map(|path| Baseline::read(path, &self.sources));
        let baseline = baseline.transpose()?.unwrap_or_default();
        let is_live = |source: &String| values::web_url(source).is_ok();
        let live = self
            .sources
            .iter()
            .any(is_live)
            .then(|| self.connect())
            .transpose()?;
        if self.sources == ["-"] && std::io::IsTerminal::is_terminal(&std::io::stdin()) {
            progress::note(
                "Reading a tool list from standard input. See `mcp-census scan --help`.",
            );
        }
        let mut tally = Tally::default();
        let mut results = Vec::new();
        for source in &self.sources {
            let input = match &live {
                Some((runtime, net)) if is_live(source) => {
                    runtime.block_on(read_endpoint(net, source))
                }
                _ => read_file(source, hosting.clone()),
            };
            let Ok(mut input) = input.inspect_err(|error| tally.errors.push(format!("{error:#}")))
            else {
                continue;
            };
            let mut found = scan::judge(&rules, &mut input);
            if self.capabilities || self.fail_on.contains(&Reported::Capability) {
                found.extend(scan::capabilities(&rules, &input));
            }
            let is_failing =
                |it: &scan::ScanFinding| self.fail_on.contains(&it.finding) && !baseline.holds(it);
            tally.add(&input, &found, is_failing);
            match self.format {
                Format::Text => print(found.iter().map(scan::ScanFinding::text))?,
                Format::Json => print(found.iter().map(json_line).collect::<Result<Vec<_>>>()?)?,
                Format::Sarif => results.extend(sarif::results(&input, &found)),
            }
        }
        let troubles = [&tally.errors[..], &tally.gaps].concat();
        for trouble in &troubles {
            progress::note(format!("error: {}", escape::visible(trouble)));
        }
        match self.format {
            Format::Text => print(tally.summary())?,
            Format::Json => {}
            Format::Sarif => print([json_line(&sarif::log(results, &troubles, &rules.version))?])?,
        }
        Ok(tally.status())
    }

    fn connect(&self) -> Result<(tokio::runtime::Runtime, Arc<Net>)> {
        Ok((runtime()?, Net::new(self.network.settings()?, None)?))
    }
}

/// The totals over all the inputs.
#[derive(Default)]
struct Tally {
    tools: usize,
    unresolved_tools: usize,
    findings: usize,
    capabilities: usize,
    failing: usize,
    /// The findings that `--fail-on` or `--baseline` keeps from giving exit status 1.
    left_out: usize,
    /// One for each input that could not be scanned.
    errors: Vec<String>,
    /// One for each part of an input that could not be read.
    gaps: Vec<String>,
}

impl Tally {
    fn add(
        &mut self,
        input: &Input,
        found: &[scan::ScanFinding],
        is_failing: impl Fn(&scan::ScanFinding) -> bool,
    ) {
        self.tools += input.tools.len();
        self.unresolved_tools += input.package.unresolved_tools();
        for it in found {
            let fails = is_failing(it);
            self.failing += usize::from(fails);
            if it.finding == Reported::Capability {
                self.capabilities += 1;
            } else {
                self.findings += 1;
                self.left_out += usize::from(!fails);
            }
        }
        self.gaps.extend(
            input
                .gaps
                .iter()
                .map(|gap| format!("cannot scan all of {}: {gap}", input.source)),
        );
    }

    fn summary(&self) -> Option<String> {
        let mut summary = format!(
            "{} in {}",
            counted(self.findings, "finding"),
            counted(self.tools, "tool")
        );
        if self.unresolved_tools > 0 {
            summary += &format!(
                ", {} of them understood only in part",
                self.unresolved_tools
            );
        }
        summary += ".";
        if !self.gaps.is_empty() {
            summary += " The reading is partial.";
        }
        if self.left_out > 0 {
            summary += &format!(
                " Reported without failing (see --fail-on and --baseline): {}.",
                self.left_out
            );
        }
        if self.capabilities > 0 {
            summary += &format!(" Capabilities: {}.", self.capabilities);
        }
        (self.tools + self.findings > 0).then_some(summary)
    }

    /// A failing finding gives status 1 even if an input was read only in part.
    /// Without one, a partial reading gives status 2, never success.
    fn status(&self) -> ExitCode {
        if self.errors.is_empty() && self.failing > 0 {
            FOUND_STATUS.into()
        } else if self.errors.is_empty() && self.gaps.is_empty() {
            ExitCode::SUCCESS
        } else {
            BAD_INPUT_STATUS.into()
        }
    }
}

/// Only a folder or a regular file is tried as a package, since a pipe can be read only once.
fn read_file(source: &str, hosting: Option<Hosting>) -> Result<Input> {
    let path = std::path::Path::new(source);
    if (path.is_dir() || path.is_file())
        && let Some(contents) = reader::read_path(path)?
    {
        return Ok(Input::of_package(source, contents, hosting));
    }
    Input::of_file(source, hosting)
}

fn hosting_of(operator: &str) -> Result<Hosting> {
    let url = if operator.contains("://") {
        operator.to_owned()
    } else {
        format!("https://{operator}")
    };
    Hosting::of_listed(&url).with_context(|| format!("--operator {operator} is not a URL"))
}

async fn read_endpoint(net: &Arc<Net>, url: &str) -> Result<Input> {
    let endpoint = Endpoint {
        url: url.to_owned(),
        declared_sse: false,
    };
    let attempt = Prober::default()
        .probe(&mut Visit::new(net, Agent::new(Stage::Probe)), &endpoint)
        .await;
    net.stop.check()?;
    let observation = Observation::of(&attempt).with_context(|| format!("cannot scan {url}"))?;
    let outcome = observation.outcome;
    let trouble = observation.trouble().unwrap_or_default();
    let session = observation
        .session
        .with_context(|| format!("cannot scan {url}: {outcome} ({trouble})"))?;
    let note = session
        .tools
        .note
        .map(|note| format!(" ({note})"))
        .unwrap_or_default();
    if session.tools.items.is_empty() {
        bail!(
            "cannot scan {url}: it gave no tools; its list is {}{note}",
            session.tools.status
        );
    }
    let is_cut = session.tools.status == ListStatus::Cut;
    Ok(Input {
        gaps: Vec::from_iter(
            is_cut.then(|| format!("only a part of its tools could be read{note}")),
        ),
        source: url.to_owned(),
        tools: session.tools.items,
        instructions: session.instructions,
        hosting: Hosting::of_listed(url),
        ..Input::default()
    })
}
