//! Every limit on the time, memory and requests that a stranger's server or package can cost us.

use std::time::Duration;

pub const REDIRECTS: usize = 5;
/// Decoded bytes of one reply.
pub const REPLY_BYTES: usize = 16 << 20;
/// What is kept of an error reply, or of one that is neither JSON nor an event stream.
pub const BRIEF_BYTES: usize = 64 << 10;
/// What is kept of a reply that was too large or never ended.
pub const REMNANT_BYTES: usize = 64 << 10;
pub const METADATA_BYTES: usize = 128 << 10;
pub const HEADER_BYTES: usize = 32 << 10;
pub const LIST_PAGES: usize = 100;
pub const LIST_BYTES: usize = 64 << 20;
pub const LIST_ITEMS: usize = 50_000;
/// One endpoint may take this many times `--timeout` in all, not counting our own waits.
pub const TIMEOUTS_AN_ENDPOINT: u32 = 12;

pub const REPEATS: u32 = 2;
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(5 * 60);
pub const LONGEST_TOTAL_PAUSE: Duration = Duration::from_secs(15 * 60);
/// When this many URLs of a site refuse with no success between, the whole site is paused.
pub const REFUSING_URLS_THAT_PAUSE: usize = 3;
pub const ERRORS_THAT_SLOW: u32 = 20;
/// The shortest timeout for the registry and the services. A registry page has been seen to take 25 s.
pub const SERVICE_TIMEOUT: Duration = Duration::from_secs(60);
/// GitHub's quotas reset every hour.
pub const LONGEST_QUOTA_WAIT: Duration = Duration::from_secs(61 * 60);
/// The tenants of one platform share this many times `--rate`.
pub const PLATFORM_FACTOR: f64 = 10.0;
pub const OUTAGE_PATIENCE: Duration = Duration::from_secs(10 * 60);

/// A package's archive, packed.
pub const ARCHIVE_BYTES: usize = 25 << 20;
/// This is enough time for the largest archive at 1 Mbit/s.
pub const ARCHIVE_TIMEOUT: Duration = Duration::from_secs(4 * 60);
pub const UNPACKED_BYTES: u64 = 256 << 20;
pub const ARCHIVE_ENTRIES: usize = 100_000;
pub const SOURCE_FILE_BYTES: u64 = 16 << 20;
/// The source files of one package, which are held in memory together.
pub const SOURCE_BYTES: u64 = 128 << 20;
/// The most bytes of a package's tests and examples that are kept, beside its source.
pub const TEST_BYTES: u64 = 32 << 20;
/// The memory of the process that reads one package.
pub const READER_MEMORY_BYTES: u64 = 360 << 20;
pub const READER_DEADLINE: Duration = Duration::from_secs(60);
