//! One time that a census was published.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Edition {
    pub number: usize,
    pub date: NaiveDate,
    /// The figures that differ from the edition before. The rows are left out, since one may name what was withdrawn.
    pub changed: Vec<String>,
    pub correction: Option<String>,
    /// The same in Korean.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction_ko: Option<String>,
}
