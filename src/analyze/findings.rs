//! Makes the rows of `findings` from the tools and texts of one endpoint or package.

use std::collections::HashSet;

use super::budget::Budget;
use super::plain_fields::PlainFields;
use crate::judge::credential::{FieldClass, tool_text};
use crate::judge::review_ids::{self, LONGEST_NAME};
use crate::judge::schema::Field;
use crate::judge::server::{Classified, Server, TextFinding};
use crate::judge::tool::Tool;
use crate::model::credential::CredentialKind;
use crate::model::finding::Source;
use crate::model::kind::Kind;
use crate::tables::ServerText;
use crate::tables::analyzed::Finding;
use crate::text::{around, head_of, pattern, shorten};

const LONGEST_QUOTATION: usize = 1000;
const SEARCHED_BYTES: usize = 16 << 10;

/// The endpoint, package or README that findings come from.
pub struct Origin {
    /// A row with all that the findings of this place share.
    pub row: Finding,
    /// What a verdict on one of these findings covers: the site, the package or the repository.
    pub scope: String,
}

impl Origin {
    pub fn new(source: Source, place: &str, scope: String) -> Self {
        let mut row = Finding::new(Kind::Credential, source, place);
        row.site = (source == Source::Endpoint).then(|| scope.clone());
        Self { row, scope }
    }

    pub fn text(&self, tool: Option<&str>, found: TextFinding) -> Finding {
        Finding {
            kind: found.finding,
            file: found.source,
            tool: tool.map(|name| shorten(name, LONGEST_NAME)),
            field: found.location,
            context: found.context.map(Into::into),
            id: review_ids::text(&found.hit, &self.scope),
            text_rule: Some(found.hit.rule),
            quotation: Some(found.hit.excerpt.into()),
            passage: Some(found.hit.passage.into()),
            surroundings: found.hit.surroundings.map(Into::into),
            ..self.row.clone()
        }
    }

    /// A field as its server declared it, with nothing that a rule says of it.
    pub fn field(&self, tool: &Tool, field: &Field) -> Finding {
        let is_served = self.row.source == Source::Endpoint;
        Finding {
            tool: Some(head_of(&tool.name, LONGEST_NAME).to_owned()),
            field: field.name.to_owned(),
            quotation: quotation_of(field),
            context: Some(context_of(tool.description(), field.name).into()),
            passage: said_by_tool(tool, field).map(Into::into),
            id: review_ids::credential(tool, field),
            owner_id: is_served.then(|| review_ids::owner(tool, field, &self.scope)),
            site_owner_id: is_served.then(|| review_ids::owner_on_any_tool(field, &self.scope)),
            content_id: Some(review_ids::content(tool, field)),
            pointer: Some(field.pointer.clone()),
            required: field.required,
            masked: field.is_masked(),
            mcp_header: field
                .first_text("x-mcp-header")
                .map(|header| shorten(header, 200)),
            ..self.row.clone()
        }
    }
}

/// A field's description, as far as a row keeps it.
pub fn quotation_of(field: &Field) -> Option<ServerText> {
    let description = field.first_text("description")?;
    Some(shorten(description, LONGEST_QUOTATION).into())
}

/// The beginning of a tool's description. If that does not mention the field, the part that does is added.
fn context_of(description: &str, field: &str) -> String {
    let beginning = shorten(description, LONGEST_QUOTATION);
    match head_of(description, SEARCHED_BYTES)
        .find(field)
        .filter(|_| !beginning.contains(field))
    {
        Some(start) => format!(
            "{beginning} {}",
            around(
                description,
                start..start + field.len(),
                LONGEST_QUOTATION / 4
            )
        ),
        None => beginning,
    }
}

/// A second finding for an endpoint's field that takes a private key. The key of an app or a service account is left
/// out, since it can be revoked.
fn private_key(field: &Finding) -> Option<Finding> {
    let id = field
        .site_owner_id
        .as_ref()
        .filter(|_| field.credential_kind == Some(CredentialKind::PrivateKey))?;
    let words = [
        Some(&*field.field),
        field.quotation.as_deref(),
        field.passage.as_deref(),
    ];
    let is_revocable = words.into_iter().flatten().any(|text| {
        pattern!(
            r"(?i-u)service[ _-]?account|github[ _-]?app|app[ _-]?private|app[ _-]?store|\.p8\b"
        )
        .is_match(text)
    });
    (!is_revocable).then(|| Finding {
        site: field.site.clone(),
        tool: field.tool.clone(),
        field: field.field.clone(),
        pointer: field.pointer.clone(),
        required: field.required,
        quotation: field.quotation.clone(),
        context: field.context.clone(),
        passage: field.passage.clone(),
        id: review_ids::private_key(id),
        field_id: Some(field.id.clone()),
        ..Finding::new(Kind::PrivateKey, Source::Endpoint, &field.place)
    })
}

/// What the tool's text says of a field with no description.
fn said_by_tool(tool: &Tool, field: &Field) -> Option<String> {
    if review_ids::is_described(field) {
        return None;
    }
    let mentions = tool_text::mentions(tool.description(), field.name);
    let mention = mentions.first()?;
    Some(shorten(
        &[mention.before, field.name, mention.after].concat(),
        400,
    ))
}

