//! The rows of `capabilities` and `fields` that one tool gives, from the schema that was parsed for its findings.

use super::budget::Budget;
use super::findings::quotation_of;
use crate::judge::review_ids::LONGEST_NAME;
use crate::judge::rules::Rules;
use crate::judge::schema::Field;
use crate::judge::tool::Tool;
use crate::tables::capabilities::{CapabilityRow, FieldRow};
use crate::text::head_of;

/// The rows of a tool, whose endpoint or package is left for the caller to fill in.
pub fn of_tool(
    rules: &Rules,
    tool: &Tool,
    fields: &[Field],
) -> impl Iterator<Item = CapabilityRow> {
    let shown = rules.capabilities.of(tool, fields);
    shown.into_iter().map(|shown| CapabilityRow {
        server: None,
        url: None,
        identifier: None,
        tool: head_of(&tool.name, LONGEST_NAME).to_owned(),
        capability: shown.capability,
        evidence: Some(shown.evidence.into()),
        says_read_only: tool.read_only_hint == Some(true),
    })
}

/// A row for each field of a tool, until `budget` is used up.
pub fn fields_of(
    url: &str,
    tool: &Tool,
    fields: &[Field],
    budget: &mut Budget,
) -> impl Iterator<Item = FieldRow> {
    let name = head_of(&tool.name, LONGEST_NAME);
    fields.iter().map_while(move |field| {
        let description = quotation_of(field);
        let quoted = description.as_deref().map_or(0, str::len);
        budget
            .take_row(url.len() + name.len() + field.pointer.len() + quoted)
            .then(|| FieldRow {
                url: url.to_owned(),
                tool: name.to_owned(),
                pointer: field.pointer.clone(),
                name: field.name.to_owned(),
                r#type: field.declared_types(),
                required: field.required,
                description,
            })
    })
}
