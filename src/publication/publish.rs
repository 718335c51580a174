//! `publish`, of one month or of a series. What is not given is as the series and the last edition had it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chrono::{NaiveDate, Utc};
use url::Url;

use super::edition::{NewEdition, Plan, Written};
use super::format::Publication;
use super::{metadata, outdated};
use crate::analyze::{self, Criteria};
use crate::disclosure::cases::Judge;
use crate::model::disclosure::NamingPolicy;
use crate::process::progress;
use crate::report::Templates;
use crate::series::memory::{Memory, Paths, Published, RequiredNotice};
use crate::series::{Series, layout};
use crate::store::destination::{Destination, Output};
use crate::store::{self, Census, Locked};
use crate::text::{self, counted, file_name};

/// The options as they were given.
#[derive(Clone)]
pub struct Request {
    pub as_of: NaiveDate,
    pub required_notice: Option<RequiredNotice>,
    /// What was wrong in the last edition.
    pub correction: Option<String>,
    pub correction_ko: Option<String>,
    pub author: Option<String>,
    pub license: Option<String>,
    pub base_url: Option<Url>,
    /// Absolute.
    pub paths: Paths,
}

/// Returns what to tell the user.
pub fn month(census: &Path, destination: &Path, request: &Request) -> Result<Vec<String>> {
    Ok(publish(census, destination, request, NewEdition::Always)?.lines)
}

/// Publishes each complete month into `destination`, and brings its other publications up to date. `tell` gets the
/// lines of each in turn. A month that fails does not keep a correction from the others.
pub fn series(
    folder: &Path,
    destination: &Path,
    request: &Request,
    tell: &dyn Fn(&[String]) -> Result<()>,
) -> Result<()> {
    let series = Series::open(folder)?;
    series.warn_of_damage();
    if Publication::read(destination)?.is_some() {
        bail!(
            "{} is the publication of one month; give the folder that holds them all",
            destination.display()
        );
    }
    let memory = Memory::read(&series.folder)?;
    let mut failed = 0;
    let mut has_new_edition = false;
    for (census, place, request) in targets(&series, &memory, destination, request)? {
        match publish(&census.path, &place, &request, NewEdition::OnChange) {
            Ok(written) => {
                has_new_edition |= written.is_new_edition;
                tell(&written.lines)?;
            }
            Err(error) if store::is_our_trouble(&error) => return Err(error),
            Err(error) => {
                progress::warn(format!(
                    "{} is not published to {}: {error:#}",
                    census.manifest.name,
                    place.display()
                ));
                failed += 1;
            }
        }
    }
    if failed > 0 {
        bail!(
            "{} could not be brought up to date",
            counted(failed, "publication")
        );
    }
    if request.correction.is_some() && !has_new_edition {
        progress::warn(
            "nothing has changed, so the correction is printed nowhere; give one month to add it all the same",
        );
    }
    Memory::update(&series.folder, |memory| {
        memory.paths = request.paths.or(&memory.paths);
        memory.base_url = request
            .base_url
            .as_ref()
            .map(Url::to_string)
            .or(memory.base_url.take());
    })
}

/// Each census with a folder to publish it to, and the options for that. Oldest first, since a month builds on the last.
fn targets<'s>(
    series: &'s Series,
    memory: &Memory,
    destination: &Path,
    request: &Request,
) -> Result<Vec<(&'s Census, PathBuf, Request)>> {
    let mut targets = Vec::new();
    let mut taken = Default::default();
    for census in series.censuses() {
        let manifest = &census.manifest;
        let mut own_place = None;
        if manifest.complete && !manifest.partial {
            let name = file_name::unique(&manifest.name.replace('/', "_"), &mut taken);
            let place = destination.join(&name);
            let mut request = request.clone();
            if !place.exists() {
                request.paths = request.paths.or(&memory.paths);
                request.base_url =
                    request
                        .base_url
                        .or(memory.base_url.as_deref().map(Url::parse).transpose()?);
            }
            request.base_url = request
                .base_url
                .map(|url| url.join(&format!("./{}/", text::path_segment(&name))))
                .transpose()?;
            own_place = place.canonicalize().ok();
            targets.push((census, place, request));
        } else if !manifest.partial {
            progress::warn(format!(
                "{} is incomplete, and gets no new publication",
                layout::shown(&census.path)
            ));
        }
        let others = memory
            .publications
            .iter()
            .filter(|it| it.run == manifest.id() && Some(&it.path) != own_place.as_ref());
        for published in others.filter(|it| outdated::is_there(it)) {
            // A trial of a future day, into a folder of its own, must not name anybody in the real ones.
            let is_within = destination
                .canonicalize()
                .is_ok_and(|it| published.path.starts_with(it));
            let latest_day = if is_within {
                request.as_of
            } else {
                published.as_of.max(Utc::now().date_naive())
            };
            let request = Request {
                as_of: request.as_of.min(latest_day),
                base_url: None,
                ..request.clone()
            };
            targets.push((census, published.path.clone(), request));
        }
    }
    if targets.is_empty() {
        bail!("{} holds no complete month", series.folder.display());
    }
    Ok(targets)
}

