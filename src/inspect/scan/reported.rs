//! What a line of `scan` is about: a kind of finding, or a capability. A capability describes a tool and is no fault.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::EnumMessage;

use crate::model::kind::{Kind, ScanKind};

const CAPABILITY: &str = "capability";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub enum Reported {
    Finding(Kind),
    Capability,
}

impl Reported {
    pub fn all() -> impl Iterator<Item = Self> {
        let findings = Kind::those(|it| it.remedy.is_some()).map(Self::Finding);
        findings.chain([Self::Capability])
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Finding(kind) => kind.get_documentation().unwrap_or_default(),
            Self::Capability => {
                "A tool says that it can do something, such as send messages or run code."
            }
        }
    }

    pub fn remedy(self) -> Option<&'static str> {
        match self {
            Self::Finding(kind) => kind.definition().remedy,
            Self::Capability => None,
        }
    }
}

impl From<Reported> for &'static str {
    fn from(reported: Reported) -> Self {
        match reported {
            Reported::Finding(kind) => ScanKind(kind).into(),
            Reported::Capability => CAPABILITY,
        }
    }
}

impl FromStr for Reported {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == CAPABILITY {
            Ok(Self::Capability)
        } else {
            name.parse().map(|ScanKind(kind)| Self::Finding(kind))
        }
    }
}

impl TryFrom<String> for Reported {
    type Error = strum::ParseError;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str((*self).into())
    }
}
