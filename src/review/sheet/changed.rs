//! Puts first the findings that a tool gained since the previous census, as those are the likeliest to matter.

use std::collections::HashMap;

use anyhow::Result;

use crate::tables::Folder;
use crate::tables::context::ToolChange;
use crate::tables::reviewed::{Disclosure, ReviewItem};
use crate::text::shorten;

/// Moves the rows of changed tools to the top, and adds to their evidence what the tool said before.
pub fn put_changed_first(items: &mut [ReviewItem], tables: &Folder) -> Result<()> {
    let mut by_disclosure = HashMap::new();
    tables.for_each(|change: ToolChange| {
        if let Some(id) = change.disclosure {
            let before = change
                .old
                .map(|old| format!(" Before: {}", shorten(&old, 1000)));
            by_disclosure.insert(
                id,
                format!("New since the last census.{}", before.unwrap_or_default()),
            );
        }
    })?;
    let mut by_key = HashMap::new();
    tables.for_each(|row: Disclosure| {
        if let Some(note) = row.id.as_ref().and_then(|id| by_disclosure.get(id)) {
            by_key.extend(row.keys().map(|key| (key.to_owned(), note)));
        }
    })?;
    let note_on = |item: &ReviewItem| item.keys().find_map(|key| by_key.get(key).copied());
    items.sort_by_cached_key(|item| note_on(item).is_none());
    for item in items {
        if let Some(note) = note_on(item) {
            item.evidence = Some(
                format!("{} {note}", item.evidence.as_deref().unwrap_or_default())
                    .trim_start()
                    .to_owned(),
            );
        }
    }
    Ok(())
}
