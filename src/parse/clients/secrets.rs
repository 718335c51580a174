//! Finds the keys that are typed into a config. A variable, a placeholder or a key file's path is not a key.

use std::collections::BTreeSet;

use serde_json::Value;

use super::server::{self, Launch};
use super::shell::is_a_path;
use crate::model::listing::is_a_secret_variable;
use crate::text::secrets::{self, Sign};
use crate::text::{pattern, template};

/// Under these members, Codex and Goose list the names of variables and not their values.
const NAMES_OF_VARIABLES: [&str; 4] = [
    "env_http_headers",
    "bearer_token_env_var",
    "env_vars",
    "env_keys",
];

/// The places in a server's entry that hold a key, such as the name of a variable, a header or an option.
pub fn of_server(server: &Value) -> Vec<String> {
    let mut places = BTreeSet::new();
    add_members(server, &mut places);
    for launch in server::launches(server) {
        if let Launch::Command(words) = launch {
            add_arguments(&words, &mut places);
            // A shell's line is one word, with options of its own.
            let lines = words.iter().filter(|word| word.contains(" -"));
            for parts in lines.filter_map(|line| shell_words::split(line).ok()) {
                add_arguments(&parts, &mut places);
            }
        }
    }
    Vec::from_iter(places)
}

fn add_arguments(words: &[String], places: &mut BTreeSet<String>) {
    // Database clients take a login as `-u` and `-p`. To Docker these are a user and a port.
    let has_a_user = words
        .iter()
        .any(|word| pattern!("^(-u|--user)").is_match(word));
    for (index, word) in words.iter().enumerate() {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let next = next.map_or("", String::as_str);
        if pattern!(r"^--[\w-]+$").is_match(word) {
            places.extend(place_of(word, next));
        } else if pattern!(r"^-[\w-]+$").is_match(word) && place_of(word, next).is_some() {
            // A short option may have a password attached, so the option's own text is not reported.
            places.insert("an option".into());
        }
        if pattern!("(?i)^(bearer|basic) ").is_match(word)
            && word.split(' ').count() == 2
            && is_typed(word)
        {
            places.insert("a header".into());
        }
        if let Some(attached) = word.strip_prefix("-p").filter(|_| has_a_user) {
            let value = if attached.is_empty() { next } else { attached };
            if is_typed(value) && !pattern!(r"^[0-9.:]+(/\w+)?$").is_match(value) {
                places.insert("-p".into());
            }
        }
        places.extend(place_in(word));
    }
}

fn add_members(object: &Value, places: &mut BTreeSet<String>) {
    for (name, value) in object.as_object().into_iter().flatten() {
        match value.as_str() {
            _ if NAMES_OF_VARIABLES.contains(&name.as_str()) => {}
            Some(text) => places.extend(place_of(name, text).or_else(|| place_in(text))),
            None => add_members(value, places),
        }
    }
}

/// `name`, if `value` is a secret by that name or by its own shape.
fn place_of(name: &str, value: &str) -> Option<String> {
    let is_all_of_it =
        |it: &secrets::Secret| it.sign == Sign::Prefix && it.range.len() == value.len();
    let is_meant_as_one = is_named_so(name) || secrets::find(value).iter().any(is_all_of_it);
    let is_a_key = (is_meant_as_one && is_typed(value)) || holds(value, &[Sign::Issued]);
    is_a_key.then(|| secrets::redact(name).into_owned())
}

fn is_named_so(name: &str) -> bool {
    is_a_secret_variable(name) || pattern!(r"(?i)^(cookie|x-auth|auth[_-]header)$").is_match(name)
}

