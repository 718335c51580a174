//! zod, and the builders that are spelled like it: TypeBox and valibot.

use serde_json::{Value as Json, json};

use super::{Builder, Property};
use crate::reader::value::{Foreign, Object, Value};

/// A chain of modifiers is followed this far.
const LONGEST_CHAIN: usize = 60;
const OBJECTS: [&str; 3] = ["object", "strictobject", "looseobject"];
const STRINGS: [&str; 8] = [
    "string",
    "email",
    "url",
    "uuid",
    "date",
    "datetime",
    "stringbool",
    "ipv",
];
const OTHER_TYPES: [&str; 16] = [
    "number",
    "int",
    "integer",
    "boolean",
    "array",
    "enum",
    "nativeenum",
    "literal",
    "union",
    "discriminatedunion",
    "record",
    "any",
    "unknown",
    "tuple",
    "null",
    "preprocess",
];
const CONVERTERS: [&str; 6] = [
    "zodtojsonschema",
    "tojsonschema",
    "model_json_schema",
    "schema",
    "json_schema",
    "zodtomcpschema",
];
const MODIFIERS: [&str; 6] = [
    "describe", "optional", "nullish", "nullable", "default", "meta",
];

/// Bundlers rename `enum` to `_enum2`, and zod calls `z.string` `stringType`.
fn plain(name: &str) -> String {
    let name = name
        .trim_start_matches('_')
        .trim_end_matches(|last: char| last.is_ascii_digit() || last == '$');
    name.strip_suffix("Type").unwrap_or(name).to_lowercase()
}

/// Whether it is the name of a function that begins a schema.
pub fn is_builder(name: &str) -> bool {
    let name = plain(name);
    [
        &OBJECTS[..],
        &STRINGS,
        &OTHER_TYPES,
        &CONVERTERS,
        &MODIFIERS,
    ]
    .iter()
    .any(|names| names.contains(&name.as_str()))
}

pub fn is_schema(value: &Value) -> bool {
    let mut current = value;
    for _ in 0..LONGEST_CHAIN {
        match current {
            Value::Foreign(call) if is_builder(&call.name) => return true,
            Value::Foreign(call) => current = &call.receiver,
            _ => break,
        }
    }
    false
}

/// The fields of an object schema.
pub fn shape_of<'s>(value: &Value<'s>) -> Option<Object<'s>> {
    let mut chain = Vec::new();
    let mut current = value;
    let mut shape = loop {
        let Value::Foreign(call) = current else {
            return None;
        };
        if let Some(shape) = own_shape(call) {
            break shape.clone();
        }
        chain.push(call);
        current = Some(&call.receiver).filter(|_| chain.len() < LONGEST_CHAIN)?;
    };
    for call in chain.into_iter().rev() {
        let is_chosen = |key: &str| {
            call.arguments
                .first()
                .and_then(Value::as_object)
                .is_some_and(|keys| keys.get(key).is_some())
        };
        match (&*call.name, call.arguments.first()) {
            ("extend" | "safeExtend", Some(more)) => shape.spread(more),
            ("merge" | "and", Some(other)) => shape.spread(
                &shape_of(other).map_or(Value::Unknown, |other| Value::Object(other.into())),
            ),
            ("pick", _) => shape.entries.retain(|key, _| is_chosen(key)),
            ("omit", _) => shape.entries.retain(|key, _| !is_chosen(key)),
            ("partial", None) => {
                for field in shape.entries.values_mut() {
                    *field =
                        Value::foreign(field.clone(), "optional", Vec::new(), Default::default());
                }
            }
            _ => {}
        }
    }
    Some(shape)
}

