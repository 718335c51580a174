//! The request that each query to an outside service becomes.

use serde_json::{Map, Value, json};
use url::Url;

use crate::model::evidence::Question;
use crate::model::limits;
use crate::model::release::{Ecosystem, LATEST, Release};
use crate::net::Request;
use crate::text::path_segment;

const FRAGMENT: &str = r#"fragment Facts on Repository {
  databaseId nameWithOwner isArchived isDisabled isEmpty isPrivate stargazerCount
  licenseInfo { spdxId }
  defaultBranchRef { target { ... on Commit { committedDate } } }
  latestRelease { publishedAt }
  readme: object(expression: "HEAD:README.md") { ... on Blob { text isTruncated } }
  shownReadme: object(expression: "HEAD:.github/README.md") { ... on Blob { text isTruncated } }
}"#;

/// The request for `question` to the service at `base`.
pub fn request(base: &Url, question: &Question) -> Request {
    let base = &match question {
        Question::Domain { server, .. } => Url::parse(server).unwrap_or_else(|_| base.clone()),
        _ => base.clone(),
    };
    let get = |path: String| {
        let (path, query) = path
            .split_once('?')
            .map_or((path.as_str(), None), |(path, query)| (path, Some(query)));
        let mut url = base.clone();
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
        url.set_query(query);
        Request::get_json(url, limits::REPLY_BYTES)
    };
    match question {
        Question::Popular(_) | Question::RdapBootstrap => Request::new(
            reqwest::Method::GET,
            base.clone(),
            "*/*",
            crate::net::WantedBody::Whole(limits::REPLY_BYTES),
        ),
        Question::Document(release) => get(registry_release_path(release)),
        Question::Package(ecosystem, name) => get(registry_package_path(*ecosystem, name)),
        Question::Domain { name, .. } => Request {
            headers: vec![("accept", "application/rdap+json, application/json".into())],
            ..get(format!("domain/{name}"))
        },
        Question::Accounts(logins) => get("graphql".into()).with_json(&accounts_batch(logins)),
        Question::Account(login) => get(format!("users/{}", path_segment(login))),
        Question::DefaultVersion(release) => get(package_path(release)),
        Question::Versions { releases, page } => {
            get("v3alpha/versionbatch".into()).with_json(&versions_batch(releases, page.as_deref()))
        }
        Question::Graph(release) => get(format!(
            "{}/versions/{}:dependencies",
            package_path(release),
            path_segment(&release.version)
        )),
        Question::Vulnerabilities(queries) => {
            get("v1/querybatch".into()).with_json(&vulnerabilities_batch(queries))
        }
        Question::Advisory(id) => get(format!("v1/vulns/{}", path_segment(id))),
        Question::Repositories(names) => {
            get("graphql".into()).with_json(&repositories_batch(names))
        }
        Question::Repository(name) => get(format!("repos/{name}")),
        Question::LastCommit(name) => get(format!("repos/{name}/commits?per_page=1")),
        Question::LastRelease(name) => get(format!("repos/{name}/releases/latest")),
        Question::Readme(name) => get(format!("repos/{name}/readme")),
        Question::Scorecard(name) => get(format!("projects/github.com/{name}")),
    }
}

pub fn versions_batch(releases: &[Release], page: Option<&str>) -> Value {
    let request = |it: &Release| json!({"versionKey": {"system": it.ecosystem.to_string().to_uppercase(), "name": it.name, "version": it.version}});
    let mut batch = json!({"requests": releases.iter().map(request).collect::<Vec<_>>()});
    if let Some(page) = page {
        batch["pageToken"] = page.into();
    }
    batch
}

/// Names travel as variables, so that no listing can write into the query.
pub fn repositories_batch(names: &[String]) -> Value {
    let mut declarations = Vec::new();
    let mut fields = String::new();
    let mut variables = Map::new();
    for (index, name) in names.iter().enumerate() {
        let (owner, name) = name.split_once('/').unwrap_or_default();
        declarations.push(format!("$o{index}: String!, $n{index}: String!"));
        fields +=
            &format!("  r{index}: repository(owner: $o{index}, name: $n{index}) {{ ...Facts }}\n");
        variables.extend([
            (format!("o{index}"), owner.into()),
            (format!("n{index}"), name.into()),
        ]);
    }
    json!({"query": format!("query({}) {{\n{fields}}}\n{FRAGMENT}", declarations.join(", ")), "variables": variables})
}

fn registry_package_path(ecosystem: Ecosystem, name: &str) -> String {
    let name = path_segment(name);
    match ecosystem {
        Ecosystem::Npm => name.replace("%40", "@"),
        Ecosystem::Pypi => format!("pypi/{name}/json"),
    }
}

fn registry_release_path(release: &Release) -> String {
    let package = registry_package_path(release.ecosystem, &release.name);
    let version = path_segment(&release.version);
    match release.ecosystem {
        Ecosystem::Npm => format!("{package}/{version}"),
        Ecosystem::Pypi if version == LATEST => package,
        Ecosystem::Pypi => format!("pypi/{}/{version}/json", path_segment(&release.name)),
    }
}

/// GitHub refuses the whole query if it selects a field of `Organization` and the token lacks `read:org`.
pub fn accounts_batch(logins: &[String]) -> Value {
    let mut declarations = Vec::new();
    let mut fields = String::new();
    let mut variables = Map::new();
    for (index, login) in logins.iter().enumerate() {
        declarations.push(format!("$l{index}: String!"));
        fields += &format!(
            "  a{index}: repositoryOwner(login: $l{index}) {{ login ... on User {{ createdAt databaseId }} }}\n"
        );
        variables.insert(format!("l{index}"), login.as_str().into());
    }
    json!({"query": format!("query({}) {{\n{fields}}}", declarations.join(", ")), "variables": variables})
}

pub fn vulnerabilities_batch(queries: &[(Release, Option<String>)]) -> Value {
    let query = |(release, page): &(Release, Option<String>)| {
        let ecosystem = if release.ecosystem == Ecosystem::Npm {
            "npm"
        } else {
            "PyPI"
        };
        let mut query = json!({"package": {"ecosystem": ecosystem, "name": release.name}, "version": release.version});
        if let Some(page) = page {
            query["page_token"] = page.as_str().into();
        }
        query
    };
    json!({"queries": queries.iter().map(query).collect::<Vec<_>>()})
}

fn package_path(release: &Release) -> String {
    format!(
        "v3/systems/{}/packages/{}",
        release.ecosystem,
        path_segment(&release.name)
    )
}
