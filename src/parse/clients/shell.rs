//! The commands of a shell's line. Nothing is expanded or run.

use crate::text::pattern;

/// Stands for the output of a command.
const OUTPUT: &str = "$$OUTPUT";

/// Each command as its words, those within `$(…)` too. `None` if its quotes do not close.
pub fn commands(line: &str) -> Option<Vec<Vec<String>>> {
    // A backslash in a path of Windows escapes nothing.
    let line = if pattern!(r"[A-Za-z]:\\|[%.]\\\w|node_modules\\").is_match(line) {
        line.replace('\\', "/")
    } else {
        line.replace("\\\n", "")
    };
    let substitution = pattern!(r"\$\(([^()]*)\)|`([^`]*)`");
    let mut lines: Vec<String> = substitution
        .captures_iter(&line)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
        .collect();
    lines.push(substitution.replace_all(&line, OUTPUT).into_owned());
    if lines.iter().any(|line| line.contains("$(")) {
        return None;
    }
    // Quotes are matched too, since no command ends inside them.
    let syntax = pattern!(
        r#"(?sx) '[^']*' | "(?:\\.|[^"\\])*" | \\. | \$\{[^{}]*\}
               | (?<redirection> (?:\s[0-9]|&)? [<>]{1,2} (?: &[0-9-] | \s*[/$~.][^\s;&|()]* ) )
               | (?<end> [;&|\n()] )"#
    );
    let marked = |found: &regex::Captures| match (found.name("redirection"), found.name("end")) {
        (Some(_), _) => " ".to_owned(),
        (_, Some(_)) => "\0".to_owned(),
        _ => found[0].to_owned(),
    };
    let mut commands = Vec::new();
    for line in lines {
        for command in syntax.replace_all(&line, marked).split('\0') {
            commands.push(shell_words::split(command).ok()?);
        }
    }
    commands.retain(|words| !words.is_empty());
    Some(commands)
}

/// The line that a shell is told to run, if `program` is a shell and is given one.
pub fn line_of(program: &str, arguments: &[String]) -> Option<String> {
    let after = |option: &regex::Regex| {
        let at = arguments.iter().position(|word| option.is_match(word))?;
        Some(&arguments[at + 1..])
    };
    let words = match program {
        "sh" | "bash" | "zsh" | "dash" | "ash" | "ksh" | "fish" | "nu" | "su" => {
            let mut rest = after(pattern!(r"^(-[a-z]*c[a-z]*|--command)$"))?.iter();
            return rest.find(|word| !word.starts_with('-')).cloned();
        }
        "cmd" => after(pattern!(r"(?i)^(/[a-z])*//?[ck]$"))?,
        "powershell" | "pwsh" => after(pattern!(r"(?i)^-c(ommand)?$"))?,
        _ => return None,
    };
    let quoted = |word: &String| {
        let needs_quotes = words.len() > 1 && word.contains(' ') && !word.contains('"');
        if needs_quotes {
            format!("\"{word}\"")
        } else {
            word.clone()
        }
    };
    Some(Vec::from_iter(words.iter().map(quoted)).join(" "))
}

/// `C:\Program Files\nodejs\npx.cmd` is `npx`.
pub fn name_of(program: &str) -> String {
    let program = with_defaults(program);
    let file = program.trim_matches('"').rsplit(['/', '\\']).next();
    let file = file.unwrap_or_default().to_lowercase();
    pattern!(r"\.(exe|cmd|bat|ps1)$")
        .replace(&file, "")
        .into_owned()
}

/// `${NAME:-default}` stands for its default.
pub fn with_defaults(text: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r"\$\{\w+:-([^{}]*)\}").replace_all(text, "$1")
}

pub fn has_a_variable(text: &str) -> bool {
    pattern!(r"\$[\w{(@*]|\{\w+:|\{\{|%[A-Za-z_]\w{2,}%").is_match(text)
}

/// Whether it begins as a path does, perhaps with a variable for its folder.
pub fn is_a_path(text: &str) -> bool {
    pattern!(r"^(\.{1,2}$|(\.{0,2}|~|[A-Za-z]:|\$\{[^{}]*\}|\$\w+|%\w+%)[/\\])").is_match(text)
}
