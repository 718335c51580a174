//! The commands that collect: `run`, `crawl`, `evidence` and `demo`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::FalseyValueParser;

use super::options::judging::Judging;
use super::options::network::Network;
use super::options::probe::Probe;
use super::options::scope::Scope;
use super::options::services::ServiceOptions;
use super::options::wording::Wording;
use super::{print, remind_of_publications, runtime, today};
use crate::collect::dry_run::{self, DryRun};
use crate::collect::{Job, evidence};
use crate::demo::{self, Month};
use crate::process::stop::Incomplete;
use crate::report::{self, Templates, summary};
use crate::text::counted;
use crate::update::{self, RulesAndVerdicts};

/// Take a census: crawl, ask for evidence, analyze and report. Run it again to resume
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census run --dry-run --check-services
  GITHUB_TOKEN=... mcp-census run --contact https://example.org/census --opt-out opt-out.txt
  mcp-census run --retry timeout,rate_limited
  mcp-census run --only @watched.txt")]
pub struct Run {
    #[command(flatten)]
    options: Options,
}

// The three collecting commands take the same options, so that one set serves every stage.
#[derive(Args, Clone)]
pub struct Options {
    /// Do not ask the outside services; the checks that need them end in `error`
    #[arg(long, env = "MCP_CENSUS_SKIP_EVIDENCE", value_parser = FalseyValueParser::new())]
    skip_evidence: bool,
    /// Also download each npm and PyPI package, and read its tools without running it
    #[arg(long, env = "MCP_CENSUS_READ_PACKAGES", value_parser = FalseyValueParser::new(), help_heading = "Outside services (the token comes from GITHUB_TOKEN)")]
    pub read_packages: bool,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    probe: Probe,
    #[command(flatten)]
    pub services: ServiceOptions,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Options {
    fn evidence(&self) -> Result<evidence::Settings> {
        let scope = if self.skip_evidence {
            evidence::Scope::Archives
        } else {
            evidence::Scope::Checks
        };
        Ok(evidence::Settings {
            scope,
            read_packages: self.read_packages,
            ..self.services.clone().settings()?
        })
    }
    /// The job with every stage that these options ask for.
    pub fn job(&self) -> Result<Job> {
        let asks_a_service =
            !self.skip_evidence || self.read_packages || self.services.check_ownership;
        let evidence = asks_a_service.then(|| self.evidence());
        Ok(Job {
            probing: Some(self.probe.clone().probing()),
            evidence: evidence.transpose()?,
            ..self.scope.clone().job(&self.network)?
        })
    }
}

impl Run {
    pub fn run(self) -> Result<()> {
        let job = self.options.job()?;
        let Options {
            scope,
            judging,
            wording,
            ..
        } = self.options;
        let dry_run = scope.dry_run()?;
        let folder = job.folder();
        // A bad rule file is found now, and not after the crawl.
        judging.as_given(&folder)?;
        let templates = wording.as_given()?;
        if let Some(dry_run) = dry_run {
            return print_plan(job, dry_run);
        }
        take_census(runtime()?, job, &folder, &templates, || {
            judging.as_given(&folder)
        })
    }
}

/// The error of a failed `--check-services`. It gives the same exit status as an incomplete run.
#[derive(Debug, thiserror::Error)]
#[error("{} to the services failed, so a census now could give wrong marks", counted(*.0, "question"))]
pub struct ServicesFailed(usize);

pub fn print_plan(job: Job, dry_run: DryRun) -> Result<()> {
    let planned = runtime()?.block_on(dry_run::plan(job, dry_run))?;
    print(planned.lines)?;
    anyhow::ensure!(planned.failures == 0, ServicesFailed(planned.failures));
    Ok(())
}

fn take_census(
    runtime: tokio::runtime::Runtime,
    job: Job,
    folder: &Path,
    templates: &Templates,
    judging: impl Fn() -> Result<RulesAndVerdicts>,
) -> Result<()> {
    let mut locked = job.open(folder)?;
    let collected = runtime.block_on(job.run(&mut locked));
    // The allocator gives a thread's memory back when the thread ends, and the analysis needs it.
    runtime.shutdown_timeout(Duration::from_secs(1));
    let is_worth_a_report =
        |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Incomplete::Because(_)));
    if collected
        .as_ref()
        .is_err_and(|error| !is_worth_a_report(error))
    {
        return collected;
    }
    let reported = judging()
        .and_then(|mut judging| update::rebuild(&mut locked, &mut judging))
        .and_then(|_| report::rebuild(&mut locked, templates));
    let printed = reported.and_then(|figures| print(summary::lines(&locked.census, &figures)));
    collected.and(printed)?;
    remind_of_publications(folder, today());
    if locked.census.manifest.complete {
        Ok(())
    } else {
        Err(Incomplete::Because("some endpoints have not been probed".into()).into())
    }
}

