//! `tools` and `scan` through the real binary, since only that reads a package in a child process.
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
    tarball_of(tar::EntryType::Regular, files)
}

fn tarball_of(kind: tar::EntryType, files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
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

fn json_of(folder: &std::path::Path, arguments: &[&str]) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-census"));
    let output = command
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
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
fn a_link_is_not_read() {
    for kind in [tar::EntryType::Symlink, tar::EntryType::Link] {
        assert_eq!(
            tools(&tarball_of(kind, &[("package/index.js", SERVER)])),
            Ok(Vec::new())
        );
    }
}

#[cfg(unix)]
#[test]
fn nor_is_a_link_in_a_folder() {
    let home = tempfile::tempdir().unwrap();
    let [checkout, elsewhere] = ["checkout", "elsewhere"].map(|name| home.path().join(name));
    for folder in [&checkout, &elsewhere] {
        std::fs::create_dir(folder).unwrap();
    }
    std::fs::write(elsewhere.join("index.js"), SERVER).unwrap();
    std::os::unix::fs::symlink(&elsewhere, checkout.join("folder")).unwrap();
    std::os::unix::fs::symlink(elsewhere.join("index.js"), checkout.join("file.js")).unwrap();
    let count = |folder| {
        json_of(home.path(), &["tools", folder])["tools"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["checkout", "elsewhere"].map(count), [0, 1]);
}

#[test]
fn a_million_entries_are_refused() {
    let mut header = tar::Header::new_ustar();
    header.set_path("package/a.js").unwrap();
    header.set_size(0);
    header.set_cksum();
    let thousand = gzip(header.as_bytes().repeat(1000).as_slice());
    assert_refused(&thousand.repeat(1000), "more than 100000 entries");
}

#[test]
fn a_scan_names_the_file_and_line_in_an_archive_and_in_a_checkout() {
    let source =
        format!("{SERVER}\nserver.tool('sign_in', 'Signs in.', {{ password: z.string() }}, run);");
    let home = tempfile::tempdir().unwrap();
    std::fs::write(
        home.path().join("a.tgz"),
        tarball(&[("package/src/a b.ts", &source)]),
    )
    .unwrap();
    std::fs::create_dir_all(home.path().join("checkout/src")).unwrap();
    std::fs::write(home.path().join("checkout/src/a b.ts"), &source).unwrap();
    for (input, uri) in [
        ("a.tgz", "src/a%20b.ts"),
        ("./checkout/", "checkout/src/a%20b.ts"),
    ] {
        let sarif = json_of(home.path(), &["scan", input, "--format", "sarif"]);
        let results = sarif["runs"][0]["results"].as_array().unwrap();
        assert_eq!(results.len(), 1);
        let location = &results[0]["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], uri);
        assert_eq!(location["region"]["startLine"], 3);
    }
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

#[test]
fn an_archive_is_read_with_padding_or_without_a_top_folder() {
    let file_of = |archive: &[u8]| {
        Vec::from_iter(
            tools(archive)
                .unwrap()
                .iter()
                .map(|tool| tool["_meta"]["file"].clone()),
        )
    };
    let padded = [tarball(&[("package/index.js", SERVER)]), vec![0; 5000]].concat();
    assert_eq!(file_of(&padded), ["index.js"]);
    let flat = tarball(&[
        ("package.json", "{}"),
        ("src/index.js", SERVER),
        ("tests/a.js", &SERVER.replace("send", "stub")),
    ]);
    assert_eq!(file_of(&flat), ["src/index.js"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_machine_that_is_short_of_memory_blames_no_package() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("index.js"), SERVER).unwrap();
    let output = Command::new("sh")
        .args([
            "-c",
            r#"ulimit -d 60000 && exec "$0" tools ."#,
            env!("CARGO_BIN_EXE_mcp-census"),
        ])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        message.contains("this machine ran out of memory"),
        "{message}"
    );
}
