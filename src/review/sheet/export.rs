//! Writes the queue as CSV or as a workbook.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use rust_xlsxwriter::{DataValidation, Format, FormatAlign, Workbook};

use super::answers::STAMPED;
use super::columns::{self, COLUMNS, Row};
use crate::disclosure::verdicts::Verdicts;
use crate::tables::reviewed::ReviewItem;
use crate::text::{escape, head_of, pattern};

const LINK_COLUMNS: [&str; 3] = ["link", "website", "repository"];
const PROSE_COLUMNS: [&str; 7] = [
    "listing",
    "question",
    "quotation",
    "context",
    "evidence",
    "covers",
    "reply",
];
/// Excel opens no sheet with more than 65,530 links.
const MOST_LINKED_ROWS: u32 = 20_000;
const LONGEST_CELL: usize = 32_767;

pub type Cells = [String; COLUMNS.len()];

/// One row for each distinct id. `registry` is where the listings can be looked up.
pub fn rows<'i>(
    items: impl IntoIterator<Item = &'i ReviewItem>,
    verdicts: &Verdicts,
    registry: &str,
) -> Vec<Cells> {
    let mut written = HashSet::new();
    let distinct = items.into_iter().filter(|item| written.insert(&item.id));
    distinct
        .map(|item| Row::new(item, verdicts, registry).cells())
        .collect()
}

/// A workbook if `path` ends in `.xlsx`, and else CSV.
pub fn bytes_for(path: &Path, rows: &[Cells]) -> Result<Vec<u8>> {
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"))
    {
        workbook(rows).context("the queue cannot be written as a workbook; try CSV")
    } else {
        csv(rows)
    }
}

fn csv(rows: &[Cells]) -> Result<Vec<u8>> {
    let mut sheet = escape::csv_writer();
    sheet.write_record(columns::names())?;
    for cells in rows {
        sheet.write_record(cells.iter().map(|cell| escape::spreadsheet(cell)))?;
    }
    Ok(sheet.into_inner()?)
}

fn workbook(rows: &[Cells]) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Review")?;
    let last_row = rows.len().max(1) as u32;
    for (column, name) in (0..).zip(columns::names()) {
        let mut format = Format::new().set_align(FormatAlign::Top);
        if STAMPED.contains(&name) {
            format = format.set_background_color("#FFF8E1");
        }
        if ["notified_on", "hold_until"].contains(&name) {
            format = format.set_num_format("yyyy-mm-dd");
        }
        let is_prose = PROSE_COLUMNS.contains(&name);
        if is_prose && name != "covers" {
            format = format.set_text_wrap();
        }
        sheet.set_column_width(column, if is_prose { 45 } else { 16 })?;
        sheet.write_string_with_format(0, column, name, &format.clone().set_bold())?;
        for (row, cells) in (1..).zip(rows) {
            // Formulas are escaped even in a workbook, since someone may save it as CSV and open that.
            let text = escape::spreadsheet(&cells[usize::from(column)]);
            sheet.write_string_with_format(row, column, head_of(&text, LONGEST_CELL), &format)?;
            if LINK_COLUMNS.contains(&name)
                && row <= MOST_LINKED_ROWS
                && pattern!("^https?://").is_match(&text)
            {
                // A URL that a workbook cannot hold stays text.
                let _ = sheet.write_url(row, column, &*text);
            }
        }
        let choices: &[&str] = match name {
            "verdict" => &["confirm", "reject", "unsure"],
            "feature" => &["yes", "no"],
            _ => continue,
        };
        let drop_down = DataValidation::new().allow_list_strings(choices)?;
        sheet.add_data_validation(1, column, last_row, column, &drop_down)?;
    }
    sheet.set_freeze_panes(1, 2)?;
    sheet.autofilter(0, 0, last_row, COLUMNS.len() as u16 - 1)?;
    Ok(workbook.save_to_buffer()?)
}
