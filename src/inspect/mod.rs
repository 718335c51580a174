//! Answers for the terminal: one server, the difference of two months, a recheck's changes, and a scan.

pub mod diff;
pub mod recheck_summary;
pub mod scan;
pub mod show;
