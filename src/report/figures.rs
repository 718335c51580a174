//! Runs each figure's SQL on the Parquet tables, through a temporary SQLite file that holds only the columns read.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result, bail};
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, params_from_iter};
use serde::ser::{Serialize, SerializeSeq, Serializer};
use serde_json::Value;

use super::reads;
use crate::store::scratch;
use crate::tables::{self, Cell, Column, ColumnType, Folder, Table};
use crate::text::identifiers::Identifiers;
use crate::text::secrets;

pub type Figures = BTreeMap<String, Figure>;

/// Serialises as a list of objects.
#[derive(Clone, Default)]
pub struct Figure {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Figure {
    pub fn objects(&self) -> impl Iterator<Item = BTreeMap<&str, &Value>> {
        self.rows
            .iter()
            .map(|row| self.columns.iter().map(String::as_str).zip(row).collect())
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(self.rows.len()))?;
        self.objects()
            .try_for_each(|object| list.serialize_element(&object))?;
        list.end()
    }
}

/// Redacts secrets for the pages of a local report, since people share those. A publication's tables have no secrets.
pub fn redacted(figures: &Figures, spared: &Identifiers) -> Figures {
    let mut figures = figures.clone();
    let rows = figures.values_mut().flat_map(|figure| &mut figure.rows);
    for cell in rows.flatten() {
        if let Value::String(text) = cell {
            *text = secrets::redact_sparing(text, spared).into_owned();
        }
    }
    figures
}

/// Refuses a figure of the user's that reads a withheld column, since it would be published with another number.
/// `is_withheld` takes the names of a table and of its column.
pub fn check_own(
    queries: &BTreeMap<String, String>,
    is_withheld: &dyn Fn(&str, &str) -> bool,
) -> Result<()> {
    for (name, sql) in queries {
        let mut withheld = Vec::new();
        for (table, columns) in reads::of_all(&[(name.clone(), sql.clone())].into())? {
            let columns = columns.iter().filter(|column| is_withheld(&table, column));
            withheld.extend(columns.map(|column| format!("{table}.{column}")));
        }
        if !withheld.is_empty() {
            bail!(
                "your figure {name}.sql reads {}, which a publication withholds; change the figure, or take it out of the templates",
                withheld.join(", ")
            );
        }
    }
    Ok(())
}

pub fn run(folder: &Folder, queries: &BTreeMap<String, String>) -> Result<Figures> {
    let mut database = scratch::database()?;
    database.execute_batch("PRAGMA case_sensitive_like = ON")?;
    let reads = reads::of_all(queries)?;
    for table in tables::ALL {
        if let Some(columns) = reads.get(table.name) {
            load(&database, folder, table, columns)
                .with_context(|| format!("cannot load {} into a temporary database", table.name))?;
        }
    }
    database.authorizer(Some(reads::allow_only_reading))?;
    let run = |(name, sql): (&String, &String)| {
        Ok((
            name.clone(),
            query(&database, sql).with_context(|| format!("in the figure {name}.sql"))?,
        ))
    };
    queries.iter().map(run).collect()
}

fn load(
    database: &Connection,
    folder: &Folder,
    table: &Table,
    read: &BTreeSet<String>,
) -> Result<()> {
    let mut columns: Vec<_> = table
        .all_columns()
        .filter(|column| read.contains(column.name))
        .collect();
    if columns.is_empty() {
        columns.push(&tables::CENSUS);
    }
    let declaration = |&&Column {
                           name, column_type, ..
                       }: &&Column| match column_type {
        ColumnType::Text | ColumnType::Time | ColumnType::List => format!("\"{name}\" TEXT"),
        ColumnType::Integer | ColumnType::Boolean => format!("\"{name}\" INTEGER"),
        ColumnType::Real => format!("\"{name}\" REAL"),
    };
    let declarations: Vec<_> = columns.iter().map(declaration).collect();
    database.execute_batch(&format!(
        "BEGIN; CREATE TABLE {} ({});",
        table.name,
        declarations.join(", ")
    ))?;
    let mut insert = database.prepare(&format!(
        "INSERT INTO {} VALUES ({})",
        table.name,
        vec!["?"; columns.len()].join(", ")
    ))?;
    let names: Vec<_> = columns.iter().map(|column| column.name).collect();
    folder.scan(table.name, &names, |cells| {
        Ok(insert.execute(params_from_iter(cells)).map(drop)?)
    })?;
    Ok(database.execute_batch("COMMIT")?)
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match *self {
            Self::Null => ValueRef::Null.to_sql(parameter),
            Self::Text(text) => text.to_sql(parameter),
            Self::Integer(number) => number.to_sql(parameter),
            Self::Real(number) => number.to_sql(parameter),
            Self::Boolean(truth) => truth.to_sql(parameter),
            Self::Time(time) => time
                .format("%Y-%m-%d %H:%M:%S%.6f")
                .to_string()
                .to_sql(parameter),
        }
    }
}

fn query(database: &Connection, sql: &str) -> Result<Figure> {
    let mut statement = database.prepare(sql)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    if columns.is_empty() || columns.iter().collect::<HashSet<_>>().len() < columns.len() {
        bail!("a figure is one SELECT whose columns have distinct names");
    }
    let value = |cell: ValueRef| match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    };
    let mut found = statement.query([])?;
    let mut rows = Vec::new();
    while let Some(row) = found.next()? {
        rows.push(
            (0..columns.len())
                .map(|index| row.get_ref(index).map(value))
                .collect::<Result<_, _>>()?,
        );
    }
    Ok(Figure { columns, rows })
}
