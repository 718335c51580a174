//! OSV: which advisories concern a version, and how severe each is.

use std::sync::Arc;

use serde_json::Value;

use super::{body, read};
use crate::model::evidence::Question;
use crate::model::release::Release;
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{Advisory, Known};
use crate::parse::evidence::facts::{Facts, NextStep};
use crate::text::json::{each, text};

pub fn fold_batch(
    facts: &mut Facts,
    queries: &[(Release, Option<String>)],
    reply: &Reply,
) -> NextStep {
    let document = body(reply).unwrap_or_default();
    // Results are matched by their order alone, so a reply of another length says nothing.
    let is_readable = each(&document["results"]).len() == queries.len()
        && each(&document["results"]).all(is_a_result);
    let mut unfinished = Vec::new();
    for (index, (release, page)) in queries.iter().enumerate() {
        let result = &document["results"][index];
        let known = if is_readable {
            fold_result(facts, release, page.as_deref(), result, &mut unfinished)
        } else {
            None
        };
        let known = known.unwrap_or_else(|| Err(reply.trouble()));
        let key = facts
            .dependencies
            .get(release)
            .cloned()
            .unwrap_or_else(|| Arc::new(release.clone()));
        facts.vulnerabilities.put(key, known);
    }
    if !is_readable {
        return NextStep::Failed;
    }
    if unfinished.is_empty() {
        NextStep::Done
    } else {
        NextStep::NextPage(Question::Vulnerabilities(unfinished))
    }
}

/// Whether `result` has a known shape. `{}` means no advisory, so an object of unknown keys must not be read as that.
fn is_a_result(result: &Value) -> bool {
    let is_known =
        |key: &String| key == "next_page_token" || (key == "vulns" && result[key].is_null());
    result["vulns"].is_array() || result.as_object().is_some_and(|it| it.keys().all(is_known))
}

/// `None` for a later page whose earlier ones are missing. A result with more pages is added to `unfinished`.
fn fold_result(
    facts: &mut Facts,
    release: &Release,
    page: Option<&str>,
    result: &Value,
    unfinished: &mut Vec<(Release, Option<String>)>,
) -> Option<Known<Vec<String>>> {
    let earlier = facts.unfinished_vulnerabilities.remove(release);
    let mut ids = if page.is_some() { earlier? } else { Vec::new() };
    ids.extend(each(&result["vulns"]).filter_map(|vulnerability| text(&vulnerability["id"])));
    let Some(next_page) = text(&result["next_page_token"]) else {
        return Some(Ok(Some(ids)));
    };
    facts
        .unfinished_vulnerabilities
        .insert(release.clone(), ids);
    unfinished.push((release.clone(), Some(next_page)));
    Some(Err("its paged reply was not read to the end".into()))
}

pub fn advisory(reply: &Reply) -> Known<Advisory> {
    let record = read(reply, |record| {
        text(&record["id"])?;
        let severities = || {
            each(&record["severity"])
                .chain(each(&record["affected"]).flat_map(|it| each(&it["severity"])))
        };
        let score_by = |version: &str| {
            let vectors = severities()
                .filter(|it| it["type"] == version)
                .filter_map(|it| it["score"].as_str());
            vectors
                .filter_map(|vector| Some(vector.parse::<cvss::Cvss>().ok()?.score()))
                .reduce(f64::max)
        };
        Some(Advisory {
            aliases: each(&record["aliases"]).filter_map(text).collect(),
            is_withdrawn: text(&record["withdrawn"]).is_some(),
            label: text(&record["database_specific"]["severity"]).map(|label| label.to_uppercase()),
            score: score_by("CVSS_V4").or_else(|| score_by("CVSS_V3")),
        })
    });
    // OSV named this id itself, so a 404 leaves the severity unknown.
    record?.map(Some).ok_or_else(|| reply.trouble())
}
