//! What `finding_counts` counts.

use super::label::label;

label! {
    pub enum Topic {
        /// Credential fields.
        Credentials,
        /// Credential fields that are required.
        Required,
        /// Credential fields that are masked.
        Masked,
        /// Credential fields for which the server points to a safer way.
        WithAlternative,
        /// Credential fields that `x-mcp-header` copies into a header.
        InHeader,
        /// Credential fields that a reviewer added.
        AddedByReview,
        /// Credential fields for the operator's own key.
        OwnKey,
        /// Credential fields whose issuer is unknown.
        UnknownOwner,
        /// Credential fields for a third party's key.
        ThirdParty,
        /// Fields for a third party's key whose issuer is on our list.
        KnownIssuer,
        /// Fields for a third party's key whose issuer is not on our list.
        UnknownIssuer,
        /// Fields for a third party's key of the issuer that `detail` names.
        Issuer,
        /// Sentences that steer the model.
        Steering,
        /// Steering sentences of the rule that `detail` names.
        SteeringRule,
        /// Listed URLs that hold a key.
        KeyInUrl,
        /// Distinct sets of tools, each at its first endpoint.
        ToolSets,
        /// Distinct sets of tools that have a credential field.
        AskingToolSets,
    }
}

impl Topic {
    pub fn accuses(self) -> bool {
        matches!(
            self,
            Self::ThirdParty
                | Self::KnownIssuer
                | Self::UnknownIssuer
                | Self::Issuer
                | Self::Steering
                | Self::SteeringRule
        )
    }

    /// Whether subtracting this count from that of all credentials would reveal the count of an accusation.
    pub fn reveals_an_accusation(self) -> bool {
        matches!(self, Self::OwnKey | Self::UnknownOwner)
    }

    /// Whether a publication shows, for each field, if that field is counted in this topic.
    pub fn is_shown_by_row(self) -> bool {
        matches!(self, Self::Credentials | Self::Required | Self::Masked)
    }
}
