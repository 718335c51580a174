//! Renders a language's article and appendix as Markdown, section by section.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use minijinja::context;
use minijinja::value::{Serde, Value};
use parking_lot::Mutex;

use super::PublicationDetails;
use super::chart::Chart;
use super::sources::{self, Sources};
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
    publication: Option<&PublicationDetails>,
) -> Result<Rendered> {
    let charts = Arc::new(Mutex::new(Vec::new()));
    let sources = Sources::default();
    let mut environment = environment::new(templates, language, &charts, &sources)?;
    let rows: BTreeMap<_, _> = figures
        .iter()
        .map(|(name, figure)| (name.clone(), sources.rows_of(name, figure)))
        .collect();
    let built_in = Templates::built_in_queries();
    // `credentials.fields` is short for `figures.credentials[0].fields`.
    for (name, rows) in rows.iter().filter(|(name, _)| built_in.contains_key(*name)) {
        environment.add_global(
            name.clone(),
            rows.first().cloned().unwrap_or(Value::from(())),
        );
    }
    let columns: BTreeMap<_, _> = figures
        .iter()
        .map(|(name, figure)| (name, &figure.columns))
        .collect();
    let own_figures: Vec<_> = figures
        .keys()
        .filter(|name| !built_in.contains_key(*name))
        .collect();
    environment.add_global("figures", Value::from(rows));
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
    // The warning on a draft is added here, so that no template can leave it out.
    if publication.is_none_or(|it| it.draft) {
        let key = if publication.is_some() {
            "preview"
        } else {
            "private_draft"
        };
        let warning =
            environment.render_str(&format!("\n\n> {{{{ say('{key}') }}}}\n\n"), context! {})?;
        let title = pattern!(r"\A\s*# .*").find(&markdown);
        markdown.insert_str(
            title.map_or(0, |title| title.end()),
            &format!("{warning}\n"),
        );
    }
    let markdown = Vec::from_iter(markdown.lines().map(sources::with_links_at_the_end)).join("\n");
    Ok(Rendered {
        markdown: pattern!(r"\n{3,}")
            .replace_all(markdown.trim(), "\n\n")
            .into_owned()
            + "\n",
        charts: std::mem::take(&mut charts.lock()),
    })
}
