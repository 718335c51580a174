//! `manifest.json`: what a census is, how it was taken, and how far it has come.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Raw, files, versioned};
use crate::model::capability::Capability;
use crate::model::estimate::SAMPLE_ROWS;
use crate::model::kind::Kind;

pub const FORMAT_VERSION: u64 = 1;
/// The name under which `inputs` has the version of the analysis.
pub const ANALYSIS_INPUT: &str = "the analysis";
pub const FILE: &str = "manifest.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u64,
    pub tool_version: String,
    pub name: String,
    /// The census date: the only "now" that analysis knows.
    pub date: DateTime<Utc>,
    pub finished: Option<DateTime<Utc>>,
    pub complete: bool,
    pub partial: bool,
    pub invented: bool,
    /// This is set for a folder under another census's `rechecks/`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recheck: Option<Recheck>,
    /// Whether this is a recheck whose summary has not been printed yet. Running the same command again resumes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_summary: bool,
    pub settings: Settings,
    /// Whether the registry is asked for every version of a listing, and not for the latest alone.
    #[serde(default)]
    pub all_versions: bool,
    pub evidence: StageProgress,
    /// How far the reading of packages has come.
    #[serde(default)]
    pub packages: StageProgress,
    /// How far the check of ownership has come.
    #[serde(default)]
    pub ownership: StageProgress,
    /// How many records each log of `raw/` held when collecting last ended.
    #[serde(default)]
    pub records: BTreeMap<Raw, u64>,
    /// Records that have gone from the log of requests, which no run can bring back.
    #[serde(default)]
    pub lost_requests: u64,
    #[serde(default)]
    pub counts: BTreeMap<String, u64>,
    /// A hash of each input that `tables/` was built from.
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
    #[serde(default)]
    pub rules_version: Option<String>,
    /// The options of the last analysis and report, which `report`, `review`, `diff` and `publish` reuse.
    #[serde(default)]
    pub sources: Sources,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// A URL without its credentials, or the file name of a dump.
    pub registry: String,
    /// A hash of the registry's content, if that is a dump.
    pub dump_hash: Option<String>,
    #[serde(flatten)]
    pub selection: Selection,
    pub rate: f64,
    pub timeout_seconds: f64,
    pub detect_dual: bool,
    pub contact: Option<String>,
    pub opt_out_entries: usize,
}

impl Settings {
    /// Where a reader can look a listing up. A dump is taken to be of the official registry.
    pub fn public_registry(&self) -> &str {
        if self.dump_hash.is_some() {
            crate::model::registry::OFFICIAL_URL
        } else {
            &self.registry
        }
    }
    /// Why a census begun with these settings cannot go on with `other`.
    pub fn differs_from(&self, other: &Self) -> Option<String> {
        let is_same_registry = self.dump_hash == other.dump_hash
            && (self.dump_hash.is_some() || self.registry == other.registry);
        if !is_same_registry {
            let other_one = if self.registry == other.registry {
                "another content of"
            } else {
                "another registry,"
            };
            return Some(format!("{other_one} {}", self.registry));
        }
        (self.selection != other.selection).then(|| "another selection (--limit or --only)".into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub limit: Option<usize>,
    /// The names that `--only` chose, sorted and in lower case.
    pub only: Option<Vec<String>>,
}

impl Selection {
    pub fn of_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_lowercase());
        let sorted: std::collections::BTreeSet<_> = names.collect();
        Self {
            limit: None,
            only: Some(Vec::from_iter(sorted)),
        }
    }
    pub fn is_partial(&self) -> bool {
        *self != Self::default()
    }

    pub fn admits(&self, name: &str) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.binary_search(&name.to_lowercase()).is_ok())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    pub rules: Option<std::path::PathBuf>,
    pub reviews: Option<std::path::PathBuf>,
    /// The size that the review file had, to tell whether it has only been appended to since.
    pub reviews_size: Option<usize>,
    /// The hash of the review file at that size.
    pub reviews_hash: Option<String>,
    pub templates: Option<std::path::PathBuf>,
    pub author: Option<String>,
    /// The size that `review export --sample` last gave the sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_rows: Option<usize>,
    /// The capabilities that have a sample of their own, each with its size.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub capability_samples: BTreeMap<Capability, usize>,
}

impl Sources {
    pub fn sample_size(&self) -> usize {
        self.sample_rows.unwrap_or(SAMPLE_ROWS)
    }

