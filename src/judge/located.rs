//! A field together with its tool, as rows and verdicts refer to it.

use super::review_ids;
use super::schema::Field;
use super::tool::Tool;

/// A name is repeated in each of its fields' rows, so a huge one would multiply.
pub const LONGEST_NAME: usize = 1000;
pub const LONGEST_QUOTATION: usize = 1000;

/// One field of one tool.
pub struct Located<'l> {
    pub tool: &'l Tool<'l>,
    pub field: &'l Field<'l>,
    all_fields: &'l [Field<'l>],
    /// The field's id in review format 1, by which the samples are still drawn.
    pub former_id: String,
}

impl<'l> Located<'l> {
    pub fn new(tool: &'l Tool, field: &'l Field, all_fields: &'l [Field]) -> Self {
        let former_id = review_ids::format_1::credential(name_of(tool), field);
        Self {
            tool,
            field,
            all_fields,
            former_id,
        }
    }

    /// Whether no field before it in its tool has its name and description.
    pub fn is_first_of_its_kind(&self) -> bool {
        let field = self.field;
        let is_alike = |other: &&Field| {
            other.name == field.name
                && other.first_text("description") == field.first_text("description")
        };
        let first = self.all_fields.iter().find(is_alike);
        first.is_some_and(|first| first.pointer == field.pointer)
    }
}

pub fn name_of<'t>(tool: &'t Tool) -> &'t str {
    &tool.name[..tool.name.floor_char_boundary(LONGEST_NAME)]
}
