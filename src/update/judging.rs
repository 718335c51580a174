//! Loads the rules and the verdicts that a command uses.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::disclosure::judged::VerdictApplier;
use crate::disclosure::verdicts::Verdicts;
use crate::judge::rules::Rules;
use crate::process::progress;
use crate::series::layout;
use crate::store::Census;
use crate::store::manifest::Sources;

pub struct RulesAndVerdicts {
    pub rules: Rules,
    pub verdicts: Verdicts,
    rules_path: Option<PathBuf>,
    chosen_reviews_path: Option<PathBuf>,
}

impl RulesAndVerdicts {
    pub fn load(census_path: &Path, rules: Option<&Path>, reviews: Option<&Path>) -> Result<Self> {
        let absolute = |path: Option<&Path>| path.map(std::path::absolute).transpose();
        let reviews_path =
            reviews.map_or_else(|| layout::reviews_beside(census_path), Path::to_owned);
        Ok(Self {
            rules: Rules::load(rules)?,
            verdicts: Verdicts::read(&reviews_path)?,
            rules_path: absolute(rules)?,
            chosen_reviews_path: absolute(reviews)?,
        })
    }

    /// Takes whatever is not given from the census's last analysis.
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

    /// For a command that writes no table. It falls back to the built-in rules if those of the last analysis are gone.
    pub fn for_reading(census: &Census, reviews: Option<&Path>) -> Result<Self> {
        let reviews = reviews.or(census.manifest.sources.reviews.as_deref());
        Self::as_last_used(census, None, reviews)
            .or_else(|_| Self::load(&census.path, None, reviews))
    }

    pub fn applier(&self) -> VerdictApplier<'_> {
        VerdictApplier {
            rules: &self.rules,
            verdicts: &self.verdicts,
        }
    }

    /// Whether the census's own tables were made with these same rule and review files.
    pub fn are_those_of(&self, census: &Census) -> bool {
        let last = &census.manifest.sources;
        let reviews = last
            .reviews
            .clone()
            .unwrap_or_else(|| layout::reviews_beside(&census.path));
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.rules_path == last.rules && resolved(&self.verdicts.path) == resolved(&reviews)
    }

    pub(super) fn remember_rules(&self, sources: &mut Sources) {
        sources.rules.clone_from(&self.rules_path);
    }

    pub(super) fn remember_verdicts(&self, sources: &mut Sources) {
        sources.reviews.clone_from(&self.chosen_reviews_path);
        sources.reviews_size = Some(self.verdicts.size());
        sources.reviews_hash = Some(self.verdicts.hash());
    }

    /// Warns if verdicts of the last analysis are missing.
    /// The review file lies beside a census, so moving the census leaves the file behind.
    pub fn warn_of_lost_verdicts(&self, census: &Census) {
        let (manifest, last) = (&census.manifest, &census.manifest.sources);
        let Some(hash) = &last.reviews_hash else {
            return;
        };
        let are_kept = match last.reviews_size {
            Some(size) => self.verdicts.continues(size, hash),
            None => !self.verdicts.is_empty() || self.verdicts.hash() == *hash,
        };
        if !are_kept {
            let warning = format!(
                "the last analysis of {} applied verdicts that {} does not hold. If the census was moved, move \
                 its review file too, or give --reviews",
                manifest.name,
                self.verdicts.path.display()
            );
            progress::warn_once(warning.clone(), warning);
        }
    }
}
