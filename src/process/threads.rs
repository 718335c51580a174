//! Two pieces of work at once.

use anyhow::{Result, anyhow};

/// Runs `aside` on a thread of its own, and `here` on this one.
pub fn side_by_side<A: Send, H>(
    aside: impl FnOnce() -> Result<A> + Send,
    here: impl FnOnce() -> Result<H>,
) -> Result<(A, H)> {
    std::thread::scope(|scope| {
        let thread = scope.spawn(aside);
        let here = here();
        let aside = thread
            .join()
            .map_err(|_| anyhow!("a thread of mcp-census crashed"))?;
        Ok((aside?, here?))
    })
}
