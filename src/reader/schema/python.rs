//! Python's signatures, annotations and pydantic models.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::{Builder, Property, object_schema};
use crate::reader::syntax::{Class, Expr, Function, Parameter};
use crate::reader::value::{Foreign, ScopeId, Value};
use crate::text::pattern;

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
/// FastMCP fills in a parameter with one of these as its default or in `Annotated`, and omits it from the schema.
const PROVIDERS: [&str; 19] = [
    "Depends",
    "Shared",
    "Progress",
    "TokenClaim",
    "CallArgument",
    "CurrentAccessToken",
    "CurrentContext",
    "CurrentDocket",
    "CurrentExecution",
    "CurrentFastMCP",
    "CurrentHeaders",
    "CurrentRequest",
    "CurrentSession",
    "CurrentWorker",
    "OptionalCurrentContext",
    "OptionalCurrentSession",
    "TaskArgument",
    "TaskKey",
    "TaskLogger",
];
/// FastMCP fills these in only when they are a default. In `Annotated` they wrap the call, and the model still passes
/// the parameter.
const OTHER_DEPENDENCIES: [&str; 10] = [
    "EntraOBOToken",
    "ConcurrencyLimit",
    "Cooldown",
    "Cron",
    "Debounce",
    "ExponentialRetry",
    "Perpetual",
    "RateLimit",
    "Retry",
    "Timeout",
];
/// Below this depth a pydantic model becomes a `$ref`, so that its fields stay within the depth that is read.
const DEEPEST_MODEL: usize = 10;

/// The pydantic models of one schema. Each is spelled out at its first use, and is a `$ref` after that. Otherwise
/// models that use each other would expand without end.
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

pub fn is_a_dependency(value: &Value) -> bool {
    // Other libraries have a `Timeout` and a `Retry` too.
    let is_of_fastmcp =
        |library: &str| pattern!("^(fastmcp|docket|uncalled_for)").is_match(library);
    is_a_provider(value)
        || matches!(value, Value::Foreign(call)
            if OTHER_DEPENDENCIES.contains(&&*call.name) && call.library.as_deref().is_none_or(is_of_fastmcp))
}

fn is_a_provider(value: &Value) -> bool {
    matches!(value, Value::Foreign(call) if PROVIDERS.contains(&&*call.name))
}

/// Whether the framework passes a parameter of this type, and the model does not.
fn is_injected(annotation: &Value) -> bool {
    match annotation {
        Value::Text(quoted, _) => {
            pattern!(r"(^|[^A-Za-z0-9_]|MCP)(Context|UserSession)([^A-Za-z0-9_]|$)")
                .is_match(quoted)
        }
        Value::Class(class, _) => class.bases.iter().any(|base| base.last_name() == "Context"),
        Value::Foreign(named) => match (&*named.name, &named.arguments[..]) {
            ("Annotated", [inner, notes @ ..]) => {
                is_injected(inner) || notes.iter().any(is_a_provider)
            }
            ("Optional" | "Union", branches) => branches.iter().any(is_injected),
            // A server's own model may be called `UserSession` too.
            ("UserSession", _) => named
                .library
                .as_deref()
                .is_none_or(|it| it.starts_with("fastmcp")),
            (name, _) => name == "Context" || name.ends_with("MCPContext"),
        },
        _ => false,
    }
}

impl<'s> Builder<'_, 's> {
    fn is_passed_by_the_model(&mut self, parameter: &Parameter, scope: ScopeId) -> bool {
        let default = parameter
            .default
            .as_ref()
            .map(|it| self.evaluator.value(it, scope));
        let annotation = parameter
            .annotation
            .as_ref()
            .map(|it| self.evaluator.value(it, scope));
        // The type may be re-exported in a way that was not understood, so its name counts when its value is unknown.
        let is_called_context = parameter
            .annotation
            .as_ref()
            .is_some_and(|it| it.last_name() == "Context");
        let is_injected = match annotation {
            Some(Value::Unknown) => is_called_context,
            other => other.as_ref().is_some_and(is_injected),
        };
        !is_injected
            && !default.as_ref().is_some_and(is_a_dependency)
            && !self.has_own_dependency(parameter, scope)
    }

    /// Whether its default is made by a class that the package derives from FastMCP's `Dependency`.
    fn has_own_dependency(&mut self, parameter: &Parameter, scope: ScopeId) -> bool {
        let Some(Expr::Call(call)) = parameter.default.as_deref() else {
            return false;
        };
        let Value::Class(class, home) = self.evaluator.value(&call.callee, scope) else {
            return false;
        };
        class.bases.iter().any(|base| {
            // `Dependency[str]` is lowered to a member of `Dependency`.
            let base = match base {
                Expr::Member(generic, _) if base.last_name().is_empty() => generic,
                plain => plain,
            };
            matches!(self.evaluator.value(base, home), Value::Foreign(it) if &*it.name == "Dependency")
        })
    }

    pub fn of_signature(
        &mut self,
        function: &Function,
        scope: ScopeId,
        excluded: &[Value<'s>],
    ) -> Json {
        self.is_whole &= excluded.iter().all(|name| name.as_text().is_some());
        let is_excluded = |parameter: &Parameter| {
            excluded
                .iter()
                .any(|name| name.as_text() == Some(&*parameter.name))
        };
        let mut properties = Vec::new();
        for parameter in &function.parameters {
            if !is_excluded(parameter) && self.is_passed_by_the_model(parameter, scope) {
                properties.push(self.of_parameter(parameter, scope));
            }
        }
        let schema = object_schema(properties);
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
