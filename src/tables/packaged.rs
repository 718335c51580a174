//! What the packages' source declares (`--read-packages`). It is counted apart from what endpoints serve.

use super::{ServerText, table};
use crate::model::credential::CredentialKind;
use crate::model::package::{ArchiveStatus, PackageFact};

table! {
    /// One row for each server and npm or PyPI package. Empty without `--read-packages`.
    pub struct PackageArchive in "package_archives" {
        /// Joins `servers.name`.
        public server: String,
        /// Joins `packages.identifier`.
        public identifier: String,
        /// `npm` or `pypi`.
        public registry_type: String,
        /// The version that was read, with a tag resolved.
        public version: String,
        /// The archive's hash. Null unless it was downloaded whole.
        verbatim sha256: Option<String>,
        /// The tools found in its source. Null when none was found, since the package may still have some.
        public tool_count: Option<usize>,
        /// How the attempt to read it ended.
        public archive_status: ArchiveStatus,
        /// Whether it was read, but a file did not parse or a limit cut the reading.
        public partial: bool = false,
        /// How many of its tools were understood only in part. Null unless it was read.
        public unresolved_tool_count: Option<usize> = None,
        /// Whether the server's instructions were found in it, whole. Null unless it was read.
        private instructions_seen: Option<bool> = None,
        /// The server instructions found in it. If it declares several servers, a blank line separates their
        /// instructions.
        private instructions: Option<ServerText> = None,
        /// Why it was not read, or only in part.
        public trouble: Option<String>,
        /// The version of the reader that read it.
        verbatim reader_version: Option<String>,
    }
}

impl PackageArchive {
    /// Whether the reader found tools in it, and lost nothing.
    pub fn is_read_whole(&self) -> bool {
        self.tool_count.is_some() && !self.partial
    }
}

table! {
    /// One row for each server, package and tool that its source declares. A tool that is off by default is among them.
    pub struct PackageTool in "package_tools" {
        /// Joins `servers.name`.
        public server: String,
        /// Joins `packages.identifier`.
        public identifier: String,
        /// As declared.
        public name: String,
        /// As declared.
        private title: Option<ServerText> = None,
        /// As declared, with `…` for a part that is only computed when the server runs.
        private description: Option<ServerText>,
        /// JSON Schema, as far as it was understood.
        private input_schema: Option<ServerText>,
        /// Null when absent or unknown.
        public read_only_hint: Option<bool>,
        /// Null when absent or unknown.
        public destructive_hint: Option<bool>,
        /// Null when absent or unknown.
        public idempotent_hint: Option<bool>,
        /// Null when absent or unknown.
        public open_world_hint: Option<bool>,
        /// Whether the whole declaration was understood, hints included.
        public resolved: bool,
        /// The file that declares it, within the package.
        public file: String,
        /// The line in that file, from 1.
        public line: usize,
    }
}

table! {
    /// One row for each declared tool and field that asks for a credential. A package runs on its user's machine, so no
    /// key is a third party's.
    pub struct PackageCredentialField in "package_credential_fields" {
        /// Joins `servers.name`.
        public server: String,
        /// Joins `packages.identifier`.
        public identifier: String,
        /// Joins `package_tools.name`.
        public tool: String,
        /// As in `credential_fields`.
        private pointer: Option<String>,
        /// The field's name. It is withheld because an endpoint may serve the same tool.
        private field: Option<String>,
        /// What it asks for.
        public kind: CredentialKind,
        /// As in `credential_fields`.
        public required: bool,
        /// As in `credential_fields`.
        public masked: bool,
        /// The issuer that the field, or else its tool, names.
        private service: Option<String>,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

table! {
    /// One row for each server, package and fact. Facts are not scored.
    pub struct PackageFactRow in "package_facts" {
        /// Joins `servers.name`.
        public server: String,
        /// Joins `packages.identifier`.
        public identifier: String,
        /// What was found.
        public fact: PackageFact,
        /// The script, the variable's name or the address.
        public value: String,
        /// The first file in which it appears.
        public file: String,
        /// The line in that file, from 1.
        public line: usize,
    }
}
