//! Asking the outside services about repositories and packages.

pub(super) mod answers;
mod batch_size;
pub mod check;
pub(super) mod client;
mod pace;
pub mod plan;
pub mod requests;
mod stage;
pub(super) mod worker;

use url::Url;

pub use self::stage::collect;
use crate::collect::packages::reader::ReadArchive;
use crate::model::evidence::Service;

pub const GITHUB_URL: &str = "https://api.github.com";
pub const DEPSDEV_URL: &str = "https://api.deps.dev";
pub const OSV_URL: &str = "https://api.osv.dev";
pub const SCORECARD_URL: &str = "https://api.scorecard.dev";
pub const POPULAR_NPM: &str =
    "https://raw.githubusercontent.com/wooorm/npm-high-impact/main/lib/top.js";
pub const POPULAR_PYPI: &str = "https://hugovk.dev/top-pypi-packages/top-pypi-packages.min.json";
pub const RDAP_BOOTSTRAP: &str = "https://data.iana.org/rdap/dns.json";

#[derive(Clone)]
pub enum ListSource {
    At(Url),
    /// The text of a file.
    Given(String),
}

/// What the evidence is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Checks,
    /// It only has to tell which servers have changed: their repositories, READMEs and packages' documents.
    Changes,
    /// It only has to find the archives, so only the registries' documents are asked for.
    Archives,
}

impl Settings {
    /// Whether evidence is collected. It is not when these settings serve only the check of ownership.
    pub fn asks_for_evidence(&self) -> bool {
        self.scope != Scope::Archives || self.read_packages
    }
}

impl Scope {
    pub fn asks(self, service: Service) -> bool {
        match self {
            Self::Checks => true,
            Self::Changes => !matches!(
                service,
                Service::Popular | Service::Osv | Service::Scorecard
            ),
            Self::Archives => matches!(service, Service::Npm | Service::Pypi),
        }
    }
}

#[derive(Clone)]
pub struct Settings {
    pub scope: Scope,
    /// Download and read the packages afterwards.
    pub read_packages: bool,
    /// What reads each package that is downloaded.
    pub reader: ReadArchive,
    /// Where the list of RDAP servers is. Ownership is checked only if this is set.
    pub rdap_bootstrap: Option<ListSource>,
    pub github: Url,
    pub github_token: Option<String>,
    pub depsdev: Url,
    pub osv: Url,
    pub scorecard: Url,
    /// `None` leaves the choice to the listings.
    pub npm: Option<Url>,
    pub pypi: Option<Url>,
    pub popular_npm: ListSource,
    pub popular_pypi: ListSource,
    /// One pace for all, in place of each service's own.
    pub rate: Option<f64>,
}
