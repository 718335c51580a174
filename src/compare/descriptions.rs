//! Tools whose description has changed. Only hashes of the older tools are held.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

use crate::model::change::ChangeKind;
use crate::tables::context::Change;
use crate::tables::{Cell, Folder};
use crate::text::pattern;

pub fn changed(old: &Folder, new: &Folder) -> Result<Vec<Change>> {
    let mut before = HashMap::new();
    for_each_tool(old, |url, name, description| {
        before.insert(
            hash((url, name)),
            (hash(description), hash_without_numbers(description)),
        );
    })?;

    let mut changed = BTreeMap::new();
    for_each_tool(new, |url, name, description| {
        let Some(&(whole, without_numbers)) = before.get(&hash((url, name))) else {
            return;
        };
        let tool = (url.to_owned(), name.to_owned());
        if whole == hash(description) {
            // Of two tools with one name, the later counts.
            changed.remove(&tool);
        } else if without_numbers == hash_without_numbers(description) {
            changed.insert(tool, ChangeKind::DigitsChanged);
        } else {
            changed.insert(tool, ChangeKind::DescriptionChanged);
        }
    })?;
    let row = |((url, tool), kind)| Change {
        url: Some(url),
        tool: Some(tool),
        ..Change::of(kind)
    };
    Ok(changed.into_iter().map(row).collect())
}

fn for_each_tool(tables: &Folder, mut take: impl FnMut(&str, &str, &str)) -> Result<()> {
    tables.scan("tools", &["url", "name", "description"], |cells| {
        match cells {
            [Cell::Text(url), Cell::Text(name), Cell::Text(description)] => {
                take(url, name, description)
            }
            [Cell::Text(url), Cell::Text(name), _] => take(url, name, ""),
            _ => {}
        }
        Ok(())
    })
}

fn hash_without_numbers(description: &str) -> u64 {
    hash(pattern!("[0-9]+(?:[.,][0-9]+)*").replace_all(description, "0"))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
