//! What was last seen of a server: by its census, or by a recheck since.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use chrono::{NaiveDate, Utc};

use crate::disclosure::case::CaseKey;
use crate::disclosure::cases::Cases;
use crate::model::disclosure::{NamingPolicy, State};
use crate::publication::history::History;
use crate::publication::profile::{self, Profile};
use crate::series::{Damaged, Series};
use crate::store::Census;
use crate::tables::Folder;
use crate::update::{self, RulesAndVerdicts, copies};

/// A census and its rechecks, oldest first.
pub struct CensusRuns {
    runs: Vec<(Census, Folder)>,
    /// `None` for a publication, whose tables stay as they were published.
    cases: Option<Cases>,
}

impl CensusRuns {
    /// Each run is read by today's verdicts. A recheck that cannot be read is left out, with a warning.
    pub fn read(series: &Series, census: &Census, judging: &mut RulesAndVerdicts) -> Result<Self> {
        let cases = update::cases(series, census, judging)?;
        let read = |run: &Census| {
            let judged = copies::by_verdicts(&cases.run(run)?.census, &cases, judging)?;
            Ok((judged.clone(), Folder(judged.tables())))
        };
        let mut runs = vec![read(census)?];
        for recheck in series.with_rechecks(census).into_iter().skip(1) {
            runs.extend(Damaged::skip_unless_transient(
                &recheck.path,
                read(recheck),
            )?);
        }
        Ok(Self {
            runs,
            cases: Some(cases),
        })
    }

    pub fn of_publication(publication: &Census) -> Self {
        Self {
            runs: vec![(publication.clone(), Folder(publication.tables()))],
            cases: None,
        }
    }

    /// The servers that a name or a URL stands for.
    pub fn names_for(&self, wanted: &str) -> Result<BTreeSet<String>> {
        super::lookup::names_for(self.runs.iter().map(|(_, tables)| tables), wanted)
    }

    /// The tables of each run.
    pub fn tables(&self) -> impl Iterator<Item = &Folder> {
        self.runs.iter().map(|(_, tables)| tables)
    }

    /// The profiles of the wanted servers, without their history.
    pub fn profiles(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<BTreeMap<String, Profile>> {
        let mut latest = BTreeMap::<String, Profile>::new();
        for (run, tables) in &self.runs {
            for (name, mut profile) in profile::profiles(run, tables, is_wanted)? {
                // A judged case keeps its row from the census, which has its current state even if
                // the recheck missed it.
                let mut earlier = latest
                    .remove(&name)
                    .map(|it| it.disclosures)
                    .unwrap_or_default();
                earlier.retain(|row| row.state != State::Unreviewed);
                profile.disclosures.retain(|new| {
                    !earlier
                        .iter()
                        .any(|row| CaseKey::of(row) == CaseKey::of(new))
                });
                profile.disclosures.extend(earlier);
                latest.insert(name, profile);
            }
        }
        Ok(latest)
    }

    /// Adds each server's last results, and updates its cases to their state today.
    pub fn add_history(
        &self,
        profiles: &mut BTreeMap<String, Profile>,
        census: &Census,
    ) -> Result<()> {
        let Some(cases) = &self.cases else {
            return Ok(());
        };
        let names: HashSet<_> = profiles.keys().cloned().collect();
        let history = History::local(cases, census, &names)?;
        let policy = NamingPolicy::on(Utc::now().max(census.manifest.date).date_naive());
        let current = cases.rows(census, &policy, NaiveDate::MAX)?;
        for (name, profile) in profiles {
            profile.history = history.of(name);
            profile.unlisted = history.is_unlisted(name);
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
}
