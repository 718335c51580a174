//! The command `recheck`, which looks at some servers of a census again.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::FalseyValueParser;

use super::collecting::{Options, print_plan};
use super::{options, print, remind_of_publications, runtime, today};
use crate::collect::Job;
use crate::collect::dry_run::DryRun;
use crate::collect::recheck::{self, Choice};
use crate::inspect::recheck_summary;
use crate::store::LockedCensus;
use crate::store::manifest::{Selection, StageProgress};
use crate::update;

/// Look at some servers again, as a follow-up to a census. Run it again to resume
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census recheck census/2026-12 io.github.someone/weather
  GITHUB_TOKEN=... mcp-census recheck census/2026-12 --changed")]
#[command(mut_args = |option| {
    let has_no_effect = ["out", "limit", "only", "retry", "templates", "author", "base_url", "check_ownership", "rdap_bootstrap"].contains(&option.get_id().as_str());
    option.hide(has_no_effect)
})]
pub struct Recheck {
    /// The census folder
    dir: PathBuf,
    /// Server names, or @FILE with one a line
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take the listings that are new, or whose version, status, package or README has changed or
    /// gone since they were last looked at
    #[arg(long, env = "MCP_CENSUS_CHANGED", value_parser = FalseyValueParser::new())]
    changed: bool,
    #[command(flatten)]
    options: Options,
}

impl Recheck {
    pub fn run(mut self) -> Result<()> {
        let choice = self.choice()?;
        let mut locked = LockedCensus::open(&self.dir)?;
        self.options.scope.inherit_from(&locked.census);
        self.options.network.inherit_from(&locked.census);
        self.options.read_packages |= locked.census.manifest.packages != StageProgress::NotAsked;
        self.options.services.check_ownership = false;
        let mut judging = self.options.judging.or_as_last_used(&locked.census)?;
        if let Some(dry_run) = self.options.scope.dry_run()? {
            return self.plan(&locked, choice, dry_run);
        }
        update::refresh(&mut locked, &mut judging)?;
        let collecting = recheck::run(&locked.census, &choice, || self.options.job());
        let recheck = runtime()?.block_on(collecting)?;
        print(recheck_summary::conclude(
            &mut locked,
            recheck,
            &mut judging,
        )?)?;
        remind_of_publications(&self.dir, today());
        Ok(())
    }

    fn choice(&self) -> Result<Choice> {
        let mut names = self.options.scope.only()?;
        if !self.names.is_empty() {
            names.extend(options::scope::names(&self.names)?);
        }
        match (names.is_empty(), self.changed) {
            (true, true) => Ok(Choice::Changed),
            (false, false) => Ok(Choice::Names(Selection::of_names(names))),
            _ => bail!("give either the names of servers or --changed"),
        }
    }

    fn plan(&self, locked: &LockedCensus, choice: Choice, dry_run: DryRun) -> Result<()> {
        let (selection, remark) = match choice {
            Choice::Names(names) => (names, None),
            Choice::Changed => (
                locked.census.manifest.settings.selection.clone(),
                Some("That is the most that --changed can take. Which servers have changed is known only once it runs.".to_owned()),
            ),
        };
        let job = Job {
            out: Some(locked.census.rechecks_folder()),
            selection,
            ..self.options.job()?
        };
        recheck::check_options(&locked.census, &job)?;
        print_plan(job, dry_run)?;
        print(remark)
    }
}
