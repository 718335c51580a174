//! What an entry stands for, spelled so that it can be compared with a listing.

use std::collections::BTreeMap;

use url::Url;

use crate::model::image::Image;
use crate::model::release::{Ecosystem, Release};
use crate::text::{pattern, secrets};

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Url(Address),
    Package(Package),
    /// A line of a list: a server's name in the registry, or a package of any of these kinds.
    Name(String, Vec<Package>),
    /// A script or a program on the user's own machine.
    Local,
}

/// An endpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// As [`url_key`] spells it.
    pub key: String,
    pub host: String,
    /// The query's parameters, without those for a credential.
    pub query: BTreeMap<String, String>,
}

impl Address {
    /// `${NAME:-default}` stands for its default.
    pub fn of(url: &str) -> Option<Self> {
        let url = super::shell::with_defaults(url);
        let parsed = Url::parse(&url).ok()?;
        let query = parsed.query_pairs().into_owned();
        Some(Self {
            key: url_key(&url)?,
            host: parsed.host_str()?.trim_end_matches('.').to_owned(),
            query: query
                .filter(|(name, _)| !secrets::is_secret_name(name))
                .collect(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    /// `None` for a container image.
    pub ecosystem: Option<Ecosystem>,
    pub name: String,
    /// `None` unless the package is pinned to one version.
    pub version: Option<String>,
    /// Whether it asks for whatever its registry calls the latest, and not for a range or another tag.
    pub is_latest: bool,
}

/// The URL without its credentials, query, fragment and final slash.
pub fn url_key(url: &str) -> Option<String> {
    let url = Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let port = url
        .port()
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    let host = url.host_str()?.trim_end_matches('.');
    Some(format!(
        "{}://{host}{port}{}",
        url.scheme(),
        url.path().trim_end_matches('/')
    ))
}

impl Target {
    /// The target's package, if that is `listed` at some version.
    pub fn package_like(&self, listed: &Package) -> Option<&Package> {
        let packages = match self {
            Self::Package(package) => std::slice::from_ref(package),
            Self::Name(_, packages) => packages,
            Self::Url(_) | Self::Local => &[],
        };
        packages.iter().find(|package| package.is_same_as(listed))
    }

    /// `None` for what is no name, URL or package.
    pub fn of_line(line: &str) -> Option<Self> {
        if line.contains("://") {
            return Address::of(line).map(Self::Url);
        }
        let package = match line.split_once(':') {
            Some(("npm", spec)) => Package::of_npm(spec),
            Some(("pypi", spec)) => Package::of_pypi(spec),
            Some(("oci" | "docker", reference)) => Package::of_image(reference),
            _ => {
                let readings = [
                    Package::of_npm(line),
                    Package::of_pypi(line),
                    Package::of_image(line).filter(|_| line.contains('/')),
                ];
                let packages: Vec<_> = readings.into_iter().flatten().collect();
                let is_a_name = pattern!(r"^[\w.-]+/[\w.-]+$").is_match(line);
                return (is_a_name || !packages.is_empty())
                    .then(|| Self::Name(line.to_lowercase(), packages));
            }
        };
        package.map(Self::Package)
    }
}

fn is_latest(version: Option<&str>) -> bool {
    matches!(version, None | Some("latest"))
}

impl Package {
    /// `name`, `@scope/name@1.2.3` or `name@latest`. An alias, a path or a git URL is no package of the registry.
    pub fn of_npm(spec: &str) -> Option<Self> {
        let parts = pattern!(r"^(@?[^@:\s]+)(?:@([^:/]*))?$").captures(spec)?;
        let version = parts
            .get(2)
            .map(|version| version.as_str().trim_start_matches('='));
        // `name@1` is a range.
        let exact = version.filter(|it| semver::Version::parse(it.trim_start_matches('v')).is_ok());
        let package = Self::of_release(Ecosystem::Npm, &parts[1], exact)?;
        Some(Self {
            is_latest: is_latest(version),
            ..package
        })
    }

    /// `name`, `name[extra]==1.2`, `name@1.2` or `name>=1`.
    pub fn of_pypi(spec: &str) -> Option<Self> {
        let parts = pattern!(
            r"^([A-Za-z0-9][\w.-]*)(?:\[[\w,. -]*\])?\s*(?:(===?|@|[<>~!]=?)\s*([^:/]+))?$"
        )
        .captures(spec)?;
        let is_exact = parts
            .get(2)
            .is_some_and(|operator| ["==", "===", "@"].contains(&operator.as_str()));
        let is_a_file = pattern!(r"\.(py|whl|zip|tar\.gz)$").is_match(&parts[1]);
        let version = parts.get(3).filter(|_| is_exact).map(|it| it.as_str());
        let package =
            Self::of_release(Ecosystem::Pypi, &parts[1], version).filter(|_| !is_a_file)?;
        Some(Self {
            is_latest: is_latest(parts.get(3).map(|it| it.as_str())),
            ..package
        })
    }

    /// The installed package that a path leads into.
    pub fn of_path(path: &str) -> Option<Self> {
        let path = path.replace('\\', "/");
        let parts = pattern!(r"^(?:.*/)?(node_modules|site-packages|uv/tools|pipx/venvs)/(?:\.bin/)?((?:@[^/]+/)?[^/]+)").captures(&path)?;
        let ecosystem = if &parts[1] == "node_modules" {
            Ecosystem::Npm
        } else {
            Ecosystem::Pypi
        };
        let name = pattern!(r"\.(cmd|py)$").replace(&parts[2], "");
        Some(Self {
            is_latest: false,
            ..Self::of_release(ecosystem, &name, None)?
        })
    }

    pub fn of_image(reference: &str) -> Option<Self> {
        // VS Code puts a listing's base URL before the image.
        let reference = reference.strip_prefix("https://").unwrap_or(reference);
        let image = pattern!(r"^[A-Za-z0-9][\w./:@-]*$")
            .is_match(reference)
            .then(|| Image::parse(reference))?;
        let version = image
            .version
            .filter(|tag| image.has_digest || tag.contains(|it: char| it.is_ascii_digit()));
        Some(Self {
            ecosystem: None,
            name: image.name,
            is_latest: false,
            version,
        })
    }

    /// The package of a listing.
    pub fn of_listed(registry_type: &str, identifier: &str, version: Option<&str>) -> Option<Self> {
        match registry_type.to_lowercase().as_str() {
            "oci" | "docker" => {
                let image = Self::of_image(identifier)?;
                Some(Self {
                    version: image.version.or(version.map(str::to_owned)),
                    ..image
                })
            }
            other => Self::of_release(other.parse().ok()?, identifier, version),
        }
    }

    fn of_release(ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Option<Self> {
        let release = Release::as_listed(ecosystem, name, version)?;
        Some(Self {
            ecosystem: Some(ecosystem),
            version: (!release.is_tag()).then_some(release.version),
            name: release.name,
            is_latest: is_latest(version),
        })
    }

    /// Whether the two are the same package, at any versions.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.ecosystem, &self.name) == (other.ecosystem, &other.name)
    }
}
