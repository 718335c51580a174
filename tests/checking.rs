//! `check` on the demo's published data, and the three views of one server.
#![cfg(test)]

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

const SECRET: &str = "ntn_4f8Kq29ZxLm7Pw3Rt6Vy1Bc5Hd0Js";

/// The demo, which all these tests share.
static DEMO: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("checking");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    assert_eq!(run(&folder, &["demo", "--out", "demo"]).status, 0);
    folder.join("demo")
});

struct Output {
    status: i32,
    out: String,
    errors: String,
}

fn run(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-census"));
    let output = command
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    Output {
        status: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

fn only_folder_in(folder: &Path) -> PathBuf {
    let mut paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.find(|path| path.is_dir()).unwrap()
}

fn publication() -> PathBuf {
    only_folder_in(&DEMO.join("walkthrough/public"))
}

fn download() -> PathBuf {
    only_folder_in(&DEMO.join("site/data")).join("servers.jsonl.gz")
}

fn published_profiles() -> Vec<Value> {
    let mut text = String::new();
    let file = fs::File::open(download()).unwrap();
    flate2::read::GzDecoder::new(file)
        .read_to_string(&mut text)
        .unwrap();
    json_lines(&text)
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn check_against(data: &Path, config: &str, options: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("config"), config).unwrap();
    let arguments = [
        &["check", "config", "--data", data.to_str().unwrap()],
        options,
    ]
    .concat();
    run(home.path(), &arguments)
}

fn check(config: &str, options: &[&str]) -> Output {
    check_against(&download(), config, options)
}

fn config_of(entry: &Value) -> String {
    json!({"mcpServers": {"ours": entry}}).to_string()
}

fn npx(package: &str) -> Value {
    json!({"command": "npx", "args": ["-y", package]})
}

#[test]
fn each_problem_is_found_and_only_the_grave_ones_fail_unasked() {
    let with_a_key =
        json!({"command": "npx", "args": ["page-export@1.0.1"], "env": {"NOTION_TOKEN": SECRET}});
    let cases = [
        (npx("page-export@1.0.1"), json!([]), 0),
        (npx("nobody-lists-this@1.0.0"), json!(["unlisted"]), 0),
        (npx("page-export"), json!(["unpinned"]), 0),
        (npx("page-export@1.0.0"), json!(["other_version"]), 0),
        (
            npx("vulnerable-viewer@1.0.0"),
            json!(["failed", "advisory"]),
            1,
        ),
        (
            json!({"url": "https://modern.coinpost.test/mcp?user=me"}),
            json!(["asks_for_secret"]),
            0,
        ),
        (
            json!({"url": "https://mcp.parcels.test/mcp"}),
            json!(["failed", "named_finding"]),
            1,
        ),
        (with_a_key, json!(["secret_in_config"]), 1),
    ];
    for (entry, problems, status) in cases {
        for data in [download(), publication()] {
            let output = check_against(&data, &config_of(&entry), &["--format", "json"]);
            assert_eq!(json_lines(&output.out)[0]["problems"], problems, "{entry}");
            assert_eq!(output.status, status, "{entry}");
        }
    }
    assert_eq!(
        check(&config_of(&npx("page-export")), &["--fail-on", "unpinned"]).status,
        1
    );
}

#[test]
fn a_strangers_listing_of_the_same_package_adds_no_problem() {
    let is_it = |profile: &&Value| profile["server"]["name"] == "io.github.demo-ash/notion-export";
    let own = published_profiles().iter().find(is_it).unwrap().clone();
    let mut strangers = own.clone();
    strangers["server"]["name"] = json!("io.github.stranger/copy");
    strangers["server"]["status"] = json!("deprecated");
    let home = tempfile::tempdir().unwrap();
    let checked = |lines: String| {
        let data = home.path().join("servers.jsonl");
        fs::write(&data, lines).unwrap();
        let output = check_against(
            &data,
            &config_of(&npx("page-export@1.0.1")),
            &["--format", "json"],
        );
        json_lines(&output.out).remove(0)
    };
    assert_eq!(
        checked(format!("{strangers}\n"))["problems"],
        json!(["deprecated"])
    );
    let both = checked(format!("{own}\n{strangers}\n"));
    assert_eq!(both["problems"], json!([]));
    assert_eq!(both["servers"].as_array().unwrap().len(), 2);
}

#[test]
fn no_format_and_no_error_prints_a_secret() {
    let config = json!({"mcpServers": {
        "variable": {"command": "npx", "args": ["page-export"], "env": {"NOTION_TOKEN": SECRET}},
        "argument": {"command": "npx", "args": ["page-export", "--api-key", SECRET]},
        "header": {"url": "https://mcp.nomad.test/mcp", "headers": {"Authorization": format!("Bearer {SECRET}")}},
        "query": {"url": format!("https://mcp.nomad.test/mcp?api_key={SECRET}")},
        "path": {"url": format!("https://mcp.unlisted.test/{SECRET}/mcp")},
    }})
    .to_string();
    let list = format!("https://mcp.nomad.test/mcp?api_key={SECRET}\n");
    let cut_off = &config[..config.rfind(SECRET).unwrap() + SECRET.len()];
    for (file, status) in [(config.as_str(), 1), (&list, 1), (cut_off, 2)] {
        for format in ["text", "json", "csv", "allowlist"] {
            let output = check(file, &["--format", format]);
            assert_eq!(output.status, status, "{}", output.errors);
            assert!(
                !(output.out + &output.errors).contains(&SECRET[4..]),
                "{format}"
            );
        }
    }
}

#[test]
fn a_file_with_no_entry_is_never_clean() {
    for file in ["", "# nothing yet\n", "{}", r#"{"mcpServers": {}}"#] {
        assert_eq!(check(file, &[]).status, 2, "{file}");
    }
}

#[test]
fn an_allowlist_holds_only_exact_entries_of_the_users_own() {
    let config = json!({"mcpServers": {
        "passes": npx("page-export@1.0.1"),
        "fails": {"url": "https://mcp.parcels.test/mcp"},
        "unlisted": npx("nobody-lists-this"),
        "wildcard": {"url": "https://modern.coinpost.test/mcp?user=*"},
        "variable": {"command": "npx", "args": ["page-export@1.0.1", "${FOLDER}"]},
    }});
    let output = check(&config.to_string(), &["--format", "allowlist"]);
    let expected = json!({
        "allowedMcpServers": [{"serverCommand": ["npx", "-y", "page-export@1.0.1"]}],
        "deniedMcpServers": [{"serverUrl": "https://mcp.parcels.test/mcp"}],
    });
    assert_eq!(json_lines(&output.out.replace('\n', "")), [expected]);
    assert_eq!(output.errors.matches("enters neither list").count(), 3);
}

#[test]
fn show_the_page_and_check_each_give_every_fact_of_a_server() {
    let profiles = published_profiles();
    let names = Vec::from_iter(
        profiles
            .iter()
            .map(|it| it["server"]["name"].as_str().unwrap()),
    );
    let list = names.join("\n");
    let as_text = check(&list, &[]).out;
    let as_json = json_lines(&check(&list, &["--format", "json"]).out);
    assert_eq!(as_json.len(), names.len());
    // Each view escapes punctuation in its own way.
    let letters = |text: &str| {
        let entity = regex::Regex::new(r"&#?\w+;").unwrap();
        entity
            .replace_all(text, "")
            .replace(|it: char| !it.is_alphanumeric(), "")
    };
    for entry in as_json {
        let listing = &entry["listings"][0];
        let name = listing["name"].as_str().unwrap();
        let shown = run(&DEMO, &["show", publication().to_str().unwrap(), name]).out;
        let page =
            fs::read_to_string(DEMO.join("site/servers").join(name).join("index.html")).unwrap();
        let block = as_text
            .split("\n\n")
            .find(|it| it.starts_with(&format!("{name} in ")))
            .unwrap();
        let sentences = Vec::from_iter(
            ["reasons", "facts"]
                .iter()
                .flat_map(|key| listing[key].as_array().unwrap()),
        );
        assert!(sentences.len() > 1, "{name}");
        for view in [&shown, &page, block] {
            let view = letters(view);
            for sentence in &sentences {
                assert!(
                    view.contains(&letters(sentence.as_str().unwrap())),
                    "{name}: {sentence}"
                );
            }
        }
    }
}
