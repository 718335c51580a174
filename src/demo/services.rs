//! Invented outside services. A word in the name of a repository or package says what is the matter with it.

use anyhow::Result;
use serde_json::{Value, json};

use super::archives;
use super::dates::{LONG_AGO, days_ago};
use super::loopback::{Answer, Asked};
use crate::collect::evidence::{ListSource, Scope, Settings};
use crate::text::json::each;

pub const HOSTS: [&str; 7] = [
    "github.test",
    "npm.test",
    "pypi.test",
    "depsdev.test",
    "osv.test",
    "scorecard.test",
    "popular.test",
];

pub fn settings() -> Result<Settings> {
    Ok(Settings {
        scope: Scope::Checks,
        read_packages: false,
        reader: crate::collect::packages::reader::in_a_child()?,
        rdap_bootstrap: None,
        github: "https://github.test".parse()?,
        github_token: Some("an-invented-token".into()),
        depsdev: "https://depsdev.test".parse()?,
        osv: "https://osv.test".parse()?,
        scorecard: "https://scorecard.test".parse()?,
        npm: None,
        pypi: None,
        popular_npm: ListSource::At("https://popular.test/npm".parse()?),
        popular_pypi: ListSource::At("https://popular.test/pypi".parse()?),
        rate: Some(200.0),
    })
}

/// `None` when the request is for no service.
pub fn answer(asked: &Asked, entries: &[Value]) -> Option<Answer> {
    let path: Vec<_> = asked.path.split('/').skip(1).collect();
    let repository_of = |package: &str| {
        let lists_it = |entry: &&Value| {
            each(&entry["server"]["packages"]).any(|it| it["identifier"] == package)
        };
        let listed = entries
            .iter()
            .find(lists_it)
            .and_then(|entry| entry["server"]["repository"]["url"].as_str());
        listed
            .filter(|_| !package.starts_with("stray"))
            .unwrap_or("https://github.com/demo-famous/library")
            .to_owned()
    };
    let exact = |version: &str| {
        if version == "latest" {
            "2.0.0".to_owned()
        } else {
            version.to_owned()
        }
    };
    let archive = |registry, name, version: &str| {
        archives::described(
            registry,
            name,
            version,
            &archives::served(registry, name, version),
        )
    };
    let found = match (asked.host.strip_suffix(".test")?, &path[..]) {
        ("files", [registry, name, version]) => {
            return Some(Answer::text(
                200,
                "application/octet-stream",
                archives::served(registry, name, version),
            ));
        }
        ("popular", _) => json!(["fastweb", "tablekit"]),
        ("github", ["graphql"]) => graphql(&asked.body["variables"]),
        ("scorecard", [.., "scored-high"]) => scorecard(8.4),
        ("scorecard", [.., "scored-low"]) => scorecard(4.6),
        ("npm", [name, version]) => {
            json!({"version": exact(version), "dist": archive("npm", name, &exact(version)), "repository": repository_of(name), "maintainers": [{"name": name, "email": format!("{name}@maintainers.test")}]})
        }
        ("pypi", ["pypi", name, version, "json"]) => {
            let mut file = archive("pypi", name, version);
            file["upload_time_iso_8601"] = days_ago(LONG_AGO).into();
            json!({"urls": [file], "info": {"version": version, "project_urls": {"Source": repository_of(name)}}})
        }
        ("depsdev", ["v3alpha", "versionbatch"]) => {
            let response = |request: &Value| {
                let name = request["versionKey"]["name"].as_str().unwrap_or_default();
                let attestation = name
                    .starts_with("attested")
                    .then(|| json!({"verified": true, "sourceRepository": repository_of(name)}));
                json!({"request": request, "version": {"versionKey": request["versionKey"], "attestations": Vec::from_iter(attestation)}})
            };
            json!({"responses": each(&asked.body["requests"]).map(response).collect::<Vec<_>>()})
        }
        ("depsdev", [.., name, "versions", _]) if name.starts_with("outage") => {
            return Some(Answer::status(503));
        }
        ("depsdev", [_, _, system, _, name, "versions", _]) => {
            let dependency = if name.starts_with("vulnerable") {
                "old-parser"
            } else {
                "small-helper"
            };
            json!({"nodes": [{"versionKey": {"system": system, "name": dependency, "version": "1.0.0"}}]})
        }
        ("osv", ["v1", "querybatch"]) => {
            let result = |query: &Value| {
                if query["package"]["name"] == "old-parser" {
                    json!({"vulns": [{"id": "DEMO-1"}]})
                } else {
                    json!({})
                }
            };
            json!({"results": each(&asked.body["queries"]).map(result).collect::<Vec<_>>()})
        }
        ("osv", ["v1", "vulns", id]) => {
            json!({"id": id, "database_specific": {"severity": "CRITICAL"}})
        }
        _ => {
            return HOSTS
                .contains(&asked.host.as_str())
                .then(|| Answer::status(404));
        }
    };
    Some(Answer::json(&found))
}

fn scorecard(score: f64) -> Value {
    json!({"date": days_ago(40), "repo": {"commit": "0".repeat(40)}, "score": score})
}

pub fn graphql(variables: &Value) -> Value {
    let mut data = json!({});
    let mut errors = Vec::new();
    let repositories = (0..).map_while(|index| {
        Some((
            format!("r{index}"),
            variables[format!("o{index}")].as_str()?,
            variables[format!("n{index}")].as_str()?,
        ))
    });
    for (alias, owner, name) in repositories {
        errors.extend((name == "gone").then(|| json!({"type": "NOT_FOUND", "path": [alias]})));
        data[alias] = json!((name != "gone").then(|| json!({
            "nameWithOwner": format!("{owner}/{}", if name == "renamed" { "new-name" } else { name }),
            "licenseInfo": (name != "unlicensed").then(|| json!({"spdxId": "MIT"})),
            "defaultBranchRef": {"target": {"committedDate": days_ago(if name == "stale" { 700 } else { 45 })}},
            "latestRelease": null,
            "stargazerCount": if name.starts_with("scored") { 240 } else { name.len() % 4 },
            "readme": {"text": "# An invented server\n\nInstall it, and restart your client.\n"},
        })));
    }
    json!({"data": data, "errors": errors})
}
