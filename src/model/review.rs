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

label! {
    pub enum Sample {
        /// Of the distinct fields that the rules flagged.
        Flagged,
        /// Of the look-alikes that they set aside.
        LookAlike,
        /// Of all other fields.
        Other,
    }
}
