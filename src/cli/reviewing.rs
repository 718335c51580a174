//! `review export` and `review import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::FalseyValueParser;
use clap::{Args, Subcommand};

use super::options::Judging;
use super::{print, remind_of_publications, today};
use crate::analyze::{self, Criteria};
use crate::disclosure::verdicts::Verdicts;
use crate::model::review::{Review, ReviewQuestion};
use crate::process::progress;
use crate::review::sheet::import::{Import, Imported, Reviewer};
use crate::review::sheet::read::Sheet;
use crate::review::sheet::{self, export};
use crate::series::layout;
use crate::store::{Locked, files};
use crate::tables::Folder;
use crate::tables::reviewed::ReviewItem;
use crate::text::counted;

/// Hand findings to a person, and take their verdicts back
#[derive(Subcommand)]
pub enum ReviewCommand {
    /// Write the queue of open questions, as a workbook if FILE ends in .xlsx and else as CSV
    #[command(after_help = "\
Examples:
  mcp-census review export census/2026-12 queue.xlsx
  mcp-census review export census/2026-12 keys.csv --kind third_party --all")]
    Export {
        /// Include what has been judged, to change a verdict or to note a notice, a hold or a reply
        #[arg(long, env = "MCP_CENSUS_ALL", value_parser = FalseyValueParser::new())]
        all: bool,
        /// Only these kinds of question
        #[arg(
            long,
            env = "MCP_CENSUS_KIND",
            value_name = "KIND,...",
            value_delimiter = ','
        )]
        kind: Vec<ReviewQuestion>,
        #[command(flatten)]
        paths: Paths,
    },
    /// Add the verdicts of a filled-in sheet to the review file
    #[command(
        after_help = "Example:\n  mcp-census review import census/2026-12 queue.xlsx --reviewer \"Your Name\""
    )]
    Import {
        /// For rows that name no reviewer [default: your login name]
        #[arg(long, env = "MCP_CENSUS_REVIEWER", value_name = "NAME")]
        reviewer: Option<String>,
        #[command(flatten)]
        paths: Paths,
    },
}

#[derive(Args)]
pub struct Paths {
    /// The census folder
    dir: PathBuf,
    /// The sheet
    file: PathBuf,
    #[command(flatten)]
    judging: Judging,
}

/// The questions of a census, by up-to-date tables.
struct Queue {
    locked: Locked,
    criteria: Criteria,
    items: Vec<ReviewItem>,
}

impl ReviewCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Export { all, kind, paths } => {
                let queue = Queue::open(&paths)?;
                let is_wanted = |item: &&ReviewItem| {
                    let is_open = item.review == Review::Unreviewed
                        || sheet::is_open(item, &queue.criteria.verdicts);
                    (all || is_open) && (kind.is_empty() || kind.contains(&item.question))
                };
                queue.export(&paths.file, queue.items.iter().filter(is_wanted))
            }
            Self::Import { reviewer, paths } => {
                let reviewer = reviewer.map_or_else(|| Reviewer::Login(login()), Reviewer::Given);
                Queue::open(&paths)?.import(&paths, reviewer)?;
                remind_of_publications(&paths.dir, today());
                Ok(())
            }
        }
    }
}

fn login() -> String {
    let mut names = ["USER", "USERNAME", "LOGNAME"].into_iter();
    names
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or("unnamed".into())
}

impl Queue {
    fn open(paths: &Paths) -> Result<Self> {
        let mut locked = Locked::open(&paths.dir)?;
        let criteria = paths.judging.or_as_last_used(&locked.census)?;
        analyze::refresh(&mut locked, &criteria)?;
        let items = Folder(locked.census.tables()).all()?;
        Ok(Self {
            locked,
            criteria,
            items,
        })
    }

    fn importer(&self, reviewer: Reviewer) -> Import<'_> {
        Import {
            items: &self.items,
            vendors: &self.criteria.rules.vendors,
            reviewer,
            today: today(),
        }
    }

    /// Whether nothing that was typed into the file at `path` would be lost with it.
    fn can_replace(&self, path: &Path) -> bool {
        if !path.is_file() || path.metadata().is_ok_and(|file| file.len() == 0) {
            return true;
        }
        let importer = self.importer(Reviewer::Anybody);
        Sheet::read(path).is_ok_and(|sheet| !importer.would_lose(&sheet, &self.criteria.verdicts))
    }

    fn export<'i>(&self, path: &Path, items: impl Iterator<Item = &'i ReviewItem>) -> Result<()> {
        if !self.can_replace(path) {
            bail!(
                "{} holds verdicts or notes that were not imported, or is no review sheet; import it, or choose another file",
                path.display()
            );
        }
        let verdicts = &self.criteria.verdicts;
        let rows = export::rows(
            items,
            verdicts,
            self.locked.census.manifest.settings.public_registry(),
        );
        files::replace(path, &export::bytes_for(path, &rows)?)?;
        print([
            format!(
                "Wrote {} to {}. Under `verdict`, write confirm or reject; then run `review import`.",
                counted(rows.len(), "question"),
                path.display()
            ),
            sheet::what_is_left(&self.items, verdicts),
        ])
    }

    fn import(&self, paths: &Paths, reviewer: Reviewer) -> Result<()> {
        let sheet = Sheet::read(&paths.file)?;
        let importer = self.importer(reviewer);
        let mut imported = Imported::default();
        let verdicts = Verdicts::append(&self.criteria.reviews_path, |known| {
            imported = importer
                .lines(&sheet, known)
                .with_context(|| format!("in {}", paths.file.display()))?;
            Ok(std::mem::take(&mut imported.lines))
        })?;
        imported.warnings.iter().for_each(progress::warn);
        for (row, item) in &imported.judged {
            let decision = verdicts.decide(item.all_keys());
            if decision.is_disputed() {
                progress::warn(format!(
                    "row {row}: the reviewers disagree ({}). It stays unreviewed, and nobody is named, until one changes their verdict",
                    decision.summary()
                ));
            }
        }
        print([
            format!(
                "Added {} to {}. `mcp-census status {}` says what is due next.",
                counted(imported.judged.len(), "verdict"),
                self.criteria.reviews_path.display(),
                layout::shown(&layout::series_of(&paths.dir))
            ),
            sheet::what_is_left(&self.items, &verdicts),
        ])
    }
}
