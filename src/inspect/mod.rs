//! The answers of the commands that look things up: `status`, `show`, `diff`, `check`, `scan` and `recheck`.

pub mod check;
pub mod diff;
pub mod recheck_summary;
pub mod scan;
pub mod show;
pub mod status;
