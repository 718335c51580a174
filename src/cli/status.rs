//! The command `status`, which says what is due next in a series.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::{AsOf, Format};
use super::{json_line, print};
use crate::inspect::status;
use crate::series::{Series, layout};

/// Show the months, what is due next for the sample and for each operator, and the publications that are out of date
#[derive(Args)]
#[command(
    after_help = "Examples:\n  mcp-census status\n  mcp-census status census --format json --as-of 2027-02-01"
)]
pub struct Status {
    /// The folder that holds the months
    #[arg(default_value = layout::WHOLE)]
    series: PathBuf,
    /// `json` prints one case a line, closed ones too
    #[arg(long, env = "MCP_CENSUS_FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    as_of: AsOf,
    /// The file of reviewers' verdicts [default: the one that the months were last analyzed with]
    #[arg(long, env = "MCP_CENSUS_REVIEWS", value_name = "FILE")]
    reviews: Option<PathBuf>,
}

impl Status {
    pub fn run(self) -> Result<()> {
        let folder = if layout::is_a_census(&self.series) {
            layout::series_of(&self.series)
        } else {
            self.series
        };
        let status = status::Status::read(
            Series::open(&folder)?,
            self.reviews.as_deref(),
            self.as_of.day(),
        )?;
        match self.format {
            Format::Text => print(status.lines()),
            Format::Json => print(
                status
                    .cases
                    .iter()
                    .map(json_line)
                    .collect::<Result<Vec<_>>>()?,
            ),
        }
    }
}
