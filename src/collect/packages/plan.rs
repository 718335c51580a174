//! Decides which archives to download. One that this census or an earlier one has read is not downloaded again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::Utc;

use crate::model::evidence::{self, Question};
use crate::model::limits;
use crate::model::package::{ArchiveRecord, ArchiveStatus, Contents, NotRead};
use crate::model::release::{Ecosystem, Release};
use crate::model::versions;
use crate::net::{Net, OptOut};
use crate::parse::download::Download;
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress;
use crate::series::Series;
use crate::store::{Census, Raw};
use crate::text::json;

/// For estimates. A study of 122 packages put the size of 14,000 archives at about 6 GB.
const MEAN_ARCHIVE_BYTES: u64 = 430_000;
/// How many earlier months are searched. Each month copies the records that it reuses, so older months help only where
/// a later one did not finish its packages.
const MONTHS_REUSED: usize = 3;

#[derive(Clone)]
pub struct Archive {
    pub ecosystem: Ecosystem,
    pub releases: Vec<Release>,
    pub download: Download,
    /// A download of it has ended in `error` before, so another failure says nothing about its host.
    pub has_failed: bool,
}

impl Archive {
    pub fn record(
        &self,
        sha256: Option<String>,
        result: Result<Contents, NotRead>,
    ) -> ArchiveRecord {
        ArchiveRecord {
            version: self.download.version.clone(),
            digest: Some(self.download.digest.clone()),
            sha256,
            ..record_of(self.releases.clone(), result)
        }
    }
}

fn record_of(releases: Vec<Release>, result: Result<Contents, NotRead>) -> ArchiveRecord {
    ArchiveRecord {
        time: Utc::now(),
        releases,
        version: None,
        digest: None,
        sha256: None,
        reader_version: versions::READER.to_string(),
        result,
    }
}

/// The listed packages that may be downloaded, and those of servers that opted out.
pub fn releases_of(catalog: &Catalog, opt_out: &OptOut) -> [BTreeSet<Release>; 2] {
    let subjects = Subjects::new(catalog);
    let mut wanted = BTreeSet::new();
    let mut opted_out = BTreeSet::new();
    for listing in catalog.listed() {
        let set = if opt_out.covers_name(&listing.name) {
            &mut opted_out
        } else {
            &mut wanted
        };
        set.extend(subjects.of(listing).releases);
    }
    wanted.retain(|release| !opted_out.contains(release));
    [wanted, opted_out]
}

/// How many of `releases` neither this census nor an earlier run has read, and about how many bytes that is.
pub fn estimate(mut releases: BTreeSet<Release>, census: &Census) -> (usize, u64) {
    let mut runs = sources_of_records(census);
    if has_read_packages(census) {
        runs.push(census.clone());
    }
    for run in &runs {
        for_each_reusable(run, |record| {
            for release in record.releases.iter().filter(|release| !release.is_tag()) {
                releases.remove(release);
            }
        });
    }
    (releases.len(), releases.len() as u64 * MEAN_ARCHIVE_BYTES)
}

