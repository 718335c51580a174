//! Renders a language's article and appendix as Markdown, section by section.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use minijinja::context;
use minijinja::value::{Serde, Value};
use parking_lot::Mutex;

use super::Imprint;
use super::chart::Chart;
use super::{Figures, Templates, environment};
use crate::text::pattern;

#[derive(Clone, Copy, PartialEq)]
pub enum Document {
    Article,
    Appendix,
}

impl Document {
    pub const BOTH: [Self; 2] = [Self::Article, Self::Appendix];

    pub fn markdown_file(self) -> &'static str {
        match self {
            Self::Article => "report.md",
            Self::Appendix => "appendix.md",
        }
    }

    pub fn html_file(self) -> &'static str {
        match self {
            Self::Article => "index.html",
            Self::Appendix => "appendix.html",
        }
    }

    pub fn sections_folder(self) -> &'static str {
        match self {
            Self::Article => "sections",
            Self::Appendix => "appendix",
        }
    }
}

pub struct Rendered {
    pub markdown: String,
    pub charts: Vec<Chart>,
}

pub fn render(
    templates: &Templates,
    language: &str,
    document: Document,
    figures: &Figures,
    publication: Option<&Imprint>,
) -> Result<Rendered> {
    let charts = Arc::new(Mutex::new(Vec::new()));
    let mut environment = environment::new(templates, language, &charts)?;
    let built_in = Templates::built_in_queries();
    // `credentials.fields` is short for `figures.credentials[0].fields`.
    for (name, figure) in figures
        .iter()
        .filter(|(name, _)| built_in.contains_key(*name))
    {
        environment.add_global(name.clone(), Value::from(Serde(figure.objects().next())));
    }
    let columns: BTreeMap<_, _> = figures
        .iter()
        .map(|(name, figure)| (name, &figure.columns))
        .collect();
    let own_figures: Vec<_> = figures
        .keys()
        .filter(|name| !built_in.contains_key(*name))
        .collect();
    environment.add_global("figures", Value::from(Serde(figures)));
    environment.add_global("columns_of", Value::from(Serde(columns)));
    environment.add_global("own_figures", Value::from(Serde(own_figures)));
    environment.add_global("publication", Value::from(Serde(publication)));
    environment.add_global(
        "author",
        templates.author_of(publication).map(str::to_owned),
    );

    let mut markdown = String::new();
    for path in templates.sections(language, document) {
        let section = environment
            .get_template(&path)
            .and_then(|template| template.render(context! {}));
        markdown += &section.map_err(|error| {
            anyhow!(error).context(format!("the template {path} cannot be used"))
        })?;
        markdown += "\n\n";
    }
    Ok(Rendered {
        markdown: pattern!(r"\n{3,}")
            .replace_all(markdown.trim(), "\n\n")
            .into_owned()
            + "\n",
        charts: std::mem::take(&mut charts.lock()),
    })
}
