//! Writing a table in small batches, so that memory does not grow with it.

use std::fs::File;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Float64Builder, Int64Builder, ListBuilder, StringBuilder,
    TimestampMicrosecondBuilder,
};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::{Cell, ColumnType, Row, Table};

/// A table is written under this extension and renamed once it is whole. So it can be rewritten while it is being read,
/// and a hard link to the old file keeps the old rows.
const UNFINISHED: &str = "unfinished";
const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 256 << 10;

enum Pending {
    Text(StringBuilder),
    Integer(Int64Builder),
    Real(Float64Builder),
    Boolean(BooleanBuilder),
    Time(TimestampMicrosecondBuilder),
    List(ListBuilder<StringBuilder>),
}

impl Pending {
    fn new(column_type: ColumnType) -> (Self, DataType) {
        match column_type {
            ColumnType::Text => (Self::Text(StringBuilder::new()), DataType::Utf8),
            ColumnType::Integer => (Self::Integer(Int64Builder::new()), DataType::Int64),
            ColumnType::Real => (Self::Real(Float64Builder::new()), DataType::Float64),
            ColumnType::Boolean => (Self::Boolean(BooleanBuilder::new()), DataType::Boolean),
            ColumnType::List => (
                Self::List(ListBuilder::new(StringBuilder::new())),
                DataType::new_list(DataType::Utf8, true),
            ),
            ColumnType::Time => (
                Self::Time(TimestampMicrosecondBuilder::new().with_timezone("UTC")),
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            ),
        }
    }

    fn push(&mut self, cell: Cell) {
        match (self, cell) {
            (Self::Text(column), Cell::Text(text)) => column.append_value(text),
            (Self::Integer(column), Cell::Integer(number)) => column.append_value(number),
            (Self::Real(column), Cell::Real(number)) => column.append_value(number),
            (Self::Boolean(column), Cell::Boolean(truth)) => column.append_value(truth),
            (Self::Time(column), Cell::Time(time)) => column.append_value(time.timestamp_micros()),
            (Self::List(column), Cell::Text(words)) => {
                column.append_value(words.split_whitespace().map(Some))
            }
            (Self::List(column), _) => column.append_null(),
            (Self::Text(column), _) => column.append_null(),
            (Self::Integer(column), _) => column.append_null(),
            (Self::Real(column), _) => column.append_null(),
            (Self::Boolean(column), _) => column.append_null(),
            (Self::Time(column), _) => column.append_null(),
        }
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(column) => ArrayBuilder::finish(column),
            Self::Integer(column) => ArrayBuilder::finish(column),
            Self::Real(column) => ArrayBuilder::finish(column),
            Self::Boolean(column) => ArrayBuilder::finish(column),
            Self::Time(column) => ArrayBuilder::finish(column),
            Self::List(column) => ArrayBuilder::finish(column),
        }
    }
}

/// Writes the rows of one table.
pub struct Writer<R> {
    cells: CellWriter,
    row: PhantomData<R>,
}

impl<R: Row> Writer<R> {
    pub(super) fn new(cells: CellWriter) -> Self {
        Self {
            cells,
            row: PhantomData,
        }
    }

    pub fn push(&mut self, row: &R) -> Result<()> {
        self.cells.push(&mut row.cells())
    }

    pub fn extend(&mut self, rows: impl IntoIterator<Item = R>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.push(&row))
    }

    /// Writes out the buffered rows, so that the writer takes little memory until its next row.
    pub fn flush(&mut self) -> Result<()> {
        let cells = &mut self.cells;
        let written = cells.write_batch().and_then(|()| Ok(cells.file.flush()?));
        written.with_context(|| format!("cannot write {}", cells.path.display()))
    }

    pub fn finish(self) -> Result<()> {
        self.cells.finish()
    }
}

/// Writes rows given as cells, so that it works for any table.
pub struct CellWriter {
    path: PathBuf,
    census: String,
    file: ArrowWriter<File>,
    schema: Arc<Schema>,
    pending: Vec<Pending>,
    pending_rows: usize,
    pending_bytes: usize,
}

impl CellWriter {
    pub(super) fn create(path: &Path, table: &Table, census: &str) -> Result<Self> {
        let mut pending = Vec::new();
        let mut fields = Vec::new();
        for column in table.all_columns() {
            let (builder, data_type) = Pending::new(column.column_type);
            pending.push(builder);
            fields.push(Field::new(column.name, data_type, true));
        }
        let schema = Arc::new(Schema::new(fields));
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_data_page_size_limit(PAGE_BYTES)
            .set_dictionary_page_size_limit(PAGE_BYTES);
        let file = ArrowWriter::try_new(
            File::create(path.with_extension(UNFINISHED))?,
            schema.clone(),
            Some(properties.build()),
        )?;
        Ok(Self {
            path: path.to_owned(),
            census: census.to_owned(),
            file,
            schema,
            pending,
            pending_rows: 0,
            pending_bytes: 0,
        })
    }

    pub fn push(&mut self, cells: &mut dyn Iterator<Item = Cell>) -> Result<()> {
        self.pending[0].push(Cell::Text(&self.census));
        self.pending_bytes += self.census.len();
        for (column, cell) in self.pending[1..].iter_mut().zip(cells) {
            self.pending_bytes += if let Cell::Text(text) = cell {
                text.len()
            } else {
                8
            };
            column.push(cell);
        }
        self.pending_rows += 1;
        if self.pending_rows >= BATCH_ROWS || self.pending_bytes >= BATCH_BYTES {
            self.write_batch()
                .with_context(|| format!("cannot write {}", self.path.display()))?;
        }
        Ok(())
    }

    fn write_batch(&mut self) -> Result<()> {
        let arrays = self.pending.iter_mut().map(Pending::finish).collect();
        self.pending_rows = 0;
        self.pending_bytes = 0;
        self.file
            .write(&RecordBatch::try_new(self.schema.clone(), arrays)?)?;
        if self.file.in_progress_size() >= ROW_GROUP_BYTES {
            self.file.flush()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let path = self.path.clone();
        let mut finish = move || -> Result<()> {
            self.write_batch()?;
            // `into_inner` would turn a full disk into text, and so into the wrong exit status.
            self.file.finish()?;
            self.file.inner_mut().sync_all()?;
            Ok(std::fs::rename(
                self.path.with_extension(UNFINISHED),
                &self.path,
            )?)
        };
        finish().with_context(|| format!("cannot write {}", path.display()))
    }
}
