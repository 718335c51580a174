//! The rows that one field gives, once the reviewers' verdicts have been laid over the rules'.

mod sampled;
mod whose_key;

use std::collections::HashSet;

use strum::EnumMessage;

use self::whose_key::WhoseKey;
use super::Analysis;
use super::budget::Budget;
use super::estimates::{Candidates, Question};
use crate::disclosure::decision::Decision;
use crate::disclosure::former_verdicts::FormerVerdicts;
use crate::disclosure::review_queue::Occurrence;
use crate::judge::credential::owner::{NamedBy, Owner};
use crate::judge::credential::{CredentialKind, FieldClass, LookAlike, Rule, tool_text};
use crate::judge::located::{LONGEST_NAME, LONGEST_QUOTATION, Located, name_of};
use crate::judge::review_ids;
use crate::judge::schema::Field;
use crate::judge::server::{Credential, Server};
use crate::model::listing::Listing;
use crate::model::review::{Review, ReviewQuestion, Sample};
use crate::tables::findings::{CredentialField, ExcludedField};
use crate::tables::reviewed::ReviewItem;
use crate::text::shorten;

#[derive(Default)]
pub struct FieldRows {
    pub credentials: Vec<CredentialField>,
    pub excluded: Vec<ExcludedField>,
    pub questions: Vec<Occurrence>,
    pub candidates: Candidates,
    /// A server may list one tool twice.
    written: HashSet<(String, String)>,
}

pub struct Fields<'f> {
    pub analysis: &'f Analysis<'f>,
    pub former: &'f FormerVerdicts<'f>,
    pub server: &'f Server<'f>,
    pub url: &'f str,
    pub listings: &'f [&'f Listing],
}

/// The verdicts on one question about a field.
#[derive(Clone)]
struct Reviewed {
    /// A new verdict is stored under these. The first is the id of its row.
    keys: Vec<String>,
    /// Earlier verdicts may stand under these too.
    other_keys: Vec<String>,
    decision: Decision,
}

fn description_of(field: &Field) -> Option<String> {
    field
        .first_text("description")
        .map(|text| shorten(text, LONGEST_QUOTATION))
}

fn sample_for(class: FieldClass) -> Sample {
    match class {
        FieldClass::Credential(..) => Sample::Flagged,
        FieldClass::LookAlike(_) => Sample::LookAlike,
        FieldClass::Unrelated => Sample::Other,
    }
}

