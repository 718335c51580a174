//! The article as one page that needs nothing else: its charts and its queries are inside it.

use std::collections::HashSet;

use anyhow::{Context, Result};
use minijinja::context;
use minijinja::value::Serde;
use pulldown_cmark::{
    Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd, TextMergeStream,
};

use super::Templates;
use super::article::{Document, Rendered};
use super::chart::Chart;
use super::wording::word;
use crate::text::{escape, jinja, pattern};

/// On a phone, a table with more columns shows each row as a card.
const MOST_NARROW_COLUMNS: usize = 4;

/// A word in a table is broken only if it is longer than this, as names and URLs are.
const LONGEST_WORD: usize = 16;
const FIRST_CELL: [Event; 2] = [Event::Start(Tag::TableRow), Event::Start(Tag::TableCell)];

pub fn page(
    templates: &Templates,
    language: &str,
    document: Document,
    rendered: &Rendered,
) -> Result<String> {
    let mut queries = templates.queries();
    queries.retain(|name, _| links_to_query(&rendered.markdown, name));
    let svg_of = |name: &str| {
        rendered
            .charts
            .iter()
            .find(|chart| chart.name == name)
            .map(Chart::svg)
    };
    let mut other_languages = Vec::new();
    for code in templates
        .languages()
        .into_iter()
        .filter(|code| *code != language)
    {
        let words = templates.words(code)?;
        let name = words.get("language_name").and_then(toml::Value::as_str);
        // A language of the user's own has the English words, unless it names itself.
        let name = name
            .filter(|name| code == "en" || *name != "English")
            .unwrap_or(code);
        other_languages.push(context! { code, name });
    }
    let words = templates.words(language)?;
    let mut body = of_article(&rendered.markdown, &svg_of, &str::to_owned, &|_| None);
    if document == Document::Appendix {
        body = with_contents(&body, word(&words, &["contents"]));
    }
    let values = context! {
        language,
        other_languages,
        title => title_of(&rendered.markdown),
        body,
        file => document.html_file(),
        style => templates.text("style.css"),
        queries => Serde(queries),
        words => Serde(words),
    };
    let page = jinja::escaping(escape::html)?.render_named_str(
        "page.html",
        &templates.text("page.html").unwrap_or_default(),
        values,
    );
    Ok(page.context("the template page.html cannot be used")? + "\n")
}

pub fn of_markdown(markdown: &str) -> String {
    body_of(Parser::new_ext(markdown, Options::ENABLE_TABLES).collect())
}

fn body_of(events: Vec<Event>) -> String {
    let mut body = String::new();
    pulldown_cmark::html::push_html(
        &mut body,
        with_labelled_cells(with_anchors(events)).into_iter(),
    );
    body
}

/// Gives each section's heading an id, made of its words.
fn with_anchors(mut events: Vec<Event>) -> Vec<Event> {
    // The page's template already uses these ids.
    let mut taken = HashSet::from(["main", "queries"].map(str::to_owned));
    for index in 0..events.len() {
        let (before, rest) = events.split_at_mut(index + 1);
        let Event::Start(Tag::Heading {
            level: HeadingLevel::H2 | HeadingLevel::H3,
            id,
            ..
        }) = &mut before[index]
        else {
            continue;
        };
        let text = text_of(rest.iter().cloned()).to_lowercase();
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let mut anchor = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        while !taken.insert(anchor.clone()) {
            anchor.push('-');
        }
        *id = Some(anchor.into());
    }
    events
}

/// Puts a list of the sections before the first of them. `body` is what [`of_article`] or [`of_markdown`] gave.
pub fn with_contents(body: &str, label: &str) -> String {
    let headings = pattern!(r#"<h2 id="([^"]*)">(.*?)</h2>"#);
    let items = headings
        .captures_iter(body)
        .map(|it| format!("<li><a href=\"#{}\">{}</a></li>\n", &it[1], &it[2]));
    let list = format!(
        "<nav class=\"contents\" aria-label=\"{}\"><ul>\n{}</ul></nav>\n",
        escape::markup(label),
        String::from_iter(items)
    );
    let (opening, sections) = body.split_at(
        headings
            .find(body)
            .map_or(body.len(), |first| first.start()),
    );
    format!("{opening}{list}{sections}")
}

/// The article and its appendix link to each other's Markdown file. This gives the HTML file to link to instead.
pub fn page_for(target: &str) -> &str {
    let linked = Document::BOTH
        .into_iter()
        .find(|document| document.markdown_file() == target);
    linked.map_or(target, |document| document.html_file())
}

pub fn title_of(markdown: &str) -> String {
    let events = Parser::new(markdown)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { .. })));
    text_of(events)
}

/// The plain text of `events`, up to the end of the heading.
fn text_of<'e>(events: impl Iterator<Item = Event<'e>>) -> String {
    let heading = events.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    heading
        .filter_map(|event| {
            if let Event::Text(text) | Event::Code(text) = event {
                Some(text.into_string())
            } else {
                None
            }
        })
        .collect()
}

