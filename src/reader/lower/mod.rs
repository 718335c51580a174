//! Lowers the tree of each language's parser to our own small `syntax`.

mod blocks;
mod javascript;
mod json;
mod python;

use super::sources::Language;
use super::syntax::Block;

/// A file that does not parse gives what could be read of it.
pub fn module(path: &str, language: Language, text: &str) -> Block {
    match language {
        Language::Python => python::module(text),
        Language::Json => json::module(text),
        Language::Script => javascript::module(path, text),
    }
}
