//! Tool arguments that ask for a secret: whether a field does, whose secret it is, and whether a safer way is offered.

pub mod alternative;
mod classify;
mod clues;
mod doubtful_name;
mod name;
pub mod owner;
pub mod prose;
mod source;
mod sure_name;
#[cfg(test)]
mod tests;
pub mod tool_text;

pub use self::classify::classify;
pub use self::clues::Clues;
use crate::model::credential::{CredentialKind, LookAlike, Rule};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldClass {
    Credential(CredentialKind, Rule),
    LookAlike(LookAlike),
    Unrelated,
}

/// Matches a top-level field by its name alone, as Cremit's census of October 2026 did, as far as it is described.
pub fn matches_by_name_alone(field: &super::schema::Field) -> bool {
    field
        .pointer
        .strip_prefix("/properties/")
        .is_some_and(|rest| !rest.contains('/'))
        && crate::text::pattern!(r"(?i-u)api_?key|token$|password|secret").is_match(field.name)
}
