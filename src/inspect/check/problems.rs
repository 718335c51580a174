//! An entry has only the problems that are true of its URL or package itself, or of every listing that names it.

use std::collections::BTreeSet;

use crate::judge::checks::score::Mark;
use crate::judge::checks::{CheckId, CheckResult};
use crate::model::kind::Kind;
use crate::model::label::label;
use crate::parse::clients::{Entry, Package, Target, url_key};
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
    }
}

/// One listing, as far as it speaks of the entry's own URL or package.
struct Match<'m> {
    profile: &'m Profile,
    url: Option<&'m str>,
    /// The identifiers of the entry's package, as this listing spells them.
    identifiers: Vec<&'m str>,
}

pub fn of(entry: &Entry, listings: &[&Profile]) -> BTreeSet<Problem> {
    let target = &entry.target;
    let listed: Vec<Package> = listings
        .iter()
        .flat_map(|it| &it.packages)
        .filter_map(|it| it.as_target())
        .filter(|it| target.package_like(it).is_some())
        .collect();
    let wanted = match target {
        Target::Package(package) => Some(package),
        _ => listed
            .first()
            .and_then(|listed| target.package_like(listed)),
    };
    let pinned = wanted.and_then(|package| package.version.as_ref());
    // An old version that a stranger lists says nothing of the one that would be installed.
    let version = pinned.or_else(|| newest_checked(listings, &listed));
    let matches: Vec<_> = listings
        .iter()
        .map(|profile| Match::new(profile, target, version))
        .collect();

    let of_all =
        |holds: fn(&Profile) -> bool| !listings.is_empty() && listings.iter().all(|it| holds(it));
    let of_itself = |holds: fn(&Match) -> bool| matches.iter().any(holds);
    let problems = [
        (Problem::Unlisted, listings.is_empty()),
        (
            Problem::Failed,
            of_all(|it| it.mark() == Some(Mark::Failed)),
        ),
        (
            Problem::Advisory,
            of_itself(|it| it.has_advisory()) || of_all(has_advisory),
        ),
        (
            Problem::NamedFinding,
            of_itself(|it| it.has_finding()) || of_all(|it| it.open_findings().next().is_some()),
        ),
        (
            Problem::Deprecated,
            of_all(|it| it.server.status == "deprecated"),
        ),
        (
            Problem::AsksForSecret,
            of_itself(|it| it.asks_for_secret()) || of_all(asks_for_secret),
        ),
        (Problem::SecretInConfig, !entry.secrets.is_empty()),
        (Problem::Unpinned, wanted.is_some() && pinned.is_none()),
        (
            Problem::OtherVersion,
            pinned.is_some()
                && !listed.is_empty()
                && listed.iter().all(|it| it.version.as_ref() != pinned),
        ),
    ];
    problems
        .into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(problem, _)| problem)
        .collect()
}

/// A version that its registry does not have cannot be the one that would be installed.
fn newest_checked<'p>(listings: &[&Profile], listed: &'p [Package]) -> Option<&'p String> {
    let exists = |package: &&Package| {
        let mut naming = listings.iter().filter(|it| {
            it.packages
                .iter()
                .any(|it| it.as_target().as_ref() == Some(package))
        });
        naming.any(|it| {
            it.score
                .as_ref()
                .is_some_and(|score| !score.lacks_a_package())
        })
    };
    let versions = listed
        .iter()
        .filter(exists)
        .filter_map(|package| package.version.as_ref());
    versions.max_by_key(|version| {
        (
            semver::Version::parse(version).ok(),
            version.parse::<pep440_rs::Version>().ok(),
        )
    })
}

/// A publication from before the table `advisories` has only the check.
fn has_advisory(profile: &Profile) -> bool {
    let has_failed = profile
        .check(CheckId::Advisories)
        .is_some_and(|check| check.result == CheckResult::Fail);
    has_failed || profile.grave_advisories().next().is_some()
}

fn asks_for_secret(profile: &Profile) -> bool {
    profile.unfixed_fields().next().is_some() || !profile.package_credential_fields.is_empty()
}

impl<'m> Match<'m> {
    fn new(profile: &'m Profile, target: &'m Target, version: Option<&String>) -> Self {
        let is_it = |listed: Package| {
            target.package_like(&listed).is_some() && listed.version.as_ref() == version
        };
        let own = profile
            .packages
            .iter()
            .filter(|it| it.as_target().is_some_and(is_it));
        Self {
            profile,
            url: if let Target::Url(url) = target {
                Some(url)
            } else {
                None
            },
            identifiers: own.map(|it| it.identifier.as_str()).collect(),
        }
    }

    fn is_its_url(&self, url: Option<&String>) -> bool {
        self.url.is_some() && url.and_then(|url| url_key(url)).as_deref() == self.url
    }

    fn is_its_package(&self, identifier: &str) -> bool {
        self.identifiers.contains(&identifier)
    }

    fn has_advisory(&self) -> bool {
        self.profile
            .grave_advisories()
            .any(|it| self.is_its_package(&it.identifier))
    }

    fn has_finding(&self) -> bool {
        let is_its_own = |it: &Disclosure| {
            let package = if it.finding == Kind::PackageName {
                &it.field
            } else {
                &it.package
            };
            self.is_its_url(it.place.as_ref())
                || package.as_ref().is_some_and(|it| self.is_its_package(it))
        };
        self.profile.open_findings().any(is_its_own)
    }

    fn asks_for_secret(&self) -> bool {
        let mut declared = self.profile.package_credential_fields.iter();
        self.profile
            .unfixed_fields()
            .any(|it| self.is_its_url(it.url.as_ref()))
            || declared.any(|it| self.is_its_package(&it.identifier))
    }
}
