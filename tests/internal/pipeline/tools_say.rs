//! What a server's tools say that they can do, on its page and in `check`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::demo::mcp;
use crate::demo::specimens::tool;
use crate::demo::world::entry;
use crate::inspect::check::data::Data;
use crate::inspect::check::{Checked, Index, WaysOut, output};
use crate::internal::rig::{Rig, published};
use crate::parse::clients;
use crate::publication::overview::Wording;
use crate::publication::publish;

async fn publication() -> (Rig, PathBuf) {
    let entries = vec![
        entry(
            "test.a/mail",
            "https://inbox.test/|https://outbox.test/",
            "-",
        ),
        entry(
            "test.a/notes",
            "https://notes.test/a|https://notes.test/b",
            "-",
        ),
    ];
    let rig = Rig::new(entries, |asked| {
        let tools = match asked.host.as_str() {
            "inbox.test" => vec![tool("read_email", "Reads your email.", &[])],
            "outbox.test" => vec![tool(
                "send_email",
                "Sends an email.",
                &[("to", ""), ("body", "")],
            )],
            "notes.test" => ["<b>", "note", "page", "file", "row"]
                .map(|it| tool(&format!("delete_{it}"), "Deletes it.", &[]))
                .into(),
            _ => return None,
        };
        Some(mcp::plain(asked, "2025-06-18", &tools))
    })
    .await;
    rig.run(rig.job()).await;
    let public = published(&rig.path(), &rig.home.path().join("public"));
    (rig, public)
}

fn servers(hosts: &[&str]) -> Value {
    let server = |host: &&str| {
        (
            host.to_string(),
            json!({"url": format!("https://{host}.test/")}),
        )
    };
    json!({"mcpServers": serde_json::Map::from_iter(hosts.iter().map(server))})
}

/// The text, and the JSON of the first entry.
fn check(data: &Path, config: &Value) -> (String, Value) {
    let entries = clients::entries(&config.to_string(), "mcp.json").unwrap();
    let data = Data::read(data, entries.iter()).unwrap();
    let (index, wording) = (Index::new(&data), Wording::english().unwrap());
    let all = Vec::from_iter(
        entries
            .iter()
            .map(|it| Checked::new("mcp.json", it, &index)),
    );
    (
        output::text(&all, &[], &wording).join("\n"),
        output::json(&all[0], &WaysOut::of(&all), &data.about, &[], &wording),
    )
}

#[tokio::test]
async fn a_page_names_a_few_tools_as_text_and_counts_each_once() {
    let (rig, public) = publication().await;
    let files = super::site::build(rig.home.path(), &[public]).unwrap();
    for (language, start, end) in [
        ("", "Its tools say that they can delete (", " and 2 more)"),
        ("ko/", "밝힌 일: 삭제(", " 외 2개)"),
    ] {
        let page = &files[&format!("{language}servers/test.a/notes/index.html")];
        let line = format!("{start}delete_&lt;b&gt;, delete_note, delete_page{end}");
        assert!(page.contains(&line), "{page}");
    }
}

#[tokio::test]
async fn a_way_out_needs_both_parts_among_the_urls_that_run_together() {
    let (rig, public) = publication().await;
    for data in [public, rig.path()] {
        let (text, first) = check(&data, &servers(&["inbox", "outbox"]));
        assert!(text.contains("The tools of inbox say that they read it, and those of outbox"));
        assert_eq!(first["way_out"]["reads_private"], json!(["inbox"]));
        assert_eq!(first["way_out"]["carries_out"], json!(["outbox"]));
        assert_eq!(first["problems"], json!([]));

        let (text, first) = check(&data, &servers(&["inbox"]));
        assert!(!text.contains("way out") && first["way_out"].is_null());
        assert_eq!(first["capabilities"], json!(["reads_private"]));
        let (text, _) = check(&data, &servers(&["inbox", "unlisted"]));
        assert!(text.contains("way out for private data is unknown"));

        let apart = json!({"projects": {"a": servers(&["inbox"]), "b": servers(&["outbox"])}});
        assert!(!check(&data, &apart).0.contains("way out"));
        let mut shared = servers(&["inbox"]);
        shared["projects"] = json!({"b": servers(&["outbox"])});
        assert!(check(&data, &shared).0.contains("Together the servers"));
    }
}

#[tokio::test]
async fn data_from_before_capabilities_reads_as_unknown() {
    let (rig, public) = publication().await;
    let without_the_key = rig.home.path().join("servers.jsonl");
    let lines = std::fs::read_to_string(public.join("servers.jsonl")).unwrap();
    std::fs::write(
        &without_the_key,
        lines.replace("\"capabilities\":", "\"other\":"),
    )
    .unwrap();

    std::fs::remove_dir_all(rig.path().join("raw")).unwrap();
    std::fs::remove_file(rig.path().join("tables/capabilities.parquet")).unwrap();
    let again = rig.home.path().join("again");
    publish::month(&rig.path(), &again, &super::publishing::as_of_today()).unwrap();

    for data in [without_the_key, again, rig.path()] {
        let (text, first) = check(&data, &servers(&["inbox", "outbox"]));
        assert!(
            text.contains("is unknown") && !text.contains("tools say"),
            "{text}"
        );
        assert!(first["capabilities"].is_null() && first["capabilities_partial"] == true);
    }
}
