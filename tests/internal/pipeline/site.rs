//! The site: what a stranger's names and text become in it, and what a lost mark does to a badge.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::publishing::{as_of_today, review_with};
use super::reporting::texts;
use crate::demo::loopback::Answer;
use crate::demo::mcp;
use crate::demo::specimens::tool;
use crate::demo::world::entry;
use crate::internal::rig::{Rig, published, run_into};
use crate::report::Templates;
use crate::site::{self, Options};
use crate::store::LockedCensus;

const HOSTILE: &str = "\"><script>alert(1)</script>\u{202e}";

async fn publication(home: &Path, name: &str, entries: Vec<Value>) -> PathBuf {
    let rig = Rig::new(entries, |asked| {
        let tools = [tool(HOSTILE, "", &[("github_token", "Your GitHub token")])];
        match &*asked.host {
            "a.test" => Some(mcp::plain(asked, "2025-06-18", &tools)),
            "b.test" => Some(Answer::status(404)),
            _ => None,
        }
    })
    .await;
    run_into(&home.join(name), rig.job_with_evidence())
        .await
        .1
        .unwrap();
    published(&home.join(name), &home.join("public").join(name))
}

pub fn build(home: &Path, publications: &[PathBuf]) -> anyhow::Result<BTreeMap<String, String>> {
    let options = Options {
        base_url: "https://site.test/c/".parse()?,
        title: None,
        contact: Some("me@site.test".into()),
    };
    site::build(
        publications,
        &Templates::default(),
        &options,
        &home.join("site"),
    )?;
    Ok(texts(&home.join("site")))
}

#[tokio::test]
async fn a_strangers_names_and_text_stay_in_their_place() {
    let home = tempfile::tempdir().unwrap();
    let names = [
        "test.a/Tool",
        "test.a/tool",
        "../../escape",
        "test.a",
        "test.a/index.html",
        "test.a.svg/b",
        HOSTILE,
    ];
    let mut entries = names.map(|name| entry(name, "https://a.test/", "-"));
    entries[0]["server"]["description"] = HOSTILE.into();
    entries[0]["server"]["websiteUrl"] = "javascript:alert(1)".into();
    let public = publication(home.path(), "month", entries.into()).await;
    let files = build(home.path(), &[public]).unwrap();

    let pages: Vec<_> = files
        .keys()
        .filter(|path| path.starts_with("servers/"))
        .map(|path| path.to_lowercase())
        .collect();
    assert_eq!(
        std::collections::BTreeSet::from_iter(&pages).len(),
        names.len()
    );
    assert!(!home.path().join("escape").exists());
    for (path, text) in files.iter().filter(|(path, _)| path.ends_with(".html")) {
        assert!(
            !text.contains("<script>")
                && !text.contains("href=\"javascript")
                && !text.contains('\u{202e}'),
            "{path}"
        );
        assert!(
            !text.contains("github_token") && text.contains("hreflang"),
            "{path}"
        );
    }
    let page = &files["servers/test.a/Tool/index.html"];
    assert_eq!(page.matches("</i><b>").count(), 11);
    assert!(
        page.contains("Asks for a credential: Token (required)")
            && page.contains("mailto:me@site.test")
    );
    assert!(page.contains("[![MCP census](https://site.test/c/badges/test.a/Tool.svg)]"));

    let census = build(home.path(), &[home.path().join("month")]);
    assert!(
        census
            .unwrap_err()
            .to_string()
            .contains("is no publication")
    );
}

#[tokio::test]
async fn the_feed_and_the_archive_say_that_it_is_not_the_live_registry() {
    let home = tempfile::tempdir().unwrap();
    let listed = vec![entry("test.a/b", "https://a.test/", "-")];
    let month = publication(home.path(), "first", listed).await;
    let files = build(home.path(), &[month]).unwrap();
    assert!(files["feed.xml"].contains("<summary>(not the live registry) "));
    assert!(files["archive/index.html"].contains("Not the live registry."));
}

