//! The one set-up of MiniJinja, for every page, article and letter.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, UndefinedBehavior, Value};

/// `print` turns each value into text, and must escape it for the kind of file that is written.
pub fn environment(
    print: impl Fn(&Value) -> Result<String, Error> + Send + Sync + 'static,
) -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    // A line that holds only a block tag leaves no line behind.
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()?;
    environment.set_syntax(syntax);
    // A misspelt figure must be an error, never a blank where a number belongs.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // With any escaping switched on, MiniJinja marks what a macro wrote as safe.
    environment.set_auto_escape_callback(|_| AutoEscape::Custom("print".into()));
    environment.set_formatter(move |out, _, value| Ok(out.write_str(&print(value)?)?));
    Ok(environment)
}

/// An environment that passes each value through `escape`, unless a template marks it as safe.
pub fn escaping(escape: fn(&str) -> String) -> Result<Environment<'static>, Error> {
    environment(move |value| {
        Ok(match value.as_str() {
            Some(text) if value.is_safe() => text.to_owned(),
            Some(text) => escape(text),
            None => escape(&value.to_string()),
        })
    })
}
