//! The options that several commands share, and the settings that they stand for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use super::values;
use crate::collect::dry_run::DryRun;
use crate::collect::evidence::{self, ListSource};
use crate::collect::{Job, Probing, Source};
use crate::judge::outcome::Outcome;
use crate::model::registry::OFFICIAL_URL;
use crate::model::release::Ecosystem;
use crate::net::{self, OptOut};
use crate::parse::evidence::popular::Popular;
use crate::parse::evidence::services::rdap::Bootstrap;
use crate::process::progress;
use crate::report::Templates;
use crate::store::Census;
use crate::store::manifest::Selection;
use crate::tables::answered;
use crate::text::{decode, json};
use crate::update::RulesAndVerdicts;

const DEFAULT_RATE: f64 = 5.0;
const PROXY_VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];
/// An endpoint can hold a stream, a connection, its issuer's connection and a name lookup at once.
const DESCRIPTORS_AN_ENDPOINT: u64 = 4;
const DESCRIPTORS_RESERVED: u64 = 96;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct AsOf {
    /// The day by which holds, notices and fixes are judged [default: today]
    #[arg(long, env = "MCP_CENSUS_AS_OF", value_name = "YYYY-MM-DD", value_parser = values::day)]
    as_of: Option<NaiveDate>,
}

impl AsOf {
    pub fn day(&self) -> NaiveDate {
        self.as_of.unwrap_or_else(super::today)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "What to take")]
pub struct Scope {
    /// The census folder [default: census/YYYY-MM, or an unfinished one begun within a week]
    #[arg(long, env = "MCP_CENSUS_OUT", value_name = "DIR")]
    out: Option<PathBuf>,
    /// The registry's base URL, or a saved dump: JSON Lines, an array or API pages, gzip too
    #[arg(long, env = "MCP_CENSUS_REGISTRY", value_name = "URL|FILE", default_value = OFFICIAL_URL)]
    registry: String,
    /// Take only the first N listings; the census is marked as partial
    #[arg(long, env = "MCP_CENSUS_LIMIT", value_name = "N", value_parser = values::count)]
    limit: Option<usize>,
    /// Take only these servers; the census is marked as partial
    #[arg(
        long,
        env = "MCP_CENSUS_ONLY",
        value_name = "NAME,...|@FILE",
        value_delimiter = ','
    )]
    only: Option<Vec<String>>,
    /// Read the registry, print the plan and its duration, and contact nothing else
    #[arg(long, env = "MCP_CENSUS_DRY_RUN", value_parser = FalseyValueParser::new())]
    dry_run: bool,
    /// With --dry-run: ask each outside service a question whose answer is known, and exit 3 if one fails
    #[arg(long, env = "MCP_CENSUS_CHECK_SERVICES", value_parser = FalseyValueParser::new())]
    check_services: bool,
}

impl Scope {
    pub fn dry_run(&self) -> Result<Option<DryRun>> {
        match (self.dry_run, self.check_services) {
            (true, true) => Ok(Some(DryRun::CheckServices)),
            (true, false) => Ok(Some(DryRun::Plan)),
            (false, true) => bail!("--check-services needs --dry-run"),
            (false, false) => Ok(None),
        }
    }

    /// Without `--registry`, it is the one that `census` read, unless that was a dump.
    pub fn keep_to(&mut self, census: &Census) {
        let taken = &census.manifest.settings;
        if self.registry == OFFICIAL_URL && taken.dump_hash.is_none() {
            self.registry.clone_from(&taken.registry);
        }
    }

    pub fn only(&self) -> Result<Vec<String>> {
        self.only.as_deref().map_or(Ok(Vec::new()), names)
    }
    /// A job that collects nothing but the registry, until stages are added.
    pub fn job(self, network: &Network) -> Result<Job> {
        let selection = Selection {
            limit: self.limit,
            only: self.only.as_deref().map(names).transpose()?,
        };
        let net = network.settings()?;
        let source = Source::open(&self.registry)?;
        if net.contact.is_none() {
            progress::warn(
                "no --contact is given, so the operators of the servers cannot tell who is asking, or how to opt out",
            );
        }
        Ok(Job {
            out: self.out,
            source,
            selection,
            net,
            probing: None,
            evidence: None,
            answered_urls: answered::urls,
            invented: None,
        })
    }
}

