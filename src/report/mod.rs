//! From `tables/` to `report/`: the figures by SQL, and from them an article and its appendix in each language.

mod article;
pub mod blog;
pub mod chart;
pub mod drawing;
mod environment;
pub mod figures;
pub mod html;
mod numbers;
mod reads;
mod sources;
pub mod summary;
mod templates;
#[cfg(test)]
mod tests;
pub mod wording;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

pub use self::article::Document;
use self::blog::FrontMatter;
pub use self::figures::Figures;
pub use self::templates::Templates;
use crate::model::disclosure::NamingPolicy;
use crate::model::edition::Edition;
use crate::process::progress;
use crate::series::Series;
use crate::store::{LockedCensus, embedded, files};
use crate::tables::Folder;

pub const FIGURES_FILE: &str = "figures.json";

/// What a publication's report says about the publication. Templates see this as `publication`.
#[derive(serde::Serialize)]
pub struct PublicationDetails {
    pub author: Option<String>,
    pub draft: bool,
    #[serde(flatten)]
    pub policy: NamingPolicy,
    /// Oldest first.
    pub editions: Vec<Edition>,
}

/// Rebuilds `report/` from the tables as they are.
pub fn rebuild(locked: &mut LockedCensus, templates: &Templates) -> Result<Figures> {
    Series::around(&locked.census).make_private();
    progress::step(format!(
        "{}: writing the report",
        locked.census.manifest.name
    ));
    let tables = Folder(locked.census.tables());
    let figures = figures::run(&tables, &templates.queries())?;
    let shown = figures::redacted(&figures, &tables.identifiers()?);
    files::replace_folder(&locked.census.report(), |draft| {
        write_figures(draft, &figures, templates)?;
        write_pages(draft, &shown, templates, None).map(drop)
    })?;
    locked.update(|manifest| {
        manifest.sources.templates.clone_from(&templates.folder);
        manifest.sources.author.clone_from(&templates.author);
    })?;
    Ok(figures)
}

/// The figures, and the SQL behind them.
pub fn write_figures(folder: &Path, figures: &Figures, templates: &Templates) -> Result<()> {
    files::write(
        &folder.join(FIGURES_FILE),
        crate::text::escape::json(&serde_json::to_string_pretty(figures)?) + "\n",
    )?;
    // The views are copied too, for someone who has the program but not its repository.
    files::write(
        &folder.join("views.sql"),
        embedded::text(&embedded::QUERIES, "views.sql"),
    )?;
    for (name, sql) in templates.queries() {
        files::write(&folder.join(format!("queries/{name}.sql")), sql)?;
    }
    Ok(())
}

/// The article, its appendix and their charts, in each language. Returns the Markdown of the two, by language.
pub fn write_pages(
    folder: &Path,
    figures: &Figures,
    templates: &Templates,
    publication: Option<&PublicationDetails>,
) -> Result<BTreeMap<String, [String; 2]>> {
    let mut texts = BTreeMap::new();
    let mut charts = BTreeMap::new();
    for language in templates.languages() {
        let home = folder.join(language);
        let texts: &mut [String; 2] = texts.entry(language.to_owned()).or_default();
        for (document, text) in Document::BOTH.into_iter().zip(texts) {
            let rendered = article::render(templates, language, document, figures, publication)?;
            files::write(
                &home.join(document.html_file()),
                html::page(templates, language, document, &rendered)?,
            )?;
            for chart in rendered.charts {
                charts
                    .entry(home.join("charts").join(&chart.name))
                    .or_insert(chart);
            }
            text.clone_from(&rendered.markdown);
            let mut markdown = rendered.markdown;
            if let Some(base_url) = &templates.base_url {
                let front = FrontMatter {
                    language,
                    date: &date_of(figures, publication),
                    author: templates.author_of(publication),
                };
                markdown = blog::post(&markdown, base_url, &front);
            }
            files::write(&home.join(document.markdown_file()), markdown)?;
        }
    }
    charts
        .into_par_iter()
        .try_for_each(|(path, chart)| write_chart(&path, &chart))?;
    Ok(texts)
}

fn write_chart(path: &Path, chart: &chart::Chart) -> Result<()> {
    files::write(&path.with_extension("png"), chart.png()?)?;
    files::write(&path.with_extension("csv"), chart.csv()?)?;
    files::write(&path.with_extension("svg"), chart.svg())
}

/// The date of the first edition, or else that of the census.
fn date_of(figures: &Figures, publication: Option<&PublicationDetails>) -> String {
    let first_edition = publication.and_then(|it| it.editions.first());
    let census_day = || {
        Some(
            figures
                .get("about")?
                .objects()
                .next()?
                .get("day")?
                .as_str()?
                .to_owned(),
        )
    };
    first_edition
        .map(|it| it.date.to_string())
        .or_else(census_day)
        .unwrap_or_default()
}
