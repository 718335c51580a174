//! The threads for work that is done in parallel.

use std::sync::LazyLock;

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Each thread keeps its own caches for the rules' patterns, so more threads take more memory.
const MOST_THREADS: usize = 4;

/// One pool serves the whole process, since the pattern caches of a thread are not freed when it ends.
static THREADS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new()
        .num_threads(cores.min(MOST_THREADS))
        .build()
});

pub fn pool() -> Result<&'static ThreadPool> {
    Ok(THREADS.as_ref()?)
}
