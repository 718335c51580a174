//! What the rules can go by: a field's name, description, type and siblings, and its tool.

use serde_json::Value;

use super::prose;
use super::tool_text::{self, Mention};
use crate::judge::rules::{Rules, Vocabulary};
use crate::judge::schema::Field;
use crate::judge::tool::Tool;
use crate::model::credential::{CredentialKind, LookAlike};
use crate::text::json::each;
use crate::text::phrases::fold;
use crate::text::{head_of, pattern, words};

/// A description says what a field is at its start; the rest is read only for fields already in question.
const LEAD_BYTES: usize = 240;
const DESCRIPTION_BYTES: usize = 2000;
/// A description this short only repeats the name.
const RESTATEMENT_WORDS: usize = 4;
const SIBLINGS_READ: usize = 50;

pub struct Clues<'c> {
    pub rules: &'c Rules,
    pub vocabulary: &'c Vocabulary,
    pub tool: &'c Tool<'c>,
    pub field: &'c Field<'c>,
    /// The words of the field's name.
    pub name: Vec<String>,
    pub description: &'c str,
    /// The first sentence of the description, folded.
    pub lead: String,
}

fn words_of(name: &str) -> Vec<String> {
    words::of_name(head_of(name, LEAD_BYTES))
}

fn has_type(facet: &Value, wanted: &str) -> bool {
    facet["type"] == wanted || each(&facet["type"]).any(|one| one == wanted)
}

fn is_choice(facet: &Value) -> bool {
    facet.get("enum").or(facet.get("const")).is_some()
}

fn speaks_of_a_wallet(folded: &str) -> bool {
    pattern!(r"(?-u)\b(wallets?|base58|keypair|private key|mnemonic|seed phrase|nsec)\b")
        .is_match(folded)
        && !pattern!(r"(?-u)\b(webhook|hmac|api (key|secret))\b").is_match(folded)
}

impl<'c> Clues<'c> {
    pub fn new(rules: &'c Rules, tool: &'c Tool, field: &'c Field) -> Self {
        let name = words_of(field.name);
        // Generators make a title out of the name, which adds nothing.
        let title = || {
            field
                .first_text("title")
                .filter(|title| words_of(title).concat() != name.concat())
        };
        let description = head_of(
            field
                .first_text("description")
                .or_else(|| tool_text::own_line(tool.description(), field.name))
                .or_else(title)
                .unwrap_or_default(),
            DESCRIPTION_BYTES,
        );
        let lead = fold(prose::lead(head_of(description, LEAD_BYTES)));
        Self {
            rules,
            vocabulary: &rules.vocabulary,
            tool,
            field,
            name,
            description,
            lead,
        }
    }

    pub fn last_word(&self) -> &str {
        self.name.last().map_or("", String::as_str)
    }

    /// The tool's name, as folded words.
    pub fn tool_name(&self) -> String {
        words_of(&self.tool.name).join(" ")
    }

    /// The first sentence of its tool's description.
    pub fn tool_lead(&self) -> &str {
        prose::lead(head_of(self.tool.description(), LEAD_BYTES))
    }

