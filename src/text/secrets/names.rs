//! The names under which a credential is passed.

use crate::text::{pattern, words};

const SECRET_ENDINGS: [&str; 14] = [
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "passphrase",
    "credential",
    "credentials",
    "jwt",
    "signature",
    "authorization",
    "bearer",
    "secretkey",
];
const SECRET_WORDS: [&str; 6] = ["key", "auth", "sig", "pass", "pat", "accesskey"];

/// Whether a query parameter or a placeholder of this name holds a credential.
///
/// This is deliberately broad, and no rule file can change it: a wrong yes costs one probe, while a wrong no would use
/// somebody's key.
pub fn is_secret_name(name: &str) -> bool {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    let words = words::of_name(&name);
    let Some(last) = words
        .iter()
        .rfind(|word| !word.starts_with(|first: char| first.is_numeric()))
    else {
        return false;
    };
    SECRET_WORDS.contains(&last.as_str())
        || SECRET_ENDINGS.iter().any(|ending| last.ends_with(ending))
}

/// Like [`is_secret_name`], but `code` counts too: Azure Functions takes its key in that query parameter. As a header
/// or a word, `code` means nothing secret.
pub fn is_secret_parameter(name: &str) -> bool {
    let is_a_code = pattern!(r"(?i-u)^((access|auth|secret)[_-]?)?code$").is_match(name);
    is_a_code || is_secret_name(name)
}
