//! The article as one page that needs nothing else: its charts and its queries are inside it.

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Templates;
use super::article::Article;

pub fn page(templates: &Templates, language: &str, article: &Article) -> Result<String> {
    let mut events = Parser::new_ext(&article.markdown, Options::ENABLE_TABLES);
    let (mut shown, mut title, mut is_in_title) = (Vec::new(), String::new(), false);
    while let Some(mut event) = events.next() {
        match &mut event {
            Event::Start(Tag::Heading { .. }) => is_in_title = title.is_empty(),
            Event::End(TagEnd::Heading(_)) => is_in_title = false,
            Event::Text(text) if is_in_title => title += text,
            // A wide table scrolls by itself, and not the page.
            Event::Start(Tag::Table(_)) => shown.push(Event::Html("<div class=\"table\" tabindex=\"0\">".into())),
            Event::End(TagEnd::Table) => shown.push(std::mem::replace(&mut event, Event::Html("</div>\n".into()))),
            Event::Start(Tag::Link { dest_url, .. }) => {
                if let Some(figure) = dest_url.strip_prefix("../queries/").and_then(|file| file.strip_suffix(".sql")) {
                    *dest_url = format!("#sql-{figure}").into();
                }
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                if let Some(chart) =
                    article.charts.iter().find(|chart| **dest_url == format!("charts/{}.svg", chart.name))
                {
                    events.find(|event| *event == Event::End(TagEnd::Image));
                    event = Event::InlineHtml(chart.svg().into());
                }
            }
            _ => {}
        }
        shown.push(event);
    }
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, shown.into_iter());
    let values = context! { language, title, body, queries => Serde(templates.queries()), words => Serde(templates.words(language)?) };
    let page =
        Environment::new().render_named_str("page.html", &templates.text("page.html").unwrap_or_default(), values);
    Ok(page.context("the template page.html cannot be used")? + "\n")
}
