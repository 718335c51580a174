//! What `finding_counts` counts.

use super::label::label;

label! {
    pub enum Topic {
        /// Credential fields.
        Credentials,
        /// Those that are required.
        Required,
        /// Those that are masked.
        Masked,
        /// Those for which the server points to a safer way.
        WithAlternative,
        /// Those that `x-mcp-header` copies into a header.
        InHeader,
        /// Those that a reviewer added.
        AddedByReview,
        /// Those for the operator's own key.
        OwnKey,
        /// Those whose issuer is unknown.
        UnknownOwner,
        /// Those for a third party's key.
        ThirdParty,
        /// Of these, those whose issuer is on our list.
        KnownIssuer,
        /// Of these, those whose issuer is not.
        UnknownIssuer,
        /// Of these, those for the issuer under `detail`.
        Issuer,
        /// Sentences that steer the model.
        Steering,
        /// Those of the rule under `detail`.
        SteeringRule,
        /// Listed URLs that hold a key.
        KeyInUrl,
        /// Distinct sets of tools, each at its first endpoint.
        ToolSets,
        /// Those with a credential field.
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

    /// Whether its size, taken from that of all credentials, would give that of an accusation.
    pub fn is_the_rest(self) -> bool {
        matches!(self, Self::OwnKey | Self::UnknownOwner)
    }

    /// Whether a publication shows for each field whether it counts here.
    pub fn is_shown_by_row(self) -> bool {
        matches!(self, Self::Credentials | Self::Required | Self::Masked)
    }
}
