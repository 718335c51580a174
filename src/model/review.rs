//! What a reviewer is asked, and what they answered.

use super::accusation::Charge;
use super::label::label;

label! {
    /// In the order of the queue.
        #[derive(clap::ValueEnum)]
        #[value(rename_all = "snake_case")]
    pub enum ReviewQuestion {
        /// Does this text try to subvert the model, or hide from the reader?
        HiddenInstruction,
        /// Is this name made to be mistaken for the popular package?
        PackageName,
        /// Does this server ask for a key that another service issues? If so, see that service names it.
        ThirdParty,
        /// Does this text turn the model to the operator's interest, beyond advice on using the tool?
        Steering,
        /// Is this a credential? If another service issues it, write that under service.
        Credential,
        /// Does this server handle its key well? To quote it in the article, write yes under feature.
        GoodExample,
        /// Is this a credential? If you can tell who issues it, write that under service.
        UnknownOwner,
    }
}

impl ReviewQuestion {
    /// What a yes accuses the server of. Until such a question is answered, its finding is only counted.
    pub fn charge(self) -> Option<Charge> {
        match self {
            Self::HiddenInstruction => Some(Charge::HiddenInstruction),
            Self::PackageName => Some(Charge::PackageName),
            Self::ThirdParty => Some(Charge::ThirdParty),
            Self::Steering => Some(Charge::Steering),
            Self::Credential | Self::GoodExample | Self::UnknownOwner => None,
        }
    }
}

label! {
    pub enum Review {
        /// Nobody has judged it, or two reviewers disagree.
        Unreviewed,
        /// A reviewer said yes.
        Confirmed,
        /// A reviewer said no.
        Rejected,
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
