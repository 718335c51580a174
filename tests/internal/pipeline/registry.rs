//! A registry that is large, or has a bulky listing.

use serde_json::json;

use crate::collect::dry_run::{self, DryRun};
use crate::demo::loopback::Answer;
use crate::internal::rig::{Rig, listing_each};
use crate::model::limits;
use crate::tables::listed::Server;

#[tokio::test]
async fn a_page_that_is_too_large_is_asked_for_in_smaller_ones() {
    let rig = Rig::new(Vec::new(), |asked| {
        let url = url::Url::parse(&format!("https://registry.test/?{}", asked.query)).unwrap();
        let number = |key| url.query_pairs().find(|(name, _)| name == key).map_or(0, |(_, value)| value.parse().unwrap());
        let (first, end) = (number("cursor"), (number("cursor") + number("limit")).min(40));
        let padding = " ".repeat(if end - first > 30 { limits::REPLY_BYTES } else { 0 });
        let servers = Vec::from_iter((first..end).map(|n| json!({"server": {"name": format!("a.b/{n}"), "description": if n == first { &padding } else { "" }}})));
        Some(Answer::json(&json!({"servers": servers, "metadata": {"nextCursor": (end < 40).then(|| end.to_string())}})))
    })
    .await;
    assert_eq!(rig.run(rig.job()).await.all::<Server>().unwrap().len(), 40);
}

#[tokio::test]
async fn the_plan_counts_the_time_that_the_registry_takes() {
    let rig = Rig::new(listing_each(["https://mcp.weather.test/mcp"]), |_| None).await;
    let job = crate::collect::Job {
        out: Some(rig.path()),
        ..rig.job()
    };
    let plan = dry_run::plan(job, DryRun::Plan)
        .await
        .unwrap()
        .lines
        .join("\n");
    assert!(plan.contains("Registry: about 1 page"), "{plan}");
}
