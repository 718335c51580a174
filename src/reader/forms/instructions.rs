//! A server's `instructions`: an option of its constructor, or a part of an answer to `initialize` that is written out.

use crate::reader::evaluate::Evaluator;
use crate::reader::syntax::{Call, Expr};
use crate::reader::value::{ScopeId, Value};
use crate::text::pattern;

const KEY: &str = "instructions";

/// The instructions that a call gives to a server. An agent's constructor takes some too, but no MCP client sees those.
pub fn of_call<'s>(
    evaluator: &mut Evaluator<'s>,
    call: &Call,
    scope: ScopeId,
) -> Option<Value<'s>> {
    let name = call.callee.last_name();
    let makes_a_server = pattern!(
        r"(?i-u)(server|mcp|mcphandler|initiali[sz]\w*(options|result))[0-9]*$|^__init__$"
    )
    .is_match(name);
    // A minifier renames the class, and leaves `{ name, version }`.
    let names_a_server = call
        .arguments
        .iter()
        .any(|it| it.has_key(&["name"]) && it.has_key(&["version"]));
    if !makes_a_server && !names_a_server {
        return None;
    }
    let arguments = evaluator.arguments(call, scope);
    let options = arguments.positional.iter().filter_map(Value::as_object);
    let given = options
        .chain([&arguments.keywords])
        .find_map(|options| options.first_of(&[KEY]));
    let second = arguments.positional.get(1).filter(|_| name == "FastMCP");
    given.or(second).cloned()
}

pub fn of_object<'s>(
    evaluator: &mut Evaluator<'s>,
    object: &Expr,
    scope: ScopeId,
) -> Option<Value<'s>> {
    if !object.has_key(&[KEY])
        || !object.has_key(&["capabilities", "serverInfo", "protocolVersion"])
    {
        return None;
    }
    evaluator
        .value(object, scope)
        .as_object()?
        .first_of(&[KEY])
        .cloned()
}
