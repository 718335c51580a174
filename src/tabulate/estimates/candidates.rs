//! What the sample of each estimate would ask about one finding.

use super::sample::Question as Sampled;
use crate::disclosure::judged::{Judged, Owner, Question};
use crate::judge::credential::LookAlike;
use crate::model::estimate::Stratum;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::text::fingerprint;

#[derive(Clone)]
pub struct Candidate {
    /// The kind whose estimate it serves.
    pub estimated: Kind,
    pub sampled: Sampled,
    /// Whether its row asks whose key it is.
    asks_owner: bool,
}

impl Candidate {
    /// The question of its row in the sheet.
    pub fn question(&self, judged: &Judged) -> Question {
        let finding = &judged.finding;
        let (kind, service, answers) = match judged.owner.as_ref().filter(|_| self.asks_owner) {
            Some(owner) => (
                Kind::ThirdParty,
                finding
                    .service
                    .clone()
                    .filter(|_| finding.kind == Kind::ThirdParty),
                &owner.answers,
            ),
            None if finding.is_a_field() => (Kind::Credential, None, &judged.answers),
            None => (finding.kind, None, &judged.answers),
        };
        let review = if self.asks_owner {
            self.sampled.answer
        } else {
            answers.decision.review()
        };
        let group = fingerprint([
            &self.sampled.subject,
            &kind.to_string(),
            &review.to_string(),
        ]);
        Question {
            kind,
            review,
            service,
            answers: answers.clone(),
            group,
        }
    }
}

pub fn of(judged: &Judged) -> Vec<Candidate> {
    let finding = &judged.finding;
    if !finding.candidate || finding.url().is_none() || finding.kind.definition().strata.is_empty()
    {
        return Vec::new();
    }
    let sampled = Sampled {
        stratum: if finding.flagged {
            Stratum::Flagged
        } else {
            Stratum::NearMiss
        },
        is_unlikely: finding
            .look_alike
            .is_some_and(|reason| reason != LookAlike::NotSecret),
        subject: finding.id.clone(),
        answer: judged.answers.decision.review(),
    };
    let Some(pointer) = &finding.pointer else {
        let answer = judged
            .accusation()
            .map_or(sampled.answer, |(_, review)| review);
        return vec![Candidate {
            estimated: finding.kind,
            sampled: Sampled { answer, ..sampled },
            asks_owner: false,
        }];
    };
    let is_flagged = finding.flagged.to_string();
    let subject = if finding
        .quotation
        .as_deref()
        .is_some_and(|text| !text.is_empty())
    {
        fingerprint([&finding.id, &is_flagged])
    } else {
        fingerprint([
            finding.site.as_ref().unwrap_or(&finding.place),
            pointer,
            &is_flagged,
        ])
    };
    let sampled = Sampled { subject, ..sampled };
    let as_credential = Candidate {
        estimated: Kind::Credential,
        sampled: sampled.clone(),
        asks_owner: false,
    };
    // Of a near miss, "is this a credential?" also settles whose it is, unless an issuer is then named.
    let (sampled, asks_owner) = match judged.owner.as_ref().map(|owner| whose(judged, owner)) {
        Some(asked) if finding.flagged => (asked, true),
        Some(asked) if asked.stratum == Stratum::Flagged || asked.answer == Review::Confirmed => (
            Sampled {
                answer: asked.answer,
                ..sampled
            },
            true,
        ),
        Some(_) => (
            Sampled {
                answer: Review::Rejected,
                ..sampled
            },
            false,
        ),
        None => (sampled, false),
    };
    vec![
        as_credential,
        Candidate {
            estimated: Kind::ThirdParty,
            sampled,
            asks_owner,
        },
    ]
}

/// "Does it ask for a key that another service issues?", whatever the rules say.
fn whose(judged: &Judged, owner: &Owner) -> Sampled {
    let (field, decision) = (&judged.finding, &owner.answers.decision);
    let is_denied =
        !judged.stands || decision.review() == Review::Rejected || decision.service().is_some();
    let is_third_party = field.kind == Kind::ThirdParty;
    let issuer = field.service.as_deref().filter(|_| is_third_party);
    Sampled {
        stratum: if is_third_party {
            Stratum::Flagged
        } else {
            Stratum::OtherCredential
        },
        is_unlikely: field.own_key,
        subject: field.site_owner_id.clone().unwrap_or_default() + issuer.unwrap_or_default(),
        answer: owner.key.accusation.unwrap_or(if is_denied {
            Review::Rejected
        } else {
            Review::Unreviewed
        }),
    }
}
