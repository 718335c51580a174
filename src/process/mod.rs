//! What every layer may ask of the running process: a note on standard error, a stop, threads, or less memory.

pub mod memory;
pub mod progress;
pub mod stop;
pub mod threads;