/// A minifier renames `object`, so any first call with an object of schemas counts too.
fn own_shape<'c, 's>(call: &'c Foreign<'s>) -> Option<&'c Object<'s>> {
    let shape = call.arguments.first()?.as_object()?;
    let holds_schemas = call.name.len() <= 3
        && !is_schema(&call.receiver)
        && shape.entries.iter().any(|(_, field)| is_schema(field));
    (OBJECTS.contains(&plain(&call.name).as_str()) || holds_schemas).then_some(&**shape)
}

impl<'s> Builder<'_, 's> {
    pub(super) fn of_zod(&mut self, call: &Foreign<'s>) -> Property {
        let mut modifiers = Vec::new();
        let mut first = call;
        while let Value::Foreign(inner) = &first.receiver
            && (is_schema(&first.receiver)
                || !inner.arguments.is_empty()
                || MODIFIERS.contains(&&*first.name) && first.arguments.is_empty()
                || &*first.name == "describe")
            && modifiers.len() < LONGEST_CHAIN
        {
            modifiers.push(first);
            first = inner;
        }
        let whole = Value::foreign(
            call.receiver.clone(),
            &call.name,
            call.arguments.clone(),
            call.keywords.clone(),
        );
        let mut property = match shape_of(&whole) {
            Some(shape) => Property::required(self.of_shape(&shape)),
            None => self.of_type(first),
        };
        for modifier in modifiers.into_iter().rev() {
            self.modify(&mut property, modifier);
        }
        property
    }

    fn modify(&mut self, property: &mut Property, modifier: &Foreign<'s>) {
        match (&*modifier.name, modifier.arguments.first()) {
            ("describe", Some(text)) => self.set(&mut property.schema, "description", text),
            ("meta" | "openapi", Some(Value::Object(notes))) => {
                self.add_notes(&mut property.schema, notes)
            }
            ("optional" | "nullish" | "default" | "prefault" | "catch", _) => {
                property.is_optional = true
            }
            ("int", _) => property.schema["type"] = json!("integer"),
            ("array", None) => property.schema = json!({"type": "array", "items": property.schema}),
            _ => {}
        }
    }

    fn of_type(&mut self, call: &Foreign<'s>) -> Property {
        let name = plain(&call.name);
        let mut schema = match (name.as_str(), &call.arguments[..]) {
            ("optional" | "nullish", [inner, ..]) => {
                return Property {
                    is_optional: true,
                    ..self.property(inner)
                };
            }
            ("nullable" | "pipe", [inner, ..]) | ("preprocess", [_, inner]) => {
                return self.property(inner);
            }
            (name, [inner, ..]) if CONVERTERS.contains(&name) => return self.property(inner),
            (name, []) if CONVERTERS.contains(&name) => return self.property(&call.receiver),
            (name, _) if STRINGS.contains(&name) => json!({"type": "string"}),
            ("number" | "boolean" | "null", _) => json!({"type": name}),
            ("int" | "integer", _) => json!({"type": "integer"}),
            ("any" | "unknown", _) => json!({}),
            ("record", _) | ("object", []) => json!({"type": "object"}),
            ("tuple", _) => json!({"type": "array"}),
            ("array", [item, ..]) => json!({"type": "array", "items": self.property(item).schema}),
            ("enum", [choices @ Value::List(_), ..]) => {
                json!({"type": "string", "enum": self.json(choices)})
            }
            ("enum" | "nativeenum", _) => json!({"type": "string"}),
            ("literal", [value, ..]) => json!({"const": self.json(value)}),
            ("union", [Value::List(branches), ..])
            | ("discriminatedunion", [_, Value::List(branches), ..]) => {
                json!({"anyOf": Json::from_iter(branches.iter().map(|branch| self.property(branch).schema))})
            }
            // A converter of the package's own, or a minified one.
            (_, [inner, ..]) if shape_of(inner).is_some() => {
                self.is_whole = false;
                return self.property(inner);
            }
            _ => self.unknown(),
        };
        if let Some(Value::Object(options)) = call.arguments.last() {
            self.add_notes(&mut schema, options);
        }
        Property::required(schema)
    }
}
