//! One tool as a census recorded it, and how two lists of them differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::change::ToolChangeKind;
use crate::tables::packaged::PackageTool;
use crate::tables::probed::Tool;
use crate::text::{json, pattern};

const HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];
/// The keywords of JSON Schema whose lists are sets.
const UNORDERED: [&str; 6] = ["required", "enum", "type", "anyOf", "oneOf", "allOf"];

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Definition {
    name: String,
    description: Option<String>,
    title: Option<String>,
    schema: Option<String>,
    hints: [Option<bool>; 4],
    /// The reader understood only a part of its schema or hints.
    is_partial: bool,
}

impl Definition {
    pub fn of_served(tool: Tool) -> Self {
        Self {
            name: tool.name,
            description: tool.description.as_deref().map(str::to_owned),
            title: tool.title.as_deref().map(str::to_owned),
            schema: tool.input_schema.as_deref().map(str::to_owned),
            hints: [
                tool.read_only_hint,
                tool.destructive_hint,
                tool.idempotent_hint,
                tool.open_world_hint,
            ],
            is_partial: false,
        }
    }

    pub fn of_declared(tool: PackageTool) -> Self {
        Self {
            name: tool.name,
            description: tool.description.as_deref().map(str::to_owned),
            title: None,
            schema: tool.input_schema.as_deref().map(str::to_owned),
            hints: [
                tool.read_only_hint,
                tool.destructive_hint,
                tool.idempotent_hint,
                tool.open_world_hint,
            ],
            is_partial: !tool.resolved,
        }
    }

    fn sorted_schema(&self) -> Option<String> {
        let schema = self.schema.as_deref()?;
        match json::bounded(schema) {
            Some(mut parsed) if !parsed.cut => {
                sort_sets(&mut parsed.value);
                Some(parsed.value.to_string())
            }
            _ => Some(schema.to_owned()),
        }
    }

    fn hints_as_text(&self) -> Option<String> {
        let given = HINTS.iter().zip(self.hints);
        let given: Vec<_> = given
            .filter_map(|(name, hint)| Some(format!("{name}: {}", hint?)))
            .collect();
        (!given.is_empty()).then(|| given.join(", "))
    }
}

/// The keys of a `Value` are sorted already.
fn sort_sets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort_sets),
        Value::Object(members) => {
            for (key, member) in members {
                sort_sets(member);
                if let Value::Array(items) = member
                    && UNORDERED.contains(&key.as_str())
                {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
        }
        _ => {}
    }
}

pub struct Difference {
    pub tool: String,
    pub kind: ToolChangeKind,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Difference {
    pub fn is_in_digits_only(&self) -> bool {
        let without_numbers = |text: &Option<String>| {
            let numbers = pattern!("[0-9]+(?:[.,][0-9]+)*");
            numbers
                .replace_all(text.as_deref().unwrap_or_default(), "0")
                .into_owned()
        };
        self.kind == ToolChangeKind::Description
            && without_numbers(&self.old) == without_numbers(&self.new)
    }
}

/// The differences, in the order of the tools' names. Tools of one name are paired in the order of their descriptions.
pub fn differences(old: Vec<Definition>, new: Vec<Definition>) -> Vec<Difference> {
    let mut by_name = BTreeMap::<String, [Vec<Definition>; 2]>::new();
    for (side, tools) in [old, new].into_iter().enumerate() {
        for tool in tools {
            by_name.entry(tool.name.clone()).or_default()[side].push(tool);
        }
    }
    let mut differences = Vec::new();
    for (name, [old, new]) in by_name {
        let (old, new) = (only_in(&old, &new), only_in(&new, &old));
        for index in 0..old.len().max(new.len()) {
            let parts = differing_parts(old.get(index).copied(), new.get(index).copied());
            differences.extend(parts.into_iter().map(|(kind, old, new)| Difference {
                tool: name.clone(),
                kind,
                old,
                new,
            }));
        }
    }
    differences
}

fn only_in<'d>(one: &'d [Definition], other: &[Definition]) -> Vec<&'d Definition> {
    let other = std::collections::BTreeSet::from_iter(other);
    let own = std::collections::BTreeSet::from_iter(one);
    own.into_iter()
        .filter(|tool| !other.contains(tool))
        .collect()
}

type Part = (ToolChangeKind, Option<String>, Option<String>);

fn differing_parts(old: Option<&Definition>, new: Option<&Definition>) -> Vec<Part> {
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) => (old, new),
        (None, Some(new)) => return vec![(ToolChangeKind::Added, None, new.description.clone())],
        (Some(old), None) => return vec![(ToolChangeKind::Removed, old.description.clone(), None)],
        (None, None) => return Vec::new(),
    };
    let mut parts = vec![
        (
            ToolChangeKind::Description,
            old.description.clone(),
            new.description.clone(),
        ),
        (
            ToolChangeKind::Description,
            old.title.clone(),
            new.title.clone(),
        ),
    ];
    if !old.is_partial && !new.is_partial {
        parts.push((
            ToolChangeKind::Schema,
            old.sorted_schema(),
            new.sorted_schema(),
        ));
        parts.push((
            ToolChangeKind::Hint,
            old.hints_as_text(),
            new.hints_as_text(),
        ));
    }
    parts.retain(|(_, old, new)| {
        old.as_deref().unwrap_or_default() != new.as_deref().unwrap_or_default()
    });
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool(name: &str, description: &str, schema: &str) -> Definition {
        Definition {
            name: name.into(),
            description: Some(description.into()),
            schema: Some(schema.into()),
            ..Definition::default()
        }
    }

    fn kinds(old: Vec<Definition>, new: Vec<Definition>) -> Vec<String> {
        differences(old, new)
            .iter()
            .map(|it| format!("{} {}", it.tool, it.kind))
            .collect()
    }

    #[test]
    fn reordering_is_no_change() {
        let old = vec![
            tool("a", "One.", r#"{"required":["x","y"],"type":"object"}"#),
            tool("b", "Two.", "{}"),
            tool("b", "Three.", "{}"),
        ];
        let new = vec![
            tool("b", "Three.", "{}"),
            tool("b", "Two.", "{ }"),
            tool("a", "One.", r#"{"type":"object","required":["y","x"]}"#),
        ];
        assert_eq!(kinds(old, new), [""; 0]);
    }

    #[test]
    fn each_kind_of_change_has_its_row() {
        let old = vec![
            tool("a", "One.", r#"{"default":[1,2]}"#),
            tool("b", "", "{}"),
        ];
        let mut changed = tool("a", "Once.", r#"{"default":[2,1]}"#);
        changed.hints[0] = Some(true);
        assert_eq!(
            kinds(old, vec![changed, tool("c", "", "{}")]),
            [
                "a description",
                "a schema",
                "a hint",
                "b removed",
                "c added"
            ]
        );
    }

    #[test]
    fn a_schema_that_was_understood_in_part_is_not_compared() {
        let partial = Definition {
            is_partial: true,
            ..tool("a", "One.", "{}")
        };
        assert_eq!(
            kinds(
                vec![tool("a", "One.", r#"{"type":"object"}"#)],
                vec![partial]
            ),
            [""; 0]
        );
    }
}
