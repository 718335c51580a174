//! What a folder of letters remembers: the run that they are about, what each one tells, and whether it was sent.

use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::disclosure::letters::LedgerEntry;
use crate::store::manifest::RunId;
use crate::store::{files, versioned};

pub const FILE: &str = ".mcp-census-letters.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct DraftedLetters {
    format_version: u64,
    pub run: RunId,
    pub letters: Vec<Drafted>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Drafted {
    pub operator: String,
    pub folder: String,
    pub entries: Vec<LedgerEntry>,
    /// The earliest day on which, by this letter's promise, a finding may be named.
    pub named_from: Option<NaiveDate>,
    pub sent_on: Option<NaiveDate>,
    /// For the letter to the registry's maintainers, a hash of each row of `ownership` that it tells.
    #[serde(default)]
    pub names: Vec<String>,
}

impl DraftedLetters {
    pub fn new(run: RunId, letters: Vec<Drafted>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            run,
            letters,
        }
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        path.exists()
            .then(|| versioned::read(&path, FORMAT_VERSION))
            .transpose()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        files::replace(&folder.join(FILE), &serde_json::to_vec(self)?)
    }
}
