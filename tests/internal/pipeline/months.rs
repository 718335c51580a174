//! Two censuses with known changes of each kind.

use serde_json::Value;

use crate::demo::loopback::Answer;
use crate::demo::mcp;
use crate::demo::specimens::tool;
use crate::demo::world::entry;
use crate::internal::rig::{Rig, reanalyzed, run_into};
use crate::model::change::Headline;
use crate::model::change::ToolChangeKind;
use crate::tables::context::{Change, HeadlineChange, ToolChange, Trend};

fn tools(site: &str, is_new: bool) -> Vec<Value> {
    let (description, field) = match (site, is_new) {
        ("rules", _) => ("", "zauberwort"),
        ("fixed", false) | ("worse", true) | ("down" | "gone" | "new", _) => ("", "api_key"),
        ("counts", _) => (
            if is_new {
                "Search 1,250 pages."
            } else {
                "Search 990 pages."
            },
            "query",
        ),
        ("reworded", true) => ("Search and share.", "query"),
        _ => ("", "query"),
    };
    vec![tool("t", description, &[(field, "")])]
}

async fn month(is_new: bool) -> Rig {
    let staying = [
        "rules", "fixed", "worse", "down", "counts", "reworded", "locked",
    ]
    .map(|site| (site, site));
    let changing = if is_new {
        [("new", "new"), ("mover", "second")]
    } else {
        [("gone", "gone"), ("mover", "first")]
    };
    let entries = staying.into_iter().chain(changing).map(|(name, site)| {
        entry(
            &format!("test.a/{name}"),
            &format!("https://{site}.test/"),
            "-",
        )
    });
    Rig::new(entries.collect(), move |asked| {
        match asked.host.strip_suffix(".test")? {
            "registry" => None,
            "down" if is_new => Some(Answer::status(500)),
            "locked" if is_new => Some(mcp::oauth(asked, mcp::Clients::Registered)),
            site => Some(mcp::plain(asked, "2025-06-18", &tools(site, is_new))),
        }
    })
    .await
}

#[tokio::test]
async fn a_comparison_finds_exactly_the_changes_and_tells_their_kinds_apart() {
    let old = month(false).await;
    let new = month(true).await;
    run_into(&new.home.path().join("old"), old.job())
        .await
        .1
        .unwrap();
    let mut partial = new.job();
    partial.selection.limit = Some(1);
    run_into(&new.home.path().join("partial"), partial)
        .await
        .1
        .unwrap();
    new.run(new.job()).await;
    let rules = tempfile::tempdir().unwrap();
    std::fs::write(
        rules.path().join("credentials.toml"),
        "names.password = ['zauberwort']",
    )
    .unwrap();
    let (tables, ..) = reanalyzed(&new.path(), Some(rules.path()));

    let words = |it: Change| {
        [
            Some(it.change.to_string()),
            it.server,
            it.url,
            it.pointer,
            it.old,
            it.new,
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
    };
    let expected = [
        "server_new test.a/new",
        "server_gone test.a/gone",
        "host_moved test.a/mover first.test second.test",
        "auth_changed https://locked.test/ open oauth",
        "stopped_answering https://down.test/ open http_error",
        "credential_added https://worse.test/ /properties/api_key",
        "credential_removed https://fixed.test/ /properties/api_key",
    ];
    assert_eq!(
        tables
            .all()
            .unwrap()
            .into_iter()
            .map(words)
            .collect::<Vec<_>>(),
        expected
    );

    let reworded = tables
        .select(|it: &ToolChange| it.change == ToolChangeKind::Description)
        .unwrap();
    assert_eq!(
        Vec::from_iter(
            reworded
                .iter()
                .map(|it| (it.url.as_deref().unwrap(), it.digits_only))
        ),
        [
            ("https://counts.test/", true),
            ("https://reworded.test/", false)
        ]
    );

    let headlines = tables.all::<HeadlineChange>().unwrap();
    let parts = |it: &HeadlineChange| {
        [
            it.old,
            it.by_rules,
            it.by_listing,
            it.by_behaviour,
            it.by_visibility,
            it.new,
        ]
    };
    let split = |headline| {
        headlines
            .iter()
            .find(|it| it.headline == headline)
            .map(parts)
    };
    assert_eq!(split(Headline::CredentialFields), Some([3, 1, 0, 0, -1, 3]));
    assert_eq!(split(Headline::Open), Some([9, 0, 0, -1, -1, 7]));
    assert_eq!(split(Headline::Answered), Some([9, 0, 0, -1, 0, 8]));
    assert_eq!(split(Headline::Verified), None);
    let trend = tables
        .select(|it: &Trend| it.headline == Headline::Servers)
        .unwrap();
    assert_eq!(
        trend
            .iter()
            .map(|it| it.of_census.as_str())
            .collect::<Vec<_>>(),
        ["old", "month"]
    );
}

#[tokio::test]
async fn what_enters_the_registry_is_a_change_of_listing() {
    let old = Rig::new(Vec::new(), |_| None).await;
    let new = month(true).await;
    run_into(&new.home.path().join("old"), old.job())
        .await
        .1
        .unwrap();
    let headlines = new.run(new.job()).await.all::<HeadlineChange>().unwrap();
    assert!(
        headlines
            .iter()
            .all(|it| it.by_listing == it.new && it.by_behaviour == 0)
    );
    assert_eq!(headlines[0].by_listing, 9);
}
