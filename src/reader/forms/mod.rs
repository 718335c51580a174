//! The ways of declaring a tool, one to a file. Each turns what it recognises into a [`Declaration`].

pub mod class;
pub mod decorator;
pub mod instructions;
pub mod literal;
pub mod metadata;
pub mod module;
pub mod registration;

use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::evaluate::Evaluator;
use super::schema::Builder;
use super::syntax::{Expr, Function};
use super::value::{Certainty, Object, Position, ScopeId, Value};
use crate::text::pattern;

pub const HINTS: [&str; 8] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
    "read_only_hint",
    "destructive_hint",
    "idempotent_hint",
    "open_world_hint",
];

/// Whether an expression looks like a declaration. This cheap test tells the search what is worth following.
pub fn may_declare(expression: &Expr) -> bool {
    match expression {
        Expr::Call(call) => registration::registers(call.callee.last_name()),
        object => literal::may_declare(object),
    }
}

pub enum Parameters<'s> {
    None,
    Schema(Value<'s>),
    /// A function's signature, with the names that FastMCP's `exclude_args` keeps from the model.
    Signature(Rc<Function>, ScopeId, Vec<Value<'s>>),
}

pub struct Declaration<'s> {
    pub name: Value<'s>,
    pub title: Option<Value<'s>>,
    pub description: Option<Value<'s>>,
    pub parameters: Parameters<'s>,
    pub annotations: Option<Value<'s>>,
    /// Whether all of it was read. It is false when the form may hold more.
    pub is_whole: bool,
}

/// A declaration as `tools/list` would give it.
pub struct Tool<'s> {
    pub name: String,
    pub json: Json,
    pub is_resolved: bool,
    /// Whether its schema passed a limit.
    pub is_cut: bool,
    /// The literals that its hints came from.
    pub hint_origins: Vec<Position<'s>>,
}

impl<'s> Declaration<'s> {
    /// Reads a declaration from an object whose keys are those of a tool.
    pub fn of_object(name: Value<'s>, object: &Object<'s>) -> Self {
        let hints_in_place = object
            .first_of(&HINTS)
            .map(|_| Value::Object(Rc::new(object.clone())));
        Self {
            name,
            title: object.first_of(&["title"]).cloned(),
            description: object.first_of(&["description"]).cloned(),
            parameters: literal::schema_in(object)
                .cloned()
                .map_or(Parameters::None, Parameters::Schema),
            annotations: object
                .first_of(&["annotations"])
                .cloned()
                .or(hints_in_place),
            is_whole: !object.is_open,
        }
    }

    /// `None` when its name is unknown, or is none that a tool could have.
    pub fn into_tool(self, evaluator: &mut Evaluator<'s>) -> Option<Tool<'s>> {
        let name = self
            .name
            .as_text()
            .filter(|name| pattern!(r"^[\w$][\w.:/$-]*$").is_match(name) && name.len() <= 200)?;
        let mut json = json!({"name": name});
        let mut is_resolved =
            self.is_whole && matches!(self.name, Value::Text(_, Certainty::Certain));
        for (key, value) in [("title", &self.title), ("description", &self.description)] {
            if let Some(Value::Text(text, _)) = value {
                json[key] = json!(**text);
            }
            is_resolved &= matches!(value, None | Some(Value::Text(_, Certainty::Certain)));
        }
        let mut builder = Builder::new(evaluator);
        let schema = match &self.parameters {
            Parameters::None => Some(json!({"type": "object", "properties": {}})),
            Parameters::Schema(schema) => builder.input_schema(schema),
            Parameters::Signature(function, scope, excluded) => {
                Some(builder.of_signature(function, *scope, excluded))
            }
        };
        json["inputSchema"] = schema.unwrap_or(json!({"type": "object"}));
        is_resolved &= builder.is_whole;

        let annotations = match &self.annotations {
            Some(Value::Object(object)) => Some(object),
            Some(Value::Foreign(call))
                if call.name.ends_with("Annotations") && call.arguments.is_empty() =>
            {
                Some(&call.keywords)
            }
            _ => None,
        };
        let (hints, are_known) =
            annotations.map_or((Map::new(), self.annotations.is_none()), |it| hints_of(it));
        if !hints.is_empty() {
            json["annotations"] = Json::Object(hints);
        }
        Some(Tool {
            name: name.to_owned(),
            json,
            is_resolved: is_resolved && are_known,
            is_cut: builder.is_cut,
            hint_origins: annotations.map(|it| it.origins.clone()).unwrap_or_default(),
        })
    }
}

/// The hints that the annotations set, and whether they are all known.
fn hints_of(annotations: &Object) -> (Map<String, Json>, bool) {
    let (camel_case, snake_case) = HINTS.split_at(HINTS.len() / 2);
    let mut hints = Map::new();
    let mut are_known = !annotations.is_open;
    for (hint, other_spelling) in camel_case.iter().zip(snake_case) {
        match annotations.first_of(&[hint, other_spelling]) {
            Some(Value::Boolean(truth)) => drop(hints.insert(hint.to_string(), json!(truth))),
            Some(_) => are_known = false,
            None => {}
        }
    }
    (hints, are_known)
}

/// Each tool as "name(required, optional?) description [hints]", with a `~` before one that is not resolved.
#[cfg(test)]
pub fn summaries(files: &[(&str, &str)]) -> Vec<String> {
    let tools = super::read(&super::sources::Sources::of(files)).tools;
    let summary = |tool: crate::model::package::DeclaredTool| {
        let json: Json = serde_json::from_str(&tool.json).unwrap();
        let schema = &json["inputSchema"];
        let parameters =
            schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, field)| {
                    let is_required = crate::text::json::each(&schema["required"])
                        .any(|required| required == name);
                    let description = field["description"]
                        .as_str()
                        .map(|text| format!(": {text}"));
                    format!(
                        "{name}{}{}",
                        if is_required { "" } else { "?" },
                        description.unwrap_or_default()
                    )
                });
        let hints = json["annotations"]
            .as_object()
            .map(|hints| format!(" {}", json!(hints)));
        format!(
            "{}{}({}) {}{}",
            if tool.resolved { "" } else { "~" },
            json["name"].as_str().unwrap(),
            Vec::from_iter(parameters).join(", "),
            json["description"].as_str().unwrap_or("-"),
            hints.unwrap_or_default()
        )
    };
    tools.into_iter().map(summary).collect()
}
