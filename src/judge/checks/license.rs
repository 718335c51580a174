//! Checks that a server's licence is OSI-approved.

use spdx::{Expression, ParseMode};

use super::checked_server::github_page;
use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    let Some((_, repository)) = server.readable_repository()? else {
        return Ok(Judgement::skip(Key::NoReadableRepository));
    };
    let page = github_page(repository);
    if let Some(license) = &repository.license
        && let Some(is_approved) = is_osi_approved(license)
    {
        let judgement = if is_approved {
            Judgement::pass(Key::LicenseApproved.with(&[license]))
        } else {
            Judgement::fail(Key::LicenseNotApproved.with(&[license]))
        };
        return Ok(judgement.at(page));
    }
    // GitHub looks only at the root, so a monorepo's licence may be in its packages alone.
    let (github_says, without_package) = if repository.license.is_some() {
        ("unidentified", Judgement::skip(Key::LicenseUnidentified))
    } else {
        ("missing", Judgement::fail(Key::LicenseMissing).at(page))
    };
    if server.subject.releases.is_empty() {
        return Ok(without_package);
    }
    server.each_release(|release| {
        let document = server.facts.document(release)?;
        let Some(license) = document.and_then(|it| it.license.as_deref()) else {
            return Ok(without_package.clone());
        };
        let evidence = |key: Key| key.with(&[&github_says, release, &license]);
        Ok(match is_osi_approved(license) {
            Some(true) => Judgement::pass(evidence(Key::PackageLicenseApproved)),
            Some(false) => Judgement::fail(evidence(Key::PackageLicenseNotApproved)),
            None => Judgement::skip(Key::PackageLicenseUnidentified.with(&[&github_says, release])),
        })
    })
}

/// `OR` needs one approved side, and `AND` needs both. `None` if `license` is not an SPDX expression.
fn is_osi_approved(license: &str) -> Option<bool> {
    match license {
        "NOASSERTION" => return None,
        // npm's word for "all rights reserved".
        "UNLICENSED" => return Some(false),
        classifier if classifier.starts_with("License :: OSI Approved") => return Some(true),
        _ => {}
    }
    let by_id = spdx::license_id(license).map(|id| id.is_osi_approved());
    let parsed = || Expression::parse_mode(license, ParseMode::LAX).ok();
    by_id.or_else(|| {
        Some(parsed()?.evaluate(|requirement| {
            requirement
                .license
                .id()
                .is_some_and(|id| id.is_osi_approved())
        }))
    })
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};

    #[test]
    fn an_approved_licence_passes() {
        let server = Fixture::healthy();
        server.expect(CheckId::License, CheckResult::Pass, "MIT");
    }

    #[test]
    fn no_licence_fails() {
        let mut server = Fixture::healthy();
        server.set_repository(REPOSITORY, |it| it.license = None);
        server.expect(CheckId::License, CheckResult::Fail, "no licence");
    }

    #[test]
    fn the_package_speaks_where_github_cannot() {
        let mut server = Fixture::healthy();
        server.set_repository(REPOSITORY, |it| it.license = Some("NOASSERTION".into()));
        server.set_package(|it| it.license = Some("BUSL-1.1".into()));
        server.expect(CheckId::License, CheckResult::Fail, "not OSI-approved");
    }

    #[test]
    fn a_licence_that_nobody_identifies_is_skipped() {
        let mut server = Fixture::healthy();
        server.set_repository(REPOSITORY, |it| it.license = Some("NOASSERTION".into()));
        server.expect(CheckId::License, CheckResult::Skip, "cannot identify");
    }

    #[test]
    fn expressions_are_judged_by_their_sides() {
        let cases = [
            ("GPL-3.0", Some(true)),
            ("MIT OR BUSL-1.1", Some(true)),
            ("(MIT) AND (BUSL-1.1)", Some(false)),
            ("CC0-1.0", Some(false)),
            ("UNLICENSED", Some(false)),
            ("SEE LICENSE IN LICENSE.md", None),
            ("NOASSERTION", None),
        ];
        for (license, expected) in cases {
            assert_eq!(super::is_osi_approved(license), expected, "{license}");
        }
    }
}