pub fn names(given: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in given {
        let text = entry
            .strip_prefix('@')
            .map_or(Ok(entry.clone()), |path| decode::read(Path::new(path)))?;
        for (line, name) in
            decode::list_entries(&text).with_context(|| format!("--only {entry}"))?
        {
            if name.contains("://") || name.contains(char::is_whitespace) {
                bail!(
                    "--only {entry}, line {line}: `{name}` is not a server name such as io.github.someone/weather"
                );
            }
            names.push(name.to_lowercase());
        }
    }
    names.sort();
    names.dedup();
    if names.is_empty() {
        bail!("--only {} names no server", given.join(","));
    }
    Ok(names)
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// A URL or address for the User-Agent, at which operators can reach you
    #[arg(long, env = "MCP_CENSUS_CONTACT", value_name = "TEXT")]
    contact: Option<String>,
    /// Domains and server names never to contact, one a line; they are added to the series' opt-out.txt
    #[arg(long, env = "MCP_CENSUS_OPT_OUT", value_name = "FILE")]
    opt_out: Option<PathBuf>,
    /// Requests a second to one site, evenly spaced [default: 5]
    #[arg(long, env = "MCP_CENSUS_RATE", value_name = "N", value_parser = values::rate)]
    rate: Option<f64>,
    /// The deadline of one request
    #[arg(long, env = "MCP_CENSUS_TIMEOUT", value_name = "SECONDS", default_value = "15", value_parser = values::seconds)]
    timeout: f64,
    /// Non-public ranges that may be contacted
    #[arg(long, env = "MCP_CENSUS_ALLOW_NET", value_name = "CIDR,...", value_delimiter = ',', value_parser = values::range)]
    allow_net: Vec<ipnet::IpNet>,
    /// Extra trust roots, in PEM or DER
    #[arg(long, env = "MCP_CENSUS_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// An HTTP proxy; names are still resolved and vetted here first
    #[arg(long, env = "MCP_CENSUS_PROXY", value_name = "URL", value_parser = values::web_url, hide_env_values = true)]
    proxy: Option<Url>,
}

impl Network {
    /// What is not given is as it was for `census`, though never faster than the default.
    pub fn keep_to(&mut self, census: &Census) {
        let taken = &census.manifest.settings;
        self.rate.get_or_insert(taken.rate.min(DEFAULT_RATE));
        self.contact = self.contact.take().or(taken.contact.clone());
    }
    pub fn settings(&self) -> Result<net::Settings> {
        let is_set = |name: &&&str| {
            [name.to_string(), name.to_lowercase()]
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()))
        };
        if let Some(ignored) = PROXY_VARIABLES
            .iter()
            .find(is_set)
            .filter(|_| self.proxy.is_none())
        {
            progress::warn(format!("{ignored} is ignored; give --proxy to use a proxy"));
        }
        let settings = net::Settings {
            rate: self.rate.unwrap_or(DEFAULT_RATE),
            timeout: Duration::from_secs_f64(self.timeout),
            contact: self
                .contact
                .as_deref()
                .map(str::trim)
                .filter(|contact| !contact.is_empty())
                .map(str::to_owned),
            allow_net: self.allow_net.clone(),
            extra_roots: self
                .ca_cert
                .as_deref()
                .map(certificates)
                .transpose()?
                .unwrap_or_default(),
            proxy: self.proxy.clone(),
            opt_out: self
                .opt_out
                .as_deref()
                .map(OptOut::read)
                .transpose()?
                .unwrap_or_default(),
            ..net::Settings::default()
        };
        // What cannot be used is refused now, before a folder is begun.
        net::Net::new(settings.clone(), None)?;
        Ok(settings)
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.starts_with(b"\x30\x82") {
        return Ok(vec![bytes.into()]);
    }
    let pem = decode::decode(bytes)?;
    let found = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .with_context(|| format!("{} holds no whole certificate", path.display()))
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Probing")]
pub struct Probe {
    /// Endpoints under way at once; fewer when descriptors are short
    #[arg(long, env = "MCP_CENSUS_CONCURRENCY", value_name = "N", default_value = "192", value_parser = values::count)]
    concurrency: usize,
    /// Probe again the endpoints that ended so, such as timeout,rate_limited
    #[arg(
        long,
        env = "MCP_CENSUS_RETRY",
        value_name = "OUTCOME,...",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    retry: Vec<Outcome>,
    /// Also ask whether a server speaks the stateless 2026 revision
    #[arg(long, env = "MCP_CENSUS_DETECT_DUAL", value_parser = FalseyValueParser::new())]
    detect_dual: bool,
}

