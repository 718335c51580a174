//! A census on disk: its folder, its lock, its manifest and its append-only `raw/` logs.

pub mod destination;
pub mod embedded;
pub mod files;
pub mod log;
pub mod manifest;
pub mod private;
pub mod scratch;
mod transient;
pub mod versioned;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use tempfile::TempDir;

pub use self::log::{Log, Position, Reader};
pub use self::manifest::Manifest;
use self::manifest::StageProgress;
pub use self::transient::is_transient;
use crate::process::progress;
use crate::process::stop::Incomplete;

const LOCK: &str = ".lock";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Raw {
    Registry,
    Probes,
    Evidence,
    Requests,
    /// This log is written only with `--read-packages`.
    Packages,
    /// This log is written only with `--check-ownership`.
    Ownership,
}

/// Only this file tells a publication from a month that lacks its `raw/`, since both have a manifest and tables.
pub const MARK_OF_A_PUBLICATION: &str = "servers.jsonl";

/// A census folder, opened for reading.
#[derive(Clone)]
pub struct Census {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// Set when the tables to use are not those in the census's folder: a draft, or tables by other rules or verdicts.
    other_tables: Option<(PathBuf, Option<Arc<TempDir>>)>,
}

impl Census {
    pub fn new(path: &Path, manifest: Manifest) -> Self {
        Self {
            path: path.to_owned(),
            manifest,
            other_tables: None,
        }
    }

    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(path, Manifest::read(path)?))
    }

    /// The same run, with its tables in `folder`.
    pub fn with_tables_in(&self, folder: &Path) -> Self {
        Self {
            other_tables: Some((folder.to_owned(), None)),
            ..self.clone()
        }
    }

    /// The same run, with an empty temporary folder for its tables.
    pub fn with_temporary_tables(&self) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(|error| {
            Incomplete::Because(format!("cannot make a temporary folder: {error}"))
        })?;
        let other_tables = Some((folder.path().to_owned(), Some(Arc::new(folder))));
        Ok(Self {
            other_tables,
            ..self.clone()
        })
    }

    pub fn raw_path(&self, raw: Raw) -> PathBuf {
        self.path.join(format!("raw/{raw}.jsonl.zst"))
    }

    pub fn read(&self, raw: Raw) -> Result<Reader> {
        self.check_raw()?;
        Reader::open(&self.raw_path(raw), self.manifest.least_records(raw))
    }

    /// Whether the run still has its `raw/`. One whose `raw/` was moved away has only its tables.
    pub fn has_raw(&self) -> bool {
        self.path.join("raw").is_dir()
    }

    pub fn check_raw(&self) -> Result<()> {
        if !self.has_raw() {
            bail!(
                "{} has no raw/ folder, so it cannot be analyzed",
                self.path.display()
            );
        }
        Ok(())
    }

    pub fn tables(&self) -> PathBuf {
        let other = self.other_tables.as_ref();
        other.map_or_else(|| self.path.join("tables"), |(folder, _)| folder.clone())
    }

    pub fn report(&self) -> PathBuf {
        self.path.join("report")
    }

    pub fn rechecks_folder(&self) -> PathBuf {
        self.path.join("rechecks")
    }

    /// Makes its files private, which earlier releases did not. The folder may be the user's, so it keeps its mode.
    pub fn make_private(&self) {
        if self.path.join(MARK_OF_A_PUBLICATION).exists() {
            return;
        }
        for part in [manifest::FILE, LOCK, "raw", "tables", "report", "rechecks"] {
            private::make_private(&self.path.join(part));
        }
    }
}

/// A census folder that this process alone may write to.
pub struct LockedCensus {
    pub census: Census,
    lock: File,
}

impl Drop for LockedCensus {
    fn drop(&mut self) {
        // Unlock explicitly: a child that is being started shares the handle for a moment, and would keep the lock.
        let _ = self.lock.unlock();
    }
}