/// Hands `keep` the record of each package that needs no download, and returns the others.
pub fn open(
    net: &Net,
    census: &Census,
    catalog: &Catalog,
    keep: &dyn Fn(&ArchiveRecord),
) -> Result<Vec<Archive>> {
    let [mut wanted, mut opted_out] = releases_of(catalog, &net.settings.opt_out);
    let mut failed = BTreeSet::new();
    census
        .read(Raw::Packages)?
        .for_each(|_, record: ArchiveRecord| {
            for release in &record.releases {
                opted_out.remove(release);
                if record.status() == ArchiveStatus::Error {
                    failed.insert(release.clone());
                } else {
                    wanted.remove(release);
                }
            }
            Ok(())
        })?;
    if !opted_out.is_empty() {
        keep(&record_of(
            Vec::from_iter(opted_out),
            Err(ArchiveStatus::Error.because("its server opted out")),
        ));
    }

    let mut by_digest = BTreeMap::<String, Archive>::new();
    for (release, download) in downloads_of(census, &wanted)? {
        match download {
            Ok(download) => {
                let archive = by_digest.entry(download.digest.clone()).or_insert(Archive {
                    ecosystem: release.ecosystem,
                    releases: Vec::new(),
                    download,
                    has_failed: failed.contains(&release),
                });
                archive.releases.push(release);
            }
            Err(failure) => keep(&record_of(vec![release], Err(failure))),
        }
    }
    for run in sources_of_records(census) {
        if by_digest.is_empty() {
            break;
        }
        for_each_reusable(&run, |earlier| {
            if let Some(archive) = earlier.digest.and_then(|digest| by_digest.remove(&digest)) {
                keep(&archive.record(earlier.sha256, earlier.result));
            }
        });
    }
    let is_too_large =
        |archive: &Archive| archive.download.size > Some(limits::ARCHIVE_BYTES as u64);
    let (too_large, open): (Vec<_>, _) = by_digest.into_values().partition(is_too_large);
    for archive in too_large {
        keep(&archive.record(
            None,
            Err(ArchiveStatus::TooLarge.because("its registry says that it is too large")),
        ));
    }
    Ok(open)
}

/// A package whose document could not be had is left out, and so ends in `error`.
fn downloads_of(
    census: &Census,
    wanted: &BTreeSet<Release>,
) -> Result<BTreeMap<Release, Result<Download, NotRead>>> {
    let mut downloads = BTreeMap::new();
    if wanted.is_empty() {
        return Ok(downloads);
    }
    census
        .read(Raw::Evidence)?
        .for_each(|_, record: evidence::EvidenceRecord| {
            if let evidence::EvidenceRecord::Asked {
                question: Question::Document(release),
                reply,
                ..
            } = record
                && wanted.contains(&release)
            {
                let document = json::lenient(&reply.body.text());
                if reply.is_whole() && document.is_object() {
                    let download = Download::of(release.ecosystem, &document);
                    downloads.insert(release, download);
                } else if matches!(reply.status, Some(404 | 410)) {
                    downloads.insert(
                        release,
                        Err(ArchiveStatus::Gone.because("its registry does not have this version")),
                    );
                }
            }
            Ok(())
        })?;
    Ok(downloads)
}

/// The runs whose records may be used again, newest first.
fn sources_of_records(census: &Census) -> Vec<Census> {
    let series = Series::around(census);
    let runs = series.begun_around(census).into_iter().rev();
    let earlier =
        runs.filter(|run| run.manifest.date < census.manifest.date && has_read_packages(run));
    let mut sources = Vec::new();
    let mut months = 0;
    for run in earlier.filter(|run| run.has_raw()) {
        sources.push(run.clone());
        if !run.manifest.partial {
            months += 1;
        }
        if months == MONTHS_REUSED {
            break;
        }
    }
    sources
}

fn has_read_packages(run: &Census) -> bool {
    run.manifest.least_records(Raw::Packages) > 0
}

/// Calls `take` with each record that this version of the reader would produce again. If `run` cannot be read, its
/// packages are simply downloaded again.
fn for_each_reusable(run: &Census, mut take: impl FnMut(ArchiveRecord)) {
    let read = run.read(Raw::Packages).and_then(|mut log| {
        log.for_each(|_, record: ArchiveRecord| {
            let is_settled = matches!(
                record.status(),
                ArchiveStatus::Read | ArchiveStatus::TooLarge | ArchiveStatus::Unreadable
            );
            if is_settled && record.reader_version == versions::READER.to_string() {
                take(record);
            }
            Ok(())
        })
    });
    if let Err(error) = read {
        progress::warn(format!(
            "not all packages of {} can be used again: {error:#}",
            run.manifest.name
        ));
    }
}
