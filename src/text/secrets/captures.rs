//! Matching a pattern that nearly no text matches.

use regex::{Captures, Regex};

/// Like `Regex::captures_iter`, which allocates room for the groups even if nothing matches.
pub fn rare_captures<'t>(pattern: &Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let all = pattern.is_match(text).then(|| pattern.captures_iter(text));
    all.into_iter().flatten()
}
