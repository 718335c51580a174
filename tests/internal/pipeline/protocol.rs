//! Each way of speaking MCP is read rightly, with exactly the messages that it needs.

use std::collections::BTreeSet;

use serde_json::json;
use strum::VariantArray;

use crate::demo::loopback::Answer;
use crate::demo::{self, Month, mcp};
use crate::internal::rig::{Rig, endpoint, listing_each, outcomes, run_into};
use crate::judge::auth::{Auth, AuthDetail};
use crate::judge::lists::ListStatus;
use crate::judge::outcome::{Outcome, Transport};
use crate::model::attempt::FoundBy;
use crate::model::revision::Era;
use crate::tables::findings::CredentialField;
use crate::tables::probed::{Endpoint, Oauth, Tool};

const LISTS: &str = "tools/list resources/list prompts/list";

#[tokio::test(flavor = "multi_thread")]
async fn the_demo_has_a_specimen_of_every_outcome() {
    let (home, (job, _server)) = (
        tempfile::tempdir().unwrap(),
        demo::start(Month::This).await.unwrap(),
    );
    let (tables, _) = run_into(&home.path().join("demo"), job).await;
    let seen: BTreeSet<_> = tables
        .all::<Endpoint>()
        .unwrap()
        .into_iter()
        .filter_map(|it| it.outcome)
        .collect();
    assert_eq!(Vec::from_iter(seen), Outcome::VARIANTS);
}

#[tokio::test]
async fn each_transport_gets_its_own_sequence_and_sessions_are_closed() {
    let urls = [
        "https://stream.a.test/mcp",
        "https://sse.b.test/sse",
        "https://sse.c.test/undeclared",
        "https://modern.d.test/",
    ];
    let rig = Rig::new(listing_each(urls), |_| None).await;
    let tables = rig.run(rig.job()).await;
    assert_eq!(
        rig.methods_heard_by("a.test"),
        format!("initialize notifications/initialized {LISTS} DELETE")
    );
    assert_eq!(
        rig.methods_heard_by("b.test"),
        format!("GET initialize notifications/initialized {LISTS}")
    );
    assert_eq!(
        rig.methods_heard_by("c.test"),
        format!("initialize GET initialize notifications/initialized {LISTS}")
    );
    assert_eq!(
        rig.methods_heard_by("d.test"),
        "initialize server/discover tools/list"
    );
    let found = |part| {
        Some(endpoint(&tables, part)).map(|it| {
            (
                it.transport.unwrap(),
                it.era.unwrap(),
                it.tool_count,
                it.prompt_count,
            )
        })
    };
    assert_eq!(
        found("c.test"),
        Some((Transport::Sse, Era::Legacy, Some(1), Some(1)))
    );
    assert_eq!(
        found("d.test"),
        Some((Transport::StreamableHttp, Era::Modern, Some(1), None))
    );
}

#[tokio::test]
async fn only_a_recent_server_is_asked_for_the_stateless_revision() {
    let rig = Rig::new(
        listing_each([
            "https://dual.a.test/",
            "https://stream.b.test/",
            "https://old.c.test/",
        ]),
        |_| None,
    )
    .await;
    let mut job = rig.job();
    job.probing.as_mut().unwrap().detect_dual = true;
    let tables = rig.run(job).await;
    assert_eq!(
        ["a.test", "b.test", "c.test"].map(|host| endpoint(&tables, host).speaks_stateless),
        [Some(true), Some(false), None]
    );
    assert!(!rig.methods_heard_by("c.test").contains("server/discover"));
}

#[tokio::test]
async fn no_list_is_sent_when_the_notification_was_not_taken() {
    let refuses = |asked: &demo::loopback::Asked| {
        (asked.body["method"] == "notifications/initialized").then(|| Answer::status(500))
    };
    let rig = Rig::new(listing_each(["https://stream.a.test/"]), refuses).await;
    let found = endpoint(&rig.run(rig.job()).await, "a.test");
    assert_eq!(
        rig.methods_heard_by("a.test"),
        "initialize notifications/initialized DELETE"
    );
    assert_eq!(
        (found.outcome, found.tool_count, found.tools_status),
        (Some(Outcome::Ok), None, Some(ListStatus::NotAsked))
    );
}

