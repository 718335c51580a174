//! Live servers that do not simply accept `initialize`.

use bytes::Bytes;
use futures::stream;
use serde_json::{Value, json};

use crate::demo::loopback::{Answer, Asked};
use crate::demo::mcp;
use crate::internal::rig::{Rig, endpoint, listing_each};
use crate::judge::outcome::{Outcome, Transport};
use crate::model::revision::Era;
use crate::tables::probed::Endpoint;

/// The row of one endpoint, and the methods that it was sent.
async fn probe(
    url: &str,
    answer: impl Fn(&Asked) -> Option<Answer> + Send + Sync + 'static,
) -> (Endpoint, String) {
    let own = move |asked: &Asked| {
        if asked.host.ends_with("a.test") {
            answer(asked)
        } else {
            None
        }
    };
    let rig = Rig::new(listing_each([url]), own).await;
    let tables = rig.run(rig.job()).await;
    (endpoint(&tables, "a.test"), rig.methods_heard_by("a.test"))
}

fn refusal(status: u16, error: &Value) -> Answer {
    Answer {
        status,
        ..Answer::json(&json!({"jsonrpc": "2.0", "id": null, "error": error}))
    }
}

fn is_initialize(asked: &Asked) -> bool {
    asked.body["method"] == "initialize"
}

#[tokio::test]
async fn a_stateless_server_is_found_however_it_refuses_initialize() {
    for (status, error) in [
        (
            400,
            json!({"code": -32020, "message": "A header is absent"}),
        ),
        (404, json!({"code": -32601, "message": "Method not found"})),
        (
            400,
            json!({"code": -32602, "message": "params._meta is required"}),
        ),
        (
            400,
            json!({"code": -32004, "message": "No", "data": {"supported": ["2026-07-28"]}}),
        ),
    ] {
        let refuse = move |asked: &Asked| is_initialize(asked).then(|| refusal(status, &error));
        let (found, heard) = probe("https://modern.a.test/", refuse).await;
        assert_eq!(
            (found.era, found.tool_count),
            (Some(Era::Modern), Some(1)),
            "{heard}"
        );
        assert_eq!(found.first_reply_auth, None);
    }
}

#[tokio::test]
async fn discover_is_never_sent_where_it_could_stop_an_old_server() {
    let with_session =
        |_: &Asked| Some(refusal(400, &json!({"code": -32601})).with("mcp-session-id", "1"));
    assert_eq!(
        probe("https://a.test/", with_session).await.1,
        "initialize DELETE"
    );
    let bad_parameters = |_: &Asked| {
        Some(refusal(
            200,
            &json!({"code": -32602, "message": "Invalid parameters"}),
        ))
    };
    assert_eq!(
        probe("https://a.test/", bad_parameters).await.1,
        "initialize"
    );
}

#[tokio::test]
async fn the_first_refusal_decides_when_discover_fails() {
    let answer = |asked: &Asked| {
        Some(if is_initialize(asked) {
            refusal(200, &json!({"code": -32601}))
        } else {
            Answer::status(404)
        })
    };
    let (found, heard) = probe("https://a.test/", answer).await;
    assert_eq!(
        (found.outcome, found.http_status),
        (Some(Outcome::RpcError), Some(200))
    );
    assert_eq!(heard, "initialize server/discover");
}

#[tokio::test]
async fn a_server_that_names_older_versions_is_offered_the_newest_of_them() {
    let refusals: [fn() -> Answer; 3] = [
        || {
            refusal(
                200,
                &json!({"code": -32602, "data": {"supported": ["2024-11-05", "2025-03-26"]}}),
            )
        },
        || {
            refusal(
                400,
                &json!({"code": -32000, "message": "Unsupported version 2025-11-25, try 2025-03-26"}),
            )
        },
        || {
            Answer::text(
                400,
                "text/plain",
                "Bad protocol version (supported: 2025-03-26, 2024-11-05)",
            )
        },
    ];
    for refuse in refusals {
        let answer = move |asked: &Asked| {
            let is_too_new =
                is_initialize(asked) && asked.body["params"]["protocolVersion"] != "2025-03-26";
            Some(if is_too_new {
                refuse()
            } else {
                mcp::plain(asked, "2025-03-26", &[json!({"name": "a"})])
            })
        };
        let (found, heard) = probe("https://a.test/", answer).await;
        assert_eq!(
            (found.protocol_version.as_deref(), found.tool_count),
            (Some("2025-03-26"), Some(1)),
            "{heard}"
        );
        assert_eq!(found.first_reply_auth, None);
    }
}

#[tokio::test]
async fn an_older_version_is_offered_once() {
    let answer = |_: &Asked| {
        Some(refusal(
            200,
            &json!({"code": -32602, "data": {"supported": ["2024-11-05"]}}),
        ))
    };
    let (found, heard) = probe("https://a.test/", answer).await;
    assert_eq!(
        (found.outcome, heard.as_str()),
        (Some(Outcome::RpcError), "initialize initialize")
    );
}

#[tokio::test(start_paused = true)]
async fn an_sse_server_is_found_however_it_answers_the_post() {
    let answers: [fn() -> Answer; 2] = [
        || Answer::text(400, "text/plain", "sessionId is required"),
        || {
            Answer::stream(
                "event: endpoint\ndata: /messages\n\n",
                stream::pending::<Bytes>(),
            )
        },
    ];
    for answer in answers {
        let to_the_post =
            move |asked: &Asked| (asked.method == "POST" && asked.path == "/").then(answer);
        let (found, _) = probe("https://sse.a.test/", to_the_post).await;
        assert_eq!(
            (found.transport, found.tool_count),
            (Some(Transport::Sse), Some(1))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn whole_json_counts_though_its_reply_never_ends() {
    let answer = |asked: &Asked| {
        let tool = json!({"name": "a}\"]", "description": "Long. ".repeat(20_000)});
        let reply = json!({"jsonrpc": "2.0", "id": asked.body["id"], "result": {"tools": [tool]}});
        (asked.body["method"] == "tools/list")
            .then(|| Answer::stream(&reply.to_string(), stream::pending()))
    };
    assert_eq!(probe("https://a.test/", answer).await.0.tool_count, Some(1));
}

#[tokio::test]
async fn no_placeholder_is_dialled() {
    for path in [
        "[KEY]",
        "<key>/mcp",
        "%7Btenant%7D",
        "mcp?profile=[your-profile]",
        "YOUR_API_KEY/mcp",
    ] {
        let (found, heard) = probe(&format!("https://a.test/{path}"), |_| None).await;
        assert_eq!(
            (found.outcome, heard.as_str()),
            (Some(Outcome::SkippedTemplate), ""),
            "{path}"
        );
    }
    for path in [
        "mcp?filter[kind]=a&ids[]=1",
        "mcp?config=%7B%22a%22:1%7D",
        "your-notes/mcp",
    ] {
        let (found, _) = probe(&format!("https://a.test/{path}"), |_| None).await;
        assert_eq!(found.outcome, Some(Outcome::Ok), "{path}");
    }
}
