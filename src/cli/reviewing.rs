//! The commands `review export` and `review import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::FalseyValueParser;
use clap::{Args, Subcommand};

use super::options::judging::Judging;
use super::{print, remind_of_publications, today};
use crate::judge::rules::Rules;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::process::progress;
use crate::review::sheet::import::{Import, Imported, Reviewer};
use crate::review::sheet::read::Sheet;
use crate::review::sheet::{self, export};
use crate::series::layout;
use crate::store::{Census, LockedCensus, files};
use crate::tables::capabilities::CapabilityRow;
use crate::tables::estimated::SampleItem;
use crate::tables::reviewed::ReviewItem;
use crate::tables::{Folder, Row};
use crate::text::counted;
use crate::update::{self, RulesAndVerdicts};

/// Hand findings to a person, and take their verdicts back
#[derive(Subcommand)]
pub enum ReviewCommand {
    /// Write the queue of open questions, as a workbook if FILE ends in .xlsx and else as CSV
    #[command(after_help = "\
Examples:
  mcp-census review export census/2026-12 sample.xlsx --sample
  mcp-census review export census/2026-12 queue.xlsx
  mcp-census review export census/2026-12 keys.csv --kind third_party --all
  mcp-census review export census/2026-12 can.xlsx --sample 60 --kind moves_money,deletes")]
    Export {
        /// Include what has been judged, to change a verdict or to note a notice, a hold or a reply
        #[arg(long, env = "MCP_CENSUS_ALL", value_parser = FalseyValueParser::new())]
        all: bool,
        /// Write the open questions of a random sample, from which the headlines are estimated
        /// [default: as last time, or 150]
        #[arg(long, env = "MCP_CENSUS_SAMPLE", value_name = "ROWS", num_args = 0..=1, value_parser = clap::value_parser!(u32).range(10..))]
        sample: Option<Option<u32>>,
        /// Only these kinds of question. A capability needs --sample, and gets its own sample of that size
        #[arg(
            long,
            env = "MCP_CENSUS_KIND",
            value_name = "KIND,...",
            value_delimiter = ',',
 value_parser = super::values::one_of(Kind::those(|it| it.question.is_some()).map(|kind| (kind, kind.definition().question)))
        )]
        kind: Vec<Kind>,
        #[command(flatten)]
        paths: Paths,
    },
    /// Add the verdicts of a filled-in sheet to the review file
    #[command(
        after_help = "Example:\n  mcp-census review import census/2026-12 queue.xlsx --reviewer \"Your Name\""
    )]
    Import {
        /// The reviewer of the rows that name none [default: your login name]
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

/// The review questions of a census, read after its tables have been brought up to date.
struct Queue {
    locked: LockedCensus,
    judging: RulesAndVerdicts,
    items: Vec<ReviewItem>,
    sample: Vec<SampleItem>,
}

impl ReviewCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Export {
                all,
                sample,
                kind,
                paths,
            } => {
                let mut locked = LockedCensus::open(&paths.dir)?;
                if let Some(rows) = sample {
                    check_capabilities_are_known(&locked.census, &kind)?;
                    let rows = rows.map(|rows| rows as usize);
                    locked.update(|manifest| manifest.sources.ask_for_sample(&kind, rows))?;
                } else if let Some(kind) = kind.iter().find(|it| it.capability().is_some()) {
                    bail!("{kind} is a capability, which only a sample asks about; add --sample");
                }
                let queue = Queue::open(locked, &paths)?;
                let verdicts = &queue.judging.verdicts;
                let mut items = if sample.is_some() {
                    let wanted = queue.sample.iter().filter(|it| all || it.is_open);
                    Vec::from_iter(wanted.filter_map(SampleItem::review_item))
                } else {
                    let is_wanted = |item: &&ReviewItem| {
                        all || item.review == Review::Unreviewed || sheet::is_open(item, verdicts)
                    };
                    Vec::from_iter(queue.items.iter().filter(is_wanted).cloned())
                };
                items.retain(|item| {
                    let is_a_default = kind.is_empty() && item.question.capability().is_none();
                    is_a_default || kind.contains(&item.question)
                });
                if sample.is_none() {
                    sheet::put_changed_first(&mut items, &Folder(queue.locked.census.tables()))?;
                }
                queue.export(&paths.file, &items)
            }
            Self::Import { reviewer, paths } => {
                let reviewer = reviewer.map_or_else(|| Reviewer::Login(login()), Reviewer::Given);
                Queue::open(LockedCensus::open(&paths.dir)?, &paths)?.import(&paths, reviewer)?;
                remind_of_publications(&paths.dir, today());
                Ok(())
            }
        }
    }
}