    /// The sentences of its tool's description that name the field.
    pub fn mentions(&self) -> Vec<Mention<'c>> {
        tool_text::mentions(self.tool.description(), self.field.name)
    }

    pub fn parent_name(&self) -> String {
        words_of(self.field.parent).join(" ")
    }

    /// The first sentence of the description, as it is written.
    pub fn written_lead(&self) -> &str {
        prose::lead(head_of(self.description, LEAD_BYTES))
    }

    /// The credential that the description is about.
    pub fn subject(&self) -> Option<CredentialKind> {
        let kind = prose::credential_subject(self.vocabulary, &self.lead)?;
        let is_of_a_wallet = kind == CredentialKind::ApiKey
            && self.lead.contains("secret key")
            && speaks_of_a_wallet(&self.lead);
        Some(if is_of_a_wallet {
            CredentialKind::PrivateKey
        } else {
            kind
        })
    }

    /// Whether the field is a near miss: its name or its description has any word for a secret.
    pub fn resembles_a_credential(&self) -> bool {
        let is_suggestive = |word: &String| self.vocabulary.near_miss_words.contains(word);
        self.name.iter().any(is_suggestive)
            || self.name == ["code"]
            || self
                .vocabulary
                .descriptions
                .occur_in(&fold(self.description))
            || self.vocabulary.secrecy_cues.occur_in(&self.lead)
    }

    pub fn is_about_a_reference(&self) -> bool {
        prose::is_about_a_reference(self.vocabulary, &self.lead)
    }

    pub fn is_terse(&self) -> bool {
        prose::words(&self.lead).count() <= RESTATEMENT_WORDS
    }

    pub fn is_typed(&self, wanted: &str) -> bool {
        self.field
            .facets
            .iter()
            .any(|facet| has_type(facet, wanted))
    }

    /// Whether `is_wanted` accepts the name of a sibling field. It gets each name as joined words, such as "apikey".
    pub fn has_sibling(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let mut others = self
            .field
            .siblings
            .keys()
            .take(SIBLINGS_READ)
            .filter(|name| *name != self.field.name);
        others.any(|name| is_wanted(&words_of(name).concat()))
    }

    /// Which kind of credential a "secret" is. The word is used for API keys, signing secrets and wallets alike.
    pub fn kind_of_secret(&self, described: Option<CredentialKind>) -> Option<CredentialKind> {
        let text = fold(&format!(
            "{} {} {}",
            self.name.join(" "),
            self.description,
            self.tool_name()
        ));
        let is_half_of_a_pair = || self.has_sibling(|name| name == "apikey" || name == "accesskey");
        let is_by_its_tool = || {
            let in_mention =
                |it: &Mention| speaks_of_a_wallet(&fold(&[it.before, it.after].concat()));
            let signs = self.name.concat().ends_with("secretkey")
                && speaks_of_a_wallet(&fold(self.tool_lead()));
            self.name.first().is_some_and(|word| word == "secret")
                && self.is_terse()
                && !is_half_of_a_pair()
                && (signs || self.mentions().iter().any(in_mention))
        };
        if speaks_of_a_wallet(&text) || is_by_its_tool() {
            return Some(CredentialKind::PrivateKey);
        }
        if self.vocabulary.webhook_secret.occur_in(&text) {
            return Some(CredentialKind::ClientSecret);
        }
        described.or_else(|| is_half_of_a_pair().then_some(CredentialKind::ApiKey))
    }

    /// A look-alike that the folded `text` names before it names any credential.
    pub fn look_alike_in(&self, text: &str) -> Option<LookAlike> {
        let look_alike = self.vocabulary.description_look_alikes.first(text)?;
        let credential = self.vocabulary.descriptions.first(text);
        let comes_first =
            credential.is_none_or(|credential| look_alike.range.start <= credential.range.start);
        comes_first.then_some(look_alike.meaning)
    }

    /// What "token" means in a tool that is about coins, models, documents or devices, or beside a page size.
    pub fn look_alike_in_tool(&self) -> Option<LookAlike> {
        let siblings: Vec<_> = self
            .field
            .siblings
            .keys()
            .take(SIBLINGS_READ)
            .map(|name| words_of(name).join(" "))
            .collect();
        let is_beside =
            |wanted: &[&str]| siblings.iter().any(|name| wanted.contains(&name.as_str()));
        let description = fold(head_of(self.tool.description(), LEAD_BYTES));
        if is_beside(&["page size", "max results"]) && description.contains("pagina") {
            return Some(LookAlike::Paging);
        }
        // A nested token beside a MIME type identifies an uploaded file.
        if !self.field.parent.is_empty() && is_beside(&["mime type"]) {
            return Some(LookAlike::DocumentId);
        }
        let reason = self.look_alike_in(&format!(
            "{}. {description}. {}",
            self.tool_name(),
            siblings.join(", ")
        ))?;
        matches!(
            reason,
            LookAlike::CryptoAsset
                | LookAlike::ModelTokens
                | LookAlike::DocumentId
                | LookAlike::PushToken
        )
        .then_some(reason)
    }

    /// Why the value cannot be a secret itself, going by its type.
    pub fn look_alike_by_type(&self) -> Option<LookAlike> {
        if is_choice(self.field.facets[0]) {
            return Some(LookAlike::NotText);
        }
        let facets = || {
            self.field
                .facets
                .iter()
                .chain(&self.field.item_facets)
                .copied()
        };
        if facets().any(|facet| has_type(facet, "string") && !is_choice(facet)) {
            return None;
        }
        if facets().any(|facet| {
            facet["properties"]
                .as_object()
                .is_some_and(|it| !it.is_empty())
        }) {
            return Some(LookAlike::Container);
        }
        let is_not_text = facets().any(is_choice)
            || ["boolean", "integer", "number"]
                .iter()
                .any(|it| self.is_typed(it));
        is_not_text.then_some(LookAlike::NotText)
    }

    /// The description, together with the pattern, the default and the examples, which may show what a value looks
    /// like.
    pub fn samples(&self) -> String {
        let mut texts = vec![self.description];
        for facet in &self.field.facets {
            let shown = each(&facet["examples"]).take(5).chain([
                &facet["pattern"],
                &facet["default"],
                &facet["example"],
            ]);
            texts.extend(
                shown
                    .filter_map(Value::as_str)
                    .map(|sample| head_of(sample, LEAD_BYTES)),
            );
        }
        texts.join("\n")
    }
}
