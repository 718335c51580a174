//! The review file, which is the ledger of a series: a line for each verdict, and for each letter that was drafted or
//! sent. Lines are only ever added.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::decision::Decision;
use crate::model::disclosure::FollowUp;
use crate::model::review::Review;
use crate::series::{Series, layout};
use crate::store::{self, files, versioned};
use crate::text::{decode, fingerprint, json, shorten};

const FORMAT_VERSION: u64 = 2;
/// What a reviewer writes for a key that the operator issues.
pub const OWN_SERVICE: &str = "own";
/// The `service` of a key that another service issues, where the reviewer does not say which.
pub const ANOTHER_SERVICE: &str = "other";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub format_version: u64,
    pub id: String,
    pub verdict: Review,
    pub service: Option<String>,
    pub reviewer: String,
    pub date: NaiveDate,
    pub note: Option<String>,
    /// What was judged, for whoever reads the file.
    pub about: Option<String>,
    #[serde(flatten)]
    pub follow_up: FollowUp,
    /// A line that has this is no verdict. It records a letter about the finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub letter: Option<Letter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Letter {
    /// The letter was drafted, and says that the server is not named up to and including this day.
    PromisedUntil(NaiveDate),
    SentOn(NaiveDate),
}

impl Verdict {
    pub fn new(id: &str, verdict: Review, reviewer: &str, date: NaiveDate) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            id: id.to_owned(),
            verdict,
            service: None,
            reviewer: reviewer.to_owned(),
            date,
            note: None,
            about: None,
            follow_up: FollowUp::default(),
            letter: None,
        }
    }

    pub fn of_letter(id: &str, letter: Letter, about: &str, date: NaiveDate) -> Self {
        Self {
            about: Some(shorten(about, 300)),
            letter: Some(letter),
            ..Self::new(id, Review::Unreviewed, "mcp-census notices", date)
        }
    }

    pub fn is_of_format_1(&self) -> bool {
        self.format_version == 1
    }

    pub fn is_by(&self, reviewer: &str) -> bool {
        self.reviewer.trim().to_lowercase() == reviewer.trim().to_lowercase()
    }
}

#[derive(Default)]
pub struct Verdicts {
    lines: Vec<Verdict>,
    /// Positions in `lines`.
    by_id: HashMap<String, Vec<usize>>,
    /// The whole file.
    text: String,
    /// The same without the lines about letters, which change no count.
    text_of_verdicts: String,
}

impl Verdicts {
    /// A file that does not exist holds no verdicts.
    pub fn read(path: &Path) -> Result<Self> {
        let mut verdicts = Self::default();
        if !path.exists() {
            return Ok(verdicts);
        }
        let text = decode::read_strictly(path)?;
        for (index, line) in text.split_inclusive('\n').enumerate() {
            if line.trim().is_empty() {
                verdicts.text_of_verdicts += line;
                continue;
            }
            let place = || format!("{}, line {}", path.display(), index + 1);
            versioned::check(&json::lenient(line), FORMAT_VERSION, &place())?;
            let verdict = serde_json::from_str(line);
            verdicts.push_line(
                verdict.with_context(|| format!("{} is no verdict", place()))?,
                line,
            );
        }
        verdicts.text = text;
        Ok(verdicts)
    }

    fn push_line(&mut self, verdict: Verdict, line: &str) {
        if verdict.letter.is_none() {
            self.text_of_verdicts += line;
        }
        self.push(verdict);
    }

    pub fn push(&mut self, verdict: Verdict) {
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

    /// The last verdict with this id.
    pub fn get(&self, id: &str) -> Option<&Verdict> {
        let mut lines = self
            .by_id
            .get(id)?
            .iter()
            .map(|position| &self.lines[*position]);
        lines.rfind(|line| line.letter.is_none())
    }

    /// What the lines with any of `ids`, which are all about one thing, amount to.
    pub fn decide(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Decision {
        let mut positions = Vec::<usize>::new();
        for id in ids {
            positions.extend(self.by_id.get(id.as_ref()).into_iter().flatten());
        }
        positions.sort();
        Decision::of(positions.iter().map(|position| &self.lines[*position]))
    }

    /// A hash of the verdicts, without the letters.
    pub fn hash(&self) -> String {
        fingerprint([&self.text_of_verdicts])
    }

    pub fn hash_with_letters(&self) -> String {
        fingerprint([&self.text])
    }

    pub fn size(&self) -> usize {
        self.text_of_verdicts.len()
    }

    /// Whether it begins with a file that had this size and hash.
    pub fn continues(&self, size: usize, hash: &str) -> bool {
        self.text_of_verdicts
            .get(..size)
            .is_some_and(|beginning| fingerprint([beginning]) == hash)
    }

    /// Adds the lines that `new_lines` makes of the file as it then is, all or none. Returns the file with them.
    pub fn append(
        path: &Path,
        new_lines: impl FnOnce(&Self) -> Result<Vec<Verdict>>,
    ) -> Result<Self> {
        let _turn = store::take_turn_at(path)?;
        let mut verdicts = Self::read(path)?;
        let new = new_lines(&verdicts)?;
        if new.is_empty() {
            return Ok(verdicts);
        }
        if !verdicts.text.is_empty() && !verdicts.text.ends_with('\n') {
            verdicts.text.push('\n');
            verdicts.text_of_verdicts.push('\n');
        }
        for verdict in new {
            let line = serde_json::to_string(&verdict)? + "\n";
            verdicts.text += &line;
            verdicts.push_line(verdict, &line);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        files::replace(&target, verdicts.text.as_bytes())?;
        Series::in_folder(&layout::series_of(path)).make_private();
        Ok(verdicts)
    }
}
