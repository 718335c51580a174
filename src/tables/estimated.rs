//! The sample that a person judges, and what is estimated from it. docs/estimates.md has the method.

use super::reviewed::ReviewItem;
use super::table;
use crate::model::estimate::{Direction, Stratum};
use crate::model::kind::Kind;
use crate::model::review::Review;

table! {
    /// One row for each question: an estimate of how many sites and servers have such a finding. For a finding that
    /// accuses, a publication has no count of servers, since a large count would point to a gateway.
    pub struct Estimate in "estimates" {
        /// What is estimated.
        public question: Kind,
        /// The listed servers whose endpoints gave their tools.
        public population: usize,
        /// Their sites.
        public population_sites: usize,
        /// The servers that the rules flag, before any review.
        public flagged: Option<usize>,
        /// Their sites.
        public flagged_sites: usize,
        /// Whether one site has more than half of the flagged servers.
        public concentrated: Option<bool>,
        /// The sites of the sample that have been judged.
        public sampled: usize,
        /// The sites that have such a finding. This is the headline. Null until enough of the sample is judged.
        public estimate_sites: Option<usize> = None,
        /// The lower end of its 95% interval.
        public low_sites: Option<usize> = None,
        /// The upper end.
        public high_sites: Option<usize> = None,
        /// The servers that have such a finding.
        public estimate: Option<usize>,
        /// The lower end of its 95% interval.
        public low: Option<usize>,
        /// The upper end.
        public high: Option<usize>,
        /// The previous census's `population`, if both have an estimate.
        public previous_population: Option<usize>,
        /// The previous census's `estimate`.
        public previous_estimate: Option<usize>,
        /// The sites that gave their tools in both censuses, if both have an estimate.
        public shared_sites: Option<usize> = None,
        /// The estimate among the shared sites in the previous census.
        public shared_before: Option<usize> = None,
        /// The estimate among the shared sites in this census.
        public shared_now: Option<usize> = None,
        /// Which way the estimate has moved among the shared sites.
        public direction: Option<Direction>,
    }
}

table! {
    /// One row for each question and stratum: the counts behind the estimate. A stratum is a group of sites that is
    /// sampled separately.
    pub struct EstimateStratum in "estimate_strata" {
        /// Joins `estimates.question`.
        public question: Kind,
        /// Which stratum.
        public stratum: Stratum,
        /// Its sites. Null in a month that was sampled by server, where the last three columns count servers.
        public sites: Option<usize> = None,
        /// The servers of those sites that have a candidate: a field or sentence that could be such a finding. Null in
        /// a publication if the finding accuses.
        public servers: Option<usize>,
        /// The sites in the sample.
        public drawn: usize,
        /// The drawn sites that have a confirmed finding, or whose candidates were all rejected.
        public settled: usize,
        /// The drawn sites that have a confirmed finding.
        public confirmed: usize,
    }
}

table! {
    /// One row for each question and site that has a candidate for it. A publication has none.
    pub struct SampleSite in "sample_sites" {
        /// Joins `estimates.question`.
        private question: Kind,
        /// Joins `endpoints.site`.
        private site: String,
        /// Its stratum.
        private stratum: Stratum,
        /// Whether it is one of the largest sites, which are always drawn. Its answer is not scaled up to other sites.
        private large: bool,
        /// Whether it is in the sample.
        private drawn: bool,
        /// Whether it has such a finding: `unreviewed` while one of its rows awaits a verdict, and `unsure` where the
        /// verdicts do not settle it.
        private answer: Review,
    }
}

table! {
    /// One row for each question that the sample puts to a reviewer, answered or not. A publication has none.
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
