//! Who is listed: pages of the registry or a saved dump, reduced to one listing for each name.

pub mod catalog;
pub mod dump;
mod entry;
pub mod package_registries;
