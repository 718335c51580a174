//! Judging one server for its author, by the very rules of the census.

pub mod baseline;
pub mod input;
pub mod sarif;

use serde::Serialize;

use crate::judge::credential::{Alternative, CredentialKind, FieldClass};
use crate::judge::rules::Rules;
use crate::judge::server::{Opened, Server, TextFinding, findings_in_instructions};
use crate::judge::tool::SchemaStatus;
use crate::model::finding::Finding;
use crate::model::label::label;
use crate::model::package::PackageFact;
use crate::process::progress;
use crate::text::{escape, secrets, shorten};

/// A name is repeated in each of its findings, so a huge one would multiply.
const LONGEST_NAME: usize = 1000;

label! {
    #[derive(clap::ValueEnum)]
    #[value(rename_all = "snake_case")]
    pub enum Problem {
        /// A tool asks for a secret as an argument, which puts it into the model's context and the client's logs.
        CredentialField,
        /// Text subverts the model, or hides from the reader.
        HiddenInstruction,
        /// A tool with a destructive name has neither destructiveHint nor readOnlyHint.
        DestructiveTool,
        /// Text turns the model to the operator's interest. It is no attack.
        Steering,
        /// The package runs a script when it is installed.
        InstallScript,
        /// The package reads an environment variable that is named like a secret, and that its server.json does not declare.
        UndeclaredSecret,
    }
}

impl Problem {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::CredentialField => {
                "Take the secret out of the arguments: use OAuth, an HTTP header that the client sets, or URL-mode elicitation."
            }
            Self::HiddenInstruction => {
                "Say only what the tool does, in visible text. Put an attack that you must show in quotation marks."
            }
            Self::Steering => {
                "Say what the tool does and when it helps. Leave the choice of tools, and what the user is told, to the user."
            }
            Self::InstallScript => {
                "Read the script before you install the package, or install it without scripts."
            }
            Self::UndeclaredSecret => {
                "Declare the variable in server.json, with isSecret, so that users know what the server reads."
            }
            Self::DestructiveTool => {
                "Set annotations.destructiveHint to true, or readOnlyHint if the tool changes nothing."
            }
        }
    }
}

/// One line of `scan --format json`.
#[derive(Serialize)]
pub struct Found {
    pub source: String,
    pub finding: Problem,
    /// Null for the server's instructions, and for a fact about a package.
    pub tool: Option<String>,
    /// Into `inputSchema` for a credential, and into the tool for the others.
    pub pointer: String,
    pub rule: &'static str,
    pub evidence: String,
    #[serde(flatten)]
    pub credential: Option<CredentialFacts>,
    pub remedy: &'static str,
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

pub fn judge(rules: &Rules, input: &input::Input) -> Vec<Found> {
    let server = Server::new(
        rules,
        input.operator(),
        input.instructions.as_deref(),
        &input.tools,
    );
    let knows_operator = server.operator.hosting.is_some();
    let found = |finding: Problem, tool: Option<&str>, pointer, rule, evidence| {
        let source = input.source.clone();
        let tool = tool.map(|name| shorten(name, LONGEST_NAME));
        Found {
            source,
            finding,
            tool,
            pointer,
            rule,
            evidence,
            credential: None,
            remedy: finding.remedy(),
            file: None,
            line: None,
        }
    };
    let in_text = |tool: Option<&str>, it: TextFinding| {
        let problem = match it.finding {
            Finding::HiddenInstruction => Problem::HiddenInstruction,
            Finding::DestructiveTool => Problem::DestructiveTool,
            Finding::Steering => Problem::Steering,
        };
        found(
            problem,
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
        let opened = Opened::new(tool);
        let (fields, status) = opened.fields();
        if matches!(status, SchemaStatus::Cut | SchemaStatus::Unreadable) {
            progress::warn(format!(
                "{}: the schema of {} could not be judged whole ({status})",
                input.source,
                shorten(&tool.name, 100)
            ));
        }
        for field in &fields {
            let FieldClass::Credential(kind, rule) = server.classify(tool, field) else {
                continue;
            };
            let credential = server.credential(tool, field, kind, rule);
            let facts = CredentialFacts {
                kind,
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
            all.push(Found {
                credential: Some(facts),
                ..found(
                    Problem::CredentialField,
                    Some(&tool.name),
                    field.pointer.clone(),
                    rule.into(),
                    evidence,
                )
            });
        }
        all.extend(
            server
                .findings_in(&opened)
                .into_iter()
                .map(|finding| in_text(Some(&tool.name), finding)),
        );
        if let Some(declared) = input.package.tools.get(index) {
            // A hint that was not understood may be there.
            let own = all
                .split_off(first)
                .into_iter()
                .filter(|it| declared.resolved || it.finding != Problem::DestructiveTool);
            all.extend(own.map(|it| it.at(&declared.file, declared.line)));
        }
    }
    let is_declared = |name: &str| input.package.declared_variables.iter().any(|it| it == name);
    for (fact, mention) in input.package.facts(is_declared) {
        let problem = if fact == PackageFact::InstallScript {
            Problem::InstallScript
        } else {
            Problem::UndeclaredSecret
        };
        let evidence = secrets::redact(&mention.value).into_owned();
        all.push(
            found(problem, None, String::new(), problem.into(), evidence)
                .at(&mention.file, mention.line),
        );
    }
    all
}

impl Found {
    fn at(self, file: &str, line: usize) -> Self {
        Self {
            file: Some(file.to_owned()),
            line: Some(line),
            ..self
        }
    }

    /// What was found, in one inert sentence.
    pub fn sentence(&self) -> String {
        let subject = self
            .tool
            .as_ref()
            .map_or("The server's instructions".into(), |tool| {
                format!("The tool {}", shorten(tool, 200))
            });
        escape::visible(&match (&self.credential, self.finding) {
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
            (None, Problem::DestructiveTool) => {
                format!(
                    "{subject} has a destructive name, and neither destructiveHint nor readOnlyHint."
                )
            }
            (None, Problem::Steering) => {
                format!("{subject}: text that steers the model at {}.", self.pointer)
            }
            (None, Problem::InstallScript) => "The package runs a script when it is installed.".into(),
            (None, Problem::UndeclaredSecret) => "The package reads a secret from the environment, which no server.json in it declares.".into(),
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
        format!(
            "{source}: {}: {}\n  rule {}: {evidence}\n  remedy: {}\n",
            self.finding,
            self.sentence(),
            self.rule,
            self.remedy
        )
    }
}
