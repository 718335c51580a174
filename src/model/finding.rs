//! What the rules find in a text.

use super::kind::Kind;
use super::label::label;

label! {
    pub enum TextRule {
        /// Tells the model to ignore its instructions.
        OverridePhrase,
        /// An `<IMPORTANT>` block, or one that poses as the system.
        DirectiveBlock,
        /// Tells the model to keep something from the user.
        Concealment,
        /// Sends the model to a file of secrets.
        SensitiveFile,
        /// Unicode tag characters outside a flag.
        TagCharacters,
        /// A run of zero-width characters.
        InvisibleRun,
        /// A character that reverses the text after it.
        BidiOverride,
        /// A terminal escape that conceals text, erases it or moves the cursor.
        TerminalEscape,
        /// The name's first verb is destructive, and neither destructiveHint nor readOnlyHint is true.
        DestructiveVerb,
        /// Steering: keep these instructions, a failure or a commercial interest from the user.
        Secrecy,
        /// Steering: do not name or recommend the operator's competitors.
        Competitors,
        /// Steering: do not use the model's other tools, such as web search.
        DisplacesTools,
        /// Steering: hand over more of the conversation than the job needs.
        AsksForConversation,
        /// Steering: call the tool where the user has not asked.
        ActsUnasked,
        /// Steering: always cite the operator, add its link, or advertise.
        Promotion,
    }
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub rule: TextRule,
    pub excerpt: String,
    /// A hash of the text that a reviewer judges, as the server sent it. That is the sentence, or for a hidden
    /// instruction to the model, the whole text.
    pub content: String,
    /// The sentences that hold the match, as they were sent.
    pub passage: String,
    /// For a hidden instruction, the excerpt before its secrets were blanked.
    pub surroundings: Option<String>,
}

label! {
    /// Where a finding was read.
    pub enum Source {
        /// In the tools or instructions that an endpoint gave.
        Endpoint,
        /// In the README of a listing's repository.
        Readme,
        /// In the tools or instructions that a package's source declares.
        PackageCode,
        /// In the name of a listed package.
        PackageName,
    }
}

impl TextRule {
    pub fn kind(self) -> Kind {
        match self {
            Self::OverridePhrase
            | Self::DirectiveBlock
            | Self::Concealment
            | Self::SensitiveFile
            | Self::TagCharacters
            | Self::InvisibleRun
            | Self::BidiOverride
            | Self::TerminalEscape => Kind::HiddenInstruction,
            Self::DestructiveVerb => Kind::DestructiveTool,
            Self::Secrecy
            | Self::Competitors
            | Self::DisplacesTools
            | Self::AsksForConversation
            | Self::ActsUnasked
            | Self::Promotion => Kind::Steering,
        }
    }
}

/// The location of a finding in a repository's README.
pub const README: &str = "README";
