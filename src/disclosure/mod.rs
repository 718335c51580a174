//! A finding's life: the verdicts on it, and its notice, hold and fix.
//!
//! `verdicts` is the review file. Only `judged` applies it to a run's stored findings, and `cases` follows the
//! resulting accusations through a series. Nothing here reads `raw/`.

pub mod accusations;
pub mod case;
pub mod cases;
pub mod decision;
mod fixes;
mod following;
pub mod judged;
pub mod letters;
pub mod listed;
pub mod marks;
mod rewordings;
mod rows;
pub mod verdict;
pub mod verdicts;
pub mod whose_key;
