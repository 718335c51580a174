//! Whether an estimate has moved since the previous census. Only the sites that both censuses saw are compared, so that
//! a change in which sites answer does not look like a rise or a fall.

use std::collections::HashSet;

use anyhow::Result;

use super::estimator::{self, SampledSite};
use super::population;
use crate::model::estimate::Direction;
use crate::tables::Folder;
use crate::tables::estimated::{Estimate, SampleSite};

/// `previous` has the previous census's tables as it reported them, and `alike` has them by today's rules and verdicts.
pub fn add(
    estimates: &mut [Estimate],
    now: &Folder,
    previous: Option<&Folder>,
    alike: Option<&Folder>,
) -> Result<()> {
    let mut earlier = Vec::<Estimate>::new();
    for tables in previous.into_iter().chain(alike) {
        earlier.extend(tables.all()?);
    }
    for it in estimates.iter_mut() {
        let before = earlier.iter().find(|before| {
            before.question == it.question && before.estimate.is_some() && it.estimate.is_some()
        });
        (it.previous_population, it.previous_estimate) = (
            before.map(|it| it.population),
            before.and_then(|it| it.estimate),
        );
        (
            it.shared_sites,
            it.shared_before,
            it.shared_now,
            it.direction,
        ) = (None, None, None, None);
    }
    let Some(alike) = alike else {
        return Ok(());
    };
    let [before, after] = [alike, now].map(|tables| {
        Ok::<_, anyhow::Error>(HashSet::<_>::from_iter(population(tables)?.into_values()))
    });
    let shared = &before? & &after?;
    let estimated_before: Vec<_> = alike
        .select(|it: &Estimate| it.estimate_sites.is_some())?
        .iter()
        .map(|it| it.question)
        .collect();
    for it in estimates.iter_mut().filter(|it| {
        it.estimate_sites.is_some() && estimated_before.contains(&it.question) && !shared.is_empty()
    }) {
        let among_shared = |tables: &Folder| {
            let rows = tables.select(|row: &SampleSite| {
                row.question == it.question && shared.contains(&row.site)
            })?;
            let unit = |row: SampleSite| SampledSite {
                stratum: row.stratum,
                is_large: row.large,
                is_drawn: row.drawn,
                answer: row.answer,
                servers: Vec::new(),
            };
            Ok::<_, anyhow::Error>(estimator::sites(&Vec::from_iter(
                rows.into_iter().map(unit),
            )))
        };
        let Some((before, after)) = among_shared(alike)?.zip(among_shared(now)?) else {
            continue;
        };
        (it.shared_sites, it.shared_before, it.shared_now) = (
            Some(shared.len()),
            Some(before.estimate),
            Some(after.estimate),
        );
        // The two samples share most sites, so intervals that do not overlap are a cautious test.
        it.direction = Some(if after.low > before.high {
            Direction::Rise
        } else if after.high < before.low {
            Direction::Fall
        } else {
            Direction::WithinError
        });
    }
    Ok(())
}
