//! Renders a language's `report.md`. Every value is escaped for Markdown unless a template wrote it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, context};
use parking_lot::Mutex;

use super::chart::Chart;
use super::{Figures, Templates, numbers};
use crate::output::publish::editions::Publication;
use crate::text::{escape, pattern, secrets, shorten, thousands};

const LONGEST_VALUE: usize = 400;

pub struct Article {
    pub markdown: String,
    pub charts: Vec<Chart>,
}

pub fn render(
    templates: &Templates,
    language: &str,
    figures: &Figures,
    publication: Option<&Publication>,
) -> Result<Article> {
    let charts = Arc::new(Mutex::new(Vec::new()));
    let mut environment = environment(templates, &charts)?;
    let columns: BTreeMap<_, _> = figures
        .iter()
        .map(|(name, figure)| (name, &figure.columns))
        .collect();
    let built_in = Templates::built_in_queries();
    let own_figures: Vec<_> = figures
        .keys()
        .filter(|name| !built_in.contains_key(*name))
        .collect();
    environment.add_global("figures", Value::from(Serde(figures)));
    environment.add_global("publication", Value::from(Serde(publication)));
    environment.add_global("columns_of", Value::from(Serde(columns)));
    environment.add_global("own_figures", Value::from(Serde(own_figures)));
    environment.add_global("words", Value::from(Serde(templates.words(language)?)));
    let rendered = environment
        .get_template(&format!("{language}/report.md"))
        .and_then(|template| template.render(context! {}));
    let markdown = rendered
        .map_err(|error| anyhow!(error).context("a template of the report cannot be used"))?;
    let markdown = pattern!(r"\n{3,}")
        .replace_all(markdown.trim(), "\n\n")
        .into_owned()
        + "\n";
    Ok(Article {
        markdown,
        charts: std::mem::take(&mut charts.lock()),
    })
}

/// A line that holds only a block tag leaves no line behind.
pub fn block_syntax() -> Result<SyntaxConfig, Error> {
    SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()
}

fn environment(
    templates: &Templates,
    charts: &Arc<Mutex<Vec<Chart>>>,
) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    let templates = templates.clone();
    let charts = charts.clone();
    environment.set_syntax(block_syntax()?);
    environment.set_loader(move |path| Ok(templates.text(path)));
    // A misspelt figure must be an error, never a blank where a number belongs.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::Custom("markdown".into()));
    environment.set_formatter(|out, _, value| Ok(out.write_str(&as_markdown(value)?)?));
    environment.add_function("share", numbers::share);
    environment.add_function("interval", |part, whole, squares: Option<f64>| {
        Vec::from(numbers::interval(part, whole, squares.unwrap_or(whole)))
    });
    environment.add_filter("thousands", thousands);
    environment.add_filter("is_among", |key: Value, keys: Vec<Value>| {
        keys.contains(&key)
    });
    environment.add_filter("named", |key: Value, names: Value| named(&key, &names));
    environment.add_filter("sum_of", |rows: Vec<Value>, column: &str| {
        rows.iter()
            .filter_map(|row| row.get_attr(column).ok()?.as_i64())
            .sum::<i64>()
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

/// The words for `key`, or else the key itself.
fn named(key: &Value, names: &Value) -> String {
    names
        .get_attr(&key.to_string())
        .ok()
        .filter(|name| !name.is_undefined())
        .as_ref()
        .unwrap_or(key)
        .to_string()
}

fn bar(label: &Value, names: &Value, row: &Value, columns: &[String]) -> Result<Value, Error> {
    let values = columns
        .iter()
        .map(|column| row.get_attr(column))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(context! { label => named(label, names), values })
}

fn as_markdown(value: &Value) -> Result<String, Error> {
    Ok(match value.as_i64().filter(|_| value.is_integer()) {
        _ if value.is_undefined() => return Err(ErrorKind::UndefinedError.into()),
        Some(number) => thousands(number),
        None if value.is_none() => numbers::UNKNOWN.into(),
        None if value.is_safe() => value.to_string(),
        None => escape::markdown(&shorten(
            &secrets::redact(&value.to_string()),
            LONGEST_VALUE,
        )),
    })
}
