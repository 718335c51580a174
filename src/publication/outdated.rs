//! Which publications of a series are out of date.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use super::format::Publication;
use super::history;
use crate::disclosure::accusations::time_of;
use crate::disclosure::case::CaseKey;
use crate::disclosure::cases::Cases;
use crate::disclosure::marks;
use crate::model::disclosure::NamingPolicy;
use crate::model::versions;
use crate::series::file::{Digest, Published, SeriesFile};
use crate::series::{Series, layout};
use crate::store::{self, Census};
use crate::tables::reviewed::Disclosure;
use crate::text::fingerprint;
use crate::update::stamp::Stamp;
use crate::update::{self, RulesAndVerdicts};

/// The finished censuses of one registry and one review file, oldest first. Most series have one such group.
pub struct Group<'g> {
    pub censuses: Vec<&'g Census>,
    pub judging: RulesAndVerdicts,
    pub cases: Cases,
}

/// Computes digests of the parts of a publication that depend on the verdicts and on the other runs of the series.
pub struct Digests<'d> {
    series: &'d Series,
    cases: &'d Cases,
    /// A cache of each run's digest, by the run's time and the policy, since many publications show the same run.
    of_runs: HashMap<(DateTime<Utc>, NaiveDate, Option<u16>), String>,
}

impl<'d> Digests<'d> {
    pub fn new(series: &'d Series, cases: &'d Cases) -> Self {
        Self {
            series,
            cases,
            of_runs: HashMap::new(),
        }
    }

    pub fn of(&mut self, census: &Census, policy: &NamingPolicy) -> Result<Digest> {
        let rows = self.cases.rows(census, policy, policy.as_of)?;
        let named = || rows.iter().filter(|row| row.named);
        let mut digest = Digest::default();
        for row in named() {
            let of_case = digest
                .cases
                .entry(CaseKey::of(row).fingerprint())
                .or_default();
            *of_case = fingerprint([&*of_case, &of_named(row)]);
        }
        let runs = history::runs_in_public(self.cases, self.series, census, policy);
        let shown_whole = runs
            .iter()
            .filter(|run| history::is_shown_whole(&run.census, census));
        let history = shown_whole
            .map(|run| self.of_run(&run.census, policy))
            .collect::<Result<Vec<_>>>()?;
        digest.whole = Stamp::of_counts(census, self.cases)?
            .with(
                "the publication",
                (
                    versions::ANALYSIS,
                    versions::PUBLICATION,
                    policy.require_notice,
                ),
            )?
            .with(
                "records",
                (&census.manifest.rules_version, &census.manifest.records),
            )?
            .with(
                "history",
                (history, self.cases.count(census, named(), policy.as_of)),
            )?
            .with(
                "unlisted",
                history::unlisted_since(self.cases, self.series, census, policy.as_of)?,
            )?
            .hash();
        Ok(digest)
    }

    fn of_run(&mut self, run: &Census, policy: &NamingPolicy) -> Result<String> {
        let key = (time_of(run), policy.as_of, policy.require_notice);
        if let Some(known) = self.of_runs.get(&key) {
            return Ok(known.clone());
        }
        let rows = self.cases.rows(run, policy, policy.as_of)?;
        let failing = marks::failing(&rows)
            .into_values()
            .flatten()
            .map(|row| CaseKey::of(row).fingerprint());
        let parts = rows
            .iter()
            .filter(|row| row.named)
            .map(of_named)
            .chain(failing)
            .chain([time_of(run).to_string()]);
        let digest = fingerprint(std::collections::BTreeSet::from_iter(parts));
        self.of_runs.insert(key, digest.clone());
        Ok(digest)
    }
}

fn of_named(row: &Disclosure) -> String {
    let shown = (
        &row.notified_on,
        &row.hold_until,
        &row.fixed_on,
        &row.reply,
        row.feature,
    );
    fingerprint([CaseKey::of(row).fingerprint(), format!("{shown:?}")])
}

/// A publication, with the digest that it would have if it were published now.
pub struct PublicationState {
    pub published: Published,
    /// `None` when its census cannot be read.
    pub now: Option<Digest>,
}

impl PublicationState {
    pub fn is_out_of_date(&self) -> bool {
        self.now.is_none() || self.now != self.published.digest
    }

    /// Whether publishing again would change how this case is shown.
    pub fn differs_in(&self, case: &str) -> bool {
        let shown =
            |digest: &Option<Digest>| digest.as_ref().and_then(|it| it.cases.get(case).cloned());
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
            None => {
                let mut judging = RulesAndVerdicts::for_reading(census, reviews)?;
                let cases = update::cases(series, census, &mut judging)?;
                groups.push(Group {
                    censuses: vec![census],
                    judging,
                    cases,
                });
            }
        }
    }
    groups.iter_mut().for_each(|group| group.censuses.reverse());
    Ok(groups)
}

