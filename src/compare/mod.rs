//! What changed between two sets of tables, and why: the rules, who is listed, behaviour, or only what could be seen.

mod changes;
mod descriptions;
mod headlines;
mod packages;
pub mod snapshot;

use anyhow::Result;
use serde::Serialize;

pub use self::headlines::Totals;
pub use self::snapshot::Snapshot;
use crate::model::change::ChangeKind;
use crate::store::manifest::EvidenceStage;
use crate::tables::context::{Change, HeadlineChange};
use crate::tables::packaged::PackageFactRow;

#[derive(Default, Serialize)]
pub struct Comparison {
    pub staying_servers: usize,
    pub headlines: Vec<HeadlineChange>,
    pub changes: Vec<Change>,
    /// Whether both censuses read packages. If not, their changes are unknown.
    #[serde(skip)]
    pub has_packages: bool,
    /// Those of the changes that are also rows of `package_facts`.
    #[serde(skip)]
    pub new_facts: Vec<PackageFactRow>,
}

impl Comparison {
    /// `old` and `new` were judged by the same rules. `reported` is what the old census said by its own, which sets a
    /// change of rules apart.
    pub fn between(reported: &Totals, old: &Snapshot, new: &Snapshot) -> Result<Self> {
        let mut comparison = Self::without_packages(reported, old, new)?;
        let has_packages = |it: &&Snapshot| {
            it.census.manifest.packages != EvidenceStage::NotAsked && it.census.has_raw()
        };
        if [old, new].iter().all(has_packages) {
            let additions = packages::additions(old, new)?;
            comparison.changes.extend(additions.changes);
            comparison.changes.sort();
            comparison.new_facts = additions.facts;
            comparison.has_packages = true;
        }
        Ok(comparison)
    }

    /// For two censuses that were judged differently: only what depends on no rule and no verdict.
    pub fn of_sourced_facts(reported: &Totals, old: &Snapshot, new: &Snapshot) -> Result<Self> {
        let mut comparison = Self::without_packages(reported, old, new)?;
        comparison
            .headlines
            .retain(|it| !it.headline.depends_on_rules());
        comparison.changes.retain(|it| {
            !matches!(
                it.change,
                ChangeKind::CredentialAdded | ChangeKind::CredentialRemoved
            )
        });
        Ok(comparison)
    }

    fn without_packages(reported: &Totals, old: &Snapshot, new: &Snapshot) -> Result<Self> {
        let mut changes = changes::between(old, new);
        changes.extend(descriptions::changed(&old.tables, &new.tables)?);
        changes.sort();
        let staying = new
            .servers
            .keys()
            .filter(|name| old.servers.contains_key(*name));
        Ok(Self {
            staying_servers: staying.count(),
            headlines: headlines::split(reported, old, new),
            changes,
            ..Self::default()
        })
    }
}
