//! What earlier releases stored, brought into today's form once, where it is opened. No other layer knows these formats.

mod format_1_ids;
mod format_1_redaction;
pub mod reviews;
pub mod tables;
