//! The options for probing endpoints.

use clap::Args;
use clap::builder::FalseyValueParser;

use crate::cli::values;
use crate::collect::Probing;
use crate::judge::outcome::Outcome;
use crate::process::progress;

/// An endpoint can hold a stream, a connection, its issuer's connection and a name lookup at once.
const DESCRIPTORS_AN_ENDPOINT: u64 = 4;

const DESCRIPTORS_RESERVED: u64 = 96;

#[derive(Args, Clone)]
#[command(next_help_heading = "Probing")]
pub struct Probe {
    /// Endpoints to probe at once; fewer if the limit on open files is low
    #[arg(long, env = "MCP_CENSUS_CONCURRENCY", value_name = "N", default_value = "192", value_parser = values::count)]
    concurrency: usize,
    /// Probe again the endpoints with these outcomes, such as timeout,rate_limited
    #[arg(
        long,
        env = "MCP_CENSUS_RETRY",
        value_name = "OUTCOME,...",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    retry: Vec<Outcome>,
    /// Also ask whether a server speaks the stateless 2026 revision
    #[arg(long, env = "MCP_CENSUS_DETECT_DUAL", value_parser = FalseyValueParser::new())]
    detect_dual: bool,
}

impl Probe {
    pub fn probing(self) -> Probing {
        let descriptors = rlimit::increase_nofile_limit(1 << 16).unwrap_or(1024);
        let affordable = (descriptors.saturating_sub(DESCRIPTORS_RESERVED)
            / DESCRIPTORS_AN_ENDPOINT)
            .max(1) as usize;
        if affordable < self.concurrency {
            progress::note(format!(
                "Only {descriptors} files may be open, so {affordable} endpoints are probed at once."
            ));
        }
        Probing {
            concurrency: self.concurrency.min(affordable),
            detect_dual: self.detect_dual,
            retry: Outcome::any_of(&self.retry),
        }
    }
}
