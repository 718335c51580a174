//! The process's memory.

/// Returns freed memory to the system. The allocator would keep it for a while, and the next phase's would come on top.
pub fn give_back() {
    mimalloc::collect(true);
}
