//! A monthly census of the MCP ecosystem. This crate is the `mcp-census` command; see the README.
//!
//! The modules are layers, and each imports only those before it in `tests/layers.rs`. `collect` fills `raw/`
//! through `net`, `analyze` finds what is in that by the rules of `judge`, `tabulate` applies the verdicts, and the
//! layers after them read the tables.

mod analyze;
mod cli;
mod collect;
mod compare;
mod demo;
mod disclosure;
mod inspect;
mod judge;
mod migrate;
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
mod tabulate;
mod text;
mod update;

#[cfg(all(fuzzing, not(test)))]
#[path = "../tests/internal/fuzzing.rs"]
pub mod fuzzing;
#[cfg(test)]
#[path = "../tests/internal/mod.rs"]
mod internal;

pub use cli::main;
