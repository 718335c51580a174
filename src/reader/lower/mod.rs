//! From each parser's tree to ours.

mod blocks;
mod javascript;
mod json;
mod python;

use super::syntax::Block;

/// A file that does not parse gives what could be read of it.
pub fn module(path: &str, text: &str) -> Block {
    match path.rsplit('.').next() {
        Some("py") => python::module(text),
        Some("json") => json::module(text),
        _ => javascript::module(path, text),
    }
}
