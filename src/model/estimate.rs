//! What a census estimates from a reviewed sample.

use super::label::label;

/// How many questions a sample has, unless `review export --sample` was given another number.
pub const SAMPLE_ROWS: usize = 150;

label! {
    /// A site belongs to the first stratum that applies to it. A site in no stratum is taken to have no such finding.
    pub enum Stratum {
        /// The rules say yes.
        Flagged,
        /// For a third party's key: the site asks for a credential that the rules call its own, or cannot place.
        OtherCredential,
        /// The rules say no, but a much broader search matches one of the site's fields or sentences.
        NearMiss,
        /// For a capability: the rules find it in none of the site's tools.
        Unflagged,
    }
}

label! {
    pub enum Direction {
        /// Among the sites that both censuses saw, the interval lies wholly above the previous one.
        Rise,
        /// Among those sites, the interval lies wholly below the previous one.
        Fall,
        /// The two intervals overlap.
        WithinError,
    }
}
