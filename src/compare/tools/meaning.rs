//! What a text or a schema says, apart from how it is written down.

use serde_json::Value;

use crate::text::json;

/// The keywords of JSON Schema whose lists are sets.
const UNORDERED: [&str; 6] = ["required", "enum", "type", "anyOf", "oneOf", "allOf"];

/// Collapses white space. Invisible characters are not white space, so they stay.
pub fn of_text(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

pub fn of_schema(schema: &str) -> String {
    // Some servers serialise their schema twice.
    let unwrapped = json::string(Some(schema));
    match json::bounded(unwrapped.as_deref().unwrap_or(schema)) {
        Some(parsed) if parsed.value.is_null() && !parsed.cut => String::new(),
        Some(mut parsed) if !parsed.cut => {
            tidy(&mut parsed.value);
            parsed.value.to_string()
        }
        _ => of_text(schema),
    }
}

/// Removes what does not change a schema's meaning. Keys need no sorting, since a `Value` keeps them sorted.
fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => *text = of_text(text),
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(members) => {
            // A field that is named `$schema` or `required` has an object as its value, so it is not removed.
            members.retain(|key, member| match (key.as_str(), member) {
                ("$schema", Value::String(_)) => false,
                ("required", Value::Array(names)) => !names.is_empty(),
                _ => true,
            });
            for (key, member) in members {
                tidy(member);
                if let Value::Array(items) = member
                    && UNORDERED.contains(&key.as_str())
                {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}