fn collect_only(job: Job, dry_run: Option<DryRun>) -> Result<()> {
    if let Some(dry_run) = dry_run {
        return print_plan(job, dry_run);
    }
    let folder = job.folder();
    let mut locked = job.open(&folder)?;
    runtime()?.block_on(job.run(&mut locked))?;
    print([format!(
        "Collected into {0}. Next: mcp-census report {0}",
        folder.display()
    )])
}

/// Read the registry and probe the endpoints, and nothing else
#[derive(Args)]
#[command(
    after_help = "Example:\n  mcp-census crawl --registry dump.jsonl.gz --contact you@example.org"
)]
#[command(mut_args = |option| hidden_unless(option, "Probing"))]
pub struct Crawl {
    #[command(flatten)]
    options: Options,
}

impl Crawl {
    pub fn run(self) -> Result<()> {
        let Options {
            scope,
            network,
            probe,
            ..
        } = self.options;
        let dry_run = scope.dry_run()?;
        collect_only(
            Job {
                probing: Some(probe.probing()),
                ..scope.job(&network)?
            },
            dry_run,
        )
    }
}

/// Hides an option from a stage's help unless the option has an effect on that stage.
fn hidden_unless(option: clap::Arg, own_heading: &str) -> clap::Arg {
    let heading = option.get_help_heading().unwrap_or_default();
    let has_effect = ["What to take", "Network", own_heading]
        .iter()
        .any(|it| heading.starts_with(it));
    option.hide(!has_effect)
}

/// Ask the outside services about the listed repositories and packages, and nothing else
#[derive(Args)]
#[command(after_help = "Example:\n  GITHUB_TOKEN=... mcp-census evidence --out census/2026-12")]
#[command(mut_args = |option| hidden_unless(option, "Outside services"))]
pub struct Evidence {
    #[command(flatten)]
    options: Options,
}

impl Evidence {
    pub fn run(self) -> Result<()> {
        let settings = evidence::Settings {
            scope: evidence::Scope::Checks,
            ..self.options.evidence()?
        };
        let Options { scope, network, .. } = self.options;
        let dry_run = scope.dry_run()?;
        collect_only(
            Job {
                evidence: Some(settings),
                ..scope.job(&network)?
            },
            dry_run,
        )
    }
}

/// Take a census of a small invented ecosystem on loopback. Needs no network
#[derive(Args)]
#[command(
    after_help = "Examples:\n  mcp-census demo\n  mcp-census demo --two-months --out months/demo"
)]
pub struct Demo {
    /// The census folder; an earlier demo there is replaced
    #[arg(
        long,
        env = "MCP_CENSUS_OUT",
        value_name = "DIR",
        default_value = "census-demo"
    )]
    out: PathBuf,
    /// First write the month before into DIR-earlier, so that the report shows a trend
    #[arg(long, env = "MCP_CENSUS_TWO_MONTHS", value_parser = FalseyValueParser::new())]
    two_months: bool,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let templates = self.wording.as_given()?;
        let earlier = self.out.with_file_name(format!(
            "{}-earlier",
            self.out.file_name().unwrap_or_default().display()
        ));
        for (month, folder) in self
            .two_months
            .then_some((Month::Earlier, &earlier))
            .into_iter()
            .chain([(Month::This, &self.out)])
        {
            demo::make_room(folder)?;
            let runtime = runtime()?;
            let (job, _server) = runtime.block_on(demo::start(month))?;
            take_census(runtime, job, folder, &templates, || {
                self.judging.as_given(folder)
            })?;
        }
        let months: Vec<_> = self
            .two_months
            .then_some(&earlier)
            .into_iter()
            .chain([&self.out])
            .collect();
        print(runtime()?.block_on(demo::walkthrough::run(&months, &templates))?)
    }
}