impl Group<'_> {
    /// Checks each publication of these censuses as of `today`.
    pub fn check(
        &self,
        series: &Series,
        file: &SeriesFile,
        today: NaiveDate,
    ) -> Result<Vec<PublicationState>> {
        let mut digests = Digests::new(series, &self.cases);
        let mut checked = Vec::new();
        for published in file.publications.iter().filter(|it| is_there(it)) {
            let Some(census) = self
                .censuses
                .iter()
                .find(|it| it.manifest.id() == published.run)
            else {
                continue;
            };
            let policy = NamingPolicy {
                as_of: today,
                require_notice: file.notice_of(&published.options).days,
            };
            let now = if published.options.rules.is_some() || published.options.reviews.is_some() {
                by_its_own_files(series, census, published, &policy)
            } else {
                digests.of(census, &policy)
            };
            let now = match now {
                Err(error) if store::is_transient(&error) => return Err(error),
                now => now.ok(),
            };
            checked.push(PublicationState {
                published: published.clone(),
                now,
            });
        }
        Ok(checked)
    }
}

/// The digest of a publication that was given its own rules or review file.
fn by_its_own_files(
    series: &Series,
    census: &Census,
    published: &Published,
    policy: &NamingPolicy,
) -> Result<Digest> {
    let options = &published.options;
    let mut judging = RulesAndVerdicts::as_last_used(
        census,
        options.rules.as_deref(),
        options.reviews.as_deref(),
    )?;
    let census = update::copies::by_rules(census, &judging.rules)?;
    Digests::new(series, &update::cases(series, &census, &mut judging)?).of(&census, policy)
}

/// Adds the publications whose census is in no group, since it is damaged, unfinished or gone.
pub fn add_unchecked(checked: &mut Vec<PublicationState>, file: &SeriesFile) {
    for published in file.publications.iter().filter(|it| is_there(it)) {
        if checked.iter().all(|it| it.published.path != published.path) {
            checked.push(PublicationState {
                published: published.clone(),
                now: None,
            });
        }
    }
}

/// A sentence about the publications that are out of date, if any is.
pub fn reminder(series: &Series, today: NaiveDate) -> Result<Option<String>> {
    let file = SeriesFile::read(&series.folder)?;
    let mut checked = Vec::new();
    if file.publications.iter().any(is_there) {
        for group in groups(series, None)? {
            checked.extend(group.check(series, &file, today)?);
        }
    }
    Ok(in_words(series, &checked))
}

pub fn in_words<'c>(
    series: &Series,
    checked: impl IntoIterator<Item = &'c PublicationState>,
) -> Option<String> {
    let outdated: Vec<_> = checked
        .into_iter()
        .filter(|it| it.is_out_of_date())
        .map(|it| &it.published)
        .collect();
    let last = outdated.last()?;
    let places: Vec<_> = outdated.iter().map(|it| layout::shown(&it.path)).collect();
    Some(format!(
        "{} {} out of date. Next: mcp-census publish {} {}",
        places.join(", "),
        if places.len() == 1 { "is" } else { "are" },
        layout::shown(&series.folder),
        destination_of(last).map_or("DEST".to_owned(), layout::shown)
    ))
}

/// The folder that holds this publication beside those of the other months, if it lies in one.
pub fn destination_of(published: &Published) -> Option<&Path> {
    let bears_its_name = published.path.ends_with(&published.run.name);
    published.path.parent().filter(|_| bears_its_name)
}

/// Whether the publication is still there, and its folder was not moved, emptied or given to another census.
pub fn is_there(published: &Published) -> bool {
    match Publication::read(&published.path) {
        Ok(found) => found.is_some_and(|it| !it.draft && it.census.id() == published.run),
        Err(_) => true,
    }
}

/// The publications of this series that lie beside `place` under their census's name, and that it does not remember:
/// an earlier release wrote them, or they were moved there.
pub fn unremembered_beside(place: &Path, series: &Series, file: &SeriesFile) -> Vec<Published> {
    let mut found = Vec::new();
    for month in series.months() {
        let path = place.with_file_name(&month.manifest.name);
        if path != place
            && file.publication_at(&path).is_none()
            && let Ok(Some(publication)) = Publication::read(&path)
            && !publication.draft
            && publication.census.id() == month.manifest.id()
        {
            found.push(Published::new(
                month.manifest.id(),
                path,
                publication.options(),
            ));
        }
    }
    found
}
