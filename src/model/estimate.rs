//! What a census estimates from a reviewed sample.

use super::label::label;

/// How many questions a sample has, unless `review export --sample` was given another number.
pub const SAMPLE_ROWS: usize = 150;

label! {
    /// A site is in the first that applies to it. One that is in none is taken to have no such finding.
    pub enum Stratum {
        /// The rules say yes.
        Flagged,
        /// For a third party's key: it asks for a credential that the rules take for its own, or for nobody's.
        OtherCredential,
        /// The rules say no, and a much wider net catches one of its fields or sentences.
        NearMiss,
        /// For a capability: the rules find it in none of its tools.
        Unflagged,
    }
}

label! {
    pub enum Direction {
        /// Among the sites that both censuses saw, the interval lies wholly above the previous one.
        Rise,
        /// It lies wholly below.
        Fall,
        /// The two overlap.
        WithinError,
    }
}
