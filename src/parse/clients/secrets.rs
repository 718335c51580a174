//! The keys that are typed into a config. A reference to a variable, or a placeholder, is none.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::listing::is_a_secret_variable;
use crate::text::json::each;
use crate::text::{pattern, secrets, template};

/// Codex names variables under these, and no values.
const NAMES_OF_VARIABLES: [&str; 3] = ["env_http_headers", "bearer_token_env_var", "env_vars"];

/// Where each stands.
pub fn of_server(server: &Value) -> Vec<String> {
    let mut places = BTreeSet::new();
    add_members(server, &mut places);
    let words = each(&server["command"])
        .chain([&server["command"]])
        .chain(each(&server["args"]));
    // A shell's script is one word, with options of its own.
    let split = |word: &str| {
        shell_words::split(word)
            .ok()
            .filter(|parts| {
                parts
                    .iter()
                    .skip(1)
                    .any(|it| it.starts_with('-') || parts[0].contains('='))
            })
            .unwrap_or_else(|| vec![word.to_owned()])
    };
    let words: Vec<_> = words.filter_map(Value::as_str).flat_map(split).collect();
    for (index, word) in words.iter().enumerate() {
        let value = words
            .get(index + 1)
            .filter(|next| word.starts_with('-') && !next.starts_with('-'));
        let assigned =
            pattern!(r"^(?:--?(?:env|e|header|H)=)?([\w-]+)(?:=|: ?)(.*)$").captures(word);
        let named = match &assigned {
            Some(parts) => place_of(&parts[1], &parts[2]),
            None => value.and_then(|value| place_of(word, value)),
        };
        places.extend(named.or_else(|| place_in(word)));
    }
    Vec::from_iter(places)
}

fn add_members(object: &Value, places: &mut BTreeSet<String>) {
    for (name, value) in object.as_object().into_iter().flatten() {
        match value.as_str() {
            _ if name == "command" || NAMES_OF_VARIABLES.contains(&name.as_str()) => {}
            Some(text) => places.extend(place_of(name, text).or_else(|| place_in(text))),
            None => add_members(value, places),
        }
    }
}

/// `name`, if it is that of a secret and `value` is one.
fn place_of(name: &str, value: &str) -> Option<String> {
    let is_named_so = is_a_secret_variable(name)
        || pattern!(r"(?i)^(cookie|x-auth|auth[_-]header)$").is_match(name);
    let is_a_key = (is_named_so && is_typed(value))
        || secrets::holds_an_issued_key(&without_references(value));
    is_a_key.then(|| secrets::redact(name).into_owned())
}

/// Says where a secret stands in a text that has no name.
pub fn place_in(text: &str) -> Option<String> {
    let text = without_references(text);
    let password =
        secrets::user_information_of(&text).and_then(|part| Some(text[part].split_once(':')?.1));
    let mut values = secrets::secret_parameters(&text)
        .map(|(_, value)| &text[value])
        .chain(password);
    if text.contains("://") && (values.any(is_typed) || secrets::has_a_generated_parameter(&text)) {
        return Some("a URL".into());
    }
    secrets::holds_an_issued_key(&text).then(|| "a value".into())
}

/// `${NAME:-default}` keeps its default.
fn without_references(text: &str) -> String {
    let references = pattern!(
        r"\$\{\w+:-([^{}]*)\}|\$?\{\{[^{}]*\}\}|\$\{[^{}]*\}|\{env:\w+\}|\$\([^()]*\)|\$(?:env:)?[A-Za-z_]\w*$|\$[A-Z_][A-Z0-9_]+|%[A-Z_][A-Z0-9_]{2,}%"
    );
    references.replace_all(text, "$1").into_owned()
}

fn is_typed(value: &str) -> bool {
    let value = without_references(value);
    let value = pattern!(r"(?i)^\s*((bearer|basic|token)\b)?\s*").replace(&value, "");
    let is_no_key = pattern!(
        r"(?ix) ^( true | false | none | null | [0-9]{1,3} | [x*.…_-]* | todo | change[_-]?me | placeholder
                 | (your|insert|enter|replace|paste) [_\ -].* | .*[_\ -]here | op://.* | (~|\.{1,2})?/[\w.-]+/.*\.\w+ | [a-z]:\\.* )$"
    );
    let is_a_placeholder =
        pattern!(r"^[<\[{].*[>\]}]$").is_match(&value) && template::is_template(&value);
    !is_no_key.is_match(value.trim()) && !is_a_placeholder
}
