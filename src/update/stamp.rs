//! Decides whether a stage's output is out of date. A stamp maps the name of each input to a hash of that input.
//! The output is out of date when its stored stamp differs from the one computed now.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use crate::disclosure::cases::Cases;
use crate::judge::rules::Rules;
use crate::model::versions;
use crate::series::Series;
use crate::store::manifest::ANALYSIS_INPUT;
use crate::store::{Census, Raw, embedded, files};
use crate::tables::{self, Folder};
use crate::text::fingerprint;

const RULES: &str = "rules";
const RAW: &str = "raw";
const SETTINGS: &str = "settings";
const VERDICTS: &str = "verdicts";

#[derive(Default)]
pub struct Stamp(pub BTreeMap<String, String>);

impl Stamp {
    pub fn with(mut self, name: &str, input: impl Serialize) -> Result<Self> {
        self.0.insert(
            name.to_owned(),
            fingerprint([serde_json::to_string(&input)?]),
        );
        Ok(self)
    }

    /// The inputs that differ from those in `stored`.
    pub fn changed_since(&self, stored: &BTreeMap<String, String>) -> Vec<&str> {
        let changed = self
            .0
            .iter()
            .filter(|(name, hash)| stored.get(*name) != Some(hash));
        changed.map(|(name, _)| name.as_str()).collect()
    }

    pub fn holds_for(&self, census: &Census) -> bool {
        self.changed_since(&census.manifest.inputs).is_empty()
    }

    pub fn hash(&self) -> String {
        fingerprint(self.0.iter().flat_map(|(name, hash)| [name, hash]))
    }

    /// What the stored findings are made from.
    pub fn of_analysis(census: &Census, rules: &Rules) -> Result<Self> {
        let it = &census.manifest;
        let settings = (
            &it.name,
            it.date,
            it.complete,
            it.partial,
            it.evidence,
            it.packages,
            it.ownership,
            &it.settings,
        );
        let columns = tables::ALL
            .iter()
            .flat_map(|table| table.columns)
            .map(|column| column.name);
        let stamp = Self::default()
            .with(
                ANALYSIS_INPUT,
                (versions::ANALYSIS, Vec::from_iter(columns)),
            )?
            .with(RULES, &rules.version)?
            .with(SETTINGS, settings)?;
        if !census.has_raw() {
            return Ok(stamp);
        }
        let logs = Raw::VARIANTS
            .iter()
            .map(|raw| census.raw_path(*raw))
            .filter(|path| path.exists());
        stamp.with(
            RAW,
            logs.map(|path| files::sha256(&path))
                .collect::<Result<Vec<_>>>()?,
        )
    }

    /// What the counts and marks are made from, beside the stored findings.
    pub fn of_counts(census: &Census, cases: &Cases) -> Result<Self> {
        Self::default()
            .with(
                "the tabulation",
                (
                    versions::TABULATION,
                    embedded::text(&embedded::REPORTS, "reference.toml"),
                ),
            )?
            .with(VERDICTS, &cases.run(census)?.verdicts_hash)?
            .with("the sample's size", census.manifest.sources.sample_size())?
            .with(
                "the samples of capabilities",
                &census.manifest.sources.capability_samples,
            )
    }

    /// [`Self::of_counts`], and also what the tables of questions and cases are made from.
    pub fn of_cases(census: &Census, cases: &Cases) -> Result<Self> {
        let rows = cases.private_rows(census)?;
        let looked_at = cases.count(census, rows.iter(), chrono::NaiveDate::MAX);
        Self::of_counts(census, cases)?
            .with("cases", (&cases.run(census)?.notes_hash, rows, looked_at))
    }

    /// [`Self::of_cases`], and also what the comparison with earlier months is made from.
    pub fn of_tables(census: &Census, series: &Series, cases: &Cases) -> Result<Self> {
        let earlier = series.months_before(census);
        let as_stored = earlier.iter().map(|month| {
            let inputs =
                [RULES, RAW, SETTINGS, VERDICTS].map(|name| month.manifest.inputs.get(name));
            (
                month.manifest.id(),
                month.manifest.complete,
                Folder(month.tables()).is_readable(),
                inputs,
            )
        });
        let previous = earlier
            .iter()
            .rfind(|month| month.manifest.complete)
            .and_then(|month| cases.run(month).ok());
        Self::of_cases(census, cases)?.with(
            "earlier censuses",
            (
                Vec::from_iter(as_stored),
                previous.map(|run| &run.verdicts_hash),
            ),
        )
    }
}
