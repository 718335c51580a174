//! The npm and PyPI documents of one version.

use serde_json::Value;

use super::read;
use crate::model::link::Link;
use crate::model::release::Ecosystem;
use crate::model::reply::Reply;
use crate::parse::evidence::facts::{Document, Known};
use crate::text::json::{each, text};

/// PyPI's labels are free text. These name the source, once punctuation and case are dropped.
const SOURCE_LABELS: [&str; 6] = [
    "source",
    "repository",
    "sourcecode",
    "github",
    "code",
    "repo",
];
/// These lead to the project's own repository when they lead to a forge at all.
const OWN_LABELS: [&str; 5] = ["homepage", "home", "issues", "bugtracker", "issuetracker"];

pub fn document(ecosystem: Ecosystem, reply: &Reply) -> Known<Box<Document>> {
    let parse = match ecosystem {
        Ecosystem::Npm => npm,
        Ecosystem::Pypi => pypi,
    };
    let document = read(reply, |found| {
        let is_unpublished = found["time"]["unpublished"].is_object();
        if is_unpublished {
            Some(None)
        } else {
            parse(found).map(Some)
        }
    });
    Ok(document?.flatten().map(Box::new))
}

/// Both registries give people as objects or as "Name <address>", alone or in lists.
fn addresses_in(people: &[&Value]) -> Box<[String]> {
    let written: String = people.iter().map(|people| people.to_string()).collect();
    let mut addresses: Vec<_> = crate::text::email_addresses(&written)
        .map(|found| found.as_str().to_owned())
        .take(20)
        .collect();
    addresses.sort();
    addresses.dedup();
    addresses.into()
}

fn npm(found: &Value) -> Option<Document> {
    let text_or = |value: &Value, key: &str| {
        text(value)
            .or_else(|| text(&value[key]))
            .or_else(|| text(&value[0][key]))
    };
    Some(Document {
        version: text(&found["version"])?,
        repository: text_or(&found["repository"], "url").and_then(|link| Link::parse(&link)),
        license: text_or(&found["license"], "type").or_else(|| text_or(&found["licenses"], "type")),
        maintainers: each(&found["maintainers"])
            .filter_map(|maintainer| text_or(maintainer, "name"))
            .collect(),
        addresses: addresses_in(&[&found["maintainers"], &found["author"], &found["bugs"]]),
        attested_from: Vec::new(),
    })
}

fn pypi(found: &Value) -> Option<Document> {
    let info = &found["info"];
    let ownership = &found["ownership"];
    let labelled = |wanted: &str| {
        let mut links = info["project_urls"].as_object()?.iter();
        links
            .find(|(label, _)| {
                label
                    .to_lowercase()
                    .replace(|c: char| !c.is_alphanumeric(), "")
                    == wanted
            })?
            .1
            .as_str()
    };
    let source = SOURCE_LABELS
        .iter()
        .find_map(|label| Link::parse(labelled(label)?));
    let mut others = info["home_page"]
        .as_str()
        .into_iter()
        .chain(OWN_LABELS.iter().filter_map(|label| labelled(label)));
    let users = each(&ownership["roles"]).filter_map(|role| text(&role["user"]));
    Some(Document {
        version: text(&info["version"])?,
        repository: source.or_else(|| others.find_map(Link::on_a_forge)),
        // `license` often holds the whole text.
        license: text(&info["license_expression"])
            .or_else(|| text(&info["license"]).filter(|license| license.len() <= 100)),
        maintainers: users
            .chain(text(&ownership["organization"]).map(|name| format!("organization {name}")))
            .collect(),
        addresses: addresses_in(&[&info["maintainer_email"], &info["author_email"]]),
        attested_from: Vec::new(),
    })
}
