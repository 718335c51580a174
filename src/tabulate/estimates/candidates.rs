//! The row that a sample would have for one finding, and how the verdicts on it count in each estimate.

use super::sample::Question as Sampled;
use crate::disclosure::judged::{Judged, Question};
use crate::model::credential::LookAlike;
use crate::model::estimate::Stratum;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::analyzed::Finding;
use crate::text::{fingerprint, pattern};

/// Whether the field is too plainly harmless to ask about. Such rows would only dilute the sample of near misses.
fn is_plainly_no_secret(field: &Finding) -> bool {
    use LookAlike::{Container, ModelTokens, NotText, Paging, PublicKey, PushToken};
    let is_set_aside_for_good = matches!(
        field.look_alike,
        Some(Paging | ModelTokens | PublicKey | PushToken | NotText | Container)
    );
    !field.flagged
        && (is_set_aside_for_good || pattern!(r"(?i-u)idempoten|dedup").is_match(&field.field))
}

fn is_flagged_as_third_party(field: &Finding) -> bool {
    field.flagged && field.kind == Kind::ThirdParty
}

/// The question that each estimate would ask about this finding. A field has one row, which serves two estimates.
pub fn of(judged: &Judged) -> Vec<(Kind, Sampled)> {
    let finding = &judged.finding;
    let is_sampled = finding.candidate && !(finding.is_a_field() && is_plainly_no_secret(finding));
    // A finding that a reviewer has confirmed counts, even if the sample would not have asked about it.
    if !(is_sampled || judged.stands)
        || finding.url().is_none()
        || finding.kind.definition().strata.is_empty()
    {
        return Vec::new();
    }
    let sampled = |stratum, answer| Sampled {
        stratum,
        is_unlikely: finding
            .look_alike
            .is_some_and(|reason| reason != LookAlike::NotSecret),
        subject: subject_of(finding),
        answer,
    };
    let by_rules = if finding.flagged {
        Stratum::Flagged
    } else {
        Stratum::NearMiss
    };
    if !finding.is_a_field() {
        let answer = judged
            .accusation()
            .map_or(judged.answers.decision.review(), |(_, review)| review);
        return vec![(finding.kind, sampled(by_rules, answer))];
    }
    let is_only_a_credential = finding.flagged && !is_flagged_as_third_party(finding);
    vec![
        (
            Kind::Credential,
            sampled(by_rules, judged.is_a_credential()),
        ),
        (
            Kind::ThirdParty,
            sampled(
                if is_only_a_credential {
                    Stratum::OtherCredential
                } else {
                    by_rules
                },
                judged.is_a_third_partys(),
            ),
        ),
    ]
}

fn subject_of(finding: &Finding) -> String {
    let is_described = finding
        .quotation
        .as_deref()
        .is_some_and(|text| !text.is_empty());
    match &finding.pointer {
        Some(_) if is_flagged_as_third_party(finding) => fingerprint(
            [&finding.site_owner_id, &finding.service]
                .into_iter()
                .flatten(),
        ),
        Some(pointer) if !is_described => fingerprint([
            finding.site.as_ref().unwrap_or(&finding.place),
            pointer,
            &finding.flagged.to_string(),
        ]),
        _ => finding.id.clone(),
    }
}

/// The finding's row in the sheet. The row is open while any of `answers` is missing.
pub fn question(judged: &Judged, answers: &[(Kind, Sampled)]) -> Question {
    let finding = &judged.finding;
    let (kind, service, asked) = match judged
        .owner
        .as_ref()
        .filter(|_| is_flagged_as_third_party(finding))
    {
        Some(owner) => (Kind::ThirdParty, finding.service.clone(), &owner.answers),
        None if finding.is_a_field() => (Kind::Credential, None, &judged.answers),
        None => (finding.kind, None, &judged.answers),
    };
    let is_answered = answers
        .iter()
        .all(|(_, it)| it.answer != Review::Unreviewed);
    let own = answers.iter().find(|(of, _)| *of == kind && is_answered);
    let review = own.map_or(Review::Unreviewed, |(_, it)| it.answer);
    Question {
        kind,
        review,
        service,
        answers: asked.clone(),
        group: fingerprint([subject_of(finding), review.to_string()]),
    }
}
