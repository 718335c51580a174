//! Turns bytes into values, with no network access: JSON-RPC, challenges, registry pages, clients' configs and the
//! replies of the outside services.

pub mod challenge;
pub mod clients;
pub mod download;
pub mod evidence;
mod exchange;
pub mod oauth;
pub mod paging;
pub mod refusal;
pub mod registry;
pub mod rpc;
