//! The options that say which servers a run takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::FalseyValueParser;

use super::network::Network;
use crate::cli::values;
use crate::collect::dry_run::DryRun;
use crate::collect::{Job, Source};
use crate::model::registry::OFFICIAL_URL;
use crate::process::progress;
use crate::store::Census;
use crate::store::manifest::Selection;
use crate::tables::answered;
use crate::text::decode;

#[derive(Args, Clone)]
#[command(next_help_heading = "What to take")]
pub struct Scope {
    /// The census folder [default: census/YYYY-MM, or an unfinished one begun within a week]
    #[arg(long, env = "MCP_CENSUS_OUT", value_name = "DIR")]
    out: Option<PathBuf>,
    /// The registry's base URL, or a saved dump: JSON Lines, an array or API pages, gzip too
    #[arg(long, env = "MCP_CENSUS_REGISTRY", value_name = "URL|FILE", default_value = OFFICIAL_URL)]
    registry: String,
    /// Take only the first N listings; the census is marked as partial
    #[arg(long, env = "MCP_CENSUS_LIMIT", value_name = "N", value_parser = values::count)]
    limit: Option<usize>,
    /// Take only these servers; the census is marked as partial
    #[arg(
        long,
        env = "MCP_CENSUS_ONLY",
        value_name = "NAME,...|@FILE",
        value_delimiter = ','
    )]
    only: Option<Vec<String>>,
    /// Read the registry, print the plan and its duration, and contact nothing else
    #[arg(long, env = "MCP_CENSUS_DRY_RUN", value_parser = FalseyValueParser::new())]
    dry_run: bool,
    /// With --dry-run: ask each outside service a question whose answer is known, and exit 3 if one fails
    #[arg(long, env = "MCP_CENSUS_CHECK_SERVICES", value_parser = FalseyValueParser::new())]
    check_services: bool,
}

impl Scope {
    pub fn dry_run(&self) -> Result<Option<DryRun>> {
        match (self.dry_run, self.check_services) {
            (true, true) => Ok(Some(DryRun::CheckServices)),
            (true, false) => Ok(Some(DryRun::Plan)),
            (false, true) => bail!("--check-services needs --dry-run"),
            (false, false) => Ok(None),
        }
    }

    /// Without `--registry`, uses the registry that `census` read, unless `census` was taken from a dump.
    pub fn inherit_from(&mut self, census: &Census) {
        let taken = &census.manifest.settings;
        if self.registry == OFFICIAL_URL && taken.dump_hash.is_none() {
            self.registry.clone_from(&taken.registry);
        }
    }

    pub fn only(&self) -> Result<Vec<String>> {
        self.only.as_deref().map_or(Ok(Vec::new()), names)
    }
    /// A job that collects nothing but the registry, until stages are added.
    pub fn job(self, network: &Network) -> Result<Job> {
        let selection = Selection {
            limit: self.limit,
            only: self.only.as_deref().map(names).transpose()?,
        };
        let net = network.settings()?;
        let source = Source::open(&self.registry)?;
        if net.contact.is_none() {
            progress::warn(
                "no --contact is given, so the operators of the servers cannot tell who is asking, or how to opt out",
            );
        }
        Ok(Job {
            out: self.out,
            source,
            selection,
            net,
            probing: None,
            evidence: None,
            answered_urls: answered::urls,
            invented: None,
        })
    }
}

pub fn names(given: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in given {
        let text = entry
            .strip_prefix('@')
            .map_or(Ok(entry.clone()), |path| decode::read(Path::new(path)))?;
        for (line, name) in
            decode::list_entries(&text).with_context(|| format!("--only {entry}"))?
        {
            if name.contains("://") || name.contains(char::is_whitespace) {
                bail!(
                    "--only {entry}, line {line}: `{name}` is not a server name such as io.github.someone/weather"
                );
            }
            names.push(name.to_lowercase());
        }
    }
    names.sort();
    names.dedup();
    if names.is_empty() {
        bail!("--only {} names no server", given.join(","));
    }
    Ok(names)
}
