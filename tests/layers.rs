//! Each top-level module of `src/` imports only those before it.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const LAYERS: [&str; 24] = [
    "text",
    "process",
    "model",
    "store",
    "net",
    "series",
    "parse",
    "reader",
    "collect",
    "judge",
    "tables",
    "analyze",
    "disclosure",
    "migrate",
    "compare",
    "tabulate",
    "update",
    "report",
    "publication",
    "review",
    "inspect",
    "site",
    "demo",
    "cli",
];
/// The others are functions of what is stored, so they import neither `net` nor `collect`.
const ONLINE: [&str; 4] = ["net", "collect", "demo", "cli"];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

/// The top-level modules that `code` names, though `layer` may not.
fn forbidden_in(layer: &str, code: &str) -> Vec<String> {
    let paths = Regex::new(r"crate::(\{[^;]*|\w+)|(?:super::){2,}\w+").unwrap();
    let layers = Regex::new(&format!(r"\b({})\b", LAYERS.join("|"))).unwrap();
    let position = |name: &str| LAYERS.iter().position(|known| *known == name);
    let is_forbidden = |named: &&str| {
        position(named) > position(layer)
            || (!ONLINE.contains(&layer) && ["net", "collect"].contains(named))
    };
    let named = paths
        .find_iter(code)
        .flat_map(|path| layers.find_iter(path.as_str()));
    named
        .map(|name| name.as_str())
        .filter(is_forbidden)
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_top_level_module_is_a_layer() {
    for entry in fs::read_dir(source()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            LAYERS.contains(&name.as_str()) || name == "lib.rs" || name == "main.rs",
            "{name}"
        );
    }
}

#[test]
fn imports_go_one_way() {
    let mut wrong = Vec::new();
    for layer in LAYERS {
        for file in files_under(&source().join(layer)) {
            for named in forbidden_in(layer, &fs::read_to_string(&file).unwrap()) {
                wrong.push(format!("{} imports {named}", file.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_wrong_import_is_noticed_however_it_is_written() {
    assert_eq!(forbidden_in("model", "use crate::tables::Row;"), ["tables"]);
    assert_eq!(
        forbidden_in("model", "use crate::{text, cli::main};"),
        ["cli"]
    );
    assert_eq!(
        forbidden_in("model", "super::super::store::open()"),
        ["store"]
    );
    assert_eq!(forbidden_in("judge", "impl $crate::net::Net {}"), ["net"]);
    assert!(forbidden_in("judge", "use crate::parse::rpc;").is_empty());
}
