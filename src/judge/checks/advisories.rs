//! Checks that no critical advisory or malware record concerns a server's packages, or what they install.

use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::evidence::Service;
use crate::model::label::label;
use crate::model::release::Release;
use crate::parse::evidence::answers::{Advisory, Known};
use crate::parse::evidence::facts::Facts;
use crate::text::thousands;

pub const CHECK: Definition = Definition {
    weight: 15,
    is_serious: true,
    fails_on: None,
    run: check,
};

label! {
    pub enum Severity {
        /// Labelled low by GitHub, or else with a CVSS score below 4.
        Low,
        /// Labelled moderate by GitHub, or else with a CVSS score from 4 to below 7.
        Moderate,
        /// Labelled high by GitHub, or else with a CVSS score from 7 to below 9.
        High,
        /// Labelled critical by GitHub, or else with a CVSS score of 9 or more.
        Critical,
    }
}

/// A record of OSV that concerns a package, and has not been withdrawn.
pub struct OsvRecord<'f> {
    pub id: &'f str,
    /// `None` when it is unrated, or could not be read.
    pub severity: Option<Severity>,
}

impl OsvRecord<'_> {
    pub fn is_malware(&self) -> bool {
        is_malware(self.id)
    }
}

/// How an affected package belongs to the listed one.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Itself,
    Dependency,
    Bundled,
}

fn check(server: &CheckedServer) -> Checked {
    server.each_release(|listed| match server.facts.resolved(listed)? {
        Some(release) => of_release(server.facts, &release),
        None => Ok(Judgement::skip(Key::NoVersion.with(&[listed]))),
    })
}

/// The release, and what is known to be installed with it.
pub fn installed<'r>(facts: &'r Facts, release: &'r Release) -> Vec<(&'r Release, Relation)> {
    let graph = facts.answer(Service::Depsdev, &facts.graphs, release);
    let mut installed = vec![(release, Relation::Itself)];
    if let Ok(Some(graph)) = graph {
        installed.extend(
            graph
                .dependencies
                .iter()
                .map(|it| (&**it, Relation::Dependency)),
        );
        installed.extend(graph.bundled.iter().map(|it| (&**it, Relation::Bundled)));
    }
    installed
}

fn of_release(facts: &Facts, release: &Release) -> Checked {
    let graph = facts.answer(Service::Depsdev, &facts.graphs, release);
    let installed = installed(facts, release);
    // A critical record fails the check even when another package could not be looked up.
    let mut trouble = None;
    let mut namesake = None;
    for &(affected, relation) in &installed {
        match critical(facts, affected) {
            // Malware often takes the name of a private package, so a bundled one may only share its name.
            Ok(Some(id)) if relation == Relation::Bundled && is_malware(id) => {
                namesake = Some(affected)
            }
            Ok(Some(id)) => return Ok(hit(id, release, affected, relation)),
            Ok(None) => {}
            Err(why) => trouble = trouble.or(Some(why)),
        }
    }
    let is_whole = graph?.is_some_and(|graph| !graph.is_doubtful);
    trouble.map_or(Ok(()), Err)?;
    Ok(if let Some(namesake) = namesake {
        Judgement::skip(Key::BundlesNamesake.with(&[release, namesake]))
    } else if is_whole {
        let dependencies = thousands(installed.len() as i64 - 1);
        Judgement::pass(Key::NoAdvisory.with(&[release, &dependencies]))
    } else {
        Judgement::skip(Key::PartialGraph.with(&[release]))
    })
}

fn is_malware(id: &str) -> bool {
    id.starts_with("MAL-")
}

fn hit(id: &str, release: &Release, affected: &Release, relation: Relation) -> Judgement {
    let what = if is_malware(id) {
        "malware"
    } else {
        "critical"
    };
    let key = match relation {
        Relation::Itself => Key::RecordOfPackage,
        Relation::Dependency => Key::RecordOfDependency,
        Relation::Bundled => Key::RecordOfBundled,
    };
    Judgement::fail(key.with(&[&what, &id, release, affected]))
        .at(format!("https://osv.dev/vulnerability/{id}"))
}

/// The id of a critical advisory or malware record on `release`.
fn critical<'f>(facts: &'f Facts, release: &Release) -> Known<&'f str> {
    let (records, trouble) = records(facts, release)?;
    let worst = records.iter().find(|it| it.is_malware()).or(records
        .iter()
        .find(|it| it.severity == Some(Severity::Critical)));
    match worst {
        Some(record) => Ok(Some(record.id)),
        None => trouble.map_or(Ok(None), Err),
    }
}

