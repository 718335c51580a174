//! `series.json`: what a series remembers between commands. That is its notice period, and where each month was published.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::store::manifest::RunId;
use crate::store::{self, files, versioned};

pub(super) const FILE: &str = "series.json";
const FORMAT_VERSION: u64 = 1;

/// The notice that an operator must have had before their server is named. With no `days`, none is required.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RequiredNotice {
    pub days: Option<u16>,
}

/// The options of `publish` that are paths on this machine, and so cannot stand in a publication.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Paths {
    pub rules: Option<PathBuf>,
    pub reviews: Option<PathBuf>,
    pub templates: Option<PathBuf>,
}

impl Paths {
    pub fn or(&self, earlier: &Self) -> Self {
        Self {
            rules: self.rules.clone().or(earlier.rules.clone()),
            reviews: self.reviews.clone().or(earlier.reviews.clone()),
            templates: self.templates.clone().or(earlier.templates.clone()),
        }
    }
}

/// Hashes of what a publication shows, by which to tell that it is out of date.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub whole: String,
    /// One for each named case, by the hash of its subject.
    pub cases: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Published {
    pub run: RunId,
    /// The publication's folder. The file has it relative to the series' folder, so that the two can be moved together.
    pub path: PathBuf,
    pub paths: Paths,
    pub as_of: NaiveDate,
    /// `None` until an edition has been written whole by a release that keeps this file.
    pub digest: Option<Digest>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    format_version: u64,
    /// The notice period that was last given to `publish`.
    pub required_notice: Option<RequiredNotice>,
    /// The days of notice that a letter promises, as last given to `notices` or `publish`.
    pub letter_days: Option<u16>,
    pub author: Option<String>,
    #[serde(default)]
    pub license: Option<String>,
    /// This option and the next are as they were last given for the whole series.
    pub base_url: Option<String>,
    pub paths: Paths,
    pub publications: Vec<Published>,
    /// A hash of each row of `ownership` that a sent letter has told.
    #[serde(default)]
    pub told_to_registry: BTreeSet<String>,
}

impl Memory {
    /// A series without the file remembers nothing.
    pub fn read(series: &Path) -> Result<Self> {
        let path = series.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let mut memory: Self = versioned::read(&path, FORMAT_VERSION)
            .context("the series' notice period is unknown; restore that file, or delete it and give --require-notice again")?;
        for published in &mut memory.publications {
            let path = series.join(&published.path);
            published.path = path.canonicalize().unwrap_or(path);
        }
        Ok(memory)
    }

    pub fn update(series: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = series.join(FILE);
        let _turn = store::take_turn_at(&path)?;
        super::Series::in_folder(series).make_private();
        let mut memory = Self::read(series)?;
        change(&mut memory);
        memory.format_version = FORMAT_VERSION;
        let series = series.canonicalize()?;
        for published in &mut memory.publications {
            if let Some(relative) = pathdiff::diff_paths(&published.path, &series) {
                published.path = relative;
            }
        }
        files::replace(
            &path,
            (serde_json::to_string_pretty(&memory)? + "\n").as_bytes(),
        )
    }

    pub fn required_days(&self) -> Option<u16> {
        self.required_notice.and_then(|notice| notice.days)
    }

    /// `path` is canonical.
    pub fn publication_at(&self, path: &Path) -> Option<&Published> {
        self.publications
            .iter()
            .find(|published| published.path == path)
    }

    pub fn put(&mut self, published: Published) {
        self.publications
            .retain(|other| other.path != published.path);
        self.publications.push(published);
        self.publications
            .sort_by(|a, b| (a.run.begun, &a.path).cmp(&(b.run.begun, &b.path)));
    }
}
