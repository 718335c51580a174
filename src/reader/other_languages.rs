//! Whether most of a server's code is in a language that is not read.

use std::collections::{BTreeMap, BTreeSet};

use super::sources::{Language, Sources, looks_like_a_test};
use crate::model::package::{DeclaredTool, Gap};
use crate::text::pattern;

/// A file counts for no more than this, so that one bundle or generated file does not outweigh the rest.
pub const COUNTED_BYTES: usize = 64 << 10;

/// The language of a file of code that is not read. `None` for tests and other people's code too.
pub fn language_of(path: &str) -> Option<&'static str> {
    let language = match path.rsplit_once('.')?.1 {
        "c" => "C",
        "cc" | "cpp" | "cxx" | "hpp" => "C++",
        "cs" => "C#",
        "clj" => "Clojure",
        "dart" => "Dart",
        "ex" | "exs" => "Elixir",
        "erl" => "Erlang",
        "fs" => "F#",
        "go" => "Go",
        "groovy" => "Groovy",
        "hs" => "Haskell",
        "java" => "Java",
        "jl" => "Julia",
        "kt" => "Kotlin",
        "lua" => "Lua",
        "ml" => "OCaml",
        "pl" | "pm" => "Perl",
        "php" => "PHP",
        "ps1" | "psm1" => "PowerShell",
        "r" | "R" => "R",
        "rb" => "Ruby",
        "rs" => "Rust",
        "scala" => "Scala",
        "swift" => "Swift",
        "vb" => "Visual Basic",
        "zig" => "Zig",
        _ => return None,
    };
    let is_no_part_of_it =
        pattern!(r"(^|/)(vendor|third_party|spec|([^/]*\.)?Tests?)/|_test\.[a-z]+$");
    (!looks_like_a_test(path) && !is_no_part_of_it.is_match(path)).then_some(language)
}

/// Whether code uses one of the protocol's SDKs, or answers its requests by hand.
fn speaks_mcp(text: &str) -> bool {
    pattern!(
        r#"(?xi-u) modelcontextprotocol | mcp_?(server|tool) | fast_?mcp | mcp-go | go-mcp | \brmcp\b | rust_mcp
        | \bmcp (\.|::|\\) (new|add|tool|server) | import \s+ mcp\b | @tool\b | \#\[tool\b | ["']tools/(list|call)["']"#
    )
    .is_match(text)
}

/// How much code there is in each language that is not read.
#[derive(Default)]
pub struct OtherLanguages(BTreeMap<&'static str, Bytes>);

#[derive(Default)]
struct Bytes {
    all: usize,
    /// The bytes in files that speak MCP. Other files may be a plugin or an application that the server only drives.
    of_server: usize,
}

impl OtherLanguages {
    pub fn add(&mut self, language: &'static str, text: &str) {
        let bytes = self.0.entry(language).or_default();
        bytes.all += text.len();
        if speaks_mcp(text) {
            bytes.of_server += text.len();
        }
    }
}

/// `tools` are those that were found in `sources`.
pub fn gap(sources: &Sources, tools: &[DeclaredTool]) -> Option<Gap> {
    let is_code = |file: &str| sources.language_of(file) != Language::Json;
    let declaring = BTreeSet::from_iter(tools.iter().map(|tool| tool.file.as_str()));
    // If the tools are declared only in JSON, any code may be what serves them, so all code counts.
    let is_only_data = !declaring.is_empty() && !declaring.iter().any(|file| is_code(file));
    let unread = sources.other_languages.0.iter().map(|(language, bytes)| {
        (
            if is_only_data {
                bytes.all
            } else {
                bytes.of_server
            },
            *language,
        )
    });
    let (_, language) = unread.clone().max()?;
    let read: usize = sources
        .files
        .iter()
        .filter(|(file, text)| {
            is_code(file) && (declaring.contains(file.as_str()) || speaks_mcp(text))
        })
        .map(|(_, text)| text.len().min(COUNTED_BYTES))
        .sum();
    (unread.map(|(bytes, _)| bytes).sum::<usize>() > read).then(|| Gap::Language {
        language: language.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use crate::reader::{archive, read};

    const SAMPLE: (&str, &str) = (
        "ping.json",
        r#"{"name":"ping","description":"Answers.","inputSchema":{"type":"object"}}"#,
    );
    const PYTHON: (&str, &str) = ("a.py", "@mcp.tool\ndef ping(): 'Answers.'");

    /// The gaps, which are the same for a folder and for its archive.
    fn gaps(files: &[(&str, &str)]) -> String {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let mut tar = tar::Builder::new(Vec::new());
        tar.append_dir_all("package", folder.path()).unwrap();
        let gaps = read(&archive::read_folder(folder.path()).unwrap()).gaps;
        assert_eq!(
            gaps,
            read(&archive::unpack(&tar.into_inner().unwrap()).unwrap()).gaps
        );
        gaps.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_server_in_another_language_is_read_in_part() {
        assert!(gaps(&[SAMPLE, ("Tools.cs", "class Tools {}")]).contains("in C#"));
        let go = "s.AddTool(mcp.NewTool(\"sign_in\"), signIn)\n".repeat(9);
        assert!(gaps(&[PYTHON, ("main.go", &go)]).contains("in Go"));
        assert_eq!(gaps(&[PYTHON, ("main_test.go", &go)]), "");
    }

    #[test]
    fn a_program_that_the_server_only_drives_is_no_gap() {
        assert_eq!(
            gaps(&[PYTHON, ("Plugin.cs", &"class Scene {}\n".repeat(99))]),
            ""
        );
    }
}
