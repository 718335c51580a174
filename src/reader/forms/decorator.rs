//! Python's `@mcp.tool()` on a function, and its plain calls: `mcp.add_tool(function)` and `mcp.tool()(function)`.

use std::rc::Rc;

use super::{Declaration, Parameters};
use crate::reader::evaluate::Arguments;
use crate::reader::syntax::{Expr, Function};
use crate::reader::value::{ScopeId, Value};
use crate::text::pattern;

/// `call_tool` and `list_tools` register a dispatcher, and no tool.
pub fn is_named_like_one(decorator: &str) -> bool {
    let is_about_tools = pattern!(r"(?i-u)(^|_)tool$").is_match(decorator);
    is_about_tools
        && !pattern!(r"(?i-u)call|handle|wrap|log|trac|requir|time|audit|safe").is_match(decorator)
}

/// Pydantic AI passes a `RunContext` to the tools of its agents.
pub fn takes_an_agents_context(function: &Function) -> bool {
    match function
        .parameters
        .first()
        .and_then(|first| first.annotation.as_ref())
    {
        Some(Expr::Member(generic, _)) => generic.last_name() == "RunContext",
        other => other.is_some_and(|annotation| annotation.last_name() == "RunContext"),
    }
}

/// `arguments` are the decorator's, without the function.
pub fn declaration<'s>(
    decorator: &str,
    arguments: &Arguments<'s>,
    function: &Rc<Function>,
    home: ScopeId,
) -> Declaration<'s> {
    let keywords = &arguments.keywords;
    let given_name = keywords.first_of(&["name"]).or(arguments
        .positional
        .iter()
        .find(|it| matches!(it, Value::Text(..))));
    let name = given_name
        .cloned()
        .unwrap_or_else(|| Value::text(&function.name));
    let mut declaration = Declaration::of_object(name, keywords);
    if declaration.description.is_none() {
        declaration.description = function.docstring.as_deref().map(Value::text);
    }
    if matches!(declaration.parameters, Parameters::None) {
        let excluded = keywords.first_of(&["exclude_args"]).map(Value::items);
        declaration.parameters =
            Parameters::Signature(function.clone(), home, excluded.unwrap_or_default());
    }
    declaration.is_whole &= ["tool", "add_tool", "from_function"].contains(&decorator);
    declaration
}

#[cfg(test)]
mod tests {
    use super::super::summaries;

    #[test]
    fn a_signature_and_its_docstring_are_a_tool() {
        let source = r#"
from .hints import READ

@mcp.tool(annotations=READ)
async def find(ctx: Context, q: Annotated[str, Field(description="What")], n: int | None = None, key: str = Field(description="A key")):
    """Finds.

    More.
    """

def setup(app):
    @app.tool(name="other", description=f"Up to {3}.")
    def second(params: Query): ...

@server.call_tool()
def dispatch(name, arguments): ...
class Query(BaseModel):
    text: str
"#;
        let files = [
            ("p/hints.py", "READ = ToolAnnotations(readOnlyHint=True)"),
            ("p/server.py", source),
        ];
        assert_eq!(
            summaries(&files),
            [
                "find(key: A key, n?, q: What) Finds.\n\nMore. {\"readOnlyHint\":true}",
                "other(params) Up to 3."
            ]
        );
    }

    #[test]
    fn functions_that_are_registered_by_a_call_are_tools_too() {
        let files = [
            (
                "p/work.py",
                "def one(a):\n    'One.'\ndef two(b=1):\n    'Two.'\ndef three():\n    'Three.'",
            ),
            (
                "p/server.py",
                "from p import work\nfrom p.work import one\nmcp.add_tool(one, name='first')\nfor f in (work.two, work.three):\n    mcp.tool()(f)",
            ),
        ];
        assert_eq!(
            summaries(&files),
            ["three() Three.", "two(b?) Two.", "first(a) One."]
        );
    }

    #[test]
    fn what_fastmcp_fills_in_is_no_parameter() {
        let source = r#"
import httpx
from docket import ConcurrencyLimit, Retry
from fastmcp.dependencies import CallArgument, Dependency
from fastmcp.server.auth.providers.azure import EntraOBOToken
from fastmcp.server.sessions import OptionalCurrentSession, UserSession

class Vault(Dependency[str]): ...

@mcp.tool
def mail(
    session: UserSession,
    account: Annotated[str, ConcurrencyLimit(1)],
    graph_token: str = EntraOBOToken(["Mail.Read"]),
    other=OptionalCurrentSession(),
    copy: str = CallArgument("account"),
    api_key: str = Vault(),
    retry=Retry(attempts=2),
    wait=httpx.Timeout(5),
):
    "Reads."
"#;
        assert_eq!(
            summaries(&[("a.py", source)]),
            ["mail(account, wait?) Reads."]
        );
    }
}
