//! Who is listed: the registry's API or a saved dump, reduced to one listing for each name.

pub mod api;
mod catalog;
pub mod dump;
mod listing;

use serde::{Deserialize, Serialize};

pub use self::catalog::Catalog;
pub use self::listing::{Listing, Package, Remote};

/// One record of `raw/registry`. Pages chain by their cursors, so a missing one cannot go unnoticed.
#[derive(Serialize, Deserialize)]
pub struct Page {
    pub cursor: Option<String>,
    pub next: Option<String>,
    pub body: String,
}
