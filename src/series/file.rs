//! `series.json`, which remembers where each month of a series was published, and with what options.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format_1;
use super::options::{Options, RequiredNotice};
use crate::model::disclosure::DEFAULT_NOTICE_DAYS;
use crate::store::manifest::RunId;
use crate::store::{self, files, versioned};

pub(super) const FILE: &str = "series.json";
const FORMAT_VERSION: u64 = 2;

/// Hashes of what a publication shows, by which to tell that it is out of date.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub whole: String,
    /// One for each named case, by the hash of its key.
    pub cases: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Published {
    pub run: RunId,
    /// The publication's folder. The file has it relative to the series' folder, so that the two can be moved together.
    pub path: PathBuf,
    pub options: Options,
    /// The text of the user's templates at the last publishing, since their folder may have changed for a later month.
    pub wording: Option<BTreeMap<String, String>>,
    /// `None` until an edition has been written whole.
    pub digest: Option<Digest>,
    /// A hash of every input of that edition.
    pub stamp: Option<String>,
    /// For each named server, the ids of the verdicts that name it. `review_lines` is the review file's length then.
    #[serde(default)]
    pub verdicts: BTreeMap<String, BTreeSet<String>>,
    #[serde(default)]
    pub review_lines: usize,
}

impl Published {
    pub fn new(run: RunId, path: PathBuf, options: Options) -> Self {
        Self {
            run,
            path,
            options,
            wording: None,
            digest: None,
            stamp: None,
            verdicts: BTreeMap::new(),
            review_lines: 0,
        }
    }
}

/// A folder that holds publications, each under its month's name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Destination {
    pub path: PathBuf,
    /// What a new month gets there.
    pub options: Options,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SeriesFile {
    format_version: u64,
    /// The longest notice that `publish` has been told to require.
    pub longest_notice: Option<u16>,
    /// The days of notice that a letter promises, as last given to `notices`.
    pub letter_days: Option<u16>,
    pub destinations: Vec<Destination>,
    pub publications: Vec<Published>,
    /// A hash of each row of `ownership` that has been reported to the registry in a letter.
    #[serde(default)]
    pub told_to_registry: BTreeSet<String>,
}

impl SeriesFile {
    /// A series without the file remembers nothing.
    pub fn read(series: &Path) -> Result<Self> {
        let path = series.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let read = || -> Result<Self> {
            let stored: Value = versioned::read(&path, FORMAT_VERSION)?;
            let stored = if stored["format_version"] == 1 {
                format_1::migrated(stored)
            } else {
                stored
            };
            serde_json::from_value(stored)
                .with_context(|| format!("cannot read {}", path.display()))
        };
        let mut file = read().context("the series' notice period is unknown; restore that file, or delete it and give --require-notice again")?;
        for path in file.paths() {
            let whole = series.join(&*path);
            *path = whole.canonicalize().unwrap_or(whole);
        }
        Ok(file)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let destinations = self.destinations.iter_mut().map(|it| &mut it.path);
        destinations.chain(self.publications.iter_mut().map(|it| &mut it.path))
    }

    pub fn update(series: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = series.join(FILE);
        let _turn = store::take_turn_at(&path)?;
        let mut file = Self::read(series)?;
        change(&mut file);
        file.format_version = FORMAT_VERSION;
        super::Series::in_folder(series).make_private();
        let series = series.canonicalize()?;
        for path in file.paths() {
            *path = pathdiff::diff_paths(&*path, &series).unwrap_or(path.clone());
        }
        files::replace(
            &path,
            (serde_json::to_string_pretty(&file)? + "\n").as_bytes(),
        )
    }

    /// The notice that `options` require. By default it is the longest ever required, and at least the default days.
    pub fn notice_of(&self, options: &Options) -> RequiredNotice {
        let days = self.longest_notice.max(Some(DEFAULT_NOTICE_DAYS));
        options.notice.unwrap_or(RequiredNotice { days })
    }

    /// The longest notice that any publication of `run` requires. If it has none, the longest that a known destination
    /// would require. `None` if no notice was ever chosen and nothing was published.
    pub fn chosen_notice(&self, run: &RunId) -> Option<RequiredNotice> {
        let own: Vec<_> = self
            .publications
            .iter()
            .filter(|it| it.run == *run)
            .map(|it| &it.options)
            .collect();
        let options = if own.is_empty() {
            self.destinations.iter().map(|it| &it.options).collect()
        } else {
            own
        };
        let longest = options
            .into_iter()
            .map(|it| self.notice_of(it))
            .max_by_key(|it| it.days);
        longest.or(self
            .longest_notice
            .map(|_| self.notice_of(&Options::default())))
    }

    /// `path` is canonical, here and below.
    pub fn publication_at(&self, path: &Path) -> Option<&Published> {
        self.publications
            .iter()
            .find(|published| published.path == path)
    }

    pub fn options_at(&self, destination: &Path) -> Options {
        let known = self.destinations.iter().find(|it| it.path == destination);
        known.map(|it| it.options.clone()).unwrap_or_default()
    }

    pub fn add_options(&mut self, destination: &Path, given: Options) {
        let options = given.for_new_months().or(self.options_at(destination));
        self.destinations.retain(|it| it.path != destination);
        self.destinations.push(Destination {
            path: destination.to_owned(),
            options,
        });
    }

    pub fn put(&mut self, published: Published) {
        self.longest_notice = self
            .longest_notice
            .max(published.options.notice.and_then(|it| it.days));
        self.publications
            .retain(|other| other.path != published.path);
        self.publications.push(published);
        self.publications
            .sort_by(|a, b| (a.run.begun, &a.path).cmp(&(b.run.begun, &b.path)));
    }
}
