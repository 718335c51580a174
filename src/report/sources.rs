//! Tracks which figure each number in the article comes from. A row records every number that a template reads from it,
//! so the links to the SQL are derived, and never typed by hand.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use minijinja::value::{Enumerator, Object, Serde, Value};
use parking_lot::Mutex;

use super::figures::Figure;
use crate::text::pattern;

/// The figures from which numbers were read, in order.
#[derive(Clone, Debug, Default)]
pub struct Sources(Arc<Mutex<Vec<String>>>);

#[derive(Debug)]
struct Row {
    figure: String,
    cells: BTreeMap<String, Value>,
    sources: Sources,
}

impl Object for Row {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let value = self.cells.get(key.as_str()?)?;
        if value.is_number() {
            self.sources.0.lock().push(self.figure.clone());
        }
        Some(value.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(
            self.cells
                .keys()
                .map(|key| Value::from(key.clone()))
                .collect(),
        )
    }
}

impl Sources {
    pub fn rows_of(&self, name: &str, figure: &Figure) -> Vec<Value> {
        let row = |cells: BTreeMap<&str, &serde_json::Value>| {
            let cells = cells
                .into_iter()
                .map(|(column, cell)| (column.to_owned(), Value::from(Serde(cell))));
            Value::from_object(Row {
                figure: name.to_owned(),
                cells: cells.collect(),
                sources: self.clone(),
            })
        };
        figure.objects().map(row).collect()
    }

    /// The text that `render` gives, followed by a marker for each figure whose numbers it read.
    /// If `it` is a number, its figure is the one that was read last before this call.
    pub fn linked<E>(
        &self,
        it: Option<&Value>,
        render: impl FnOnce() -> Result<String, E>,
    ) -> Result<String, E> {
        let last_read = std::mem::take(&mut *self.0.lock()).pop();
        let mut text = render()?;
        let read = std::mem::take(&mut *self.0.lock());
        let passed = last_read.filter(|_| it.is_some_and(Value::is_number));
        for figure in passed.into_iter().chain(read).collect::<IndexSet<_>>() {
            text += &format!(" [SQL of {figure}]");
        }
        Ok(text)
    }
}

/// Gathers the links of a paragraph at its end, where they break no sentence. A heading has none.
pub fn with_links_at_the_end(line: &str) -> String {
    let marks = pattern!(r" \[SQL of ([\w-]+)\]");
    let figures: IndexSet<_> = marks
        .captures_iter(line)
        .map(|it| it[1].to_owned())
        .collect();
    let text = marks.replace_all(line, "");
    if figures.is_empty() || line.starts_with('#') {
        return text.into_owned();
    }
    let links = figures
        .iter()
        .enumerate()
        .map(|(index, figure)| match figures.len() {
            1 => format!(" [SQL](../queries/{figure}.sql)"),
            _ => format!(" [SQL{}](../queries/{figure}.sql)", index + 1),
        });
    // In a table they stay within the last cell.
    let (words, end) = text.split_at(text.strip_suffix(" |").unwrap_or(&text).len());
    format!("{words}{}{end}", String::from_iter(links))
}
