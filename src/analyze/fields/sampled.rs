//! What a sample would ask about one field.

use super::whose_key::WhoseKey;
use super::{Fields, Reviewed, evidence_of, said_by_tool};
use crate::analyze::estimates::{Candidates, Question};
use crate::disclosure::review_queue::Occurrence;
use crate::judge::credential::{FieldClass, LookAlike};
use crate::judge::located::Located;
use crate::judge::review_ids;
use crate::judge::server::Credential;
use crate::model::estimate::{Estimated, Stratum};
use crate::model::review::{Review, ReviewQuestion};
use crate::tables::reviewed::ReviewItem;
use crate::text::fingerprint;

impl Fields<'_> {
    /// `whose` is there for a field that the rules or a reviewer take for a credential.
    pub(super) fn add_to_sample(
        &self,
        candidates: &mut Candidates,
        located: &Located,
        by_rules: FieldClass,
        as_credential: &Reviewed,
        whose: Option<(Question, Occurrence)>,
    ) {
        let field = located.field;
        let is_flagged = matches!(by_rules, FieldClass::Credential(..));
        let subject = if review_ids::is_described(field) {
            fingerprint([&as_credential.keys[0], &is_flagged.to_string()])
        } else {
            fingerprint([self.site(), &field.pointer, &is_flagged.to_string()])
        };
        let question = Question {
            stratum: if is_flagged {
                Stratum::Flagged
            } else {
                Stratum::NearMiss
            },
            is_unlikely: matches!(by_rules, FieldClass::LookAlike(reason) if reason != LookAlike::NotSecret),
            subject,
            answer: as_credential.decision.review(),
        };
        let item = ReviewItem {
            evidence: said_by_tool(located),
            ..self.item(located, ReviewQuestion::Credential, question.answer)
        };
        let occurrence = self.occurrence(item, "", as_credential.clone());
        candidates.add(Estimated::Credential, question.clone(), occurrence.clone());
        // Of a near miss, "is this a credential?" also settles whose it is, unless an issuer is then named.
        let (question, occurrence) = match whose {
            Some(asked) if is_flagged => asked,
            Some((asked, its_own))
                if asked.stratum == Stratum::Flagged || asked.answer == Review::Confirmed =>
            {
                (
                    Question {
                        answer: asked.answer,
                        ..question
                    },
                    its_own,
                )
            }
            Some(_) => (
                Question {
                    answer: Review::Rejected,
                    ..question
                },
                occurrence,
            ),
            None => (question, occurrence),
        };
        candidates.add(Estimated::ThirdParty, question, occurrence);
    }

    /// "Does it ask for a key that another service issues?", whatever the rules say.
    pub(super) fn whose_question(
        &self,
        located: &Located,
        credential: &Credential,
        whose_key: &WhoseKey,
        as_owned: &Reviewed,
        is_no_credential: bool,
    ) -> (Question, Occurrence) {
        let owner = &credential.owner;
        let is_denied = is_no_credential
            || as_owned.decision.review() == Review::Rejected
            || as_owned.decision.service().is_some();
        let answer = whose_key.accusation.unwrap_or(if is_denied {
            Review::Rejected
        } else {
            Review::Unreviewed
        });
        let issuer = owner
            .issuer()
            .filter(|_| owner.is_third_party)
            .map(|issuer| issuer.name.clone());
        let question = Question {
            stratum: if owner.is_third_party {
                Stratum::Flagged
            } else {
                Stratum::OtherCredential
            },
            is_unlikely: owner.is_own,
            subject: review_ids::owner_on_any_tool(located.field, self.site())
                + issuer.as_deref().unwrap_or_default(),
            answer,
        };
        let item = ReviewItem {
            service: issuer,
            evidence: evidence_of(located, credential, whose_key),
            ..self.item(located, ReviewQuestion::ThirdParty, answer)
        };
        (question, self.occurrence(item, "", as_owned.clone()))
    }
}
