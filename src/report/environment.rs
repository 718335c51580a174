//! What the templates of the article can use. Every value is escaped for Markdown unless a template wrote it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, Error, ErrorKind, State, context};
use parking_lot::Mutex;

use super::chart::Chart;
use super::sources::Sources;
use super::{Templates, numbers, wording};
use crate::text::{escape, jinja, pattern, shorten, thousands};

const LONGEST_VALUE: usize = 400;
/// Prefixed to each section and sentence, so that they can use the macros.
/// It has no line break, so that errors keep their line numbers.
const IMPORTS: &str =
    r#"{% from "parts.md" import sql, of, table, chart, chart_of_columns, concentration, own %}"#;
const SENTENCE: &str = "text.toml: ";

/// Each chart that a template draws is added to `charts`.
pub fn new(
    templates: &Templates,
    language: &str,
    charts: &Arc<Mutex<Vec<Chart>>>,
    sources: &Sources,
) -> Result<Environment<'static>> {
    let mut environment = jinja::environment(as_markdown)?;
    let charts = charts.clone();
    let words = templates.words(language)?;
    wording::add_filters(&mut environment, &words);
    environment.add_global("words", Value::from(Serde(&words)));
    let code = language.to_owned();
    environment.add_function("unit_for", move |count: i64, unit: &str| {
        wording::unit_for(&words, &code, count, unit)
    });
    environment.add_global("language", language.to_owned());
    add_texts(
        &mut environment,
        templates.clone(),
        templates.table(language, "text.toml")?,
        sources.clone(),
    );
    add_prose_filters(&mut environment);
    environment.add_function("share", numbers::share);
    environment.add_filter("is_among", |key: Value, keys: Vec<Value>| {
        keys.contains(&key)
    });
    environment.add_filter("row", |rows: Vec<Value>, column: &str, wanted: Value| {
        let row = rows
            .into_iter()
            .find(|row| row.get_attr(column).is_ok_and(|value| value == wanted));
        row.unwrap_or(Value::from(()))
    });
    environment.add_filter("sum_of", |rows: Vec<Value>, column: &str| {
        rows.iter()
            .filter_map(|row| row.get_attr(column).ok()?.as_i64())
            .sum::<i64>()
    });
    environment.add_function("lookup", |keys: Vec<String>, values: Vec<Value>| {
        Value::from(BTreeMap::from_iter(keys.into_iter().zip(values)))
    });
    environment.add_function(
        "bars_of",
        |rows: Vec<Value>, label: &str, series: Vec<String>, names: Value| {
            rows.iter()
                .map(|row| bar(&row.get_attr(label)?, &names, row, &series))
                .collect::<Result<Vec<_>, Error>>()
        },
    );
    environment.add_function(
        "bars_across",
        |row: Value, columns: Vec<String>, names: Value| {
            columns
                .into_iter()
                .map(|column| bar(&column.as_str().into(), &names, &row, &[column]))
                .collect::<Result<Vec<_>, Error>>()
        },
    );
    environment.add_function("draw", move |chart: Serde<Chart>| {
        let chart = chart
            .0
            .checked()
            .map_err(|why| Error::new(ErrorKind::InvalidOperation, why))?;
        let image = format!(
            "![{}](charts/{}.svg)",
            escape::markdown(&chart.title),
            chart.name
        );
        charts.lock().push(chart);
        Ok::<_, Error>(Value::from_safe_string(image))
    });
    Ok(environment)
}

/// `say(KEY, it)` gives a sentence of `text.toml`, which is itself a template, with the link to its numbers' SQL.
fn add_texts(
    environment: &mut Environment<'static>,
    templates: Templates,
    sentences: toml::Table,
    sources: Sources,
) {
    let keys: Vec<_> = sentences.keys().cloned().collect();
    environment.add_function("has_text", move |key: String| keys.contains(&key));
    environment.add_function("say", move |state: &State, key: &str, it: Option<Value>| {
        let sentence = state.get_template(&format!("{SENTENCE}{key}"))?;
        let text = sources.linked(it.as_ref(), || {
            sentence.render(context! { it => it.clone() })
        })?;
        Ok::<_, Error>(Value::from_safe_string(text))
    });
    environment.set_loader(move |path| {
        let is_a_section = Templates::is_section(path);
        Ok(match path.strip_prefix(SENTENCE) {
            Some(key) => sentences
                .get(key)
                .and_then(toml::Value::as_str)
                .map(|text| format!("{IMPORTS}{text}")),
            None if is_a_section => templates.text(path).map(|text| format!("{IMPORTS}{text}")),
            None => templates.text(path),
        })
    });
}

fn add_prose_filters(environment: &mut Environment<'static>) {
    // Lets a section put each sentence, and each condition, on a line of its own.
    environment.add_filter("paragraph", |lines: &str| {
        Value::from_safe_string(Vec::from_iter(lines.split_whitespace()).join(" "))
    });
    environment.add_filter("noun", |count: usize, noun: &str| {
        crate::text::counted(count, noun)
    });
    environment.add_filter(
        "verb",
        |count: i64, one: String, many: String| if count == 1 { one } else { many },
    );
    environment.add_filter("in_full", |text: &str| {
        Value::from_safe_string(escape::markdown(text))
    });
    // Blog engines run their own tags even in code, so only a plain name is set as code.
    environment.add_filter("code", |name: Value| match name.as_str() {
        Some(text) if pattern!(r"^[\w./@:-]{1,80}$").is_match(text) => {
            Value::from_safe_string(escape::markdown_code(text))
        }
        _ => name,
    });
}

fn bar(label: &Value, names: &Value, row: &Value, columns: &[String]) -> Result<Value, Error> {
    let values = columns
        .iter()
        .map(|column| row.get_attr(column))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(context! { label => wording::named(label, names), values })
}

fn as_markdown(value: &Value) -> Result<String, Error> {
    Ok(match value.as_i64().filter(|_| value.is_integer()) {
        _ if value.is_undefined() => return Err(ErrorKind::UndefinedError.into()),
        Some(number) => thousands(number),
        None if value.is_none() => numbers::UNKNOWN.into(),
        None if value.is_safe() => value.to_string(),
        None => escape::markdown(&shorten(&value.to_string(), LONGEST_VALUE)),
    })
}
