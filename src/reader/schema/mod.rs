//! A tool's parameters as JSON Schema, from however they were written.

mod python;
mod zod;

use serde_json::{Map, Value as Json, json};

pub use self::python::{is_a_dependency, is_generic};
pub use self::zod::{is_builder, is_schema, shape_of};
use super::evaluate::Evaluator;
use super::forms::HINTS;
use super::value::{Certainty, Object, Value};

const DEEPEST: usize = 24;
const MOST_NODES: usize = 20_000;

/// One parameter.
struct Property {
    schema: Json,
    is_optional: bool,
}

impl Property {
    fn required(schema: Json) -> Self {
        Self {
            schema,
            is_optional: false,
        }
    }
}

/// Builds one tool's schema.
pub struct Builder<'b, 's> {
    evaluator: &'b mut Evaluator<'s>,
    /// Whether everything in the schema was understood so far.
    pub is_whole: bool,
    /// Whether a limit on depth, size or steps left a part out.
    pub is_cut: bool,
    depth: usize,
    nodes: usize,
    models: python::Models,
}

/// Such as Python's `ToolAnnotations(readOnlyHint=True)`.
pub fn has_hints(value: &Value) -> bool {
    matches!(value, Value::Foreign(call) if call.keywords.first_of(&HINTS).is_some())
}

fn object_schema(properties: Vec<(String, Property)>) -> Json {
    let required = properties
        .iter()
        .filter(|(_, property)| !property.is_optional);
    let required: std::collections::BTreeSet<_> = required.map(|(name, _)| name.clone()).collect();
    let properties: Map<_, _> = properties
        .into_iter()
        .map(|(name, property)| (name, property.schema))
        .collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// `{type: "object", properties: {}}`, and not a shape that has a parameter called `type`.
fn is_json_schema(object: &Object) -> bool {
    let has_a_type = matches!(object.get("type"), Some(Value::Text(..) | Value::List(_)));
    has_a_type
        || matches!(object.get("properties"), Some(Value::Object(_)))
        || matches!(
            object.first_of(&["anyOf", "oneOf", "allOf"]),
            Some(Value::List(_))
        )
}

impl<'b, 's> Builder<'b, 's> {
    pub fn new(evaluator: &'b mut Evaluator<'s>) -> Self {
        Self {
            evaluator,
            is_whole: true,
            is_cut: false,
            depth: 0,
            nodes: 0,
            models: python::Models::default(),
        }
    }

    /// `None` when nothing is known of the parameters.
    pub fn input_schema(&mut self, value: &Value<'s>) -> Option<Json> {
        let schema = match value {
            Value::Object(object) if is_json_schema(object) => self.json(value),
            Value::Object(shape) => self.of_shape(shape),
            Value::List(parameters) => self.of_list(parameters),
            other => self.property(other).schema,
        };
        let is_known = schema
            .as_object()
            .is_some_and(|schema| schema.keys().any(|key| key != "description"));
        self.is_whole &= is_known;
        is_known.then(|| self.with_definitions(schema))
    }

    fn unknown(&mut self) -> Json {
        self.is_whole = false;
        json!({})
    }

    /// Runs `build` one level down, unless the schema has grown too deep or too large.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.nodes += 1;
        if self.depth >= DEEPEST || self.nodes > MOST_NODES || !self.evaluator.has_steps_left() {
            self.is_whole = false;
            self.is_cut = true;
            return None;
        }
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        Some(built)
    }

    fn property(&mut self, value: &Value<'s>) -> Property {
        let built = self.nested(|builder| match value {
            Value::Foreign(call) => builder.of_zod(call),
            Value::Class(class, scope) => Property::required(builder.of_class(class, *scope)),
            // A framework of the package's own: `{type: "string", required: true}`.
            Value::Object(object) => Property {
                schema: builder.json(value),
                is_optional: !matches!(object.get("required"), Some(Value::Boolean(true))),
            },
            _ => Property::required(builder.unknown()),
        });
        let mut property = built.unwrap_or(Property::required(json!({})));
        match property.schema.as_object_mut() {
            Some(schema) => schema.retain(|key, value| key != "required" || value.is_array()),
            None => property.schema = json!({}),
        }
        property
    }

    fn of_shape(&mut self, shape: &Object<'s>) -> Json {
        self.is_whole &= !shape.is_open;
        object_schema(
            shape
                .entries
                .iter()
                .map(|(name, value)| (name.to_string(), self.property(value)))
                .collect(),
        )
    }

    /// `[{name: "query", type: "string"}]`
    fn of_list(&mut self, parameters: &[Value<'s>]) -> Json {
        let mut properties = Vec::new();
        for parameter in parameters {
            match parameter
                .as_object()
                .and_then(|it| it.get("name")?.as_text())
            {
                Some(name) => properties.push((name.to_owned(), self.property(parameter))),
                None => self.is_whole = false,
            }
        }
        object_schema(properties)
    }

    /// Data as it stands. What is unknown in it is left out.
    fn json(&mut self, value: &Value<'s>) -> Json {
        let built = self.nested(|builder| match value {
            Value::Null => Json::Null,
            Value::Boolean(truth) => json!(truth),
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                json!(*number as i64)
            }
            Value::Number(number) => json!(number),
            Value::Text(text, certainty) => {
                builder.is_whole &= *certainty == Certainty::Certain;
                builder.nodes += text.len() / 64;
                json!(**text)
            }
            Value::List(items) => items
                .iter()
                .map(|item| builder.json(item))
                .filter(|item| *item != json!({}))
                .collect(),
            Value::Object(object) => {
                builder.is_whole &= !object.is_open;
                let entries = object
                    .entries
                    .iter()
                    .filter(|(_, value)| !matches!(value, Value::Null));
                Json::Object(
                    entries
                        .map(|(key, value)| (key.to_string(), builder.json(value)))
                        .collect(),
                )
            }
            Value::Foreign(_) => builder.property(value).schema,
            _ => builder.unknown(),
        });
        built.unwrap_or(json!({}))
    }

    /// Copies a field's description and similar notes from zod's `meta`, TypeBox's options or pydantic's `Field`.
    fn add_notes(&mut self, schema: &mut Json, notes: &Object<'s>) {
        for key in ["description", "title", "format", "writeOnly"] {
            if let Some(value) = notes.first_of(&[key]) {
                self.set(schema, key, value);
            }
        }
    }

    fn set(&mut self, schema: &mut Json, key: &str, value: &Value<'s>) {
        if !value.is_known() {
            self.is_whole = false;
        } else if schema.is_object() {
            schema[key] = self.json(value);
        }
    }
}
