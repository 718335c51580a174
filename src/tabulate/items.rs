//! What a row of the review sheet shows of a finding.

use strum::EnumMessage;

use super::Findings;
use crate::disclosure::judged::{Judged, Question};
use crate::judge::review_ids::LONGEST_NAME;
use crate::model::kind::Kind;
use crate::tables::reviewed::ReviewItem;
use crate::text::shorten;

const LONGEST_CONTEXT: usize = 2000;

pub(super) fn occurrence(findings: &Findings, judged: &Judged, question: &Question) -> Occurrence {
    let finding = &judged.finding;
    let servers = findings.listed.servers_with(finding);
    let item = ReviewItem {
        place: Some(finding.place.clone()),
        tool: finding.tool.clone(),
        field: Some(shorten(&finding.field, LONGEST_NAME)),
        pointer: finding.pointer.clone(),
        required: finding.pointer.as_ref().map(|_| finding.required),
        service: question.service.clone(),
        evidence: evidence(judged, question.kind),
        quotation: finding.quotation.as_deref().map(str::to_owned),
        context: finding
            .context
            .as_deref()
            .map(|text| shorten(text, LONGEST_CONTEXT)),
        credential_id: finding.is_a_field().then(|| finding.id.clone()),
        owner_id: finding.owner_id.clone(),
        source: finding.file.clone(),
        ..ReviewItem::new(question.kind, question.review)
    };
    Occurrence {
        group: question.group.clone(),
        item,
        servers: servers.to_vec(),
        operators: servers
            .iter()
            .map(|server| findings.listed.operator_of(finding, server).to_owned())
            .collect(),
        keys: question.answers.keys.clone(),
        other_keys: question.answers.other_keys.clone(),
    }
}

/// The row's `evidence`: why the rules raised this question.
fn evidence(judged: &Judged, asked: Kind) -> Option<String> {
    let finding = &judged.finding;
    let rule = finding.text_rule.and_then(|rule| rule.get_documentation());
    let lead = if finding.flagged {
        ""
    } else {
        "No rule flags it. A much wider net caught it, in case it does this: "
    };
    let mut sentences = Vec::from_iter(rule.map(|rule| format!("{lead}{rule}")));
    if finding.pointer.is_some() {
        sentences.extend(
            finding
                .passage
                .as_deref()
                .map(|said| format!("Its tool says: {said}")),
        );
    }
    if let Some(owner) = judged.owner.as_ref().filter(|_| asked != Kind::Credential) {
        if let Some((services, named_by)) = owner.key.services.as_ref().zip(owner.key.named_by) {
            sentences.push(format!(
                "What names {services}: {}",
                named_by.get_documentation().unwrap_or_default()
            ));
        }
        if owner.key.service_known == Some(false) {
            sentences.push("No list knows this issuer.".into());
        }
        if finding.masked {
            sentences.push("The field is masked.".into());
        }
        sentences.extend(
            finding
                .alternative_quotation
                .as_deref()
                .map(|offer| format!("It offers a safer way: {offer}")),
        );
    }
    if judged.is_withdrawn {
        sentences.push("It is withdrawn, because its case is rejected in another month.".into());
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// One place at which a question arises.
pub struct Occurrence {
    /// Occurrences with the same group share a row of the sheet.
    pub group: String,
    pub item: ReviewItem,
    pub servers: Vec<String>,
    pub operators: Vec<String>,
    pub keys: Vec<String>,
    pub other_keys: Vec<String>,
}
