//! Carries what earlier months saw of each name into this month's `raw/`, so that its analysis needs no other month.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Ownership;
use crate::model::evidence::EvidenceRecord;
use crate::model::ownership::{EarlierSightings, Sighting};
use crate::parse::evidence::answers::LEAVE_READMES;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::first_listed::FirstListed;
use crate::parse::evidence::holders;
use crate::series::{Damaged, Series};
use crate::store::{Census, Raw};

/// The earlier months that checked ownership, oldest first.
pub fn months_before(census: &Census) -> Vec<Census> {
    let series = Series::around(census);
    let has_answers =
        |month: &&Census| month.has_raw() && month.manifest.least_records(Raw::Ownership) > 0;
    let months = series.months_before(census);
    months.into_iter().filter(has_answers).cloned().collect()
}

impl Ownership<'_> {
    /// Does nothing if an earlier run has done it. A month that cannot be read is left out, with a warning.
    pub fn remember_earlier_months(&self) -> Result<()> {
        let months = months_before(self.census);
        if months.is_empty() || Facts::of_ownership(self.census)?.earlier.is_some() {
            return Ok(());
        }
        // The last month usually carries the sightings of all earlier ones, but a month that was cut short may not.
        let (mut earlier, mut start) = (EarlierSightings::default(), 0);
        for (place, month) in months.iter().enumerate().rev() {
            let facts = Damaged::skip_unless_transient(&month.path, Facts::of_ownership(month))?;
            if let Some(found) = facts.and_then(|it| it.earlier) {
                (earlier, start) = (found, place);
                break;
            }
        }
        let now = FirstListed::load(self.census, self.catalog, &[])?;
        for month in &months[start..] {
            let added = self.with_month(&earlier, month, &now);
            earlier = Damaged::skip_unless_transient(&month.path, added)?.unwrap_or(earlier);
        }
        self.net
            .keep(self.log, &EvidenceRecord::Remembered(earlier));
        Ok(())
    }

    fn with_month(
        &self,
        earlier: &EarlierSightings,
        month: &Census,
        now: &FirstListed,
    ) -> Result<EarlierSightings> {
        let mut sightings = BTreeMap::from_iter(earlier.sightings.iter().cloned());
        let day = month.manifest.date.date_naive();
        let holders = holders::seen(
            &Facts::of_ownership(month)?,
            &Facts::load(month, LEAVE_READMES)?,
        );
        for (name, holder) in holders {
            let seen = sightings.entry(name).or_default();
            match seen.last_mut() {
                Some(latest) if latest.holder == holder => latest.last = day,
                _ => seen.push(Sighting {
                    holder,
                    first: day,
                    last: day,
                }),
            }
        }
        let then = FirstListed::load(month, self.catalog, &earlier.first_uses)?;
        Ok(EarlierSightings {
            sightings: sightings.into_iter().collect(),
            first_uses: then.earlier_than(now),
        })
    }
}
