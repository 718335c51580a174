//! What the program does when no option asks it to be careful.
#![cfg(test)]

#[path = "../common/mod.rs"]
mod common;
mod home;
mod opt_outs;
mod own_figures;
#[cfg(unix)]
mod privacy;
