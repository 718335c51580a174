//! A file that is one tool, and exports its name, description and schema one by one.

use super::{Declaration, literal};
use crate::reader::evaluate::Evaluator;
use crate::reader::value::{Object, ScopeId};

const EXPORTS: [(&str, &[&str]); 6] = [
    ("name", &["name", "toolName", "method"]),
    ("title", &["title"]),
    ("description", &["description"]),
    ("schema", &["inputSchema", "parameters", "schema"]),
    ("annotations", &["annotations"]),
    ("handler", &["handler", "execute", "run", "default"]),
];

pub fn declaration<'s>(evaluator: &mut Evaluator<'s>, scope: ScopeId) -> Option<Declaration<'s>> {
    if !evaluator
        .block(scope)
        .names
        .contains_key("exports.description")
    {
        return None;
    }
    // Whatever loads the file may add anything.
    let mut object = Object {
        is_open: true,
        ..Object::default()
    };
    for (key, names) in EXPORTS {
        let exported = names
            .iter()
            .find_map(|name| evaluator.own(&format!("exports.{name}"), scope));
        object
            .entries
            .extend(exported.map(|value| (key.into(), value)));
    }
    // `method` may also be that of a route.
    let name = object.get("name")?.as_text()?;
    if ["get", "post", "put", "patch", "delete"].contains(&name.to_lowercase().as_str()) {
        return None;
    }
    literal::declaration(&object, None)
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

    #[test]
    fn a_file_of_exports_is_a_tool_unless_it_is_a_route_or_has_no_schema() {
        let file = |method: &str| {
            format!(
                "export const method = '{method}'; export const description = 'Makes one.';
                export const parameters = z.object({{ id: z.string().describe('Which') }});
                export async function handler() {{}}"
            )
        };
        assert_eq!(
            summaries(&[("a.js", &file("makeNote"))]),
            ["~makeNote(id: Which) Makes one."]
        );
        assert_eq!(summaries(&[("a.js", &file("POST"))]), [""; 0]);
        let about = "export const name = 'notes'; export const description = 'Tools for notes.';";
        assert_eq!(summaries(&[("a.js", about)]), [""; 0]);
    }
}