/// The place of a secret within `text`, which has no name of its own.
pub fn place_in(text: &str) -> Option<String> {
    // Variables, headers, JSON and connection strings all give a name before its value.
    let names = pattern!(r#"(?:^|[\s{,;="'])([\w-]+)\\?["']?\s*(?:=|:)"#);
    let value = pattern!(
        r#"^\s*\\?["']?((?i:bearer |basic |token )?(?:\$?\{\{[^{}]*\}\}|\$\([^()]*\)|<[^<>]*>|[^\s"';,])*)"#
    );
    let mut from = 0;
    while let Some(name) = names.captures_at(text, from) {
        let end = name.get_match().end();
        let is_typed_after = || {
            value
                .captures(&text[end..])
                .is_some_and(|it| is_typed(&it[1]))
        };
        if is_named_so(&name[1]) && is_typed_after() {
            return Some(secrets::redact(&name[1]).into_owned());
        }
        from = end - 1;
    }
    let text = without_references(text);
    let logins =
        pattern!(r"(?:://[^\s:/@]*:|^[\w.-]+:)([^\s]+)@(?:tcp\(|unix\()|://[^\s:/@]*:([^\s@]+)@")
            .captures_iter(&text);
    let mut passwords = logins.filter_map(|found| found.get(1).or(found.get(2)));
    let has_a_login = passwords
        .any(|it| is_typed(it.as_str()) && !pattern!(r"^[0-9]{1,5}/").is_match(it.as_str()));
    if has_a_login
        || holds(&text, &[Sign::UrlParameter])
        || (text.contains("://") && secrets::has_a_generated_parameter(&text))
    {
        return Some("a URL".into());
    }
    let is_a_connection_string = pattern!(r"(?i);\s*(pwd|password)\s*=").is_match(&text);
    let holds_one =
        holds(&text, &[Sign::Issued]) || (is_a_connection_string && holds(&text, &[Sign::Stated]));
    holds_one.then(|| "a value".into())
}

fn holds(text: &str, signs: &[Sign]) -> bool {
    let is_one =
        |it: &secrets::Secret| signs.contains(&it.sign) && is_typed(&text[it.range.clone()]);
    secrets::find(text).iter().any(is_one)
}

/// Removes the references to variables. `${NAME:-default}` leaves its default, which may be a key.
fn without_references(text: &str) -> String {
    let references = pattern!(
        r"\$\{\w+:-([^{}]*)\}|\$?\{\{[^{}]*\}\}|\$\{[^{}]*\}|\{(?:env|file):[^{}]+\}|\$\([^()]*\)|\$(?:env:)?[A-Za-z_]\w*$|\$[A-Z_][A-Z0-9_]+|%[A-Z_][A-Z0-9_]{2,}%"
    );
    references.replace_all(text, "$1").into_owned()
}

fn is_typed(value: &str) -> bool {
    // A key in base64 may begin with a slash too.
    let is_base64 = pattern!(r"^[A-Za-z0-9+/=]{24,}$").is_match(value)
        && crate::text::randomness::is_generated(value);
    let is_a_file = (is_a_path(value) && !is_base64)
        || pattern!(r"^[\w./\\-]+\.(json|pem|key|p8|p12|txt)$").is_match(value);
    let value = without_references(value);
    let value = pattern!(r"(?i)^\s*((bearer|basic|token)\b)?\s*").replace(&value, "");
    let is_no_key = pattern!(
        r"(?ix) ^( true | false | none | null | [0-9]{1,3} | [x*.…_{}\[\]\\-]* | todo | change[_-]?me | op://.*
                 | (.*[_\ -])? (your|insert|enter|replace|paste) [_\ -].* | .*[_\ -]here | (?-i:your[A-Z].*)
                 | ([a-z0-9]{1,10}[_-]){0,3} (x{3,}[x_-]* | \*{3,} | \.{3} | … | <[^<>]*>)
                 | ([_\ -]? (my|your|the|db|api|access|secret|key|token|pass|password|pwd|example|placeholder|dummy|redacted))+ )$"
    );
    let is_a_placeholder =
        pattern!(r"^[<\[{].*[>\]}]$").is_match(&value) && template::is_template(&value);
    !is_a_file && !is_no_key.is_match(value.trim()) && !is_a_placeholder
}
