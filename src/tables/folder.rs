//! A folder of tables, read in small batches, so that memory does not grow with a table.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_schema::{DataType, Schema};
use chrono::DateTime;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::writer::{CellWriter, Writer};
use super::{Cell, Column, Row, Table};

/// A `tables/` folder.
#[derive(Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn path_of(&self, table: &str) -> PathBuf {
        self.0.join(format!("{table}.parquet"))
    }

    pub fn has(&self, table: &str) -> bool {
        self.path_of(table).is_file()
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.schema_of(table)
            .is_some_and(|schema| schema.field_with_name(column).is_ok())
    }

    /// Whether the folder has every table and column of this version.
    pub fn is_whole(&self) -> bool {
        super::ALL.iter().all(|table| self.has(table.name)) && self.lacks_only(|_| false)
    }

    /// Whether this version can read the folder: every column that it lacks has a default value.
    pub fn is_readable(&self) -> bool {
        self.lacks_only(|column| column.may_be_absent)
    }

    fn lacks_only(&self, may_lack: fn(&Column) -> bool) -> bool {
        super::ALL.iter().all(|table| {
            let Some(schema) = self.schema_of(table.name) else {
                return self.predates(table.name);
            };
            table
                .columns
                .iter()
                .all(|column| may_lack(column) || schema.field_with_name(column.name).is_ok())
        })
    }

    fn predates(&self, table: &str) -> bool {
        super::ADDED_LATER.contains(&table) && !self.has(table)
    }

    fn schema_of(&self, table: &str) -> Option<Arc<Schema>> {
        let file = File::open(self.path_of(table)).ok()?;
        Some(
            ParquetRecordBatchReaderBuilder::try_new(file)
                .ok()?
                .schema()
                .clone(),
        )
    }

    pub fn writer<R: Row>(&self, census: &str) -> Result<Writer<R>> {
        Ok(Writer::new(self.cell_writer(&R::TABLE, census)?))
    }

    pub fn cell_writer(&self, table: &Table, census: &str) -> Result<CellWriter> {
        let path = self.path_of(table.name);
        CellWriter::create(&path, table, census)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn write<R: Row>(&self, census: &str, rows: impl IntoIterator<Item = R>) -> Result<()> {
        let mut writer = self.writer(census)?;
        writer.extend(rows)?;
        writer.finish()
    }

    pub fn try_for_each<R: Row>(&self, mut take: impl FnMut(R) -> Result<()>) -> Result<()> {
        let names: Vec<_> = R::TABLE.columns.iter().map(|column| column.name).collect();
        let unknown = || {
            format!(
                "{} holds a row of another version; run `analyze`",
                self.path_of(R::TABLE.name).display()
            )
        };
        self.scan(R::TABLE.name, &names, |cells| {
            take(R::from_cells(cells).with_context(unknown)?)
        })
    }

    /// Writes a table again, with each row as `change` leaves it.
    pub fn rewrite<R: Row>(&self, census: &str, mut change: impl FnMut(R) -> R) -> Result<()> {
        let mut writer = self.writer(census)?;
        self.try_for_each(|row| writer.push(&change(row)))?;
        writer.finish()
    }

    /// Puts these tables into `other` too, without copying their bytes where that is possible.
    pub fn link_into(&self, other: &Self) -> Result<()> {
        for table in super::ALL.iter().filter(|table| self.has(table.name)) {
            let (from, to) = (self.path_of(table.name), other.path_of(table.name));
            std::fs::hard_link(&from, &to)
                .or_else(|_| std::fs::copy(&from, &to).map(drop))
                .with_context(|| format!("cannot write {}", to.display()))?;
        }
        Ok(())
    }

    pub fn for_each<R: Row>(&self, mut take: impl FnMut(R)) -> Result<()> {
        self.try_for_each(|row| {
            take(row);
            Ok(())
        })
    }

    pub fn select<R: Row>(&self, is_wanted: impl Fn(&R) -> bool) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        self.for_each(|row| rows.extend(Some(row).filter(&is_wanted)))?;
        Ok(rows)
    }

    pub fn all<R: Row>(&self) -> Result<Vec<R>> {
        self.select(|_| true)
    }

    /// Reads only `columns`. One that an older version did not write is null.
    pub fn scan(
        &self,
        table: &str,
        columns: &[&str],
        mut take: impl FnMut(&[Cell]) -> Result<()>,
    ) -> Result<()> {
        self.scan_cells(table, columns, &mut take)
    }

    // Not generic, so that the Parquet reader is compiled once.
    fn scan_cells(
        &self,
        table: &str,
        columns: &[&str],
        take: &mut dyn FnMut(&[Cell]) -> Result<()>,
    ) -> Result<()> {
        if self.predates(table) {
            return Ok(());
        }
        let path = self.path_of(table);
        let failed = || format!("cannot read {}; `analyze` rebuilds it", path.display());
        let builder =
            ParquetRecordBatchReaderBuilder::try_new(File::open(&path).with_context(failed)?)
                .with_context(failed)?;
        let wanted = ProjectionMask::columns(builder.parquet_schema(), columns.iter().copied());
        for batch in builder
            .with_projection(wanted)
            .with_batch_size(256)
            .build()
            .with_context(failed)?
        {
            let batch = batch.with_context(failed)?;
            let arrays: Vec<_> = columns
                .iter()
                .map(|name| batch.column_by_name(name).map(with_lists_as_text))
                .collect();
            let mut cells = Vec::with_capacity(arrays.len());
            for row in 0..batch.num_rows() {
                cells.clear();
                cells.extend(arrays.iter().map(|array| {
                    array
                        .as_ref()
                        .and_then(|array| cell_at(array, row))
                        .unwrap_or(Cell::Null)
                }));
                take(&cells)?;
            }
        }
        Ok(())
    }
}

