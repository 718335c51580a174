//! Reads the tools that a package declares from its source, without running any of it.
//!
//! Each language is lowered to one small `syntax`. `search` walks that, and asks each of the `forms` whether a node
//! declares a tool; `evaluate` follows constants, imports and helpers for them. What is not understood is unknown.

pub mod archive;
mod evaluate;
mod forms;
mod lines;
mod lower;
pub mod mentions;
mod methods;
mod modules;
mod schema;
mod search;
pub mod sources;
mod syntax;
mod value;

use self::sources::Sources;
use crate::model::package::Contents;

/// A hash of this folder's source. A record by another reader is not used again.
pub const READER_VERSION: &str = env!("READER_VERSION");

/// The parsers recurse as deep as the source is nested, so a stranger's package is read by `collect::packages::reader`.
pub fn read(sources: &Sources) -> Contents {
    Contents {
        tools: search::tools_in(sources),
        install_scripts: mentions::install_scripts(sources),
        variables: mentions::variables(sources),
        addresses: mentions::addresses(sources),
    }
}
