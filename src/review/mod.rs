//! What passes between the researcher and other people: the sheet for reviewers, and the letters to operators.

pub mod notices;
pub mod sheet;
