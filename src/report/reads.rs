//! Which tables and columns a figure reads, as SQLite itself tells while it prepares the query.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use crate::tables::{self, Table};

/// The columns that are read, by table. A table whose rows are only counted needs no column.
pub type ColumnsRead = BTreeMap<String, BTreeSet<String>>;

pub fn of_all(queries: &BTreeMap<String, String>) -> Result<ColumnsRead> {
    let mut empty = Connection::open_in_memory()?;
    for table in tables::ALL {
        let columns: Vec<_> = table
            .all_columns()
            .map(|column| format!("\"{}\"", column.name))
            .collect();
        empty.execute_batch(&format!(
            "CREATE TABLE {} ({})",
            table.name,
            columns.join(", ")
        ))?;
    }

    let reads = Arc::new(Mutex::new(ColumnsRead::new()));
    let noted = reads.clone();
    empty.authorizer(Some(move |context: AuthContext| {
        if let AuthAction::Read {
            table_name,
            column_name,
        } = context.action
        {
            noted
                .lock()
                .entry(table_name.to_lowercase())
                .or_default()
                .insert(column_name.to_owned());
        }
        allow_only_reading(context)
    }))?;
    for (name, sql) in queries {
        empty
            .prepare(sql)
            .with_context(|| format!("in the figure {name}.sql"))?;
        add_join_columns(&mut reads.lock(), &sql.to_lowercase());
    }
    Ok(std::mem::take(&mut reads.lock()))
}

pub fn allow_only_reading(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }
}

/// SQLite does not show the authorizer the columns that `USING` and `NATURAL JOIN` compare.
fn add_join_columns(reads: &mut ColumnsRead, sql: &str) {
    let is_natural = words(sql).any(|word| word == "natural");
    let using_lists = sql
        .split("using")
        .skip(1)
        .filter_map(|rest| rest.split(')').next());
    let compared: Vec<_> = using_lists.flat_map(words).collect();
    let is_named = |table: &&Table| words(sql).any(|word| word == table.name);
    for table in tables::ALL.iter().filter(is_named) {
        for column in table
            .all_columns()
            .filter(|column| is_natural || compared.contains(&column.name))
        {
            reads
                .entry(table.name.to_owned())
                .or_default()
                .insert(column.name.to_owned());
        }
    }
}

fn words(sql: &str) -> impl Iterator<Item = &str> {
    sql.split(|character: char| !character.is_alphanumeric() && character != '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_by(sql: &str) -> Vec<String> {
        let reads = of_all(&[("a".into(), sql.into())].into()).unwrap();
        reads
            .iter()
            .flat_map(|(table, columns)| {
                columns
                    .iter()
                    .map(move |column| format!("{table}.{column}"))
            })
            .collect()
    }

    #[test]
    fn only_what_is_read_counts_however_it_is_spelled() {
        assert_eq!(
            read_by("SELECT NAME AS description /* from checks */ FROM main.[Tools]"),
            ["tools.name"]
        );
        assert_eq!(read_by("SELECT count(*) FROM tools"), ["tools."]);
    }

    #[test]
    fn the_columns_of_a_join_count() {
        assert_eq!(
            read_by("SELECT server FROM remotes JOIN tools USING (url)"),
            ["remotes.server", "remotes.url", "tools.url"]
        );
        assert!(
            read_by("SELECT 1 FROM remotes NATURAL JOIN oauth")
                .contains(&"oauth.census".to_owned())
        );
    }
}
