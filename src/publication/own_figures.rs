//! Refuses a user's own SQL figure if withheld data would change its published value.

use std::collections::BTreeMap;

use anyhow::Result;

use super::gate;
use crate::report::figures;
use crate::tables::reviewed::Disclosure;
use crate::tables::{Cell, Folder, Row};

pub fn check_columns(queries: &BTreeMap<String, String>) -> Result<()> {
    figures::check_own(queries, &gate::is_always_withheld)
}

/// Refuses a figure whose value changes because it reads a column that this publication withholds in some rows.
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
    // `disclosures` is expected to differ, since the census's own tables name servers without requiring a notice.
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
