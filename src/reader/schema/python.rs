//! Python's signatures, annotations and pydantic models.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::{Builder, Property, object_schema};
use crate::reader::syntax::{Class, Expr, Function, Parameter};
use crate::reader::value::{Foreign, ScopeId, Value};

const GENERICS: [&str; 13] = [
    "Annotated",
    "Optional",
    "Union",
    "Literal",
    "list",
    "List",
    "Sequence",
    "set",
    "Set",
    "tuple",
    "Tuple",
    "dict",
    "Dict",
];
/// The framework passes these, and the model does not.
const INJECTED: [&str; 5] = [
    "Context",
    "Depends",
    "CurrentContext",
    "Progress",
    "CurrentHeaders",
];

/// Deeper down a model is referred to, so that its fields stay within the depth that is read.
const DEEPEST_MODEL: usize = 10;

/// The models of one schema. Each is spelled out where it is first used, and referred to after that, since models that
/// use each other would else multiply without end.
#[derive(Default)]
pub struct Models {
    used: HashSet<*const Class>,
    /// The name under `$defs` of each that was referred to.
    names: HashMap<*const Class, String>,
    undefined: Vec<(Rc<Class>, ScopeId)>,
}

pub fn is_generic(name: &str) -> bool {
    GENERICS.contains(&name)
}

fn is_injected(expression: &Expr) -> bool {
    match expression {
        Expr::Add(left, right) => is_injected(left) || is_injected(right),
        Expr::Call(call) => is_injected(&call.callee),
        Expr::Text(quoted) => quoted.contains("Context"),
        Expr::Member(generic, inner) if ["Optional", "Context"].contains(&generic.last_name()) => {
            is_injected(generic) || is_injected(inner)
        }
        other => INJECTED.contains(&other.last_name()) || other.last_name().ends_with("MCPContext"),
    }
}

