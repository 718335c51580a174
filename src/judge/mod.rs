//! Judging what was collected. Everything here is a pure function of its input and the rule files.

pub mod auth;
pub mod brands;
pub mod capability;
pub mod checks;
pub mod credential;
pub mod declared;
pub mod lists;
pub mod oauth;
pub mod observation;
pub mod outcome;
pub mod ownership;
pub mod review_ids;
pub mod rules;
pub mod schema;
pub mod server;
pub mod text;
pub mod tool;
