//! Judges a recheck that has been collected, and says what changed since each server was last looked at.

use anyhow::{Result, bail};

use super::show::changes;
use super::show::latest::CensusRuns;
use crate::parse::registry::catalog::Catalog;
use crate::process::stop::Incomplete;
use crate::series::Series;
use crate::store::manifest::Recheck;
use crate::store::{LockedCensus, files};
use crate::text::{counted, escape};
use crate::update::{self, RulesAndVerdicts};

pub fn conclude(
    census: &mut LockedCensus,
    mut recheck: LockedCensus,
    judging: &mut RulesAndVerdicts,
) -> Result<Vec<String>> {
    let manifest = recheck.census.manifest.clone();
    if !manifest.complete {
        return Err(Incomplete::Because("some endpoints have not been probed".into()).into());
    }
    // A recheck that found nothing to look at is deleted, since its copy of the registry's pages takes up space.
    let catalog = Catalog::load(&recheck.census)?;
    let is_by_name = manifest.recheck == Some(Recheck::Named);
    let mut vanished = catalog.unknown_names();
    if is_by_name {
        // A name that was never listed is more likely mistyped than gone.
        let known = Catalog::load(&census.census)?;
        vanished.retain(|name| {
            known
                .all()
                .any(|listing| listing.name.eq_ignore_ascii_case(name))
        });
    }
    if catalog.all().next().is_none() && vanished.is_empty() {
        let path = recheck.census.path.clone();
        drop(recheck);
        files::remove_folder(&path)?;
        if is_by_name {
            bail!("the registry lists none of these names");
        }
        return Ok(vec!["No listing is new or has changed.".into()]);
    }
    update::rebuild(&mut recheck, judging)?;
    let is_taken = |name: &str| manifest.settings.selection.admits(name);
    let series = Series::around(&census.census);
    let mut earlier = Series::around(&census.census);
    earlier.forget_since(manifest.date);
    let before = CensusRuns::read(&earlier, &census.census, judging)?.profiles(&is_taken)?;
    update::refresh(census, judging)?;
    let now = CensusRuns::read(&series, &census.census, judging)?.profiles(&is_taken)?;
    let mut lines = Vec::new();
    for (name, profile) in now
        .iter()
        .filter(|(_, profile)| profile.census == manifest.name)
    {
        let changes = changes::between(before.get(name), profile);
        let verdict = if changes.is_empty() {
            ": no change"
        } else {
            ""
        };
        lines.push(format!("{}{verdict}", escape::visible(name)));
        lines.extend(changes.into_iter().map(|change| format!("  {change}")));
    }
    lines.extend(
        vanished
            .iter()
            .map(|name| format!("{}: no longer in the registry", escape::visible(name))),
    );
    let count = manifest
        .settings
        .selection
        .only
        .as_ref()
        .map_or(0, Vec::len);
    lines.push(format!(
        "Rechecked {} into {}.",
        counted(count, "server"),
        recheck.census.path.display()
    ));
    recheck.update(|manifest| manifest.awaits_summary = false)?;
    Ok(lines)
}
