//! A recheck is a small census of its own under `rechecks/`, so the census that it follows stays as it was taken.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::{TimeDelta, Utc};

use super::Job;
use super::evidence::Scope;
use crate::model::evidence::Service;
use crate::model::link::Link;
use crate::parse::evidence::facts::{Facts, LEAVE_READMES};
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::catalog::Catalog;
use crate::series::{Damaged, Series};
use crate::store::manifest::{EvidenceStage, Recheck, Selection};
use crate::store::{self, Census, Locked};
use crate::text::fingerprint;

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
) -> Result<Locked> {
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
    if taken.opt_out_entries > 0 && now.opt_out_entries == 0 {
        bail!("{path} was taken with an opt-out list; give --opt-out again");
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

/// Reads the registry, the READMEs and what tags stand for, and then narrows the recheck to what has changed.
async fn survey(earlier: &[&Census], mut job: Job, locked: &mut Locked) -> Result<()> {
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
            // Its servers then count as changed since the look before, and are taken again.
            Err(error) if run.manifest.recheck.is_some() && !store::is_our_trouble(&error) => {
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
    now.retain(|(name, version)| {
        last.get(name)
            .is_none_or(|before| version.differs_from(before))
    });
    locked.update(|manifest| {
        manifest.settings.selection = Selection::of_names(now.iter().map(|(name, _)| name));
        manifest.recheck = Some(Recheck::Changed);
        manifest.evidence = EvidenceStage::NotAsked;
        manifest.complete = false;
    })
}

/// Hashes of a listing's version and packages, of the versions that its tags stand for, and of its README. `None` is
/// unknown, which is no change.
#[derive(Default)]
struct Version([Option<String>; 3]);

impl Version {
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

fn versions_in(run: &Census) -> Result<Vec<(String, Version)>> {
    let catalog = Catalog::load(run)?;
    let facts = Facts::load(run, LEAVE_READMES)?;
    let subjects = Subjects::new(&catalog);
    let versions = catalog.listed().map(|listing| {
        let packages = listing.packages.iter().flat_map(|package| {
            [
                package.registry_type.as_deref(),
                Some(&package.identifier),
                package.version.as_deref(),
            ]
        });
        let listed = fingerprint(
            packages
                .chain([listing.version.as_deref()])
                .map(Option::unwrap_or_default),
        );
        let subject = subjects.of(listing);
        let resolved = subject
            .releases
            .iter()
            .map(|release| Some(facts.resolved(release).ok()??.version));
        let repository = subject
            .repository(&facts)
            .ok()
            .flatten()
            .and_then(Link::github);
        let readme = repository
            .and_then(|name| facts.answer(Service::GithubRest, &facts.readmes, name).ok());
        let parts = [
            Some(listed),
            resolved.collect::<Option<Vec<_>>>().map(fingerprint),
            readme.map(|readme| readme.map(|it| it.hash.clone()).unwrap_or_default()),
        ];
        (listing.name.clone(), Version(parts))
    });
    Ok(versions.collect())
}
