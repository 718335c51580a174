//! deps.dev: verified attestations, and dependency graphs. Its replies leave out zero values.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::{body, read};
use crate::model::evidence::Question;
use crate::model::link::Link;
use crate::model::release::Release;
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{Document, Graph, Known, Withdrawal};
use crate::parse::evidence::facts::{Facts, NextStep};
use crate::text::json::{each, text};

fn release_of(key: &Value) -> Option<Release> {
    Some(Release::new(
        key["system"].as_str()?.parse().ok()?,
        key["name"].as_str()?,
        key["version"].as_str()?,
    ))
}

pub fn fold_versions(facts: &mut Facts, asked: &[Release], reply: &Reply) -> NextStep {
    let document = body(reply).unwrap_or_default();
    let next_page = text(&document["nextPageToken"]);
    for response in each(&document["responses"]) {
        let Some(echoed) = release_of(&response["request"]["versionKey"]) else {
            continue;
        };
        // The echo may spell the version in its canonical form.
        let mut namesakes = asked.iter().filter(|it| it.at(&echoed.version) == echoed);
        let sole_namesake = namesakes.next().filter(|_| namesakes.next().is_none());
        if let Some(release) = asked.iter().find(|it| **it == echoed).or(sole_namesake) {
            facts.versions.put(
                release.clone(),
                Ok(version(&response["version"]).map(Box::new)),
            );
        }
    }
    let is_readable = document["responses"].is_array() || next_page.is_some();
    let why = if is_readable {
        "its reply left this version out".to_owned()
    } else {
        reply.trouble()
    };
    asked
        .iter()
        .for_each(|release| facts.versions.put(release.clone(), Err(why.clone())));
    match next_page {
        Some(page) => NextStep::NextPage(Question::Versions {
            releases: asked.to_vec(),
            page: Some(page),
        }),
        None if is_readable => NextStep::Done,
        None => NextStep::Failed,
    }
}

pub fn version(found: &Value) -> Option<Document> {
    let source = each(&found["links"])
        .filter(|link| link["label"] == "SOURCE_REPO")
        .find_map(|link| Link::parse(link["url"].as_str()?));
    let mut pages = each(&found["links"])
        .filter(|link| link["label"] == "HOMEPAGE" || link["label"] == "ISSUE_TRACKER");
    let verified = each(&found["attestations"])
        .chain(each(&found["slsaProvenances"]))
        .filter(|it| it["verified"] == true);
    let mut attested_from: Vec<_> = verified
        .filter_map(|it| Link::parse(it["sourceRepository"].as_str()?))
        .collect();
    attested_from.dedup();
    let licenses: Vec<_> = each(&found["licenses"])
        .filter_map(text)
        .map(|license| format!("({license})"))
        .collect();
    Some(Document {
        uploaded: None,
        addresses: Box::default(),
        version: text(&found["versionKey"]["version"])?,
        repository: source,
        linked_repository: pages.find_map(|link| Link::on_a_forge(link["url"].as_str()?)),
        license: (!licenses.is_empty()).then(|| licenses.join(" AND ")),
        withdrawal: (found["isDeprecated"] == true).then_some(Withdrawal::Deprecated),
        maintainers: Vec::new(),
        attested_from,
    })
}

pub fn default_version(reply: &Reply) -> Known<String> {
    let default = |package: &Value| {
        text(
            &each(&package["versions"]).find(|it| it["isDefault"] == true)?["versionKey"]["version"],
        )
    };
    read(reply, |package| {
        package["packageKey"].is_object().then(|| default(package))
    })
    .map(Option::flatten)
}

/// Thousands of graphs share their nodes, so each node is held once, in `known`.
pub fn graph(of: &Release, reply: &Reply, known: &mut HashSet<Arc<Release>>) -> Known<Graph> {
    read(reply, |found| {
        let mut graph = Graph {
            is_doubtful: text(&found["error"]).is_some(),
            ..Graph::default()
        };
        if each(&found["nodes"]).len() == 0 && !graph.is_doubtful {
            return None;
        }
        for node in each(&found["nodes"]) {
            graph.is_doubtful |= each(&node["errors"]).len() > 0;
            let release = release_of(&node["versionKey"]);
            let Some(mut release) =
                release.filter(|it| !it.version.is_empty() && !it.name.is_empty())
            else {
                graph.is_doubtful = true;
                continue;
            };
            if release == *of || node["relation"] == "SELF" {
                continue;
            }
            // A bundled copy of `b` is named like `a>1.2.3>b`.
            let list = if let Some((_, name)) = release.name.rsplit_once('>') {
                release.name = name.to_owned();
                &mut graph.bundled
            } else if node["bundled"] == true {
                &mut graph.bundled
            } else {
                &mut graph.dependencies
            };
            let shared = known
                .get(&release)
                .cloned()
                .unwrap_or_else(|| Arc::new(release));
            known.insert(shared.clone());
            list.push(shared);
        }
        graph.dependencies.shrink_to_fit();
        Some(graph)
    })
}
