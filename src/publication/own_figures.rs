//! Refuses a figure of the user's that would be published with another number than it had, because of what is withheld.

use std::collections::BTreeMap;

use anyhow::Result;

use super::gate;
use crate::report::figures;
use crate::tables::reviewed::Disclosure;
use crate::tables::{Cell, Folder, Row};

pub fn check_columns(queries: &BTreeMap<String, String>) -> Result<()> {
    figures::check_own(queries, &gate::is_always_withheld)
}

/// The same for a column that this publication withholds in some rows, if that changes the figure.
pub fn check_rows(
    queries: &BTreeMap<String, String>,
    private: &Folder,
    public: &Folder,
) -> Result<()> {
    if queries.is_empty() {
        return Ok(());
    }
    let [before, after] = [private, public].map(|tables| {
        Ok::<_, anyhow::Error>(serde_json::to_value(figures::run(tables, queries)?)?)
    });
    let (before, after) = (before?, after?);
    let mut changed = queries.clone();
    changed.retain(|name, _| before[name] != after[name]);
    // Who is named differs by design, since the census's own tables require no notice.
    let has_fewer_values = |table: &str, column: &str| {
        table != Disclosure::NAME
            && values_in(public, table, column) < values_in(private, table, column)
    };
    figures::check_own(&changed, &has_fewer_values)
}

fn values_in(tables: &Folder, table: &str, column: &str) -> Option<usize> {
    let mut count = 0;
    let counted = tables.scan(table, &[column], |cells| {
        count += cells.iter().filter(|cell| **cell != Cell::Null).count();
        Ok(())
    });
    counted.ok().map(|()| count)
}