#[tokio::test]
async fn authentication_is_classified_by_challenge_and_metadata() {
    let urls = [
        "https://oauth.a.test/",
        "https://oauth.b.test/",
        "https://keyed.c.test/",
        "https://gated.d.test/",
        "https://keyed.e.test/",
    ];
    let rig = Rig::new(listing_each(urls), |asked| {
        match (asked.host.as_str(), asked.method.as_str()) {
            ("oauth.b.test", "POST") => Some(Answer::status(401)),
            ("keyed.e.test", "POST") => {
                Some(Answer::status(403).with("www-authenticate", "Bearer resource_metadata=/dead"))
            }
            _ => None,
        }
    })
    .await;
    let tables = rig.run(rig.job()).await;
    let class = |host| {
        Some(endpoint(&tables, host))
            .map(|it| {
                (
                    it.auth.unwrap(),
                    it.auth_detail.unwrap(),
                    it.first_reply_auth.unwrap(),
                )
            })
            .unwrap()
    };
    assert_eq!(
        class("a.test"),
        (Auth::Oauth, AuthDetail::Oauth, Auth::Oauth)
    );
    assert_eq!(
        class("b.test"),
        (Auth::Oauth, AuthDetail::Oauth, Auth::Other)
    );
    assert_eq!(
        class("c.test"),
        (Auth::Other, AuthDetail::Bearer, Auth::Other)
    );
    assert_eq!(
        class("d.test"),
        (Auth::Open, AuthDetail::ListRefused, Auth::Open)
    );
    assert_eq!(endpoint(&tables, "d.test").tool_count, None);
    let oauth: Vec<_> = tables
        .all::<Oauth>()
        .unwrap()
        .into_iter()
        .map(|it| (it.found_by, it.pkce_s256))
        .collect();
    assert_eq!(
        oauth,
        [
            (FoundBy::ChallengeOnly, None),
            (FoundBy::Challenge, Some(true)),
            (FoundBy::WellKnownRoot, Some(true))
        ]
    );
}

#[tokio::test]
async fn odd_tools_are_kept_and_the_toolset_hash_ignores_order() {
    let rig = Rig::new(
        listing_each(["https://a.test/", "https://b.test/"]),
        |asked| {
            let one = r#"{"name":"cut \ud83d"}"#;
            let two = r#"{"name":"b","inputSchema":{"type":"object","properties":{}}}"#;
            let tools = if asked.host == "a.test" {
                format!("{one},{two}")
            } else {
                format!(
                    r#"{{"inputSchema":{{"properties":{{}},"type":"object"}},"name":"b"}},{one}"#
                )
            };
            let reply = format!(
                r#"{{"jsonrpc":"2.0","id":{},"result":{{"tools":[{tools}]}}}}"#,
                asked.body["id"]
            );
            (asked.body["method"] == "tools/list").then(|| Answer::text(200, "text/plain", reply))
        },
    )
    .await;
    let tables = rig.run(rig.job()).await;
    assert_eq!(tables.all::<Tool>().unwrap()[0].name, "cut \u{fffd}");
    assert_eq!(
        endpoint(&tables, "a.test").toolset_hash.unwrap(),
        endpoint(&tables, "b.test").toolset_hash.unwrap()
    );
}

#[tokio::test]
async fn a_redirect_keeps_its_body_and_a_loop_ends() {
    let rig = Rig::new(
        listing_each(["https://a.test/old", "https://b.test/loop"]),
        |asked| match asked.path.as_str() {
            "/old" => Some(Answer::status(301).with("location", "http://a.test/new")),
            "/loop" => Some(Answer::status(307).with("location", "/loop")),
            "/new" => Some(mcp::plain(asked, "2025-06-18", &[json!({"name": "moved"})])),
            _ => None,
        },
    )
    .await;
    let tables = rig.run(rig.job()).await;
    assert_eq!(outcomes(&tables), "ok http_error");
    assert_eq!(
        endpoint(&tables, "a.test").redirected_to.unwrap(),
        "https://a.test/new"
    );
    assert_eq!(rig.heard_by("b.test").len(), 6);
}

