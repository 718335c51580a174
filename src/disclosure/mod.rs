//! A finding's life: the verdicts on it, its notice, hold and fix, and what may be shown of it.

pub mod decision;
pub mod fixes;
pub mod former_verdicts;
pub mod review_queue;
pub mod rows;
pub mod verdicts;
pub mod withheld;
