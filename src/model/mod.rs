//! The shared nouns: labels, listings, replies, the records of `raw/`, and accusations. Nothing here does any I/O.

pub mod attempt;
pub mod capability;
pub mod change;
pub mod disclosure;
pub mod edition;
pub mod estimate;
pub mod evidence;
pub mod failure;
pub mod finding;
pub mod image;
mod interstitial;
pub mod kind;
pub mod label;
pub mod limits;
pub mod link;
pub mod listing;
pub mod ownership;
pub mod package;
pub mod registry;
pub mod release;
pub mod reply;
pub mod review;
pub mod revision;
pub mod sent;
pub mod site;
pub mod topic;
pub mod versions;
