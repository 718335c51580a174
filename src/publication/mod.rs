//! The folder that is safe to make public: its format, its editions, and a server's profile in it.

pub mod capabilities;
mod edition;
pub mod format;
mod gate;
pub mod history;
mod live_keys;
mod metadata;
mod news;
pub mod outdated;
pub mod overview;
mod own_figures;
pub mod profile;
pub mod publish;
mod server_format;
pub mod servers;
mod stranded;
mod unversioned;
