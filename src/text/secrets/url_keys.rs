//! Finds the keys in one URL. Such a URL is never requested, its operator is told, and it is published as a template.

use std::ops::Range;

use super::recognise::{Certainty, Secret, Sign, find};
use super::url_parts::{hosts, secret_parameters, user_information_of};
use crate::text::template;

pub enum KeyPlace<'u> {
    /// Before the `@`.
    User,
    /// Under this parameter, which is named like a credential.
    Parameter(&'u str),
    /// Anywhere else after the host, where only its own shape gives it away.
    Elsewhere,
}

impl<'u> KeyPlace<'u> {
    pub fn name(&self) -> &'u str {
        match self {
            Self::User => "user:password",
            Self::Parameter(name) => name,
            Self::Elsewhere => "key",
        }
    }
}

/// The keys of [`Certainty::Certain`] in `url`, from left to right. No two overlap.
pub fn keys_in_url(url: &str) -> Vec<(KeyPlace<'_>, Range<usize>)> {
    let mut found = find(url);
    found.retain(|secret| secret.certainty() == Certainty::Certain);
    // An issued key under `?token=` is named after its parameter.
    found.sort_by_key(|it| (it.range.start, it.sign == Sign::Issued));
    let mut keys = Vec::new();
    let mut done = 0;
    for secret in found {
        if secret.range.start >= done
            && let Some(place) = place_of(&secret, url)
        {
            done = secret.range.end;
            keys.push((place, secret.range));
        }
    }
    keys
}

fn place_of<'u>(Secret { range, sign }: &Secret, url: &'u str) -> Option<KeyPlace<'u>> {
    match sign {
        Sign::UrlUser => {
            let is_its_own = user_information_of(url).as_ref() == Some(range);
            (is_its_own && !template::is_template(&url[range.clone()])).then_some(KeyPlace::User)
        }
        Sign::UrlParameter => secret_parameters(url)
            .find(|(_, value)| value == range)
            .map(|(name, _)| KeyPlace::Parameter(name)),
        _ => {
            let host = hosts(url).next();
            let is_in_the_host = host.is_some_and(|host| host.contains(&range.start));
            (!is_in_the_host).then_some(KeyPlace::Elsewhere)
        }
    }
}

/// Whether the URL holds a key. Any value of a parameter like `api_key` counts, even one that reads as a placeholder.
pub fn url_holds_credential(url: &url::Url) -> bool {
    has_user_information(url)
        || secret_parameters(&url[..url::Position::AfterQuery])
            .next()
            .is_some()
        || !keys_in_url(url.as_str()).is_empty()
}

pub fn has_user_information(url: &url::Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Whether a URL's query has a value that looks generated, under any name.
pub fn has_a_generated_parameter(url: &str) -> bool {
    let query = url.find('?').unwrap_or(url.len());
    find(url)
        .iter()
        .any(|secret| secret.sign == Sign::GeneratedInUrl && secret.range.start > query)
}