impl Probe {
    pub fn probing(self) -> Probing {
        let descriptors = rlimit::increase_nofile_limit(1 << 16).unwrap_or(1024);
        let affordable = (descriptors.saturating_sub(DESCRIPTORS_RESERVED)
            / DESCRIPTORS_AN_ENDPOINT)
            .max(1) as usize;
        if affordable < self.concurrency {
            progress::note(format!(
                "Only {descriptors} files may be open, so {affordable} endpoints are probed at once."
            ));
        }
        Probing {
            concurrency: self.concurrency.min(affordable),
            detect_dual: self.detect_dual,
            retry: Outcome::any_of(&self.retry),
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Outside services (the token comes from GITHUB_TOKEN)")]
pub struct ServiceOptions {
    /// GitHub's API
    #[arg(long, env = "MCP_CENSUS_GITHUB_URL", value_name = "URL", default_value = evidence::GITHUB_URL, value_parser = values::web_url)]
    github_url: Url,
    /// The API of deps.dev
    #[arg(long, env = "MCP_CENSUS_DEPSDEV_URL", value_name = "URL", default_value = evidence::DEPSDEV_URL, value_parser = values::web_url)]
    depsdev_url: Url,
    /// OSV's API
    #[arg(long, env = "MCP_CENSUS_OSV_URL", value_name = "URL", default_value = evidence::OSV_URL, value_parser = values::web_url)]
    osv_url: Url,
    /// OpenSSF Scorecard's API
    #[arg(long, env = "MCP_CENSUS_SCORECARD_URL", value_name = "URL", default_value = evidence::SCORECARD_URL, value_parser = values::web_url)]
    scorecard_url: Url,
    /// The npm registry [default: the one that the listings name]
    #[arg(long, env = "MCP_CENSUS_NPM_URL", value_name = "URL", value_parser = values::web_url)]
    npm_url: Option<Url>,
    /// PyPI [default: the one that the listings name]
    #[arg(long, env = "MCP_CENSUS_PYPI_URL", value_name = "URL", value_parser = values::web_url)]
    pypi_url: Option<Url>,
    /// The list of popular npm packages
    #[arg(long, env = "MCP_CENSUS_POPULAR_NPM", value_name = "URL|FILE", default_value = evidence::POPULAR_NPM)]
    popular_npm: String,
    /// The list of popular PyPI packages
    #[arg(long, env = "MCP_CENSUS_POPULAR_PYPI", value_name = "URL|FILE", default_value = evidence::POPULAR_PYPI)]
    popular_pypi: String,
    /// Also ask whether the domains, accounts and packages that listings rest on are still owned
    #[arg(long, env = "MCP_CENSUS_CHECK_OWNERSHIP", value_parser = FalseyValueParser::new())]
    pub check_ownership: bool,
    /// The list of RDAP servers, for --check-ownership
    #[arg(long, env = "MCP_CENSUS_RDAP_BOOTSTRAP", value_name = "URL|FILE", default_value = evidence::RDAP_BOOTSTRAP)]
    rdap_bootstrap: String,
    /// One pace for all the services, for mirrors [default: each service's own]
    #[arg(long, env = "MCP_CENSUS_SERVICE_RATE", value_name = "N", value_parser = values::rate)]
    service_rate: Option<f64>,
}

impl ServiceOptions {
    pub fn settings(self) -> Result<evidence::Settings> {
        let github_token = std::env::var("GITHUB_TOKEN")
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty());
        if github_token
            .as_ref()
            .is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            bail!("GITHUB_TOKEN holds a space or another character that no token has");
        }
        Ok(evidence::Settings {
            scope: evidence::Scope::Checks,
            read_packages: false,
            reader: crate::collect::packages::reader::own_program()?,
            rdap_bootstrap: self
                .check_ownership
                .then(|| rdap_bootstrap(&self.rdap_bootstrap))
                .transpose()?,
            github: self.github_url,
            github_token,
            depsdev: self.depsdev_url,
            osv: self.osv_url,
            scorecard: self.scorecard_url,
            npm: self.npm_url,
            pypi: self.pypi_url,
            popular_npm: popular_list(Ecosystem::Npm, &self.popular_npm)?,
            popular_pypi: popular_list(Ecosystem::Pypi, &self.popular_pypi)?,
            rate: self.service_rate,
        })
    }
}

fn popular_list(ecosystem: Ecosystem, source: &str) -> Result<ListSource> {
    list_source(source, "package names", |text| {
        Popular::parse(ecosystem, text).is_some()
    })
}

fn rdap_bootstrap(source: &str) -> Result<ListSource> {
    list_source(source, "RDAP servers", |text| {
        Bootstrap::parse(&json::lenient(text)).is_some()
    })
}

fn list_source(source: &str, items: &str, is_valid: impl Fn(&str) -> bool) -> Result<ListSource> {
    if let Ok(url) = values::web_url(source) {
        return Ok(ListSource::At(url));
    }
    let text = decode::read(Path::new(source))?;
    if !is_valid(&text) {
        bail!("{source} is no whole list of {items}");
    }
    Ok(ListSource::Given(text))
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    /// Additions to the rule files: credentials.toml, services.toml, steering.toml, text.toml or capabilities.toml
    #[arg(long, env = "MCP_CENSUS_RULES", value_name = "DIR")]
    pub rules: Option<PathBuf>,
    /// People's verdicts [default: reviews.jsonl beside the census folder]
    #[arg(long, env = "MCP_CENSUS_REVIEWS", value_name = "FILE")]
    pub reviews: Option<PathBuf>,
}

impl Judging {
    pub fn as_given(&self, census: &Path) -> Result<RulesAndVerdicts> {
        if let Some(missing) = self.reviews.as_ref().filter(|path| !path.exists()) {
            progress::warn(format!(
                "{} does not exist, so no verdict is applied",
                missing.display()
            ));
        }
        RulesAndVerdicts::load(census, self.rules.as_deref(), self.reviews.as_deref())
    }

