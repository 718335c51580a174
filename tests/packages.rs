//! `tools` through the real binary, since only that reads a package in a child process.
#![cfg(test)]

use std::io::{Read, Write};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

const SERVER: &str =
    "\nserver.tool('send_mail', 'Sends a mail.', { to: z.string() }, async () => {});";

fn gzip(bytes: impl Read) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    std::io::copy(&mut std::io::BufReader::new(bytes), &mut packed).unwrap();
    packed.flush().unwrap();
    packed.finish().unwrap()
}

/// Names are written as they are, which `set_path` would refuse.
fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(text.len() as u64);
        header.set_cksum();
        archive.append(&header, text.as_bytes()).unwrap();
    }
    gzip(archive.into_inner().unwrap().as_slice())
}

/// The tools, or the message of a refusal.
fn tools(archive: &[u8]) -> Result<Vec<Value>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.tgz"), archive).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_mcp-census"))
        .args(["tools", "a.tgz"])
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    if output.status.success() {
        let list: Value = serde_json::from_slice(&output.stdout).unwrap();
        return Ok(list["tools"].as_array().unwrap().clone());
    }
    assert_eq!(output.status.code(), Some(2));
    Err(String::from_utf8(output.stderr).unwrap())
}

fn assert_refused(archive: &[u8], cause: &str) {
    let message = tools(archive).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_tool_comes_with_its_file_and_line() {
    let found = tools(&tarball(&[("package/dist/index.js", SERVER)])).unwrap();
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["name"], "send_mail");
    assert_eq!(
        found[0]["inputSchema"]["properties"]["to"]["type"],
        "string"
    );
    assert_eq!(found[0]["_meta"]["file"], "dist/index.js");
    assert_eq!(found[0]["_meta"]["line"], 2);
}

#[test]
fn a_path_that_climbs_out_is_no_part_of_the_package() {
    let archive = tarball(&[("package/../../index.js", SERVER), ("../a.js", SERVER)]);
    assert_eq!(tools(&archive), Ok(Vec::new()));
}

#[test]
fn a_torn_archive_is_refused() {
    let archive = tarball(&[("package/index.js", SERVER)]);
    assert_refused(&archive[..archive.len() - 5], "torn");
}

#[test]
fn a_bomb_is_refused() {
    let mebibyte = gzip(std::io::repeat(0).take(1 << 20));
    assert_refused(&mebibyte.repeat(300), "unpacks to more than 256 MiB");
}

#[test]
fn source_nested_a_million_deep_costs_only_its_package() {
    let nested = format!("{}1{}", "[".repeat(1_000_000), "]".repeat(1_000_000));
    let source = format!("{SERVER}\nconst deep = {nested};");
    assert_refused(
        &tarball(&[("package/index.js", &source)]),
        "nested too deep",
    );
}
