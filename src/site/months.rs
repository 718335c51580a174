//! What the site reads of each publication, apart from its servers.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;
use serde::Serialize;
use serde_json::Value;

use super::writer::LANGUAGES;
use crate::model::change::Headline;
use crate::model::edition::Edition;
use crate::publication::editions::Publication;
use crate::publication::{CHECKSUMS, SERVERS_FILE};
use crate::report::{Document, FIGURES_FILE};
use crate::store::Manifest;
use crate::text::{file_name, json, pattern};

#[derive(Serialize)]
pub struct Month {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub manifest: Manifest,
    /// Its name under `months/` and `data/`.
    pub folder: String,
    pub day: String,
    /// The key of the words that say why its figures do not describe the registry.
    pub caveat: Option<&'static str>,
    pub author: Option<String>,
    pub editions: Vec<Edition>,
    pub updated: Option<NaiveDate>,
    pub headlines: Vec<(Headline, Option<i64>)>,
    /// By language.
    pub titles: BTreeMap<&'static str, String>,
    pub summaries: BTreeMap<&'static str, String>,
}

/// Newest first.
pub fn read(publications: &[PathBuf]) -> Result<Vec<Month>> {
    let mut months = Vec::new();
    let mut taken = HashSet::new();
    for path in publications {
        if path.join("raw").exists()
            || [CHECKSUMS, SERVERS_FILE]
                .iter()
                .any(|file| !path.join(file).is_file())
        {
            bail!(
                "{} is no publication; `mcp-census publish` makes one of a census",
                path.display()
            );
        }
        let month = Month::read(path, &mut taken)
            .with_context(|| format!("cannot read the publication {}", path.display()))?;
        if let Some(other) = months
            .iter()
            .find(|other: &&Month| other.manifest.name == month.manifest.name)
        {
            bail!(
                "{} and {} are both of the census {}; give its latest edition alone",
                other.path.display(),
                path.display(),
                month.manifest.name
            );
        }
        months.push(month);
    }
    if months.iter().any(|month| month.manifest.invented)
        && !months.iter().all(|month| month.manifest.invented)
    {
        bail!(
            "some of the publications are of the demo, and would pass for real beside the others"
        );
    }
    months.sort_by_key(|month| std::cmp::Reverse(month.manifest.date));
    Ok(months)
}

/// The month of the front page: the latest that describes the whole registry, if any does.
pub fn latest(months: &[Month]) -> Result<&Month> {
    let whole = months.iter().find(|month| month.is_whole());
    whole
        .or(months.first())
        .context("a site needs a publication")
}

impl Month {
    fn read(path: &Path, taken: &mut HashSet<String>) -> Result<Self> {
        let manifest = Manifest::read(path)?;
        let publication = Publication::read(path, &manifest)?;
        let figures =
            serde_json::from_slice(&std::fs::read(path.join("report").join(FIGURES_FILE))?)?;
        let caveats = [
            ("invented", manifest.invented),
            ("incomplete", !manifest.complete),
            ("partial", manifest.partial),
        ];
        let mut month = Self {
            path: path.to_owned(),
            folder: file_name::unique(&manifest.name.replace('/', "_"), taken),
            day: manifest.day(),
            caveat: caveats
                .into_iter()
                .find(|(_, applies)| *applies)
                .map(|(caveat, _)| caveat),
            author: publication.author,
            updated: publication
                .editions
                .iter()
                .map(|edition| edition.date)
                .max(),
            editions: publication.editions,
            headlines: headlines_of(&figures),
            titles: BTreeMap::new(),
            summaries: BTreeMap::new(),
            manifest,
        };
        for language in LANGUAGES {
            let body = month
                .body(language, Document::Article)?
                .with_context(|| format!("it has no article in {language}"))?;
            let title = text_in(&body, pattern!(r"(?s)<h1[^>]*>(.*?)</h1>"));
            month
                .titles
                .insert(language, title.unwrap_or(month.manifest.name.clone()));
            month.summaries.insert(
                language,
                text_in(&body, pattern!(r"(?s)<p>(.*?)</p>")).unwrap_or_default(),
            );
        }
        Ok(month)
    }

    pub fn is_whole(&self) -> bool {
        self.manifest.complete && !self.manifest.partial
    }

    pub fn count(&self, wanted: Headline) -> Option<i64> {
        self.headlines
            .iter()
            .find(|(headline, _)| *headline == wanted)?
            .1
    }

    /// The content of a page as it was published. `None` for an appendix from before there was one.
    pub fn body(&self, language: &str, document: Document) -> Result<Option<String>> {
        let path = self
            .path
            .join("report")
            .join(language)
            .join(document.html_file());
        if !path.exists() {
            return Ok(None);
        }
        let page = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let within = [
            pattern!(r"(?s)<main[^>]*>(.*)</main>"),
            pattern!(r"(?s)<body[^>]*>(.*)</body>"),
        ];
        let content = within
            .iter()
            .find_map(|element| Some(element.captures(&page)?[1].to_owned()));
        Ok(Some(content.unwrap_or(page)))
    }
}

/// The text of the first `element` of HTML that we wrote.
pub fn text_in(html: &str, element: &regex::Regex) -> Option<String> {
    let mut text = pattern!("<[^>]*>")
        .replace_all(&element.captures(html)?[1], "")
        .into_owned();
    for (entity, character) in [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&amp;", "&"),
    ] {
        text = text.replace(entity, character);
    }
    Some(text)
}

fn headlines_of(figures: &Value) -> Vec<(Headline, Option<i64>)> {
    let first = |figure: &str, column: &str| figures[figure][0][column].as_i64();
    let verified = json::each(&figures["marks"])
        .filter_map(|row| row["verified"].as_i64())
        .sum();
    let is_verified_known =
        first("about", "verified_known").or(first("about", "evidence_asked")) == Some(1);
    vec![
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
    ]
}
