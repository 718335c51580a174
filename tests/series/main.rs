//! A series of months as its researcher meets it, through the binary and against a server on loopback.
#![cfg(test)]

mod desk;
mod editions;
mod estimates;
mod fixes;
mod letters;
mod model;
mod promises;
mod runs;
mod server;
mod sheets;
mod status;
mod withholding;
