//! Checks that a server has a source repository that the public can read.

use super::checked_server::github_page;
use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};

pub const CHECK: Definition = Definition {
    weight: 10,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    let Some(link) = server.repository()? else {
        return without_repository(server);
    };
    let Some(name) = link.github() else {
        return Ok(Judgement::skip(Key::RepositoryElsewhere.with(&[link])).at(link.url()));
    };
    if let Some(repository) = server.facts.readable(name)? {
        let key = if repository.is_archived {
            Key::RepositoryArchived
        } else {
            Key::RepositoryPublic
        };
        return Ok(Judgement::pass(key.with(&[&repository.name])).at(github_page(repository)));
    }
    let state = server
        .facts
        .repository(name)?
        .map_or("gone or private", |repository| {
            repository.closed.unwrap_or("empty")
        });
    Ok(
        Judgement::fail(Key::RepositoryClosed.with(&[&name, &state]))
            .at(link.url())
            .fatal(),
    )
}

/// Judges a server that has no repository. It fails only if all its packages' metadata was read and names none.
fn without_repository(server: &CheckedServer) -> Checked {
    let packages = &server.listing.packages;
    if packages.is_empty() {
        return Ok(Judgement::skip(Key::NothingListed));
    }
    let mut are_all_read = server.subject.releases.len() == packages.len();
    for release in &server.subject.releases {
        are_all_read &= server.facts.has_registry(release.ecosystem)
            || server.facts.document(release)?.is_some();
    }
    Ok(if are_all_read {
        Judgement::fail(Key::PackageWithoutRepository)
    } else {
        Judgement::skip(Key::PackageNotRead)
    })
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::model::link::Link;

    #[test]
    fn a_public_repository_passes() {
        let server = Fixture::healthy();
        server.expect(CheckId::SourceRepository, CheckResult::Pass, "is public");
    }

    #[test]
    fn a_repository_that_is_gone_fails_and_rules_out_the_mark() {
        let mut server = Fixture::healthy();
        server.facts.repositories.put(REPOSITORY.into(), Ok(None));
        let judgement = server.expect(
            CheckId::SourceRepository,
            CheckResult::Fail,
            "gone or private",
        );
        assert!(judgement.is_fatal);
    }

    #[test]
    fn an_empty_repository_fails() {
        let mut server = Fixture::healthy();
        server.facts.last_commits.put(REPOSITORY.into(), Ok(None));
        server.expect(CheckId::SourceRepository, CheckResult::Fail, "empty");
    }

    #[test]
    fn a_package_without_a_repository_fails() {
        let mut server = Fixture::healthy();
        server.subject.listed_repository = None;
        server.set_package(|it| it.repository = None);
        server.expect(
            CheckId::SourceRepository,
            CheckResult::Fail,
            "names no repository",
        );
    }

    #[test]
    fn another_forge_is_skipped() {
        let mut server = Fixture::healthy();
        server.subject.listed_repository = Link::parse("https://gitlab.com/acme/server");
        server.expect(
            CheckId::SourceRepository,
            CheckResult::Skip,
            "not on GitHub",
        );
    }

    #[test]
    fn an_unasked_github_is_an_error() {
        let mut server = Fixture::healthy();
        server.facts.repositories = Default::default();
        server.expect(
            CheckId::SourceRepository,
            CheckResult::Error,
            "Could not ask GitHub",
        );
    }
}
