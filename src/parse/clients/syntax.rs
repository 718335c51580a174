//! Parses a config as JSON, TOML or YAML. The parser's own error message is never shown, since it could quote a key.

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::text::{json, pattern};

/// `None` for a plain list. `file` is the file's name in lower case.
pub fn config(text: &str, file: &str) -> Option<Result<Value>> {
    let is_named_yaml = file.ends_with(".yaml") || file.ends_with(".yml");
    if pattern!(r"^\s*(\{|//|/\*)").is_match(text) && !is_named_yaml {
        Some(of_json(text))
    } else if file.ends_with(".toml") || pattern!(r#"(?m)^\s*\[\s*"?mcp_servers"#).is_match(text) {
        Some(of_toml(text))
    } else if is_named_yaml || pattern!(r"(?m)^(mcpServers|extensions):(\s|$)").is_match(text) {
        Some(of_yaml(text))
    } else {
        None
    }
}

fn of_json(text: &str) -> Result<Value> {
    jsonc_parser::parse_to_serde_value(&json::mend(text), &Default::default()).map_err(|error| {
        anyhow!(
            "it is not JSON at line {}, column {}",
            error.line_display(),
            error.column_display()
        )
    })
}

fn of_toml(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        anyhow!(
            "it is not TOML at line {}",
            before.matches('\n').count() + 1
        )
    })
}

fn of_yaml(text: &str) -> Result<Value> {
    serde_saphyr::from_str(text).map_err(|error| match error.location() {
        Some(location) => anyhow!("it is not YAML at line {}", location.line()),
        None => anyhow!("it is not YAML"),
    })
}
