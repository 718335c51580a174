//! Keeps the files of an earlier build that would come out the same, without making them again.
//!
//! A seal is a hash of some files, of all that they were made from, and of the program that made them.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use crate::store::destination::Draft;
use crate::store::files;
use crate::text::fingerprint;

const FILE: &str = ".mcp-census-seals";

pub struct Seals<'d> {
    draft: &'d Draft,
    program: String,
    earlier: HashSet<String>,
    now: Mutex<BTreeSet<String>>,
}

impl<'d> Seals<'d> {
    pub fn read(draft: &'d Draft) -> Result<Self> {
        // Two builds of one version may write other bytes, so the program is known by its file.
        let program = std::env::current_exe()
            .and_then(fs::metadata)
            .and_then(|it| Ok((it.len(), it.modified()?)));
        let listed = draft
            .earlier(FILE)
            .and_then(|file| std::io::read_to_string(file).ok());
        Ok(Self {
            draft,
            program: format!(
                "{:?}",
                program.context("cannot find the program's own file")?
            ),
            earlier: listed
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect(),
            now: Mutex::default(),
        })
    }

    /// Keeps `paths` if they are unedited and were made of these `sources`. Else `write` makes them, and returns the
    /// SHA-256 of each.
    pub fn keep_or_write(
        &self,
        paths: &[String],
        sources: &str,
        write: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<()> {
        let seal_of = |hashes: Vec<String>| {
            let parts = [&self.program].into_iter().chain(paths).chain(&hashes);
            fingerprint(parts.map(String::as_str).chain([sources]))
        };
        let hash_of = |path: &String| files::sha256_of(self.draft.earlier(path)?).ok();
        let standing = paths
            .iter()
            .map(hash_of)
            .collect::<Option<_>>()
            .map(seal_of);
        let seal = match standing.filter(|seal| self.earlier.contains(seal)) {
            Some(seal) => {
                paths.iter().for_each(|path| self.draft.keep(path));
                seal
            }
            None => seal_of(write()?),
        };
        self.now.lock().insert(seal);
        Ok(())
    }

    pub fn write(self) -> Result<()> {
        let lines = Vec::from_iter(self.now.into_inner()).join("\n");
        self.draft.write(FILE, lines.as_bytes())
    }
}
