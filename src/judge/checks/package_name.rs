//! Checks that no package of a server is named like another owner's popular package.

use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::evidence::Service;
use crate::model::kind::Kind;
use crate::model::release::Release;
use crate::parse::evidence::answers::{Document, Known};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::popular::NEAR_NAMES_WEIGHED;
use crate::parse::evidence::subject::Subject;

pub const CHECK: Definition = Definition {
    weight: 10,
    is_serious: true,
    fails_on: Some(Kind::PackageName),
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    server.each_release(|release| {
        mistakable_for(server.facts, server.subject, release)?;
        Ok(Judgement::pass(Key::ImitatesNone.with(&[&release.name])))
    })
}

pub fn sentence(release: &Release, popular: &str) -> String {
    format!(
        "{} is one or two edits from the popular {} package {popular}, and no shared owner was found.",
        release.name, release.ecosystem
    )
}

/// The popular package of another owner that `release` is named like.
pub fn mistakable_for<'f>(
    facts: &'f Facts,
    subject: &Subject,
    release: &Release,
) -> Known<&'f str> {
    let Some(popular) = facts.answer(Service::Popular, &facts.popular, &release.ecosystem)? else {
        return Ok(None);
    };
    let near = popular.near(&release.name);
    for name in near.iter().take(NEAR_NAMES_WEIGHED) {
        let Some(theirs) = facts.document(&Release::new(release.ecosystem, name, "latest"))? else {
            continue;
        };
        if !shares_owner(facts, facts.document(release)?, subject, theirs) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

fn shares_owner(
    facts: &Facts,
    ours: Option<&Document>,
    subject: &Subject,
    theirs: &Document,
) -> bool {
    let mut our_links = ours
        .and_then(|document| document.repository.as_ref())
        .into_iter()
        .chain(&subject.listed_repository);
    ours.is_some_and(|ours| {
        ours.maintainers
            .iter()
            .any(|maintainer| theirs.maintainers.contains(maintainer))
    }) || theirs.repository.as_ref().is_some_and(|their_link| {
        our_links.any(|link| {
            link.owner() == their_link.owner()
                || facts.present_owner(link) == facts.present_owner(their_link)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::fixture::Fixture;
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::model::link::Link;
    use crate::model::release::Ecosystem;
    use crate::parse::evidence::popular::Popular;

    fn add_popular(server: &mut Fixture, name: &str, repository: &str) {
        server
            .facts
            .popular
            .put(Ecosystem::Npm, Ok(Popular::parse(Ecosystem::Npm, name)));
        let document = Document {
            repository: Link::parse(repository),
            ..Document::default()
        };
        server.facts.documents.put(
            Release::new(Ecosystem::Npm, name, "latest"),
            Ok(Some(document.into())),
        );
    }

    fn mistaken_for(server: &Fixture) -> Option<&str> {
        mistakable_for(&server.facts, &server.subject, &Fixture::release()).unwrap()
    }

    #[test]
    fn an_unrelated_name_passes() {
        let mut server = Fixture::healthy();
        add_popular(&mut server, "express", "other/express");
        assert_eq!(mistaken_for(&server), None);
        server.expect(CheckId::PackageName, CheckResult::Pass, "imitates no");
    }

    #[test]
    fn one_edit_from_another_owners_package_is_mistakable_for_it() {
        let mut server = Fixture::healthy();
        add_popular(&mut server, "acme-tool", "other/tool");
        assert_eq!(mistaken_for(&server), Some("acme-tool"));
    }

    #[test]
    fn one_edit_from_the_same_owners_package_passes() {
        let mut server = Fixture::healthy();
        add_popular(&mut server, "acme-tool", "acme/tool");
        assert_eq!(mistaken_for(&server), None);
        server.expect(CheckId::PackageName, CheckResult::Pass, "imitates no");
    }

    #[test]
    fn a_missing_list_is_an_error() {
        let server = Fixture::healthy();
        server.expect(CheckId::PackageName, CheckResult::Error, "Could not ask");
    }
}
