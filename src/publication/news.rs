//! What an edition changes, for the terminal: who is newly named, who is withdrawn, and which figures moved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::report::FIGURES_FILE;
use crate::text::{counted, escape, json};

/// The figures of the publication in `folder`. Null if they are missing or damaged, so that everything counts as new.
pub fn figures_in(folder: &Path) -> Value {
    let bytes = std::fs::read(folder.join("report").join(FIGURES_FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn changed_figures(before: &Value, now: &Value) -> Vec<String> {
    let names = [before, now]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|all| all.keys());
    let changed: BTreeSet<_> = names.filter(|name| before[name] != now[name]).collect();
    changed.into_iter().cloned().collect()
}

/// Each named case in words, and whether it is fixed.
fn named_in(figures: &Value) -> BTreeMap<String, bool> {
    let in_words = |row: &Value| {
        let finding = row["finding"].as_str().unwrap_or("third_party");
        let detail = [&row["service"], &row["rule"], &row["field"]]
            .into_iter()
            .find_map(Value::as_str);
        let server = row["server"].as_str().unwrap_or_default();
        // Two sentences of one rule, or two fields of one issuer, are two cases.
        let words = if row["rule"].is_string() {
            &row["quotation"]
        } else {
            &row["field"]
        };
        let words = words
            .as_str()
            .filter(|words| Some(*words) != detail)
            .map(|words| format!(": {words}"));
        (
            format!(
                "{server}: {finding} ({}){}",
                detail.unwrap_or_default(),
                words.unwrap_or_default()
            ),
            row["fixed_on"].is_string(),
        )
    };
    // The first release wrote only `third_party_confirmed`.
    let rows = figures
        .get("named_findings")
        .unwrap_or(&figures["third_party_confirmed"]);
    let mut named = BTreeMap::new();
    for (case, is_fixed) in json::each(rows).map(in_words) {
        *named.entry(case).or_insert(true) &= is_fixed;
    }
    named
}

/// `changed` names the figures that differ.
pub fn lines(before: &Value, now: &Value, changed: &[String]) -> Vec<String> {
    let (was_named, is_named) = (named_in(before), named_in(now));
    let only_in = |one: &BTreeMap<String, bool>, other: &BTreeMap<String, bool>| -> Vec<String> {
        one.keys()
            .filter(|case| !other.contains_key(*case))
            .cloned()
            .collect()
    };
    let turned = |to_fixed: bool| -> Vec<String> {
        let turned = is_named.iter().filter(|(case, is_fixed)| {
            **is_fixed == to_fixed && was_named.get(*case) == Some(&!to_fixed)
        });
        turned.map(|(case, _)| case.clone()).collect()
    };
    let groups = [
        ("Newly named", only_in(&is_named, &was_named)),
        ("Withdrawn", only_in(&was_named, &is_named)),
        ("Now fixed", turned(true)),
        ("No longer fixed", turned(false)),
    ];
    let mut lines = Vec::new();
    for (heading, cases) in groups.iter().filter(|(_, cases)| !cases.is_empty()) {
        lines.push(format!("  {heading}, {}:", counted(cases.len(), "finding")));
        lines.extend(
            cases
                .iter()
                .map(|case| format!("    {}", escape::visible(case))),
        );
    }
    if lines.is_empty() {
        lines.push("  Nobody is newly named, and nobody is withdrawn.".into());
    }
    if !before.is_null() {
        let changed = changed.join(", ");
        lines.push(format!(
            "  Figures that changed: {}.",
            if changed.is_empty() { "none" } else { &changed }
        ));
    }
    lines
}
