//! Probing one endpoint, and scheduling many. What came back is recorded here and judged in `judge`.

mod conversation;
pub mod crawl;
mod message;
pub mod oauth;
mod reach;
mod schedule;

pub use self::conversation::Prober;
pub use self::schedule::{Queue, Scheduler};

/// A URL as it is listed.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub url: String,
    pub declared_sse: bool,
}
