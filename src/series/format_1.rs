//! Reads a `series.json` of format 1, which had one set of options for every destination.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::text::json::each;

/// Each publication, and each folder that holds one, starts with the options that the series had.
pub fn migrated(old: Value) -> Value {
    let options = |paths: &Value, more: Value| {
        let mut options = paths.as_object().cloned().unwrap_or_default();
        options.extend(more.as_object().cloned().unwrap_or_default());
        options
    };
    let notice = &old["required_notice"];
    let publication = |it: &Value| json!({"run": it["run"], "path": it["path"], "digest": it["digest"], "options": options(&it["paths"], json!({"notice": notice}))});
    let folders =
        each(&old["publications"]).filter_map(|it| Path::new(it["path"].as_str()?).parent());
    let destination = |path: &Path| {
        let notice = notice["days"].is_u64().then_some(notice);
        let shared = json!({"notice": notice, "author": old["author"], "license": old["license"], "base_url": old["base_url"]});
        json!({"path": path, "options": options(&old["paths"], shared)})
    };
    json!({
        "format_version": 1,
        "longest_notice": notice["days"],
        "letter_days": old["letter_days"],
        "destinations": Vec::from_iter(BTreeSet::from_iter(folders).into_iter().map(destination)),
        "publications": Vec::from_iter(each(&old["publications"]).map(publication)),
        "told_to_registry": Vec::from_iter(each(&old["told_to_registry"])),
    })
}