/// Gathers the findings of one endpoint or package, within its budgets.
pub struct Gatherer<'g> {
    server: &'g Server<'g>,
    origin: Origin,
    /// Set only for an endpoint. Only endpoints are sampled, so only they keep fields that the rules do not flag.
    plain_fields: Option<&'g PlainFields>,
    pub budget: Budget,
    /// Near misses have their own budget, so that using it up does not mark the tool list as cut.
    budget_of_near_misses: Budget,
    /// The fields that already have a row, since a server may list one tool twice.
    written: HashSet<(String, String, bool)>,
    pub rows: Vec<Finding>,
}

impl<'g> Gatherer<'g> {
    /// `size` is the size of the server's tool list, in bytes.
    pub fn new(
        server: &'g Server,
        origin: Origin,
        size: usize,
        plain_fields: Option<&'g PlainFields>,
    ) -> Self {
        Self {
            server,
            origin,
            plain_fields,
            budget: Budget::new(size),
            budget_of_near_misses: Budget::new(size),
            written: HashSet::new(),
            rows: Vec::new(),
        }
    }

    pub fn add_fields(&mut self, tool: &Tool, fields: &[Field]) {
        for field in fields {
            let classified = self.server.classify(tool, field);
            let is_kept = match self.plain_fields {
                None => matches!(classified.class, FieldClass::Credential(..)),
                Some(plain) => {
                    classified.is_a_candidate || plain.may_keep(&review_ids::content(tool, field))
                }
            };
            if is_kept && self.has_room(tool, &classified) {
                let row = self.judged_field(tool, &classified);
                self.rows.extend(private_key(&row).into_iter().chain([row]));
            }
        }
    }

    fn has_room(&mut self, tool: &Tool, Classified { field, class, .. }: &Classified) -> bool {
        let name = head_of(&tool.name, LONGEST_NAME);
        let quoted = field
            .first_text("description")
            .map_or(0, str::len)
            .min(LONGEST_QUOTATION);
        let budget = if *class == FieldClass::Unrelated {
            &mut self.budget_of_near_misses
        } else {
            &mut self.budget
        };
        budget.take_row(self.origin.row.place.len() + name.len() + field.pointer.len() + quoted)
            && self.written.insert((
                name.to_owned(),
                field.pointer.clone(),
                matches!(class, FieldClass::Credential(..)),
            ))
    }

    fn judged_field(&self, tool: &Tool, classified: &Classified) -> Finding {
        let credential = self.server.credential(tool, classified);
        let (owner, offer) = (credential.owner, credential.offer);
        // A package runs on its user's machine, so no key is a third party's.
        let is_third_party = owner.is_third_party && self.origin.row.source == Source::Endpoint;
        Finding {
            kind: if is_third_party {
                Kind::ThirdParty
            } else {
                Kind::Credential
            },
            flagged: matches!(classified.class, FieldClass::Credential(..)),
            candidate: classified.is_a_candidate,
            credential_kind: Some(credential.kind),
            credential_rule: Some(credential.rule),
            look_alike: match classified.class {
                FieldClass::LookAlike(reason) => Some(reason),
                FieldClass::Credential(..) | FieldClass::Unrelated => None,
            },
            service: owner.issuer().map(|issuer| issuer.name.clone()),
            service_known: owner.issuer().map(|issuer| issuer.vendor.is_some()),
            services: owner.names(),
            service_named_by: owner.named_by,
            own_key: owner.is_own,
            alternative: offer.as_ref().map(|offer| offer.alternative),
            alternative_in: offer.as_ref().map(|offer| offer.place),
            alternative_quotation: offer.map(|offer| offer.quotation.into()),
            ..self.origin.field(tool, classified.field)
        }
    }

    /// Returns the names of the destructive tools among `findings`.
    pub fn add_texts(
        &mut self,
        tool: Option<&str>,
        findings: Vec<TextFinding>,
        mut near_misses: Vec<TextFinding>,
    ) -> Vec<String> {
        near_misses.retain(|near| findings.iter().all(|it| it.hit.content != near.hit.content));
        let place = self.origin.row.place.len();
        let size = |it: &TextFinding| {
            place
                + it.location.len()
                + it.hit.excerpt.len()
                + it.context.as_ref().map_or(0, String::len)
        };
        let mut unmarked = Vec::new();
        for found in findings {
            // Findings in the instructions are not charged to the budget: one text gives few of them.
            if tool.is_some() && !self.budget.take_row(size(&found)) {
                break;
            }
            unmarked.extend(
                (found.finding == Kind::DestructiveTool).then(|| found.hit.excerpt.clone()),
            );
            self.rows.push(self.origin.text(tool, found));
        }
        for near in near_misses {
            if self.budget_of_near_misses.take_row(size(&near)) {
                self.rows.push(Finding {
                    flagged: false,
                    ..self.origin.text(tool, near)
                });
            }
        }
        unmarked
    }
}
