//! What several verdicts on one thing amount to.

use chrono::NaiveDate;

use super::verdicts::{ANOTHER_SERVICE, Letter, OWN_SERVICE, Verdict};
use crate::model::disclosure::FollowUp;
use crate::model::review::Review;

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// The last verdict of each reviewer, the latest last.
    pub standing: Vec<Verdict>,
    /// The latest day that a letter promised. No verdict takes it back.
    pub promised_until: Option<NaiveDate>,
    /// When the first letter was sent.
    pub sent_on: Option<NaiveDate>,
}

impl Decision {
    /// `lines` are in the order of the file.
    pub fn of<'v>(lines: impl Iterator<Item = &'v Verdict>) -> Self {
        let mut decision = Self::default();
        for line in lines {
            match line.letter {
                Some(Letter::PromisedUntil(day)) => {
                    decision.promised_until = decision.promised_until.max(Some(day))
                }
                Some(Letter::SentOn(day)) => decision.sent_on = decision.sent_on.or(Some(day)),
                None => decision.add(line),
            }
        }
        decision
    }

    fn add(&mut self, line: &Verdict) {
        // In format 1 the later line won, whoever wrote it.
        self.standing
            .retain(|earlier| !line.is_of_format_1() && !earlier.is_by(&line.reviewer));
        if line.verdict != Review::Unreviewed {
            self.standing.push(line.clone());
        }
    }

    /// One reviewer says yes and another no, or they confirm different issuers.
    pub fn is_disputed(&self) -> bool {
        let Some(latest) = self.latest() else {
            return false;
        };
        let names_another_issuer = |other: &Verdict| {
            other.verdict == Review::Confirmed
                && other.service.is_some()
                && other.service.as_deref() != self.latest_service()
        };
        self.standing
            .iter()
            .any(|other| other.verdict != latest.verdict || names_another_issuer(other))
    }

    pub fn latest(&self) -> Option<&Verdict> {
        self.standing.last()
    }

    pub fn review(&self) -> Review {
        match self.latest() {
            Some(latest) if !self.is_disputed() => latest.verdict,
            _ => Review::Unreviewed,
        }
    }

    /// The issuer that the reviewers agree on.
    pub fn service(&self) -> Option<&str> {
        self.latest_service().filter(|_| !self.is_disputed())
    }

    /// The same, unless it only says whether the operator issues the key.
    pub fn issuer(&self) -> Option<&str> {
        self.service()
            .filter(|service| ![OWN_SERVICE, ANOTHER_SERVICE].contains(service))
    }

    fn latest_service(&self) -> Option<&str> {
        self.standing
            .iter()
            .rev()
            .find_map(|verdict| verdict.service.as_deref())
    }

    /// What the reviewers noted, together with what the letters did.
    pub fn follow_up(&self) -> FollowUp {
        let noted = self.noted();
        FollowUp {
            notified_on: noted.notified_on.or(self.sent_on),
            hold_until: noted.hold_until.max(self.promised_until),
            ..noted
        }
    }

    /// What the reviewers noted. Each line repeats what it does not change, so the latest has it all.
    pub fn noted(&self) -> FollowUp {
        self.latest()
            .map(|latest| latest.follow_up.clone())
            .unwrap_or_default()
    }

    /// "Ann: confirmed (github); Bo: rejected".
    pub fn summary(&self) -> String {
        let describe = |verdict: &Verdict| {
            let service = verdict.service.as_ref().map(|name| format!(" ({name})"));
            let service = service.unwrap_or_default();
            format!("{}: {}{service}", verdict.reviewer, verdict.verdict)
        };
        Vec::from_iter(self.standing.iter().map(describe)).join("; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::review::Review::{Confirmed, Rejected, Unreviewed};

    fn review_of(format_version: u64, lines: &[(&str, Review)]) -> Review {
        let line = |(reviewer, review): &(&str, Review)| Verdict {
            format_version,
            ..Verdict::new("id", *review, reviewer, Default::default())
        };
        Decision::of(Vec::from_iter(lines.iter().map(line)).iter()).review()
    }

    #[test]
    fn opposite_verdicts_stand_until_one_is_changed() {
        let lines = [("one", Confirmed), ("two", Rejected), ("One ", Rejected)];
        assert_eq!(review_of(2, &lines[..2]), Unreviewed);
        assert_eq!(review_of(2, &lines), Rejected);
    }

    #[test]
    fn in_format_1_the_later_line_wins() {
        assert_eq!(
            review_of(1, &[("one", Rejected), ("two", Confirmed)]),
            Confirmed
        );
    }
}
