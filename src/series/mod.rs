//! The one catalogue of runs: the months in a folder, their rechecks, and the partial runs beside them.

pub mod file;
mod format_1;
pub mod layout;
pub mod options;
mod scan;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::scan::Damaged;
use self::scan::{Run, ScannedRuns};
use crate::store::{Census, private};

pub struct Series {
    /// The folder that holds the months.
    pub folder: PathBuf,
    /// The runs, oldest first and each once.
    runs: Vec<Run>,
    pub damaged: Vec<Damaged>,
}

impl Series {
    pub fn in_folder(folder: &Path) -> Self {
        Self::read(folder, None)
    }

    /// Like [`Self::in_folder`], for a folder that the user named. It is an error if the folder holds no census.
    pub fn open(folder: &Path) -> Result<Self> {
        let holds_none = || {
            format!(
                "{} is not a census folder, and holds no census",
                folder.display()
            )
        };
        let series = Self::in_folder(&folder.canonicalize().with_context(holds_none)?);
        let is_in_it = |census: &Census| census.path.starts_with(&series.folder);
        ensure!(
            series.censuses().any(is_in_it) || !series.damaged.is_empty(),
            holds_none()
        );
        Ok(series)
    }

    /// The series that `census` belongs to. If the series has several copies of that run, `census` is the one used.
    pub fn around(census: &Census) -> Self {
        let month = census.manifest.recheck.and_then(|_| {
            let rechecks = layout::parent_of(&census.path);
            Census::open(&layout::parent_of(&rechecks)).ok()
        });
        let chosen = month.as_ref().unwrap_or(census);
        Self::read(&layout::series_of(&chosen.path), Some(chosen))
    }

    fn read(folder: &Path, chosen: Option<&Census>) -> Self {
        let ScannedRuns { runs, damaged } = scan::series(folder, chosen);
        Self {
            folder: folder.to_owned(),
            runs,
            damaged,
        }
    }

    /// Makes its files private, which earlier releases did not. The folder may be the user's, so it keeps its mode.
    pub fn make_private(&self) {
        for file in [file::FILE, layout::OPT_OUT] {
            private::make_private(&self.folder.join(file));
        }
        for census in self.censuses() {
            census.make_private();
            private::make_private(&layout::reviews_beside(&census.path));
        }
    }

    /// Drops from this list the runs that began at or after `time`. Nothing on disk changes.
    pub fn forget_since(&mut self, time: chrono::DateTime<chrono::Utc>) {
        self.runs.retain(|run| run.census.manifest.date < time);
    }

    pub fn warn_of_damage(&self) {
        self.damaged.iter().for_each(Damaged::warn);
    }

    /// Every run, with the rechecks. Oldest first.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Census> {
        self.runs.iter().map(|run| &run.census)
    }

    /// Every run that is no recheck, whether or not it is finished or whole. Oldest first.
    pub fn censuses(&self) -> impl DoubleEndedIterator<Item = &Census> {
        let own = self.runs.iter().filter(|run| run.follows.is_none());
        own.map(|run| &run.census)
    }

    /// The censuses of a whole registry, finished or not. Oldest first.
    pub fn months(&self) -> impl DoubleEndedIterator<Item = &Census> {
        self.censuses().filter(|census| !census.manifest.partial)
    }

    /// The months of the same registry that were begun before `census`, finished or not. Oldest first.
    pub fn months_before(&self, census: &Census) -> Vec<&Census> {
        let own = &census.manifest;
        let is_before =
            |month: &&Census| month.manifest.date < own.date && month.manifest.shares_registry(own);
        self.months().filter(is_before).collect()
    }

    /// The rechecks that were begun after `census`, finished or not. Oldest first.
    pub fn rechecks_of(&self, census: &Census) -> Vec<&Census> {
        let id = Some(census.manifest.id());
        let own = self.runs.iter().filter(|run| run.follows == id);
        own.map(|run| &run.census).collect()
    }

    /// `census`, and then its finished rechecks.
    pub fn with_rechecks<'s>(&'s self, census: &'s Census) -> Vec<&'s Census> {
        let mut rechecks = self.rechecks_of(census);
        rechecks.retain(|recheck| recheck.manifest.is_finished());
        [vec![census], rechecks].concat()
    }

    /// `census` and every finished run of its registry. Oldest first.
    pub fn runs_around<'s>(&'s self, census: &'s Census) -> Vec<&'s Census> {
        let mut runs = self.begun_around(census);
        runs.retain(|run| run.manifest.is_finished() || std::ptr::eq(*run, census));
        runs
    }

    /// Like [`Self::runs_around`], with the unfinished runs too.
    pub fn begun_around<'s>(&'s self, census: &'s Census) -> Vec<&'s Census> {
        let own = &census.manifest;
        let is_another =
            |run: &&Census| run.manifest.shares_registry(own) && run.manifest.id() != own.id();
        let others = self.runs().filter(is_another);
        let mut runs: Vec<_> = others.chain([census]).collect();
        runs.sort_by_key(|run| run.manifest.date);
        runs
    }
}
