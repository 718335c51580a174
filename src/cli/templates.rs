//! The command `templates`, which writes out the built-in templates for editing.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::print;
use crate::store::{embedded, files};
use crate::text::{counted, escape, pattern};

const README: &str = include_str!("templates_readme.md");

/// Write the built-in templates into a folder, to make the article, the letters and the site your own
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census templates wording
  mcp-census report census/2026-12 --templates wording")]
pub struct Templates {
    /// A new or empty folder
    dir: PathBuf,
}

impl Templates {
    pub fn run(self) -> Result<()> {
        let folder = self.dir.display().to_string();
        ensure!(
            !self.dir.exists() || files::under(&self.dir)?.is_empty(),
            "{folder} is not empty; choose a new folder, so that none of your edits is lost"
        );
        let mut templates = embedded::texts(&embedded::REPORTS);
        templates.retain(|(path, _)| can_be_replaced(path));
        for (path, text) in &templates {
            files::write(&self.dir.join(path), text)?;
        }
        files::write(&self.dir.join("README.md"), README)?;
        print([format!(
            "Wrote {} to {folder}; README.md there says what to edit. Use them with --templates {}.",
            counted(templates.len(), "template"),
            escape::shell(&folder)
        )])
    }
}

/// `--templates` cannot replace the reference figures, or a publication's README, licence and citation files.
fn can_be_replaced(path: &str) -> bool {
    pattern!(r"\.(md|toml|html|css)$").is_match(path)
        && path != "reference.toml"
        && !path.starts_with("publication/")
}