impl Fields<'_> {
    pub fn add(&self, rows: &mut FieldRows, budget: &mut Budget, located: &Located) {
        let Located { tool, field, .. } = *located;
        let (by_rules, is_a_candidate) = self.server.classify_widely(tool, field);
        let mut class = by_rules;
        let sample = Some(sample_for(class))
            .filter(|sample| self.analysis.queue.may_draw(*sample, &located.former_id));
        let is_plain = !is_a_candidate && sample.is_none();
        if is_plain && self.analysis.criteria.verdicts.is_empty() {
            return;
        }
        let as_credential = self.reviewed(
            vec![review_ids::credential(tool, field)],
            Vec::from_iter(self.former.on_credential(located)),
        );
        let review = as_credential.decision.review();
        if review == Review::Confirmed && !matches!(class, FieldClass::Credential(..)) {
            class = FieldClass::Credential(CredentialKind::SecretValue, Rule::Reviewer);
        } else if is_plain {
            return;
        }
        if class != FieldClass::Unrelated && !self.has_room(rows, budget, located) {
            return;
        }
        let mut whose = None;
        match class {
            FieldClass::Credential(kind, rule) => {
                let credential = self.server.credential(tool, field, kind, rule);
                whose = Some(self.add_credential(rows, located, credential, &as_credential));
            }
            FieldClass::LookAlike(reason) => rows.excluded.push(self.excluded(located, reason)),
            FieldClass::Unrelated => {}
        }
        if is_a_candidate {
            self.add_to_sample(
                &mut rows.candidates,
                located,
                by_rules,
                &as_credential,
                whose,
            );
        }
        if sample.is_some() {
            let item = ReviewItem {
                sample,
                ..self.item(located, ReviewQuestion::Credential, review)
            };
            rows.questions.push(Occurrence {
                group: located.former_id.clone(),
                ..self.occurrence(item, "", as_credential)
            });
        }
    }

    pub fn site(&self) -> &str {
        let hosting = self.server.operator.hosting.as_ref();
        hosting.map_or(self.url, |hosting| &hosting.site)
    }

    fn reviewed(&self, keys: Vec<String>, other_keys: Vec<String>) -> Reviewed {
        let decision = self
            .analysis
            .criteria
            .verdicts
            .decide(keys.iter().chain(&other_keys));
        Reviewed {
            keys,
            other_keys,
            decision,
        }
    }

    /// Whether a row may be added: not past the endpoint's budget, and not for a field that already has one.
    fn has_room(&self, rows: &mut FieldRows, budget: &mut Budget, located: &Located) -> bool {
        let Located { tool, field, .. } = located;
        let quoted = field
            .first_text("description")
            .map_or(0, str::len)
            .min(LONGEST_QUOTATION);
        budget.take_row(self.url.len() + name_of(tool).len() + field.pointer.len() + quoted)
            && rows
                .written
                .insert((name_of(tool).to_owned(), field.pointer.clone()))
    }

    /// The verdicts on "whose is it?". Only of a field that names its issuer itself do they cover other tools.
    fn reviewed_owner(&self, located: &Located, owner: &Owner) -> Reviewed {
        let mut keys = vec![review_ids::owner(located.tool, located.field, self.site())];
        let mut other_keys = Vec::from_iter(self.former.on_owner(located, self.site(), owner));
        let on_any_tool = review_ids::owner_on_any_tool(located.field, self.site());
        if owner.named_by.is_some_and(NamedBy::is_in_field) {
            keys.push(on_any_tool);
        } else if self.analysis.criteria.verdicts.get(&on_any_tool).is_some() {
            other_keys.push(on_any_tool);
        }
        self.reviewed(keys, other_keys)
    }

    /// Returns what a sample would ask about its owner.
    fn add_credential(
        &self,
        rows: &mut FieldRows,
        located: &Located,
        credential: Credential,
        as_credential: &Reviewed,
    ) -> (Question, Occurrence) {
        let is_no_credential = as_credential.decision.review() == Review::Rejected;
        let as_owned = self.reviewed_owner(located, &credential.owner);
        let mut whose_key = WhoseKey::by_rules(&credential.owner);
        let claimed_by_rules = whose_key.accusation;
        whose_key.apply(
            &as_owned.decision,
            &self.analysis.criteria.rules,
            &self.server.operator,
        );
        if is_no_credential {
            // What is no credential is nobody's key.
            whose_key.accusation = claimed_by_rules;
            whose_key.dismiss();
        }

        let whose = self.whose_question(
            located,
            &credential,
            &whose_key,
            &as_owned,
            is_no_credential,
        );
        let as_example = self.reviewed(vec![review_ids::example(&as_owned.keys[0])], Vec::new());
        let is_featured = [&as_owned, &as_example].iter().any(|reviewed| {
            reviewed.decision.review() == Review::Confirmed && reviewed.decision.follow_up().feature
        });
        let is_good_example = located.field.is_masked() || credential.offer.is_some();
        let is_unowned = !whose_key.is_own && whose_key.service.is_none();
        // One operator's one field is one question, on however many tools it is.
        let text = review_ids::owner_on_any_tool(located.field, self.site());

        let question = if let Some(review) = whose_key.accusation {
            Some((ReviewQuestion::ThirdParty, review, as_owned))
        } else if is_no_credential {
            is_unowned.then_some((ReviewQuestion::UnknownOwner, Review::Rejected, as_owned))
        } else if is_unowned || as_owned.decision.latest().is_some() {
            Some((
                ReviewQuestion::UnknownOwner,
                as_owned.decision.review(),
                as_owned,
            ))
        } else {
            is_good_example.then(|| {
                (
                    ReviewQuestion::GoodExample,
                    as_example.decision.review(),
                    as_example,
                )
            })
        };
        let question = question.map(|(question, review, reviewed)| {
            let item = ReviewItem {
                service: whose_key
                    .service
                    .clone()
                    .filter(|_| question == ReviewQuestion::ThirdParty),
                evidence: evidence_of(located, &credential, &whose_key),
                ..self.item(located, question, review)
            };
            self.occurrence(item, &text, reviewed)
        });

        if is_no_credential {
            rows.excluded
                .push(self.excluded(located, LookAlike::ReviewerRejected));
        } else {
            let accusing = question.as_ref().filter(|_| whose_key.is_third_party());
            rows.credentials.push(CredentialField {
                disclosure: accusing.map(|question| question.group.clone()),
                featured: Some(is_featured),
                ..self.row(located, credential, whose_key)
            });
        }
        rows.questions.extend(question);
        whose
    }

    fn item(&self, located: &Located, question: ReviewQuestion, review: Review) -> ReviewItem {
        let Located { tool, field, .. } = *located;
        ReviewItem {
            place: Some(self.url.to_owned()),
            tool: Some(name_of(tool).to_owned()),
            field: Some(shorten(field.name, LONGEST_NAME)),
            pointer: Some(field.pointer.clone()),
            required: Some(field.required),
            quotation: description_of(field),
            context: Some(shorten(tool.description(), LONGEST_QUOTATION)),
            credential_id: Some(review_ids::credential(tool, field)),
            owner_id: Some(review_ids::owner(tool, field, self.site())),
            ..ReviewItem::new(question, review)
        }
    }

    /// Fields with the same `text` are one question.
    fn occurrence(&self, item: ReviewItem, text: &str, reviewed: Reviewed) -> Occurrence {
        Occurrence {
            keys: reviewed.keys,
            other_keys: reviewed.other_keys,
            ..Occurrence::new(item, self.listings, [self.site(), text], &reviewed.decision)
        }
    }

    fn excluded(&self, located: &Located, reason: LookAlike) -> ExcludedField {
        ExcludedField {
            url: self.url.to_owned(),
            tool: name_of(located.tool).to_owned(),
            pointer: Some(located.field.pointer.clone()),
            field: Some(located.field.name.to_owned()),
            reason,
            rules_version: self.analysis.rules_version(),
        }
    }

    fn row(
        &self,
        located: &Located,
        credential: Credential,
        whose_key: WhoseKey,
    ) -> CredentialField {
        let Located { tool, field, .. } = located;
        let offer = credential.offer;
        CredentialField {
            url: Some(self.url.to_owned()),
            tool: Some(name_of(tool).to_owned()),
            pointer: Some(field.pointer.clone()),
            field: Some(field.name.to_owned()),
            kind: credential.kind,
            required: field.required,
            masked: field.is_masked(),
            mcp_header: field
                .first_text("x-mcp-header")
                .map(|header| shorten(header, 200)),
            third_party: Some(whose_key.is_third_party()),
            own_key: Some(whose_key.is_own),
            review: whose_key.accusation,
            service: whose_key.service,
            service_known: whose_key.service_known,
            services: whose_key.services,
            service_named_by: whose_key.named_by,
            offers_alternative: Some(offer.is_some()),
            alternative: offer.as_ref().map(|offer| offer.alternative),
            alternative_in: offer.as_ref().map(|offer| offer.place),
            alternative_quotation: offer.map(|offer| offer.quotation),
            rule: Some(credential.rule),
            description: description_of(field),
            disclosure: None,
            featured: None,
            rules_version: self.analysis.rules_version(),
        }
    }
}

/// What the tool's text says of a field with no description. The sheet shows only the beginning of that text.
fn said_by_tool(located: &Located) -> Option<String> {
    let mentions = tool_text::mentions(located.tool.description(), located.field.name);
    let mention = mentions
        .first()
        .filter(|_| !review_ids::is_described(located.field))?;
    let sentence = [mention.before, located.field.name, mention.after].concat();
    Some(format!("Its tool says: {}", shorten(&sentence, 400)))
}

/// Why the rules think so, for a reviewer.
fn evidence_of(located: &Located, credential: &Credential, whose_key: &WhoseKey) -> Option<String> {
    let mut sentences = Vec::from_iter(said_by_tool(located));
    if let Some((services, named_by)) = whose_key.services.as_ref().zip(whose_key.named_by) {
        let source = named_by.get_documentation().unwrap_or_default();
        sentences.push(format!("What names {services}: {source}"));
    }
    if whose_key.service_known == Some(false) {
        sentences.push("No list knows this issuer.".into());
    }
    if located.field.is_masked() {
        sentences.push("The field is masked.".into());
    }
    if let Some(offer) = &credential.offer {
        sentences.push(format!("It offers a safer way: {}", offer.quotation));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
