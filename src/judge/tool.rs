//! One tool, read member by member so that a bad schema costs only the schema.

use serde_json::Value;

use super::schema;
use crate::model::label::label;
use crate::text::{fingerprint, json};

label! {
    pub enum SchemaStatus {
        /// Read whole.
        Read,
        /// The tool has no `inputSchema`.
        Missing,
        /// It, or its endpoint's list, is too deep or too large; what lay within the limits was judged.
        Cut,
        /// It is no JSON Schema, so its fields were not judged.
        Unreadable,
    }
}

#[derive(Default)]
pub struct Tool<'t> {
    /// All of it, as received.
    pub text: &'t str,
    pub name: String,
    pub title: Option<String>,
    /// `annotations.title`, when `title` stands in its place.
    pub second_title: Option<String>,
    pub description: Option<String>,
    /// As received.
    pub input_schema: Option<&'t str>,
    pub output_schema: Option<&'t str>,
    pub read_only_hint: Option<bool>,
    pub destructive_hint: Option<bool>,
    pub idempotent_hint: Option<bool>,
    pub open_world_hint: Option<bool>,
}

impl<'t> Tool<'t> {
    /// `text` is a mended JSON object.
    pub fn parse(text: &'t str) -> Self {
        let keys = [
            "name",
            "title",
            "description",
            "inputSchema",
            "input_schema",
            "outputSchema",
            "annotations",
        ];
        let [
            name,
            title,
            description,
            schema,
            snake_schema,
            output_schema,
            annotations,
        ] = json::pick(text, keys).unwrap_or_default();
        let hints = [
            "title",
            "readOnlyHint",
            "destructiveHint",
            "idempotentHint",
            "openWorldHint",
        ];
        let [hinted_title, hints @ ..] = annotations
            .and_then(|annotations| json::pick(annotations, hints))
            .unwrap_or_default();
        let [
            read_only_hint,
            destructive_hint,
            idempotent_hint,
            open_world_hint,
        ] = hints.map(json::boolean);
        Self {
            text,
            name: json::string(name)
                .or(name.map(str::to_owned))
                .unwrap_or_default(),
            title: json::string(title.or(hinted_title)),
            second_title: json::string(title.and(hinted_title)),
            description: json::string(description),
            input_schema: schema.or(snake_schema),
            output_schema,
            read_only_hint,
            destructive_hint,
            idempotent_hint,
            open_world_hint,
        }
    }

    pub fn description(&self) -> &str {
        self.description.as_deref().unwrap_or_default()
    }

    pub fn schema(&self) -> (Value, SchemaStatus) {
        let Some(raw) = self.input_schema else {
            return (Value::Null, SchemaStatus::Missing);
        };
        // Some servers serialise their schema twice.
        let unwrapped = json::string(Some(raw)).map(|inner| json::mend(&inner).into_owned());
        match json::bounded(unwrapped.as_deref().unwrap_or(raw)) {
            Some(parsed) if parsed.cut => (parsed.value, SchemaStatus::Cut),
            Some(parsed) if schema::is_json_schema(&parsed.value) => {
                (parsed.value, SchemaStatus::Read)
            }
            Some(parsed) => (parsed.value, SchemaStatus::Unreadable),
            None => (Value::Null, SchemaStatus::Unreadable),
        }
    }

    /// Covers the name, the description and the schema, whatever the order of its keys.
    pub fn hash(&self, schema: &Value, status: SchemaStatus) -> String {
        let sorted = (status == SchemaStatus::Read)
            .then(|| serde_json::to_vec(schema).ok())
            .flatten();
        let schema = sorted
            .as_deref()
            .unwrap_or(self.input_schema.unwrap_or_default().as_bytes());
        fingerprint([self.name.as_bytes(), self.description().as_bytes(), schema])
    }
}
