//! Fails each check that a finding counts against, and recomputes each server's mark.

use std::collections::HashMap;

use anyhow::Result;
use strum::EnumMessage;

use super::Findings;
use crate::disclosure::marks;
use crate::judge::checks::{CheckId, CheckResult, Key};
use crate::model::finding::Source;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::analyzed::{CheckResults, Finding};
use crate::tables::trust::{Check, Score};

struct Failure {
    kind: Kind,
    review: Review,
    evidence: String,
    place: String,
}

pub(super) fn write(findings: &Findings) -> Result<()> {
    let (tables, name) = (&findings.tables, findings.name());
    let failures = failures(findings)?;
    let of_server = |server: &str| failures.get(server).into_iter().flatten();
    tables.rewrite(name, |check: Check| {
        let check = check.without_accusation();
        let failure = of_server(check.server.as_deref().unwrap_or_default())
            .find(|(id, _)| **id == check.check_id);
        match failure {
            Some((_, failure)) => failed(check, failure),
            None => check,
        }
    })?;
    let mut results = HashMap::new();
    tables.for_each(|row: CheckResults| drop(results.insert(row.server.clone(), row)))?;
    tables.rewrite(name, |stored: Score| {
        let Some(results) = results.remove(&stored.server) else {
            return stored;
        };
        let kinds = Vec::from_iter(of_server(&stored.server).map(|(_, failure)| failure.kind));
        Score {
            repository_tie: stored.repository_tie,
            tools_seen: stored.tools_seen,
            readme_seen: stored.readme_seen,
            hosted: stored.hosted,
            rules_version: stored.rules_version,
            ..marks::score(results, &kinds)
        }
    })
}

/// For each server and check, the first finding that fails the check.
/// An unconfirmed finding outranks a confirmed one, so that the check stays withheld.
fn failures(findings: &Findings) -> Result<HashMap<String, HashMap<CheckId, Failure>>> {
    let mut failures = HashMap::<_, HashMap<_, Failure>>::new();
    findings.for_each(|judged| {
        let standing = judged
            .accusation()
            .filter(|(_, review)| *review != Review::Rejected);
        let Some((check, review)) = standing
            .and_then(|(question, review)| Some((CheckId::failed_by(question.kind)?, review)))
        else {
            return Ok(());
        };
        let finding = &judged.finding;
        for server in findings.listed.servers_with(finding) {
            let of_server = failures.entry(server.clone()).or_default();
            if of_server.get(&check).is_none_or(|first| {
                first.review == Review::Confirmed && review != Review::Confirmed
            }) {
                of_server.insert(
                    check,
                    Failure {
                        kind: finding.kind,
                        review,
                        evidence: sentence(finding),
                        place: finding.place.clone(),
                    },
                );
            }
        }
        Ok(())
    })?;
    Ok(failures)
}

fn sentence(finding: &Finding) -> String {
    let quotation = finding.quotation.as_deref().unwrap_or_default();
    let Some(rule) = finding.text_rule else {
        return quotation.to_owned();
    };
    let part = match &finding.tool {
        Some(tool) => format!("the tool {tool}"),
        None if finding.source == Source::Readme => "the README".to_owned(),
        None => "the server's instructions".to_owned(),
    };
    format!(
        "{} That is in {part}: {quotation}",
        rule.get_documentation().unwrap_or_default()
    )
}

fn failed(check: Check, failure: &Failure) -> Check {
    Check {
        unaccused: check.as_unaccused(),
        result: CheckResult::Fail,
        earned: 0.0,
        source_url: Some(failure.place.clone()),
        review: Some(failure.review),
        ..check
    }
    .with_evidence(Some(Key::Finding.in_english(failure.evidence.clone())))
}
