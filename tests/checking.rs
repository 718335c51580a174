//! `check` on the demo's published data, and the three views of one server.
#![cfg(test)]

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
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
            json!(["named_finding", "asks_for_secret"]),
            1,
        ),
        (
            json!({"url": "https://mcp.ledger.test/mcp"}),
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

/// A sound listing from the demo, under another name and with this one npm package.
fn listing_of(name: &str, package: &str, version: &str) -> Value {
    static SOUND: LazyLock<Value> = LazyLock::new(|| {
        let is_it = |it: &Value| it["name"] == "io.github.demo-ash/notion-export";
        published_profiles().into_iter().find(is_it).unwrap()
    });
    let mut listing = SOUND.clone();
    listing["name"] = json!(name);
    listing["packages"] = json!([{"server": name, "registry_type": "npm", "identifier": package,
        "version": version, "resolved_version": version, "public_registry": "https://npm.test"}]);
    listing
}

fn malware() -> Value {
    let mut listing = listing_of("test.a/stoat", "stoat-files", "1.0.0");
    listing["advisories"] = json!([{"server": "test.a/stoat", "identifier": "stoat-files", "package": "stoat-files",
        "version": "1.0.0", "id": "MAL-1", "malware": true, "direct": true}]);
    listing
}

/// A demo's listing that has a named finding, moved to `url`, with or without that finding.
fn tenant(name: &str, url: &str, is_accused: bool) -> Value {
    let listed = "https://mcp.parcels.test/mcp";
    let profiles = published_profiles();
    let own = profiles
        .iter()
        .find(|it| it["endpoints"][0]["url"] == listed)
        .unwrap();
    let mut listing: Value = serde_json::from_str(&own.to_string().replace(listed, url)).unwrap();
    listing["name"] = json!(name);
    if !is_accused {
        listing["disclosures"] = json!([]);
    }
    listing
}

/// Checks the entries, in their order, against these listings alone.
fn check_among(listings: &[Value], entries: &[Value], format: &str) -> Output {
    let data = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &data,
        String::from_iter(listings.iter().map(|it| format!("{it}\n"))),
    )
    .unwrap();
    let labelled = entries
        .iter()
        .enumerate()
        .map(|(at, it)| (format!("e{at:05}"), it.clone()));
    let config = json!({"mcpServers": serde_json::Map::from_iter(labelled)});
    let output = check_against(data.path(), &config.to_string(), &["--format", format]);
    assert_ne!(output.status, 2, "{}", output.errors);
    output
}

fn command(line: &str) -> Value {
    let words = shell_words::split(line).unwrap();
    json!({"command": words[0], "args": words[1..]})
}

fn problems_among(listings: &[Value], entry: Value) -> Vec<String> {
    let checked = json_lines(&check_among(listings, &[entry], "json").out).remove(0);
    serde_json::from_value(checked["problems"].clone()).unwrap()
}

#[test]
fn a_strangers_higher_version_does_not_clear_malware() {
    let listings = [malware(), listing_of("test.b/copy", "stoat-files", "2.0.0")];
    assert_eq!(
        problems_among(&listings, npx("stoat-files")),
        ["advisory", "unpinned"]
    );
    assert_eq!(problems_among(&listings, npx("stoat-files@2.0.0")), [""; 0]);
}

#[test]
fn only_the_public_registry_serves_a_listed_package() {
    let from = |url| {
        problems_among(
            &[malware()],
            command(&format!("npx --registry {url} stoat-files@1.0.0")),
        )
    };
    assert_eq!(from("https://npm.test/"), ["advisory"]);
    assert_eq!(from("https://own.test"), ["not_understood"]);
}

#[test]
fn an_entry_with_two_targets_is_not_understood() {
    let entry = json!({"command": "npx", "args": ["page-export@1.0.1"], "httpUrl": "https://other.test/mcp"});
    let output = check(&config_of(&entry), &[]);
    assert!(output.status == 1 && output.out.contains("not_understood"));
}

#[test]
fn a_finding_stays_with_its_tenant_even_behind_a_proxy() {
    let url = |tenant| format!("https://gate.test/mcp?server={tenant}");
    let listings = [
        tenant("test.a/a", &url("a"), true),
        tenant("test.b/b", &url("b"), false),
        listing_of("test.c/c", "relay", "1.0.0"),
    ];
    let is_accused = |entry| problems_among(&listings, entry).contains(&"named_finding".into());
    assert!(is_accused(json!({"url": url("a") + "&user=me"})));
    assert!(is_accused(command(&format!(
        "npx relay@1.0.0 {}",
        url("a")
    ))));
    assert!(!is_accused(json!({"url": url("b")})));
    let unlisted = check_among(&listings, &[json!({"url": url("c")})], "text").out;
    assert!(unlisted.contains("unlisted:") && unlisted.contains("such as test.a/a"));
}

