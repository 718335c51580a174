//! The SDKs' calls: `server.tool(name, description, shape, annotations, handler)` and
//! `server.registerTool(name, config, handler)`, and helpers that are called like them.

use super::{Declaration, HINTS, Parameters};
use crate::reader::evaluate::Arguments;
use crate::reader::schema;
use crate::reader::value::{Object, Value};
use crate::text::pattern;

pub fn registers(callee: &str) -> bool {
    callee.len() >= 4
        && callee.contains(['l', 'L'])
        && pattern!(r"(?i-u)^_*(tool|(register|reg|add|define|def|create|make|build|mk)\w*tool(with\w+)?|from_function)[0-9]*$").is_match(callee)
}

fn is_of_the_sdk(callee: &str) -> bool {
    ["tool", "registerTool", "registerAppTool"].contains(&callee)
}

fn is_config(object: &Object) -> bool {
    let is_text = |key| matches!(object.get(key), Some(Value::Text(..)));
    is_text("description")
        || object.get("inputSchema").is_some()
        || matches!(object.get("annotations"), Some(Value::Object(_)))
}

fn is_annotations(object: &Object) -> bool {
    object.first_of(&HINTS).is_some() || matches!(object.get("title"), Some(Value::Text(..)))
}

pub fn declaration<'s>(callee: &str, arguments: &Arguments<'s>) -> Option<Declaration<'s>> {
    // A helper takes the server first.
    let given = &arguments.positional;
    let start = given
        .iter()
        .take(2)
        .position(|argument| matches!(argument, Value::Text(..)))?;
    let (name, rest) = given[start..].split_first()?;
    let (handler, others) = rest.split_last()?;
    let ends_with_handler =
        !matches!(handler, Value::Object(_) | Value::Text(..)) && !schema::is_schema(handler);
    let others = if ends_with_handler { others } else { rest };

    let mut declaration = Declaration::of_object(name.clone(), &Object::default());
    let takes_a_config = callee != "tool" && is_of_the_sdk(callee);
    for (index, argument) in others.iter().enumerate() {
        let has_parameters = !matches!(declaration.parameters, Parameters::None);
        match argument {
            Value::Object(object) if index == 0 && (takes_a_config || is_config(object)) => {
                declaration = Declaration::of_object(name.clone(), object)
            }
            Value::Object(object) if is_annotations(object) => {
                declaration.annotations = Some(argument.clone())
            }
            Value::Text(..) => {
                declaration.title = declaration.description.replace(argument.clone())
            }
            Value::Object(_) if !has_parameters => {
                declaration.parameters = Parameters::Schema(argument.clone())
            }
            Value::Foreign(_) if !has_parameters && schema::is_schema(argument) => {
                declaration.parameters = Parameters::Schema(argument.clone())
            }
            Value::Null => {}
            _ => declaration.is_whole = false,
        }
    }
    declaration.is_whole &= is_of_the_sdk(callee);
    let says_something =
        declaration.description.is_some() || !matches!(declaration.parameters, Parameters::None);
    (says_something || (is_of_the_sdk(callee) && ends_with_handler)).then_some(declaration)
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

    #[test]
    fn both_calls_are_read_with_their_zod() {
        let source = r#"
            server.tool("plain", async () => 1);
            server.tool("find", "Finds " + `things.`, { q: z.string().min(1).describe("What"), n: z.number().default(5) }, { readOnlyHint: true }, run);
            const Base = z.object({ id: z.string(), gone: z.string() });
            server.registerTool("drop", { description: "Drops.", inputSchema: Base.omit({ gone: true }).extend({ why: z.string().optional() }).shape }, run);
        "#;
        assert_eq!(
            summaries(&[("a.ts", source)]),
            [
                "plain() -",
                r#"find(n?, q: What) Finds things. {"readOnlyHint":true}"#,
                "drop(id, why?) Drops."
            ]
        );
    }

    #[test]
    fn constants_are_followed_across_modules_of_either_kind() {
        let files = [
            (
                "dist/a.js",
                r#"const n = require("./names"); const s_1 = require("./s"); (0, s.tool)(n.Names.Find, n.TEXT, s_1.shape, run);"#,
            ),
            (
                "dist/names.js",
                r#"exports.TEXT = exports.Names = void 0; var Names; (function (Names) { Names["Find"] = "find"; })(Names || (exports.Names = Names = {})); exports.TEXT = ["a", "b"].join(" ");"#,
            ),
            ("dist/s/index.js", r#"export * from "./shape.js";"#),
            (
                "dist/s/shape.ts",
                r#"const q = z.string(); export const shape = { q } as const;"#,
            ),
        ];
        assert_eq!(summaries(&files), ["find(q) a b"]);
    }

    #[test]
    fn wrappers_and_loops_are_followed_with_their_hints() {
        let source = r#"
            function expose(id, { about, safe = false }) {
                server.registerTool(`x_${id}`, { description: about, annotations: { readOnlyHint: safe } }, run);
            }
            expose("one", { about: "One.", safe: !0 });
            for (const [id, about] of Object.entries({ two: "Two." })) expose(id, { about });
        "#;
        assert_eq!(
            summaries(&[("a.js", source)]),
            [
                r#"x_one() One. {"readOnlyHint":true}"#,
                r#"x_two() Two. {"readOnlyHint":false}"#
            ]
        );
    }

    #[test]
    fn a_minified_bundle_gives_its_tools() {
        let source = r#"var a,b=c(()=>{a=o({k:s().describe("Key")})});b();m.registerTool("get",{description:"Gets.",inputSchema:a},e=>e);"#;
        assert_eq!(summaries(&[("a.js", source)]), ["~get(k: Key) Gets."]);
    }

    #[test]
    fn what_is_not_understood_is_unknown() {
        let source = r#"
            server.tool(nameOf(x), "No name.", {}, run);
            server.registerTool("delete_a", { description: `Up to ${limit()}.` }, run);
            server.registerTool("delete_b", { description: "B.", annotations: hintsFor("b") }, run);
            server.registerTool("delete_c", { description: "C.", ...rest }, run);
            client.callTool("other", { a: 1 });
        "#;
        assert_eq!(
            summaries(&[("a.js", source)]),
            ["~delete_a() Up to ….", "~delete_b() B.", "~delete_c() C."]
        );
    }
}
