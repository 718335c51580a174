//! What was read only in part, or not at all, shows nothing about the rest.

use serde_json::json;

use super::packages::{npm, reading, script};
use crate::demo::loopback::Answer;
use crate::demo::world::entry;
use crate::demo::{archives, mcp};
use crate::internal::rig::{Rig, listing_each, run_into};
use crate::judge::checks::CheckId;
use crate::model::change::ChangeKind;
use crate::net::OptOut;
use crate::tables::Folder;
use crate::tables::context::Change;
use crate::tables::packaged::PackageArchive;
use crate::tables::trust::Check;

const ONE_TOOL: &str = "server.tool('find', 'Finds.', { query: z.string() }, run);";

fn evidence_on_hidden_instructions(tables: &Folder) -> String {
    let checks = tables.select(|it: &Check| it.check_id == CheckId::HiddenInstructions);
    checks.unwrap()[0].evidence.as_deref().unwrap().to_owned()
}

fn changes(tables: &Folder) -> Vec<ChangeKind> {
    let all = tables.all::<Change>().unwrap();
    all.into_iter().map(|it| it.change).collect()
}

#[tokio::test]
async fn a_package_with_too_many_findings_to_judge_is_partial() {
    let rig = Rig::new(vec![entry("io.github.a/b", "-", "npm:b")], |asked| {
        let fields = String::from_iter((0..300).map(|n| format!("a{n}_password: z.string(),")));
        let name = "a".repeat(120);
        let tools = (0..30).map(|n| format!("server.tool('{name}{n}', 'Finds.', fields, run);"));
        let nested = format!(
            "const fields = {{ {}: z.object({{ {fields} }}) }};",
            "b".repeat(900)
        );
        npm(asked, |_, _| {
            script(&(nested.clone() + &String::from_iter(tools.clone())))
        })
    })
    .await;
    let tables = rig.run(reading(&rig)).await;
    let archive = &tables.all::<PackageArchive>().unwrap()[0];
    assert_eq!(
        archive.trouble.as_deref(),
        Some("it has too many fields or findings to judge them all")
    );
    assert!(archive.partial);
    assert!(evidence_on_hidden_instructions(&tables).contains("only in part"));
}

#[tokio::test]
async fn a_check_says_when_a_list_of_tools_was_cut() {
    let rig = Rig::new(listing_each(["https://a.test/"]), |asked| {
        match &*asked.host {
            "a.test" if asked.body["method"] == "tools/list" => {
                let result = json!({"tools": [{"name": "a"}], "nextCursor": "again"});
                Some(Answer::json(
                    &json!({"jsonrpc": "2.0", "id": asked.body["id"], "result": result}),
                ))
            }
            "a.test" => Some(mcp::plain(asked, "2025-06-18", &[])),
            _ => None,
        }
    })
    .await;
    let tables = rig.run(rig.job_with_evidence()).await;
    assert!(evidence_on_hidden_instructions(&tables).contains("only in part"));
}

#[tokio::test]
async fn a_tool_is_not_new_because_last_months_reading_missed_it() {
    let month = |version: &str| {
        let entries = vec![entry("io.github.a/b", "-", &format!("npm:b:{version}"))];
        Rig::new(entries, |asked| {
            npm(asked, |_, version| {
                let other = "server.tool('sign_in', 'Signs in.', { password: z.string() }, run);";
                let damage = if version == "1.0.0" { "{{{" } else { "" };
                let files = [
                    ("package/index.js", ONE_TOOL.to_owned()),
                    ("package/more.js", format!("{other}{damage}")),
                ];
                archives::tarball(&files).unwrap()
            })
        })
    };
    let (old, new) = (month("1.0.0").await, month("1.0.1").await);
    let (before, result) = run_into(&new.home.path().join("old"), reading(&old)).await;
    result.unwrap();
    assert!(before.all::<PackageArchive>().unwrap()[0].partial);
    let found = changes(&new.run(reading(&new)).await);
    assert!(!found.contains(&ChangeKind::PackageToolAdded), "{found:?}");
    assert!(!found.contains(&ChangeKind::PackageCredentialAdded));
}

#[tokio::test]
async fn an_endpoint_that_opted_out_has_not_stopped_answering() {
    let rig = Rig::new(listing_each(["https://a.test/"]), |asked| {
        (asked.host == "a.test").then(|| mcp::plain(asked, "2025-06-18", &[]))
    })
    .await;
    run_into(&rig.home.path().join("old"), rig.job())
        .await
        .1
        .unwrap();
    let mut job = rig.job();
    job.net.opt_out = OptOut::parse("a.test").unwrap();
    assert_eq!(changes(&rig.run(job).await), []);
}
