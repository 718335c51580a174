//! A finding's life: the verdicts on it, its notice, hold and fix, and what may be shown of it.
//!
//! `verdicts` is the ledger, and `cases` follows each accusation through a series. `clearance` and `history` alone
//! decide what a publication names.

pub mod case;
pub mod cases;
pub mod clearance;
pub mod decision;
pub mod digest;
mod fixes;
pub mod former_verdicts;
pub mod history;
pub mod letters;
mod marks;
pub mod review_queue;
pub mod rows;
pub mod verdicts;
