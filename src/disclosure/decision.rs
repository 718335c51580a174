//! What several verdicts on one thing amount to.

use chrono::NaiveDate;

use super::verdict::{ANOTHER_SERVICE, Letter, OWN_SERVICE, Verdict};
use crate::model::disclosure::FollowUp;
use crate::model::review::Review;

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// The last verdict of each reviewer, the latest last.
    pub standing: Vec<Verdict>,
    /// The lines about letters.
    letters: Vec<Verdict>,
}

fn counts_for(line: &Verdict, operator: Option<&str>) -> bool {
    let told = line.follow_up.operators.as_ref();
    operator.is_none_or(|operator| told.is_some_and(|told| told.contains(operator)))
}

impl Decision {
    /// `lines` are in the order of the file.
    pub fn of<'v>(lines: impl Iterator<Item = &'v Verdict>) -> Self {
        let mut decision = Self::default();
        for line in lines {
            if line.letter.is_some() {
                decision.letters.push(line.clone());
            } else {
                decision.add(line.clone());
            }
        }
        decision
    }

    fn add(&mut self, mut line: Verdict) {
        // A line that repeats a verdict, to note a date or a reply, keeps that verdict's position and is no newer.
        if let Some(same) = self.standing.iter().find(|it| it.verdict == line.verdict) {
            line.position = same.position;
        }
        self.standing
            .retain(|earlier| !line.overrules && !earlier.is_by(&line.reviewer));
        if line.verdict != Review::Unreviewed {
            self.standing.push(line);
        }
    }

    /// The latest day until which a letter to `operator` promised not to name the server. With `None`, any operator's
    /// letter counts. No verdict takes a promise back.
    pub fn promised_until(&self, operator: Option<&str>) -> Option<NaiveDate> {
        let promise = |line: &Verdict| match line.letter? {
            // A promise whose addressee is unknown holds for every operator.
            Letter::PromisedUntil(day)
                if line.follow_up.operators.is_none() || counts_for(line, operator) =>
            {
                Some(day)
            }
            Letter::PromisedUntil(_) | Letter::SentOn(_) => None,
        };
        self.letters.iter().filter_map(promise).max()
    }

    /// When the first letter to `operator` was sent. With `None`, any operator's letter counts.
    pub fn sent_on(&self, operator: Option<&str>) -> Option<NaiveDate> {
        self.letters.iter().find_map(|line| match line.letter? {
            Letter::SentOn(day) if counts_for(line, operator) => Some(day),
            Letter::SentOn(_) | Letter::PromisedUntil(_) => None,
        })
    }

    /// Whether the reviewers gave different verdicts, or confirmed different issuers.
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

    /// The verdict, if its row asked both whether the field is a credential and whose it is.
    pub fn of_both_questions(&self) -> Option<Review> {
        let answers_both = self.standing.iter().any(|it| it.answers_both);
        Some(self.review()).filter(|review| answers_both && *review != Review::Unreviewed)
    }

    /// The issuer that the reviewers agree on.
    pub fn service(&self) -> Option<&str> {
        self.latest_service().filter(|_| !self.is_disputed())
    }

    /// Like `service`, but `None` for the answers "own" and "other", which name no issuer.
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

    /// The reviewers' notes, with the notice and hold of the letters to `operator`. With `None`, every letter counts.
    pub fn follow_up(&self, operator: Option<&str>) -> FollowUp {
        let noted = self.noted();
        let is_noted_for_them = self.latest().is_some_and(|line| counts_for(line, operator));
        FollowUp {
            notified_on: noted
                .notified_on
                .filter(|_| is_noted_for_them)
                .or(self.sent_on(operator)),
            hold_until: noted.hold_until.max(self.promised_until(operator)),
            ..noted
        }
    }

    /// What the reviewers noted. Each line repeats what it does not change, so the latest has it all.
    pub fn noted(&self) -> FollowUp {
        self.latest()
            .map(|latest| latest.follow_up.clone())
            .unwrap_or_default()
    }

    /// Each reviewer's verdict, as in "Ann: confirmed (github); Bo: rejected".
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

    fn review_of(overrules: bool, lines: &[(&str, Review)]) -> Review {
        let line = |(reviewer, review): &(&str, Review)| Verdict {
            overrules,
            ..Verdict::new("id", *review, reviewer, Default::default())
        };
        Decision::of(Vec::from_iter(lines.iter().map(line)).iter()).review()
    }

    #[test]
    fn opposite_verdicts_stand_until_one_is_changed() {
        let lines = [("one", Confirmed), ("two", Rejected), ("One ", Rejected)];
        assert_eq!(review_of(false, &lines[..2]), Unreviewed);
        assert_eq!(review_of(false, &lines), Rejected);
    }

    #[test]
    fn a_line_that_overrules_wins_whoever_wrote_the_earlier_one() {
        assert_eq!(
            review_of(true, &[("one", Rejected), ("two", Confirmed)]),
            Confirmed
        );
    }
}
