//! What a tool says that it can do. A capability describes and does not accuse: it enters no score and needs no notice.

use super::label::label;

label! {
    /// From the gravest to the least.
    pub enum Capability {
        /// It pays, transfers, trades or otherwise commits funds.
        MovesMoney,
        /// It delivers the caller's content to people or agents that the caller picks, or to the public.
        SendsMessages,
        /// It runs code, commands or raw queries that the caller writes, or works a browser or a machine.
        RunsCode,
        /// It deletes, cancels or revokes something that is stored.
        Deletes,
        /// It contacts an address that the caller chooses, or searches the web.
        ReachesWeb,
        /// It returns content of the user's own account or organisation.
        ReadsPrivate,
        /// It leaves a lasting change.
        ChangesState,
    }
}

impl Capability {
    /// The words that complete the sentence "the tool says that it …".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::MovesMoney => "moves money",
            Self::SendsMessages => "sends messages",
            Self::RunsCode => "runs code",
            Self::Deletes => "deletes something",
            Self::ReachesWeb => "reaches the web",
            Self::ReadsPrivate => "reads private data",
            Self::ChangesState => "changes something",
        }
    }

    /// Whether a tool that has it cannot be read-only.
    pub fn implies_a_change(self) -> bool {
        matches!(self, Self::MovesMoney | Self::SendsMessages | Self::Deletes)
    }

    /// Whether it can carry data to an outsider.
    pub fn carries_data_out(self) -> bool {
        matches!(
            self,
            Self::SendsMessages | Self::ReachesWeb | Self::RunsCode
        )
    }

    /// Whether gaining it from one month to the next is reported.
    pub fn is_watched(self) -> bool {
        self.implies_a_change() || self == Self::RunsCode
    }
}

/// Whether tools with these capabilities can together read private data and carry it out.
pub fn has_a_way_out(capabilities: &[Capability]) -> bool {
    capabilities.contains(&Capability::ReadsPrivate)
        && capabilities.iter().any(|it| it.carries_data_out())
}
