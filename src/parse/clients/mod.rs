//! Reads the servers in an MCP client's config or a plain list. No error quotes the file, since it may hold a key.

mod places;
mod runners;
mod secrets;
mod server;
mod shell;
mod starts;
mod syntax;
mod target;
#[cfg(test)]
mod tests;

use anyhow::{Result, anyhow, bail};

use self::places::Placed;
pub use self::server::Launch;
pub use self::shell::{has_a_variable, is_a_path, name_of};
pub use self::starts::Starts;
pub use self::target::{Address, Package, Target, url_key};
use crate::text::decode;

pub struct ConfigEntry {
    /// The user's own name for it, which identifies nothing. In a list, the line less any secret.
    pub label: String,
    /// The number of its project, in a file that has several. The servers of two projects never run together.
    pub project: Option<usize>,
    pub starts: Starts,
    /// What the client would connect to or start, as it is written. A name in a list has none.
    pub launches: Vec<Launch>,
    /// Where a key is typed into the file: the name of a variable, header or option, never its value.
    pub secrets: Vec<String>,
}

/// The entries in the text of `file`.
pub fn entries(text: &str, file: &str) -> Result<Vec<ConfigEntry>> {
    let file = file.to_lowercase();
    let entries = match syntax::config(text, &file).transpose()? {
        Some(config) => Vec::from_iter(places::servers(&config, &file)?.into_iter().map(of_server)),
        None => of_list(text)?,
    };
    if entries.is_empty() {
        bail!("it names no MCP server where a client keeps them, such as under `mcpServers`");
    }
    if let Some(entry) = entries.iter().find(|entry| is_garbled(entry)) {
        bail!(
            "the entry `{}` is not in UTF-8; save the file as UTF-8",
            entry.label
        );
    }
    Ok(entries)
}

fn is_garbled(entry: &ConfigEntry) -> bool {
    let words = entry.launches.iter().flat_map(Launch::words);
    words
        .chain([&entry.label])
        .any(|word| decode::is_garbled(word))
}

fn of_server(placed: Placed) -> ConfigEntry {
    let server = placed.server;
    let launches = server::launches(server);
    ConfigEntry {
        label: crate::text::secrets::redact(&placed.label).into_owned(),
        project: placed.project,
        starts: Starts::of(&launches, server::variables(server)),
        launches,
        secrets: secrets::of_server(server),
    }
}

fn of_list(text: &str) -> Result<Vec<ConfigEntry>> {
    let entry = |(line, text): (usize, &str)| {
        let target = Target::of_line(text)
            .ok_or_else(|| anyhow!("line {line} is no server name, URL or package"))?;
        let is_a_url = matches!(target, Target::Url(_));
        let shown = match &target {
            Target::Url(address) => &address.key,
            _ => text,
        };
        Ok(ConfigEntry {
            label: crate::text::secrets::redact(shown).into_owned(),
            project: None,
            launches: Vec::from_iter(is_a_url.then(|| Launch::Url(text.to_owned()))),
            secrets: Vec::from_iter(secrets::place_in(text)),
            starts: Starts::of_target(target),
        })
    };
    decode::list_entries(text)?.into_iter().map(entry).collect()
}