/// The OSV records on `release`. If one could not be read, the second value says why.
pub fn records<'f>(
    facts: &'f Facts,
    release: &Release,
) -> Result<(Vec<OsvRecord<'f>>, Option<String>), String> {
    let ids = facts
        .answer(Service::Osv, &facts.vulnerabilities, release)?
        .map_or(&[][..], Vec::as_slice);
    let records: Vec<_> = ids
        .iter()
        .map(|id| (id, facts.answer(Service::Osv, &facts.advisories, id)))
        .collect();
    let read = || {
        records
            .iter()
            .filter_map(|(id, record)| Some((*id, (*record.as_ref().ok()?)?)))
    };
    let trouble = records.iter().find_map(|(_, record)| record.as_ref().err());
    // GitHub's label, on the record or on one for the same flaw, comes before a computed score.
    let label = |id: &String, record: &'f Advisory| {
        let is_same_flaw = |(other_id, other): &(&String, &Advisory)| {
            record.aliases.contains(other_id)
                || other
                    .aliases
                    .iter()
                    .any(|alias| alias == id || record.aliases.contains(alias))
        };
        record.label.as_deref().or_else(|| {
            read()
                .filter(is_same_flaw)
                .find_map(|(_, other)| other.label.as_deref())
        })
    };
    let severity = |id: &String, record: &'f Advisory| match label(id, record) {
        Some("MEDIUM") => Some(Severity::Moderate),
        Some(label) => label.to_lowercase().parse().ok(),
        None => record
            .score
            .filter(|_| trouble.is_none())
            .map(|score| match score {
                9.0.. => Severity::Critical,
                7.0.. => Severity::High,
                4.0.. => Severity::Moderate,
                _ => Severity::Low,
            }),
    };
    let standing = records.iter().filter_map(|(id, record)| match record {
        Ok(Some(record)) if record.is_withdrawn => None,
        Ok(Some(record)) => Some(OsvRecord {
            id,
            severity: severity(id, record),
        }),
        _ => Some(OsvRecord { id, severity: None }),
    });
    Ok((standing.collect(), trouble.cloned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::fixture::Fixture;
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::parse::evidence::answers::Graph;

    fn add_dependency_with(server: &mut Fixture, id: &str, label: &str) {
        let dependency = std::sync::Arc::new(Release {
            name: "parser".into(),
            ..Fixture::release()
        });
        let graph = Graph {
            dependencies: vec![dependency.clone()],
            ..Graph::default()
        };
        let advisory = Advisory {
            aliases: Vec::new(),
            is_withdrawn: false,
            label: Some(label.into()),
            score: None,
        };
        server.facts.graphs.put(Fixture::release(), Ok(Some(graph)));
        server
            .facts
            .vulnerabilities
            .put(dependency, Ok(Some(vec![id.into()])));
        server.facts.advisories.put(id.into(), Ok(Some(advisory)));
    }

    #[test]
    fn no_advisory_passes() {
        let server = Fixture::healthy();
        server.expect(
            CheckId::Advisories,
            CheckResult::Pass,
            "no critical advisory",
        );
    }

    #[test]
    fn a_critical_advisory_on_a_dependency_fails() {
        let mut server = Fixture::healthy();
        add_dependency_with(&mut server, "GHSA-1", "CRITICAL");
        server.expect(
            CheckId::Advisories,
            CheckResult::Fail,
            "parser 1.0.0, a dependency of",
        );
    }

    #[test]
    fn a_high_advisory_passes() {
        let mut server = Fixture::healthy();
        add_dependency_with(&mut server, "GHSA-1", "HIGH");
        server.expect(CheckId::Advisories, CheckResult::Pass, "1 dependency");
    }

    #[test]
    fn malware_fails_whatever_its_severity() {
        let mut server = Fixture::healthy();
        add_dependency_with(&mut server, "MAL-1", "LOW");
        server.expect(CheckId::Advisories, CheckResult::Fail, "malware record");
    }

    #[test]
    fn no_graph_is_skipped() {
        let mut server = Fixture::healthy();
        server.facts.graphs.put(Fixture::release(), Ok(None));
        server.expect(
            CheckId::Advisories,
            CheckResult::Skip,
            "no whole dependency graph",
        );
    }
}
