//! One version of an npm or PyPI package, spelled so that equal ones compare equal.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{path_segment, pattern};

pub const LATEST: &str = "latest";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Ecosystem {
    Npm,
    Pypi,
}

impl Ecosystem {
    pub const BOTH: [Self; 2] = [Self::Npm, Self::Pypi];

    /// npm names keep their case: `JSONStream` is not `jsonstream`.
    pub fn normalise(self, name: &str) -> String {
        match self {
            Self::Npm => name.trim().to_owned(),
            Self::Pypi => {
                let without_extras = name.split('[').next().unwrap_or_default().trim();
                pattern!("[-_.]+")
                    .replace_all(&without_extras.to_lowercase(), "-")
                    .into_owned()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Release {
    pub ecosystem: Ecosystem,
    pub name: String,
    /// A version, or a tag such as `latest`.
    pub version: String,
}

/// A release in `raw/`, where an older census has its version as the listing spelled it.
#[derive(Deserialize)]
struct Stored {
    ecosystem: Ecosystem,
    name: String,
    version: String,
}

impl From<Stored> for Release {
    fn from(stored: Stored) -> Self {
        Self::new(stored.ecosystem, &stored.name, &stored.version)
    }
}

impl Release {
    /// PyPI's `2.0.0-beta.7` is `2.0.0b7`.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Self {
        let normalised = match ecosystem {
            Ecosystem::Npm => None,
            Ecosystem::Pypi => version.parse::<pep440_rs::Version>().ok(),
        };
        Self {
            ecosystem,
            name: ecosystem.normalise(name),
            version: normalised.map_or_else(|| version.to_owned(), |it| it.to_string()),
        }
    }

    /// `None` for a name that no package can have. A missing version or a range stands for the latest.
    pub fn as_listed(ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Option<Self> {
        let version = version.unwrap_or(LATEST).trim();
        let version = version
            .strip_prefix('v')
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            .unwrap_or(version);
        let is_exact =
            pattern!(r"^[0-9][0-9A-Za-z.+!_-]*$").is_match(version) && !version.ends_with(".x");
        let is_tag =
            ecosystem == Ecosystem::Npm && pattern!(r"^[A-Za-z][0-9A-Za-z._-]*$").is_match(version);
        let release = Self::new(
            ecosystem,
            name,
            if is_exact || is_tag { version } else { LATEST },
        );
        let is_name = pattern!(r"^(@[A-Za-z0-9_.~-]+/)?[A-Za-z0-9_~-][A-Za-z0-9_.~-]*$")
            .is_match(&release.name);
        (is_name && release.name.len() <= 214 && release.version.len() <= 256).then_some(release)
    }

    pub fn is_tag(&self) -> bool {
        !self
            .version
            .starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn at(&self, version: &str) -> Self {
        Self::new(self.ecosystem, &self.name, version)
    }

    /// A public page about it.
    pub fn page(&self) -> String {
        let version = if self.is_tag() {
            String::new()
        } else {
            format!("/{}", path_segment(&self.version))
        };
        format!(
            "https://deps.dev/{}/{}{version}",
            self.ecosystem,
            path_segment(&self.name)
        )
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_spellings_are_brought_to_one() {
        let spelled = |ecosystem, name, version| {
            Release::as_listed(ecosystem, name, version).map(|it| it.to_string())
        };
        assert_eq!(
            spelled(Ecosystem::Pypi, "My_Server.py[cli]", Some("v1.0")).unwrap(),
            "my-server-py 1.0"
        );
        assert_eq!(
            spelled(Ecosystem::Npm, "@Scope/Name", Some("next")).unwrap(),
            "@Scope/Name next"
        );
        assert_eq!(
            spelled(Ecosystem::Npm, "a", Some("^1.2")).unwrap(),
            "a latest"
        );
        assert_eq!(
            spelled(Ecosystem::Npm, "a", Some("..")).unwrap(),
            "a latest"
        );
        assert_eq!(spelled(Ecosystem::Npm, "../-/whoami", None), None);
        assert_eq!(spelled(Ecosystem::Npm, "..", None), None);
    }
}
