//! A class that is one tool, with its name, description and schema as members, or as what it gives to `super`.

use super::{Declaration, literal};
use crate::reader::evaluate::{Arguments, Evaluator};
use crate::reader::schema;
use crate::reader::syntax::{Class, SUPER_ARGUMENTS};
use crate::reader::value::{Object, ScopeId, Value};

const MEMBERS: [(&str, &[&str]); 5] = [
    ("name", &["name", "toolName", "getName", "get_name"]),
    ("title", &["title"]),
    (
        "description",
        &["description", "getDescription", "get_description"],
    ),
    (
        "inputSchema",
        &[
            "inputSchema",
            "input_schema",
            "schema",
            "parameters",
            "argsShape",
            "getInputSchema",
            "getSchema",
            "args_schema",
        ],
    ),
    ("annotations", &["annotations"]),
];

/// `scope` is the scope of the class's body.
pub fn declaration<'s>(
    evaluator: &mut Evaluator<'s>,
    class: &Class,
    scope: ScopeId,
) -> Option<Declaration<'s>> {
    let has = |members: &[&str]| {
        members.iter().any(|member| {
            class
                .body
                .names
                .contains_key(format!("this.{member}").as_str())
        })
    };
    let extends_a_tool = class.bases.iter().any(|base| {
        let name = base.last_name();
        name.contains("Tool") && !name.ends_with("Error")
    });
    let has_own_members = has(MEMBERS[0].1) && has(MEMBERS[2].1);
    if !has_own_members && !extends_a_tool {
        return None;
    }
    if class
        .bases
        .iter()
        .any(|base| evaluator.value(base, scope).is_of_an_agent())
    {
        return None;
    }
    let given = evaluator
        .own(SUPER_ARGUMENTS, scope)
        .filter(|_| extends_a_tool);
    let mut object = given.map(|it| of_super(&it.items())).unwrap_or_default();
    // A base class may add anything.
    object.is_open = true;
    for (key, members) in MEMBERS {
        let value = match members
            .iter()
            .find_map(|member| evaluator.own(&format!("this.{member}"), scope))
        {
            Some(Value::Function(getter, home)) => {
                evaluator.apply(&getter, home, &Arguments::of(Vec::new()))
            }
            Some(value) => value,
            None => continue,
        };
        object.entries.insert(key.into(), value);
    }
    object.get("description")?;
    if extends_a_tool {
        return Some(Declaration::of_object(object.get("name")?.clone(), &object));
    }
    literal::declaration(&object, None)
}

/// `super({ name, inputSchema })`, or `super(name, description, schema)`.
fn of_super<'s>(arguments: &[Value<'s>]) -> Object<'s> {
    let mut object = Object::default();
    let mut keys_of_texts = ["name", "description"].into_iter();
    for argument in arguments {
        let key = match argument {
            Value::Text(..) => keys_of_texts.next(),
            Value::Object(_) if object.entries.is_empty() => {
                object.spread(argument);
                None
            }
            _ if literal::is_a_tools_schema(argument) || schema::is_schema(argument) => {
                Some("inputSchema")
            }
            _ => None,
        };
        object
            .entries
            .extend(key.map(|key| (key.into(), argument.clone())));
    }
    object
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

    #[test]
    fn what_the_constructor_gives_to_its_base_counts() {
        let source = r#"
            class Find extends BaseTool { name = "find"; description = "Finds."; constructor(a) { super({ inputSchema: z.object({ q: z.string() }), a }); } }
            class Put extends BaseTool { constructor(client) { super(client, "put", "Puts.", { v: z.string() }); } }
            class Missing extends ToolError { constructor() { super("missing", "It is missing."); } }
        "#;
        assert_eq!(
            summaries(&[("a.js", source)]),
            ["~find(q) Finds.", "~put(v) Puts."]
        );
    }

    #[test]
    fn fields_getters_and_the_constructor_all_count() {
        let source = r#"
            class Find extends BaseTool { name = "find"; get description() { return "Finds."; } schema = { q: { type: "string", required: true } }; }
            class Put { constructor() { this.name = "put"; this.description = "Puts."; this.inputSchema = z.object({ v: z.string() }); } }
            class Failure extends Error { name = "Failure"; description = "It failed."; }
        "#;
        assert_eq!(
            summaries(&[("a.js", source)]),
            ["~find(q) Finds.", "~put(v) Puts."]
        );
    }

    #[test]
    fn a_class_of_an_agents_framework_is_no_tool_of_the_server() {
        let source = |library: &str| {
            format!(
                "from {library} import BaseTool\nclass Ask(BaseTool):\n    name = 'ask'\n    description = 'Asks.'\n"
            )
        };
        assert_eq!(summaries(&[("a.py", &source("mine.base"))]).len(), 1);
        assert_eq!(
            summaries(&[("a.py", &source("langchain_core.tools"))]).len(),
            0
        );
    }
}