#[tokio::test]
async fn a_mark_that_is_lost_changes_the_badge() {
    let home = tempfile::tempdir().unwrap();
    let listed = |package| entry("io.github.a/one", "-", package);
    let first = publication(
        home.path(),
        "first",
        vec![listed("npm:one"), entry("io.github.a/two", "-", "npm:two")],
    )
    .await;
    let second = publication(home.path(), "second", vec![listed("npm:vulnerable-one")]).await;
    let badges = |publications: &[PathBuf]| {
        let files = build(home.path(), publications).unwrap();
        let title = |name| {
            files[&format!("badges/io.github.a/{name}.svg")]
                .split(['<', '>'])
                .nth(4)
                .unwrap()
                .to_owned()
        };
        ["one", "two"].map(title)
    };
    assert_eq!(
        badges(std::slice::from_ref(&first)),
        ["MCP census: Verified"; 2]
    );
    assert_eq!(
        badges(&[second, first]),
        ["MCP census: Failed", "MCP census: No longer listed"]
    );
}

#[tokio::test]
async fn an_incomplete_month_gives_no_server_its_page_or_badge() {
    let home = tempfile::tempdir().unwrap();
    let listed = |name: &str, package| entry(&format!("io.github.a/{name}"), "-", package);
    let first = publication(home.path(), "first", vec![listed("one", "npm:one")]).await;
    let entries = vec![
        listed("one", "npm:vulnerable-one"),
        listed("two", "npm:two"),
    ];
    let rig = Rig::new(entries, |_| None).await;
    rig.run(rig.job_with_evidence()).await;
    let mut locked = LockedCensus::open(&rig.path()).unwrap();
    locked.update(|manifest| manifest.complete = false).unwrap();
    drop(locked);
    let second = published(&rig.path(), &home.path().join("public/second"));

    let files = build(home.path(), &[first, second.clone()]).unwrap();
    assert!(files["badges/io.github.a/one.svg"].contains("Verified"));
    assert!(!files.keys().any(|path| path.contains("io.github.a/two")));
    let files = build(home.path(), &[second]).unwrap();
    assert!(!files.keys().any(|path| path.starts_with("badges/")));
}

/// The pages of one month with these listings, in which `a.test` answers and `b.test` is dead.
async fn pages_of(entries: Vec<Value>) -> BTreeMap<String, String> {
    let home = tempfile::tempdir().unwrap();
    let month = publication(home.path(), "month", entries).await;
    build(home.path(), &[month]).unwrap()
}

#[track_caller]
fn assert_says(page: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(page.contains(sentence), "no {sentence:?} in {page}");
    }
}

#[tokio::test]
async fn a_page_says_what_decided_its_mark() {
    let files = pages_of(vec![
        entry("io.github.a/one", "-", "npm:one"),
        entry("io.github.a/two", "-", "npm:vulnerable-two"),
    ])
    .await;
    assert_says(
        &files["servers/io.github.a/one/index.html"],
        &[
            "points that could be checked. That is a score of ",
            "and the bar is 80.",
            "<b>Advisories</b> · 15 of 15 points",
            "<b>Handshake</b> · 5 points, not counted",
            "These could not be checked, and count neither way: ",
        ],
    );
    let failed = &files["servers/io.github.a/two/index.html"];
    assert_says(
        failed,
        &[
            "ruled out by a failed serious check (Advisories).",
            "The score is withheld.",
            "Withheld</i><b>Hidden instructions</b> · 15 points\n",
        ],
    );
    assert!(!failed.contains("a score of"));
}

#[tokio::test]
async fn a_page_names_its_publisher_and_the_endpoint_that_is_dead() {
    let mut own = entry("com.atlassian/mcp", "https://a.test/", "npm:one");
    let remotes = own["server"]["remotes"].as_array_mut().unwrap();
    remotes.push(serde_json::json!({"type": "streamable-http", "url": "https://b.test/old"}));
    let files = pages_of(vec![own, entry("io.github.a/jira", "https://a.test/", "-")]).await;
    let own = &files["servers/com.atlassian/mcp/index.html"];
    assert_says(
        own,
        &[
            "published by the vendor, Atlassian, under the domain atlassian.com.",
            "We got no MCP answer from https://b.test/old.",
        ],
    );
    assert!(!own.contains("Only the listing"));
    let other = &files["servers/io.github.a/jira/index.html"];
    assert_says(
        other,
        &[
            "It is published by the GitHub account a.",
            "Its listing declares no key.",
        ],
    );
    assert!(!own.contains("declares no key"));
    assert!(!other.contains("vendor"));
}

