//! What the program does when no option asks it to be careful.
#![cfg(test)]

mod home;
mod opt_outs;
#[cfg(unix)]
mod privacy;
