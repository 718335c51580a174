//! One letter from its template, as Markdown or as a message that a mail program opens as a draft.

use anyhow::{Context, Result};
use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;
use minijinja::context;
use minijinja::value::{Value, merge_maps};

use super::Options;
use crate::report::Templates;
use crate::store::Census;
use crate::text::{self, escape, jinja, pattern};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Markdown,
    Plain,
}

/// Renders a letter. Its first line is a heading, which is also the subject.
pub fn render(
    census: &Census,
    templates: &Templates,
    options: &Options,
    path: &str,
    content: &Value,
    form: Form,
) -> Result<String> {
    let mut environment = jinja::environment(move |value| {
        let is_inert = form == Form::Plain || value.is_safe();
        let escaped = if is_inert {
            escape::visible
        } else {
            escape::markdown
        };
        Ok(escaped(&value.to_string()))
    })?;
    // For a value in an indented block, where Markdown is not interpreted and needs no escaping.
    environment.add_filter("in_block", |value: Value| {
        Value::from_safe_string(value.to_string())
    });
    environment.add_filter("code", move |value: Value| match form {
        Form::Markdown => Value::from_safe_string(escape::markdown_code(&value.to_string())),
        Form::Plain => value,
    });
    let shared = context! {
        day => census.manifest.day(),
        invented => census.manifest.invented,
        as_of => options.as_of.to_string(),
        author => options.author.clone(),
        contact => options.contact.clone(),
    };
    let values = merge_maps([content.clone(), shared]);
    let letter =
        environment.render_named_str(path, &templates.text(path).unwrap_or_default(), values);
    let letter = letter.with_context(|| format!("the template {path} cannot be used"))?;
    Ok(pattern!(r"\n{3,}")
        .replace_all(letter.trim(), "\n\n")
        .into_owned()
        + "\n")
}

pub fn as_email(letter: &str, addresses: Vec<&str>, options: &Options) -> Result<Vec<u8>> {
    let (heading, body) = letter.split_once('\n').unwrap_or((letter, ""));
    let midnight = options.as_of.and_time(chrono::NaiveTime::MIN).and_utc();
    let mut message = MessageBuilder::new()
        .subject(heading.trim_start_matches(['#', ' ']))
        .date(midnight.timestamp())
        .message_id(format!(
            "{}@mcp-census.invalid",
            text::fingerprint([letter])
        ))
        .header("X-Unsent", Raw::new("1"))
        .text_body(body.trim_start().replace("\n## ", "\n"));
    message = match (options.sender(), &options.author) {
        (Some(address), Some(name)) => message.from((escape::visible(name), address.to_owned())),
        (Some(address), None) => message.from(address),
        (None, _) => message,
    };
    if !addresses.is_empty() {
        message = message.to(addresses);
    }
    Ok(message.write_to_vec()?)
}
