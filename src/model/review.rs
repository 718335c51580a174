//! What a reviewer is asked, and what they answered.

use super::label::label;

label! {
    pub enum Review {
        /// Nobody has judged it, or two reviewers disagree.
        Unreviewed,
        /// A reviewer said yes.
        Confirmed,
        /// A reviewer said no.
        Rejected,
        /// A reviewer could not tell. It names nobody, and is not asked again.
        Unsure,
    }
}

impl Review {
    /// A site with several findings takes the verdict that comes first in this list.
    pub const BY_WEIGHT: [Self; 4] = [
        Self::Confirmed,
        Self::Unreviewed,
        Self::Unsure,
        Self::Rejected,
    ];

    pub fn rank(self) -> usize {
        Self::BY_WEIGHT.iter().take_while(|it| **it != self).count()
    }
}
