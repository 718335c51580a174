//! Publishes one month or a whole series. Options that are given for one destination never affect another.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chrono::{NaiveDate, Utc};
use url::Url;

use super::edition::{NewEdition, Plan, Written};
use super::format::Publication;
use super::outdated::{self, Digests};
use super::{metadata, stranded};
use crate::disclosure::cases::Cases;
use crate::model::disclosure::NamingPolicy;
use crate::process::progress;
use crate::report::Templates;
use crate::series::file::{Published, SeriesFile};
use crate::series::options::{Options, RequiredNotice};
use crate::series::{Series, layout};
use crate::store::destination::{Destination, Output};
use crate::store::{self, Census, LockedCensus};
use crate::text::{self, counted, file_name};
use crate::update::stamp::Stamp;
use crate::update::{self, RulesAndVerdicts, copies};

/// What the command line gives.
#[derive(Clone)]
pub struct Request {
    pub as_of: NaiveDate,
    pub is_a_preview: bool,
    /// What was wrong in the last edition.
    pub correction: Option<String>,
    pub correction_ko: Option<String>,
    pub options: Options,
}

impl Request {
    pub fn on(as_of: NaiveDate) -> Self {
        Self {
            as_of,
            is_a_preview: false,
            correction: None,
            correction_ko: None,
            options: Options::default(),
        }
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.is_a_preview || self.as_of <= Utc::now().date_naive(),
            "--as-of {} is in the future, and would name servers before their day; add --preview to look ahead",
            self.as_of
        );
        Ok(())
    }
}

/// One publication to write.
struct Target {
    census: PathBuf,
    folder: PathBuf,
    request: Request,
    /// The options that a new publication inherits from its destination.
    inherited: Options,
    /// Whether the folder of templates is read again. If not, the publication keeps its earlier wording.
    takes_new_wording: bool,
    new_edition: NewEdition,
}

/// Returns what to tell the user.
pub fn month(census: &Path, folder: &Path, request: &Request) -> Result<Vec<String>> {
    request.check()?;
    let name = Census::open(census)?.manifest.name;
    ensure!(
        Publication::read(census)?.is_none(),
        "{} is a publication; give the census that it was made of",
        census.display()
    );
    let home = layout::series_of(census);
    let _turn = take_turn(&home)?;
    // If the folder is named after the month, its parent is a destination for the series, with remembered options.
    let parent = std::path::absolute(folder)?
        .parent()
        .filter(|_| folder.ends_with(&name))
        .map(resolved);
    let file = SeriesFile::read(&home)?;
    let target = Target {
        census: census.to_owned(),
        folder: folder.to_owned(),
        request: request.clone(),
        inherited: within(
            &name,
            parent
                .as_ref()
                .map(|it| file.options_at(it))
                .unwrap_or_default(),
        )?,
        takes_new_wording: true,
        new_edition: NewEdition::Always,
    };
    let written = publish(&target)?;
    if let Some(parent) = parent.filter(|_| !request.is_a_preview) {
        let shared = Options {
            base_url: None,
            templates: None,
            ..request.options.clone()
        };
        SeriesFile::update(&home, |file| file.add_options(&resolved(&parent), shared))?;
    }
    Ok(written.lines)
}

