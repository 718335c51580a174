//! Secrets that a listing asks its user to configure: in a URL, in a header, in the environment or as an argument.

use std::collections::BTreeMap;

use crate::model::label::label;
use crate::model::listing::{Listing, Remote};
use crate::text::{secrets, template};

label! {
    pub enum DeclaredIn {
        /// A placeholder in the URL, such as `?api_key={key}`.
        UrlTemplate,
        /// A value that is already written into the listed URL.
        UrlValue,
        /// A header that the listing marks as secret, or that is named like a credential.
        Header,
        /// An environment variable that the listing marks as secret, or that is named like a credential.
        Environment,
        /// A command-line argument that the listing marks as secret, or that is named like a credential.
        Argument,
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Declared<'l> {
    pub place: DeclaredIn,
    /// The URL, or the package's identifier.
    pub of: &'l str,
    pub name: &'l str,
}

#[derive(Default)]
pub struct Flags {
    pub is_required: bool,
    pub is_marked: bool,
}

/// The distinct secrets that a listing asks for.
pub fn secrets_of(listing: &Listing) -> BTreeMap<Declared<'_>, Flags> {
    let mut found = BTreeMap::new();
    let mut inputs = Vec::new();
    for remote in &listing.remotes {
        for (place, name) in in_url(remote) {
            let is_marked = remote
                .variables
                .iter()
                .any(|it| it.is_secret && remote.url.contains(&format!("{{{}}}", it.name)));
            found.insert(
                Declared {
                    place,
                    of: &remote.url,
                    name,
                },
                Flags {
                    is_required: true,
                    is_marked,
                },
            );
        }
        inputs.extend(
            remote
                .headers
                .iter()
                .map(|header| (DeclaredIn::Header, &remote.url, header)),
        );
    }
    for package in &listing.packages {
        inputs.extend(
            package
                .secret_variables
                .iter()
                .map(|it| (DeclaredIn::Environment, &package.identifier, it)),
        );
        inputs.extend(
            package
                .secret_arguments
                .iter()
                .map(|it| (DeclaredIn::Argument, &package.identifier, it)),
        );
    }
    for (place, of, input) in inputs
        .into_iter()
        .filter(|(_, _, input)| input.holds_secret())
    {
        let flags: &mut Flags = found
            .entry(Declared {
                place,
                of,
                name: &input.name,
            })
            .or_default();
        flags.is_required |= input.is_required;
        flags.is_marked |= input.is_secret;
    }
    found
}

fn in_url(remote: &Remote) -> Vec<(DeclaredIn, &str)> {
    let url = remote.url.as_str();
    let parameters: Vec<_> = secrets::secret_parameters(url).collect();
    let templates = parameters
        .iter()
        .filter(|(_, value)| template::is_template(&url[value.clone()]))
        .map(|(name, _)| (DeclaredIn::UrlTemplate, *name));
    let keys = secrets::keys_in_url(url).into_iter();
    let mut found: Vec<_> = keys
        .map(|(place, _)| (DeclaredIn::UrlValue, place.name()))
        .chain(templates)
        .collect();
    for placeholder in template::placeholders(url) {
        let name = placeholder.as_str();
        let is_secret = secrets::is_secret_name(name)
            || remote
                .variables
                .iter()
                .any(|it| it.is_secret && it.name == name);
        if is_secret
            && !parameters
                .iter()
                .any(|(_, value)| value.contains(&placeholder.start()))
        {
            found.push((DeclaredIn::UrlTemplate, name));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_found_in_urls_headers_and_variables() {
        let entry = json!({
            "name": "test.a/b",
            "remotes": [
                {"url": "https://a.test/{tenant}/{login}?api_key={key}&page=2", "variables": {"login": {"isSecret": true}}},
                {"url": "https://a.test/?token=abc", "headers": [{"name": "X-Key", "isSecret": true}, {"name": "X-Region"}]},
                {"url": "https://a.test/hf_m4Tq8ZrB2wLx6NcV9hJd3KpF/pypi-stats"},
            ],
            "packages": [{"identifier": "p", "environmentVariables": [{"name": "KEY", "isSecret": true, "isRequired": true}]}],
        });
        let listing = Listing::parse(&entry.to_string()).unwrap();
        let found = secrets_of(&listing)
            .into_iter()
            .map(|(it, flags)| format!("{} {} {}", it.place, it.name, flags.is_required));
        let expected = [
            "url_template api_key true",
            "url_template login true",
            "url_value token true",
            "url_value key true",
            "header X-Key false",
            "environment KEY true",
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn unmarked_headers_and_secret_arguments_count_and_say_whether_they_were_marked() {
        let arguments = json!([{"name": "-e", "value": "DB_LOGIN={it}", "variables": {"it": {"isSecret": true}}}, {"name": "--api-key"}, {"name": "--port"}]);
        let headers = json!([{"name": "Authorization"}, {"name": "Idempotency-Key"}]);
        let entry = json!({"name": "test.a/b", "remotes": [{"url": "https://a.test/", "headers": headers}], "packages": [{"identifier": "p", "packageArguments": arguments}]});
        let listing = Listing::parse(&entry.to_string()).unwrap();
        let found: Vec<_> = secrets_of(&listing)
            .into_iter()
            .map(|(it, flags)| (it.name, flags.is_marked))
            .collect();
        assert_eq!(
            found,
            [
                ("Authorization", false),
                ("--api-key", false),
                ("DB_LOGIN", true)
            ]
        );
    }

    #[test]
    fn a_variable_that_is_named_like_a_key_is_a_secret_without_the_mark() {
        let names = [
            "FERRY_TOKEN",
            "FERRY_PORT",
            "FERRY_TOKEN_FILE",
            "SKIP_AUTH",
            "MAX_TOKENS",
        ];
        let variables = names.map(|name| serde_json::json!({"name": name, "isRequired": true}));
        let entry = serde_json::json!({"name": "a.b/c", "packages": [{"identifier": "c", "environmentVariables": variables}]});
        let listing = Listing::parse(&entry.to_string()).unwrap();
        let found = Vec::from_iter(
            secrets_of(&listing)
                .into_iter()
                .map(|(it, flags)| (it.name, flags.is_required, flags.is_marked)),
        );
        assert_eq!(found, [("FERRY_TOKEN", true, false)]);
    }
}