impl<'s> Builder<'_, 's> {
    pub fn of_signature(&mut self, function: &Function, scope: ScopeId) -> Json {
        let is_passed = |parameter: &&Parameter| {
            !parameter
                .annotation
                .iter()
                .chain(parameter.default.as_deref())
                .any(is_injected)
        };
        let passed = function.parameters.iter().filter(is_passed);
        let schema = object_schema(passed.map(|it| self.of_parameter(it, scope)).collect());
        self.with_definitions(schema)
    }

    pub(super) fn of_class(&mut self, class: &Rc<Class>, scope: ScopeId) -> Json {
        if class
            .bases
            .iter()
            .any(|base| base.last_name().ends_with("Enum"))
        {
            return json!({"type": "string"});
        }
        let models = &mut self.models;
        if models.used.insert(Rc::as_ptr(class)) && self.depth <= DEEPEST_MODEL {
            return object_schema(self.fields_of(class, scope));
        }
        let number = models.names.len() + 1;
        let name = models.names.entry(Rc::as_ptr(class)).or_insert_with(|| {
            models.undefined.push((class.clone(), scope));
            format!("Model{number}")
        });
        json!({"$ref": format!("#/$defs/{name}")})
    }

    /// Adds the models that `schema` refers to.
    pub(super) fn with_definitions(&mut self, mut schema: Json) -> Json {
        while let Some((class, scope)) = self.models.undefined.pop() {
            let definition = object_schema(self.fields_of(&class, scope));
            if !schema["$defs"].is_object() {
                schema["$defs"] = json!({});
            }
            schema["$defs"][&self.models.names[&Rc::as_ptr(&class)]] = definition;
        }
        schema
    }

    fn fields_of(&mut self, class: &Class, scope: ScopeId) -> Vec<(String, Property)> {
        let mut fields = Vec::new();
        for base in &class.bases {
            if let Value::Class(base, scope) = self.evaluator.value(base, scope) {
                fields.extend(
                    self.nested(|builder| builder.fields_of(&base, scope))
                        .into_iter()
                        .flatten(),
                );
            }
        }
        let own = class
            .fields
            .iter()
            .filter(|field| !field.name.starts_with('_') && &*field.name != "model_config");
        fields.extend(own.map(|field| self.of_parameter(field, scope)));
        fields
    }

    fn of_parameter(&mut self, parameter: &Parameter, scope: ScopeId) -> (String, Property) {
        let mut name = parameter.name.to_string();
        let annotation = parameter
            .annotation
            .as_ref()
            .map(|it| self.evaluator.value(it, scope));
        let mut property =
            Property::required(annotation.map_or(json!({}), |it| self.of_annotation(&it)));
        match parameter
            .default
            .as_ref()
            .map(|it| self.evaluator.value(it, scope))
        {
            Some(Value::Foreign(field)) if &*field.name == "Field" => {
                self.add_field_notes(&mut property.schema, &field);
                let default = field
                    .arguments
                    .first()
                    .or(field.keywords.get("default"))
                    .or(field.keywords.get("default_factory"));
                property.is_optional = default
                    .is_some_and(|it| !matches!(it, Value::Foreign(mark) if &*mark.name == "..."));
                name = field
                    .keywords
                    .get("alias")
                    .and_then(Value::as_text)
                    .map_or(name, str::to_owned);
            }
            default => property.is_optional = default.is_some(),
        }
        (name, property)
    }

    fn add_field_notes(&mut self, schema: &mut Json, field: &Foreign<'s>) {
        self.add_notes(schema, &field.keywords);
        if let Some(Value::Object(extra)) = field.keywords.get("json_schema_extra") {
            self.add_notes(schema, extra);
        }
    }

    fn of_annotation(&mut self, annotation: &Value<'s>) -> Json {
        let built = self.nested(|builder| match annotation {
            Value::Class(class, scope) => builder.of_class(class, *scope),
            Value::Foreign(named) => builder.of_named_type(named),
            Value::Null => json!({"type": "null"}),
            _ => builder.unknown(),
        });
        built.unwrap_or(json!({}))
    }

    fn of_named_type(&mut self, named: &Foreign<'s>) -> Json {
        match (&*named.name, &named.arguments[..]) {
            (
                "str" | "Path" | "UUID" | "date" | "datetime" | "AnyUrl" | "HttpUrl" | "EmailStr"
                | "bytes",
                _,
            ) => json!({"type": "string"}),
            ("SecretStr", _) => json!({"type": "string", "format": "password", "writeOnly": true}),
            ("int", _) => json!({"type": "integer"}),
            ("float", _) => json!({"type": "number"}),
            ("bool", _) => json!({"type": "boolean"}),
            ("dict" | "Dict" | "Mapping", _) => json!({"type": "object"}),
            ("Any" | "object", _) => json!({}),
            ("list" | "List" | "Sequence" | "set" | "Set", [item]) => {
                json!({"type": "array", "items": self.of_annotation(item)})
            }
            ("list" | "List" | "Sequence" | "set" | "Set" | "tuple" | "Tuple", _) => {
                json!({"type": "array"})
            }
            ("Literal", choices) => {
                json!({"enum": Json::from_iter(choices.iter().map(|choice| self.json(choice)))})
            }
            ("Optional" | "Union", branches) => {
                let branches = branches
                    .iter()
                    .filter(|branch| !matches!(branch, Value::Null));
                let mut branches: Vec<_> =
                    branches.map(|branch| self.of_annotation(branch)).collect();
                if branches.len() == 1 {
                    branches.remove(0)
                } else {
                    json!({"anyOf": branches})
                }
            }
            ("Annotated", [inner, notes @ ..]) => {
                let mut schema = self.of_annotation(inner);
                for note in notes {
                    match note {
                        Value::Foreign(field) => self.add_field_notes(&mut schema, field),
                        text => self.set(&mut schema, "description", text),
                    }
                }
                schema
            }
            _ => self.unknown(),
        }
    }
}
