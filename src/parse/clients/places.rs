//! Where each client keeps its servers. Nothing else in a config is a server.

use anyhow::{Result, bail};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Servers under their labels.
    Map,
    /// Servers under their labels, or a list of servers that each have a `name`.
    MapOrList,
    /// A map or a list that also holds other things. Only a member with a command or a URL is a server.
    Mixed,
}

/// A `*` stands for every member.
const PLACES: [(&[&str], Holds); 12] = [
    // Claude Desktop, Claude Code, Cursor, Windsurf, Gemini CLI and Continue
    (&["mcpServers"], Holds::MapOrList),
    // Claude Code
    (&["projects", "*", "mcpServers"], Holds::Map),
    // VS Code: mcp.json, settings, a workspace and a dev container
    (&["servers"], Holds::Map),
    (&["mcp", "servers"], Holds::Map),
    (&["mcp.servers"], Holds::Map),
    (&["settings", "mcp", "servers"], Holds::Map),
    (&["customizations", "vscode", "mcp", "servers"], Holds::Map),
    // Codex
    (&["mcp_servers"], Holds::Map),
    // OpenCode
    (&["mcp"], Holds::Mixed),
    // Zed
    (&["context_servers"], Holds::Map),
    // Continue's config.json
    (
        &["experimental", "modelContextProtocolServers"],
        Holds::MapOrList,
    ),
    // Goose
    (&["extensions"], Holds::Mixed),
];

pub struct Placed<'c> {
    pub label: String,
    pub server: &'c Value,
    /// The number of its project, in a file that has several.
    pub project: Option<usize>,
}

/// `file` is the file's name in lower case.
pub fn servers<'c>(config: &'c Value, file: &str) -> Result<Vec<Placed<'c>>> {
    let named = &config["mcpServers"];
    if named.is_string() || crate::text::json::each(named).any(Value::is_string) {
        bail!("its `mcpServers` gives the path of another file; check that file");
    }
    let mut servers = Vec::new();
    let of = |project| {
        move |(label, server): (String, &'c Value)| Placed {
            label,
            server,
            project,
        }
    };
    for (path, holds) in PLACES {
        for (number, place) in at(config, path).into_iter().enumerate() {
            if place.is_object() || holds != Holds::Map {
                let is_one = |server: &Value| holds != Holds::Mixed || has_a_target(server);
                let found = members(place).filter(|(_, server)| is_one(server));
                servers.extend(found.map(of(path.contains(&"*").then_some(number))));
            }
        }
    }
    // A plugin's `.mcp.json` has its servers at the top level. A file of another name is read so only if all of its
    // members are plainly servers.
    let is_plainly_one = |server: &Value| {
        !server["command"].is_null() || matches!(server["type"].as_str(), Some("http" | "sse"))
    };
    let is_a_plugins =
        file.ends_with(".mcp.json") || members(config).all(|it| is_plainly_one(it.1));
    if servers.is_empty() && is_a_plugins {
        let found = members(config).filter(|(_, server)| has_a_target(server));
        servers.extend(found.map(of(None)));
    }
    // People write a comment as a member whose value is text.
    servers.retain(|it| it.server.is_object());
    Ok(servers)
}

fn has_a_target(server: &Value) -> bool {
    // Goose installs the `dependencies` of an extension that is written into its config.
    !super::server::launches(server).is_empty() || server["dependencies"].is_array()
}

fn at<'c>(value: &'c Value, path: &[&str]) -> Vec<&'c Value> {
    match path {
        [] => vec![value],
        ["*", rest @ ..] => members(value).flat_map(|(_, it)| at(it, rest)).collect(),
        [name, rest @ ..] => at(&value[name], rest),
    }
}

fn members(place: &Value) -> impl Iterator<Item = (String, &Value)> {
    let labelled = place.as_object().into_iter().flatten();
    let listed = (1..)
        .zip(crate::text::json::each(place))
        .map(|(number, server)| {
            let name = server["name"].as_str().or(server["uses"].as_str());
            (
                name.map_or(format!("server {number}"), str::to_owned),
                server,
            )
        });
    labelled
        .map(|(label, server)| (label.clone(), server))
        .chain(listed)
}
