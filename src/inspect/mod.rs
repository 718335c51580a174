//! Answers for the terminal: a series' status, one server, the difference of two months, a recheck's changes, and a scan.

pub mod check;
pub mod diff;
pub mod recheck_summary;
pub mod scan;
pub mod show;
pub mod status;