    /// Sets the size of the samples for `kinds`, or keeps the last size if `rows` is `None`. An empty `kinds` means the
    /// default sample.
    pub fn ask_for_sample(&mut self, kinds: &[Kind], rows: Option<usize>) {
        for capability in kinds.iter().filter_map(|it| it.capability()) {
            let size = self
                .capability_samples
                .entry(capability)
                .or_insert(SAMPLE_ROWS);
            *size = rows.unwrap_or(*size);
        }
        if kinds.is_empty() || kinds.iter().any(|it| it.capability().is_none()) {
            self.sample_rows = rows.or(self.sample_rows);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StageProgress {
    #[default]
    NotAsked,
    Unfinished,
    Finished,
}

/// How a recheck chose its servers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recheck {
    Named,
    /// The recheck is still finding out which servers have changed.
    Surveying,
    Changed,
}

/// The identity of a run, which stays the same when its folder is moved or copied.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId {
    /// `None` for a dump. Dumps count as one registry, since each month's has another name and content.
    pub registry: Option<String>,
    pub name: String,
    pub begun: DateTime<Utc>,
}

impl RunId {
    /// Fails unless `other` is this run. `folder` holds this run's output, which no other run may replace.
    pub fn check_is(&self, other: &Self, folder: &Path) -> Result<()> {
        ensure!(
            self == other,
            "{} was made of the census {} that was begun at {}, and this is another; choose another folder",
            folder.display(),
            self.name,
            self.begun.format("%Y-%m-%d %H:%M:%S UTC")
        );
        Ok(())
    }
}

impl Manifest {
    pub fn id(&self) -> RunId {
        RunId {
            registry: self.registry().map(str::to_owned),
            name: self.name.clone(),
            begun: self.date,
        }
    }

    fn registry(&self) -> Option<&str> {
        self.settings
            .dump_hash
            .is_none()
            .then_some(&self.settings.registry)
    }

    pub fn shares_registry(&self, other: &Self) -> bool {
        self.invented == other.invented && self.registry() == other.registry()
    }

    /// Whether somebody chose its servers, as for a recheck of some names or with `--only`.
    pub fn was_asked_for_by_name(&self) -> bool {
        self.settings.selection.only.is_some() && self.recheck != Some(Recheck::Changed)
    }

    /// Whether it has collected all that it set out to.
    pub fn is_finished(&self) -> bool {
        self.complete && self.recheck != Some(Recheck::Surveying)
    }

    pub fn begin(name: String, date: DateTime<Utc>, settings: Settings) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").into(),
            name,
            date,
            finished: None,
            complete: false,
            partial: settings.selection.is_partial(),
            invented: false,
            recheck: None,
            awaits_summary: false,
            settings,
            all_versions: false,
            evidence: StageProgress::NotAsked,
            packages: StageProgress::NotAsked,
            ownership: StageProgress::NotAsked,
            records: BTreeMap::new(),
            lost_requests: 0,
            counts: BTreeMap::new(),
            inputs: BTreeMap::new(),
            rules_version: None,
            sources: Sources::default(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let not_a_census = || {
            format!(
                "{} is not a census folder: cannot read {}",
                folder.display(),
                path.display()
            )
        };
        let bytes = std::fs::read(&path).with_context(not_a_census)?;
        let value: serde_json::Value = serde_json::from_slice(&bytes).with_context(not_a_census)?;
        versioned::check(&value, FORMAT_VERSION, &folder.display().to_string())?;
        let mut manifest: Self = serde_json::from_value(value).with_context(not_a_census)?;
        // Earlier releases kept this hash among the inputs.
        manifest.sources.reviews_hash = manifest
            .inputs
            .remove("reviews")
            .or(manifest.sources.reviews_hash);
        Ok(manifest)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        files::replace(
            &folder.join(FILE),
            (serde_json::to_string_pretty(self)? + "\n").as_bytes(),
        )
    }

    /// The fewest records that a log must hold. An old manifest without `records` uses the counts of its last analysis.
    pub fn least_records(&self, raw: Raw) -> u64 {
        let counted = |name: &str| self.counts.get(name).copied().unwrap_or_default();
        self.records
            .get(&raw)
            .copied()
            .unwrap_or_else(|| match raw {
                Raw::Registry if self.complete => 1,
                Raw::Probes => counted("endpoints_probed"),
                Raw::Evidence if self.evidence == StageProgress::Finished => 1,
                Raw::Registry | Raw::Evidence | Raw::Packages | Raw::Ownership => 0,
                Raw::Requests => counted("requests"),
            })
    }

    /// Whether its findings come from an analysis, and not from the migration of older tables.
    pub fn was_analyzed(&self) -> bool {
        self.inputs.contains_key(ANALYSIS_INPUT)
    }

    pub fn day(&self) -> String {
        self.date.date_naive().to_string()
    }
}
