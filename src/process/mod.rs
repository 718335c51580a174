//! What every layer may ask of the running process: a note on standard error, a stop, or less memory.

pub mod memory;
pub mod progress;
pub mod stop;