#[tokio::test]
async fn no_korean_page_has_an_english_sentence_of_ours() {
    let mut entries = vec![
        entry("io.github.a/one", "https://a.test/", "npm:one"),
        entry("io.github.a/two", "-", "npm:vulnerable-two"),
        entry("com.atlassian/dead", "https://b.test/", "-"),
        entry("test.a/plain", "http://a.test/", "pypi:three"),
        entry("test.a/template", "https://{tenant}.a.test/", "-"),
    ];
    for entry in &mut entries {
        entry["server"]["description"] = "-".into();
    }
    let files = pages_of(entries).await;
    let markup = crate::text::pattern!(r"(?s)<pre.*?</pre>|<textarea.*?</textarea>|<[^>]*>");
    let english = crate::text::pattern!(r"[A-Za-z]+(,? [a-z]+){3}|\b(is|are|was|has|the|of) [a-z]");
    let is_korean = |path: &str| path.starts_with("ko/") && path.ends_with(".html");
    let mut found = Vec::new();
    for (path, page) in files.iter().filter(|(path, _)| is_korean(path)) {
        let text = markup.replace_all(page, "\n");
        let lines = text.lines().filter(|line| english.is_match(line));
        found.extend(lines.map(|line| format!("{path}: {line}")));
    }
    assert_eq!(found, [""; 0]);
    assert_says(
        &files["ko/servers/io.github.a/two/index.html"],
        &["Critical 보안 권고가 있습니다"],
    );
}

#[test]
fn a_name_in_a_tables_first_column_leads_to_its_page_and_a_quoted_one_does_not() {
    let table = "| Server | Quotation |\n|---|---|\n| test.a/one\\_1 | test.a/two |\n";
    let page_of = |name: &str| Some(format!("servers/{name}/"));
    let page = crate::report::html::of_article(table, &|_| None, &str::to_owned, &page_of);
    assert!(page.contains("<a href=\"servers/test.a/one_1/\">test.a/one_1</a>"));
    assert_eq!(page.matches("<a ").count(), 1);
}

#[tokio::test]
async fn the_download_has_the_findings_a_url_to_cite_and_the_way_to_the_main_number() {
    let home = tempfile::tempdir().unwrap();
    let listed = vec![entry("test.a/b", "https://a.test/", "-")];
    let month = publication(home.path(), "first", listed).await;
    let files = build(home.path(), std::slice::from_ref(&month)).unwrap();
    let data = home.path().join("site/data/first");
    let mut archive = zip::ZipArchive::new(File::open(data.join("first.zip")).unwrap()).unwrap();
    archive.extract(home.path().join("unpacked")).unwrap();
    let unpacked = home.path().join("unpacked/first");

    let read = |file: &str| fs::read_to_string(unpacked.join(file)).unwrap();
    assert!(read("findings.csv").contains("census,server,finding"));
    assert!(read("CITATION.cff").ends_with("\nurl: \"https://site.test/c/months/first/\"\n"));
    assert_eq!(read("CITATION.cff"), files["data/first/CITATION.cff"]);
    let checksums = crate::store::destination::read_checksums(&unpacked.join("SHA256SUMS"));
    assert!(checksums.iter().any(|(file, _)| file == "CITATION.cff"));
    for (file, hash) in checksums {
        assert_eq!(
            crate::store::files::sha256(&unpacked.join(file)).unwrap(),
            hash
        );
    }
    let packed = crate::store::files::open_unpacked(&data.join("servers.jsonl.gz")).unwrap();
    assert_eq!(
        std::io::read_to_string(packed).unwrap(),
        fs::read_to_string(month.join("servers.jsonl")).unwrap()
    );
    for page in ["data/index.html", "ko/data/index.html"] {
        assert!(files[page].contains("-init queries/views.sql &lt; queries/figures/estimates.sql"));
    }
    let again = build(home.path(), &[unpacked]).unwrap();
    assert_eq!(
        again["data/first/CITATION.cff"].matches("\nurl:").count(),
        1
    );
}

