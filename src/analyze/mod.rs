//! Turns one run's `raw/` into its findings and the tables that no verdict changes. The result depends only on the
//! records, the rules and the census date, and never on a verdict or another run.

mod about;
mod budget;
mod capabilities;
mod endpoints;
mod evidence;
pub mod findings;
mod listings;
mod ownership;
mod packages;
mod plain_fields;
mod probes;
mod requests;
mod trust;
mod versions;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::judge::rules::Rules;
use crate::judge::text::Audience;
use crate::parse::evidence::facts::Facts;
use crate::parse::registry::catalog::Catalog;
use crate::process::{memory, progress, threads};
use crate::store::{Census, Raw};
use crate::tables::Folder;

/// What every part of one analysis shares.
struct Analysis<'a> {
    census: &'a Census,
    rules: &'a Rules,
    catalog: &'a Catalog,
    folder: &'a Folder,
}

impl Analysis<'_> {
    fn name(&self) -> &str {
        &self.census.manifest.name
    }

    fn rules_version(&self) -> String {
        self.rules.version.clone()
    }
}

/// Writes into the folder that `census` gives for its tables. Returns the counts for its manifest.
pub fn write(census: &Census, rules: &Rules) -> Result<BTreeMap<String, u64>> {
    memory::give_back();
    let threads = threads::pool()?;
    let counts = threads.install(|| write_tables(census, rules, &Folder(census.tables())));
    threads.broadcast(|_| memory::give_back());
    memory::give_back();
    counts
}

fn write_tables(census: &Census, rules: &Rules, folder: &Folder) -> Result<BTreeMap<String, u64>> {
    let catalog = Catalog::load(census)?;
    if census.manifest.complete && !catalog.is_complete {
        bail!(
            "{} lacks some of its pages. Restore it from a copy, or let `run` collect again what is gone",
            census.raw_path(Raw::Registry).display()
        );
    }
    let analysis = Analysis {
        census,
        rules,
        catalog: &catalog,
        folder,
    };
    let load_facts = || {
        Facts::load(census, &|readme| {
            rules.text.hits_in(readme, Audience::Reader)
        })
    };
    // Judging the endpoints and loading the services' facts each take much memory, so they do not run at once.
    let mut findings = folder.writer(analysis.name())?;
    let mut capabilities = folder.writer(analysis.name())?;
    let probed = probes::write(&analysis, &mut findings, &mut capabilities)?;
    findings.flush().and(capabilities.flush())?;
    rayon::broadcast(|_| memory::give_back());
    progress::step(format!("{}: checking the listings", analysis.name()));
    let (requests, facts) = rayon::join(|| requests::write(&analysis), load_facts);
    let requests = requests?;
    let facts = facts?;
    let (described, scored) = rayon::join(
        || {
            listings::write(&analysis, &probed, &facts)?;
            evidence::write(&analysis, &facts)?;
            ownership::write(&analysis, &facts)
        },
        || trust::write(&analysis, &probed, &facts, &mut findings, &mut capabilities),
    );
    described?;
    scored?;
    findings.finish().and(capabilities.finish())?;
    about::write(&analysis)?;
    let counts = [
        ("servers", catalog.all().count()),
        ("unreadable_entries", catalog.unreadable_entries),
        ("endpoints", probed.len()),
        (
            "endpoints_probed",
            probed
                .values()
                .filter(|it| it.seen.outcome.is_some())
                .count(),
        ),
        ("tools", probed.values().map(|it| it.seen.tools).sum()),
        ("requests", requests),
    ];
    Ok(counts
        .map(|(name, count)| (name.to_owned(), count as u64))
        .into())
}
