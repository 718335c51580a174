//! Checks that a verified attestation ties each of a server's packages to its repository.

use super::checked_server::LinkMatch;
use super::judgement::{Checked, worst};
use super::{CheckedServer, Definition, Judgement, Key};

pub const CHECK: Definition = Definition {
    weight: 10,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    server.each_release(|release| {
        let attested = server
            .facts
            .depsdev_version(release)?
            .into_iter()
            .flat_map(|version| &version.attested_from);
        let judged = attested.map(|source| {
            let Some(repository) = server.repository()? else {
                return Ok(Judgement::skip(Key::NothingToCompare));
            };
            Ok(match server.compare(repository, source)? {
                LinkMatch::Same => Judgement::pass(Key::Attested.with(&[release, source])),
                LinkMatch::Different => {
                    Judgement::fail(Key::AttestedElsewhere.with(&[release, source, repository]))
                }
                LinkMatch::CannotTell => {
                    Judgement::skip(Key::PerhapsRenamed.with(&[source, repository]))
                }
            })
        });
        worst(judged, Key::NotAttested.with(&[release]))
    })
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::model::link::Link;

    #[test]
    fn no_attestation_is_skipped() {
        let server = Fixture::healthy();
        server.expect(
            CheckId::Provenance,
            CheckResult::Skip,
            "no verified attestation",
        );
    }

    #[test]
    fn an_attestation_of_this_repository_passes() {
        let mut server = Fixture::healthy();
        server.set_package(|it| it.attested_from = vec![Link::Github(REPOSITORY.into())]);
        server.expect(CheckId::Provenance, CheckResult::Pass, "was built from");
    }

    #[test]
    fn an_attestation_of_another_repository_fails() {
        let mut server = Fixture::healthy();
        server.set_package(|it| it.attested_from = vec![Link::Github("other/tool".into())]);
        server.set_repository("other/tool", |_| ());
        server.expect(CheckId::Provenance, CheckResult::Fail, "and not from");
    }

    #[test]
    fn an_attestation_from_before_a_rename_passes() {
        let mut server = Fixture::healthy();
        server.set_package(|it| it.attested_from = vec![Link::Github("acme/old".into())]);
        server.set_repository("acme/old", |it| it.name = REPOSITORY.into());
        server.expect(CheckId::Provenance, CheckResult::Pass, "acme/old");
    }
}