/// The text of the first paragraph.
pub fn summary_of(markdown: &str) -> String {
    let events = Parser::new(markdown).skip_while(|event| *event != Event::Start(Tag::Paragraph));
    let mut summary = String::new();
    for event in events.take_while(|event| *event != Event::End(TagEnd::Paragraph)) {
        match event {
            Event::Text(text) | Event::Code(text) => summary += &text,
            Event::SoftBreak => summary.push(' '),
            _ => {}
        }
    }
    summary
}

pub fn links_to_query(markdown: &str, figure: &str) -> bool {
    markdown.contains(&format!("../queries/{figure}.sql"))
}

/// Charts are drawn in place by `svg_of`, and links to queries lead to the end of the page. Any other relative link
/// leads to where `moved` says. A name in bold, or in a table's first column, leads to its server's page, if
/// `page_of` knows one.
pub fn of_article(
    markdown: &str,
    svg_of: &dyn Fn(&str) -> Option<String>,
    moved: &dyn Fn(&str) -> String,
    page_of: &dyn Fn(&str) -> Option<String>,
) -> String {
    let placed = |target: &str| {
        let is_relative = !target.starts_with(['#', '/']) && !target.contains(':');
        if is_relative {
            moved(page_for(target))
        } else {
            target.to_owned()
        }
    };
    let mut events = TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES));
    let mut shown = Vec::new();
    while let Some(mut event) = events.next() {
        match &mut event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                let figure = dest_url
                    .strip_prefix("../queries/")
                    .and_then(|file| file.strip_suffix(".sql"));
                *dest_url = figure
                    .map_or_else(|| placed(dest_url), |figure| format!("#sql-{figure}"))
                    .into();
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                let chart = dest_url
                    .strip_prefix("charts/")
                    .and_then(|file| file.strip_suffix(".svg"));
                if let Some(svg) = chart.and_then(svg_of) {
                    events.find(|event| *event == Event::End(TagEnd::Image));
                    event = Event::InlineHtml(svg.into());
                } else {
                    *dest_url = placed(dest_url).into();
                }
            }
            Event::Text(name) if shown.last() == Some(&Event::Start(Tag::Strong)) => {
                if let Some(page) = page_of(name) {
                    let link = format!(
                        "<a href=\"{}\">{}</a>",
                        escape::markup(&page),
                        escape::markup(name)
                    );
                    event = Event::InlineHtml(link.into());
                }
            }
            // Only the first column is linked, since a later one may quote a server's text that names another server.
            Event::Text(name) if shown.ends_with(&FIRST_CELL) => {
                if let Some(page) = page_of(name) {
                    let (page, name) = (escape::markup(&page), with_long_words_marked(name));
                    event = Event::InlineHtml(format!("<a href=\"{page}\">{name}</a>").into());
                }
            }
            _ => {}
        }
        shown.push(event);
    }
    body_of(shown)
}

/// Wraps each table, and gives each cell its column's heading for the cards.
fn with_labelled_cells(events: Vec<Event>) -> Vec<Event> {
    let mut shown = Vec::new();
    let mut headings = Vec::<String>::new();
    let mut alignments = Vec::new();
    let mut is_in_head = false;
    let mut column = 0;
    for mut event in TextMergeStream::new(events.into_iter()) {
        match &event {
            Event::Start(Tag::Table(of_columns)) => {
                let width = if of_columns.len() > MOST_NARROW_COLUMNS {
                    "wide"
                } else {
                    "narrow"
                };
                shown.push(Event::Html(format!("<div class=\"table {width}\">").into()));
                headings = Vec::new();
                alignments = of_columns.clone();
                is_in_head = true;
            }
            Event::End(TagEnd::Table) => {
                headings.clear();
                shown.push(std::mem::replace(
                    &mut event,
                    Event::Html("</div>\n".into()),
                ));
            }
            Event::Start(Tag::TableRow) => {
                is_in_head = false;
                column = 0;
            }
            Event::Start(Tag::TableCell) if is_in_head => headings.push(String::new()),
            Event::Text(text) if is_in_head => headings
                .last_mut()
                .into_iter()
                .for_each(|heading| *heading += text),
            Event::Text(text) if !headings.is_empty() => {
                event = Event::InlineHtml(with_long_words_marked(text).into())
            }
            Event::Start(Tag::TableCell) => {
                let class = if alignments.get(column) == Some(&Alignment::Right) {
                    "number"
                } else {
                    "text"
                };
                let heading = escape::markup(headings.get(column).map_or("", String::as_str));
                event = Event::InlineHtml(
                    format!("<td class=\"{class}\" data-heading=\"{heading}\">").into(),
                );
                column += 1;
            }
            _ => {}
        }
        shown.push(event);
    }
    shown
}

fn with_long_words_marked(text: &str) -> String {
    let marked = |word: &str| match escape::markup(word) {
        escaped if word.chars().count() > LONGEST_WORD => {
            format!("<span class=\"long\">{escaped}</span>")
        }
        escaped => escaped,
    };
    Vec::from_iter(text.split(' ').map(marked)).join(" ")
}
