//! Finds the rows of a filled-in sheet, even with text above the headings or with the columns reordered.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::columns;
use super::grid::{self, Grid, GridRow, Grids};
use super::row::SheetRow;
use crate::text::{pattern, shorten};

#[derive(Default)]
pub struct Sheet {
    pub entries: Vec<SheetRow>,
    /// The headings of columns that hold something and are not read.
    pub ignored_columns: Vec<String>,
    /// Whether it has text above its headings, on another worksheet or in a comment.
    pub has_other_text: bool,
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::of(std::fs::read(path)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn of(bytes: Vec<u8>) -> Result<Self> {
        let has_headings = |grid: &Grid| grid.iter().any(is_heading);
        let mut has_other_text = grid::has_comments(&bytes);
        let grids = match grid::of(bytes)? {
            Grids::Worksheets {
                visible,
                has_hidden,
            } => {
                let (sheets, others): (Vec<_>, Vec<_>) =
                    visible.into_iter().partition(has_headings);
                has_other_text |= has_hidden || others.iter().any(|other| !other.is_empty());
                sheets
            }
            Grids::Readings(all) => Vec::from_iter(all.into_iter().find(has_headings)),
        };
        if grids.is_empty() {
            bail!(
                "no row has the headings `id` and `verdict`; is it a sheet from `review export`, saved as .xlsx or as CSV in UTF-8? Hidden worksheets are not read"
            );
        }
        let mut sheet = Self {
            has_other_text,
            ..Self::default()
        };
        for grid in grids {
            // Two sheets may have been pasted under each other, each with its own headings.
            let mut headings: Option<Vec<String>> = None;
            for row in grid {
                if is_heading(&row) {
                    headings = Some(row.cells);
                } else if let Some(headings) = &headings {
                    sheet.add(headings, row)?;
                } else {
                    sheet.has_other_text |= row
                        .cells
                        .iter()
                        .any(|cell| !cell.is_empty() && !cell.starts_with("sep="));
                }
            }
        }
        Ok(sheet)
    }

    fn add(&mut self, headings: &[String], mut row: GridRow) -> Result<()> {
        let swallows_a_row = |cell: &String| pattern!(r"\n[a-z]-[0-9a-f]{24}[,;\t]").is_match(cell);
        if row.cells.iter().any(swallows_a_row) {
            bail!(
                "row {} opens a quotation mark that is never closed, and swallows the rows after it",
                row.number
            );
        }
        let mut cells = HashMap::new();
        // A row may end before its last cells, which are then empty.
        row.cells
            .resize(row.cells.len().max(headings.len()), String::new());
        for (index, cell) in row.cells.into_iter().enumerate() {
            let heading = headings.get(index).map_or("", String::as_str);
            let column = column_of(heading);
            if columns::names().any(|name| name == column) {
                if cells.get(&column).is_some_and(|other| *other != cell) {
                    bail!(
                        "two columns are headed `{column}`, and differ in row {}; rename your own",
                        row.number
                    );
                }
                cells.insert(column, cell);
            } else if !cell.is_empty() {
                let name = match heading {
                    "" => format!("number {}", index + 1),
                    heading => shorten(heading, 40),
                };
                if !self.ignored_columns.contains(&name) {
                    self.ignored_columns.push(name);
                }
            }
        }
        self.entries.push(SheetRow {
            row: row.number,
            cells,
        });
        Ok(())
    }
}

/// "Hold until" is `hold_until`.
fn column_of(heading: &str) -> String {
    heading.trim().to_lowercase().replace([' ', '-'], "_")
}

fn is_heading(row: &GridRow) -> bool {
    let has = |column: &str| {
        row.cells
            .iter()
            .any(|cell| cell.len() < 20 && column_of(cell) == column)
    };
    has("id") && has("verdict")
}
