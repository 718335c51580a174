//! The stages that work on the listings, side by side. For a new stage, add a variant and follow the compiler.

use std::sync::Arc;

use anyhow::Result;

use super::logs::Logs;
use super::ownership::Ownership;
use super::probe::crawl::Crawl;
use super::{evidence, packages};
use crate::model::listing::Listing;
use crate::net::Net;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress;
use crate::store::manifest::StageProgress;
use crate::store::{Census, Manifest, Raw};

pub enum Collector {
    Probes(Crawl),
    /// The outside services, and then the packages and the check of ownership, which build on their answers.
    Evidence(Box<evidence::Settings>),
}

/// What the stages of one run share.
pub struct Shared<'s> {
    pub net: &'s Arc<Net>,
    pub census: &'s Census,
    pub logs: &'s Logs,
    pub catalog: &'s Catalog,
}

/// How far a stage got.
pub enum Progress {
    Probes {
        unprobed: usize,
        /// Why our own network seems to have been down.
        outage: Option<String>,
    },
    /// `outages` has a sentence for each service that was given up for a temporary reason.
    Evidence {
        outages: Vec<String>,
        /// Whether a service of the ownership stage was given up for a temporary reason. The census is still complete.
        lacks_ownership: bool,
        settings: Box<evidence::Settings>,
    },
    NotBegun,
}

impl Collector {
    /// Marks the census as incomplete while there is work, so that a process that is killed leaves it so.
    pub fn begin(&self, catalog: &Catalog, manifest: &mut Manifest) {
        match self {
            Self::Probes(crawl) => manifest.complete &= !crawl.lacks_any(catalog),
            Self::Evidence(settings) => {
                let mut has_work = false;
                for stage in
                    stages_of(settings, manifest).filter(|stage| **stage != StageProgress::Finished)
                {
                    *stage = StageProgress::Unfinished;
                    has_work = true;
                }
                manifest.complete &= !has_work;
            }
        }
    }

    /// Offers a listing while the registry is still being read.
    pub fn start_early(&mut self, listing: &Listing) {
        match self {
            Self::Probes(crawl) => crawl.start_early(listing),
            Self::Evidence(_) => {}
        }
    }

    /// Runs once the registry has been read, as far as it could be.
    pub async fn run(self, shared: &Shared<'_>) -> Result<Progress> {
        let catalog = shared.catalog;
        Ok(match self {
            Self::Probes(crawl) => {
                let (unprobed, outage) = crawl.finish(catalog).await?;
                Progress::Probes { unprobed, outage }
            }
            Self::Evidence(_) if !catalog.is_complete => Progress::NotBegun,
            Self::Evidence(settings) => ask_services(shared, settings).await?,
        })
    }
}

async fn ask_services(shared: &Shared<'_>, settings: Box<evidence::Settings>) -> Result<Progress> {
    let Shared {
        net,
        census,
        logs,
        catalog,
    } = *shared;
    let ownership = Ownership {
        net,
        census,
        log: logs.get(Raw::Ownership),
        catalog,
        settings: &settings,
    };
    let domains = async {
        match &settings.rdap_bootstrap {
            Some(source) => ownership.ask_about_domains(source).await,
            None => Ok(Vec::new()),
        }
    };
    let others = async {
        let (mut outages, mut of_names) = (Vec::new(), Vec::new());
        if settings.asks_for_evidence() {
            outages =
                evidence::collect(net, census, logs.get(Raw::Evidence), catalog, &settings).await?;
        }
        if settings.rdap_bootstrap.is_some() && !net.stop.is_requested() {
            of_names = ownership.ask_about_accounts_and_packages().await?;
        }
        if settings.read_packages && !net.stop.is_requested() {
            outages.extend(
                packages::collect(net, census, logs.get(Raw::Packages), catalog, &settings).await?,
            );
        }
        anyhow::Ok((outages, of_names))
    };
    let (domains, others) = futures::future::join(domains, others).await;
    let (outages, of_names) = others?;
    let of_ownership = [of_names, domains?].concat();
    for outage in &of_ownership {
        progress::warn(format!(
            "{outage}. Those names are `unknown` until a later run asks again."
        ));
    }
    Ok(Progress::Evidence {
        outages,
        lacks_ownership: !of_ownership.is_empty(),
        settings,
    })
}

impl Progress {
    /// Records the progress in the manifest, and returns whether the stage is finished.
    pub fn record(&self, manifest: &mut Manifest) -> bool {
        match self {
            Self::Probes { unprobed, outage } => *unprobed == 0 && outage.is_none(),
            Self::Evidence {
                outages,
                lacks_ownership,
                settings,
            } => {
                let mut are_finished = true;
                for stage in stages_of(settings, manifest) {
                    if outages.is_empty() {
                        *stage = StageProgress::Finished;
                    }
                    are_finished &= *stage == StageProgress::Finished;
                }
                if *lacks_ownership {
                    manifest.ownership = StageProgress::Unfinished;
                }
                are_finished
            }
            Self::NotBegun => false,
        }
    }

    pub fn outages(&self) -> &[String] {
        match self {
            Self::Evidence { outages, .. } => outages,
            Self::Probes { outage, .. } => outage.as_slice(),
            Self::NotBegun => &[],
        }
    }
}

/// The parts of the manifest that a run with these settings works on.
fn stages_of<'m>(
    settings: &evidence::Settings,
    manifest: &'m mut Manifest,
) -> impl Iterator<Item = &'m mut StageProgress> + use<'m> {
    let evidence = (settings.scope != evidence::Scope::Archives).then_some(&mut manifest.evidence);
    let packages = settings.read_packages.then_some(&mut manifest.packages);
    let ownership = settings
        .rdap_bootstrap
        .is_some()
        .then_some(&mut manifest.ownership);
    evidence.into_iter().chain(packages).chain(ownership)
}
