//! What the program does when no option asks it to be careful.
#![cfg(test)]

mod home;
#[cfg(unix)]
mod privacy;
