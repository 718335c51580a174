//! Which figure each number comes from. A row notes every number that a template reads of it, so the link to its SQL is
//! derived from the value, and never typed.

use std::collections::BTreeMap;
use std::sync::Arc;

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

    /// What `render` gives, followed by a link to each figure whose numbers it read. A number that is passed as `it` was
    /// read just before.
    pub fn linked<E>(
        &self,
        it: Option<&Value>,
        render: impl FnOnce() -> Result<String, E>,
    ) -> Result<String, E> {
        let last_read = std::mem::take(&mut *self.0.lock()).pop();
        let mut text = render()?;
        let read = std::mem::take(&mut *self.0.lock());
        let passed = last_read.filter(|_| it.is_some_and(Value::is_number));
        for figure in passed
            .into_iter()
            .chain(read)
            .collect::<indexmap::IndexSet<_>>()
        {
            text += &format!(" [SQL](../queries/{figure}.sql)");
        }
        Ok(text)
    }
}

/// A heading has no link, and sentences in a row that share a figure share one, after the last.
pub fn without_needless_links(line: &str) -> String {
    let links: Vec<_> = pattern!(r" ?\[SQL\]\(\.\./queries/[\w-]+\.sql\)")
        .find_iter(line)
        .collect();
    let mut kept = line.to_owned();
    for (index, link) in links.iter().enumerate().rev() {
        let is_repeated = links
            .get(index + 1)
            .is_some_and(|next| next.as_str() == link.as_str());
        if is_repeated || line.starts_with('#') {
            kept.replace_range(link.range(), "");
        }
    }
    kept
}
