//! The monthly scripts, against a stand-in for the program that logs how it was called.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// A folder with these settings, whose `mcp-census` runs `behaviour` after it has logged the call.
fn folder(settings: &str, behaviour: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("census.env"), settings).unwrap();
    let program = folder.path().join("mcp-census");
    let log = r#"echo "$*|$MCP_CENSUS_OUT|$MCP_CENSUS_CONTACT|$MCP_CENSUS_SKIP_EVIDENCE" >>calls"#;
    fs::write(&program, format!("#!/bin/sh\n{log}\n{behaviour}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// The exit status, and the calls that were made.
fn take_census(folder: &Path, arguments: &[&str]) -> (i32, Vec<String>) {
    fs::write(folder.join("calls"), "").unwrap();
    let status = Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/scripts/monthly/take-census.sh"
    ))
    .args(arguments)
    .current_dir(folder)
    .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
    .env("PAUSE_SECONDS", "0")
    .status()
    .unwrap();
    let calls = fs::read_to_string(folder.join("calls")).unwrap();
    (
        status.code().unwrap(),
        calls.lines().map(String::from).collect(),
    )
}

#[test]
fn a_value_may_hold_spaces_with_or_without_quotes() {
    for value in [
        "Jo's Lab <a@b.test>",
        "\"Jo's Lab <a@b.test>\"",
        "Jo's Lab <a@b.test> # who\r",
    ] {
        let folder = folder(
            &format!("MCP_CENSUS_OUT=m\nMCP_CENSUS_CONTACT={value}\n"),
            "",
        );
        let (status, calls) = take_census(folder.path(), &[]);
        assert_eq!(status, 0);
        assert_eq!(calls[1], "run|m|Jo's Lab <a@b.test>|");
    }
}

#[test]
fn only_an_interrupted_census_is_resumed() {
    let folder = folder("MCP_CENSUS_CONTACT=c\n", "");
    assert_eq!(take_census(folder.path(), &["--resume"]), (0, vec![]));
    fs::write(folder.path().join("census.pending"), "census/2026-01\n").unwrap();
    assert_eq!(
        take_census(folder.path(), &["--resume"]).1[1],
        "run|census/2026-01|c|"
    );
    assert_eq!(take_census(folder.path(), &["--resume"]), (0, vec![]));
}

#[test]
fn a_failed_check_costs_the_evidence_and_not_the_month() {
    let folder = folder(
        "MCP_CENSUS_OUT=m\nMCP_CENSUS_CONTACT=c\n",
        r#"[ "${2:-}" != --dry-run ] || exit 3"#,
    );
    let (status, calls) = take_census(folder.path(), &[]);
    assert_eq!(status, 3);
    assert_eq!(calls[..4], ["run --dry-run --check-services|m|c|"; 4]);
    assert_eq!(calls[4], "run|m|c|true");
}
