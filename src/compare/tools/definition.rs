//! One tool, or a server's instructions, as a census recorded it, and how two lists of them differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::meaning;
use crate::model::change::ToolChangeKind;
use crate::tables::packaged::PackageTool;
use crate::tables::probed::Tool;
use crate::text::pattern;

const HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Part {
    Instructions,
    Description,
    Title,
    SecondTitle,
    InputSchema,
    OutputSchema,
    Hints,
}

impl Part {
    fn kind(self) -> ToolChangeKind {
        match self {
            Self::Instructions => ToolChangeKind::Instructions,
            Self::Description | Self::Title | Self::SecondTitle => ToolChangeKind::Description,
            Self::InputSchema | Self::OutputSchema => ToolChangeKind::Schema,
            Self::Hints => ToolChangeKind::Hint,
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// `None` for the server's instructions.
    name: Option<String>,
    /// The parts that are known. One that is known to be absent is `None`.
    parts: BTreeMap<Part, Option<String>>,
}

impl Definition {
    fn new<const N: usize>(name: Option<String>, parts: [(Part, Option<&str>); N]) -> Self {
        let parts = parts.map(|(part, text)| (part, text.map(str::to_owned)));
        Self {
            name,
            parts: parts.into(),
        }
    }

    pub fn of_instructions(text: Option<&str>) -> Self {
        Self::new(None, [(Part::Instructions, text)])
    }

    pub fn of_served(tool: Tool) -> Self {
        let hints = hints_as_text([
            tool.read_only_hint,
            tool.destructive_hint,
            tool.idempotent_hint,
            tool.open_world_hint,
        ]);
        let second_title = tool
            .second_title
            .filter(|it| Some(it) != tool.title.as_ref());
        Self::new(
            Some(tool.name),
            [
                (Part::Description, tool.description.as_deref()),
                (Part::Title, tool.title.as_deref()),
                (Part::SecondTitle, second_title.as_deref()),
                (Part::InputSchema, tool.input_schema.as_deref()),
                (Part::OutputSchema, tool.output_schema.as_deref()),
                (Part::Hints, hints.as_deref()),
            ],
        )
    }

    pub fn of_declared(tool: PackageTool) -> Self {
        let hints = hints_as_text([
            tool.read_only_hint,
            tool.destructive_hint,
            tool.idempotent_hint,
            tool.open_world_hint,
        ]);
        let definition = Self::new(
            Some(tool.name),
            [
                (Part::Description, tool.description.as_deref()),
                (Part::Title, tool.title.as_deref()),
                (Part::InputSchema, tool.input_schema.as_deref()),
                (Part::Hints, hints.as_deref()),
            ],
        );
        if tool.resolved {
            definition
        } else {
            definition.understood_in_part()
        }
    }

    fn understood_in_part(mut self) -> Self {
        self.parts.remove(&Part::InputSchema);
        self.parts.remove(&Part::Hints);
        self
    }

    fn text(&self, part: Part) -> Option<String> {
        self.parts.get(&part).cloned().flatten()
    }

    fn meaning(&self, part: Part) -> Option<String> {
        let text = self.parts.get(&part)?.as_deref()?;
        let meaning = match part.kind() {
            ToolChangeKind::Schema => meaning::of_schema(text),
            _ => meaning::of_text(text),
        };
        Some(meaning).filter(|it| !it.is_empty())
    }
}

fn hints_as_text(hints: [Option<bool>; 4]) -> Option<String> {
    let given = HINTS.iter().zip(hints);
    let given: Vec<_> = given
        .filter_map(|(name, hint)| Some(format!("{name}: {}", hint?)))
        .collect();
    (!given.is_empty()).then(|| given.join(", "))
}

pub struct Difference {
    pub tool: Option<String>,
    /// `None` for a tool that was added or removed.
    pub part: Option<Part>,
    pub kind: ToolChangeKind,
    pub old: Option<String>,
    pub new: Option<String>,
    /// False when the part is only written differently, or an earlier release did not store it. It then counts as a
    /// change only if it brought a new finding.
    pub is_certain: bool,
}

impl Difference {
    pub fn is_in_digits_only(&self) -> bool {
        let without_numbers = |text: &Option<String>| {
            let numbers = pattern!("[0-9]+(?:[.,][0-9]+)*");
            meaning::of_text(&numbers.replace_all(text.as_deref().unwrap_or_default(), "0"))
        };
        self.is_certain
            && matches!(
                self.kind,
                ToolChangeKind::Description | ToolChangeKind::Instructions
            )
            && without_numbers(&self.old) == without_numbers(&self.new)
    }
}

/// The differences, in the order of the tools' names. `not_kept` are the parts that one of the censuses has no column
/// for.
pub fn differences(
    old: Vec<Definition>,
    new: Vec<Definition>,
    not_kept: &[Part],
) -> Vec<Difference> {
    let mut by_name = BTreeMap::<_, [Vec<Definition>; 2]>::new();
    for (side, tools) in [old, new].into_iter().enumerate() {
        for tool in tools {
            by_name.entry(tool.name.clone()).or_default()[side].push(tool);
        }
    }
    let mut differences = Vec::new();
    for [old, new] in by_name.values().filter(|[old, new]| old != new) {
        for pair in pairs(old, new, not_kept) {
            match pair {
                (Some(old), Some(new)) => differences.extend(differing_parts(old, new, not_kept)),
                (old, new) => differences.push(added_or_removed(old, new)),
            }
        }
    }
    differences
}

type Pair<'d> = (Option<&'d Definition>, Option<&'d Definition>);

/// Pairs tools of one name: first those that say the same, and then the rest in the order of their descriptions.
fn pairs<'d>(old: &'d [Definition], new: &'d [Definition], not_kept: &[Part]) -> Vec<Pair<'d>> {
    if old.len() <= 1 && new.len() <= 1 {
        return vec![(old.first(), new.first())];
    }
    let [old, mut new] = [old, new].map(|tools| {
        BTreeMap::from_iter(tools.iter().map(|tool| {
            let kept = tool.parts.keys().filter(|part| !not_kept.contains(part));
            (Vec::from_iter(kept.map(|part| tool.meaning(*part))), tool)
        }))
    });
    let mut pairs = Vec::from_iter(
        old.into_iter()
            .map(|(meaning, tool)| (Some(tool), new.remove(&meaning))),
    );
    let mut unpaired = new.into_values();
    for (_, partner) in &mut pairs {
        *partner = partner.or_else(|| unpaired.next());
    }
    pairs.extend(unpaired.map(|tool| (None, Some(tool))));
    pairs
}

fn added_or_removed(old: Option<&Definition>, new: Option<&Definition>) -> Difference {
    Difference {
        tool: old.or(new).and_then(|it| it.name.clone()),
        part: None,
        kind: if old.is_some() {
            ToolChangeKind::Removed
        } else {
            ToolChangeKind::Added
        },
        old: old.and_then(|it| it.text(Part::Description)),
        new: new.and_then(|it| it.text(Part::Description)),
        is_certain: true,
    }
}

fn differing_parts(old: &Definition, new: &Definition, not_kept: &[Part]) -> Vec<Difference> {
    let differing = new
        .parts
        .iter()
        .filter(|(part, text)| old.parts.get(part).is_some_and(|before| before != *text));
    let difference = |(&part, _): (&Part, _)| {
        let meanings = [old, new].map(|it| it.meaning(part));
        let is_certain = !not_kept.contains(&part) && meanings[0] != meanings[1];
        // Schemas are shown in their tidied form, in which they differ only where their meaning does.
        let [before, after] = if is_certain && part.kind() == ToolChangeKind::Schema {
            meanings
        } else {
            [old, new].map(|it| it.text(part))
        };
        Difference {
            tool: new.name.clone(),
            part: Some(part),
            kind: part.kind(),
            old: before,
            new: after,
            is_certain,
        }
    };
    differing.map(difference).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool(name: &str, description: &str, schema: &str) -> Definition {
        let parts = [
            (Part::Description, Some(description)),
            (Part::InputSchema, Some(schema)),
            (Part::Hints, None),
        ];
        Definition::new(Some(name.into()), parts)
    }

    fn kinds(old: Vec<Definition>, new: Vec<Definition>) -> Vec<String> {
        differences(old, new, &[])
            .iter()
            .filter(|it| it.is_certain)
            .map(|it| format!("{} {}", it.tool.as_deref().unwrap(), it.kind))
            .collect()
    }

    #[test]
    fn another_way_of_writing_is_no_change() {
        let old = vec![
            tool(
                "a",
                "One.\n    More.",
                r#"{"$schema":"07","required":[],"title":"A  b"}"#,
            ),
            tool("b", " Two.", "{}"),
            tool("b", "Three.", "{}"),
        ];
        let new = vec![
            tool("a", "One.\nMore.\n", r#"{"title":"A b"}"#),
            tool("b", "Two.", "{}"),
            tool("b", " Three.", "{}"),
        ];
        assert_eq!(kinds(old, new), [""; 0]);
    }

    #[test]
    fn an_invisible_character_and_a_field_called_schema_are_changes() {
        let old = tool("a", "One.", r#"{"properties":{}}"#);
        let new = tool("a", "One.\u{200b}", r#"{"properties":{"$schema":{}}}"#);
        assert_eq!(kinds(vec![old], vec![new]), ["a description", "a schema"]);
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
        changed
            .parts
            .insert(Part::Hints, hints_as_text([Some(true); 4]));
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
        let partial = tool("a", "One.", "{}").understood_in_part();
        assert_eq!(
            kinds(
                vec![tool("a", "One.", r#"{"type":"object"}"#)],
                vec![partial]
            ),
            [""; 0]
        );
    }
}
