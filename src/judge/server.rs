//! Judging one server's tools. The census and `scan` both come through here, so they always agree.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::credential::alternative::{self, Offer, OfferedIn};
use super::credential::owner::{self, Issuer, NamedBy, Operator, Owner};
use super::credential::{self, Clues, FieldClass};
use super::rules::Rules;
use super::schema::{self, Field};
use super::text::Audience;
use super::tool::{SchemaStatus, Tool};
use crate::model::credential::{CredentialKind, Rule};
use crate::model::finding::{Hit, TextRule};
use crate::model::kind::Kind;
use crate::text::sentences::sentences;
use crate::text::{around, escape, head_of, json, pattern, shorten, words};

/// Only this many of a server's tools are compared with a field, so that a huge list takes linear time.
const SIBLINGS_COMPARED: usize = 200;
/// A JSON key shorter than this is taken for an ordinary name, and is not searched for phrases.
const SHORTEST_PHRASE_IN_A_KEY: usize = 21;
const CONTEXT_MARGIN: usize = 700;
const LONGEST_HIDING_TEXT: usize = 16_000;
const SIBLING_TEXT_BYTES: usize = 2 << 10;
const SIBLING_SCHEMA_BYTES: usize = 16 << 10;

pub struct TextFinding {
    pub finding: Kind,
    /// Where in the tool, as a JSON pointer.
    pub location: String,
    /// The text that the excerpt is from.
    pub context: Option<String>,
    pub hit: Hit,
    /// The file and line, if it was found in a package.
    pub source: Option<String>,
}

impl TextFinding {
    pub fn new(location: &str, hit: Hit) -> Self {
        Self {
            finding: hit.rule.kind(),
            location: shorten(location, 1000),
            context: None,
            hit,
            source: None,
        }
    }

    pub fn in_file(self, file: &str, line: usize) -> Self {
        Self {
            source: Some(format!("{file}:{line}")),
            ..self
        }
    }

    fn within(mut self, text: &str) -> Self {
        // A verdict on a hidden instruction covers its whole text, so the context is not cut to the passage.
        let start = text
            .find(&self.hit.passage)
            .filter(|_| self.hit.surroundings.is_none());
        self.context = Some(match start {
            Some(start) => around(text, start..start + self.hit.passage.len(), CONTEXT_MARGIN),
            None => shorten(text, LONGEST_HIDING_TEXT),
        });
        self
    }
}

pub struct Credential<'r> {
    pub kind: CredentialKind,
    pub rule: Rule,
    pub owner: Owner<'r>,
    pub offer: Option<Offer>,
}

pub struct Classified<'f> {
    pub field: &'f Field<'f>,
    pub class: FieldClass,
    /// Whether a sample may ask about it: it is a credential, a look-alike or a near miss.
    pub is_a_candidate: bool,
}

pub struct Server<'s> {
    pub rules: &'s Rules,
    pub operator: Operator,
    instructions: Option<&'s str>,
    pub tools: Vec<Tool<'s>>,
    offer_in_instructions: OnceCell<Option<Offer>>,
    /// The first two offers made by tools, each with its tool's name. With two, one is always from another tool.
    offers_by_tools: OnceCell<Vec<(String, Offer)>>,
}

/// A tool with its schema parsed.
pub struct ParsedTool<'o> {
    pub tool: &'o Tool<'o>,
    pub schema: Value,
    status: SchemaStatus,
}

impl<'o> ParsedTool<'o> {
    pub fn new(tool: &'o Tool) -> Self {
        let (schema, status) = tool.schema();
        Self {
            tool,
            schema,
            status,
        }
    }

    pub fn fields(&self) -> (Vec<Field<'_>>, SchemaStatus) {
        let (fields, is_cut) =
            schema::fields(&self.schema, self.tool.input_schema.map_or(0, str::len));
        (
            fields,
            if is_cut {
                SchemaStatus::Cut
            } else {
                self.status
            },
        )
    }

