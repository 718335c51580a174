//! What a census is judged by, and how to tell that its tables are still up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use strum::VariantArray;

use crate::disclosure::cases::Judge;
use crate::disclosure::verdicts::Verdicts;
use crate::judge::rules::Rules;
use crate::process::progress;
use crate::series::{Series, layout};
use crate::store::{Census, Raw, embedded, files};
use crate::tables::{self, Folder, JudgedTables};
use crate::text::fingerprint;

const RAW: &str = "raw";
const EARLIER: &str = "earlier censuses";
const REVIEWS: &str = "reviews";
/// These two inputs change only the tables of cases, which are written again without a new analysis.
pub(super) const OF_CASES_ALONE: [&str; 2] = ["letters", "other runs"];

/// A hash of each input of `tables/`, by its name.
pub(super) type Inputs = BTreeMap<String, String>;

pub struct Criteria {
    pub rules: Rules,
    pub verdicts: Verdicts,
    pub reviews_path: PathBuf,
    pub(super) rules_path: Option<PathBuf>,
    pub(super) chosen_reviews_path: Option<PathBuf>,
}

impl Criteria {
    pub fn load(census_path: &Path, rules: Option<&Path>, reviews: Option<&Path>) -> Result<Self> {
        let absolute = |path: Option<&Path>| path.map(std::path::absolute).transpose();
        let reviews_path =
            reviews.map_or_else(|| layout::reviews_beside(census_path), Path::to_owned);
        Ok(Self {
            rules: Rules::load(rules)?,
            verdicts: Verdicts::read(&reviews_path)?,
            reviews_path,
            rules_path: absolute(rules)?,
            chosen_reviews_path: absolute(reviews)?,
        })
    }

    /// Loads the criteria, and takes whatever is not given from the census's last analysis.
    pub fn as_last_used(
        census: &Census,
        rules: Option<&Path>,
        reviews: Option<&Path>,
    ) -> Result<Self> {
        let last = &census.manifest.sources;
        if let Some(gone) = last
            .reviews
            .as_ref()
            .filter(|path| reviews.is_none() && !path.exists())
        {
            progress::warn(format!(
                "{}, the review file of the last analysis, is not there",
                gone.display()
            ));
        }
        let loaded = Self::load(
            &census.path,
            rules.or(last.rules.as_deref()),
            reviews.or(last.reviews.as_deref()),
        );
        match last.rules.as_ref().filter(|_| rules.is_none()) {
            Some(path) => loaded.with_context(|| {
                format!(
                    "the last analysis used --rules {}; run `analyze` to do without",
                    path.display()
                )
            }),
            None => loaded,
        }
    }

    /// Loads the criteria for a command that writes no table. Its rules matter only where a run has to be judged afresh.
    pub fn for_reading(census: &Census, reviews: Option<&Path>) -> Result<Self> {
        let reviews = reviews.or(census.manifest.sources.reviews.as_deref());
        Self::as_last_used(census, None, reviews)
            .or_else(|_| Self::load(&census.path, None, reviews))
    }

    pub(super) fn inputs_of(&self, census: &Census, series: &Series) -> Result<Inputs> {
        census.check_raw()?;
        let mut earlier = Vec::new();
        for month in series.months_before(census) {
            let mut inputs = month.manifest.inputs.clone();
            inputs.retain(|name, _| !OF_CASES_ALONE.contains(&name.as_str()));
            let is_readable = Folder(month.tables()).is_readable();
            earlier.push((
                &month.manifest.name,
                month.manifest.complete,
                is_readable,
                inputs,
            ));
        }
        let others = series
            .runs_around(census)
            .into_iter()
            .map(|run| (run.manifest.date, &run.manifest.records));
        let others = (Vec::from_iter(others), series.damaged.len());

        let [letters, other_runs] = OF_CASES_ALONE;
        let mut inputs = self.own_inputs_of(census)?;
        inputs.insert(
            EARLIER.into(),
            fingerprint([serde_json::to_string(&earlier)?]),
        );
        inputs.insert(letters.into(), self.verdicts.hash_with_letters());
        inputs.insert(
            other_runs.into(),
            fingerprint([serde_json::to_string(&others)?]),
        );
        Ok(inputs)
    }

