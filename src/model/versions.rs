//! The versions of what the program produces. Raise one when the same input would give another result, which
//! `tests/internal/versions.rs` notices. What was made by an older version is made again when it is next used.

/// The reader of packages. Raising it downloads every package again.
pub const READER: u32 = 1;
/// The logic of the rules and checks, from `raw/` to the stored findings. The lists in `rules/` are hashed.
pub const ANALYSIS: u32 = 2;
/// How verdicts are applied, and what is counted, estimated and compared.
pub const TABULATION: u32 = 2;
/// What a publication shows and withholds, and how its pages are made.
pub const PUBLICATION: u32 = 2;
