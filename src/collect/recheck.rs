//! Runs a recheck. It is a small census of its own under `rechecks/`, so the census that it follows does not change.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::{TimeDelta, Utc};

use super::Job;
use super::evidence::Scope;
use crate::model::evidence::Service;
use crate::model::listing::Listing;
use crate::model::release::Release;
use crate::parse::evidence::answers::LEAVE_READMES;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::{Subject, Subjects};
use crate::parse::registry::catalog::Catalog;
use crate::series::{Damaged, Series};
use crate::store::manifest::{Recheck, Selection, StageProgress};
use crate::store::{self, Census, LockedCensus};
use crate::text::fingerprint;

const GONE: &str = "gone";
const RESUMED_WITHIN: TimeDelta = TimeDelta::days(6);

/// Which servers to look at again.
pub enum Choice {
    Names(Selection),
    Changed,
}

/// Collects a recheck of `census`, or resumes one. `job` is called for each round of collecting.
pub async fn run(
    census: &Census,
    choice: &Choice,
    job: impl Fn() -> Result<Job>,
) -> Result<LockedCensus> {
    let mut first = job()?;
    check_options(census, &first)?;
    first.selection = match choice {
        Choice::Names(names) => names.clone(),
        Choice::Changed => census.manifest.settings.selection.clone(),
    };
    let series = Series::around(census);
    let mut rechecks = series.rechecks_of(census).into_iter();
    let folder = match rechecks.rfind(|begun| can_resume(begun, choice, &first)) {
        Some(begun) => {
            first.selection = begun.manifest.settings.selection.clone();
            begun.path.clone()
        }
        None => new_folder(census),
    };
    let mut locked = first.open(&folder)?;
    locked.update(|manifest| {
        manifest.partial = true;
        manifest.all_versions = false;
        manifest.awaits_summary = true;
        manifest.recheck.get_or_insert(match choice {
            Choice::Names(_) => Recheck::Named,
            Choice::Changed => Recheck::Surveying,
        });
    })?;
    if locked.census.manifest.recheck == Some(Recheck::Surveying) {
        survey(&series.with_rechecks(census), first, &mut locked).await?;
        first = job()?;
    }
    first.run(&mut locked).await?;
    Ok(locked)
}

pub fn check_options(census: &Census, job: &Job) -> Result<()> {
    let (taken, now) = (&census.manifest.settings, job.settings());
    let path = census.path.display();
    let are_dumps = taken.dump_hash.is_some() && now.dump_hash.is_some();
    if census.manifest.invented != job.invented.is_some() {
        bail!("{path} is invented, and its servers are gone with the demo");
    }
    if !are_dumps && taken.registry != now.registry {
        bail!(
            "{path} was taken from {}; give that, or a newer dump of it, as --registry",
            taken.registry
        );
    }
    Ok(())
}

fn can_resume(begun: &Census, choice: &Choice, job: &Job) -> bool {
    let manifest = &begun.manifest;
    let is_the_same = match choice {
        Choice::Names(names) => manifest.settings.selection == *names,
        Choice::Changed => matches!(
            manifest.recheck,
            Some(Recheck::Surveying | Recheck::Changed)
        ),
    };
    let is_analyzed = manifest.rules_version.is_some();
    let is_done = manifest.is_finished() && is_analyzed && !manifest.awaits_summary;
    is_the_same
        && !is_done
        && begun.has_raw()
        && manifest.settings.dump_hash == job.settings().dump_hash
        && Utc::now() - manifest.date < RESUMED_WITHIN
}

fn new_folder(census: &Census) -> PathBuf {
    census
        .rechecks_folder()
        .join(Utc::now().format("%Y-%m-%dT%H%M%S%.3fZ").to_string())
}

