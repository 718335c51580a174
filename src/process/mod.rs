//! What every layer may ask of the running process: a note on standard error, a stop, or a second thread.

pub mod progress;
pub mod stop;
pub mod threads;