/// Without the table `capabilities`, every site would look like one that the rules do not flag.
fn check_capabilities_are_known(census: &Census, kinds: &[Kind]) -> Result<()> {
    let are_known = census.has_raw() || Folder(census.tables()).has(CapabilityRow::NAME);
    if !are_known && kinds.iter().any(|it| it.capability().is_some()) {
        bail!(
            "this census was analyzed before capabilities were read; put its raw/ folder back to sample them"
        );
    }
    Ok(())
}

fn importer<'i>(rules: &'i Rules, items: &'i [ReviewItem], reviewer: Reviewer) -> Import<'i> {
    Import {
        items,
        vendors: &rules.vendors,
        reviewer,
        today: today(),
    }
}

fn login() -> String {
    let mut names = ["USER", "USERNAME", "LOGNAME"].into_iter();
    names
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or("unnamed".into())
}

impl Queue {
    fn open(mut locked: LockedCensus, paths: &Paths) -> Result<Self> {
        let mut judging = paths.judging.or_as_last_used(&locked.census)?;
        update::refresh(&mut locked, &mut judging)?;
        let tables = Folder(locked.census.tables());
        Ok(Self {
            items: tables.all()?,
            sample: tables.all()?,
            locked,
            judging,
        })
    }

    /// Every question that a sheet can answer.
    fn all_items(&self) -> Vec<ReviewItem> {
        let sampled = self.sample.iter().filter_map(SampleItem::review_item);
        self.items.iter().cloned().chain(sampled).collect()
    }

    /// Whether the file at `path` can be overwritten without losing anything that a reviewer typed into it.
    fn can_replace(&self, path: &Path) -> bool {
        if !path.is_file() || path.metadata().is_ok_and(|file| file.len() == 0) {
            return true;
        }
        let items = self.all_items();
        let importer = importer(&self.judging.rules, &items, Reviewer::Anybody);
        Sheet::read(path).is_ok_and(|sheet| !importer.would_lose(&sheet, &self.judging.verdicts))
    }

    fn export(&self, path: &Path, items: &[ReviewItem]) -> Result<()> {
        if !self.can_replace(path) {
            bail!(
                "{} holds verdicts or notes that were not imported, or is no review sheet; import it, or choose another file",
                path.display()
            );
        }
        let verdicts = &self.judging.verdicts;
        let rows = export::rows(
            items,
            verdicts,
            self.locked.census.manifest.settings.public_registry(),
        );
        files::replace(path, &export::bytes_for(path, &rows)?)?;
        let next = if rows.is_empty() {
            ""
        } else {
            " Under `verdict`, write confirm, reject or unsure; then run `review import`."
        };
        print([
            format!(
                "Wrote {} to {}.{next}",
                counted(rows.len(), "question"),
                path.display()
            ),
            sheet::what_is_left_of_sample(&self.sample),
            sheet::what_is_left(&self.items, verdicts),
        ])
    }

    fn import(mut self, paths: &Paths, reviewer: Reviewer) -> Result<()> {
        let sheet = Sheet::read(&paths.file)?;
        let items = self.all_items();
        let importer = importer(&self.judging.rules, &items, reviewer);
        let mut imported = Imported::default();
        self.judging.verdicts.append(|known| {
            imported = importer
                .lines(&sheet, known)
                .with_context(|| format!("in {}", paths.file.display()))?;
            Ok(std::mem::take(&mut imported.lines))
        })?;
        let judged: Vec<_> = imported
            .judged
            .iter()
            .map(|(row, item)| (*row, (*item).clone()))
            .collect();
        imported.warnings.iter().for_each(progress::warn);
        update::after_verdicts(&mut self.locked, &mut self.judging)?;
        let (verdicts, tables) = (&self.judging.verdicts, Folder(self.locked.census.tables()));
        for (row, item) in &judged {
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
                counted(judged.len(), "verdict"),
                verdicts.path.display(),
                layout::shown(&layout::series_of(&paths.dir))
            ),
            sheet::what_is_left_of_sample(&tables.all()?),
            sheet::what_is_left(&tables.all()?, verdicts),
        ])
    }
}
