//! Which publications of a series are out of date.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::NaiveDate;

use super::format::Publication;
use crate::analyze::Criteria;
use crate::disclosure::cases::{Cases, Extent};
use crate::disclosure::digest::Digests;
use crate::model::disclosure::NamingPolicy;
use crate::series::memory::{Digest, Memory, Published};
use crate::series::{Series, layout};
use crate::store::{self, Census};

/// The finished censuses of one registry and one review file, oldest first. Most series have one such group.
pub struct Group<'g> {
    pub censuses: Vec<&'g Census>,
    pub criteria: Criteria,
}

/// A publication beside what it would show now.
pub struct Checked {
    pub published: Published,
    /// `None` when its census cannot be read.
    pub now: Option<Digest>,
}

impl Checked {
    pub fn is_out_of_date(&self) -> bool {
        self.now.is_none() || self.now != self.published.digest
    }

    /// Whether it shows this case otherwise than it should.
    pub fn differs_in(&self, subject: &str) -> bool {
        let shown = |digest: &Option<Digest>| {
            digest
                .as_ref()
                .and_then(|it| it.cases.get(subject).cloned())
        };
        shown(&self.now) != shown(&self.published.digest)
    }
}

/// `reviews` takes the place of each census's own review file.
pub fn groups<'s>(series: &'s Series, reviews: Option<&Path>) -> Result<Vec<Group<'s>>> {
    let mut groups = Vec::<Group>::new();
    for census in series
        .censuses()
        .rev()
        .filter(|it| it.manifest.is_finished())
    {
        let belongs = |group: &&mut Group| {
            let latest = &group.censuses[0].manifest;
            latest.shares_registry(&census.manifest)
                && (reviews.is_some() || latest.sources.reviews == census.manifest.sources.reviews)
        };
        match groups.iter_mut().find(belongs) {
            Some(group) => group.censuses.push(census),
            None => groups.push(Group {
                censuses: vec![census],
                criteria: Criteria::for_reading(census, reviews)?,
            }),
        }
    }
    groups.iter_mut().for_each(|group| group.censuses.reverse());
    Ok(groups)
}

impl Group<'_> {
    pub fn cases(&self, series: &Series, extent: &Extent) -> Result<Cases<'_>> {
        Cases::read(series, self.censuses[0], &self.criteria, extent)
    }

    /// Checks each publication of these censuses as of `today`, or of its own day if that is later.
    pub fn check(
        &self,
        series: &Series,
        cases: &Cases,
        memory: &Memory,
        today: NaiveDate,
    ) -> Result<Vec<Checked>> {
        let mut digests = Digests::new(series, cases);
        let mut checked = Vec::new();
        for published in memory.publications.iter().filter(|it| is_there(it)) {
            let Some(census) = self
                .censuses
                .iter()
                .find(|it| it.manifest.id() == published.run)
            else {
                continue;
            };
            let policy = NamingPolicy {
                as_of: today.max(published.as_of),
                require_notice: memory.required_days(),
            };
            let now = match digests.of(census, &policy) {
                Err(error) if store::is_our_trouble(&error) => return Err(error),
                now => now.ok(),
            };
            checked.push(Checked {
                published: published.clone(),
                now,
            });
        }
        Ok(checked)
    }
}

/// Adds the publications whose census is in no group, since it is damaged, unfinished or gone.
pub fn add_unchecked(checked: &mut Vec<Checked>, memory: &Memory) {
    for published in memory.publications.iter().filter(|it| is_there(it)) {
        if checked.iter().all(|it| it.published.path != published.path) {
            checked.push(Checked {
                published: published.clone(),
                now: None,
            });
        }
    }
}

/// A sentence about the publications that are out of date, if any is.
pub fn reminder(series: &Series, today: NaiveDate) -> Result<Option<String>> {
    let memory = Memory::read(&series.folder)?;
    let mut checked = Vec::new();
    if memory.publications.iter().any(is_there) {
        for group in groups(series, None)? {
            checked.extend(group.check(
                series,
                &group.cases(series, &Extent::default())?,
                &memory,
                today,
            )?);
        }
    }
    Ok(in_words(series, &checked))
}

pub fn in_words<'c>(
    series: &Series,
    checked: impl IntoIterator<Item = &'c Checked>,
) -> Option<String> {
    let outdated: Vec<_> = checked
        .into_iter()
        .filter(|it| it.is_out_of_date())
        .map(|it| &it.published)
        .collect();
    let last = outdated.last()?;
    let places: Vec<_> = outdated.iter().map(|it| layout::shown(&it.path)).collect();
    let home = last
        .path
        .parent()
        .filter(|_| last.path.ends_with(&last.run.name));
    Some(format!(
        "{} {} out of date. Next: mcp-census publish {} {}",
        places.join(", "),
        if places.len() == 1 { "is" } else { "are" },
        layout::shown(&series.folder),
        home.map_or("DEST".to_owned(), layout::shown)
    ))
}

/// Whether the publication is still there, and its folder was not moved, emptied or given to another census.
pub fn is_there(published: &Published) -> bool {
    match Publication::read(&published.path) {
        Ok(found) => found.is_some_and(|it| it.census.id() == published.run),
        Err(_) => true,
    }
}

/// The publications of this series that lie beside `place` under their census's name, and that it does not remember:
/// an earlier release wrote them, or they were moved there.
pub fn unremembered_beside(
    place: &Path,
    series: &Series,
    memory: &Memory,
) -> Vec<(PathBuf, Publication)> {
    let mut found = Vec::new();
    for month in series.months() {
        let path = place.with_file_name(&month.manifest.name);
        if path != place
            && memory.publication_at(&path).is_none()
            && let Ok(Some(publication)) = Publication::read(&path)
            && publication.census.id() == month.manifest.id()
        {
            found.push((path, publication));
        }
    }
    found
}
