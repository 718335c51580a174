//! The collecting stages of a census: the registry, the endpoints and the outside services, side by side.

mod collector;
pub mod dry_run;
pub mod evidence;
mod logs;
mod opt_outs;
mod ownership;
pub mod packages;
pub mod probe;
pub mod recheck;
mod registry;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};

use self::collector::{Collector, Progress, Shared};
use self::evidence::plan::Plan;
use self::logs::Logs;
use self::probe::crawl::Crawl;
pub use self::registry::source::Source;
use crate::model::attempt::AttemptFilter;
use crate::model::listing::Listing;
use crate::model::registry::Page;
use crate::net::{self, Net, OptOut};
use crate::parse::registry::catalog::Catalog;
use crate::process::progress;
use crate::process::stop::Incomplete;
use crate::series::{Series, layout};
use crate::store::manifest::{self, Selection};
use crate::store::{Census, LockedCensus, Manifest, Raw};

const NO_TOKEN: &str = "GITHUB_TOKEN is not set, so GitHub will not be asked. For servers with a GitHub repository these \
    checks end in `error`: source_repository, license, maintenance, scorecard, hidden_instructions, and package_match and \
    provenance where the names differ; no server can be Verified. Make a classic token with no scopes at \
    https://github.com/settings/tokens, set GITHUB_TOKEN, and run again.";

/// Reads which endpoints answered in an earlier census. The caller supplies this, since collecting makes no judgements.
pub type AnsweredUrls = fn(&Census) -> Result<Vec<String>>;

/// What to collect, and how.
pub struct Job {
    pub out: Option<PathBuf>,
    pub source: Source,
    pub selection: Selection,
    pub net: net::Settings,
    /// `None` leaves the endpoints out.
    pub probing: Option<Probing>,
    /// `None` leaves the outside services out.
    pub evidence: Option<evidence::Settings>,
    pub answered_urls: AnsweredUrls,
    /// The name and date of an invented census.
    pub invented: Option<(String, DateTime<Utc>)>,
}

#[derive(Clone)]
pub struct Probing {
    pub concurrency: usize,
    pub detect_dual: bool,
    /// Which finished attempts to make again.
    pub retry: Option<AttemptFilter>,
}

