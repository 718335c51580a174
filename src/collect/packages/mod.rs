//! Downloading each npm and PyPI package once, and keeping what the reader takes from it.

mod downloader;
mod host;
mod plan;
pub mod reader;

use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;

use self::downloader::Downloader;
pub use self::downloader::RATE;
use self::plan::Archive;
pub use self::plan::{estimate, releases_of};
use super::evidence;
use crate::model::package::ArchiveStatus;
use crate::model::release::Ecosystem;
use crate::net::Net;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress::{self, Meter};
use crate::store::{Census, Log};

/// This many downloads keep up with the pace. The network's memory budget lets only two of them be large.
const AT_ONCE: usize = 4;

/// Reads every package that has no record yet, or one that ended in `error`. The registries' documents must have been
/// collected. Returns a sentence if the downloads were given up for a temporary reason.
pub async fn collect(
    net: &Arc<Net>,
    census: &Census,
    log: &Log,
    catalog: &Catalog,
    settings: &evidence::Settings,
) -> Result<Option<String>> {
    warn_without_registry(catalog, settings);
    let mut open = plan::open(net, census, catalog, &|record| net.keep(log, record))?;
    let meter = Meter::new("packages");
    meter.expect(open.len());
    let downloader = Downloader::new(net, settings);
    // What failed is tried once more at the end.
    for is_last_pass in [false, true] {
        let mut results = futures::stream::iter(std::mem::take(&mut open))
            .map(|archive| async { (downloader.read(&archive).await, archive) })
            .buffer_unordered(AT_ONCE);
        while let Some((record, archive)) = results.next().await {
            let Some(record) = record else { continue };
            net.keep(log, &record);
            if record.status() == ArchiveStatus::Error && !is_last_pass {
                open.push(Archive {
                    has_failed: true,
                    ..archive
                });
            } else {
                meter.advance(1);
            }
        }
    }
    Ok(downloader.outage())
}

/// Warns if a package registry is unknown, since only its registry says where an archive is.
pub fn warn_without_registry(catalog: &Catalog, settings: &evidence::Settings) {
    for ecosystem in Ecosystem::BOTH {
        let mut packages = catalog.listed().flat_map(|listing| &listing.packages);
        let is_listed = packages.any(|package| {
            package
                .registry_type
                .as_ref()
                .and_then(|it| it.parse().ok())
                == Some(ecosystem)
        });
        if is_listed && settings.registry(ecosystem, catalog).is_none() {
            progress::warn(format!(
                "too few listings name the registry of their {ecosystem} packages, so those cannot be read; give --{ecosystem}-url"
            ));
        }
    }
}
