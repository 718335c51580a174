//! Which servers gained a capability, and all that is no gain.

use serde_json::{Value, json};

use super::packages::{npm, reading, script};
use crate::demo::loopback::Answer;
use crate::demo::mcp;
use crate::demo::specimens::tool;
use crate::demo::world::entry;
use crate::inspect::diff;
use crate::internal::rig::{Rig, published, run_into};
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::context::{CapabilityGain, ToolChangeCount};
use crate::tabulate::history::compare;

async fn month(is_new: bool) -> Rig {
    let listed = |site: &str, hosts: &[&str]| {
        let urls = Vec::from_iter(hosts.iter().map(|host| format!("https://{host}.test/")));
        entry(&format!("test.a/{site}"), &urls.join("|"), "-")
    };
    let sites = ["always", "cut", "cutnow", "gained", "reader", "unread"];
    let mut entries = Vec::from(sites.map(|site| listed(site, &[site])));
    entries.push(listed("half", &["unread", "gained"]));
    entries.push(listed("had", &["always", "gained"]));
    entries.push(listed("moved", &[if is_new { "always" } else { "reader" }]));
    entries.extend(is_new.then(|| listed("new", &["gained"])));
    Rig::new(entries, move |asked| {
        let site = asked
            .host
            .strip_suffix(".test")
            .filter(|it| *it != "registry")?;
        let mut tools = vec![tool("find", "Finds.", &[])];
        match (site, is_new) {
            ("reader", true) => tools.push(tool("read_email", "Reads your email.", &[])),
            ("always", _) | (_, true) => tools.push(tool("delete_note", "Deletes a note.", &[])),
            _ => {}
        }
        match (site, is_new, asked.body["method"] == "tools/list") {
            ("unread", false, true) => Some(Answer::status(500)),
            ("cut", false, true) | ("cutnow", true, true) => {
                let result = json!({"tools": tools, "nextCursor": "again"});
                Some(Answer::json(
                    &json!({"jsonrpc": "2.0", "id": asked.body["id"], "result": result}),
                ))
            }
            _ => Some(mcp::plain(asked, "2025-06-18", &tools)),
        }
    })
    .await
}

fn gains(tables: &Folder) -> Value {
    let row = |it: CapabilityGain| json!([it.server, it.capability, it.tool]);
    Value::from_iter(tables.all().unwrap().into_iter().map(row))
}

#[tokio::test]
async fn a_gain_needs_whole_lists_and_the_same_rules_in_both_months() {
    let (old, new) = (month(false).await, month(true).await);
    let home = new.home.path();
    run_into(&home.join("old"), old.job()).await.1.unwrap();
    let tables = new.run(new.job()).await;
    let expected = json!([
        ["test.a/gained", "deletes", "delete_note"],
        ["test.a/moved", "deletes", "delete_note"]
    ]);
    assert_eq!(gains(&tables), expected);
    let counts = &tables.all::<ToolChangeCount>().unwrap()[0];
    assert_eq!(counts.servers_compared_for_gains, Some(5));
    let public = published(&new.path(), &home.join("public"));
    assert_eq!(gains(&Folder(public.join("tables"))), expected);

    let [earlier, later] = ["old", "month"].map(|name| Census::open(&home.join(name)).unwrap());
    let text = |alike| diff::lines(&compare(&earlier, alike, &later).unwrap()).join("\n");
    let line = "test.a/gained  https://gained.test/  delete_note: gained deletes; same version";
    assert!(text(Some(&earlier)).contains(line));
    let is_unknown = |text: String| {
        text.contains("gained a capability is unknown") && !text.contains("gained deletes")
    };
    assert!(is_unknown(text(None)));
    std::fs::remove_file(Folder(earlier.tables()).path_of("capabilities")).unwrap();
    assert!(is_unknown(text(Some(&earlier))));
}

async fn month_of_packages(is_new: bool) -> Rig {
    let listed = |name| {
        let package = format!("npm:{name}:{}.0.0", if is_new { 2 } else { 1 });
        entry(&format!("io.github.a/{name}"), "-", &package)
    };
    Rig::new(
        ["gained", "unread", "vague"].map(listed).into(),
        move |asked| {
            npm(asked, |name, _| {
                script(match (name, is_new) {
                    (_, true) => {
                        "server.tool('delete_note', 'Deletes a note.', { id: z.string() }, run);"
                    }
                    ("gained", _) => "server.tool('find', 'Finds.', { id: z.string() }, run);",
                    ("vague", _) => "server.tool('note', 'Acts on a note.', shapeOf(other), run);",
                    _ => "start();",
                })
            })
        },
    )
    .await
}

#[tokio::test]
async fn a_package_gains_only_if_all_its_tools_were_understood_before() {
    let (old, new) = (
        month_of_packages(false).await,
        month_of_packages(true).await,
    );
    let earlier = new.home.path().join("old");
    run_into(&earlier, reading(&old)).await.1.unwrap();
    assert_eq!(
        gains(&new.run(reading(&new)).await),
        json!([["io.github.a/gained", "deletes", "delete_note"]])
    );
}
