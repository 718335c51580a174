//! One registry entry, in any spelling that the registry has used.

use serde_json::Value;

use crate::model::listing::{Input, Listing, Package, Remote, is_a_secret_variable};
use crate::text::json::{self, each, text};

const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

/// The first of these spellings that is present.
fn any<'v>(value: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter()
        .map(|key| &value[*key])
        .find(|found| !found.is_null())
        .unwrap_or(&Value::Null)
}

impl Listing {
    /// `None` for an entry without a name.
    pub fn parse(entry: &str) -> Option<Self> {
        let entry = json::lenient(entry);
        let server = if entry["server"].is_object() {
            &entry["server"]
        } else {
            &entry
        };
        let registry_notes = [
            &entry["_meta"][OFFICIAL],
            &server["_meta"][OFFICIAL],
            &server["_meta"]["io.modelcontextprotocol.registry"],
            &entry["x-io.modelcontextprotocol.registry"],
            &server["version_detail"],
            server,
        ];
        let noted = |keys: &[&str]| {
            registry_notes
                .iter()
                .map(|notes| any(notes, keys))
                .find(|found| !found.is_null())
        };
        let version = [&server["version"], &server["version_detail"]["version"]]
            .into_iter()
            .find(|found| !found.is_null());
        let remotes: Vec<_> = each(&server["remotes"]).filter_map(Remote::parse).collect();
        let packages: Vec<_> = each(&server["packages"])
            .filter_map(Package::parse)
            .collect();
        let parts = each(&server["remotes"]).len() + each(&server["packages"]).len();
        Some(Self {
            name: text(&server["name"])?,
            version: version.and_then(text_or_number),
            status: noted(&["status"])
                .and_then(text)
                .map_or("active".into(), |status| status.to_lowercase().into()),
            is_latest: noted(&["isLatest", "is_latest"]).and_then(Value::as_bool),
            title: boxed(&server["title"]),
            description: boxed(&server["description"]),
            repository_url: boxed(&server["repository"]["url"])
                .or_else(|| boxed(&server["repository"])),
            repository_id: text_or_number(&server["repository"]["id"])
                .and_then(|id| id.parse().ok()),
            website_url: boxed(any(server, &["websiteUrl", "website_url"])),
            published_at: noted(&["publishedAt", "published_at", "release_date"])
                .and_then(|time| time.as_str()?.parse().ok()),
            unreadable_parts: parts - remotes.len() - packages.len(),
            remotes: distinct_remotes(remotes),
            packages: distinct_packages(packages),
        })
    }
}

fn boxed(value: &Value) -> Option<Box<str>> {
    text(value).map(String::into_boxed_str)
}

fn distinct_remotes(listed: Vec<Remote>) -> Box<[Remote]> {
    let mut remotes: Vec<Remote> = Vec::with_capacity(listed.len());
    for remote in listed {
        let Some(known) = remotes.iter_mut().find(|known| known.url == remote.url) else {
            remotes.push(remote);
            continue;
        };
        if known.is_sse() {
            known.transport = remote.transport;
        }
        known.headers = [&known.headers[..], &remote.headers].concat().into();
    }
    remotes.into()
}

fn distinct_packages(listed: Vec<Package>) -> Box<[Package]> {
    let mut packages: Vec<Package> = Vec::with_capacity(listed.len());
    for package in listed {
        let is_same = |known: &&mut Package| {
            (&known.registry_type, &known.identifier, &known.version)
                == (
                    &package.registry_type,
                    &package.identifier,
                    &package.version,
                )
        };
        match packages.iter_mut().find(is_same) {
            Some(known) => {
                known.secret_variables = [&known.secret_variables[..], &package.secret_variables]
                    .concat()
                    .into();
                known.secret_arguments = [&known.secret_arguments[..], &package.secret_arguments]
                    .concat()
                    .into();
            }
            None => packages.push(package),
        }
    }
    packages.into()
}

