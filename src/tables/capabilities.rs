//! The tables of what tools say that they can do, and of the fields that they take. Neither is an accusation.

use super::{ServerText, table};
use crate::model::capability::Capability;

table! {
    /// One row for each tool and capability, of an endpoint or a package. It is what the tool says of itself, since no
    /// tool is ever called.
    pub struct CapabilityRow in "capabilities" {
        /// For a package's tool, joins `servers.name`. Null for an endpoint, whose `url` joins `remotes.url`.
        public server: Option<String>,
        /// Joins `endpoints.url`. Null for a package's tool.
        public url: Option<String>,
        /// Joins `packages.identifier`. Null for an endpoint's tool.
        public identifier: Option<String>,
        /// Joins `tools.name` or `package_tools.name`.
        public tool: String,
        /// What it says that it can do.
        public capability: Capability,
        /// The words that show it.
        private evidence: Option<ServerText>,
        /// Whether its `readOnlyHint` claims that it changes nothing.
        public says_read_only: bool,
    }
}

table! {
    /// One row for each field of an endpoint's tool, at any depth. An endpoint gets at most 20,000 rows, and fewer if
    /// they are large, so `tools.field_count` can be higher. A publication has no row.
    pub struct FieldRow in "fields" {
        /// Joins `endpoints.url`.
        private url: String,
        /// Joins `tools.name`.
        private tool: String,
        /// Where it is in the input schema, as a JSON pointer.
        private pointer: String,
        /// As received.
        private name: String,
        /// Its JSON Schema type, with `|` between several. Null when it declares none.
        private r#type: Option<String>,
        /// As in `credential_fields`.
        private required: bool,
        /// As in `credential_fields`.
        private description: Option<ServerText>,
    }
}
