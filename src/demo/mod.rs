//! A small invented ecosystem on loopback, for the real pipeline to take a census of. Every name in it ends in `.test`.

pub mod archives;
pub mod dates;
pub mod loopback;
pub mod mcp;
pub mod owners;
pub mod services;
pub mod specimens;
pub mod walkthrough;
pub mod world;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{Months, Utc};

use self::loopback::Loopback;
use self::world::World;
use crate::collect::evidence::ListSource;
use crate::collect::{Job, Probing, Source};
use crate::store::LockedCensus;

#[derive(Clone, Copy, PartialEq)]
pub enum Month {
    Earlier,
    This,
    /// The time after the notices have gone out.
    Later,
}

/// The job of a census of `month`, and the server that must live while it runs.
pub async fn start(month: Month) -> Result<(Job, Loopback)> {
    let date = match month {
        Month::Earlier => Utc::now() - Months::new(1),
        Month::This | Month::Later => Utc::now(),
    };
    let world = World::new(month);
    let server = Loopback::start(&world.hosts(), move |request| world.answer(request)).await?;
    specimens::add_unreachable_hosts(&server)?;
    let job = Job {
        out: None,
        source: Source::open("https://registry.test")?,
        selection: Default::default(),
        net: crate::net::Settings {
            rate: 50.0,
            // Windows takes two seconds to report a closed port, which must not pass for a timeout.
            timeout: Duration::from_secs(if cfg!(windows) { 4 } else { 2 }),
            ..server.settings(specimens::OPT_OUT)?
        },
        probing: Some(Probing {
            concurrency: 24,
            detect_dual: true,
            retry: None,
        }),
        evidence: Some(crate::collect::evidence::Settings {
            read_packages: true,
            rdap_bootstrap: (month != Month::Later)
                .then_some(ListSource::At(owners::BOOTSTRAP.parse()?)),
            ..services::settings()?
        }),
        answered_urls: crate::tables::answered::urls,
        invented: Some((date.format("demo-%Y-%m").to_string(), date)),
    };
    Ok((job, server))
}

/// Removes an earlier demo from `folder`, and refuses to remove a real census.
pub fn make_room(folder: &Path) -> Result<()> {
    if !folder.join(crate::store::manifest::FILE).exists() {
        // The demo's site lies in its census folder, so that folder gets the usual permissions instead of private ones.
        return std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()));
    }
    let locked = LockedCensus::open(folder)?;
    if !locked.census.manifest.invented {
        bail!(
            "{} holds a real census; choose another --out for the demo",
            folder.display()
        );
    }
    let parts = [
        "raw",
        "tables",
        "report",
        walkthrough::FOLDER,
        walkthrough::SITE,
    ]
    .map(|part| folder.join(part));
    let cleared = parts
        .iter()
        .filter(|part| part.exists())
        .try_for_each(std::fs::remove_dir_all);
    cleared
        .and_then(|()| std::fs::remove_file(folder.join(crate::store::manifest::FILE)))
        .with_context(|| format!("cannot clear {}", folder.display()))
}
