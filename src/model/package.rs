//! What is taken from a package's archive, and the records of `raw/packages`.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::label::label;
use super::listing::is_a_secret_variable;
use super::release::Release;

label! {
    pub enum ArchiveStatus {
        /// Its source was read. That may have shown no tool.
        Read,
        /// It passed a limit on size, entries or memory.
        TooLarge,
        /// The download does not match the digest that its registry gives.
        DigestMismatch,
        /// It is damaged or is not an archive, or it crashed the parser.
        Unreadable,
        /// Its registry no longer has it.
        Gone,
        /// It could not be downloaded, this machine lacked the memory or the time, or its server opted out. The next `run` tries again.
        Error,
    }
}

label! {
    pub enum PackageFact {
        /// A script that runs when the package is installed.
        InstallScript,
        /// It reads an environment variable that is named like a secret, and that its listing does not declare.
        UndeclaredSecret,
        /// An e-mail address in its code that the previous census's version lacked. Never published.
        NewAddress,
        /// An install script that the previous census's version lacked. Never published.
        NewInstallScript,
        /// A secret variable that the previous census's version did not read. Never published.
        NewSecret,
    }
}

impl PackageFact {
    /// Whether it compares two versions. Such a fact is only a lead for the researcher, and is never published.
    pub fn is_of_a_new_version(self) -> bool {
        matches!(
            self,
            Self::NewAddress | Self::NewInstallScript | Self::NewSecret
        )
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
    /// The `instructions` that each server in the package gives to the model.
    #[serde(default)]
    pub instructions: Vec<Mention>,
    pub install_scripts: Vec<Mention>,
    /// The environment variables that it reads.
    pub variables: Vec<Mention>,
    /// The variables that the package's own `server.json` declares, if it has one.
    #[serde(default)]
    pub declared_variables: Vec<String>,
    pub addresses: Vec<Mention>,
    /// Why it was read only in part.
    #[serde(default)]
    pub gaps: Vec<Gap>,
}

/// What kept a part of a package from being read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    #[strum(
        to_string = "most of its server code is in {language}, which is not read; save the server's tools/list reply, and scan that"
    )]
    Language { language: String },
    #[strum(to_string = "it has more tools than are taken from one package")]
    Tools,
    #[strum(to_string = "following its code took more steps than are allowed")]
    Steps,
    #[strum(
        to_string = "it has more variables, addresses or instructions than are taken from one package"
    )]
    Mentions,
    #[strum(to_string = "{file} does not parse")]
    Syntax { file: String },
    #[strum(to_string = "{file} is too large")]
    Size { file: String },
    #[strum(to_string = "the schema of {tool} is too large or too deep")]
    Schema { tool: String },
    /// The analysis adds this one, and the reader all others.
    #[strum(to_string = "it has too many fields or findings to judge them all")]
    Findings,
}

impl Contents {
    /// `is_declared` says whether the listing names a variable.
    pub fn facts(
        &self,
        is_declared: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (PackageFact, &Mention)> {
        let scripts = self
            .install_scripts
            .iter()
            .map(|it| (PackageFact::InstallScript, it));
        let undeclared = self
            .variables
            .iter()
            .filter(move |it| is_a_secret_variable(&it.value) && !is_declared(&it.value));
        scripts.chain(undeclared.map(|it| (PackageFact::UndeclaredSecret, it)))
    }

    /// The instructions as one text, which does not depend on the files that they stand in.
    pub fn all_instructions(&self) -> Option<String> {
        let texts = BTreeSet::from_iter(self.instructions.iter().map(|it| it.value.as_str()));
        (!texts.is_empty()).then(|| Vec::from_iter(texts).join("\n\n"))
    }

    /// How many tools were understood only in part.
    pub fn unresolved_tools(&self) -> usize {
        self.tools.iter().filter(|tool| !tool.resolved).count()
    }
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

/// A value found in the source, with the place where it first occurs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub value: String,
    pub file: String,
    pub line: usize,
}

/// What became of one archive.
#[derive(Clone, Serialize, Deserialize)]
pub struct ArchiveRecord {
    pub time: DateTime<Utc>,
    /// The releases as they are listed. A tag and a version can stand for one archive.
    pub releases: Vec<Release>,
    pub version: Option<String>,
    /// The archive's digest, as its registry gives it.
    pub digest: Option<String>,
    /// The hash of the bytes that were downloaded.
    pub sha256: Option<String>,
    pub reader_version: String,
    pub result: Result<Contents, NotRead>,
}

impl ArchiveRecord {
    pub fn status(&self) -> ArchiveStatus {
        self.result
            .as_ref()
            .map_or_else(|failure| failure.status, |_| ArchiveStatus::Read)
    }
}