fn text_or_number(value: &Value) -> Option<Box<str>> {
    boxed(value).or_else(|| Some(value.as_number()?.to_string().into()))
}

impl Remote {
    fn parse(remote: &Value) -> Option<Self> {
        let variables = remote["variables"].as_object().into_iter().flatten();
        Some(Self {
            url: text(&remote["url"])?,
            transport: boxed(any(remote, &["type", "transport_type", "transportType"])),
            headers: each(&remote["headers"]).filter_map(Input::named).collect(),
            variables: variables
                .map(|(name, input)| Input::parse(name.clone(), input))
                .collect(),
        })
    }
}

impl Package {
    fn parse(package: &Value) -> Option<Self> {
        let variables = each(any(
            package,
            &["environmentVariables", "environment_variables"],
        ));
        let secret_variables = variables
            .filter_map(Input::named)
            .filter(|input| input.is_secret || is_a_secret_variable(&input.name));
        let lists = [
            ["runtimeArguments", "runtime_arguments"],
            ["packageArguments", "package_arguments"],
        ];
        let arguments = lists
            .iter()
            .flat_map(|keys| each(any(package, keys)))
            .map(Input::argument);
        Some(Self {
            secret_arguments: arguments.filter(Input::holds_secret).collect(),
            registry_type: boxed(any(
                package,
                &["registryType", "registry_type", "registry_name"],
            )),
            identifier: text(any(package, &["identifier", "name"]))?,
            version: text_or_number(&package["version"]),
            base_url: boxed(any(package, &["registryBaseUrl", "registry_base_url"])),
            secret_variables: secret_variables.collect(),
        })
    }
}

impl Input {
    fn named(input: &Value) -> Option<Self> {
        Some(Self::parse(text(&input["name"])?, input))
    }

    /// `-e TOKEN={token}` is named by its variable, and a positional argument by its hint or its value.
    fn argument(input: &Value) -> Self {
        let assigned = input["value"]
            .as_str()
            .and_then(|value| value.split_once("={"))
            .map(|(name, _)| name.to_owned());
        let name = assigned.or_else(|| {
            ["name", "valueHint", "value_hint"]
                .iter()
                .find_map(|key| text(&input[*key]))
        });
        let variable = || input["variables"].as_object()?.keys().next().cloned();
        Self::parse(name.or_else(variable).unwrap_or_default(), input)
    }

    fn parse(name: String, input: &Value) -> Self {
        // `Authorization: Bearer {token}` may mark only its variable.
        let is_marked = |keys: &[&str]| {
            let mut parts = input["variables"]
                .as_object()
                .into_iter()
                .flat_map(|variables| variables.values())
                .chain([input]);
            parts.any(|part| *any(part, keys) == true)
        };
        Self {
            name,
            is_secret: is_marked(&["isSecret", "is_secret"]),
            is_required: is_marked(&["isRequired", "is_required"]),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_old_flat_snake_case_entry_reads_like_a_new_one() {
        let entry = json!({
            "name": "com.example.api/old", "status": "Deprecated", "version_detail": {"version": "1.2.0", "is_latest": true},
            "remotes": [{"transport_type": "sse", "url": "https://a.test/sse", "headers": [{"name": "X-Key", "is_secret": true}]}, 7],
            "packages": [{"registry_type": "npm", "identifier": "old", "environment_variables": [{"name": "K", "is_secret": true}]}],
        });
        let listing = Listing::parse(&entry.to_string()).unwrap();
        assert_eq!(
            (
                listing.version.as_deref(),
                listing.is_latest,
                &*listing.status
            ),
            (Some("1.2.0"), Some(true), "deprecated")
        );
        assert!(listing.remotes[0].is_sse() && listing.remotes[0].declares_secret_header());
        assert_eq!(
            (
                listing.packages[0].secret_variables.len(),
                listing.unreadable_parts
            ),
            (1, 1)
        );
        assert_eq!(listing.publisher(), "example.com");
    }
}
