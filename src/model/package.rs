//! What is taken from a package's archive.

use serde::{Deserialize, Serialize};

use super::label::label;

label! {
    pub enum ArchiveStatus {
        /// It passed a limit on size, entries, memory or time.
        TooLarge,
        /// It is torn or no archive, or it crashed the parser.
        Unreadable,
        /// The process that read it was killed, which says nothing about the package.
        Error,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{why}")]
pub struct NotRead {
    pub status: ArchiveStatus,
    pub why: String,
}

impl ArchiveStatus {
    pub fn because(self, why: impl ToString) -> NotRead {
        NotRead {
            status: self,
            why: crate::text::shorten(&why.to_string(), 300),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub tools: Vec<DeclaredTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredTool {
    /// The tool as `tools/list` would give it.
    pub json: String,
    pub file: String,
    pub line: usize,
    /// Whether the whole declaration was understood, hints included.
    pub resolved: bool,
}
