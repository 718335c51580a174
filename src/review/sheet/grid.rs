//! The cells of a workbook, or of CSV with any of the usual separators, as text.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, Reader, SheetVisible, Sheets, XlsxError};

use crate::text::{decode, escape};

const WORKBOOK_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

pub struct GridRow {
    /// The row's number, as a spreadsheet shows it.
    pub number: usize,
    pub cells: Vec<String>,
}

pub type Grid = Vec<GridRow>;

pub enum Grids {
    Worksheets {
        visible: Vec<Grid>,
        has_hidden: bool,
    },
    /// The same text, split at each separator.
    Readings(Vec<Grid>),
}

/// Detects the format from the content, since earlier releases wrote CSV under any file name.
pub fn of(bytes: Vec<u8>) -> Result<Grids> {
    if WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start)) {
        return worksheets(bytes).context("the workbook is damaged, or has a password");
    }
    let text = decode::decode(bytes)?;
    Ok(Grids::Readings(
        [b',', b';', b'\t']
            .map(|separator| split(&text, separator))
            .into(),
    ))
}

/// Whether it is an `.xlsx` workbook with a comment or a note on a cell.
pub fn has_comments(bytes: &[u8]) -> bool {
    let parts = zip::ZipArchive::new(Cursor::new(bytes));
    parts.is_ok_and(|parts| {
        parts
            .file_names()
            .flatten()
            .any(|name| name.to_lowercase().contains("comments"))
    })
}

fn worksheets(bytes: Vec<u8>) -> Result<Grids> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut grids = Vec::new();
    // A hidden worksheet may be an old copy, with verdicts that the reviewer has since taken back.
    let (visible, hidden): (Vec<_>, Vec<_>) = workbook
        .sheets_metadata()
        .iter()
        .cloned()
        .partition(|sheet| sheet.visible == SheetVisible::Visible);
    for calamine::Sheet { name, .. } in visible {
        let mut rows = BTreeMap::<usize, Vec<String>>::new();
        let mut add = |(row, column): (u32, u32), cell: &Data| {
            let text = text_of(cell);
            if !text.is_empty() {
                let cells = rows.entry(row as usize + 1).or_default();
                cells.resize(cells.len().max(column as usize + 1), String::new());
                cells[column as usize] = text;
            }
        };
        if let Sheets::Xlsx(workbook) = &mut workbook {
            // Cell by cell, since a range is the whole rectangle around them, and one stray cell makes that huge.
            let mut cells = match workbook.worksheet_cells_reader(&name) {
                Err(XlsxError::NotAWorksheet(_)) => continue,
                cells => cells?,
            };
            while let Some(cell) = cells.next_cell()? {
                add(cell.get_position(), &cell.get_value().clone().into());
            }
        } else {
            let range = workbook.worksheet_range(&name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, cell) in range.used_cells() {
                add((top + row as u32, left + column as u32), cell);
            }
        }
        grids.push(Vec::from_iter(
            rows.into_iter()
                .map(|(number, cells)| GridRow { number, cells }),
        ));
    }
    Ok(Grids::Worksheets {
        visible: grids,
        has_hidden: !hidden.is_empty(),
    })
}

fn text_of(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}")
        }
        other => escape::from_spreadsheet(other.to_string().trim()),
    }
}

fn split(text: &str, separator: u8) -> Grid {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut number = 0;
    let mut rows = Vec::new();
    for record in reader.records().map_while(Result::ok) {
        let start = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        number += 1 + blank_lines_at(text, start);
        let cells = record
            .iter()
            .map(|cell| escape::from_spreadsheet(cell.trim()));
        rows.push(GridRow {
            number,
            cells: cells.collect(),
        });
    }
    rows
}

/// The parser passes over blank lines, and a spreadsheet counts them.
fn blank_lines_at(text: &str, start: usize) -> usize {
    let (before, rest) = text.split_at(text.floor_char_boundary(start));
    let line_ends = rest
        .chars()
        .take_while(|character| matches!(character, '\r' | '\n'));
    let count = line_ends.filter(|character| *character == '\n').count();
    if before.ends_with('\r') && rest.starts_with('\n') {
        count - 1
    } else {
        count
    }
}
