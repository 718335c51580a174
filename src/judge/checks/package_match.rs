//! Checks that a server's packages exist, and name the same repository as its listing.

use super::checked_server::LinkMatch;
use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::release::Release;
use crate::parse::evidence::answers::{Document, Withdrawal};

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    server.each_release(|release| {
        let Some(document) = server.facts.document(release)? else {
            return Ok(match server.facts.has_registry(release.ecosystem) {
                true => Judgement::fail(Key::PackageMissing.with(&[release])).fatal(),
                // Only deps.dev was asked. It can lag by weeks, so the package may exist all the same.
                false => Judgement::skip(Key::PackageUnknown.with(&[release])),
            });
        };
        if document.is_a_placeholder() {
            let evidence = Key::PackageTakenDown.with(&[&release.name, &document.version]);
            return Ok(Judgement::fail(evidence).fatal());
        }
        let release = release.at(&document.version);
        let mut judgement = compare_repositories(server, &release, document)?;
        if let Some(withdrawal) = document.withdrawal {
            judgement.evidence.add(match withdrawal {
                Withdrawal::Deprecated => Key::VersionDeprecated,
                Withdrawal::Yanked => Key::VersionYanked,
            });
        }
        Ok(judgement)
    })
}

fn compare_repositories(server: &CheckedServer, release: &Release, document: &Document) -> Checked {
    let listed_if_linked = document
        .linked_repository
        .as_ref()
        .filter(|linked| Some(*linked) == server.subject.listed_repository.as_ref());
    let Some(named) = document.repository.as_ref().or(listed_if_linked) else {
        return Ok(Judgement::skip(Key::PackageNamesNone.with(&[release])));
    };
    let Some(listed) = &server.subject.listed_repository else {
        return Ok(Judgement::skip(Key::ListingNamesNone));
    };
    Ok(match server.compare(listed, named)? {
        LinkMatch::Same => Judgement::pass(Key::SameRepository.with(&[release, listed])),
        LinkMatch::Different => {
            Judgement::fail(Key::OtherRepository.with(&[release, named, listed]))
        }
        LinkMatch::CannotTell => Judgement::skip(Key::PerhapsRenamed.with(&[named, listed])),
    })
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::Fixture;
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::model::link::Link;

    #[test]
    fn the_same_repository_passes() {
        let server = Fixture::healthy();
        server.expect(
            CheckId::PackageMatch,
            CheckResult::Pass,
            "names the listed repository",
        );
    }

    #[test]
    fn another_repository_fails() {
        let mut server = Fixture::healthy();
        server.set_package(|it| it.repository = Link::parse("other/tool"));
        server.set_repository("other/tool", |_| ());
        server.expect(
            CheckId::PackageMatch,
            CheckResult::Fail,
            "names github.com/other/tool",
        );
    }

    #[test]
    fn a_former_name_passes() {
        let mut server = Fixture::healthy();
        server.set_package(|it| it.repository = Link::parse("acme/old"));
        server.set_repository("acme/old", |it| it.name = "Acme/Server".into());
        server.expect(
            CheckId::PackageMatch,
            CheckResult::Pass,
            "names the listed repository",
        );
    }

    #[test]
    fn a_rename_that_cannot_be_followed_is_skipped() {
        let mut server = Fixture::healthy();
        server.subject.listed_repository = Link::parse("gitlab:a/new");
        server.set_package(|it| it.repository = Link::parse("gitlab:a/old"));
        server.expect(CheckId::PackageMatch, CheckResult::Skip, "cannot be told");
    }

    #[test]
    fn a_version_that_is_gone_fails() {
        let mut server = Fixture::healthy();
        server.facts.documents.put(Fixture::release(), Ok(None));
        server.expect(
            CheckId::PackageMatch,
            CheckResult::Fail,
            "not in its package registry",
        );
    }
}
