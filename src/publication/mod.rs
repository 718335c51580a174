//! The folder that is safe to make public: its format, its editions, and a server's profile in it.

mod edition;
pub mod format;
mod live_keys;
mod news;
pub mod overview;
mod paperwork;
pub mod profile;
pub mod publish;
mod servers;
mod tables;
mod unversioned;
pub mod upkeep;
