//! What was last seen of a server: by its census, or by a recheck since.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use chrono::{NaiveDate, Utc};

use crate::analyze::Criteria;
use crate::disclosure::cases::{Cases, Extent};
use crate::disclosure::history::History;
use crate::inspect::check::Keys;
use crate::model::disclosure::{NamingPolicy, State};
use crate::parse::clients::Target;
use crate::publication::profile::{self, Profile};
use crate::series::{Damaged, Series};
use crate::store::{self, Census};
use crate::tables::JudgedTables;
use crate::tables::listed::{Package, Remote, Server};

/// A census and its rechecks, oldest first.
pub struct CensusRuns(Vec<(Census, JudgedTables)>);

impl CensusRuns {
    /// A recheck that cannot be read is left out, with a warning.
    pub fn read(series: &Series, census: &Census, criteria: &Criteria) -> Result<Self> {
        let mut runs = vec![(census.clone(), criteria.readable_tables(census)?)];
        for recheck in series.with_rechecks(census).into_iter().skip(1) {
            match criteria.readable_tables(recheck) {
                Ok(tables) => runs.push((recheck.clone(), tables)),
                Err(error) if store::is_our_trouble(&error) => return Err(error),
                Err(error) => Damaged::new(&recheck.path, &error).warn(),
            }
        }
        Ok(Self(runs))
    }

    pub fn before(mut self, time: chrono::DateTime<Utc>) -> Self {
        self.0.retain(|(run, _)| run.manifest.date < time);
        self
    }

    /// The servers that a name or a URL stands for.
    pub fn names_for(&self, wanted: &str) -> Result<BTreeSet<String>> {
        super::lookup::names_for(self.0.iter().map(|(_, tables)| &tables.folder), wanted)
    }

    /// The servers that any of `targets` could be.
    pub fn names_that_fit(&self, targets: &[&Target]) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        let mut add = |name: &str, url: Option<&str>, package| {
            let keys = Keys::new(name, url.into_iter(), Option::into_iter(package));
            names.extend(
                targets
                    .iter()
                    .any(|target| keys.fit(target))
                    .then(|| name.to_owned()),
            );
        };
        for (_, JudgedTables { folder, .. }) in &self.0 {
            folder.for_each(|row: Server| add(&row.name, None, None))?;
            folder.for_each(|row: Remote| add(&row.server, Some(&row.url), None))?;
            folder.for_each(|row: Package| add(&row.server, None, row.as_target()))?;
        }
        Ok(names)
    }

    /// The profiles of the wanted servers, without their history.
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

/// Adds each server's last results, and what its cases have come to by today.
pub fn add_history(
    profiles: &mut BTreeMap<String, Profile>,
    series: &Series,
    census: &Census,
    criteria: &Criteria,
) -> Result<()> {
    let names: HashSet<_> = profiles.keys().cloned().collect();
    let extent = Extent {
        servers: Some(&names),
        ..Extent::default()
    };
    let cases = Cases::read(series, census, criteria, &extent)?;
    let history = History::local(&cases, census, &names)?;
    let policy = NamingPolicy::on(Utc::now().max(census.manifest.date).date_naive());
    let current = cases.findings_in(census, &policy, NaiveDate::MAX)?.rows;
    for (name, profile) in profiles {
        profile.history = history.of(name);
        for row in &mut profile.disclosures {
            if let Some(now) = current
                .iter()
                .find(|now| now.id == row.id && now.server == row.server)
            {
                row.clone_from(now);
            }
        }
    }
    Ok(())
}
