//! The sample that a person judges, and what is estimated from it. docs/estimates.md has the method.

use super::reviewed::ReviewItem;
use super::table;
use crate::model::estimate::{Direction, Stratum};
use crate::model::kind::Kind;

table! {
    /// One row for each question: how many servers have such a finding.
    pub struct Estimate in "estimates" {
        /// What is estimated.
        public question: Kind,
        /// The listed servers whose endpoints gave their tools.
        public population: usize,
        /// Their sites.
        public population_sites: usize,
        /// The servers that the rules flag, before any review.
        public flagged: usize,
        /// Their sites.
        public flagged_sites: usize,
        /// Whether one site has more than half of the flagged servers.
        public concentrated: bool,
        /// The servers of the sample that verdicts have settled.
        public sampled: usize,
        /// The servers that have such a finding. Null until enough of the sample is settled.
        public estimate: Option<usize>,
        /// The lower end of its 95% interval.
        public low: Option<usize>,
        /// The upper end.
        public high: Option<usize>,
        /// The previous census's `population`, if both have an estimate.
        public previous_population: Option<usize>,
        /// Its `estimate`.
        public previous_estimate: Option<usize>,
        /// How the share has moved since.
        public direction: Option<Direction>,
    }
}

table! {
    /// One row for each question and stratum: what its estimate rests on.
    pub struct EstimateStratum in "estimate_strata" {
        /// Joins `estimates.question`.
        public question: Kind,
        /// Which stratum.
        public stratum: Stratum,
        /// Its servers.
        public servers: usize,
        /// Those in the sample.
        public drawn: usize,
        /// Of these, those with a confirmed row, or with all their rows rejected.
        public settled: usize,
        /// Of these, those with a confirmed row.
        public confirmed: usize,
    }
}

table! {
    /// One row for each question of the sample, answered or not. A publication has none.
    pub struct SampleItem in "sample_items" {
        /// Whether an estimate still waits for its answer.
        public is_open: bool,
        /// JSON with the columns of `review_items`.
        private item: Option<String>,
    }
}

impl SampleItem {
    pub fn review_item(&self) -> Option<ReviewItem> {
        serde_json::from_str(self.item.as_ref()?).ok()
    }
}
