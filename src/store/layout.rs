//! Where censuses, partial runs and the review file lie when nobody says otherwise.

use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};

use super::manifest::Settings;
use super::{Census, all_in};

const WHOLE: &str = "census";
const PARTIAL: &str = "census-partial";
const REVIEWS: &str = "reviews.jsonl";
const RESUMED_WITHIN: TimeDelta = TimeDelta::days(7);

/// An unfinished census that was begun within a week comes first, so that a new month does not strand it.
pub fn default_folder(settings: &Settings, now: DateTime<Utc>) -> PathBuf {
    let is_partial = settings.selection.is_partial();
    let home = Path::new(if is_partial { PARTIAL } else { WHOLE });
    let can_resume = |census: &Census| {
        let manifest = &census.manifest;
        !manifest.complete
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
    all_in(home)
        .into_iter()
        .rfind(can_resume)
        .map_or_else(fresh, |census| census.path)
}

/// The folder that holds a census and its neighbours.
pub fn parent_of(census: &Path) -> PathBuf {
    let path = census
        .canonicalize()
        .or_else(|_| std::path::absolute(census))
        .unwrap_or_else(|_| census.to_owned());
    path.parent().map_or(path.clone(), Path::to_owned)
}

/// Partial runs share the review file of the whole censuses, unless they have their own.
pub fn reviews_beside(census: &Path) -> PathBuf {
    let parent = parent_of(census);
    let own = parent.join(REVIEWS);
    let shared = parent.with_file_name(WHOLE);
    if parent.ends_with(PARTIAL) && !own.exists() && shared.is_dir() {
        shared.join(REVIEWS)
    } else {
        own
    }
}

/// Every census, partial run and recheck of the same registry around this one, itself included. Newest first.
pub fn runs_around(census: &Census) -> Vec<Census> {
    let parent = parent_of(&census.path);
    let mut homes = vec![
        parent.with_file_name(WHOLE),
        parent.with_file_name(PARTIAL),
        parent.join(PARTIAL),
    ];
    homes.retain(|home| *home != parent);
    let others = homes.iter().chain([&parent]).flat_map(|home| all_in(home));
    let is_another = |other: &Census| {
        (&other.manifest.name, other.manifest.date) != (&census.manifest.name, census.manifest.date)
    };
    let mut runs: Vec<_> = others
        .filter(|other| is_another(other) && census.shares_registry(&other.manifest))
        .chain([census.clone()])
        .collect();
    runs.extend(runs.iter().flat_map(Census::rechecks).collect::<Vec<_>>());
    runs.sort_by_key(|run| std::cmp::Reverse(run.manifest.date));
    runs
}
