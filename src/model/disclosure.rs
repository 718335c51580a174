//! The states of an accusation on its way to the public: review, notice, hold, naming and fix.

use std::collections::BTreeSet;

use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};

use super::label::label;

label! {
    pub enum State {
        /// The rules raised it. It is counted, and not named.
        Unreviewed,
        /// A reviewer wrote `reject`. It is in no publication.
        Rejected,
        /// A reviewer wrote `unsure`. It is counted, and not named.
        Unsure,
        /// Confirmed, but not named: its hold has not ended, or the publication requires a notice that it has not had.
        Held,
        /// Confirmed, and not held.
        Named,
        /// Confirmed, then gone from every place that had it in a recheck or a later census. A hold still applies.
        Fixed,
    }
}

/// What a reviewer notes beside a verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FollowUp {
    pub notified_on: Option<NaiveDate>,
    /// The operators who were told on `notified_on`. A line that records a letter names the letter's operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operators: Option<BTreeSet<String>>,
    /// The last day on which the server may not be named.
    pub hold_until: Option<NaiveDate>,
    /// What the operator answered, for publication.
    pub reply: Option<String>,
    /// Quote this case in the article.
    pub feature: bool,
}

/// The days of notice that a publication requires, and a letter promises, unless the researcher chose otherwise.
pub const DEFAULT_NOTICE_DAYS: u16 = 30;

/// When a confirmed finding may be named.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamingPolicy {
    pub as_of: NaiveDate,
    /// The days that must have passed since its operator was notified.
    pub require_notice: Option<u16>,
}

impl NamingPolicy {
    pub fn on(as_of: NaiveDate) -> Self {
        Self {
            as_of,
            require_notice: None,
        }
    }

    /// The first day on which the finding may be named. `None` while a required notice has not been given.
    pub fn first_day(
        &self,
        notified_on: Option<NaiveDate>,
        hold_until: Option<NaiveDate>,
    ) -> Option<NaiveDate> {
        let after_hold = hold_until.map_or(Some(NaiveDate::MIN), |day| day.succ_opt())?;
        let Some(days) = self.require_notice else {
            return Some(after_hold);
        };
        let after_notice = notified_on?.checked_add_days(Days::new(days.into()))?;
        Some(after_hold.max(after_notice))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(day: u32) -> NaiveDate {
        NaiveDate::from_ymd_opt(2027, 1, day).unwrap()
    }

    #[test]
    fn a_hold_lasts_through_its_day() {
        assert_eq!(
            NamingPolicy::on(day(10)).first_day(None, Some(day(10))),
            Some(day(11))
        );
    }

    #[test]
    fn a_required_notice_must_be_that_old() {
        let policy = NamingPolicy {
            as_of: day(15),
            require_notice: Some(14),
        };
        assert_eq!(policy.first_day(None, None), None);
        assert_eq!(policy.first_day(Some(day(2)), None), Some(day(16)));
        assert_eq!(policy.first_day(Some(day(1)), None), Some(day(15)));
        assert_eq!(policy.first_day(Some(day(1)), Some(day(20))), Some(day(21)));
    }
}
