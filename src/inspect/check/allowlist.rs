//! Builds `allowedMcpServers` and `deniedMcpServers` for Claude Code and GitHub Copilot.
//! Every rule is a URL or a command from the user's own file, so a stranger's listing cannot widen a rule.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Checked, Problem, plain};
use crate::parse::clients::{Launch, has_a_variable};
use crate::text::escape;

pub struct Allowlist {
    pub settings: Value,
    pub warnings: Vec<String>,
}

pub fn of(all: &[Checked], fail_on: &[Problem]) -> Allowlist {
    let (mut allowed, mut denied, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for checked in all {
        let rule = match rule_for(checked) {
            Ok(_) if !checked.is_known() && !checked.fails(fail_on) => {
                Err("not all that it starts is listed")
            }
            rule => rule,
        };
        let list = if checked.fails(fail_on) {
            &mut denied
        } else {
            &mut allowed
        };
        match rule {
            Ok(rule) if !seen.insert((checked.fails(fail_on), rule.to_string())) => {}
            Ok(rule) => list.push(rule),
            Err(why) => warnings.push(escape::visible(&format!(
                "{} in {} enters neither list, since {why}",
                checked.entry.label, checked.source
            ))),
        }
    }
    Allowlist {
        settings: json!({"allowedMcpServers": allowed, "deniedMcpServers": denied}),
        warnings,
    }
}

fn rule_for(checked: &Checked) -> Result<Value, &'static str> {
    let launch = match &checked.entry.launches[..] {
        [launch] => launch,
        [] => return Err("it gives no URL and no command"),
        _ => return Err("it has two targets"),
    };
    let words = launch.words();
    if words
        .iter()
        .any(|word| word.contains('*') || has_a_variable(word))
    {
        return Err("a `*` or a variable in it would match other servers too");
    }
    if !checked.secrets.is_empty() {
        return Err("it holds a secret");
    }
    if !plain::are_no_secret(words, checked) {
        return Err("a part of it could be a secret");
    }
    match launch {
        Launch::Url(url) if url::Url::parse(url).is_ok_and(|url| url.path().len() > 1) => {
            Ok(json!({"serverUrl": url}))
        }
        Launch::Url(_) => Err("a client reads a URL without a path as its whole host"),
        Launch::Command(words) => Ok(json!({"serverCommand": words})),
    }
}
