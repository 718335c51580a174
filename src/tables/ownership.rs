//! Who owns the names that listings rest on, with `--check-ownership`. None of it enters a score.

use super::table;
use crate::model::ownership::{Asset, OwnershipStatus};

table! {
    /// One row for each server and name that it rests on. The rows are a map for an attacker, so a publication has none.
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
        /// One sentence.
        public evidence: String,
    }
}

table! {
    /// One row for each kind of name, and one for them all. It is all that is published of `ownership`.
    pub struct OwnershipCount in "ownership_counts" {
        /// Null for all kinds together.
        public asset: Option<Asset>,
        /// The servers that rest on such a name. Each counts once below, under the first of `changed_hands`, `no_record`, `expired`, `unknown` and `owned` that it has.
        public servers: usize,
        /// Those with a name that changed hands.
        public changed_hands: usize,
        /// Those with a name that has no record.
        public no_record: usize,
        /// Those with a domain that has expired.
        public expired: usize = 0,
        /// Those with a name of which we cannot tell.
        public unknown: usize,
        /// Those whose names are all owned.
        public owned: usize,
    }
}