    /// The inputs of `census` that do not depend on another run.
    fn own_inputs_of(&self, census: &Census) -> Result<Inputs> {
        let manifest = &census.manifest;
        let settings = (
            &manifest.name,
            manifest.date,
            manifest.complete,
            manifest.partial,
            manifest.evidence,
            manifest.packages,
            manifest.ownership,
            &manifest.settings,
        );
        let columns = tables::ALL
            .iter()
            .flat_map(|table| table.columns)
            .map(|column| column.name);
        let program = columns.chain([
            env!("CARGO_PKG_VERSION"),
            embedded::text(&embedded::REPORTS, "reference.toml"),
        ]);
        let mut inputs = Inputs::from([
            ("rules".into(), self.rules.version.clone()),
            (REVIEWS.into(), self.verdicts.hash()),
            (
                "settings".into(),
                fingerprint([serde_json::to_string(&settings)?]),
            ),
            ("program".into(), fingerprint(program)),
            (
                "the sample's size".into(),
                manifest.sources.sample_size().to_string(),
            ),
        ]);
        if census.has_raw() {
            let logs = Raw::VARIANTS
                .iter()
                .map(|raw| census.raw_path(*raw))
                .filter(|path| path.exists());
            let hashes = logs
                .map(|path| files::sha256(&path))
                .collect::<Result<Vec<_>>>()?;
            inputs.insert(RAW.into(), fingerprint(hashes));
        }
        Ok(inputs)
    }

    /// The tables of `census` under these criteria. Its folder is left as it is.
    pub fn tables_of(&self, census: &Census) -> Result<JudgedTables> {
        match JudgedTables::own(census) {
            Some(own) if self.fits_tables_of(census)? => Ok(own),
            _ => self.judge_aside(census),
        }
    }

    /// Whether judging `census` by these criteria would give the tables that it has.
    pub(super) fn fits_tables_of(&self, census: &Census) -> Result<bool> {
        let is_same =
            |(name, hash): (&String, &String)| census.manifest.inputs.get(name) == Some(hash);
        Ok(Folder(census.tables()).is_whole() && self.own_inputs_of(census)?.iter().all(is_same))
    }

    /// The tables of `census` as it was last analyzed, or judged afresh if this version cannot read those.
    pub fn readable_tables(&self, census: &Census) -> Result<JudgedTables> {
        JudgedTables::own(census).map_or_else(|| self.judge_aside(census), Ok)
    }

    /// The review file lies beside a census, so a census that is moved leaves it behind.
    pub fn warn_of_lost_verdicts(&self, census: &Census) {
        let manifest = &census.manifest;
        let Some(hash) = manifest.inputs.get(REVIEWS) else {
            return;
        };
        let are_kept = match manifest.sources.reviews_size {
            Some(size) => self.verdicts.continues(size, hash),
            None => !self.verdicts.is_empty() || self.has_verdicts_of(census),
        };
        if !are_kept {
            progress::warn(format!(
                "the last analysis of {} applied verdicts that {} does not hold. If the census was moved, move \
                 its review file too, or give --reviews",
                manifest.name,
                self.reviews_path.display()
            ));
        }
    }
}

impl Judge for Criteria {
    fn verdicts(&self) -> &Verdicts {
        &self.verdicts
    }

    fn rules_version(&self) -> &str {
        &self.rules.version
    }

    fn has_verdicts_of(&self, run: &Census) -> bool {
        run.manifest.inputs.get(REVIEWS) == Some(&self.verdicts.hash())
    }

    fn judge_aside(&self, run: &Census) -> Result<JudgedTables> {
        run.check_raw()?;
        progress::note(format!(
            "Judging {} by today's rules and reviews.",
            layout::shown(&run.path)
        ));
        JudgedTables::aside(&self.rules.version, |folder| {
            super::judge(run, self, folder).map(drop)
        })
    }
}