    pub fn or_as_last_used(&self, census: &Census) -> Result<RulesAndVerdicts> {
        RulesAndVerdicts::as_last_used(census, self.rules.as_deref(), self.reviews.as_deref())
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Report")]
pub struct Wording {
    /// Your own wording, introduction and SQL figures; `mcp-census templates` writes a folder to start from
    #[arg(long, env = "MCP_CENSUS_TEMPLATES", value_name = "DIR")]
    pub templates: Option<PathBuf>,
    /// Who is named in the byline, and signs the letters [default: as last time]
    #[arg(long, env = "MCP_CENSUS_AUTHOR", value_name = "NAME")]
    pub author: Option<String>,
    /// Where the folder will be served; report.md then has front matter and absolute links, for a blog
    #[arg(long, env = "MCP_CENSUS_BASE_URL", value_name = "URL", value_parser = values::folder_url)]
    pub base_url: Option<Url>,
}

impl Wording {
    pub fn as_given(&self) -> Result<Templates> {
        self.load(self.templates.as_deref(), None)
    }

    /// With the given templates alone, and the last report's author unless another is given.
    pub fn for_report(&self, census: &Census) -> Result<Templates> {
        self.load(
            self.templates.as_deref(),
            census.manifest.sources.author.as_ref(),
        )
    }

    pub fn or_as_last_used(&self, census: &Census) -> Result<Templates> {
        let last = &census.manifest.sources;
        self.load(
            self.templates.as_deref().or(last.templates.as_deref()),
            last.author.as_ref(),
        )
    }

    fn load(&self, folder: Option<&Path>, last_author: Option<&String>) -> Result<Templates> {
        let mut templates = Templates::load(folder)?;
        templates.author = self.author.as_ref().or(last_author).cloned();
        templates.base_url.clone_from(&self.base_url);
        Ok(templates)
    }
}