fn publish(
    census: &Path,
    folder: &Path,
    request: &Request,
    new_edition: NewEdition,
) -> Result<Written> {
    let mut locked = Locked::open_archived(census)?;
    if Publication::read(census)?.is_some() {
        bail!(
            "{} is a publication; give the census that it was made of",
            census.display()
        );
    }
    let id = locked.census.manifest.id();
    let home = layout::series_of(census);
    let memory = Memory::read(&home)?;
    let destination = Destination::open(folder, "publish", Output::Public, metadata::own_files)?;
    let earlier = Publication::read(folder)?;
    match &earlier {
        Some(earlier) => earlier.census.id().check_is(&id, folder)?,
        None if request.correction.is_some() && new_edition == NewEdition::Always => {
            bail!("--correction needs an earlier publication of this census in the folder")
        }
        None => {}
    }

    let place = folder.canonicalize()?;
    let remembered = memory
        .publication_at(&place)
        .filter(|it| it.run == id && earlier.is_some());
    let paths = remembered.map_or(request.paths.clone(), |it| request.paths.or(&it.paths));
    let templates = templates_for(&locked.census, request, &paths, earlier.as_ref(), &memory)?;
    let criteria = Criteria::as_last_used(
        &locked.census,
        paths.rules.as_deref(),
        paths.reviews.as_deref(),
    )?;
    bring_up_to_date(&mut locked, &criteria)?;

    let series = Series::around(&locked.census);
    let unremembered = outdated::unremembered_beside(&place, &series, &memory);
    let last_editions = earlier.iter().chain(unremembered.iter().map(|(_, it)| it));
    let last_days = last_editions
        .filter_map(|it| it.policy.require_notice)
        .max();
    let required_notice = request
        .required_notice
        .or(memory.required_notice)
        .or(last_days.map(|days| RequiredNotice { days: Some(days) }));
    let last_license = earlier.as_ref().and_then(|it| it.license.clone());
    let license = request
        .license
        .clone()
        .or(last_license)
        .or(memory.license.clone());
    let mut published = Published {
        run: id,
        path: place,
        paths,
        as_of: request.as_of,
        digest: None,
    };
    // Before anything is written, so that no kill can leave a publication that the series does not know.
    Memory::update(&home, |memory| {
        memory.required_notice = required_notice;
        memory.letter_days = request
            .required_notice
            .and_then(|it| it.days)
            .or(memory.letter_days);
        memory.author = templates.author.clone().or(memory.author.take());
        memory.license = request.license.clone().or(memory.license.take());
        memory.put(published.clone());
        for (path, other) in unremembered {
            memory.put(Published {
                run: other.census.id(),
                path,
                paths: Paths::default(),
                as_of: other.policy.as_of,
                digest: None,
            });
        }
    })?;

    let plan = Plan {
        census: &locked.census,
        series: &series,
        criteria: &criteria,
        templates: &templates,
        policy: NamingPolicy {
            as_of: request.as_of,
            require_notice: required_notice.and_then(|it| it.days),
        },
        license,
        earlier,
        correction: request.correction.as_deref(),
        correction_ko: request.correction_ko.as_deref(),
        new_edition,
    };
    let written = plan.write(destination)?;
    published.digest = Some(written.digest.clone());
    Memory::update(&home, |memory| memory.put(published))?;
    Ok(written)
}

fn templates_for(
    census: &Census,
    request: &Request,
    paths: &Paths,
    earlier: Option<&Publication>,
    memory: &Memory,
) -> Result<Templates> {
    let last_report = &census.manifest.sources;
    let folder = paths.templates.as_ref().or(last_report.templates.as_ref());
    let mut templates = Templates::load(folder.map(PathBuf::as_path))
        .context("cannot use the templates; give --templates")?;
    let last_author = earlier.and_then(|it| it.author.as_ref());
    let authors = [
        request.author.as_ref(),
        last_author,
        last_report.author.as_ref(),
        memory.author.as_ref(),
    ];
    templates.author = authors.into_iter().flatten().next().cloned();
    let last_url = earlier
        .and_then(|it| it.base_url.as_deref())
        .map(Url::parse)
        .transpose()?;
    templates.base_url = request.base_url.clone().or(last_url);
    Ok(templates)
}

fn bring_up_to_date(locked: &mut Locked, criteria: &Criteria) -> Result<()> {
    let census = &locked.census;
    if !census.manifest.complete {
        progress::warn("this census is incomplete, and its report says so");
    }
    if census.has_raw() {
        return analyze::refresh(locked, criteria);
    }
    if !criteria.has_verdicts_of(census) {
        progress::warn(format!(
            "{} has no raw/ folder. Who is named follows today's verdicts, but its counts are those of its last \
             analysis; restore raw/ to correct them too",
            layout::shown(&census.path)
        ));
    }
    Ok(())
}
