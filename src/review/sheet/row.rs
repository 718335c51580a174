//! One row of a filled-in sheet, by the names of its columns.

use std::collections::HashMap;

pub struct SheetRow {
    pub row: usize,
    pub cells: HashMap<String, String>,
}

impl SheetRow {
    /// The text of a cell, which is empty where the sheet lacks the column.
    pub fn cell(&self, column: &str) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.cells.values().all(String::is_empty)
    }

    pub fn has(&self, column: &str) -> bool {
        self.cells.contains_key(column)
    }
}
