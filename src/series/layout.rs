//! Where censuses, partial runs and the review file lie when nobody says otherwise.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};

use super::Series;
use crate::store::Census;
use crate::store::manifest::{self, Settings};

pub const WHOLE: &str = "census";
const PARTIAL: &str = "census-partial";
const REVIEWS: &str = "reviews.jsonl";
pub(super) const OPT_OUT: &str = "opt-out.txt";
const RESUMED_WITHIN: TimeDelta = TimeDelta::days(7);

/// The folder for a new run. An unfinished census from the last week is resumed, even if a new month has begun.
pub fn default_folder(settings: &Settings, now: DateTime<Utc>) -> PathBuf {
    let is_partial = settings.selection.is_partial();
    let home = Path::new(if is_partial { PARTIAL } else { WHOLE });
    let can_resume = |census: &&Census| {
        let manifest = &census.manifest;
        !manifest.complete
            && census.has_raw()
            && now - manifest.date < RESUMED_WITHIN
            && manifest.settings.differs_from(settings).is_none()
    };
    let fresh = || {
        home.join(
            now.format(if is_partial {
                "%Y-%m-%dT%H%M%S%.3fZ"
            } else {
                "%Y-%m"
            })
            .to_string(),
        )
    };
    Series::in_folder(home)
        .censuses()
        .rfind(can_resume)
        .map_or_else(fresh, |census| census.path.clone())
}

/// The folder that holds a census and its neighbours. If `census` is a link, this is the parent of its target, unless
/// the link is a month of a series that was moved to another disk.
pub fn parent_of(census: &Path) -> PathBuf {
    let parent = |path: PathBuf| path.parent().map_or(path.clone(), Path::to_owned);
    let given = std::path::absolute(census).unwrap_or_else(|_| census.to_owned());
    let beside_target = parent(given.canonicalize().unwrap_or_else(|_| given.clone()));
    let is_a_link = given.components().as_path().is_symlink();
    let beside_link = parent(given);
    let lies_in_a_series = beside_link.ends_with(WHOLE) || beside_link.join(REVIEWS).exists();
    if is_a_link && lies_in_a_series && !beside_target.join(REVIEWS).exists() {
        beside_link
    } else {
        beside_target
    }
}

/// Whether a census lies at `path`, damaged or not, rather than a series.
pub fn is_a_census(path: &Path) -> bool {
    [manifest::FILE, "raw"]
        .iter()
        .any(|part| path.join(part).exists())
}

/// The folder of a census's series. Partial runs belong to the months beside their own folder.
pub fn series_of(census: &Path) -> PathBuf {
    let parent = parent_of(census);
    let months = parent.with_file_name(WHOLE);
    if parent.ends_with(PARTIAL) && months.is_dir() {
        months
    } else {
        parent
    }
}

pub(super) fn homes_of_partial_runs(series: &Path) -> Vec<PathBuf> {
    let mut homes = vec![series.with_file_name(PARTIAL), series.join(PARTIAL)];
    homes.retain(|home| home != series);
    homes
}

/// Partial runs share the review file of the months, unless they have their own.
pub fn reviews_beside(census: &Path) -> PathBuf {
    let own = parent_of(census).join(REVIEWS);
    if own.exists() {
        own
    } else {
        series_of(census).join(REVIEWS)
    }
}

/// The opt-out list of the run at `run`, which need not exist yet. Rechecks and partial runs use that of the months.
pub fn opt_out_of(run: &Path) -> PathBuf {
    let rechecks = run.ancestors().take(2).find(|it| it.ends_with("rechecks"));
    let month = rechecks.and_then(Path::parent).filter(|it| is_a_census(it));
    let parent = parent_of(month.unwrap_or(run));
    let Some(outer) = parent.parent().filter(|_| parent.ends_with(PARTIAL)) else {
        return parent.join(OPT_OUT);
    };
    let holds_months = || {
        Series::in_folder(outer)
            .months()
            .any(|it| !it.manifest.invented)
    };
    if !outer.join(WHOLE).is_dir() && holds_months() {
        outer.join(OPT_OUT)
    } else {
        outer.join(WHOLE).join(OPT_OUT)
    }
}

/// A path as the user would type it: from the current folder, if it lies under that.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir()
        .and_then(|here| here.canonicalize())
        .unwrap_or_default();
    // On Windows a canonical path has a prefix that nobody types.
    let path = dunce::simplified(path);
    let typed = match path.strip_prefix(dunce::simplified(&here)) {
        Ok(inner) if inner.as_os_str().is_empty() => Path::new("."),
        Ok(inner) => inner,
        Err(_) => path,
    };
    // Every shell takes slashes, while Git Bash would drop backslashes.
    typed.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