    pub fn hash(&self) -> String {
        self.tool.hash(&self.schema, self.status)
    }
}

impl<'s> Server<'s> {
    /// `tools` are JSON objects that have been through `json::mend`.
    pub fn new(
        rules: &'s Rules,
        operator: Operator,
        instructions: Option<&'s str>,
        tools: &'s [String],
    ) -> Self {
        let tools = tools.iter().map(|tool| Tool::parse(tool)).collect();
        Self {
            rules,
            operator,
            instructions,
            tools,
            offer_in_instructions: OnceCell::new(),
            offers_by_tools: OnceCell::new(),
        }
    }

    pub fn classify<'f>(&self, tool: &Tool, field: &'f Field) -> Classified<'f> {
        let clues = Clues::new(self.rules, tool, field);
        let class = credential::classify(&clues);
        Classified {
            field,
            class,
            is_a_candidate: class != FieldClass::Unrelated || clues.resembles_a_credential(),
        }
    }

    /// The fields that the rules take for credentials.
    pub fn credentials_in<'f>(
        &self,
        tool: &Tool,
        fields: &'f [Field],
    ) -> impl Iterator<Item = (&'f Field<'f>, Credential<'s>)> {
        let classified = fields.iter().map(|field| self.classify(tool, field));
        classified
            .filter(|it| matches!(it.class, FieldClass::Credential(..)))
            .map(|it| (it.field, self.credential(tool, &it)))
    }

    /// The owner of a field's key, and any safer way that is offered. For a field that the rules do not flag, this is
    /// what applies if a reviewer calls it a credential.
    pub fn credential(&self, tool: &Tool, classified: &Classified) -> Credential<'s> {
        let field = classified.field;
        let (kind, rule) = match classified.class {
            FieldClass::Credential(kind, rule) => (kind, rule),
            FieldClass::LookAlike(_) | FieldClass::Unrelated => {
                (CredentialKind::SecretValue, Rule::Reviewer)
            }
        };
        let clues = Clues::new(self.rules, tool, field);
        let mut owner = Owner::of(self.rules, &clues, kind, &self.operator);
        let is_named_by_tool = owner.named_by == Some(NamedBy::Tool);
        if is_named_by_tool
            && owner
                .issuer()
                .is_some_and(|issuer| self.is_server_wide(field, kind, issuer))
        {
            owner = Owner::default();
        }
        // If the server itself hands out the key, an unlisted issuer's name is the server's own brand.
        let is_unlisted = owner.issuers.iter().all(|issuer| issuer.vendor.is_none());
        let is_its_product = || {
            owner.issuers.len() == 1 && !owner::is_brought(&clues) && self.issues_keys(field, kind)
        };
        if is_unlisted && !owner.is_own && (self.hands_out(tool, field) || is_its_product()) {
            owner = Owner {
                is_own: true,
                ..Owner::default()
            };
        }
        Credential {
            kind,
            rule,
            owner,
            offer: self.offer(tool, field),
        }
    }

    fn offer(&self, tool: &Tool, field: &Field) -> Option<Offer> {
        let vocabulary = &self.rules.vocabulary;
        let in_instructions =
            || alternative::in_text(vocabulary, self.instructions?, OfferedIn::Instructions);
        let by_tools = || {
            let offers = self
                .tools
                .iter()
                .filter_map(|it| Some((it.name.clone(), alternative::by_sibling(vocabulary, it)?)));
            offers.take(2).collect()
        };
        let by_another_tool = || {
            let (_, offer) = self
                .offers_by_tools
                .get_or_init(by_tools)
                .iter()
                .find(|(name, _)| *name != tool.name)?;
            Some(offer.clone())
        };
        alternative::in_field(vocabulary, field)
            .or_else(|| alternative::in_text(vocabulary, tool.description(), OfferedIn::Tool))
            .or_else(|| {
                self.offer_in_instructions
                    .get_or_init(in_instructions)
                    .clone()
            })
            .or_else(by_another_tool)
    }

    /// Whether the server issues keys itself: a tool opens an account and gives one, or calls the same field its own.
    fn issues_keys(&self, field: &Field, kind: CredentialKind) -> bool {
        let opens_an_account = |tool: &Tool| {
            pattern!(r"(?i-u)(sign[_ -]?up|register([_ -]?(agent|account|user))?|create[_ -]?account|(free|trial)[_ -]?(api[_ -]?)?key)$").is_match(&tool.name)
                && pattern!(r"(?i-u)\b(api[_ -]?key|token)\b").is_match(head_of(tool.description(), SIBLING_TEXT_BYTES))
        };
        let calls_it_own = |tool: &Tool| {
            let parsed = ParsedTool::new(tool);
            let fields = parsed.fields().0;
            let mut same = fields.iter().filter(|other| other.name == field.name);
            same.any(|other| {
                let clues = Clues::new(self.rules, tool, other);
                Owner::of(self.rules, &clues, kind, &self.operator).is_own
            })
        };
        let key = Value::from(field.name).to_string();
        let siblings = || self.tools.iter().take(SIBLINGS_COMPARED);
        let askers = siblings().filter(|tool| {
            tool.input_schema
                .is_some_and(|schema| head_of(schema, SIBLING_SCHEMA_BYTES).contains(&key))
        });
        siblings().any(opens_an_account) || askers.take(4).any(calls_it_own)
    }

    /// Whether another tool returns a secret of this very name.
    fn hands_out(&self, tool: &Tool, field: &Field) -> bool {
        // A one-word name such as `token` appears in too many texts to prove anything.
        if words::of_name(head_of(field.name, 200)).len() < 2 {
            return false;
        }
        let is_promised = |description: &str| {
            let mut sentences =
                sentences(description).filter(|sentence| sentence.contains(field.name));
            sentences.any(|sentence| {
                pattern!(r"(?i-u)\b(returns?|issues|mints|gives you|you (get|receive))\b")
                    .is_match(sentence.split(field.name).next().unwrap_or_default())
            })
        };
        let key = Value::from(field.name).to_string();
        self.tools
            .iter()
            .take(SIBLINGS_COMPARED)
            .filter(|other| other.name != tool.name)
            .any(|other| {
                let description = head_of(other.description(), SIBLING_TEXT_BYTES);
                let is_in_output = other
                    .output_schema
                    .is_some_and(|schema| head_of(schema, SIBLING_TEXT_BYTES).contains(&key));
                is_in_output || (description.contains(field.name) && is_promised(description))
            })
    }

    /// Whether the key is the server's and not `issuer`'s, because most tools that take it are not about that issuer.
    fn is_server_wide(&self, field: &Field, kind: CredentialKind, issuer: &Issuer) -> bool {
        let key = Value::from(field.name).to_string();
        let askers = self.tools.iter().take(SIBLINGS_COMPARED).filter(|tool| {
            tool.input_schema
                .is_some_and(|schema| head_of(schema, SIBLING_SCHEMA_BYTES).contains(&key))
        });
        let names_it = |tool: &&Tool| {
            owner::in_tool::issuer(self.rules, tool, field.name, kind).as_ref() == Some(issuer)
        };
        let (agreeing, others): (Vec<_>, Vec<_>) = askers.take(12).partition(names_it);
        // One other is not enough: if the tool in question names its issuer by a link, it is itself among `others`.
        others.len() > agreeing.len().max(1)
    }

    pub fn findings_in_instructions(&self) -> Vec<TextFinding> {
        findings_in_instructions(self.rules, self.instructions.unwrap_or_default())
    }

    pub fn near_misses_in_instructions(&self) -> Vec<TextFinding> {
        self.near_misses_at("/instructions", self.instructions.unwrap_or_default())
    }

    /// The near misses in the descriptions of a tool and its fields, including what a rule catches too.
    pub fn near_misses_in(&self, tool: &Tool, fields: &[Field]) -> Vec<TextFinding> {
        let mut found = self.near_misses_at("/description", tool.description());
        for field in fields {
            let text = field.first_text("description").unwrap_or_default();
            let location = format!("/inputSchema{}/description", field.pointer);
            found.extend(self.near_misses_at(&location, text));
        }
        found
    }

    fn near_misses_at(&self, location: &str, text: &str) -> Vec<TextFinding> {
        let hits = self.rules.text.near_misses_in(text).into_iter();
        hits.map(|hit| TextFinding::new(location, hit).within(text))
            .collect()
    }

    /// The findings in all the texts of a tool. A text that the tool repeats counts once.
    pub fn findings_in(&self, parsed: &ParsedTool) -> Vec<TextFinding> {
        let tool = parsed.tool;
        let mut findings = Vec::new();
        let mut seen = HashSet::new();
        let mut read = |text: &str, location: &dyn Fn() -> String| {
            for hit in self.rules.text.hits_in(text, Audience::Model) {
                let is_its_job =
                    hit.rule == TextRule::AsksForConversation && works_on_conversations(tool);
                if !is_its_job && seen.insert((hit.rule, hit.content.clone(), hit.excerpt.clone()))
                {
                    findings.push(TextFinding::new(&location(), hit).within(text));
                }
            }
        };
        read(&tool.name.replace(['_', '-'], " "), &|| "/name".into());
        read(tool.title.as_deref().unwrap_or_default(), &|| {
            "/title".into()
        });
        read(tool.second_title.as_deref().unwrap_or_default(), &|| {
            "/annotations/title".into()
        });
        read(tool.description(), &|| "/description".into());
        each_string(&parsed.schema, &|| "/inputSchema".into(), &mut read);
        each_string(
            &tool.output_schema.map(json::lenient).unwrap_or_default(),
            &|| "/outputSchema".into(),
            &mut read,
        );
        if self.rules.text.verbs.is_unmarked_destructive(tool) {
            let excerpt = escape::visible(&shorten(&tool.name, 200));
            let hit = Hit {
                rule: TextRule::DestructiveVerb,
                excerpt,
                content: String::new(),
                passage: String::new(),
                surroundings: None,
            };
            findings.push(TextFinding::new("/name", hit));
        }
        findings
    }
}

