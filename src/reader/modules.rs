//! Which file of the package an import means.

use super::sources::Sources;

const SCRIPT_ENDINGS: [&str; 12] = [
    "",
    ".js",
    ".ts",
    ".mjs",
    ".cjs",
    ".mts",
    ".cts",
    ".tsx",
    ".jsx",
    ".json",
    "/index.js",
    "/index.ts",
];

/// `None` for a dependency.
pub fn resolve<'s>(sources: &'s Sources, from: &str, module: &str) -> Option<&'s str> {
    let existing = |path: String| {
        sources
            .files
            .get_key_value(&path)
            .map(|(path, _)| path.as_str())
    };
    if sources.is_python(from) {
        let files = |path: String| [format!("{path}.py"), format!("{path}/__init__.py")];
        return python_paths(from, module)
            .into_iter()
            .flat_map(files)
            .find_map(existing);
    }
    let path = match module.strip_prefix("@/").or(module.strip_prefix("~/")) {
        Some(within_source) => format!("{}src/{within_source}", from.split_once("src/")?.0),
        None if module.starts_with('.') => joined(from, module)?,
        None => return None,
    };
    // TypeScript imports a file by the name that it will have once compiled.
    let stem = path
        .strip_suffix(".js")
        .or(path.strip_suffix(".mjs"))
        .unwrap_or(&path);
    [path.as_str(), stem].into_iter().find_map(|stem| {
        SCRIPT_ENDINGS
            .iter()
            .find_map(|ending| existing(format!("{stem}{ending}")))
    })
}

fn joined(from: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// An absolute import may start from any folder above the file.
fn python_paths(from: &str, module: &str) -> Vec<String> {
    let name = module.trim_start_matches('.');
    let dots = module.len() - name.len();
    let levels = if dots == 0 {
        0..from.split('/').count()
    } else {
        dots - 1..dots
    };
    levels
        .filter_map(|level| joined(from, &("../".repeat(level) + &name.replace('.', "/"))))
        .collect()
}
