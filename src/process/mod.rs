//! Services of the running process that every layer may use: progress notes, stopping, threads and freeing memory.

pub mod memory;
pub mod progress;
pub mod stop;
pub mod threads;
