//! The commands that write for others to read: `notices`, `publish` and `site`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{NaiveDate, Utc};
use clap::Args;

use super::options::{Judging, Wording};
use super::{print, values};
use crate::analyze::{self, Criteria};
use crate::model::disclosure::NamingPolicy;
use crate::process::progress;
use crate::report::Templates;
use crate::review::notices;
use crate::store::Locked;
use crate::{publication, site};

#[derive(Args)]
struct AsOf {
    /// The day by which holds, notices and fixes are judged [default: today]
    #[arg(long, env = "MCP_CENSUS_AS_OF", value_name = "YYYY-MM-DD", value_parser = values::day)]
    as_of: Option<NaiveDate>,
}

impl AsOf {
    fn policy(&self, require_notice: Option<u16>) -> NamingPolicy {
        let as_of = self.as_of.unwrap_or_else(|| Utc::now().date_naive());
        NamingPolicy {
            as_of,
            require_notice,
        }
    }
}

/// Draft a letter to each operator with a confirmed finding or a key in a listed URL. Nothing is sent
#[derive(Args)]
#[command(
    after_help = "Example:\n  mcp-census notices census/2026-12 notices/2026-12 --author \"Your Name\" --contact you@example.org"
)]
pub struct Notices {
    /// The census folder
    dir: PathBuf,
    /// An empty folder, or earlier drafts to replace
    dest: PathBuf,
    /// Where operators reply [default: the census's contact]
    #[arg(long, env = "MCP_CENSUS_CONTACT", value_name = "TEXT")]
    contact: Option<String>,
    /// The days of notice that a letter promises where a finding has no hold [default: 30]
    #[arg(long, env = "MCP_CENSUS_REQUIRE_NOTICE", value_name = "DAYS")]
    require_notice: Option<u16>,
    #[command(flatten)]
    as_of: AsOf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Notices {
    pub fn run(self) -> Result<()> {
        let (locked, _, templates) = open_fresh(&self.dir, &self.judging, &self.wording)?;
        let options = notices::Options {
            author: templates.author.clone(),
            contact: self
                .contact
                .or(locked.census.manifest.settings.contact.clone()),
            policy: self.as_of.policy(self.require_notice),
        };
        if options.contact.is_none() {
            progress::warn("no --contact is given, so the letters ask for a reply to their sender");
        }
        print(notices::write(
            &locked.census,
            &templates,
            &options,
            &self.dest,
        )?)
    }
}

/// Write the export that is safe to make public
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census publish census/2026-12 public/2026-12 --author \"Your Name\" --require-notice 30
  mcp-census publish census/2026-12 public/2026-12 --correction \"One server was named in error.\"")]
pub struct Publish {
    /// The census folder
    dir: PathBuf,
    /// An empty folder, or an earlier publication to replace with a new edition
    dest: PathBuf,
    /// Name a server only if its operator was notified at least so many days ago
    #[arg(long, env = "MCP_CENSUS_REQUIRE_NOTICE", value_name = "DAYS")]
    require_notice: Option<u16>,
    /// What was wrong in the last edition; it is printed in this one and every later one
    #[arg(long, env = "MCP_CENSUS_CORRECTION", value_name = "TEXT")]
    correction: Option<String>,
    #[command(flatten)]
    as_of: AsOf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Publish {
    pub fn run(self) -> Result<()> {
        let (locked, criteria, templates) = open_fresh(&self.dir, &self.judging, &self.wording)?;
        if !locked.census.manifest.complete {
            progress::warn("this census is incomplete, and its report says so");
        }
        let options = publication::Options {
            author: templates.author.clone(),
            policy: self.as_of.policy(self.require_notice),
            correction: self.correction,
        };
        print(publication::publish(
            &locked.census,
            &criteria,
            &templates,
            &options,
            &self.dest,
        )?)
    }
}

/// Build a static website from publications: the articles, an archive, the data, a search and a page for every server
#[derive(Args)]
#[command(
    after_help = "Example:\n  mcp-census site public/* --out site --base-url https://example.org/census --contact you@example.org"
)]
pub struct Site {
    /// Folders that `publish` wrote, one for each month
    #[arg(value_name = "PUBLICATION", required = true)]
    publications: Vec<PathBuf>,
    /// An empty folder, or an earlier site to replace
    #[arg(long, env = "MCP_CENSUS_OUT", value_name = "DEST")]
    out: PathBuf,
    /// Where the site will be served
    #[arg(long, env = "MCP_CENSUS_BASE_URL", value_name = "URL", value_parser = values::folder_url)]
    base_url: url::Url,
    /// An address or a URL at which operators can appeal
    #[arg(long, env = "MCP_CENSUS_CONTACT", value_name = "TEXT")]
    contact: Option<String>,
    /// Your own wording, pages and style
    #[arg(long, env = "MCP_CENSUS_TEMPLATES", value_name = "DIR")]
    templates: Option<PathBuf>,
}

impl Site {
    pub fn run(self) -> Result<()> {
        let templates = Templates::load(self.templates.as_deref())?;
        if self.contact.is_none() {
            progress::warn("no --contact is given, so the pages cannot say where to appeal");
        }
        let options = site::Options {
            base_url: self.base_url,
            contact: self.contact,
        };
        print([site::build(
            &self.publications,
            &templates,
            &options,
            &self.out,
        )?])
    }
}

/// Opens a census with the rules and wording that it last had, unless others are given, and brings its tables up to date.
fn open_fresh(
    dir: &Path,
    judging: &Judging,
    wording: &Wording,
) -> Result<(Locked, Criteria, Templates)> {
    let mut locked = Locked::open(dir)?;
    let templates = wording.or_as_last_used(&locked.census)?;
    let criteria = judging.or_as_last_used(&locked.census)?;
    analyze::refresh(&mut locked, &criteria)?;
    Ok((locked, criteria, templates))
}