/// Every file under `folder`, the hidden ones too.
fn bytes_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let named = |path: PathBuf| {
        (
            path.strip_prefix(folder).unwrap().to_owned(),
            fs::read(&path).unwrap_or_default(),
        )
    };
    paths.map(named).collect()
}

fn assert_is_as_if_fresh(home: &Path, publications: &[PathBuf]) {
    let fresh = tempfile::tempdir().unwrap();
    let [updated, fresh] = [home, fresh.path()].map(|home| {
        build(home, publications).unwrap();
        bytes_under(&home.join("site"))
    });
    assert_eq!(Vec::from_iter(updated.keys()), Vec::from_iter(fresh.keys()));
    for (path, bytes) in &fresh {
        assert!(updated[path] == *bytes, "{}", path.display());
    }
}

#[tokio::test]
async fn an_updated_site_is_a_fresh_one_and_only_what_changed_is_written() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let listed = |name: &str, package| entry(&format!("io.github.a/{name}"), "-", package);
    let both = vec![listed("one", "npm:one"), listed("two", "npm:two")];
    let first = [publication(home, "first", both).await];
    let second = [publication(home, "second", vec![listed("one", "npm:vulnerable-one")]).await];
    build(home, &first).unwrap();

    let at = |file: &str| home.join("site").join(file);
    let untouched = [
        "servers/io.github.a/one/index.html",
        "data/first/first.zip",
        "index.html",
    ];
    for file in untouched {
        let file = File::options().write(true).open(at(file)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    for file in ["servers/io.github.a/two/index.html", "data/first/README.md"] {
        let as_long = "x".repeat(fs::read(at(file)).unwrap().len());
        fs::write(at(file), as_long).unwrap();
    }
    fs::remove_file(at("ko/servers/io.github.a/two/index.html")).unwrap();
    assert_is_as_if_fresh(home, &first);
    for file in untouched {
        let modified = at(file).metadata().unwrap().modified().unwrap();
        assert_eq!(modified, std::time::UNIX_EPOCH, "{file}");
    }
    for file in ["data/first/first.zip", "data/first/servers.jsonl.gz"] {
        fs::write(at(file), "damaged").unwrap();
        assert_is_as_if_fresh(home, &first);
    }

    // A page is kept only while the options and the templates are the same too.
    let wording = [("site/server.html".into(), "Another page".into())];
    for (contact, templates) in [
        ("other@site.test", Templates::default()),
        ("me@site.test", Templates::of_files(wording.into())),
    ] {
        let options = Options {
            base_url: "https://site.test/c/".parse().unwrap(),
            title: None,
            contact: Some(contact.into()),
        };
        let before = fs::read(at(untouched[0])).unwrap();
        site::build(&first, &templates, &options, &home.join("site")).unwrap();
        assert_ne!(fs::read(at(untouched[0])).unwrap(), before);
        assert_is_as_if_fresh(home, &first);
    }

    assert_is_as_if_fresh(home, &[first[0].clone(), second[0].clone()]);
    assert_is_as_if_fresh(home, &second);
    assert!(!at("servers/io.github.a/two").exists());
}

#[tokio::test]
async fn a_withdrawn_finding_is_gone_from_an_updated_site_and_its_downloads() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    publication(
        home,
        "first",
        vec![entry("test.a/b", "https://a.test/", "-")],
    )
    .await;
    for (verdict, is_named) in [("confirm", true), ("reject", false)] {
        review_with(&home.join("first"), "verdict", |item| {
            if item.question.accuses() { verdict } else { "" }.into()
        });
        let public = home.join("public/first");
        crate::publication::publish::month(&home.join("first"), &public, &as_of_today()).unwrap();
        assert_is_as_if_fresh(home, &[public]);

        let files = texts(&home.join("site"));
        assert_eq!(
            files
                .values()
                .any(|text| text.contains("Your GitHub token")),
            is_named
        );
        assert_eq!(
            files["data/first/findings.csv"].contains("test.a/b"),
            is_named
        );
        let link = "<a href=\"../../servers/test.a/b/index.html\">test.a/b</a></td>";
        assert_eq!(files["months/first/appendix.html"].contains(link), is_named);
    }
}
