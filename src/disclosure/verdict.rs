//! One line of the review file: a verdict, or the record of a letter.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::model::disclosure::FollowUp;
use crate::model::review::Review;
use crate::text::shorten;

pub(super) const FORMAT_VERSION: u64 = 3;

/// What a reviewer writes for a key that the operator issues.
pub const OWN_SERVICE: &str = "own";

/// What a reviewer writes for a field that is no credential at all.
pub const NO_CREDENTIAL: &str = "none";

/// The `service` of a key that another service issues, where the reviewer does not say which.
pub const ANOTHER_SERVICE: &str = "other";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub format_version: u64,
    pub id: String,
    pub verdict: Review,
    pub service: Option<String>,
    /// Whether it answers both "is it a credential?" and "whose key is it?". Verdicts of older sheets did not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answers_both: bool,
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
    /// Its place in the file, from 0.
    #[serde(skip)]
    pub position: usize,
    /// Whether it takes the place of every reviewer's earlier verdict, and not only of its own reviewer's.
    #[serde(skip)]
    pub overrules: bool,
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
            answers_both: false,
            reviewer: reviewer.to_owned(),
            date,
            note: None,
            about: None,
            follow_up: FollowUp::default(),
            letter: None,
            position: 0,
            overrules: false,
        }
    }

    pub fn of_letter(
        id: &str,
        letter: Letter,
        operator: &str,
        about: &str,
        date: NaiveDate,
    ) -> Self {
        Self {
            about: Some(shorten(about, 300)),
            letter: Some(letter),
            follow_up: FollowUp {
                operators: Some([operator.to_owned()].into()),
                ..FollowUp::default()
            },
            ..Self::new(id, Review::Unreviewed, "mcp-census notices", date)
        }
    }

    pub fn is_by(&self, reviewer: &str) -> bool {
        self.reviewer.trim().to_lowercase() == reviewer.trim().to_lowercase()
    }
}
