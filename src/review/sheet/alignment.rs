//! Detects a row that holds another row's cells, as when only some columns were sorted.
//! Its verdict would otherwise apply to a different server than the one that the reviewer saw.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::answers::{RowFingerprint, gist_of};
use super::columns::place_of;
use super::row::SheetRow;
use crate::tables::reviewed::ReviewItem;
use crate::text::shorten;

const COMPARED: [&str; 7] = [
    "server",
    "place",
    "tool",
    "field",
    "pointer",
    "quotation",
    "context",
];

fn gists_of(item: &ReviewItem) -> [String; COMPARED.len()] {
    let place = Some(place_of(item));
    let cells = [
        &item.server,
        &place,
        &item.tool,
        &item.field,
        &item.pointer,
        &item.quotation,
        &item.context,
    ];
    cells.map(|cell| gist_of(cell.as_deref().unwrap_or_default()))
}

pub struct Alignment<'a> {
    /// One id can stand for several rows of the queue.
    by_id: HashMap<&'a str, Vec<&'a ReviewItem>>,
    /// For each compared column, the gist of every row's cell.
    shown: [HashSet<String>; COMPARED.len()],
}

impl<'a> Alignment<'a> {
    pub fn of(items: &'a [ReviewItem]) -> Self {
        let mut alignment = Self {
            by_id: HashMap::new(),
            shown: Default::default(),
        };
        for item in items {
            for id in item.all_keys() {
                alignment.by_id.entry(id).or_default().push(item);
            }
            for (shown, gist) in alignment.shown.iter_mut().zip(gists_of(item)) {
                shown.insert(gist);
            }
        }
        alignment
    }

    /// Refuses a cell that belongs to another row, and any changed server in an accusing row.
    /// Other differences pass, since a spreadsheet or a reviewer may have altered the cell.
    pub fn check(&self, entry: &SheetRow) -> Result<()> {
        if RowFingerprint::of(entry).and_then(|stamp| stamp.shows_the_same_as(entry)) == Some(true)
        {
            return Ok(());
        }
        let Some(items) = self.by_id.get(entry.cell("id").to_lowercase().as_str()) else {
            return Ok(());
        };
        let own: Vec<_> = items.iter().map(|item| gists_of(item)).collect();
        for (index, column) in COMPARED.into_iter().enumerate() {
            let cell = entry.cell(column);
            let gist = gist_of(cell);
            let is_its_own = own.iter().any(|gists| gists[index] == gist)
                || items.iter().any(|item| covers(item, cell));
            let is_accused = column == "server" && items.iter().any(|item| item.question.accuses());
            if !gist.is_empty() && !is_its_own && (is_accused || self.shown[index].contains(&gist))
            {
                bail!(
                    "`{}` under `{column}` is not of this row's id. If some columns were sorted without the others, undo that, or export the queue again",
                    shorten(cell, 60)
                );
            }
        }
        Ok(())
    }
}

/// Whether the row covers this server or tool. A row shows only the first of each, which may differ between months.
fn covers(item: &ReviewItem, name: &str) -> bool {
    let listed = item.covers.as_deref().unwrap_or_default();
    listed
        .split([',', ';', ':'])
        .any(|covered| covered.trim() == name)
}
