//! Who owns the domains, accounts and packages that listings depend on (`--check-ownership`). It affects no score.

use super::table;
use crate::model::ownership::{Asset, OwnershipStatus};

table! {
    /// One row for each server and name that it depends on: a domain, a GitHub account or a package. The rows would
    /// show an attacker which names can be taken over, so a publication has none.
    pub struct Ownership in "ownership" {
        /// Joins `servers.name`.
        public server: String,
        /// What kind of name it is.
        public asset: Asset,
        /// The domain, the login or the package.
        public name: String,
        /// What its records show.
        public status: OwnershipStatus,
        /// The day on which it was registered or created, as `YYYY-MM-DD`.
        public since: Option<String>,
        /// Why it has that status, in one sentence.
        public evidence: String,
    }
}

table! {
    /// One row for each kind of name, and one for all kinds together. Only these counts of `ownership` are published.
    pub struct OwnershipCount in "ownership_counts" {
        /// Null for all kinds together.
        public asset: Option<Asset>,
        /// The servers that depend on such a name. Each counts once below, under the first of `changed_hands`,
        /// `no_record`, `expired`, `unknown` and `owned` that it has.
        public servers: usize,
        /// Those with a name that changed hands.
        public changed_hands: usize,
        /// Those with a name that has no record.
        public no_record: usize,
        /// Those with a domain that has expired.
        public expired: usize = 0,
        /// Those with a name whose status is unknown.
        public unknown: usize,
        /// Those whose names are all owned.
        public owned: usize,
    }
}
