//! xmcp's form: a file that exports `metadata`, a `schema` and a default function, as its prompts and resources do.

use super::Declaration;
use crate::reader::evaluate::Evaluator;
use crate::reader::value::{Object, ScopeId, Value};
use crate::text::pattern;

pub fn declaration<'s>(
    evaluator: &mut Evaluator<'s>,
    scope: ScopeId,
    text: &str,
) -> Option<Declaration<'s>> {
    let file = evaluator.position(scope, 0).file;
    let is_among_tools = pattern!("(^|/)tools/").is_match(file) || text.contains("ToolMetadata");
    let is_another_kind = pattern!("(Prompt|Resource)Metadata").is_match(text);
    if !is_among_tools
        || is_another_kind
        || !evaluator.block(scope).names.contains_key("exports.default")
    {
        return None;
    }
    let mut object = Object::default();
    object.spread(&evaluator.own("exports.metadata", scope)?);
    if let Some(schema) = evaluator.own("exports.schema", scope) {
        object.entries.insert("schema".into(), schema);
    }
    let stem = file.rsplit('/').next()?.split('.').next()?;
    let name_by_file = text.contains("xmcp").then(|| Value::text(stem));
    let name = object.get("name").cloned().or(name_by_file)?;
    Some(Declaration::of_object(name, &object))
}
