//! Judges one server for its author, by the same rules as the census.

pub mod baseline;
pub mod input;
mod reported;
pub mod sarif;

use serde::Serialize;

pub use self::reported::Reported;
use crate::judge::rules::Rules;
use crate::judge::server::{ParsedTool, Server, TextFinding, findings_in_instructions};
use crate::judge::tool::{SchemaStatus, Tool};
use crate::model::capability::Capability;
use crate::model::credential::{Alternative, CredentialKind};
use crate::model::kind::Kind;
use crate::model::package::PackageFact;
use crate::process::progress;
use crate::text::{escape, secrets, shorten};

/// A name is repeated in each of its findings, so a huge one would multiply.
const LONGEST_NAME: usize = 1000;

/// One line of `scan --format json`.
#[derive(Serialize)]
pub struct ScanFinding {
    pub source: String,
    pub finding: Reported,
    /// Null for the server's instructions, and for a fact about a package.
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<Capability>,
    /// A JSON pointer: into `inputSchema` for a credential, and into the tool for other findings.
    pub pointer: String,
    pub rule: &'static str,
    pub evidence: String,
    #[serde(flatten)]
    pub credential: Option<CredentialFacts>,
    /// Null for a capability.
    pub remedy: Option<&'static str>,
    /// The file in which a package declares the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Serialize)]
pub struct CredentialFacts {
    kind: CredentialKind,
    required: bool,
    masked: bool,
    service: Option<String>,
    service_known: Option<bool>,
    services: Option<String>,
    /// Null when nobody said who runs the server.
    pub third_party: Option<bool>,
    own_key: Option<bool>,
    offers_alternative: bool,
    alternative: Option<Alternative>,
    alternative_quotation: Option<String>,
}

/// Adds a gap to `input` for each schema that passes our limits.
pub fn judge(rules: &Rules, input: &mut input::Input) -> Vec<ScanFinding> {
    let server = Server::new(
        rules,
        input.operator(),
        input.instructions.as_deref(),
        &input.tools,
    );
    let knows_operator = server.operator.hosting.is_some();
    let found = |kind: Kind, tool: Option<&str>, pointer, rule, evidence| {
        let source = input.source.clone();
        let tool = tool.map(|name| shorten(name, LONGEST_NAME));
        ScanFinding {
            source,
            finding: Reported::Finding(kind),
            tool,
            capability: None,
            pointer,
            rule,
            evidence,
            credential: None,
            remedy: kind.definition().remedy,
            file: None,
            line: None,
        }
    };
    let in_text = |tool: Option<&str>, it: TextFinding| {
        found(
            it.finding,
            tool,
            it.location,
            it.hit.rule.into(),
            it.hit.excerpt,
        )
    };
    let mut all: Vec<_> = server
        .findings_in_instructions()
        .into_iter()
        .map(|finding| in_text(None, finding))
        .collect();
    for instructions in &input.package.instructions {
        let findings = findings_in_instructions(rules, &instructions.value).into_iter();
        all.extend(findings.map(|it| in_text(None, it).at(&instructions.file, instructions.line)));
    }
    for (index, tool) in server.tools.iter().enumerate() {
        let first = all.len();
        let parsed = ParsedTool::new(tool);
        let (fields, status) = parsed.fields();
        let name = shorten(&tool.name, 100);
        match status {
            SchemaStatus::Cut => input
                .gaps
                .push(format!("the schema of {name} is too large or too deep")),
            SchemaStatus::Unreadable => progress::warn(format!(
                "{}: the inputSchema of {name} is no JSON Schema, so it has no fields to judge",
                input.source
            )),
            SchemaStatus::Read | SchemaStatus::Missing => {}
        }
        for (field, credential) in server.credentials_in(tool, &fields) {
            let facts = CredentialFacts {
                kind: credential.kind,
                required: field.required,
                masked: field.is_masked(),
                service: credential.owner.issuer().map(|issuer| issuer.name.clone()),
                service_known: credential
                    .owner
                    .issuer()
                    .map(|issuer| issuer.vendor.is_some()),
                services: credential.owner.names(),
                third_party: knows_operator.then_some(credential.owner.is_third_party),
                own_key: knows_operator.then_some(credential.owner.is_own),
                offers_alternative: credential.offer.is_some(),
                alternative: credential.offer.as_ref().map(|offer| offer.alternative),
                alternative_quotation: credential.offer.map(|offer| offer.quotation),
            };
            let evidence = field
                .first_text("description")
                .map_or(field.name.to_owned(), |text| {
                    format!("{}: {text}", field.name)
                });
            let evidence = shorten(&secrets::redact(&shorten(&evidence, 1000)), 300);
            all.push(ScanFinding {
                credential: Some(facts),
                ..found(
                    Kind::Credential,
                    Some(&tool.name),
                    field.pointer.clone(),
                    credential.rule.into(),
                    evidence,
                )
            });
        }
        all.extend(
            server
                .findings_in(&parsed)
                .into_iter()
                .map(|finding| in_text(Some(&tool.name), finding)),
        );
        if let Some(declared) = input.package.tools.get(index) {
            // A tool that was understood only in part may have a hint that we missed, so it is not called destructive.
            let own = all.split_off(first).into_iter().filter(|it| {
                declared.resolved || it.finding != Reported::Finding(Kind::DestructiveTool)
            });
            all.extend(own.map(|it| it.at(&declared.file, declared.line)));
        }
    }
    let is_declared = |name: &str| input.package.declared_variables.iter().any(|it| it == name);
    for (fact, mention) in input.package.facts(is_declared) {
        let problem = if fact == PackageFact::InstallScript {
            Kind::InstallScript
        } else {
            Kind::UndeclaredSecret
        };
        let evidence = secrets::redact(&mention.value).into_owned();
        all.push(
            found(problem, None, String::new(), problem.into(), evidence)
                .at(&mention.file, mention.line),
        );
    }
    all
}

/// A line for each tool and each thing that it says that it can do.
pub fn capabilities(rules: &Rules, input: &input::Input) -> Vec<ScanFinding> {
    let mut all = Vec::new();
    for (index, text) in input.tools.iter().enumerate() {
        let tool = Tool::parse(text);
        let parsed = ParsedTool::new(&tool);
        let declared = input.package.tools.get(index);
        let shown = rules.capabilities.of(&tool, &parsed.fields().0);
        all.extend(shown.into_iter().map(|shown| ScanFinding {
            source: input.source.clone(),
            finding: Reported::Capability,
            tool: Some(shorten(&tool.name, LONGEST_NAME)),
            capability: Some(shown.capability),
            pointer: String::new(),
            rule: shown.capability.into(),
            evidence: shown.evidence,
            credential: None,
            remedy: None,
            file: declared.map(|it| it.file.clone()),
            line: declared.map(|it| it.line),
        }));
    }
    all
}

impl ScanFinding {
    fn at(self, file: &str, line: usize) -> Self {
        Self {
            file: Some(file.to_owned()),
            line: Some(line),
            ..self
        }
    }

