//! The dates of the invented ecosystem.

use chrono::{TimeDelta, Utc};

pub fn days_ago(days: i64) -> String {
    (Utc::now() - TimeDelta::days(days)).to_rfc3339()
}

pub const LONG_AGO: i64 = 2000;
