//! Finds the runs on disk. A copy or a link counts once, and a run that cannot be read is kept with the reason.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::layout;
use crate::process::progress;
use crate::store::manifest::{self, RunId};
use crate::store::{Census, MARK_OF_A_PUBLICATION};

pub struct Run {
    pub census: Census,
    /// The census that it follows, if it is a recheck.
    pub follows: Option<RunId>,
}

pub struct Damaged {
    pub path: PathBuf,
    pub reason: String,
}

impl Damaged {
    pub fn new(path: &Path, error: &anyhow::Error) -> Self {
        Self {
            path: path.to_owned(),
            reason: format!("{error:#}"),
        }
    }

    /// Leaves out the run at `path` if it could not be read, with a warning. A transient error is passed on instead.
    pub fn skip_unless_transient<T>(
        path: &Path,
        read: anyhow::Result<T>,
    ) -> anyhow::Result<Option<T>> {
        match read {
            Err(error) if !crate::store::is_transient(&error) => {
                Self::new(path, &error).warn();
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// Warns only once, since a command may meet the same damage several times.
    pub fn warn(&self) {
        progress::warn_once(self.path.display().to_string(), self.to_string());
    }
}

impl fmt::Display for Damaged {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_a_recheck = self
            .path
            .parent()
            .is_some_and(|parent| parent.ends_with("rechecks"));
        let otherwise = if is_a_recheck {
            "delete it and recheck its servers again"
        } else {
            "move it out of the series"
        };
        let path = layout::shown(&self.path);
        write!(
            out,
            "{path} is left out ({}). Restore that folder from a copy, or {otherwise}",
            self.reason
        )
    }
}

#[derive(Default)]
pub struct ScannedRuns {
    /// The runs that could be read, oldest first.
    pub runs: Vec<Run>,
    pub damaged: Vec<Damaged>,
}

/// The runs of the series in `folder`. `chosen` is used in place of any copy of it.
pub fn series(folder: &Path, chosen: Option<&Census>) -> ScannedRuns {
    let mut found = ScannedRuns::default();
    let mut censuses = Vec::from_iter(chosen.cloned());
    censuses.extend(found.read(folder));
    for home in layout::homes_of_partial_runs(folder) {
        let runs = found.read(&home).into_iter();
        censuses.extend(runs.filter(|run| run.manifest.partial));
    }
    for census in without_copies(censuses) {
        for recheck in without_copies(found.read(&census.rechecks_folder())) {
            found.runs.push(Run {
                census: recheck,
                follows: Some(census.manifest.id()),
            });
        }
        found.runs.push(Run {
            census,
            follows: None,
        });
    }
    found.runs.sort_by_key(|run| run.census.manifest.date);
    found
}

/// Keeps only the first copy of each run.
fn without_copies(mut runs: Vec<Census>) -> Vec<Census> {
    let mut seen = HashSet::new();
    runs.retain(|run| seen.insert(run.manifest.id()));
    runs
}

impl ScannedRuns {
    /// The runs directly inside `folder`, with each original before its copies.
    fn read(&mut self, folder: &Path) -> Vec<Census> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| is_a_run(path))
            .collect();
        paths.sort();
        let mut runs = Vec::new();
        for path in paths {
            match Census::open(&path) {
                Ok(run) => runs.push(run),
                Err(error) => self.damaged.push(Damaged::new(&path, &error)),
            }
        }
        runs.sort_by_key(|run| {
            let bears_its_name = run.path.file_name() == Some(run.manifest.name.as_ref());
            (!bears_its_name, !run.has_raw(), run.path.is_symlink())
        });
        runs
    }
}

/// Whether `path` holds a run, or the remains of one. A folder with only an empty `raw/` does not.
fn is_a_run(path: &Path) -> bool {
    let has_records =
        std::fs::read_dir(path.join("raw")).is_ok_and(|mut logs| logs.next().is_some());
    let has_parts = path.join(manifest::FILE).exists() || path.join("tables").is_dir();
    let is_a_broken_link = path.is_symlink() && !path.exists();
    has_records || is_a_broken_link || (has_parts && !path.join(MARK_OF_A_PUBLICATION).exists())
}
