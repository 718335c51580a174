//! The options that choose the rules and the verdicts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::process::progress;
use crate::store::Census;
use crate::update::RulesAndVerdicts;

#[derive(Args, Clone)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    /// Additions to the rule files: credentials.toml, services.toml, steering.toml, text.toml or capabilities.toml
    #[arg(long, env = "MCP_CENSUS_RULES", value_name = "DIR")]
    pub rules: Option<PathBuf>,
    /// The file of reviewers' verdicts [default: reviews.jsonl beside the census folder]
    #[arg(long, env = "MCP_CENSUS_REVIEWS", value_name = "FILE")]
    pub reviews: Option<PathBuf>,
}

impl Judging {
    pub fn as_given(&self, census: &Path) -> Result<RulesAndVerdicts> {
        if let Some(missing) = self.reviews.as_ref().filter(|path| !path.exists()) {
            progress::warn(format!(
                "{} does not exist, so no verdict is applied",
                missing.display()
            ));
        }
        RulesAndVerdicts::load(census, self.rules.as_deref(), self.reviews.as_deref())
    }

    pub fn or_as_last_used(&self, census: &Census) -> Result<RulesAndVerdicts> {
        RulesAndVerdicts::as_last_used(census, self.rules.as_deref(), self.reviews.as_deref())
    }
}