fn with_lists_as_text(array: &ArrayRef) -> ArrayRef {
    let Some(lists) = array.as_list_opt::<i32>() else {
        return array.clone();
    };
    let joined = |list: ArrayRef| {
        let words = list.as_string_opt::<i32>()?.iter().flatten();
        Some(Vec::from_iter(words).join(" "))
    };
    Arc::new(StringArray::from_iter(
        lists.iter().map(|list| joined(list?)),
    ))
}

fn cell_at(array: &ArrayRef, row: usize) -> Option<Cell<'_>> {
    Some(match array.data_type() {
        _ if array.is_null(row) => Cell::Null,
        DataType::Utf8 => Cell::Text(array.as_string_opt::<i32>()?.value(row)),
        DataType::Int64 => Cell::Integer(array.as_primitive_opt::<Int64Type>()?.value(row)),
        DataType::Float64 => Cell::Real(array.as_primitive_opt::<Float64Type>()?.value(row)),
        DataType::Boolean => Cell::Boolean(array.as_boolean_opt()?.value(row)),
        _ => Cell::Time(DateTime::from_timestamp_micros(
            array
                .as_primitive_opt::<TimestampMicrosecondType>()?
                .value(row),
        )?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sent::Stage;
    use crate::tables::probed::Request;

    #[test]
    fn rows_come_back_as_written_across_batches() {
        let folder = tempfile::tempdir().unwrap();
        let tables = Folder(folder.path().into());
        let row = |index: i64| Request {
            time: DateTime::from_timestamp_micros(index * 1_000_001).unwrap(),
            epoch_second: index,
            stage: Stage::Probe,
            site: (index % 2 == 0).then(|| "사이트.test".into()),
            url: format!("https://a.test/{index}"),
            http_method: "POST".into(),
            rpc_method: None,
            status: Some(200),
            duration_ms: 3,
            failure: None,
        };
        tables.write("month", (0..3000).map(row)).unwrap();
        let json = |rows: Vec<Request>| serde_json::to_value(rows).unwrap();
        assert_eq!(
            json(tables.all().unwrap()),
            json((0..3000).map(row).collect())
        );
        let mut seen = 0;
        let check = |cells: &[Cell]| {
            assert_eq!(cells, [Cell::Text("month"), Cell::Null]);
            seen += 1;
            Ok(())
        };
        tables
            .scan("requests", &["census", "added_later"], check)
            .unwrap();
        assert_eq!(seen, 3000);
    }
}
