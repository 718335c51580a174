//! The options that several commands share, and the settings that they stand for.

pub mod judging;
pub mod network;
pub mod probe;
pub mod scope;
pub mod services;
pub mod wording;

use chrono::NaiveDate;
use clap::{Args, ValueEnum};

use super::values;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct AsOf {
    /// The day by which holds, notices and fixes are judged [default: today]
    #[arg(long, env = "MCP_CENSUS_AS_OF", value_name = "YYYY-MM-DD", value_parser = values::day)]
    as_of: Option<NaiveDate>,
}

impl AsOf {
    pub fn day(&self) -> NaiveDate {
        self.as_of.unwrap_or_else(super::today)
    }
}
