//! The servers that an MCP client's config names, or a plain list. No error repeats what a file holds, since that may be a key.

mod command;
mod secrets;
mod target;
#[cfg(test)]
mod tests;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

pub use self::target::{Package, Target, url_key};
use crate::text::json::each;
use crate::text::{decode, pattern};

/// Where each client keeps its servers, as JSON pointers.
const SERVER_MAPS: [&str; 6] = [
    "/mcpServers",
    "/servers",
    "/mcp_servers",
    "/mcp/servers",
    "/mcp.servers",
    "/customizations/vscode/mcp/servers",
];
const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];

pub struct Entry {
    /// The user's own name for it, which identifies nothing. In a list, the line less any secret.
    pub label: String,
    pub target: Target,
    /// What the client would connect to or start, as it is written. A name in a list has none.
    pub launch: Option<Launch>,
    /// Where a key is typed into the file: the name of a variable, header or option, never its value.
    pub secrets: Vec<String>,
}

pub enum Launch {
    Url(String),
    Command(Vec<String>),
}

/// `is_toml` says that the file is named so.
pub fn entries(text: &str, is_toml: bool) -> Result<Vec<Entry>> {
    let entries = if pattern!(r"^\s*(\{|//|/\*)").is_match(text) {
        of_config(&json(text)?)
    } else if is_toml || pattern!(r#"(?m)^\s*\[\s*"?mcp_servers"#).is_match(text) {
        of_config(&toml(text)?)
    } else {
        of_list(text)?
    };
    if entries.is_empty() {
        bail!(
            "it names no MCP server; a config has them under `mcpServers`, `servers` or `mcp_servers`"
        );
    }
    if let Some(entry) = entries.iter().find(|entry| is_garbled(entry)) {
        bail!(
            "the entry `{}` is not in UTF-8; save the file as UTF-8",
            entry.label
        );
    }
    Ok(entries)
}

fn is_garbled(entry: &Entry) -> bool {
    let words = match &entry.launch {
        Some(Launch::Url(url)) => std::slice::from_ref(url),
        Some(Launch::Command(words)) => words.as_slice(),
        None => &[],
    };
    words
        .iter()
        .chain([&entry.label])
        .any(|word| decode::is_garbled(word))
}

fn json(text: &str) -> Result<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(|error| {
        anyhow!(
            "it is not JSON at line {}, column {}",
            error.line_display(),
            error.column_display()
        )
    })
}

fn toml(text: &str) -> Result<Value> {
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

fn of_config(config: &Value) -> Vec<Entry> {
    // Claude Code keeps each project's servers apart.
    let projects = config["projects"]
        .as_object()
        .into_iter()
        .flat_map(|projects| projects.values());
    let maps = [config].into_iter().chain(projects).flat_map(|scope| {
        SERVER_MAPS
            .iter()
            .filter_map(|at| scope.pointer(at)?.as_object())
    });
    let mut servers: Vec<_> = maps.flatten().collect();
    if servers.is_empty() {
        // A plugin's `.mcp.json` has its servers at the top.
        servers.extend(
            config
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, server)| launch_of(server).is_some()),
        );
    }
    // People write a comment as a member whose value is text.
    servers.retain(|(_, server)| server.is_object());
    servers
        .into_iter()
        .map(|(label, server)| of_server(label, server))
        .collect()
}

fn of_server(label: &str, server: &Value) -> Entry {
    let launch = launch_of(server);
    let target = match &launch {
        Some(Launch::Url(url)) => Target::of_url(url),
        // An environment variable can send a package runner to another registry.
        Some(Launch::Command(_)) if names_a_registry(&server["env"]) => Target::Unknown,
        Some(Launch::Command(words)) => command::target(words),
        None => Target::Unknown,
    };
    Entry {
        label: crate::text::secrets::redact(label).into_owned(),
        target,
        launch,
        secrets: secrets::of_server(server),
    }
}

fn names_a_registry(environment: &Value) -> bool {
    let mut names = environment.as_object().into_iter().flat_map(|it| it.keys());
    names.any(|name| {
        pattern!(r"(?i)^(npm_config_registry|(uv|pip)_(default_|extra_)?index(_url)?)$")
            .is_match(name)
    })
}

fn launch_of(server: &Value) -> Option<Launch> {
    let url = URL_KEYS
        .iter()
        .find_map(|key| server[key].as_str())
        .filter(|url| !url.is_empty());
    let url = url.map(|url| Launch::Url(url.trim().to_owned()));
    let program = server["command"]
        .as_str()
        .filter(|it| !it.is_empty())
        .map(|_| &server["command"]);
    let words = program
        .into_iter()
        .chain(each(&server["command"]))
        .chain(each(&server["args"]));
    let words: Vec<_> = words
        .map(|word| {
            word.as_str()
                .map_or_else(|| word.to_string(), str::to_owned)
        })
        .collect();
    let has_command = program.is_some() || server["command"].is_array();
    let command = has_command.then_some(Launch::Command(words));
    // Where both are given, the type decides. Without one, a client starts the command.
    match server["type"].as_str() {
        Some("stdio") | None => command.or(url),
        Some(_) => url.or(command),
    }
}

fn of_list(text: &str) -> Result<Vec<Entry>> {
    let entry = |(line, text): (usize, &str)| {
        let target = Target::of_line(text)
            .ok_or_else(|| anyhow!("line {line} is no server name, URL or package"))?;
        let is_a_url = matches!(target, Target::Url(_));
        let shown = match &target {
            Target::Url(url) => url,
            _ => text,
        };
        Ok(Entry {
            label: crate::text::secrets::redact(shown).into_owned(),
            launch: is_a_url.then(|| Launch::Url(text.to_owned())),
            secrets: Vec::from_iter(secrets::place_in(text)),
            target,
        })
    };
    decode::list_entries(text)?.into_iter().map(entry).collect()
}
