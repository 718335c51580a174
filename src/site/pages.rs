//! The pages that are not a server's: the articles, the archive, the data, the method and the page for operators.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use minijinja::context;
use minijinja::value::Serde;
use serde_json::json;

use super::downloads::Files;
use super::months::{self, Month};
use super::servers::Paths;
use super::writer::{Language, Writer};
use crate::model::change::Headline;
use crate::report::chart::{self, Chart};
use crate::report::drawing::Drawing;
use crate::report::wording::word;
use crate::report::{Document, Templates, html};
use crate::store::{destination, files};

/// These two pages of the docs are pages of the site too.
const DICTIONARY: &str = include_str!("../../docs/tables.md");
const FOR_OPERATORS: &str = include_str!("../../docs/operators.md");

pub fn write(
    writer: &Writer,
    templates: &Templates,
    months: &[Month],
    files: &Files,
    paths: &Paths,
) -> Result<()> {
    let text = |path: &str| templates.text(path).unwrap_or_default();
    writer.file("site.css", text("style.css") + &text("site/site.css"))?;
    writer.file("icon.svg", text("site/icon.svg"))?;
    writer.file("copy.js", text("site/copy.js"))?;
    write_article(
        writer,
        "index.html",
        months,
        months::latest(months)?,
        Document::Article,
        paths,
    )?;
    for month in months {
        for document in Document::BOTH {
            write_article(
                writer,
                &format!("months/{}/{}", month.folder, document.html_file()),
                months,
                month,
                document,
                paths,
            )?;
        }
    }
    let title =
        |language: &Language, page| word(&language.wording.site_words, &["nav", page]).to_owned();
    writer.page("archive/index.html", "archive.html", |language, _| {
        Ok(context! { title => title(language, "archive"), months => Serde(months), chart => trend(language, months)?.svg() })
    })?;
    writer.page("data/index.html", "data.html", |language, _| {
        Ok(context! { title => title(language, "data"), months => Serde(months), files => Serde(files) })
    })?;
    writer.page("data/tables.html", "dictionary.html", |language, _| {
        let markdown = DICTIONARY.replace("(checks.md)", "(../method/index.html)");
        let title = word(&language.wording.site_words, &["data", "dictionary"]);
        Ok(context! { title, body => html::with_contents(&html::of_markdown(&markdown), title) })
    })?;
    for page in ["method", "operators"] {
        writer.page(&format!("{page}/index.html"), "prose.html", |language, _| {
            let markdown = templates.text(&format!("{}/{page}.md", language.code));
            Ok(context! { title => title(language, page), body => html::of_markdown(markdown.as_deref().unwrap_or(FOR_OPERATORS)) })
        })?;
    }
    for language in &writer.languages {
        let home = format!("{}{}", writer.options.base_url, language.prefix);
        let feed = language.render("feed.xml", context! { home, months => Serde(months) })?;
        writer.file(&format!("{}feed.xml", language.prefix), feed)?;
        for month in months {
            writer.file(&card_path(language, month), card(language, month).png()?)?;
        }
    }
    Ok(())
}

fn write_article(
    writer: &Writer,
    path: &str,
    months: &[Month],
    month: &Month,
    document: Document,
    paths: &Paths,
) -> Result<()> {
    if month.page(writer.languages[0].code, document).is_none() {
        return Ok(());
    }
    writer.page(path, "article.html", |language, root| {
        let page = month.page(language.code, document);
        let page = page.with_context(|| {
            format!("{} lacks a page in {}", month.path.display(), language.code)
        })?;
        let mut body = body_of(&page.markdown, root, language, month, paths)?;
        if document == Document::Appendix {
            body = html::with_contents(&body, word(&language.wording.words, &["contents"]));
        }
        Ok(context! {
            months => Serde(months),
            folder => &month.folder,
            is_appendix => document == Document::Appendix,
            has_appendix => month.page(language.code, Document::Appendix).is_some(),
            title => if page.title.is_empty() { &month.folder } else { &page.title },
            description => &month.summaries[language.code],
            picture => card_path(language, month),
            body,
        })
    })
}

/// An article's HTML. Links between the article and its appendix lead to their pages, and other links into `data/`.
fn body_of(
    markdown: &str,
    root: &str,
    language: &Language,
    month: &Month,
    paths: &Paths,
) -> Result<String> {
    let report = month.path.join("report");
    let data = format!("{root}data/{}/report", month.folder);
    let svg_of = |name: &str| {
        let file = format!("{}/charts/{name}.svg", language.code);
        destination::is_file_within(&report, &file)
            .then(|| std::fs::read_to_string(report.join(file)).ok())?
    };
    let moved = |target: &str| {
        if Document::BOTH
            .iter()
            .any(|document| document.html_file() == target)
        {
            format!("{root}{}months/{}/{target}", language.prefix, month.folder)
        } else {
            format!("{data}/{}/{target}", language.code)
        }
    };
    let mut queries = BTreeMap::new();
    for file in files::under(&report.join("queries"))? {
        if let Some(name) = file
            .strip_suffix(".sql")
            .filter(|name| html::links_to_query(markdown, name))
        {
            queries.insert(
                name.to_owned(),
                std::fs::read_to_string(report.join("queries").join(&file))?,
            );
        }
    }
    let queries = language.render(
        "queries.html",
        context! { queries => Serde(queries), data => &data },
    )?;
    let page_of = |name: &str| {
        Some(format!(
            "{root}{}servers/{}/index.html",
            language.prefix,
            paths.get(name)?
        ))
    };
    Ok(html::of_article(markdown, &svg_of, &moved, &page_of) + &queries)
}

fn card_path(language: &Language, month: &Month) -> String {
    format!("{}months/{}/card.png", language.prefix, month.folder)
}

/// A picture gets shared without its page, so it carries the caveats itself.
fn with_caveats(text: &str, language: &Language, month: &Month) -> String {
    let caveats = month
        .caveats
        .iter()
        .map(|caveat| word(&language.wording.words, &[caveat]));
    Vec::from_iter([text].into_iter().chain(caveats)).join(" · ")
}

fn month_name(language: &Language, month: &Month) -> String {
    with_caveats(&month.name(&language.wording.words), language, month)
}

fn card(language: &Language, month: &Month) -> Drawing {
    let site = word(&language.wording.site_words, &["name"]);
    chart::card(
        site,
        &month.titles[language.code],
        &month_name(language, month),
    )
}

/// A partial month would read as a fall, so it is left out.
fn trend(language: &Language, months: &[Month]) -> Result<Chart> {
    let word = |path: &[&str]| word(&language.wording.words, path);
    let classes = [Headline::Open, Headline::Oauth, Headline::Other];
    let bars = months
        .iter()
        .rev()
        .filter(|month| month.is_whole())
        .filter_map(|month| {
            let values = classes
                .map(|class| month.count(class))
                .into_iter()
                .collect::<Option<Vec<_>>>()?;
            Some(json!({"label": month_name(language, month), "values": values}))
        });
    let latest = months::latest(months)?;
    let chart: Chart = serde_json::from_value(json!({
        "name": "trend",
        "title": word(&["charts", "trend"]),
        "unit": word(&["units", "answered_now"]),
        "total": latest.count(Headline::Answered).unwrap_or(0),
        "footer": with_caveats(&latest.day, language, latest),
        "has_shares": false,
        "label_heading": "",
        "series": classes.map(|class| word(&["columns", class.into()])),
        "is_grey": [false, false, true],
        "bars": Vec::from_iter(bars),
        "when_empty": word(&["nothing"]),
    }))?;
    chart.checked().map_err(anyhow::Error::msg)
}
