//! An object that spells a tool out: `{ name, description, inputSchema }`, Python's `Tool(name=…)`, or an entry of a
//! map from names to such objects.

use super::Declaration;
use crate::reader::schema;
use crate::reader::syntax::Expr;
use crate::reader::value::{Object, Value};

/// Only a tool's object has one of these keys.
const SCHEMA_KEYS: [&str; 3] = ["inputSchema", "input_schema", "inputShape"];
/// A tool may have one of these keys, but so may an API's parameters, a command's options or a model's functions.
const LOOSE_SCHEMA_KEYS: [&str; 11] = [
    "parameters",
    "schema",
    "params",
    "args",
    "input",
    "inputs",
    "zodSchema",
    "paramsSchema",
    "shape",
    "jsonSchema",
    "input_model",
];
const HANDLER_KEYS: [&str; 8] = [
    "handler", "execute", "run", "handle", "callback", "cb", "call", "invoke",
];
/// `{ name, config, handler }` keeps the arguments of `registerTool` apart.
const CONFIG_KEYS: [&str; 4] = ["config", "options", "definition", "metadata"];
/// These keys belong to an API's parameter, a prompt or a resource.
const FOREIGN_KEYS: [&str; 5] = ["in", "argsSchema", "uri", "uriTemplate", "mimeType"];

pub fn may_declare(expression: &Expr) -> bool {
    expression.has_key(&SCHEMA_KEYS)
        || expression.has_key(&["annotations"])
        || (expression.has_key(&["name"]) && expression.has_key(&CONFIG_KEYS))
        || (expression.has_key(&["description"])
            && (expression.has_key(&LOOSE_SCHEMA_KEYS) || expression.has_key(&HANDLER_KEYS)))
}

pub fn schema_in<'o, 's>(object: &'o Object<'s>) -> Option<&'o Value<'s>> {
    object
        .first_of(&SCHEMA_KEYS)
        .or(object.first_of(&LOOSE_SCHEMA_KEYS))
}

/// A zod object, a shape of zod fields, or a JSON Schema of an object.
pub fn is_a_tools_schema(value: &Value) -> bool {
    match value {
        Value::Object(object) => {
            object.get("type").and_then(Value::as_text) == Some("object")
                || object
                    .entries
                    .iter()
                    .any(|(_, field)| schema::is_schema(field))
        }
        other => schema::shape_of(other).is_some(),
    }
}

/// `key` is the key under which `object` lies in the object around it.
pub fn declaration<'s>(object: &Object<'s>, key: Option<&str>) -> Option<Declaration<'s>> {
    if let Some(Value::Object(config)) = object.first_of(&CONFIG_KEYS)
        && config.first_of(&SCHEMA_KEYS).is_some()
        && config.get("name").is_none()
        && let Some(name) = object.get("name")
    {
        return Some(Declaration::of_object(name.clone(), config));
    }
    let is_for_another_model =
        key == Some("function") || object.get("type").and_then(Value::as_text) == Some("function");
    let is_a_parameter = matches!(object.get("required"), Some(Value::Boolean(_)));
    if is_for_another_model || is_a_parameter || object.first_of(&FOREIGN_KEYS).is_some() {
        return None;
    }
    let is_described = object
        .first_of(&["description"])
        .is_some_and(|it| !schema::is_schema(it));
    let has_handler = object.first_of(&HANDLER_KEYS).is_some();
    let loose_schema = object.first_of(&LOOSE_SCHEMA_KEYS);
    let is_surely_a_tool = object.first_of(&SCHEMA_KEYS).is_some();
    let is_like_a_tool = loose_schema.is_some_and(|it| has_handler || is_a_tools_schema(it))
        || (has_handler && object.get("annotations").is_some());
    let is_a_tool = is_surely_a_tool || (is_described && is_like_a_tool);
    if !is_a_tool {
        return None;
    }
    let own_name = object.first_of(&["name", "toolName", "tool_name"]).cloned();
    let name_by_key = key.filter(|key| {
        is_described
            && (is_surely_a_tool || has_handler)
            && ![
                "config",
                "definition",
                "tool",
                "def",
                "spec",
                "metadata",
                "options",
            ]
            .contains(key)
    });
    Some(Declaration::of_object(
        own_name.or(name_by_key.map(Value::text))?,
        object,
    ))
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

    #[test]
    fn objects_maps_json_and_pythons_calls_are_read() {
        let files = [
            (
                "a.js",
                r#"
                const common = { id: { type: "string", description: "Which" } };
                const list = [{ name: "get", description: "Gets.", inputSchema: { type: "object", properties: { ...common }, required: ["id"] } }];
                const map = { put: { description: "Puts.", schema: z.object({ v: z.string() }), handler() {} } };
                server.addTool({ name: "ping", description: "Pings.", inputSchema: zodToJsonSchema(z.object({})) });
            "#,
            ),
            (
                "b.py",
                "class In(BaseModel):\n    q: str = Field(..., description='What')\ntypes.Tool(name='ask', description=('Asks ' 'it.'), inputSchema=In.model_json_schema())",
            ),
            (
                "c.json",
                r#"{"tools": [{"name": "listed", "inputSchema": {"type": "object"}}]}"#,
            ),
        ];
        assert_eq!(
            summaries(&files),
            [
                "get(id: Which) Gets.",
                "put(v) Puts.",
                "ping() Pings.",
                "ask(q: What) Asks it.",
                "listed() -"
            ]
        );
    }

    #[test]
    fn a_name_may_stand_beside_its_config() {
        let source = r#"
            const view = () => ({ name: "view", config: { description: "Shows.", inputSchema: { path: z.string() } }, fn });
            const server = { name: "notes", config: { description: "A server.", port: 80 } };
        "#;
        assert_eq!(summaries(&[("a.js", source)]), ["view(path) Shows."]);
    }

    #[test]
    fn parameters_prompts_and_other_models_functions_are_no_tools() {
        let source = r#"// Tools.
            const a = { name: "limit", in: "query", description: "How many", schema: { type: "object" } };
            const b = { name: "review", description: "A prompt", arguments: [] };
            const c = { type: "function", function: { name: "f", description: "For a model", parameters: { type: "object" } } };
            const d = z.object({ name: z.string(), description: z.string(), inputSchema: z.object({}) });
        "#;
        assert_eq!(summaries(&[("a.js", source)]), [""; 0]);
    }

    #[test]
    fn a_tool_is_not_resolved_while_hints_elsewhere_may_be_its_own() {
        let tool = r#"export const t = { name: "delete_it", description: "Deletes.", inputSchema: { type: "object" } };"#;
        assert_eq!(summaries(&[("a.js", tool)]), ["delete_it() Deletes."]);
        assert_eq!(
            summaries(&[
                ("a.js", tool),
                ("b.js", "export const HINTS = { destructiveHint: true };")
            ]),
            ["~delete_it() Deletes."]
        );
    }
}