/// Reads the registry, the READMEs and the packages' documents, and then narrows the recheck to what has changed.
async fn survey(earlier: &[&Census], mut job: Job, locked: &mut LockedCensus) -> Result<()> {
    job.probing = None;
    job.evidence
        .take_if(|settings| settings.scope == Scope::Archives);
    if let Some(settings) = &mut job.evidence {
        settings.scope = Scope::Changes;
        settings.read_packages = false;
    }
    job.run(locked).await?;
    let mut last = HashMap::<String, Version>::new();
    for run in earlier {
        let versions = match versions_in(run) {
            // Skip a damaged recheck. Its servers are then compared with the run before it, and so are checked again.
            Err(error) if run.manifest.recheck.is_some() && !store::is_transient(&error) => {
                Damaged::new(&run.path, &error).warn();
                continue;
            }
            versions => versions?,
        };
        for (name, version) in versions {
            let before = last.remove(&name).unwrap_or_default();
            last.insert(name, version.or(before));
        }
    }
    let mut now = versions_in(&locked.census)?;
    for name in last.keys() {
        now.entry(name.clone()).or_insert_with(Version::unlisted);
    }
    now.retain(|name, version| {
        version.differs_from(last.get(name).unwrap_or(&Version::unlisted()))
    });
    locked.update(|manifest| {
        manifest.settings.selection = Selection::of_names(now.keys());
        manifest.recheck = Some(Recheck::Changed);
        manifest.evidence = StageProgress::NotAsked;
        manifest.complete = false;
    })
}

/// Three hashes of a server: its listing's version, status and packages; the versions that the package registries have;
/// and its README. `None` means unknown, and never counts as a change.
#[derive(Default)]
struct Version([Option<String>; 3]);

impl Version {
    fn unlisted() -> Self {
        Self([Some(GONE.into()), None, None])
    }

    fn differs_from(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(&other.0)
            .any(|(one, other)| one.is_some() && other.is_some() && one != other)
    }

    fn or(mut self, earlier: Self) -> Self {
        for (part, earlier) in self.0.iter_mut().zip(earlier.0) {
            *part = part.take().or(earlier);
        }
        self
    }
}

/// The version of each server in `run`, keyed by its name in lower case, as a selection has it.
fn versions_in(run: &Census) -> Result<HashMap<String, Version>> {
    let catalog = Catalog::load(run)?;
    let facts = Facts::load(run, LEAVE_READMES)?;
    let subjects = Subjects::new(&catalog);
    let deleted = catalog.all().filter(|listing| listing.is_deleted());
    let unlisted = deleted
        .map(|listing| listing.name.as_str())
        .chain(catalog.unknown_names());
    let mut versions: HashMap<_, _> = unlisted
        .map(|name| (name.to_lowercase(), Version::unlisted()))
        .collect();
    for listing in catalog.listed() {
        let subject = subjects.of(listing);
        let parts = [
            Some(hash_of_listing(listing)),
            hash_of_releases(&subject, &facts),
            hash_of_readme(&subject, &facts),
        ];
        versions.insert(listing.name.to_lowercase(), Version(parts));
    }
    Ok(versions)
}

fn hash_of_listing(listing: &Listing) -> String {
    let packages = listing.packages.iter().flat_map(|package| {
        [
            package.registry_type.as_deref(),
            Some(&package.identifier),
            package.version.as_deref(),
        ]
    });
    let parts = packages.chain([listing.version.as_deref(), Some(&listing.status)]);
    fingerprint(parts.map(Option::unwrap_or_default))
}

fn hash_of_releases(subject: &Subject, facts: &Facts) -> Option<String> {
    let version_of = |listed: &Release| {
        // deps.dev can lag by weeks, so only a registry says that a version is gone.
        if facts.has_registry(listed.ecosystem) && facts.document(listed).ok()?.is_none() {
            return Some(GONE.to_owned());
        }
        Some(facts.resolved(listed).ok()??.version)
    };
    let versions: Vec<_> = subject
        .releases
        .iter()
        .map(version_of)
        .collect::<Option<_>>()?;
    Some(fingerprint(versions))
}

fn hash_of_readme(subject: &Subject, facts: &Facts) -> Option<String> {
    let name = subject.repository(facts).ok()??.github()?;
    if facts.readable(name).ok()?.is_none() {
        return Some(GONE.into());
    }
    let readme = facts
        .answer(Service::GithubRest, &facts.readmes, name)
        .ok()?;
    Some(readme.map(|it| it.hash.clone()).unwrap_or_default())
}
