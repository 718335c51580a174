//! From `tables/` to `report/`: the figures by SQL, and from them an article with charts in each language.

mod article;
mod chart;
pub mod figures;
mod html;
mod numbers;
mod png;
mod reads;
pub mod summary;
mod templates;

use std::path::Path;

use anyhow::Result;

pub use self::article::block_syntax;
pub use self::figures::Figures;
pub use self::templates::Templates;
use super::publish::editions::Publication;
use crate::store::{Locked, embedded, files};
use crate::tables::Folder;

pub const FIGURES_FILE: &str = "figures.json";

/// Rebuilds `report/` from the tables as they are.
pub fn rebuild(locked: &mut Locked, templates: &Templates) -> Result<Figures> {
    let figures = figures::run(&Folder(locked.census.tables()), &templates.queries())?;
    files::replace_folder(&locked.census.report(), |draft| {
        write(draft, &figures, templates, None)
    })?;
    locked.update(|manifest| manifest.sources.templates.clone_from(&templates.folder))?;
    Ok(figures)
}

pub fn write(
    folder: &Path,
    figures: &Figures,
    templates: &Templates,
    publication: Option<&Publication>,
) -> Result<()> {
    files::write(
        &folder.join(FIGURES_FILE),
        crate::text::escape::json(&serde_json::to_string_pretty(figures)?) + "\n",
    )?;
    // So that someone with only the binary has the views too.
    files::write(
        &folder.join("views.sql"),
        embedded::text(&embedded::QUERIES, "views.sql"),
    )?;
    for (name, sql) in templates.queries() {
        files::write(&folder.join(format!("queries/{name}.sql")), sql)?;
    }
    for language in templates.languages() {
        let article = article::render(templates, language, figures, publication)?;
        let home = folder.join(language);
        files::write(&home.join("report.md"), &article.markdown)?;
        files::write(
            &home.join("index.html"),
            html::page(templates, language, &article)?,
        )?;
        for chart in &article.charts {
            let path = home.join("charts").join(&chart.name);
            let svg = chart.svg();
            files::write(&path.with_extension("png"), png::of_svg(&svg)?)?;
            files::write(&path.with_extension("csv"), chart.csv()?)?;
            files::write(&path.with_extension("svg"), svg)?;
        }
    }
    Ok(())
}
