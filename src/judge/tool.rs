//! Parses one tool member by member, so that a bad schema does not lose the rest of the tool.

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
    pub name: String,
    pub title: Option<String>,
    /// `annotations.title`, when the tool has a `title` too.
    pub second_title: Option<String>,
    pub description: Option<String>,
    /// The schema's JSON, as it was received.
    pub input_schema: Option<&'t str>,
    pub output_schema: Option<&'t str>,
    pub read_only_hint: Option<bool>,
    pub destructive_hint: Option<bool>,
    pub idempotent_hint: Option<bool>,
    pub open_world_hint: Option<bool>,
}

impl<'t> Tool<'t> {
    /// `text` is a JSON object that has been through `json::mend`.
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

    /// A hash of the name, the description and the schema, whatever the order of the schema's keys.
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

/// The size of what a client puts before the model: each tool's name, description and input schema, as compact JSON.
pub fn list_bytes(tools: &[Tool]) -> usize {
    let member = |key: &str, value: usize| key.len() + r#""":,"#.len() + value;
    let quoted = |text: &str| serde_json::to_string(text).map_or(0, |json| json.len());
    let size = |tool: &Tool| {
        let members = [
            Some(member("name", quoted(&tool.name))),
            tool.description
                .as_deref()
                .map(|text| member("description", quoted(text))),
            tool.input_schema
                .map(|schema| member("inputSchema", json::compact_size(schema))),
        ];
        // Two braces and a comma, less the comma after the last member.
        members.into_iter().flatten().sum::<usize>() + 2
    };
    tools.iter().map(size).sum::<usize>().max(1) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_of_a_list_does_not_depend_on_its_layout() {
        let shown = serde_json::json!({"name": "a", "description": "A \"날\"", "inputSchema": {"title": "x \" y", "required": []}});
        let mut sent = shown.clone();
        sent["icons"] = "not for the model".into();
        let pretty = serde_json::to_string_pretty(&sent).unwrap();
        let tools = [Tool::parse(&pretty), Tool::parse(&pretty)];
        assert_eq!(list_bytes(&tools), format!("[{shown},{shown}]").len());
        assert_eq!(list_bytes(&[]), "[]".len());
    }
}