/// Publishes each complete month into `destination`, and brings the series' other publications up to date. `tell` gets
/// the lines of each in turn. If one month fails the others are still published, so that a correction reaches them.
pub fn series(
    folder: &Path,
    destination: &Path,
    request: &Request,
    tell: &dyn Fn(&[String]) -> Result<()>,
) -> Result<()> {
    request.check()?;
    let _turn = take_turn(&Series::open(folder)?.folder)?;
    let series = Series::open(folder)?;
    series.warn_of_damage();
    let mut request = request.clone();
    if let Some(url) = &mut request.options.base_url {
        *url = above_the_months(&series, url)?;
    }
    let request = &request;
    if Publication::read(destination)?.is_some() {
        bail!(
            "{} is the publication of one month; give the folder that holds them all",
            destination.display()
        );
    }
    let targets = targets(
        &series,
        &SeriesFile::read(&series.folder)?,
        destination,
        request,
    )?;
    if request.is_a_preview {
        for entry in std::fs::read_dir(destination)
            .into_iter()
            .flatten()
            .flatten()
        {
            refuse_to_preview_over(Publication::read(&entry.path())?.as_ref(), &entry.path())?;
        }
    } else {
        update::analyze_outdated(&series)?;
    }
    let (mut failed, mut has_new_edition) = (0, false);
    for target in &targets {
        match publish(target) {
            Ok(written) => {
                has_new_edition |= written.is_new_edition;
                tell(&written.lines)?;
            }
            Err(error) if store::is_transient(&error) => return Err(error),
            Err(error) => {
                progress::warn(format!(
                    "{} is not published to {}: {error:#}",
                    layout::shown(&target.census),
                    target.folder.display()
                ));
                failed += 1;
            }
        }
    }
    if !request.is_a_preview {
        if failed < targets.len() {
            SeriesFile::update(&series.folder, |file| {
                file.add_options(&resolved(destination), request.options.clone())
            })?;
        }
        failed += stranded::warn(&series.folder)?;
    }
    ensure!(
        failed == 0,
        "{} could not be brought up to date",
        counted(failed, "publication")
    );
    if request.correction.is_some() && !has_new_edition {
        progress::warn(
            "nothing has changed, so the correction is printed nowhere; give one month to add it all the same",
        );
    }
    Ok(())
}

/// A second `publish` of a series waits for the first.
fn take_turn(series: &Path) -> Result<std::fs::File> {
    store::take_turn_at(&series.join("publish"))
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The URL of the folder that holds the months, given that or the URL of one of them.
fn above_the_months(series: &Series, url: &str) -> Result<String> {
    let url = Url::parse(url)?;
    let parent = url.join("..")?;
    let is_its_url =
        |month: &Census| url_of_month(&parent, &month.manifest.name).is_ok_and(|it| it == url);
    let is_of_a_month = series.months().any(is_its_url);
    Ok(if is_of_a_month { parent } else { url }.into())
}

fn url_of_month(destination: &Url, name: &str) -> Result<Url, url::ParseError> {
    destination.join(&format!("./{}/", text::path_segment(name)))
}

/// A destination's options, for the month that lies in it under `name`.
fn within(name: &str, options: Options) -> Result<Options> {
    let of_month = |url: &str| url_of_month(&Url::parse(url)?, name);
    let base_url = options.base_url.as_deref().map(of_month).transpose()?;
    Ok(Options {
        base_url: base_url.map(String::from),
        ..options
    })
}

/// Oldest first, since a month builds on the last.
fn targets(
    series: &Series,
    file: &SeriesFile,
    destination: &Path,
    request: &Request,
) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    let mut taken = Default::default();
    let latest = series
        .months()
        .rfind(|month| month.manifest.complete)
        .map(|month| month.manifest.id());
    for census in series.censuses() {
        let manifest = &census.manifest;
        let target = |folder, request| Target {
            census: census.path.clone(),
            folder,
            request,
            inherited: Options::default(),
            takes_new_wording: false,
            new_edition: NewEdition::OnChange,
        };
        let mut own_folder = None;
        if manifest.complete && !manifest.partial {
            let name = file_name::unique(&manifest.name.replace('/', "_"), &mut taken);
            let is_latest = Some(manifest.id()) == latest;
            let of_month = |options: Options| {
                within(
                    &name,
                    Options {
                        templates: options.templates.clone().filter(|_| is_latest),
                        ..options
                    },
                )
            };
            let request = Request {
                options: of_month(request.options.clone())?,
                ..request.clone()
            };
            own_folder = destination.join(&name).canonicalize().ok();
            targets.push(Target {
                inherited: of_month(file.options_at(&resolved(destination)))?,
                takes_new_wording: is_latest,
                ..target(destination.join(&name), request)
            });
        } else if !manifest.partial {
            progress::warn(format!(
                "{} is incomplete, and gets no new publication",
                layout::shown(&census.path)
            ));
        }
        let others = file
            .publications
            .iter()
            .filter(|it| it.run == manifest.id() && Some(&it.path) != own_folder.as_ref());
        for published in others.filter(|it| !request.is_a_preview && outdated::is_there(it)) {
            let is_within = published.path.starts_with(resolved(destination));
            let own = if is_within {
                Request {
                    options: Options {
                        base_url: None,
                        templates: None,
                        ..request.options.clone()
                    },
                    ..request.clone()
                }
            } else {
                Request::on(Utc::now().date_naive())
            };
            targets.push(target(published.path.clone(), own));
        }
    }
    ensure!(
        !targets.is_empty(),
        "{} holds no complete month",
        series.folder.display()
    );
    Ok(targets)
}

