//! `tools`, and the hidden command that reads a package for it and for `run`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};

use super::print;
use crate::collect::packages::reader;
use crate::text::escape;

/// Print the tools that a package's source declares, without running it
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census tools some-server-1.2.0.tgz
  mcp-census tools ~/src/my-server

An empty list means that no declaration was understood, and not that the server has no tools.")]
pub struct Tools {
    /// An npm tarball, a wheel, a source distribution or a checkout
    #[arg(value_name = "ARCHIVE|FOLDER")]
    path: PathBuf,
}

impl Tools {
    pub fn run(self) -> Result<()> {
        let contents = reader::read_path(&self.path)?;
        let contents = contents.with_context(|| {
            format!(
                "{} is neither a folder nor a package's archive",
                self.path.display()
            )
        })?;
        let mut tools = Vec::new();
        for declared in contents.tools {
            let mut tool: Value = serde_json::from_str(&declared.json)?;
            tool["_meta"] = json!({"file": declared.file, "line": declared.line, "resolved": declared.resolved});
            tools.push(tool);
        }
        print([escape::json(&serde_json::to_string_pretty(
            &json!({"tools": tools}),
        )?)])
    }
}

#[derive(Args)]
#[command(name = reader::COMMAND, hide = true, after_help = "mcp-census starts this itself.")]
pub struct ReadPackage {
    folder: Option<PathBuf>,
}

impl ReadPackage {
    pub fn run(self) -> Result<()> {
        reader::serve(self.folder)
    }
}
