//! Findings as a SARIF 2.1.0 log, for code scanning.

use std::path::{Path, PathBuf};

use std::collections::HashMap;

use serde_json::{Value, json};

use super::input::Input;
use super::{Reported, ScanFinding};
use crate::model::kind::Kind;
use crate::text::{escape, fingerprint, head_of, path_segment, pattern};

/// A field further from its tool's name than this is reported at the tool.
const FIELD_SEARCH_BYTES: usize = 16 << 10;

pub fn results(input: &Input, all: &[ScanFinding]) -> Vec<Value> {
    let lines = Lines::of(input.text.as_deref().unwrap_or_default());
    let uri = uri_of(input);
    // Within a folder a file is named as the user would open it, and within an archive by its own path.
    let source = Path::new(&input.source);
    let folder = source.is_dir().then(|| from_current_folder(source));
    let located = |found: &ScanFinding| match found.file.as_ref().zip(found.line) {
        Some((file, line)) => result(
            found,
            &encoded(
                &folder
                    .clone()
                    .unwrap_or_default()
                    .join(file)
                    .to_string_lossy(),
            ),
            line,
        ),
        None => result(found, &uri, lines.of_finding(found).unwrap_or(1)),
    };
    all.iter().map(located).collect()
}

/// The input's location. It is always relative, since GitHub refuses one with a scheme such as `https:`.
fn uri_of(input: &Input) -> String {
    let path = match (&input.text, url::Url::parse(&input.source)) {
        (None, Ok(url)) => format!(
            "{}{}",
            url.host_str().unwrap_or_default(),
            url.path().trim_end_matches('/')
        ),
        _ => from_current_folder(Path::new(&input.source))
            .to_string_lossy()
            .into_owned(),
    };
    encoded(&path)
}

/// Code scanning finds a file only by its path from the checkout, which is where `scan` is run.
fn from_current_folder(path: &Path) -> PathBuf {
    let relative = || {
        pathdiff::diff_paths(
            std::path::absolute(path).ok()?,
            std::env::current_dir().ok()?,
        )
    };
    relative().unwrap_or_else(|| path.to_owned())
}

fn encoded(path: &str) -> String {
    path.split(['/', '\\'])
        .map(path_segment)
        .collect::<Vec<_>>()
        .join("/")
}

/// Escapes a SARIF message, where brackets make a link and braces a placeholder.
/// Viewers also link URLs and render tags.
fn inert(message: &str) -> String {
    let text = escape::visible(message)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    text.replace('{', "{{")
        .replace('}', "}}")
        .replace('<', "\\<")
        .replace("://", "\\://")
        .replace("www.", "www\\.")
}

fn level(found: &ScanFinding) -> &'static str {
    let is_third_party = found
        .credential
        .as_ref()
        .is_some_and(|it| it.third_party == Some(true));
    match found.finding {
        Reported::Finding(Kind::HiddenInstruction) => "error",
        Reported::Finding(Kind::Credential) if is_third_party => "error",
        Reported::Finding(Kind::Credential | Kind::DestructiveTool) => "warning",
        _ => "note",
    }
}

fn with_remedy(sentence: &str, reported: Reported) -> String {
    match reported.remedy() {
        Some(remedy) => format!("{sentence} {remedy}"),
        None => sentence.to_owned(),
    }
}

fn result(found: &ScanFinding, uri: &str, line: usize) -> Value {
    let tool = found.tool.as_deref().unwrap_or_default();
    let message = inert(&format!(
        "{} Evidence: {}",
        with_remedy(&found.sentence(), found.finding),
        found.evidence
    ));
    // A package's facts have neither a tool nor a pointer to tell them apart.
    let place = if found.pointer.is_empty() && found.capability.is_none() {
        &found.evidence
    } else {
        &found.pointer
    };
    // GitHub tracks an alert by `primaryLocationLineHash` alone, and computes that only for a file that exists.
    let identity = fingerprint([tool, place, found.rule]);
    json!({
        "ruleId": found.finding,
        "ruleIndex": Reported::all().position(|kind| kind == found.finding),
        "level": level(found),
        "message": {"text": message},
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
            "logicalLocations": [{"fullyQualifiedName": format!("{tool}{}", found.pointer)}],
        }],
        "partialFingerprints": {"finding/v1": identity, "primaryLocationLineHash": format!("{identity}:1")},
        "properties": found,
    })
}

/// Where the lines and the tools of a file begin. It is read once, however many findings it has.
struct Lines<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
    /// The byte offset of each tool's name, keyed by that name as JSON.
    tools: HashMap<&'t str, usize>,
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        let mut tools = HashMap::new();
        for name in pattern!(r#""name"\s*:\s*("(?:[^"\\]|\\.)*")"#)
            .captures_iter(text)
            .filter_map(|found| found.get(1))
        {
            tools.entry(name.as_str()).or_insert(name.start());
        }
        Self {
            text,
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            tools,
        }
    }

    /// The line that names the tool, or the field's line after it.
    fn of_finding(&self, found: &ScanFinding) -> Option<usize> {
        let quoted = |name: &str| Value::from(name).to_string();
        let tool_at = *self.tools.get(quoted(found.tool.as_deref()?).as_str())?;
        let field = found
            .pointer
            .rsplit('/')
            .next()
            .filter(|_| found.credential.is_some());
        let field_at = field.and_then(|field| {
            head_of(&self.text[tool_at..], FIELD_SEARCH_BYTES).find(&quoted(field))
        });
        let at = tool_at + field_at.unwrap_or_default();
        Some(self.line_ends.partition_point(|end| *end < at) + 1)
    }
}

/// `errors` are the inputs that could not be scanned.
pub fn log(results: Vec<Value>, errors: &[String], rules_version: &str) -> Value {
    let rule = |kind: Reported| {
        let meaning = kind.meaning();
        json!({
            "id": kind,
            "shortDescription": {"text": meaning},
            "fullDescription": {"text": with_remedy(meaning, kind)},
            "help": {"text": kind.remedy().unwrap_or(meaning)},
        })
    };
    let notifications: Vec<_> = errors
        .iter()
        .map(|error| json!({"level": "error", "message": {"text": inert(error)}}))
        .collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "mcp-census",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Reported::all().map(rule).collect::<Vec<_>>(),
                "properties": {"rules_version": rules_version},
            }},
            "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_location_of_an_endpoint_has_no_scheme() {
        let input = Input {
            source: "https://a.test:8443/v1/mcp/?team=1".into(),
            ..Input::default()
        };
        assert_eq!(uri_of(&input), "a.test/v1/mcp");
    }
}
