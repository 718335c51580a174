//! A monthly census of the MCP ecosystem. This crate is the `mcp-census` command; see the README.
//!
//! The modules are layers, and each imports only those before it in `tests/layers.rs`. `collect` fills `raw/`
//! through `net`, `analyze` turns that into `tables/` by the rules of `judge`, and the layers after it read the tables.

mod analyze;
mod cli;
mod collect;
mod compare;
mod demo;
mod disclosure;
mod inspect;
mod judge;
mod model;
mod net;
mod parse;
mod process;
mod publication;
mod reader;
mod report;
mod review;
mod series;
mod site;
mod store;
mod tables;
mod text;

#[cfg(all(fuzzing, not(test)))]
#[path = "../tests/internal/fuzzing.rs"]
pub mod fuzzing;
#[cfg(test)]
#[path = "../tests/internal/mod.rs"]
mod internal;

pub use cli::main;