#[tokio::test]
async fn a_credential_field_says_whether_it_is_required_masked_or_copied_into_a_header() {
    let schema = json!({
        "properties": {"login": {"$ref": "#/$defs/login"}, "api_key": {"x-mcp-header": "Key"}},
        "$defs": {"login": {"properties": {"password": {"writeOnly": true}}, "required": ["password"]}},
        "required": ["login"],
    });
    let tools = [json!({"name": "a", "inputSchema": schema})];
    let answer = move |asked: &demo::loopback::Asked| {
        (asked.host == "a.test").then(|| mcp::plain(asked, "2025-06-18", &tools))
    };
    let rig = Rig::new(listing_each(["https://a.test/"]), answer).await;
    let fields = rig.run(rig.job()).await.all::<CredentialField>().unwrap();
    let found: Vec<_> = fields
        .iter()
        .map(|it| {
            (
                it.pointer.as_deref().unwrap(),
                it.required,
                it.masked,
                it.mcp_header.as_deref(),
            )
        })
        .collect();
    assert_eq!(
        found,
        [
            ("/properties/api_key", false, false, Some("Key")),
            ("/$defs/login/properties/password", true, true, None)
        ]
    );
}

#[tokio::test]
async fn a_sampled_field_hides_no_credential_in_a_tool_of_the_same_name() {
    let tools = ["What to look up", "Your API key"]
        .map(|about| demo::specimens::tool("twice", "", &[("value", about)]));
    let answer = move |asked: &demo::loopback::Asked| {
        (asked.host == "a.test").then(|| mcp::plain(asked, "2025-06-18", &tools))
    };
    let rig = Rig::new(listing_each(["https://a.test/"]), answer).await;
    let fields = rig.run(rig.job()).await.all::<CredentialField>().unwrap();
    assert_eq!(
        fields
            .iter()
            .map(|it| it.description.as_deref())
            .collect::<Vec<_>>(),
        [Some("Your API key")]
    );
}

#[tokio::test]
async fn a_stateless_server_is_judged_by_its_answer_to_discovery_also_behind_a_gateway() {
    let urls = ["200", "401", "402", "500"].map(|status| format!("https://gateway.test/{status}"));
    let rig = Rig::new(listing_each(urls), |asked| {
        let status = asked.path[1..].parse().ok()?;
        Some(match asked.body["method"].as_str() {
            Some("initialize") | None => {
                Answer::text(400, "text/plain", "Missing MCP-Protocol-Version header")
            }
            _ if status == 200 => mcp::stateless(asked, &[]),
            _ => Answer::status(status),
        })
    })
    .await;
    assert_eq!(
        outcomes(&rig.run(rig.job()).await),
        "ok auth_required payment_required http_error"
    );
}

/// The tables of a census of one endpoint that lists these tools.
async fn judged(tools: Vec<serde_json::Value>) -> (Rig, crate::tables::Folder) {
    let answer = move |asked: &crate::demo::loopback::Asked| {
        (asked.host == "own.test").then(|| mcp::plain(asked, "2025-06-18", &tools))
    };
    let rig = Rig::new(listing_each(["https://own.test/"]), answer).await;
    let tables = rig.run(rig.job()).await;
    (rig, tables)
}

#[tokio::test]
async fn a_terminal_escape_is_found_in_the_shortest_text_and_key() {
    const HIDING: &str = "\u{1b}[8mhi";
    let (_rig, tables) = judged(vec![
        json!({"name": "a", "title": HIDING}),
        json!({"name": "b", "inputSchema": {"properties": {HIDING: {}}}}),
    ])
    .await;
    assert_eq!(
        tables
            .all::<crate::tables::findings::TextFinding>()
            .unwrap()
            .len(),
        2
    );
}

#[tokio::test]
async fn a_schema_is_read_inside_a_wrapper_and_what_is_no_schema_is_not_clean() {
    let fields = json!({"api_key": {"$ref": "#/$defs/key"}});
    let wrapped =
        json!({"jsonSchema": {"properties": fields, "$defs": {"key": {"writeOnly": true}}}});
    let (_rig, tables) = judged(vec![
        json!({"name": "a", "inputSchema": wrapped}),
        json!({"name": "b", "inputSchema": fields}),
    ])
    .await;
    let found = tables.all::<CredentialField>().unwrap().remove(0);
    assert_eq!(
        (found.pointer.as_deref(), found.masked),
        (Some("/jsonSchema/properties/api_key"), true)
    );
    assert_eq!(
        tables.all::<Tool>().unwrap()[1].schema_status.to_string(),
        "unreadable"
    );
}