impl LockedCensus {
    pub fn open(path: &Path) -> Result<Self> {
        // Read first, so that a folder of a newer format is refused untouched.
        Census::open(path)?;
        let lock = lock(path)?;
        let census = Census::open(path)?;
        census.make_private();
        Ok(Self { census, lock })
    }

    /// Opens the census at `path`, or begins `fresh` there.
    pub fn open_or_begin(path: &Path, fresh: Manifest) -> Result<Self> {
        if path.join(manifest::FILE).exists() {
            Census::open(path)?.check_raw()?;
            return Self::open(path);
        }
        path.parent()
            .map_or(Ok(()), private::make_folder)
            .and_then(|()| private::make_folder(path))
            .with_context(|| format!("cannot make the folder {}", path.display()))?;
        // `analyze` and `report` replace whole folders, which must never be somebody else's.
        if let Some(taken) = ["tables", "report"]
            .iter()
            .find(|name| path.join(name).exists())
        {
            bail!(
                "{} is not a census folder, and already holds {taken}/; choose another --out",
                path.display()
            );
        }
        let lock = lock(path)?;
        if !path.join(manifest::FILE).exists() {
            private::make_folder(&path.join("raw"))
                .with_context(|| format!("cannot write in {}", path.display()))?;
            fresh.write(path)?;
        }
        Ok(Self {
            census: Census::open(path)?,
            lock,
        })
    }

    pub fn append_to(&self, raw: Raw) -> Result<Log> {
        Log::open(&self.census.raw_path(raw))
    }

    /// Makes the census incomplete if a log has lost records, so that collecting goes on from what is left.
    pub fn accept_losses(&mut self) -> Result<()> {
        for &raw in Raw::VARIANTS {
            let expected = self.census.manifest.least_records(raw);
            if expected == 0 {
                continue;
            }
            let left = self.append_to(raw)?.sync()?;
            if left >= expected {
                continue;
            }
            progress::warn(format!(
                "{} has lost {} records",
                self.census.raw_path(raw).display(),
                expected - left
            ));
            self.update(|manifest| {
                manifest.records.insert(raw, left);
                match raw {
                    Raw::Requests => manifest.lost_requests += expected - left,
                    Raw::Registry | Raw::Probes => manifest.complete = false,
                    Raw::Packages => {
                        manifest.complete = false;
                        manifest.packages = StageProgress::Unfinished;
                    }
                    Raw::Ownership => {
                        manifest.complete = false;
                        manifest.ownership = StageProgress::Unfinished;
                    }
                    Raw::Evidence => {
                        manifest.complete = false;
                        manifest.evidence = StageProgress::Unfinished;
                    }
                }
            })?;
        }
        Ok(())
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Manifest)) -> Result<()> {
        change(&mut self.census.manifest);
        self.census.manifest.write(&self.census.path)
    }
}

/// Opens for writing, since Windows cannot lock a handle that can only append.
pub fn open_lock_file(path: &Path) -> std::io::Result<File> {
    private::file_options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)
}

/// Waits for the sole right to replace the file at `path`. The right lasts until the returned lock is dropped.
pub fn take_turn_at(path: &Path) -> Result<File> {
    // The file is replaced by rename, so a second file carries the lock. Its folder will not do on Windows.
    let failed = || format!("cannot write {}", path.display());
    let name = path.file_name().unwrap_or_default().display();
    let turn =
        open_lock_file(&path.with_file_name(format!(".{name}.lock"))).with_context(failed)?;
    turn.lock().with_context(failed)?;
    Ok(turn)
}

fn lock(folder: &Path) -> Result<File> {
    let failed = || format!("cannot write in {}", folder.display());
    let file = open_lock_file(&folder.join(LOCK)).with_context(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(
            "{} is in use by another mcp-census process",
            folder.display()
        ),
        Err(TryLockError::Error(error)) => Err(error).with_context(failed),
    }
}
