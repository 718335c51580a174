//! The commands that write for others to read: `notices`, `publish` and `site`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::FalseyValueParser;

use super::options::AsOf;
use super::options::judging::Judging;
use super::options::wording::Wording;
use super::{print, remind_of_publications, values};
use crate::process::progress;
use crate::publication::publish::{self, Request};
use crate::report::Templates;
use crate::review::notices;
use crate::series::layout;
use crate::series::options::{Options, RequiredNotice};
use crate::store::LockedCensus;
use crate::{site, update};

/// Draft a letter to each operator with a confirmed finding or a key in a listed URL. Nothing is sent
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census notices census/2026-12 notices/2026-12 --author \"Your Name\" --contact you@example.org
  mcp-census notices census/2026-12 notices/2026-12 --mark-sent

Drafting holds each finding until the day that its letter promises.")]
pub struct Notices {
    /// The census folder
    dir: PathBuf,
    /// An empty folder, or earlier drafts of this census to replace
    dest: PathBuf,
    /// Draft nothing, and record that the letters in DEST have been sent
    #[arg(long, env = "MCP_CENSUS_MARK_SENT", value_parser = FalseyValueParser::new())]
    mark_sent: bool,
    /// Where operators reply [default: the census's contact]
    #[arg(long, env = "MCP_CENSUS_CONTACT", value_name = "TEXT")]
    contact: Option<String>,
    /// The address that the letters are from [default: the one in --contact]
    #[arg(long, env = "MCP_CENSUS_FROM", value_name = "ADDRESS", value_parser = values::email_address)]
    from: Option<String>,
    /// The days of notice that a letter promises [default: as last time, or 30 where a finding has no hold]
    #[arg(long, env = "MCP_CENSUS_REQUIRE_NOTICE", value_name = "DAYS", value_parser = values::notice)]
    require_notice: Option<RequiredNotice>,
    #[command(flatten)]
    as_of: AsOf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Notices {
    pub fn run(self) -> Result<()> {
        let mut locked = LockedCensus::open(&self.dir)?;
        let mut judging = self.judging.or_as_last_used(&locked.census)?;
        let lines = if self.mark_sent {
            notices::mark_sent(
                &locked.census,
                &mut judging.verdicts,
                &self.dest,
                self.as_of.day(),
            )?
        } else {
            let templates = self.wording.or_as_last_used(&locked.census)?;
            let options = self.options(&locked, &templates);
            let cases = update::refresh(&mut locked, &mut judging)?;
            notices::draft(
                &locked.census,
                &cases,
                &mut judging.verdicts,
                &templates,
                &options,
                &self.dest,
            )?
        };
        print(lines)?;
        update::refresh(&mut locked, &mut judging)?;
        remind_of_publications(&self.dir, self.as_of.day());
        Ok(())
    }

    fn options(&self, locked: &LockedCensus, templates: &Templates) -> notices::Options {
        let options = notices::Options {
            author: templates.author.clone(),
            contact: self
                .contact
                .clone()
                .or(locked.census.manifest.settings.contact.clone()),
            from: self.from.clone(),
            as_of: self.as_of.day(),
            days: self.require_notice.and_then(|notice| notice.days),
        };
        if options.contact.is_none() {
            progress::warn("no --contact is given, so the letters ask for a reply to their sender");
        }
        if options.sender().is_none() {
            progress::warn(
                "neither --from nor --contact gives an e-mail address, so the letters have no From",
            );
        }
        options
    }
}

/// Write the export that is safe to make public, of one month or of them all
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census publish census public --author \"Your Name\" --license CC-BY-4.0
  mcp-census publish census public --correction \"One server was named in error.\"
  mcp-census publish census/2026-12 public/2026-12
  mcp-census publish census draft --preview --as-of 2027-02-01

An option that is not given stays as it was for that destination.")]
pub struct Publish {
    /// A census folder, or the folder that holds the months
    dir: PathBuf,
    /// For a month, an empty folder or its earlier publication; for a series, the folder of all its publications
    dest: PathBuf,
    /// Name a server only if its operator was notified at least DAYS days ago; `none` requires no notice for these
    /// months [default: as last time, or 30]
    #[arg(long, env = "MCP_CENSUS_REQUIRE_NOTICE", value_name = "DAYS", value_parser = values::notice)]
    require_notice: Option<RequiredNotice>,
    /// Write a draft, for any day and with any option. It is not an edition, and its options are not remembered
    #[arg(long, env = "MCP_CENSUS_PREVIEW", value_parser = FalseyValueParser::new())]
    preview: bool,
    /// The licence of your measurements and report, as an SPDX id such as CC-BY-4.0 [default: as last time]
    #[arg(long, alias = "licence", env = "MCP_CENSUS_LICENSE", value_name = "ID", value_parser = values::license)]
    license: Option<String>,
    /// What was wrong in the last edition; it is printed in this one and every later one
    #[arg(long, env = "MCP_CENSUS_CORRECTION", value_name = "TEXT")]
    correction: Option<String>,
    /// The correction in Korean [default: the Korean pages quote --correction as it is]
    #[arg(
        long,
        env = "MCP_CENSUS_CORRECTION_KO",
        value_name = "TEXT",
        requires = "correction"
    )]
    correction_ko: Option<String>,
    #[command(flatten)]
    as_of: AsOf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    wording: Wording,
}

impl Publish {
    pub fn run(self) -> Result<()> {
        let absolute = |path: Option<PathBuf>| path.map(std::path::absolute).transpose();
        let request = Request {
            as_of: self.as_of.day(),
            is_a_preview: self.preview,
            correction: self.correction,
            correction_ko: self.correction_ko,
            options: Options {
                notice: self.require_notice,
                author: self.wording.author,
                license: self.license,
                base_url: self.wording.base_url.map(String::from),
                rules: absolute(self.judging.rules)?,
                reviews: absolute(self.judging.reviews)?,
                templates: absolute(self.wording.templates)?,
            },
        };
        if !layout::is_a_census(&self.dir) {
            return publish::series(&self.dir, &self.dest, &request, &|lines| print(lines));
        }
        print(publish::month(&self.dir, &self.dest, &request)?)?;
        remind_of_publications(&self.dir, super::today());
        Ok(())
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
    /// The name of your census, for the pages, the feed and the badges [default: MCP census]
    #[arg(long, env = "MCP_CENSUS_TITLE", value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    title: Option<String>,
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
            title: self.title,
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
