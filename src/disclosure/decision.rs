//! What several verdicts on one thing amount to.

use super::verdicts::Verdict;
use crate::model::disclosure::FollowUp;
use crate::model::review::Review;

#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// The last verdict of each reviewer, the latest last.
    pub standing: Vec<Verdict>,
}

impl Decision {
    /// `lines` are in the order of the file.
    pub fn of<'v>(lines: impl Iterator<Item = &'v Verdict>) -> Self {
        let mut standing: Vec<Verdict> = Vec::new();
        for line in lines {
            // In format 1 the later line won, whoever wrote it.
            standing.retain(|earlier| !line.is_of_format_1() && !earlier.is_by(&line.reviewer));
            if line.verdict != Review::Unreviewed {
                standing.push(line.clone());
            }
        }
        Self { standing }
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

    fn latest_service(&self) -> Option<&str> {
        self.standing
            .iter()
            .rev()
            .find_map(|verdict| verdict.service.as_deref())
    }

    /// Each line repeats what it does not change, so the latest has it all.
    pub fn follow_up(&self) -> FollowUp {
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
