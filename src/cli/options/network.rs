//! The options for reaching the network.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use crate::cli::values;
use crate::net::{self, OptOut};
use crate::process::progress;
use crate::store::Census;
use crate::text::decode;

const DEFAULT_RATE: f64 = 5.0;

const PROXY_VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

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
    /// The time limit for one request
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
    /// Takes the rate and the contact from `census` unless they are given. An inherited rate never exceeds the default.
    pub fn inherit_from(&mut self, census: &Census) {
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
        // Unusable settings are refused now, before a census folder is created.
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
