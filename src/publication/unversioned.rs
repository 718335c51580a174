//! Reads a publication from before the format had a version, as if it were of format 1.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::format::{self, Article, Articles, Page, Publication, PublishedCensus};
use crate::model::disclosure::NamingPolicy;
use crate::model::edition::Edition;
use crate::report::{Document, FIGURES_FILE, blog};
use crate::store::{Manifest, files};

/// The `publication.json` of those releases.
#[derive(Deserialize)]
struct StoredPublication {
    author: Option<String>,
    #[serde(flatten)]
    policy: NamingPolicy,
    editions: Vec<Edition>,
}

/// The first release wrote no `publication.json`, so `record` is `None`. That counts as edition 1, of the census date.
pub fn publication(folder: &Path, record: Option<Value>) -> Result<Publication> {
    let manifest = Manifest::read(folder)?;
    let date = manifest.date.date_naive();
    let first = Edition {
        number: 1,
        date,
        changed: Vec::new(),
        correction: None,
        correction_ko: None,
    };
    let record = record.map(serde_json::from_value).transpose()?;
    let record = record.unwrap_or(StoredPublication {
        author: None,
        policy: NamingPolicy::on(date),
        editions: vec![first],
    });
    // Damaged report files are no error here: a new edition replaces them, and `site` notices them by their checksums.
    let text_of =
        |file: &str| std::fs::read_to_string(folder.join("report").join(file)).unwrap_or_default();
    Ok(Publication {
        format_version: 0,
        draft: false,
        census: PublishedCensus::of(&manifest),
        author: record.author,
        license: None,
        policy: record.policy,
        base_url: blog::base_url_of(&text_of("en/report.md")),
        editions: record.editions,
        headlines: format::headlines_of(
            &serde_json::from_str(&text_of(FIGURES_FILE)).unwrap_or_default(),
        ),
        content: None,
    })
}

pub fn articles(folder: &Path, base_url: Option<&str>) -> Result<Articles> {
    let report = folder.join("report");
    let mut articles = Articles::new();
    for file in files::under(&report)? {
        let Some(language) = file.strip_suffix("/report.md") else {
            continue;
        };
        let page = |document: Document| -> Result<Page> {
            let path = report.join(language).join(document.markdown_file());
            let markdown = std::fs::read_to_string(&path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            Ok(Page::of(blog::markdown_of(&markdown, base_url, language)))
        };
        let has_appendix = report
            .join(language)
            .join(Document::Appendix.markdown_file())
            .exists();
        let appendix = has_appendix.then(|| page(Document::Appendix)).transpose()?;
        articles.insert(
            language.to_owned(),
            Article {
                article: page(Document::Article)?,
                appendix,
            },
        );
    }
    Ok(articles)
}
