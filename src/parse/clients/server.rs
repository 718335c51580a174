//! The command, the URL and the variables of one server, in every client's spelling.

use serde_json::Value;

use crate::text::json::each;

const URL_KEYS: [&str; 4] = ["url", "httpUrl", "serverUrl", "uri"];
const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "path"];
const VARIABLE_KEYS: [&str; 3] = ["env", "envs", "environment"];

#[derive(PartialEq)]
pub enum Launch {
    Url(String),
    Command(Vec<String>),
}

impl Launch {
    pub fn words(&self) -> &[String] {
        match self {
            Self::Url(url) => std::slice::from_ref(url),
            Self::Command(words) => words,
        }
    }
}

/// Zed once nested the settings under `command`, Continue under `transport`, and Goose may under `config`.
fn parts(server: &Value) -> [&Value; 4] {
    [
        server,
        &server["command"],
        &server["transport"],
        &server["config"],
    ]
}

/// Every URL and command in a server's entry, since clients differ in which one they use.
pub fn launches(server: &Value) -> Vec<Launch> {
    let mut launches = Vec::new();
    for part in parts(server) {
        let urls = URL_KEYS.iter().filter_map(|key| part[key].as_str());
        let urls = urls.map(str::trim).filter(|url| !url.is_empty());
        launches.extend(urls.map(|url| Launch::Url(url.to_owned())));
        for key in COMMAND_KEYS {
            // Only a nested command has a `path`.
            let is_a_command = key != "path" || std::ptr::eq(part, &server["command"]);
            let program = words(&part[key]);
            if is_a_command && !program.is_empty() {
                launches.push(Launch::Command([program, words(&part["args"])].concat()));
            }
        }
    }
    launches.dedup();
    launches
}

fn words(value: &Value) -> Vec<String> {
    let word = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    let alone = crate::text::json::text(value);
    alone.into_iter().chain(each(value).map(word)).collect()
}

pub fn variables(server: &Value) -> impl Iterator<Item = (&str, &str)> {
    let maps = parts(server)
        .into_iter()
        .flat_map(|part| VARIABLE_KEYS.map(|key| &part[key]));
    maps.filter_map(Value::as_object)
        .flatten()
        .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}
