//! The review file of a series. It has a line for each verdict, and for each letter that was drafted or sent. Lines are
//! only ever added.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::decision::Decision;
use super::verdict::{FORMAT_VERSION, Verdict};
use crate::series::{Series, layout};
use crate::store::{self, files, versioned};
use crate::text::{decode, fingerprint, json};

#[derive(Default)]
pub struct Verdicts {
    pub path: PathBuf,
    lines: Vec<Verdict>,
    /// The positions in `lines` of each id's lines.
    by_id: HashMap<String, Vec<usize>>,
    /// The whole file.
    text: String,
    /// The file without the lines about letters, which change no count.
    text_of_verdicts: String,
}

impl Verdicts {
    /// A file that does not exist holds no verdicts.
    pub fn read(path: &Path) -> Result<Self> {
        let mut verdicts = Self {
            path: path.to_owned(),
            ..Self::default()
        };
        verdicts.read_new_lines()?;
        Ok(verdicts)
    }

    /// Reads what has been added to the file since it was last read.
    pub fn read_new_lines(&mut self) -> Result<()> {
        let path = self.path.clone();
        let text = if path.exists() {
            decode::read_strictly(&path)?
        } else {
            String::new()
        };
        ensure!(
            text.starts_with(&self.text),
            "{} was edited while this command ran; run it again",
            path.display()
        );
        let first = self.text.lines().count();
        for (index, line) in (first..).zip(text[self.text.len()..].split_inclusive('\n')) {
            if line.trim().is_empty() {
                self.text_of_verdicts += line;
                continue;
            }
            let place = || format!("{}, line {}", path.display(), index + 1);
            versioned::check(&json::lenient(line), FORMAT_VERSION, &place())?;
            let verdict = serde_json::from_str(line);
            self.push_line(
                verdict.with_context(|| format!("{} is no verdict", place()))?,
                line,
            );
        }
        self.text = text;
        Ok(())
    }

    fn push_line(&mut self, verdict: Verdict, line: &str) {
        if verdict.letter.is_none() {
            self.text_of_verdicts += line;
        }
        self.push(verdict);
    }

    pub fn push(&mut self, mut verdict: Verdict) {
        verdict.position = self.lines.len();
        let positions = self.by_id.entry(verdict.id.clone()).or_default();
        positions.push(self.lines.len());
        self.lines.push(verdict);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn lines(&self) -> &[Verdict] {
        &self.lines
    }

    /// Lets a migration complete a line, and file it under further ids. The file stays as it is.
    pub fn amend<'i>(
        &mut self,
        position: usize,
        ids: impl Iterator<Item = &'i String>,
        change: impl FnOnce(&mut Verdict),
    ) {
        self.lines.get_mut(position).map(change);
        for id in ids {
            self.by_id.entry(id.clone()).or_default().push(position);
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// The decision that the lines with any of `ids` amount to. The ids must all be about one question.
    pub fn decide(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Decision {
        let mut positions = Vec::<usize>::new();
        for id in ids {
            positions.extend(self.by_id.get(id.as_ref()).into_iter().flatten());
        }
        positions.sort();
        positions.dedup();
        Decision::of(positions.iter().map(|position| &self.lines[*position]))
    }

    /// A hash of the verdicts, without the letters.
    pub fn hash(&self) -> String {
        fingerprint([&self.text_of_verdicts])
    }

    pub fn size(&self) -> usize {
        self.text_of_verdicts.len()
    }

    /// Whether the verdicts begin with an earlier state that had this `size` and `hash`, so that lines were only added.
    pub fn continues(&self, size: usize, hash: &str) -> bool {
        self.text_of_verdicts
            .get(..size)
            .is_some_and(|beginning| fingerprint([beginning]) == hash)
    }

    /// Locks the file, reads what others have added, and appends the lines that `new_lines` returns, all or none.
    pub fn append(&mut self, new_lines: impl FnOnce(&Self) -> Result<Vec<Verdict>>) -> Result<()> {
        let _turn = store::take_turn_at(&self.path)?;
        self.read_new_lines()?;
        let new = new_lines(self)?;
        if new.is_empty() {
            return Ok(());
        }
        let mut text = self.text.clone();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for verdict in new {
            text += &(serde_json::to_string(&verdict)? + "\n");
        }
        let target = self
            .path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone());
        files::replace(&target, text.as_bytes())?;
        Series::in_folder(&layout::series_of(&self.path)).make_private();
        self.read_new_lines()
    }
}
