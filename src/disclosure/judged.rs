//! The one place where verdicts are applied to the stored findings. Every table, case, letter and publication that
//! depends on a verdict is made from the result.

use std::collections::BTreeSet;

use anyhow::Result;

use super::decision::Decision;
use super::listed::Listed;
use super::verdicts::Verdicts;
use super::whose_key::WhoseKey;
use crate::judge::credential::owner::NamedBy;
use crate::judge::review_ids;
use crate::judge::rules::Rules;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::analyzed::Finding;
use crate::text::fingerprint;

/// The accusations of one run whose case was rejected in another, each as its group and place.
pub type Withdrawn = BTreeSet<(String, String)>;

/// The verdicts on one question about a finding.
#[derive(Clone, Default)]
pub struct Answers {
    /// The ids under which a new verdict is stored. The first is the id of the question's row in the sheet.
    pub keys: Vec<String>,
    /// Further ids under which earlier verdicts may be stored.
    pub other_keys: Vec<String>,
    pub decision: Decision,
}

/// What the review queue asks about a finding.
pub struct Question {
    pub kind: Kind,
    pub review: Review,
    /// For a third party's key, the issuer.
    pub service: Option<String>,
    pub answers: Answers,
    /// Findings with the same `group` share a row of the sheet, and a row of `disclosures` for each server.
    pub group: String,
}

/// Whose key an endpoint's credential field asks for.
pub struct Owner {
    pub key: WhoseKey,
    pub answers: Answers,
}

pub struct Judged {
    pub finding: Finding,
    /// The verdicts on whether a field is a credential, or whether a text or name is what the rules take it for.
    pub answers: Answers,
    /// Whether the finding counts: the rules flag it or a reviewer confirmed it, and it has not been rejected.
    pub stands: bool,
    pub owner: Option<Owner>,
    pub question: Option<Question>,
    pub is_featured: bool,
    pub is_withdrawn: bool,
}

impl Judged {
    /// What it accuses its servers of, and the verdict on that.
    pub fn accusation(&self) -> Option<(&Question, Review)> {
        let question = self.question.as_ref().filter(|it| it.kind.accuses())?;
        Some((
            question,
            if self.is_withdrawn {
                Review::Rejected
            } else {
                question.review
            },
        ))
    }

    /// The answer to "is this field a credential?". A verdict on whose key it is can answer that too.
    pub fn is_a_credential(&self) -> Review {
        let of_owner = self
            .owner
            .as_ref()
            .and_then(|it| it.answers.decision.of_both_questions());
        match (self.answers.decision.review(), of_owner) {
            (Review::Unreviewed, Some(Review::Confirmed | Review::Rejected)) => Review::Confirmed,
            (Review::Unreviewed, Some(Review::Unsure)) => Review::Unsure,
            (own, _) => own,
        }
    }

    /// The answer to "does another service issue it?", whatever the rules say.
    pub fn is_a_third_partys(&self) -> Review {
        let as_credential = &self.answers.decision;
        let accusation = self.owner.as_ref().and_then(|it| it.key.accusation);
        let of_owner = self.owner.as_ref().map(|it| &it.answers.decision);
        let is_denied =
            of_owner.is_some_and(|it| it.review() == Review::Rejected || it.service().is_some());
        match (accusation, as_credential.review()) {
            (Some(review), _) if review != Review::Unreviewed => review,
            (_, Review::Rejected) => Review::Rejected,
            _ if is_denied => Review::Rejected,
            (None, Review::Confirmed) if as_credential.of_both_questions().is_some() => {
                Review::Rejected
            }
            (None, Review::Unsure) => Review::Unsure,
            _ => Review::Unreviewed,
        }
    }

    /// The position in the review file of the latest verdict that bears on the finding's accusation.
    pub fn decided_at(&self) -> Option<usize> {
        let own = self
            .question
            .as_ref()
            .filter(|_| self.stands)
            .map_or(&self.answers, |it| &it.answers);
        own.decision.latest().map(|verdict| verdict.position)
    }
}

/// Today's verdicts, with the rules. The rules tell whether an issuer that a reviewer names is the operator.
#[derive(Clone, Copy)]
pub struct VerdictApplier<'r> {
    pub rules: &'r Rules,
    pub verdicts: &'r Verdicts,
}

