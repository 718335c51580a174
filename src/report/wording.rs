//! The filters that put labels, numbers and dates into a language's words, for the article and the site alike.

use chrono::{Datelike, NaiveDate};
use minijinja::{Environment, Value};

use crate::text::thousands;

pub fn add_filters(environment: &mut Environment<'static>, words: &toml::Table) {
    environment.add_filter("thousands", thousands);
    environment.add_filter("named", |key: Value, names: Value| named(&key, &names));
    let listed = words.clone();
    environment.add_filter("issuer", move |name: &str, quotation: Option<&str>| {
        issuer(&listed, name, quotation.unwrap_or_default())
    });
    let (date, month) = (
        DateFormat::new(words, "date"),
        DateFormat::new(words, "month"),
    );
    environment.add_filter("day_or_month", move |text: String| {
        date.of(&text)
            .or_else(|| month.of(&format!("{text}-01")))
            .unwrap_or(text)
    });
    for filter in ["date", "month"] {
        let format = DateFormat::new(words, filter);
        environment.add_filter(filter, move |day: String| format.of(&day).unwrap_or(day));
    }
}

/// An issuer's name in its own spelling. An issuer that no list knows is spelled as in `quotation`.
fn issuer(words: &toml::Table, name: &str, quotation: &str) -> String {
    let listed = Some(word(words, &["labels", "service", name])).filter(|it| !it.is_empty());
    let quoted = quotation
        .to_ascii_lowercase()
        .find(name)
        .map(|at| &quotation[at..at + name.len()]);
    let spelling = listed.or(quoted.filter(|it| it.contains(char::is_uppercase)));
    spelling.map_or_else(|| crate::text::words::capitalised(name), str::to_owned)
}

/// The words for `key`, or else the key itself.
pub fn named(key: &Value, names: &Value) -> String {
    let name = names.get_attr(&key.to_string()).ok();
    name.filter(|name| !name.is_undefined())
        .as_ref()
        .unwrap_or(key)
        .to_string()
}

/// The text at a path such as `["units", "tools"]`. Empty where there is none.
pub fn word<'t>(table: &'t toml::Table, path: &[&str]) -> &'t str {
    let mut keys = path.iter();
    let first = keys.next().and_then(|key| table.get(*key));
    let found = keys.fold(first, |value, key| value?.get(key));
    found.and_then(toml::Value::as_str).unwrap_or_default()
}

/// What `count` counts, with `{n}` for the number.
pub fn unit_for(words: &toml::Table, language: &str, count: i64, unit: &str) -> String {
    let singular = if count == 1 {
        word(words, &["units_one", language, unit])
    } else {
        ""
    };
    let known = [singular, word(words, &["units", unit])]
        .into_iter()
        .find(|text| !text.is_empty());
    known.map_or_else(|| format!("{{n}} {unit}"), str::to_owned)
}

pub struct DateFormat {
    pattern: String,
    months: Vec<String>,
}

impl DateFormat {
    /// `key` is `date` or `month`.
    pub fn new(words: &toml::Table, key: &str) -> Self {
        let months =
            (1..=12).map(|number| word(words, &["months", &number.to_string()]).to_owned());
        Self {
            pattern: word(words, &[key]).to_owned(),
            months: months.collect(),
        }
    }

    pub fn of(&self, day: &str) -> Option<String> {
        let day: NaiveDate = day.parse().ok()?;
        let month = self.months.get(day.month0() as usize)?;
        let text = self.pattern.replace("{year}", &day.year().to_string());
        Some(
            text.replace("{month}", month)
                .replace("{day}", &day.day().to_string()),
        )
    }
}
