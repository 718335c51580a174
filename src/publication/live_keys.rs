//! Publishes a listed URL that holds a key as a template with a placeholder, so that no row points to the live key.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::judge::checks::{CheckId, CheckResult, handshake};
use crate::judge::declared::DeclaredIn;
use crate::judge::outcome::Outcome;
use crate::model::failure::{Cause, TEMPLATE_DETAIL};
use crate::model::reply::Reply;
use crate::tables::Folder;
use crate::tables::listed::{DeclaredSecret, Remote};
use crate::tables::probed::Endpoint;
use crate::tables::trust::Check;
use crate::text::secrets::{self, KeyPlace};
use crate::text::template;

/// Maps each URL that holds a key to its template. Distinct URLs stay distinct, so that joins still hold.
pub struct UrlTemplates(HashMap<String, String>);

impl UrlTemplates {
    pub fn read(tables: &Folder) -> Result<Self> {
        let mut taken = HashSet::new();
        let mut with_keys = Vec::new();
        tables.for_each(|Remote { url, .. }| {
            if as_template(&url, "") != url {
                with_keys.push(url);
            } else if template::is_template(&url) {
                taken.insert(url);
            }
        })?;
        let mut url_templates = HashMap::new();
        for url in with_keys {
            let suffixes =
                std::iter::once(String::new()).chain((2..).map(|number: u64| number.to_string()));
            url_templates.entry(url).or_insert_with_key(|url| {
                let mut templates = suffixes.map(|suffix| as_template(url, &suffix));
                templates
                    .find(|template| taken.insert(template.clone()))
                    .unwrap_or_default()
            });
        }
        Ok(Self(url_templates))
    }

    /// The template for `text` if that is a URL with a key, from this census or an earlier one. Otherwise `None`.
    pub fn of(&self, text: &str) -> Option<String> {
        if !text.starts_with("http") || text.contains(char::is_whitespace) {
            return None;
        }
        let known = self.0.get(text).cloned();
        known.or_else(|| Some(as_template(text, "")).filter(|template| template != text))
    }

    pub fn endpoint(&self, row: Endpoint) -> Endpoint {
        if !self.0.contains_key(&row.url) || row.outcome != Some(Outcome::SkippedCredential) {
            return row;
        }
        let refusal = Reply::failed(&row.url, Cause::Template.because(TEMPLATE_DETAIL));
        Endpoint {
            outcome: Some(Outcome::SkippedTemplate),
            failure: refusal.cause(),
            trouble: Some(refusal.trouble()),
            ..row
        }
    }
}

/// Shows `skipped_credential` as `skipped_template` in `changes`, where a state is an outcome or a
/// class of authentication.
pub fn state(state: String) -> String {
    match state.parse() {
        Ok(Outcome::SkippedCredential) => Outcome::SkippedTemplate.to_string(),
        _ => state,
    }
}

/// Gives a template and a URL with a key the same evidence. Tables of earlier releases told them apart.
pub fn check(row: Check) -> Check {
    let needs_a_value = |url: &String| template::is_template(&as_template(url, ""));
    let was_skipped = row.check_id == CheckId::Handshake && row.result == CheckResult::Skip;
    if !was_skipped || !row.source_url.as_ref().is_some_and(needs_a_value) {
        return row;
    }
    row.with_evidence(Some(handshake::not_reached(Outcome::SkippedTemplate)))
}

pub fn declared_secret(mut row: DeclaredSecret) -> DeclaredSecret {
    if row.place == DeclaredIn::UrlValue {
        row.place = DeclaredIn::UrlTemplate;
        row.name = row.name.replace("user:password", "password");
    }
    row
}

/// Each key becomes a placeholder with the name that it has in `declared_secrets`.
fn as_template(url: &str, suffix: &str) -> String {
    let mut template = String::new();
    let mut done = 0;
    for (place, key) in secrets::keys_in_url(url) {
        template += &url[done..key.start];
        template += &match place {
            KeyPlace::User => format!("{{user}}:{{password{suffix}}}"),
            KeyPlace::Parameter(_) | KeyPlace::Elsewhere => {
                let name = place
                    .name()
                    .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
                format!("{{{name}{suffix}}}")
            }
        };
        done = key.end;
    }
    template + &url[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_key_becomes_a_placeholder() {
        let url = "https://me:KEY@a.test/KEY/mcp?k=KEY&api-key=KEY&token={mine}";
        assert_eq!(
            super::as_template(&url.replace("KEY", "hf_m4Tq8ZrB2wLx6NcV9hJd3KpF"), ""),
            "https://{user}:{password}@a.test/{key}/mcp?k={key}&api-key={api_key}&token={mine}"
        );
    }
}
