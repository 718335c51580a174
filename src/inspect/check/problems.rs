//! Finds the problems of one URL or package. A problem of another URL or package in the same listing does not count.

use std::collections::BTreeSet;

use super::index::{ListedTarget, Part, Row};
use crate::judge::checks::score::Mark;
use crate::judge::checks::{CheckId, CheckResult};
use crate::model::kind::Kind;
use crate::model::label::label;
use crate::parse::clients::Package;
use crate::publication::profile::Profile;
use crate::tables::reviewed::Disclosure;

label! {
    #[derive(clap::ValueEnum)]
    #[value(rename_all = "snake_case")]
    pub enum Problem {
        /// No listing names it, so nothing is known of it.
        Unlisted,
        /// Every listing that names it has the mark Failed.
        Failed,
        /// It installs malware, or a package with a critical advisory.
        Advisory,
        /// A reviewer has confirmed a finding against it, which has not been fixed.
        NamedFinding,
        /// Every listing that names it is deprecated.
        Deprecated,
        /// One of its tools takes a secret as an argument.
        AsksForSecret,
        /// A key is typed into the file.
        SecretInConfig,
        /// Its package has no exact version, so tomorrow's may differ.
        Unpinned,
        /// It is pinned to another version than the one that was checked.
        OtherVersion,
        /// It may start a package or reach a URL, and we cannot tell which; or it has two targets.
        NotUnderstood,
        /// The registry has deleted every listing that names it.
        Removed,
    }
}

/// The problems of one URL, package or server.
pub fn of(found: &ListedTarget) -> BTreeSet<Problem> {
    let listings = Vec::from_iter(
        found
            .rows
            .iter()
            .map(|row| row.profile)
            .filter(|it| it.mark().is_some()),
    );
    let of_all =
        |holds: fn(&Profile) -> bool| !listings.is_empty() && listings.iter().all(|it| holds(it));
    let pinned = found.package.and_then(|it| it.version.as_ref());
    let rows = judged_rows(found);
    let judged = || rows.iter().copied();
    let is_other_version = !listings.is_empty() && is_pinned_to_another_version(found);
    let problems = [
        (Problem::Unlisted, found.rows.is_empty()),
        (
            Problem::Removed,
            !found.rows.is_empty() && listings.is_empty(),
        ),
        (
            Problem::Failed,
            of_all(|it| it.mark() == Some(Mark::Failed)),
        ),
        (
            Problem::Advisory,
            judged().any(|row| row.has_advisory(is_other_version)),
        ),
        (
            Problem::NamedFinding,
            judged().any(Row::has_finding) || of_all(has_finding_of_its_own),
        ),
        (
            Problem::Deprecated,
            of_all(|it| it.server.status == "deprecated"),
        ),
        (Problem::AsksForSecret, judged().any(Row::asks_for_secret)),
        (
            Problem::Unpinned,
            found.package.is_some() && pinned.is_none(),
        ),
        (Problem::OtherVersion, is_other_version),
    ];
    problems
        .into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(problem, _)| problem)
        .collect()
}

/// The rows of the version that would be installed. If that version was not checked, all rows, so the worst counts.
pub fn judged_rows<'r, 'f>(found: &'r ListedTarget<'f>) -> Vec<&'r Row<'f>> {
    let installed = found
        .package
        .and_then(|wanted| installed_version(wanted, &found.rows));
    let is_judged = |row: &&Row| installed.is_none() || row.version() == installed;
    found.rows.iter().filter(is_judged).collect()
}

pub fn is_pinned_to_another_version(found: &ListedTarget) -> bool {
    found.package.is_some_and(|wanted| {
        wanted.version.is_some() && installed_version(wanted, &found.rows).is_none()
    })
}

/// The version that would be installed, if it was checked. An unpinned package matches only a listing of `latest`
/// itself: anyone can list any version number, so a number does not show which version is the latest.
fn installed_version<'r>(wanted: &Package, rows: &'r [Row]) -> Option<&'r String> {
    let is_it = |row: &&Row| match (&wanted.version, &row.part) {
        (Some(pinned), _) => row.version() == Some(pinned),
        (None, Part::Package(listed, _)) => {
            wanted.is_latest
                && listed.resolved_version.is_some()
                && matches!(listed.version.as_deref(), None | Some("latest"))
        }
        (None, _) => false,
    };
    rows.iter()
        .filter(|row| row.profile.mark().is_some())
        .find(is_it)?
        .version()
}

fn package_of(finding: &Disclosure) -> Option<&String> {
    if finding.finding == Kind::PackageName {
        finding.field.as_ref()
    } else {
        finding.package.as_ref()
    }
}

/// A finding in the listing's own text or repository, and not in one of its URLs or packages.
fn has_finding_of_its_own(profile: &Profile) -> bool {
    profile.open_findings().any(|finding| {
        let is_of_a_url = profile
            .endpoints
            .iter()
            .any(|it| finding.place.as_ref() == Some(&it.url));
        !is_of_a_url && package_of(finding).is_none()
    })
}

impl Row<'_> {
    fn version(&self) -> Option<&String> {
        match &self.part {
            Part::Package(_, package) => package.version.as_ref(),
            _ => None,
        }
    }

    /// Whether this row covers a finding at `url` or in `package`.
    pub fn covers(&self, url: Option<&String>, package: Option<&String>) -> bool {
        match &self.part {
            Part::Whole => true,
            Part::Removed => false,
            Part::Url(own) => url == Some(*own),
            Part::Package(own, _) => package == Some(&own.identifier),
        }
    }

    /// Another version may have mended a flaw, but no version of malware is trusted.
    fn has_advisory(&self, is_other_version: bool) -> bool {
        let profile = self.profile;
        if profile.grave_advisories().next().is_none() {
            // A publication from before the table `advisories` has only the check.
            let check = profile.check(CheckId::Advisories);
            return !matches!(self.part, Part::Url(_))
                && check.is_some_and(|it| it.result == CheckResult::Fail);
        }
        profile
            .grave_advisories()
            .any(|it| self.covers(None, Some(&it.identifier)) && (it.malware || !is_other_version))
    }

    fn has_finding(&self) -> bool {
        self.profile
            .open_findings()
            .any(|it| self.covers(it.place.as_ref(), package_of(it)))
    }

    fn asks_for_secret(&self) -> bool {
        let mut declared = self.profile.package_credential_fields.iter();
        self.profile
            .unfixed_fields()
            .any(|it| self.covers(it.url.as_ref(), None))
            || declared.any(|it| self.covers(None, Some(&it.identifier)))
    }
}
