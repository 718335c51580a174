//! What the tests share: the rules, seeded properties, and a whole ecosystem on loopback.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use crate::collect::packages::reader::{self, Input, ReadArchive};
use crate::collect::{Job, Probing, Source, evidence};
use crate::demo::loopback::{Answer, Asked, Loopback};
use crate::demo::mcp::OldStreams;
use crate::demo::{Month, services, specimens, world};
use crate::publication::publish;
use crate::store::LockedCensus;
use crate::tables::Folder;
use crate::tables::probed::Endpoint;
use crate::update::{self, RulesAndVerdicts};

/// One listing for each URL.
pub fn listing_each(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Value> {
    urls.into_iter()
        .enumerate()
        .map(|(index, url)| world::entry(&format!("test.listed/{index}"), url.as_ref(), "-"))
        .collect()
}

/// The demo's servers, with a test's own listings and its own answers first.
pub struct Rig {
    pub server: Loopback,
    pub home: tempfile::TempDir,
    heard: Arc<Mutex<Vec<(Instant, Asked)>>>,
}

impl Rig {
    pub async fn new(
        entries: Vec<Value>,
        own_answer: impl Fn(&Asked) -> Option<Answer> + Send + Sync + 'static,
    ) -> Self {
        // macOS allows 256 open files at first, which the tests that run at once would use up.
        rlimit::increase_nofile_limit(1 << 16).unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let hosts = world::hosts_of(&entries);
        let old_streams = OldStreams::default();
        let log = heard.clone();
        tokio::spawn(keep_time_in_small_steps(heard.clone()));
        let answer = move |asked: &Asked| {
            log.lock().push((Instant::now(), asked.clone()));
            own_answer(asked)
                .or_else(|| {
                    (asked.host == "registry.test").then(|| world::registry_page(&entries, asked))
                })
                .or_else(|| services::answer(asked, &entries))
                .unwrap_or_else(|| specimens::answer(asked, Month::This, &old_streams))
        };
        Self {
            server: Loopback::start(&hosts, answer).await.unwrap(),
            home: tempfile::tempdir().unwrap(),
            heard,
        }
    }

    /// A crawl without evidence, with a deadline that a busy machine does not meet by accident.
    pub fn job(&self) -> Job {
        Job {
            out: None,
            source: Source::open("https://registry.test").unwrap(),
            selection: Default::default(),
            net: crate::net::Settings {
                rate: 500.0,
                timeout: Duration::from_secs(60),
                ..self.server.settings("").unwrap()
            },
            probing: Some(Probing {
                concurrency: 32,
                detect_dual: false,
                retry: None,
            }),
            evidence: None,
            answered_urls: crate::tables::answered::urls,
            invented: None,
        }
    }

    pub fn job_with_evidence(&self) -> Job {
        Job {
            evidence: Some(service_settings()),
            ..self.job()
        }
    }

    pub fn path(&self) -> PathBuf {
        self.home.path().join("month")
    }

    /// Collects into [`Self::path`], and analyzes whatever came of it.
    pub async fn try_run(&self, job: Job) -> (Folder, Result<()>) {
        run_into(&self.path(), job).await
    }

    pub async fn run(&self, job: Job) -> Folder {
        let (tables, collected) = self.try_run(job).await;
        collected.unwrap();
        tables
    }

    /// What hosts that end in `host` were asked, and when.
    pub fn heard_by(&self, host: &str) -> Vec<(Instant, Asked)> {
        self.heard
            .lock()
            .iter()
            .filter(|(_, asked)| asked.host.ends_with(host))
            .cloned()
            .collect()
    }

    /// The JSON-RPC method, or else the HTTP method, of each of those requests.
    pub fn methods_heard_by(&self, host: &str) -> String {
        let method = |(_, asked): (_, Asked)| {
            asked.body["method"]
                .as_str()
                .map_or(asked.method, str::to_owned)
        };
        self.heard_by(host)
            .into_iter()
            .map(method)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// A paused clock jumps to the next timer even while a socket has data, which would time every request out.
async fn keep_time_in_small_steps(heard: Arc<Mutex<Vec<(Instant, Asked)>>>) {
    loop {
        let is_quiet = heard
            .lock()
            .last()
            .is_some_and(|(time, _)| time.elapsed() > Duration::from_secs(2));
        tokio::time::sleep(Duration::from_millis(if is_quiet { 200 } else { 10 })).await;
        // Linux has delivered a packet on loopback when the write returns. Other systems need real time for it.
        if !cfg!(target_os = "linux") {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

pub async fn run_into(path: &Path, mut job: Job) -> (Folder, Result<()>) {
    if let Some(settings) = &mut job.evidence {
        settings.reader = in_this_process();
    }
    let mut locked = job.open(path).unwrap();
    let collected = job.run(&mut locked).await;
    drop(locked);
    (reanalyzed(path, None).0, collected)
}

pub fn service_settings() -> evidence::Settings {
    evidence::Settings {
        reader: in_this_process(),
        ..services::settings().unwrap()
    }
}

/// The tests' own program cannot be the reader's child process. `tests/packages.rs` and the demo test that child.
fn in_this_process() -> ReadArchive {
    Arc::new(|bytes: &[u8]| Ok(reader::read_here(&Input::Archive(bytes))))
}

pub fn reanalyzed(path: &Path, rules: Option<&Path>) -> (Folder, LockedCensus, RulesAndVerdicts) {
    let mut locked = LockedCensus::open(path).unwrap();
    let mut judging = RulesAndVerdicts::load(path, rules, None).unwrap();
    update::rebuild(&mut locked, &mut judging).unwrap();
    (Folder(locked.census.tables()), locked, judging)
}

/// Analyzes the census at `path`, and publishes it as of today, with no notice required.
pub fn published(path: &Path, public: &Path) -> PathBuf {
    reanalyzed(path, None);
    publish::month(path, public, &super::pipeline::publishing::as_of_today()).unwrap();
    public.to_owned()
}

pub fn endpoint(tables: &Folder, part_of_url: &str) -> Endpoint {
    tables
        .select(|endpoint: &Endpoint| endpoint.url.contains(part_of_url))
        .unwrap()
        .remove(0)
}

/// The outcome of each endpoint, in the order of their URLs.
pub fn outcomes(tables: &Folder) -> String {
    let outcome = |endpoint: Endpoint| {
        endpoint
            .outcome
            .map_or("null".into(), |outcome| outcome.to_string())
    };
    tables
        .all()
        .unwrap()
        .into_iter()
        .map(outcome)
        .collect::<Vec<_>>()
        .join(" ")
}
