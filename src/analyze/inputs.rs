//! What a census is judged by, and how to tell that its tables are still up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use strum::VariantArray;

use crate::disclosure::verdicts::Verdicts;
use crate::judge::rules::Rules;
use crate::process::progress;
use crate::series::{Series, layout};
use crate::store::{Census, Raw, embedded, files};
use crate::tables::{self, Folder, JudgedTables};
use crate::text::fingerprint;

const EARLIER: &str = "earlier censuses";
const RECHECKS: &str = "rechecks";
const REVIEWS: &str = "reviews";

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

    /// As [`Self::load`], but what is not given stays as it was at the census's last analysis.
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

    /// A hash of each input of `tables/`.
    pub(super) fn inputs_of(&self, census: &Census) -> Result<BTreeMap<String, String>> {
        census.check_raw()?;
        let logs = Raw::VARIANTS
            .iter()
            .map(|raw| census.raw_path(*raw))
            .filter(|path| path.exists());
        let manifest = &census.manifest;
        let settings = (
            &manifest.name,
            manifest.date,
            manifest.complete,
            manifest.partial,
            manifest.evidence,
            manifest.packages,
            &manifest.settings,
        );
        let series = Series::around(census);
        let earlier: Vec<_> = series
            .months_before(census)
            .into_iter()
            .filter(|it| it.manifest.complete)
            .map(|it| (&it.manifest.name, &it.manifest.inputs))
            .collect();
        let rechecks: Vec<_> = series
            .with_rechecks(census)
            .into_iter()
            .skip(1)
            .map(|it| (&it.manifest.name, &it.manifest.records))
            .collect();
        let columns = tables::ALL
            .iter()
            .flat_map(|table| table.columns)
            .map(|column| column.name);
        let program = columns.chain([
            env!("CARGO_PKG_VERSION"),
            embedded::text(&embedded::REPORTS, "reference.toml"),
        ]);
        let inputs = [
            (
                "raw",
                fingerprint(
                    logs.map(|path| files::sha256(&path))
                        .collect::<Result<Vec<_>>>()?,
                ),
            ),
            ("rules", self.rules.version.clone()),
            (REVIEWS, self.verdicts.hash()),
            (RECHECKS, fingerprint([serde_json::to_string(&rechecks)?])),
            ("settings", fingerprint([serde_json::to_string(&settings)?])),
            (EARLIER, fingerprint([serde_json::to_string(&earlier)?])),
            ("program", fingerprint(program)),
        ];
        Ok(inputs
            .into_iter()
            .map(|(name, hash)| (name.to_owned(), hash))
            .collect())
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
        let is_same = |(name, hash): (&String, &String)| {
            name == EARLIER || name == RECHECKS || census.manifest.inputs.get(name) == Some(hash)
        };
        Ok(Folder(census.tables()).is_whole() && self.inputs_of(census)?.iter().all(is_same))
    }

    /// The tables of `census` as it was last analyzed, or judged afresh if this version cannot read those.
    pub fn readable_tables(&self, census: &Census) -> Result<JudgedTables> {
        JudgedTables::own(census).map_or_else(|| self.judge_aside(census), Ok)
    }

    pub(super) fn judge_aside(&self, census: &Census) -> Result<JudgedTables> {
        progress::note(format!(
            "Judging {} by today's rules and reviews.",
            census.manifest.name
        ));
        JudgedTables::aside(&self.rules.version, |folder| {
            super::judge(census, self, folder).map(drop)
        })
    }

    /// Whether the review file is as it was when `census` was last analyzed.
    pub fn has_reviews_of(&self, census: &Census) -> bool {
        census.manifest.inputs.get(REVIEWS) == Some(&self.verdicts.hash())
    }

    /// The review file lies beside a census, so a census that is moved leaves it behind.
    pub fn warn_of_lost_verdicts(&self, census: &Census) {
        let manifest = &census.manifest;
        let Some(hash) = manifest.inputs.get(REVIEWS) else {
            return;
        };
        let are_kept = match manifest.sources.reviews_size {
            Some(size) => self.verdicts.continues(size, hash),
            None => !self.verdicts.is_empty() || self.has_reviews_of(census),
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
