//! An edition: one version of a census's publication.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Edition {
    pub number: usize,
    pub date: NaiveDate,
    /// The names of the figures that changed since the last edition. Their rows are left out, since a row may name a
    /// server that has since been withdrawn.
    pub changed: Vec<String>,
    pub correction: Option<String>,
    /// The correction in Korean.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction_ko: Option<String>,
}