fn refuse_to_preview_over(standing: Option<&Publication>, folder: &Path) -> Result<()> {
    ensure!(
        standing.is_none_or(|it| it.draft),
        "{} is a real publication; give --preview a folder of its own",
        folder.display()
    );
    Ok(())
}

fn publish(target: &Target) -> Result<Written> {
    let Target {
        folder, request, ..
    } = target;
    let mut locked = LockedCensus::open(&target.census)?;
    let (id, home) = (
        locked.census.manifest.id(),
        layout::series_of(&target.census),
    );
    let file = SeriesFile::read(&home)?;
    let destination = Destination::open(folder, "publish", Output::Public, metadata::own_files)?;
    let earlier = Publication::read(folder)?;
    if request.is_a_preview {
        refuse_to_preview_over(earlier.as_ref(), folder)?;
    }
    let earlier = earlier.filter(|it| !it.draft);
    match &earlier {
        Some(earlier) => earlier.census.id().check_is(&id, folder)?,
        None if request.correction.is_some()
            && target.new_edition == NewEdition::Always
            && !request.is_a_preview =>
        {
            bail!("--correction needs an earlier publication of this census in the folder")
        }
        None => {}
    }
    let place = folder.canonicalize()?;
    let remembered = file
        .publication_at(&place)
        .filter(|it| it.run == id && earlier.is_some());
    let unremembered =
        outdated::unremembered_beside(&place, &Series::around(&locked.census), &file);
    let mut options = options_for(target, &locked.census, remembered, earlier.as_ref());
    let longest_beside = unremembered
        .iter()
        .filter_map(|it| it.options.notice?.days)
        .max();
    let default_days = file.notice_of(&Options::default()).days.max(longest_beside);
    let notice = *options
        .notice
        .get_or_insert(RequiredNotice { days: default_days });
    let kept_wording = remembered
        .and_then(|it| it.wording.clone())
        .filter(|_| !target.takes_new_wording);
    let templates = templates_for(&options, kept_wording)?;

    let mut judging = RulesAndVerdicts::as_last_used(
        &locked.census,
        options.rules.as_deref(),
        options.reviews.as_deref(),
    )?;
    let (census, cases) = tables_for(&mut locked, &mut judging, request.is_a_preview)?;
    let series = Series::around(&locked.census);
    let policy = NamingPolicy {
        as_of: request.as_of,
        require_notice: notice.days,
    };
    let plan = Plan {
        census: &census,
        series: &series,
        cases: &cases,
        rules: &judging.rules,
        is_a_preview: request.is_a_preview,
        templates: &templates,
        policy,
        license: options.license.clone(),
        earlier,
        correction: request.correction.as_deref(),
        correction_ko: request.correction_ko.as_deref(),
        new_edition: target.new_edition,
    };
    if request.is_a_preview {
        return plan.write(destination);
    }

    let digest = Digests::new(&series, &cases).of(&census, &policy)?;
    let stamp = Stamp::of_tables(&census, &series, &cases)?
        .with(
            "findings",
            census.manifest.inputs.get(store::manifest::ANALYSIS_INPUT),
        )?
        .with("what is shown", &digest)?
        .with("options", (&options, templates.fingerprint()))?
        .hash();
    let is_unchanged = target.new_edition == NewEdition::OnChange
        && remembered.is_some_and(|it| it.stamp.as_ref() == Some(&stamp));
    if let Some(standing) = plan
        .earlier
        .as_ref()
        .filter(|_| is_unchanged && metadata::is_intact(folder))
    {
        return Ok(Written::nothing(folder, standing));
    }
    let mut published = Published {
        wording: Some(templates.own_files().clone()),
        ..Published::new(id, place, options)
    };
    // The publication is recorded before it is written, so that a kill cannot leave one that the series does not know.
    SeriesFile::update(&home, |file| {
        let known = remembered.map(|it| Published {
            digest: None,
            stamp: None,
            ..it.clone()
        });
        file.put(known.unwrap_or(published.clone()));
        unremembered.into_iter().for_each(|other| file.put(other));
    })?;
    let written = plan.write(destination)?;
    for row in cases
        .rows(&census, &policy, policy.as_of)?
        .iter()
        .filter(|row| row.named)
    {
        published
            .verdicts
            .entry(row.server.clone().unwrap_or_default())
            .or_default()
            .extend(row.keys().map(str::to_owned));
    }
    (published.digest, published.stamp, published.review_lines) =
        (Some(digest), Some(stamp), judging.verdicts.lines().len());
    SeriesFile::update(&home, |file| file.put(published))?;
    Ok(written)
}

