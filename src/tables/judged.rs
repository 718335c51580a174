//! The tables of a run, wherever they were written.

use anyhow::Result;

use super::Folder;
use crate::process::stop::Incomplete;
use crate::store::Census;

/// The tables of a census, in the census or else in a temporary folder.
pub struct JudgedTables {
    pub folder: Folder,
    pub rules_version: String,
    scratch: Option<tempfile::TempDir>,
}

impl JudgedTables {
    /// Lets `judge` write the tables into a temporary folder.
    pub fn aside(rules_version: &str, judge: impl FnOnce(&Folder) -> Result<()>) -> Result<Self> {
        let scratch = tempfile::tempdir().map_err(|error| {
            Incomplete::Because(format!("cannot make a temporary folder: {error}"))
        })?;
        let folder = Folder(scratch.path().to_owned());
        judge(&folder)?;
        Ok(Self {
            folder,
            rules_version: rules_version.to_owned(),
            scratch: Some(scratch),
        })
    }

    /// Tables that have just been written by these rules.
    pub fn fresh(folder: &Folder, rules_version: &str) -> Self {
        Self {
            folder: folder.clone(),
            rules_version: rules_version.to_owned(),
            scratch: None,
        }
    }

    pub fn is_judged_aside(&self) -> bool {
        self.scratch.is_some()
    }

    /// `None` when it has no tables that this version can read.
    pub fn own(census: &Census) -> Option<Self> {
        let folder = Folder(census.tables());
        let rules_version = census.manifest.rules_version.clone()?;
        folder.is_readable().then_some(Self {
            folder,
            rules_version,
            scratch: None,
        })
    }
}
