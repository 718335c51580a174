//! What the site reads of each publication, apart from its servers.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveTime, TimeDelta, Utc};
use serde::Serialize;

use crate::model::change::Headline;
use crate::model::edition::Edition;
use crate::model::registry::OFFICIAL_URL;
use crate::publication::format::{Articles, Page, Publication, PublishedCensus};
use crate::report::Document;
use crate::report::wording::DateFormat;
use crate::text::file_name;

#[derive(Serialize)]
pub struct Month {
    /// Whether `publish --preview` wrote it.
    pub is_a_draft: bool,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    census: PublishedCensus,
    #[serde(skip)]
    articles: Articles,
    /// The month's name under `months/` and `data/`.
    pub folder: String,
    pub day: String,
    /// Whether another census was taken in the same month. Each is then named by its day.
    shares_its_month: bool,
    pub license: Option<String>,
    /// The keys in `words.toml` of the reasons why its figures do not describe the registry, the gravest first.
    pub caveats: Vec<&'static str>,
    pub author: Option<String>,
    pub editions: Vec<Edition>,
    /// The time for the feed. An edition has only a date, so each later edition adds a second.
    /// Feed readers then notice a correction on the same day.
    pub updated: Option<DateTime<Utc>>,
    pub headlines: Vec<(Headline, Option<i64>)>,
    /// The article's title in each language.
    pub titles: BTreeMap<&'static str, String>,
    pub summaries: BTreeMap<&'static str, String>,
}

/// Reads the publications, and returns them newest first.
pub fn read(publications: &[PathBuf]) -> Result<Vec<Month>> {
    let mut months = Vec::new();
    let mut taken = HashSet::new();
    for path in publications {
        let publication = Publication::read(path)?.with_context(|| {
            format!(
                "{} is no publication; `mcp-census publish` makes one of a census",
                path.display()
            )
        })?;
        let month = Month::of(publication, path, &mut taken)
            .with_context(|| format!("cannot read the publication {}", path.display()))?;
        if let Some(other) = months
            .iter()
            .find(|other: &&Month| other.census.name == month.census.name)
        {
            bail!(
                "{} and {} are both of the census {}; give its latest edition alone",
                other.path.display(),
                path.display(),
                month.census.name
            );
        }
        months.push(month);
    }
    if months.iter().any(|month| month.census.invented)
        && !months.iter().all(|month| month.census.invented)
    {
        bail!(
            "some of the publications are of the demo, and would pass for real beside the others"
        );
    }
    months.sort_by_key(|month| std::cmp::Reverse(month.census.begun));
    let calendar_month = |month: &Month| month.census.begun.format("%Y-%m").to_string();
    let all: Vec<_> = months.iter().map(calendar_month).collect();
    for month in &mut months {
        month.shares_its_month = all
            .iter()
            .filter(|it| **it == calendar_month(month))
            .count()
            > 1;
    }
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
    fn of(publication: Publication, path: &Path, taken: &mut HashSet<String>) -> Result<Self> {
        let articles = publication.articles(path)?;
        let mut titles = BTreeMap::new();
        let mut summaries = BTreeMap::new();
        let census = publication.census;
        for language in LANGUAGES {
            let page = &articles
                .get(language)
                .with_context(|| format!("it has no article in {language}"))?
                .article;
            let title = if page.title.is_empty() {
                &census.name
            } else {
                &page.title
            };
            titles.insert(language, title.clone());
            summaries.insert(language, page.summary.clone());
        }
        let last_day = publication
            .editions
            .iter()
            .map(|edition| edition.date)
            .max();
        let later_editions = TimeDelta::seconds(publication.editions.len() as i64 - 1);
        let is_official = census
            .registry
            .as_ref()
            .is_some_and(|url| url.starts_with(OFFICIAL_URL));
        let caveats = [
            ("invented", census.invented),
            ("incomplete", !census.complete),
            ("partial", census.partial),
            ("other_registry", !census.invented && !is_official),
        ];
        Ok(Self {
            is_a_draft: publication.draft,
            path: path.to_owned(),
            folder: file_name::unique(&census.name.replace('/', "_"), taken),
            day: census.begun.date_naive().to_string(),
            caveats: caveats
                .into_iter()
                .filter_map(|(caveat, applies)| applies.then_some(caveat))
                .collect(),
            shares_its_month: false,
            license: publication.license,
            author: publication.author,
            updated: last_day.map(|day| day.and_time(NaiveTime::MIN).and_utc() + later_editions),
            editions: publication.editions,
            headlines: Vec::from_iter(publication.headlines),
            titles,
            summaries,
            census,
            articles,
        })
    }

    /// The month's name on every page, in the language of `words`.
    pub fn name(&self, words: &toml::Table) -> String {
        let format = DateFormat::new(
            words,
            if self.shares_its_month {
                "date"
            } else {
                "month"
            },
        );
        format.of(&self.day).unwrap_or_default()
    }

    pub fn is_complete(&self) -> bool {
        self.census.complete
    }

    pub fn is_whole(&self) -> bool {
        self.census.complete && !self.census.partial
    }

    pub fn count(&self, wanted: Headline) -> Option<i64> {
        self.headlines
            .iter()
            .find(|(headline, _)| *headline == wanted)?
            .1
    }

    /// `None` for the appendix of a publication from before appendices existed.
    pub fn page(&self, language: &str, document: Document) -> Option<&Page> {
        self.articles.get(language)?.page(document)
    }
}

pub const LANGUAGES: [&str; 2] = ["en", "ko"];
