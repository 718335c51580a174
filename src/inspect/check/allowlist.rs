//! The `allowedMcpServers` and `deniedMcpServers` of Claude Code and GitHub Copilot. Every rule is a URL or a command
//! from the user's own file, so nothing that a stranger lists can widen one.

use serde_json::{Value, json};

use super::{Checked, Problem};
use crate::parse::clients::Launch;
use crate::text::{escape, pattern, secrets};

pub struct Allowlist {
    pub settings: Value,
    pub warnings: Vec<String>,
}

pub fn of(all: &[Checked], fail_on: &[Problem]) -> Allowlist {
    let (mut allowed, mut denied, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for checked in all {
        let rule = match rule_for(checked) {
            Ok(_) if checked.listings.is_empty() && !checked.fails(fail_on) => {
                Err("no listing names it")
            }
            rule => rule,
        };
        let list = if checked.fails(fail_on) {
            &mut denied
        } else {
            &mut allowed
        };
        match rule {
            Ok(rule) if list.contains(&rule) => {}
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
    let (rule, words) = match &checked.entry.launch {
        Some(Launch::Url(url)) => (json!({"serverUrl": url}), std::slice::from_ref(url)),
        Some(Launch::Command(words)) => (json!({"serverCommand": words}), &words[..]),
        None => return Err("it gives no URL and no command"),
    };
    // What a listing has made public is no secret, however random it looks.
    let is_public = |word: &str| {
        let is_an_endpoint = checked
            .listings
            .iter()
            .flat_map(|it| &it.endpoints)
            .any(|it| it.url == word);
        let packages = checked.listings.iter().flat_map(|it| &it.packages);
        let version = pattern!(r"^([@:=]+[\w.+-]{1,20})?(@sha256:[0-9a-f]{64})?$");
        is_an_endpoint
            || packages
                .filter_map(|it| word.strip_prefix(&it.identifier))
                .any(|rest| version.is_match(rest))
    };
    let may_be_a_secret = |word: &String| {
        let without_digest = pattern!(r"@sha256:[0-9a-f]{64}$").replace(word, "");
        secrets::redact(&without_digest) != without_digest && !is_public(word)
    };
    if words
        .iter()
        .any(|word| word.contains('*') || word.contains("${"))
    {
        Err("a `*` or a `${` in it would match other servers too")
    } else if !checked.entry.secrets.is_empty() || words.iter().any(may_be_a_secret) {
        Err("it holds a secret")
    } else {
        Ok(rule)
    }
}