/// The given options come first.
/// The rest come from the existing publication or, for a new one, from its destination and the month's own report.
fn options_for(
    target: &Target,
    census: &Census,
    remembered: Option<&Published>,
    earlier: Option<&Publication>,
) -> Options {
    let last_report = &census.manifest.sources;
    let of_report = Options {
        author: last_report.author.clone(),
        templates: last_report.templates.clone(),
        ..Options::default()
    };
    let standing = match (remembered, earlier) {
        (Some(remembered), Some(earlier)) if remembered.wording.is_some() => {
            remembered.options.clone().or(earlier.options())
        }
        (_, Some(earlier)) => remembered
            .map(|it| it.options.clone())
            .unwrap_or_default()
            .or(earlier.options())
            .or(of_report),
        (_, None) => Options {
            templates: of_report.templates.clone(),
            ..Options::default()
        }
        .or(target.inherited.clone())
        .or(of_report),
    };
    let author = standing.author.clone().or(last_report.author.clone());
    target
        .request
        .options
        .clone()
        .or(Options { author, ..standing })
}

fn templates_for(
    options: &Options,
    kept_wording: Option<std::collections::BTreeMap<String, String>>,
) -> Result<Templates> {
    let mut templates = match kept_wording {
        Some(files) => Templates::of_files(files),
        None => Templates::load(options.templates.as_deref())
            .context("cannot use the templates; give --templates")?,
    };
    templates.author.clone_from(&options.author);
    templates.base_url = options.base_url.as_deref().map(Url::parse).transpose()?;
    Ok(templates)
}

/// Updates the month's own tables. A preview, or a publication with other rules or verdicts, uses a temporary copy.
fn tables_for(
    locked: &mut LockedCensus,
    judging: &mut RulesAndVerdicts,
    is_a_preview: bool,
) -> Result<(Census, Cases)> {
    if !locked.census.manifest.complete {
        progress::warn("this census is incomplete, and its report says so");
    }
    if is_a_preview || !judging.are_those_of(&locked.census) {
        return copies::refreshed(&locked.census, judging);
    }
    let cases = update::refresh(locked, judging)?;
    Ok((locked.census.clone(), cases))
}
