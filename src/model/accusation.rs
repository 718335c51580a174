//! A finding that accuses its server. Review, withholding and the report all go by this.

use super::label::label;
use super::review::{Review, ReviewQuestion};

label! {
    pub enum Charge {
        /// It asks for a key that another service issues.
        ThirdParty,
        /// Its text subverts the model, or hides from the reader.
        HiddenInstruction,
        /// Its text turns the model to the operator's interest.
        Steering,
        /// Its package is named like another owner's popular one.
        PackageName,
    }
}

impl Charge {
    /// Whether it fails a serious check, and so decides the mark.
    pub fn is_serious(self) -> bool {
        matches!(self, Self::HiddenInstruction | Self::PackageName)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accusation {
    pub charge: Charge,
    pub review: Review,
}

impl Accusation {
    /// What a reviewer is asked, and what the report counts it under.
    pub fn question(self) -> ReviewQuestion {
        match self.charge {
            Charge::ThirdParty => ReviewQuestion::ThirdParty,
            Charge::HiddenInstruction => ReviewQuestion::HiddenInstruction,
            Charge::Steering => ReviewQuestion::Steering,
            Charge::PackageName => ReviewQuestion::PackageName,
        }
    }

    pub fn awaits_review(self) -> bool {
        self.review == Review::Unreviewed
    }

    pub fn is_rejected(self) -> bool {
        self.review == Review::Rejected
    }
}
