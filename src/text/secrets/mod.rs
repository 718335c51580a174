//! Secrets in URLs and text: found so that they are never sent, and blanked so that they are never published.

mod captures;
mod issued;
mod names;
mod prose;
mod recognise;
mod redaction;
#[cfg(test)]
mod tests;
mod url_keys;
mod url_parts;

pub use self::names::is_secret_name;
pub use self::recognise::{Secret, Sign, find};
pub use self::redaction::{Redactor, redact, redact_sparing, without_cut_keys};
pub use self::url_keys::{
    KeyPlace, has_a_generated_parameter, has_user_information, keys_in_url, url_holds_credential,
};
pub use self::url_parts::{secret_parameters, user_information_of};
