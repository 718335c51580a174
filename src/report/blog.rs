//! The Markdown as a blog takes it: with front matter in place of its heading, and with absolute links.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use url::Url;

use super::html;
use crate::text::{escape, json, pattern};

pub struct FrontMatter<'f> {
    pub language: &'f str,
    pub date: &'f str,
    pub author: Option<&'f str>,
}

/// `base_url` is where the folder that holds `report/` is served.
pub fn post(markdown: &str, base_url: &Url, front: &FrontMatter) -> String {
    let quoted = |text: &str| escape::json(&serde_json::Value::from(text).to_string());
    let mut post = format!(
        "---\ntitle: {}\ndate: {}\n",
        quoted(&html::title_of(markdown)),
        front.date
    );
    post.extend(
        front
            .author
            .map(|author| format!("author: {}\n", quoted(author))),
    );
    post += &format!("lang: {}\n---\n\n", front.language);

    let body = match markdown.split_once('\n') {
        Some((heading, rest)) if heading.starts_with("# ") => rest.trim_start(),
        _ => markdown,
    };
    let home = base_url.join(&format!("report/{}/", front.language));
    let mut done = 0;
    for (range, target) in targets_in(body) {
        if let Ok(url) = home.as_ref().unwrap_or(base_url).join(&target) {
            post += &body[done..range.start];
            post += url.as_str();
            done = range.end;
        }
    }
    post + &body[done..]
}

/// The `base_url` that a [`post`] was written for, as its links to the queries show it.
pub fn base_url_of(post: &str) -> Option<String> {
    let targets = targets_in(post.strip_prefix("---\n")?).into_iter();
    targets
        .filter_map(|(_, target)| Some(target.rsplit_once("report/queries/")?.0.to_owned()))
        .next()
}

/// The Markdown that a [`post`] was made of. Any other text stays as it is.
pub fn markdown_of(post: &str, base_url: Option<&str>, language: &str) -> String {
    let Some((front, body)) = post
        .strip_prefix("---\ntitle: ")
        .and_then(|rest| rest.split_once("\n---\n\n"))
    else {
        return post.to_owned();
    };
    let title = json::string(front.lines().next()).unwrap_or_default();
    let report = format!("{}report/", base_url.unwrap_or_default());
    let body = body
        .replace(
            &format!("]({report}{language}/appendix.html"),
            "](appendix.md",
        )
        .replace(&format!("]({report}{language}/index.html"), "](report.md")
        .replace(&format!("]({report}{language}/"), "](")
        .replace(&format!("]({report}"), "](../");
    let body = pattern!(r"(?m)^(!\[.*\]\(charts/[^)]+)\.png\)").replace_all(&body, "$1.svg)");
    format!("# {}\n\n{body}", escape::markdown(&title))
}

/// Where each link's target is written, in order, and what it should lead to.
fn targets_in(markdown: &str) -> Vec<(Range<usize>, String)> {
    let mut targets = Vec::new();
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let (written, target) = match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                (dest_url.to_string(), html::page_for(&dest_url).to_owned())
            }
            // Many blogs refuse SVG.
            Event::Start(Tag::Image { dest_url, .. }) if dest_url.starts_with("charts/") => {
                (dest_url.to_string(), dest_url.replace(".svg", ".png"))
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                (dest_url.to_string(), dest_url.to_string())
            }
            _ => continue,
        };
        let offset = markdown[range.clone()].rfind(&format!("]({written}"));
        if let Some(offset) = offset.filter(|_| !written.starts_with('#')) {
            let start = range.start + offset + "](".len();
            targets.push((start..start + written.len(), target));
        }
    }
    targets.sort_by_key(|(range, _)| range.start);
    targets
}
