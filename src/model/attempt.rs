//! The records of `raw/probes`: one attempt on one endpoint, as it was seen.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::label::label;
use super::reply::Reply;

/// Chooses among stored attempts, such as those that `--retry` makes again.
pub type AttemptFilter = std::sync::Arc<dyn Fn(&Attempt) -> bool + Send + Sync>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub url: String,
    pub started: DateTime<Utc>,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    OpenStream,
    Initialize,
    /// `initialize` over an HTTP+SSE stream.
    InitializeOnStream,
    Initialized,
    /// `server/discover` after a refused `initialize`.
    Discover,
    /// `server/discover` after an accepted `initialize`.
    DetectDual,
    Page(List),
    CloseSession,
    ResourceMetadata(FoundBy),
    IssuerMetadata,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub step: Step,
    pub id: Option<u64>,
    pub reply: Reply,
    /// The answer that came on another stream: the open stream of HTTP+SSE, or one that resumed a broken-off reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub streamed: Option<Reply>,
}

impl Exchange {
    pub fn plain(step: Step, reply: Reply) -> Self {
        Self {
            step,
            id: None,
            reply,
            streamed: None,
        }
    }

    /// The reply that holds the answer, or should have held it.
    pub fn carrier(&self) -> &Reply {
        self.streamed.as_ref().unwrap_or(&self.reply)
    }
}

impl Attempt {
    pub fn first(&self, step: Step) -> Option<&Exchange> {
        self.exchanges.iter().find(|exchange| exchange.step == step)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Tools,
    Resources,
    Prompts,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Resources, Self::Prompts];

    /// The name of its capability, and of its array in a result.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::Prompts => "prompts",
        }
    }
}

label! {
    pub enum FoundBy {
        /// The challenge's `resource_metadata` URL.
        Challenge,
        /// The well-known resource metadata with the endpoint's path.
        WellKnownPath,
        /// The well-known resource metadata of the origin.
        WellKnownRoot,
        /// Authorization server or OpenID metadata on the endpoint's own origin, as in the 2025-03-26 revision.
        OriginIssuer,
        /// The challenge names `resource_metadata`, but no valid document was found.
        ChallengeOnly,
    }
}
