//! Reads the tools that a package declares from its source, without running any of it.
//!
//! Each language is lowered to one small `syntax`. `search` walks that, and asks each of the `forms` whether a node
//! declares a tool; `evaluate` follows constants, imports and helpers for them. What is not understood is unknown.

pub mod archive;
mod checkout;
mod evaluate;
mod forms;
mod found;
mod lines;
mod lower;
pub mod mentions;
mod methods;
mod modules;
mod other_languages;
mod schema;
mod search;
pub mod sources;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use self::search::Search;
use self::sources::Sources;
use crate::model::package::{Contents, Gap};

const MOST_GAPS: usize = 100;

/// The parsers recurse as deep as the source is nested, and can overflow the stack. So read an untrusted package
/// through `collect::packages::reader`, which calls this in a child process.
pub fn read(sources: &Sources) -> Contents {
    let mut contents = Search::through(sources).into_contents();
    contents.install_scripts = mentions::install_scripts(sources);
    contents.variables = mentions::variables(sources);
    contents.declared_variables = mentions::declared_variables(sources, &contents.variables);
    contents.addresses = mentions::addresses(sources);
    let most_found = contents.variables.len().max(contents.addresses.len());
    contents
        .gaps
        .extend((most_found == mentions::MOST_MENTIONS).then_some(Gap::Mentions));
    contents.gaps.extend(
        sources
            .too_large
            .iter()
            .map(|file| Gap::Size { file: file.clone() }),
    );
    let other_language = other_languages::gap(sources, &contents.tools);
    contents.gaps.extend(other_language);
    contents.gaps.sort();
    contents.gaps.truncate(MOST_GAPS);
    contents
}