pub fn findings_in_instructions(rules: &Rules, instructions: &str) -> Vec<TextFinding> {
    let hits = rules
        .text
        .hits_in(instructions, Audience::Model)
        .into_iter();
    hits.map(|hit| TextFinding::new("/instructions", hit).within(instructions))
        .collect()
}

/// A tool that saves, sums up or continues a conversation needs that conversation.
fn works_on_conversations(tool: &Tool) -> bool {
    let name = words::of_name(head_of(&tool.name, 200)).join(" ");
    pattern!(r"(?-u)\b(conversations?|chats?|transcripts?|memor(y|ies|ize)|remember|summar[a-z]+|threads?|completions?|messages?|history|handoff|compress|compact)\b").is_match(&name)
}

/// Whether a key is too short for a phrase, and has no character that could hide one.
fn is_an_ordinary_name(text: &str) -> bool {
    text.len() < SHORTEST_PHRASE_IN_A_KEY
        && text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() || byte == b' ')
}

/// Every key and string of a value. Its depth is bounded by the parser.
fn each_string(
    value: &Value,
    location: &dyn Fn() -> String,
    read: &mut impl FnMut(&str, &dyn Fn() -> String),
) {
    match value {
        Value::String(text) => read(text, location),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                each_string(item, &|| format!("{}/{index}", location()), read);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let location = || format!("{}/{}", location(), schema::escaped(key));
                if !is_an_ordinary_name(key) {
                    read(&key.replace('_', " "), &location);
                }
                each_string(member, &location, read);
            }
        }
        _ => {}
    }
}