    /// What was found, in one sentence with invisible characters escaped.
    pub fn sentence(&self) -> String {
        let subject = self
            .tool
            .as_ref()
            .map_or("The server's instructions".into(), |tool| {
                format!("The tool {}", shorten(tool, 200))
            });
        let Reported::Finding(kind) = self.finding else {
            return escape::visible(&format!(
                "{subject} says that it {}.",
                self.capability.map_or("", Capability::in_words)
            ));
        };
        escape::visible(&match (&self.credential, kind) {
            (Some(it), _) => {
                let issuer = it
                    .service
                    .as_ref()
                    .map(|service| format!("issued by {service}"));
                let notes = [
                    (it.required, "required"),
                    (it.masked, "masked"),
                    (it.third_party == Some(true), "a third party's key"),
                    (it.offers_alternative, "a safer way is offered"),
                ];
                let notes = notes
                    .into_iter()
                    .filter(|(holds, _)| *holds)
                    .map(|(_, note)| note.to_owned());
                let notes: Vec<_> = [it.kind.to_string()]
                    .into_iter()
                    .chain(issuer)
                    .chain(notes)
                    .collect();
                format!(
                    "{subject} asks for a credential at {} ({}).",
                    self.pointer,
                    notes.join(", ")
                )
            }
            (None, Kind::DestructiveTool) => {
                format!(
                    "{subject} has a destructive name, and sets neither destructiveHint nor readOnlyHint to true."
                )
            }
            (None, Kind::Steering) => {
                format!("{subject}: text that steers the model at {}.", self.pointer)
            }
            (None, Kind::InstallScript) => "The package runs a script when it is installed.".into(),
            (None, Kind::UndeclaredSecret) => "The package reads a secret from the environment, which no server.json in it declares.".into(),
            (None, _) => format!("{subject}: hidden instruction at {}.", self.pointer),
        })
    }

    pub fn text(&self) -> String {
        let place = self
            .file
            .as_ref()
            .zip(self.line)
            .map(|(file, line)| format!(": {file}:{line}"));
        let source = escape::visible(&format!("{}{}", self.source, place.unwrap_or_default()));
        let evidence = escape::visible(&self.evidence);
        let remedy = self.remedy.map(|remedy| format!("  remedy: {remedy}\n"));
        format!(
            "{source}: {}: {}\n  rule {}: {evidence}\n{}",
            self.finding,
            self.sentence(),
            self.rule,
            remedy.unwrap_or_default()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_that_is_false_is_not_called_missing() {
        let tool = r#"{"name":"delete_all","inputSchema":{},"annotations":{"readOnlyHint":false}}"#;
        let found = judge(
            &Rules::load(None).unwrap(),
            &mut input::Input::parse(tool).unwrap(),
        );
        assert!(found[0].sentence().ends_with("nor readOnlyHint to true."));
    }
}
