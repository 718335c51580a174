//! What was last seen of a server: by its census, or by a recheck since.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::analyze::{Criteria, results};
use crate::model::disclosure::State;
use crate::publication::profile::{self, Part, Past, Profile};
use crate::series::Series;
use crate::store::Census;
use crate::tables::JudgedTables;

/// A census and its rechecks, oldest first.
pub struct Looks(Vec<(Census, JudgedTables)>);

impl Looks {
    pub fn read(census: &Census, criteria: &Criteria) -> Result<Self> {
        let series = Series::around(census);
        let runs = series.with_rechecks(census).into_iter().cloned();
        let with_tables =
            runs.map(|run| criteria.readable_tables(&run).map(|tables| (run, tables)));
        with_tables.collect::<Result<_>>().map(Self)
    }

    pub fn before(mut self, time: chrono::DateTime<chrono::Utc>) -> Self {
        self.0.retain(|(run, _)| run.manifest.date < time);
        self
    }

    /// The servers that a name or a URL stands for.
    pub fn names_for(&self, wanted: &str) -> Result<BTreeSet<String>> {
        super::lookup::names_for(self.0.iter().map(|(_, tables)| &tables.folder), wanted)
    }

    /// Without their history.
    pub fn profiles(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<BTreeMap<String, Profile>> {
        let mut latest = BTreeMap::<String, Profile>::new();
        for (run, tables) in &self.0 {
            for (name, mut profile) in profile::profiles(run, &tables.folder, is_wanted)? {
                // The census knows how far a judged finding has come, whether or not the recheck saw it.
                let mut earlier = latest
                    .remove(&name)
                    .map(|it| it.disclosures)
                    .unwrap_or_default();
                earlier.retain(|row| row.state != State::Unreviewed);
                profile
                    .disclosures
                    .retain(|new| !earlier.iter().any(|row| row.is_same_as(new)));
                profile.disclosures.extend(earlier);
                latest.insert(name, profile);
            }
        }
        Ok(latest)
    }
}

pub fn add_history(
    profiles: &mut BTreeMap<String, Profile>,
    census: &Census,
    criteria: &Criteria,
) -> Result<()> {
    let names: BTreeSet<_> = profiles.keys().cloned().collect();
    for run in results::runs_around(census) {
        results::for_each(
            &run,
            criteria,
            &|name| names.contains(name),
            &mut |score, disclosures| {
                if let Some(profile) = profiles.get_mut(&score.server) {
                    profile.add(Part::Past(Past::new(&run, score, &disclosures)));
                }
                Ok(())
            },
        )?;
    }
    Ok(())
}
