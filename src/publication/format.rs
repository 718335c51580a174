//! The format of a publication: `publication.json`, and the articles as data. `site` reads nothing else of its pages.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::unversioned;
use crate::model::change::Headline;
use crate::model::disclosure::NamingPolicy;
use crate::model::edition::Edition;
use crate::report::{Document, PublicationDetails, html};
use crate::series::options::{Options, RequiredNotice};
use crate::store::manifest::{self, RunId};
use crate::store::{Manifest, files, versioned};
use crate::text::{escape, json};

pub const FORMAT_VERSION: u64 = 1;
pub const FILE: &str = "publication.json";
pub const ARTICLES_FILE: &str = "report/articles.json";
pub const SERVERS_FILE: &str = "servers.jsonl";
pub const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Clone, Serialize, Deserialize)]
pub struct Publication {
    /// 0 for a publication from before the format had a version.
    pub format_version: u64,
    pub census: PublishedCensus,
    /// Whether `publish --preview` wrote it. A preview is not an edition, and may name servers too early.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
    pub author: Option<String>,
    /// An SPDX id, for the measurements and the report.
    #[serde(default)]
    pub license: Option<String>,
    #[serde(flatten)]
    pub policy: NamingPolicy,
    /// Where the folder is served, if its Markdown was written for a blog.
    pub base_url: Option<String>,
    /// Oldest first.
    pub editions: Vec<Edition>,
    /// Null where the census cannot give one.
    pub headlines: BTreeMap<Headline, Option<i64>>,
    /// A hash of the publication's content, without its dates and editions.
    pub content: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PublishedCensus {
    pub name: String,
    pub begun: DateTime<Utc>,
    /// Null for a dump.
    pub registry: Option<String>,
    pub complete: bool,
    pub partial: bool,
    pub invented: bool,
}

impl PublishedCensus {
    pub fn of(manifest: &Manifest) -> Self {
        let RunId {
            registry,
            name,
            begun,
        } = manifest.id();
        Self {
            name,
            begun,
            registry,
            complete: manifest.complete,
            partial: manifest.partial,
            invented: manifest.invented,
        }
    }

    pub fn id(&self) -> RunId {
        RunId {
            registry: self.registry.clone(),
            name: self.name.clone(),
            begun: self.begun,
        }
    }
}

/// The article in each language.
pub type Articles = BTreeMap<String, Article>;

#[derive(Serialize, Deserialize)]
pub struct Article {
    pub article: Page,
    /// `None` in publications of the first release, which had no appendix.
    pub appendix: Option<Page>,
}

#[derive(Serialize, Deserialize)]
pub struct Page {
    pub title: String,
    pub summary: String,
    /// The page's text. Its links are relative to `report/LANG/`.
    pub markdown: String,
}

impl Article {
    pub fn page(&self, document: Document) -> Option<&Page> {
        match document {
            Document::Article => Some(&self.article),
            Document::Appendix => self.appendix.as_ref(),
        }
    }
}

impl Page {
    pub fn of(markdown: String) -> Self {
        Self {
            title: html::title_of(&markdown),
            summary: html::summary_of(&markdown),
            markdown,
        }
    }
}

impl Publication {
    /// `None` when `folder` holds no publication.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        let has_a_description = path.exists() || folder.join(manifest::FILE).exists();
        if !has_a_description || !folder.join(CHECKSUMS).exists() || folder.join("raw").exists() {
            return Ok(None);
        }
        let record: Option<Value> = path
            .exists()
            .then(|| versioned::read(&path, FORMAT_VERSION))
            .transpose()?;
        let publication = match record {
            Some(record) if record["format_version"].is_u64() => {
                serde_json::from_value(record).map_err(Into::into)
            }
            record => unversioned::publication(folder, record),
        };
        publication
            .map(Some)
            .with_context(|| format!("cannot read the publication {}", folder.display()))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(FILE), self)
    }

    /// Reads the articles. `folder` is where this publication was read from.
    pub fn articles(&self, folder: &Path) -> Result<Articles> {
        if self.format_version == 0 {
            return unversioned::articles(folder, self.base_url.as_deref());
        }
        versioned::read(&folder.join(ARTICLES_FILE), FORMAT_VERSION)
    }

    /// The options that can be recovered from the publication.
    /// If it required no notice, `notice` stays unset, since that may only mean that nobody chose one.
    pub fn options(&self) -> Options {
        Options {
            notice: self
                .policy
                .require_notice
                .map(|days| RequiredNotice { days: Some(days) }),
            author: self.author.clone(),
            license: self.license.clone(),
            base_url: self.base_url.clone(),
            ..Options::default()
        }
    }

    pub fn imprint(&self) -> PublicationDetails {
        PublicationDetails {
            author: self.author.clone(),
            draft: self.draft,
            policy: self.policy,
            editions: self.editions.clone(),
        }
    }
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write(
        path,
        escape::json(&serde_json::to_string_pretty(value)?) + "\n",
    )
}

/// `figures` is the content of `figures.json`.
pub fn headlines_of(figures: &Value) -> BTreeMap<Headline, Option<i64>> {
    let first = |figure: &str, column: &str| figures[figure][0][column].as_i64();
    let verified = json::each(&figures["marks"])
        .filter_map(|row| row["verified"].as_i64())
        .sum();
    let is_verified_known =
        first("about", "verified_known").or(first("about", "evidence_asked")) == Some(1);
    BTreeMap::from([
        (Headline::Servers, first("listings", "listed")),
        (Headline::Answered, first("authentication", "answered")),
        (Headline::Open, first("authentication", "open")),
        (Headline::Oauth, first("authentication", "oauth")),
        (Headline::Other, first("authentication", "other")),
        (
            Headline::CredentialEndpoints,
            first("credentials", "endpoints"),
        ),
        (Headline::Verified, is_verified_known.then_some(verified)),
    ])
}
