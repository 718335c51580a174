//! A series of months as its researcher meets it, through the binary and against a server on loopback.
#![cfg(test)]

mod capabilities;
#[path = "../common/mod.rs"]
mod common;
mod desk;
mod destinations;
mod editions;
mod estimates;
mod fixes;
mod letters;
mod listings;
mod model;
mod previews;
mod promises;
mod rejections;
mod runs;
mod scanning;
mod server;
mod sheets;
mod status;
mod stored;
mod templates;
mod withholding;
