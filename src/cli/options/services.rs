//! The options for the outside services.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::FalseyValueParser;
use url::Url;

use crate::cli::values;
use crate::collect::evidence::{self, ListSource};
use crate::model::release::Ecosystem;
use crate::parse::evidence::popular::Popular;
use crate::parse::evidence::services::rdap::Bootstrap;
use crate::text::{decode, json};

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
    /// Requests a second to each service, for mirrors [default: each service's own]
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
            reader: crate::collect::packages::reader::in_a_child()?,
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