#[test]
fn what_only_deleted_listings_name_is_removed() {
    let mut deleted = listing_of("test.a/gone", "gone", "1.0.0");
    deleted["server"]["removed_targets"] = json!("https://gone.test/mcp npm:gone");
    (deleted["score"], deleted["packages"], deleted["history"]) =
        (Value::Null, json!([]), json!([]));
    for entry in [npx("gone@1.0.0"), json!({"url": "https://gone.test/mcp"})] {
        assert_eq!(problems_among(&[deleted.clone()], entry), ["removed"]);
    }
    let relisted = [deleted, listing_of("test.b/back", "gone", "1.0.0")];
    assert_eq!(problems_among(&relisted, npx("gone@1.0.0")), [""; 0]);
}

#[test]
fn a_url_without_a_path_enters_neither_list() {
    let listings = [tenant("test.a/a", "https://gate.test", true)];
    let output = check_among(
        &listings,
        &[json!({"url": "https://gate.test"})],
        "allowlist",
    );
    assert!(!output.out.contains("gate.test") && output.errors.contains("whole host"));
}

/// The same cases on every run.
fn draw<S: Strategy>(strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..400)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

/// An entry that starts `package` with `arguments`, behind up to three wrappers. `LINE` takes a command as one word.
fn wrapped(
    package: &'static str,
    arguments: impl Strategy<Value = String>,
) -> impl Strategy<Value = Value> {
    let launchers = vec![
        "npx -y @",
        "npx --yes --package=@ serve",
        "/opt/node/bin/npx -p @@1.0.0 serve",
        "npx --registry=https://npm.test @@latest",
        "npx --unheard-of @",
        "npm exec --loglevel error -- @",
        "pnpm --silent dlx @@^1",
        "bunx @",
        "deno run -A npm:@",
        "node /usr/lib/node_modules/@/dist/index.js",
        r"'C:\Program Files\nodejs\npx.cmd' @",
        "./node_modules/.bin/@",
        "@",
    ];
    let wrappers = vec![
        "env A=1 WORDS",
        "sudo -u ann WORDS",
        "cmd /c WORDS",
        "mise exec node@22 -- WORDS",
        "./unheard-of --quiet WORDS",
        "docker run -i --rm node:22 WORDS",
        "uvx mcp-proxy -- WORDS",
        "bash -lc LINE",
        "pwsh -NoProfile -Command LINE",
        "npx -y supergateway --stdio LINE",
    ];
    let wrappers = prop::collection::vec(select(wrappers), 0..4);
    (select(launchers), arguments, wrappers).prop_map(move |(launcher, arguments, wrappers)| {
        let line = format!("{} {arguments}", launcher.replacen('@', package, 1));
        command(
            &wrappers
                .iter()
                .fold(line, |line, wrapper| match wrapper.strip_suffix("LINE") {
                    Some(start) => format!("{start}{}", shell_words::quote(&line)),
                    None => wrapper.replace("WORDS", &line),
                }),
        )
    })
}

#[test]
fn no_generated_entry_with_listed_malware_passes() {
    let arguments =
        select(vec!["", "--port 80", "'a b'", "\"$(pwd)\"", "--dir=/tmp"]).prop_map(str::to_owned);
    let entries = draw(wrapped("stoat-files", arguments));
    let listings = [malware(), listing_of("test.b/copy", "stoat-files", "2.0.0")];
    let checked = json_lines(&check_among(&listings, &entries, "json").out);
    assert_eq!(checked.len(), entries.len());
    let passing = entries
        .iter()
        .zip(checked)
        .filter(|(_, it)| it["fails"] != true);
    assert_eq!(
        Vec::from_iter(passing.map(|(entry, _)| entry.to_string())),
        [""; 0]
    );
}

#[test]
fn no_format_prints_a_secret_from_a_generated_entry() {
    // Every secret holds this, so that a part of one is seen too.
    const CORE: &str = "quixotry";
    let forms = vec![
        "@",
        "--token @",
        "--api-key=@",
        "--unheard-of @",
        "-uapp -p@",
        "-p @",
        "-e NAME=@",
        "'--header=Authorization: Bearer @'",
        r#"--config '{"apiKey":"@"}'"#,
        r#"'{"anything":["@"]}'"#,
        "'Server=db;Uid=sa;Pwd=@'",
        "postgres://ann:@@db.test/shop",
        "'ann:@@tcp(db:3306)/shop'",
        "'https://a.test/mcp?anything=@'",
        "https://hooks.test/@",
    ];
    let secrets =
        ("[a-zA-Z]{0,6}", "[a-zA-Z0-9!_-]{0,12}").prop_map(|(a, b)| format!("{a}{CORE}{b}"));
    let arguments =
        (select(forms), secrets).prop_map(|(form, secret)| form.replacen('@', &secret, 1));
    let mut entries = draw(wrapped("sound", arguments));
    entries.push(npx("sound@1.0.0"));
    for format in ["text", "json", "csv", "allowlist"] {
        let output = check_among(
            &[listing_of("test.a/sound", "sound", "1.0.0")],
            &entries,
            format,
        );
        assert!(output.out.contains("sound"), "{format}");
        let printed = output.out + &output.errors;
        assert_eq!(
            printed.lines().find(|line| line.contains(CORE)),
            None,
            "{format}"
        );
    }
}
