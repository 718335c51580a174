//! Tests that need the crate's private items. `src/lib.rs` compiles them in, for `cargo test` only.

mod dictionary;
pub mod fixture;
mod fuzzing;
pub mod pipeline;
mod rig;
mod samples;
pub mod support;
mod versions;
