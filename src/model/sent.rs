//! The records of `raw/requests`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::failure::Cause;
use super::label::label;

label! {
    pub enum Stage {
        /// Paging through the registry.
        Registry,
        /// Probing an endpoint, or reading its OAuth metadata.
        Probe,
        /// Asking an outside service.
        Evidence,
        /// Downloading a package's archive.
        Packages,
        /// Asking who owns a name. A publication leaves these out.
        Ownership,
    }
}

/// One request on the wire, as kept in `raw/requests`. Each redirect and each repeat is one.
#[derive(Serialize, Deserialize)]
pub struct Sent {
    pub time: DateTime<Utc>,
    pub stage: Stage,
    pub url: String,
    pub http_method: String,
    pub rpc_method: Option<String>,
    pub status: Option<u16>,
    pub duration_ms: u32,
    pub failure: Option<Cause>,
}
