//! One server as it was last seen, for the terminal.

pub mod changes;
pub mod latest;
mod lookup;
pub mod text;