impl VerdictApplier<'_> {
    /// Calls `take` with each stored finding of `run`, with its verdicts applied.
    pub fn for_each(
        self,
        run: &Census,
        listed: &Listed,
        withdrawn: &Withdrawn,
        mut take: impl FnMut(Judged) -> Result<()>,
    ) -> Result<()> {
        Folder(run.tables()).try_for_each(|finding| {
            let mut judged = self.judge(finding, listed);
            let group = judged
                .accusation()
                .map(|(question, _)| question.group.clone());
            if group.is_some_and(|group| withdrawn.contains(&(group, judged.finding.place.clone())))
            {
                judged.is_withdrawn = true;
                match &mut judged.owner {
                    Some(owner) => owner.key.dismiss(),
                    None => judged.stands = false,
                }
            }
            take(judged)
        })
    }

    fn answers(self, keys: Vec<String>, other_keys: Vec<String>) -> Answers {
        let decision = self.verdicts.decide(keys.iter().chain(&other_keys));
        Answers {
            keys,
            other_keys,
            decision,
        }
    }

    fn judge(self, finding: Finding, listed: &Listed) -> Judged {
        // No reviewer is asked about a destructive tool, so it has no verdicts.
        let is_asked = finding.kind.definition().question.is_some();
        let answers = self.answers(
            Vec::from_iter(is_asked.then(|| finding.id.clone())),
            Vec::new(),
        );
        let is_no_credential = self.verdicts.decide(&finding.field_id).review() == Review::Rejected;
        let review = if is_no_credential {
            Review::Rejected
        } else {
            answers.decision.review()
        };
        let is_raised = finding.flagged || review == Review::Confirmed;
        let mut judged = Judged {
            stands: is_raised && review != Review::Rejected,
            finding,
            answers,
            owner: None,
            question: None,
            is_featured: false,
            is_withdrawn: false,
        };
        if is_raised && judged.finding.is_a_field() {
            self.judge_owner(&mut judged, listed);
        } else if is_raised && is_asked {
            let finding = &judged.finding;
            judged.question = Some(Question::new(
                finding,
                finding.kind,
                review,
                None,
                judged.answers.clone(),
            ));
        }
        judged
    }

    fn judge_owner(self, judged: &mut Judged, listed: &Listed) {
        let field = &judged.finding;
        let Some((owner_id, site_owner_id)) =
            field.owner_id.clone().zip(field.site_owner_id.clone())
        else {
            return;
        };
        let as_example = self.answers(vec![review_ids::example(&owner_id)], Vec::new());
        // A verdict covers the site's other tools only if the field names its issuer itself.
        let as_owned = if field.service_named_by.is_some_and(NamedBy::is_in_field) {
            self.answers(vec![owner_id, site_owner_id], Vec::new())
        } else {
            let earlier = Some(site_owner_id).filter(|id| self.verdicts.has(id));
            self.answers(vec![owner_id], Vec::from_iter(earlier))
        };
        let mut key = WhoseKey::by_rules(field);
        // A reviewer who confirmed a near miss and named no issuer has said that the key is not a third party's.
        let as_credential = judged.answers.decision.of_both_questions();
        if !field.flagged && as_credential.is_some() {
            key.accusation = None;
        }
        let claimed_by_rules = key.accusation;
        key.apply(&as_owned.decision, self.rules, || {
            listed.runner_of(&field.place)
        });
        if !judged.stands {
            // A field that is not a credential cannot be a third party's key, so any such claim is rejected.
            key.accusation = claimed_by_rules;
            key.dismiss();
        }
        judged.is_featured = [&as_owned.decision, &as_example.decision]
            .iter()
            .any(|decision| decision.review() == Review::Confirmed && decision.noted().feature);

        let ask = |kind, review, service, answers: &Answers| {
            Question::new(field, kind, review, service, answers.clone())
        };
        let is_unowned = !key.is_own && key.service.is_none();
        judged.question = if let Some(review) = key.accusation {
            Some(ask(
                Kind::ThirdParty,
                review,
                key.service.clone(),
                &as_owned,
            ))
        } else if !judged.stands {
            is_unowned.then(|| ask(Kind::UnknownOwner, Review::Rejected, None, &as_owned))
        } else if is_unowned || as_owned.decision.latest().is_some() {
            // A field is asked about only once, so a verdict that answered both questions answers this one.
            let own = Some(as_owned.decision.review()).filter(|it| *it != Review::Unreviewed);
            Some(ask(
                Kind::UnknownOwner,
                own.or(as_credential).unwrap_or(Review::Unreviewed),
                None,
                &as_owned,
            ))
        } else {
            let is_good_example = field.masked || field.alternative.is_some();
            is_good_example.then(|| {
                ask(
                    Kind::GoodExample,
                    as_example.decision.review(),
                    None,
                    &as_example,
                )
            })
        };
        judged.owner = Some(Owner {
            key,
            answers: as_owned,
        });
    }
}

impl Question {
    /// One operator's field or sentence makes one question, however many tools have it. Copies that got different
    /// verdicts stay separate questions.
    pub fn new(
        finding: &Finding,
        kind: Kind,
        review: Review,
        service: Option<String>,
        answers: Answers,
    ) -> Self {
        let subject = finding.site_owner_id.as_ref().unwrap_or(&finding.id);
        let decision = &answers.decision;
        let group = serde_json::to_string(&(
            kind,
            review,
            &service,
            subject,
            decision.summary(),
            decision.noted(),
        ));
        Self {
            kind,
            review,
            service,
            answers,
            group: fingerprint([group.unwrap_or_default()]),
        }
    }
}
