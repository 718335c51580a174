//! The tools to scan, read from a saved list in any of its forms or from a package.

use anyhow::{Context, Result, bail};
use serde_json::value::RawValue;

use crate::judge::credential::owner::Operator;
use crate::model::package::{Contents, Gap};
use crate::model::site::Hosting;
use crate::store::files;
use crate::text::{json, pattern, sse};

/// Objects that wrap others are followed this far.
const DEEPEST_WRAPPING: usize = 4;

#[derive(Default)]
pub struct Input {
    /// The file, folder or URL as it was given on the command line.
    pub source: String,
    /// Each tool as a JSON object that has been through `json::mend`.
    pub tools: Vec<String>,
    pub instructions: Option<String>,
    /// Where the server is hosted.
    pub hosting: Option<Hosting>,
    /// The text of a file, to find lines in.
    pub text: Option<String>,
    /// The package that was read, or an empty one for any other input. Its tools are `tools`, in the same order.
    pub package: Contents,
    /// Why the input was read only in part.
    pub gaps: Vec<String>,
}

impl Input {
    pub fn operator(&self) -> Operator {
        Operator {
            hosting: self.hosting.clone(),
            namespaces: Vec::new(),
        }
    }

    pub fn of_package(source: &str, package: Contents, hosting: Option<Hosting>) -> Self {
        let mut gaps: Vec<_> = package.gaps.iter().map(Gap::to_string).collect();
        if package.tools.is_empty() {
            gaps.push("no declaration of a tool was understood in it, which does not show that it has none".into());
        }
        Self {
            source: source.to_owned(),
            tools: package.tools.iter().map(|tool| tool.json.clone()).collect(),
            package,
            gaps,
            hosting,
            ..Self::default()
        }
    }

    /// `-` is standard input.
    pub fn of_file(source: &str, hosting: Option<Hosting>) -> Result<Self> {
        let text = files::read_argument(source)?;
        let parsed = Self::parse(&text)
            .or_else(|error| Self::parse(&json::mend_numbers(&text).ok_or(error)?));
        let input = parsed.with_context(|| format!("cannot scan {source}"))?;
        Ok(Self {
            source: source.to_owned(),
            hosting,
            text: Some(text),
            ..input
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = json::mend(text);
        let mut input = Self::default();
        // Whatever a launcher or `curl -i` printed before the first line of JSON or of an event is passed over.
        let start = pattern!(r#"(?m)^[ \t]*(\{|\[\s*[{\]]|event:|data:)"#)
            .find(&text)
            .context("it holds no JSON")?
            .start();
        if text[start..].trim_start().starts_with(['{', '[']) {
            let lines_before = text[..start].matches('\n').count();
            for value in serde_json::Deserializer::from_str(&text[start..]).into_iter::<&RawValue>()
            {
                match value {
                    Ok(value) => input.take(value.get(), 0)?,
                    Err(error) => bail!(
                        "{} at line {}",
                        if error.is_eof() {
                            "it is cut off"
                        } else {
                            "it is not JSON"
                        },
                        error.line() + lines_before
                    ),
                }
            }
        } else {
            for event in sse::events(&text.as_bytes()[start..])
                .filter(|event| event.data.trim_start().starts_with(['{', '[']))
            {
                input.take(
                    serde_json::from_str::<&RawValue>(&event.data)
                        .context("an event is cut off, or is not JSON")?
                        .get(),
                    0,
                )?;
            }
        }
        if input.tools.is_empty() {
            bail!(
                "it holds no tools; give a tools/list reply, its result, an array of tools or one tool"
            );
        }
        Ok(input)
    }

    fn take(&mut self, value: &str, depth: usize) -> Result<()> {
        if depth > DEEPEST_WRAPPING {
            return Ok(());
        }
        if let Some(items) = json::items(value, usize::MAX) {
            return items
                .into_iter()
                .try_for_each(|item| self.take(item, depth + 1));
        }
        let keys = [
            "result",
            "error",
            "tools",
            "instructions",
            "name",
            "inputSchema",
            "input_schema",
        ];
        let [
            result,
            error,
            tools,
            instructions,
            name,
            schema,
            snake_schema,
        ] = json::pick(value, keys).unwrap_or_default();
        self.instructions = json::string(instructions).or(self.instructions.take());
        match (
            result,
            error,
            tools.and_then(|tools| json::items(tools, usize::MAX)),
        ) {
            (_, _, Some(tools)) => self.tools.extend(
                tools
                    .into_iter()
                    .filter(|tool| tool.starts_with('{'))
                    .map(str::to_owned),
            ),
            (Some(result), ..) => self.take(result, depth + 1)?,
            (_, Some(error), _) if depth == 0 => {
                bail!(
                    "it holds an error, not a list: {}",
                    crate::text::shorten(error, 200)
                )
            }
            _ if name.is_some()
                && (schema.or(snake_schema).is_some() || is_tool_without_schema(value)) =>
            {
                self.tools.push(value.to_owned())
            }
            _ => {}
        }
        Ok(())
    }
}

/// A `package.json` or a `server.json` has a name and a description too, and must not pass for a clean tool.
fn is_tool_without_schema(object: &str) -> bool {
    let members = json::lenient(object);
    let is_of_a_tool = |key: &String| {
        [
            "name",
            "title",
            "description",
            "annotations",
            "outputSchema",
            "icons",
            "execution",
            "_meta",
        ]
        .contains(&key.as_str())
    };
    members
        .as_object()
        .is_some_and(|members| members.keys().all(is_of_a_tool))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOL: &str = r#"{"name":"a","inputSchema":{}}"#;

    #[test]
    fn every_form_of_a_list_gives_its_tools() {
        for form in [
            "TOOL",
            "[TOOL]",
            "Need to install packages\n[info] starting\n{\"tools\":[TOOL]}",
            r#"{"jsonrpc":"2.0","id":2,"result":{"tools":[TOOL]}}"#,
            "{\"result\":{\"capabilities\":{\"tools\":{}}}}\n{\"result\":{\"tools\":[TOOL]}}",
            "HTTP/1.1 200 OK\r\n\r\n: ping\r\nevent: message\r\ndata: {\"result\":\r\ndata: {\"tools\":[TOOL]}}",
        ] {
            assert_eq!(
                Input::parse(&form.replace("TOOL", TOOL)).unwrap().tools,
                [TOOL],
                "{form}"
            );
        }
    }

    #[test]
    fn what_holds_no_whole_list_is_never_clean() {
        let cases = [
            ("", "no JSON"),
            (r#"{"tools":[]}"#, "no tools"),
            (
                r#"{"name":"pkg","description":"d","version":"1.0.0"}"#,
                "no tools",
            ),
            (r#"{"jsonrpc":"2.0","error":{"code":-32001}}"#, "an error"),
            ("TOOL\n{\"tools\":[TOOL", "cut off at line 2"),
            ("data: TOOL\n\ndata: {\"tools\":[", "cut off"),
        ];
        for (text, cause) in cases {
            let error = Input::parse(&text.replace("TOOL", TOOL))
                .err()
                .unwrap()
                .to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
