//! Converts what earlier releases stored into today's form, once, when it is opened. No other layer knows old formats.

mod format_1_ids;
mod format_1_redaction;
pub mod reviews;
pub mod tables;
