//! What changed between two sets of tables, and why: the rules, who is listed, behaviour, or only what could be seen.

mod changes;
mod headlines;
mod packages;
pub mod snapshot;
mod tools;

use anyhow::Result;

pub use self::headlines::Totals;
pub use self::snapshot::Snapshot;
use crate::model::change::ChangeKind;
use crate::store::manifest::StageProgress;
use crate::tables::context::{CapabilityGain, Change, HeadlineChange, ToolChange, ToolChangeCount};
use crate::tables::packaged::PackageFactRow;

/// Receives the changed tools one at a time, since all their texts would not fit in memory.
pub type TakeToolChange<'t> = &'t mut dyn FnMut(ToolChange) -> Result<()>;

#[derive(Default)]
pub struct Comparison {
    pub staying_servers: usize,
    pub headlines: Vec<HeadlineChange>,
    pub changes: Vec<Change>,
    /// `None` when there is no earlier census to compare with.
    pub tool_counts: Option<ToolChangeCount>,
    pub gains: Vec<CapabilityGain>,
    /// Whether both censuses read packages. If not, their changes are unknown.
    pub has_packages: bool,
    /// The changes that are also rows of `package_facts`.
    pub new_facts: Vec<PackageFactRow>,
}

impl Comparison {
    /// `reported` has the old census's totals by its own rules, so that the effect of a change of rules can be shown
    /// apart. Unless `are_judged_alike`, only what depends on no rule and no verdict is compared.
    pub fn between(
        reported: &Totals,
        old: &Snapshot,
        new: &Snapshot,
        are_judged_alike: bool,
        take: TakeToolChange,
    ) -> Result<Self> {
        let tool_counts = tools::changes(old, new, are_judged_alike, take)?;
        let staying = new
            .servers
            .keys()
            .filter(|name| old.servers.contains_key(*name));
        let mut comparison = Self {
            staying_servers: staying.count(),
            headlines: headlines::split(reported, old, new),
            changes: changes::between(old, new),
            tool_counts: Some(tool_counts),
            ..Self::default()
        };
        if are_judged_alike {
            comparison.add_packages(old, new)?;
            comparison.add_gains(old, new)?;
        } else {
            comparison.remove_what_depends_on_rules();
        }
        comparison.changes.sort();
        Ok(comparison)
    }

    fn add_gains(&mut self, old: &Snapshot, new: &Snapshot) -> Result<()> {
        if let Some((gains, counts)) =
            tools::gains::between(old, new)?.zip(self.tool_counts.as_mut())
        {
            counts.servers_compared_for_gains = Some(gains.servers_compared);
            self.gains = gains.rows;
        }
        Ok(())
    }

    /// `None` where the two censuses' capabilities cannot be compared.
    pub fn servers_compared_for_gains(&self) -> Option<usize> {
        self.tool_counts.as_ref()?.servers_compared_for_gains
    }

    fn add_packages(&mut self, old: &Snapshot, new: &Snapshot) -> Result<()> {
        let has_packages = |it: &Snapshot| {
            it.census.manifest.packages != StageProgress::NotAsked && it.census.has_raw()
        };
        self.has_packages = has_packages(old) && has_packages(new);
        if self.has_packages {
            let additions = packages::additions(old, new)?;
            self.changes.extend(additions.changes);
            self.new_facts = additions.facts;
        }
        Ok(())
    }

    fn remove_what_depends_on_rules(&mut self) {
        self.headlines.retain(|it| !it.headline.depends_on_rules());
        self.changes.retain(|it| {
            !matches!(
                it.change,
                ChangeKind::CredentialAdded | ChangeKind::CredentialRemoved
            )
        });
    }
}
