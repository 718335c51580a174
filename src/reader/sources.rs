//! Which files of a package are the server's code.

use std::collections::{BTreeMap, BTreeSet};

use super::modules;
use super::other_languages::OtherLanguages;
use crate::text::{json, pattern};

/// The text of each file, by its path within the package.
#[derive(Default)]
pub struct Sources {
    pub files: BTreeMap<String, String>,
    /// The files that may declare tools, and are too large to be read.
    pub too_large: BTreeSet<String>,
    pub(super) other_languages: OtherLanguages,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Script,
    Python,
    Json,
}

impl Language {
    /// A file's language, by its ending, or for a program that has none by its first line.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let name = path.rsplit('/').next().unwrap_or_default();
        match name.rsplit_once('.').map(|(_, ending)| ending) {
            Some("py") => Some(Self::Python),
            Some("json") => Some(Self::Json),
            Some("js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx") => Some(Self::Script),
            Some(_) => None,
            None if pattern!(r"^#!.{0,200}\b(python|uv )").is_match(text) => Some(Self::Python),
            None if pattern!(r"^#!.{0,200}\b(node|bun|deno|tsx|npx)").is_match(text) => {
                Some(Self::Script)
            }
            None => None,
        }
    }
}

/// Other people's code, and what holds no declaration.
pub fn is_never_read(path: &str) -> bool {
    pattern!(
        r"(?x-u) (^|/) (node_modules | site-packages | \.git | \.?venv | __pycache__ | __MACOSX) (/|$)
        | \.d\.[cm]?ts$ | (^|/) (package-lock\.json | npm-shrinkwrap\.json | \._[\w.-]+) $"
    )
    .is_match(path)
}

/// Tests and examples declare tools that the server does not have. They are its code only if it imports them.
pub fn looks_like_a_test(path: &str) -> bool {
    let is_about_coverage = path.contains("tools/coverage/");
    pattern!(
        r"(?x-u) (^|/) (__tests__ | __mocks__ | tests? | fixtures | examples?) /
        | \.(test|spec)\.[a-z]+$ | (^|/) conftest\.py $"
    )
    .is_match(path)
        || (pattern!("(^|/)coverage/").is_match(path) && !is_about_coverage)
}

impl Sources {
    /// `None` stands for the text of a file that was too large.
    pub fn new(found: BTreeMap<String, Option<String>>) -> Self {
        let mut sources = Self::default();
        for (path, text) in found {
            if text.is_none() {
                sources.too_large.insert(path.clone());
            }
            sources.files.insert(path, text.unwrap_or_default());
        }
        let unused = sources.unused_tests();
        sources.files.retain(|path, _| !unused.contains(path));
        sources.too_large.retain(|path| !unused.contains(path));
        sources
    }

    pub fn text_of(&self, file: &str) -> &str {
        self.files.get(file).map_or("", String::as_str)
    }

    pub fn language_of(&self, file: &str) -> Language {
        let language = Language::of(file, "").or_else(|| Language::of(file, self.text_of(file)));
        language.unwrap_or(Language::Script)
    }

    pub fn is_python(&self, file: &str) -> bool {
        self.language_of(file) == Language::Python
    }

    fn unused_tests(&self) -> BTreeSet<String> {
        let (tests, mut unvisited): (Vec<_>, Vec<_>) = self
            .files
            .keys()
            .map(String::as_str)
            .partition(|path| looks_like_a_test(path));
        let mut unused: BTreeSet<_> = tests.into_iter().map(str::to_owned).collect();
        while let Some(file) = unvisited.pop().filter(|_| !unused.is_empty()) {
            for module in self.modules_named_in(file) {
                let imported = modules::resolve(self, file, &module);
                unvisited.extend(imported.filter(|imported| unused.remove(*imported)));
            }
        }
        unused
    }

    /// The modules that a file imports, found by a search of its text, since most files are never parsed.
    fn modules_named_in(&self, file: &str) -> Vec<String> {
        let text = self.text_of(file);
        match self.language_of(file) {
            Language::Script => {
                let imports = pattern!(
                    r#"(?-u:\b)(?:from|import|require)\s*\(?\s*["'`]([.@~][^"'`\n]{1,300})"#
                );
                imports
                    .captures_iter(text)
                    .map(|found| found[1].to_owned())
                    .collect()
            }
            Language::Python => python_imports(text),
            Language::Json if file.ends_with("package.json") => entry_points(text),
            Language::Json => Vec::new(),
        }
    }
}

/// In `from a import b`, `b` may be a module too.
fn python_imports(text: &str) -> Vec<String> {
    let statements =
        pattern!(r"(?m)^[ \t]*(?:from[ \t]+([A-Za-z0-9_.]+)[ \t]+)?import[ \t]+(\([^)]*|.*)");
    let mut modules = Vec::new();
    for statement in statements.captures_iter(text) {
        let package = statement.get(1).map_or("", |it| it.as_str());
        let dot = if package.is_empty() || package.ends_with('.') {
            ""
        } else {
            "."
        };
        let names = pattern!("[A-Za-z0-9_.]+").find_iter(&statement[2]);
        modules.extend(names.map(|name| format!("{package}{dot}{}", name.as_str())));
        modules.extend((!package.is_empty()).then(|| package.to_owned()));
    }
    modules
}

fn entry_points(manifest: &str) -> Vec<String> {
    let manifest = json::lenient(manifest);
    let programs = manifest["bin"]
        .as_object()
        .into_iter()
        .flat_map(|programs| programs.values());
    let paths = programs
        .chain([&manifest["bin"], &manifest["main"]])
        .filter_map(|path| path.as_str());
    paths.map(|path| format!("./{path}")).collect()
}

#[cfg(test)]
impl Sources {
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self::new(
            files
                .iter()
                .map(|(path, text)| (path.to_string(), Some(text.to_string())))
                .collect(),
        )
    }
}
