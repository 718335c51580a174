//! The command `tools`, and the hidden command that reads a package for `tools` and `run`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::print;
use crate::collect::packages::reader;
use crate::model::package::{DeclaredTool, Gap};
use crate::process::progress;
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
        let gaps: Vec<_> = contents.gaps.iter().map(Gap::to_string).collect();
        for gap in &gaps {
            progress::warn(format!(
                "{} was read only in part: {}",
                self.path.display(),
                escape::visible(gap)
            ));
        }
        let about = json!({
            "partial": !gaps.is_empty(),
            "gaps": gaps,
            "unresolved_tool_count": contents.unresolved_tools(),
        });
        let list = ToolList {
            tools: contents.tools.into_iter().map(ListedTool).collect(),
            _meta: about,
        };
        print([escape::json(&serde_json::to_string_pretty(&list)?)])
    }
}

#[derive(Serialize)]
struct ToolList {
    tools: Vec<ListedTool>,
    _meta: Value,
}

/// A tool whose JSON is parsed only while it is printed, since a parsed schema takes far more memory than its text.
struct ListedTool(DeclaredTool);

impl Serialize for ListedTool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let DeclaredTool {
            json,
            file,
            line,
            resolved,
        } = &self.0;
        let mut tool: Value = serde_json::from_str(json).map_err(serde::ser::Error::custom)?;
        tool["_meta"] = json!({"file": file, "line": line, "resolved": resolved});
        tool.serialize(serializer)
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