impl Job {
    fn settings(&self) -> manifest::Settings {
        manifest::Settings {
            registry: self.source.name(),
            dump_hash: self.source.dump().map(|dump| dump.hash.clone()),
            selection: self.selection.clone(),
            rate: self.net.rate,
            timeout_seconds: self.net.timeout.as_secs_f64(),
            detect_dual: self
                .probing
                .as_ref()
                .is_some_and(|probing| probing.detect_dual),
            contact: self.net.contact.clone(),
            opt_out_entries: self.net.opt_out.entries(),
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.out
            .clone()
            .unwrap_or_else(|| layout::default_folder(&self.settings(), Utc::now()))
    }

    /// The manifest of a census that begins now.
    fn fresh_manifest(&self, folder: &Path) -> Manifest {
        let name = std::path::absolute(folder)
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let (name, date) = self
            .invented
            .clone()
            .unwrap_or((name.unwrap_or("census".into()), Utc::now()));
        let mut fresh = Manifest::begin(name, date, self.settings());
        fresh.invented = self.invented.is_some();
        fresh.partial |= self.source.dump().is_some_and(|dump| dump.lacks_last_page);
        fresh.all_versions = !fresh.partial && self.source.dump().is_none();
        fresh
    }

    /// The opt-out list for a run into `folder`. An invented census ignores the series' list.
    fn opt_outs(&self, folder: &Path) -> Result<OptOut> {
        match self.invented {
            Some(_) => Ok(self.net.opt_out.clone()),
            None => opt_outs::in_force(folder, &self.net.opt_out),
        }
    }

    /// Begins the census at `folder`, or opens it to go on.
    pub fn open(&self, folder: &Path) -> Result<LockedCensus> {
        let mut fresh = self.fresh_manifest(folder);
        fresh.settings.opt_out_entries = self.opt_outs(folder)?.entries();
        let settings = fresh.settings.clone();
        let mut locked = LockedCensus::open_or_begin(folder, fresh)?;
        if self.invented.is_none() {
            opt_outs::keep(folder, &self.net.opt_out)?;
        }
        if let Some(other) = locked.census.manifest.settings.differs_from(&settings) {
            bail!(
                "{} was begun with {other}; choose another --out",
                folder.display()
            );
        }
        Series::around(&locked.census).make_private();
        locked.accept_losses()?;
        let begun = &locked.census.manifest;
        let will_probe = self
            .probing
            .as_ref()
            .is_some_and(|probing| !begun.complete || probing.retry.is_some());
        locked.update(|manifest| {
            if will_probe {
                let rate = manifest.settings.rate.max(settings.rate);
                let detect_dual = manifest.settings.detect_dual || settings.detect_dual;
                manifest.settings = manifest::Settings {
                    rate,
                    detect_dual,
                    ..settings
                };
            }
        })?;
        Ok(locked)
    }

    /// Collects all that is missing. An `Incomplete` error leaves a census that can be resumed.
    pub async fn run(mut self, locked: &mut LockedCensus) -> Result<()> {
        self.net.opt_out = self.opt_outs(&locked.census.path)?;
        let mut catalog = Catalog::load(&locked.census)?;
        self.warn_without_token(&catalog);
        let logs = Logs::open(locked)?;
        let net = Net::new(self.net, Some(logs.get(Raw::Requests).clone()))?;
        net.stop.on_signals(&net);
        let crawl = Crawl::resume(
            &net,
            locked,
            logs.get(Raw::Probes),
            self.probing,
            self.answered_urls,
        )?;
        let mut collectors = vec![Collector::Probes(crawl)];
        collectors.extend(
            self.evidence
                .map(|settings| Collector::Evidence(settings.into())),
        );
        locked.update(|manifest| {
            collectors
                .iter()
                .for_each(|it| it.begin(&catalog, manifest))
        })?;

        let registry_log = logs.get(Raw::Registry);
        let keep = |page: &Page| registry_log.append(page);
        // With an opt-out list, probing waits for the whole registry: a name that opted out may come after another
        // listing of the same URL. A dump is not probed early either: it is read at once, and may hold unmarked old
        // versions.
        let may_start_early = net.settings.opt_out.entries() == 0 && self.source.dump().is_none();
        let mut offer = |listing: &Listing| {
            if may_start_early {
                collectors.iter_mut().for_each(|it| it.start_early(listing));
            }
        };
        catalog.settled().for_each(&mut offer);
        let all_versions = locked.census.manifest.all_versions;
        let listed = self
            .source
            .read_into(&mut catalog, &net, all_versions, keep, offer)
            .await;
        if catalog.is_complete {
            opt_outs::apply(&net, &catalog);
        }

        let shared = Shared {
            net: &net,
            census: &locked.census,
            logs: &logs,
            catalog: &catalog,
        };
        let progress =
            futures::future::join_all(collectors.into_iter().map(|it| it.run(&shared))).await;
        let closed = logs.close(locked);
        // Report a stop first, since it explains any other error.
        net.stop.check()?;
        let progress = progress.into_iter().collect::<Result<Vec<_>>>()?;
        listed.and(closed)?;
        finish(locked, &progress)
    }

    fn warn_without_token(&self, catalog: &Catalog) {
        let has_no_token = self.evidence.as_ref().is_some_and(|settings| {
            settings.github_token.is_none() && settings.scope != evidence::Scope::Archives
        });
        if has_no_token
            && (!catalog.is_complete || Plan::new(catalog, evidence::Scope::Checks).needs_github())
        {
            progress::warn(NO_TOKEN);
        }
    }
}

fn finish(locked: &mut LockedCensus, progress: &[Progress]) -> Result<()> {
    locked.update(|manifest| {
        let was_complete = manifest.complete;
        manifest.complete = true;
        for stage in progress {
            let is_finished = stage.record(manifest);
            manifest.complete &= is_finished;
        }
        if !was_complete || !manifest.complete {
            manifest.finished = manifest.complete.then(Utc::now);
        }
    })?;
    let outages: Vec<_> = progress
        .iter()
        .flat_map(Progress::outages)
        .cloned()
        .collect();
    if outages.is_empty() {
        Ok(())
    } else {
        Err(Incomplete::Because(outages.join("; ")).into())
    }
}
