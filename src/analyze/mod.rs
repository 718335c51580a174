//! From `raw/` to `tables/`: a pure function of the records, the rules, the reviews and the other runs of the series.

mod budget;
mod context;
mod counts;
mod endpoints;
mod estimates;
mod evidence;
mod fields;
pub mod history;
mod inputs;
mod listings;
mod ownership;
mod packages;
mod probes;
mod requests;
mod text_findings;
mod trust;
mod versions;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

pub use self::inputs::Criteria;
use self::inputs::{Inputs, OF_CASES_ALONE};
use crate::disclosure::cases::{Cases, Extent};
use crate::disclosure::review_queue::Queue;
use crate::disclosure::rows;
use crate::judge::text::Audience;
use crate::parse::evidence::facts::Facts;
use crate::parse::registry::catalog::Catalog;
use crate::process::{memory, progress};
use crate::series::Series;
use crate::store::{Census, Locked, Raw, files};
use crate::tables::Folder;

/// What every part of one analysis shares.
struct Analysis<'a> {
    census: &'a Census,
    criteria: &'a Criteria,
    catalog: &'a Catalog,
    queue: &'a Queue,
    folder: &'a Folder,
}

impl Analysis<'_> {
    fn name(&self) -> &str {
        &self.census.manifest.name
    }

    fn rules_version(&self) -> String {
        self.criteria.rules.version.clone()
    }
}

/// Rebuilds `tables/`.
pub fn rebuild(locked: &mut Locked, criteria: &Criteria) -> Result<()> {
    let series = Series::around(&locked.census);
    series.make_private();
    let inputs = criteria.inputs_of(&locked.census, &series)?;
    rebuild_all(locked, criteria, &series, inputs)
}

fn rebuild_all(
    locked: &mut Locked,
    criteria: &Criteria,
    series: &Series,
    inputs: Inputs,
) -> Result<()> {
    criteria.warn_of_lost_verdicts(&locked.census);
    // Until the new tables are in place, nothing may pass for fresh.
    locked.update(|manifest| manifest.inputs.clear())?;
    let census = &locked.census;
    let counts = files::replace_folder(&census.tables(), |draft| {
        let folder = Folder(draft.to_owned());
        let summary = judge(census, criteria, &folder)?;
        counts::write(&census.manifest.name, &folder)?;
        cases_of(census, criteria, series, &folder)?.write_tables(census, &folder)?;
        context::write(census, criteria, series, &summary, &folder)?;
        memory::give_back();
        Ok(summary.counts)
    })?;
    locked.update(|manifest| {
        manifest.inputs = inputs;
        manifest.counts = counts;
        manifest.rules_version = Some(criteria.rules.version.clone());
        manifest.sources.reviews_size = Some(criteria.verdicts.size());
        manifest.sources.rules = criteria.rules_path.clone();
        manifest.sources.reviews = criteria.chosen_reviews_path.clone();
    })
}

/// Rebuilds `tables/` if an input has changed, and says which.
pub fn refresh(locked: &mut Locked, criteria: &Criteria) -> Result<()> {
    let census = &locked.census;
    let series = Series::around(census);
    series.warn_of_damage();
    let inputs = criteria.inputs_of(census, &series)?;
    let changed: Vec<_> = inputs
        .iter()
        .filter(|(name, hash)| census.manifest.inputs.get(*name) != Some(hash))
        .map(|(name, _)| name.as_str())
        .collect();
    if census.manifest.inputs.is_empty() || !Folder(census.tables()).is_whole() {
        progress::note("Analyzing first, because there are no whole tables.");
    } else if changed.is_empty() {
        return Ok(());
    } else if changed.iter().all(|name| OF_CASES_ALONE.contains(name)) {
        return rebuild_cases(locked, criteria, &series, inputs);
    } else {
        let causes = changed
            .into_iter()
            .filter(|name| !OF_CASES_ALONE.contains(name));
        let causes = Vec::from_iter(causes).join(", ");
        progress::note(format!("Analyzing again, because these changed: {causes}."));
    }
    rebuild_all(locked, criteria, &series, inputs)
}

/// Writes again only the tables that a letter or another run can change.
fn rebuild_cases(
    locked: &mut Locked,
    criteria: &Criteria,
    series: &Series,
    inputs: Inputs,
) -> Result<()> {
    let census = &locked.census;
    let cases = cases_of(census, criteria, series, &Folder(census.tables()))?;
    files::replace_within(&census.tables(), |draft| {
        cases.write_tables(census, &Folder(draft.to_owned()))
    })?;
    locked.update(|manifest| manifest.inputs = inputs)
}

fn cases_of<'c>(
    census: &Census,
    criteria: &'c Criteria,
    series: &Series,
    tables: &Folder,
) -> Result<Cases<'c>> {
    let extent = Extent {
        own_tables: Some(tables),
        skips_earlier_fixes: true,
        ..Extent::default()
    };
    Cases::read(series, census, criteria, &extent)
}

/// Each thread keeps its own caches for the rules' patterns, so more threads take more memory.
const MOST_THREADS: usize = 4;

/// Every analysis of a process runs on the same threads, since the caches of a thread that has ended stay behind.
static THREADS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new()
        .num_threads(cores.min(MOST_THREADS))
        .build()
});

struct Summary {
    counts: BTreeMap<String, u64>,
    unreadable_entries: usize,
    unreadable_parts: usize,
}

/// Writes the tables that depend on this census alone.
fn judge(census: &Census, criteria: &Criteria, folder: &Folder) -> Result<Summary> {
    memory::give_back();
    let threads = THREADS.as_ref()?;
    let summary = threads.install(|| write_tables(census, criteria, folder));
    threads.broadcast(|_| memory::give_back());
    memory::give_back();
    summary
}

fn write_tables(census: &Census, criteria: &Criteria, folder: &Folder) -> Result<Summary> {
    let catalog = Catalog::load(census)?;
    let queue = Queue::new()?;
    if census.manifest.complete && !catalog.is_complete {
        bail!(
            "{} lacks some of its pages. Restore it from a copy, or let `run` collect again what is gone",
            census.raw_path(Raw::Registry).display()
        );
    }
    let analysis = Analysis {
        census,
        criteria,
        catalog: &catalog,
        queue: &queue,
        folder,
    };
    let load_facts = || {
        Facts::load(census, &|readme| {
            criteria.rules.text.hits_in(readme, Audience::Reader)
        })
    };
    // Judging the endpoints and holding the services' facts each take much memory, so one follows the other.
    let probed = probes::write(&analysis)?;
    rayon::broadcast(|_| memory::give_back());
    let (requests, facts) = rayon::join(|| requests::write(&analysis), load_facts);
    let requests = requests?;
    let facts = facts?;
    let (described, scored) = rayon::join(
        || {
            listings::write(&analysis, &probed, &facts)?;
            evidence::write(&analysis, &facts)?;
            ownership::write(&analysis, &facts)
        },
        || trust::write(&analysis, &probed, &facts),
    );
    described?;
    scored?;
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
    rows::write(census, queue, &criteria.verdicts, folder)?;
    Ok(Summary {
        counts: counts
            .into_iter()
            .map(|(name, count)| (name.to_owned(), count as u64))
            .collect(),
        unreadable_entries: catalog.unreadable_entries,
        unreadable_parts: catalog
            .listed()
            .map(|listing| listing.unreadable_parts)
            .sum(),
    })
}
