//! A class that is one tool, with its name, description and schema as members.

use super::{Declaration, literal};
use crate::parse::package::evaluate::{Arguments, Evaluator};
use crate::parse::package::syntax::Class;
use crate::parse::package::value::{Object, ScopeId, Value};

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

/// `scope` is that of its body.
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
    if !has(MEMBERS[0].1) || !has(MEMBERS[2].1) {
        return None;
    }
    // A base class may add anything.
    let mut object = Object {
        is_open: true,
        ..Object::default()
    };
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
        object.entries.push((key.into(), value));
    }
    if class
        .bases
        .iter()
        .any(|base| base.last_name().contains("Tool"))
    {
        return Some(Declaration::of_object(object.get("name")?.clone(), &object));
    }
    literal::declaration(&object, None)
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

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
}
