//! The options for a report's wording.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use url::Url;

use crate::cli::values;
use crate::report::Templates;
use crate::store::Census;

#[derive(Args, Clone)]
#[command(next_help_heading = "Report")]
pub struct Wording {
    /// Your own wording, introduction and SQL figures; `mcp-census templates` writes a folder to start from
    #[arg(long, env = "MCP_CENSUS_TEMPLATES", value_name = "DIR")]
    pub templates: Option<PathBuf>,
    /// Who is named in the byline, and signs the letters [default: as last time]
    #[arg(long, env = "MCP_CENSUS_AUTHOR", value_name = "NAME")]
    pub author: Option<String>,
    /// Where the folder will be served; report.md then has front matter and absolute links, for a blog
    #[arg(long, env = "MCP_CENSUS_BASE_URL", value_name = "URL", value_parser = values::folder_url)]
    pub base_url: Option<Url>,
}

impl Wording {
    pub fn as_given(&self) -> Result<Templates> {
        self.load(self.templates.as_deref(), None)
    }

    /// Loads only the templates that are given now. The author defaults to that of the last report.
    pub fn for_report(&self, census: &Census) -> Result<Templates> {
        self.load(
            self.templates.as_deref(),
            census.manifest.sources.author.as_ref(),
        )
    }

    pub fn or_as_last_used(&self, census: &Census) -> Result<Templates> {
        let last = &census.manifest.sources;
        self.load(
            self.templates.as_deref().or(last.templates.as_deref()),
            last.author.as_ref(),
        )
    }

    fn load(&self, folder: Option<&Path>, last_author: Option<&String>) -> Result<Templates> {
        let mut templates = Templates::load(folder)?;
        templates.author = self.author.as_ref().or(last_author).cloned();
        templates.base_url.clone_from(&self.base_url);
        Ok(templates)
    }
}
