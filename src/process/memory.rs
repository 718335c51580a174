//! Returns the process's freed memory to the system.

/// Call this between phases. The allocator keeps freed memory for a while, and the next phase's use would add to it.
pub fn give_back() {
    mimalloc::collect(true);
}
