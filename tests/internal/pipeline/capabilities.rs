//! The tables of capabilities and fields, the columns of headers, and what a publication has of them.

use serde_json::{Value, json};

use crate::demo::loopback::Answer;
use crate::demo::mcp;
use crate::internal::rig::{Rig, endpoint, listing_each, published, reanalyzed};
use crate::judge::lists::ListStatus;
use crate::model::capability::Capability;
use crate::tables::capabilities::{CapabilityRow, FieldRow};
use crate::tables::{Folder, Row};

async fn serving(tools: Vec<Value>) -> (Folder, Rig) {
    let urls = ["https://a.test/", "https://locked.test/"];
    let rig = Rig::new(listing_each(urls), move |asked| match &*asked.host {
        "a.test" => {
            let answer = mcp::plain(asked, "2025-06-18", &tools);
            Some(answer.with("x-powered-by", "A").with("x-powered-by", "B/2"))
        }
        "locked.test" => Some(Answer::status(401).with("server", "Porter/1.2")),
        _ => None,
    })
    .await;
    (rig.run(rig.job()).await, rig)
}

fn mailer() -> Vec<Value> {
    let properties = json!({
        "cc": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"type": "string"}}]},
        "person": {"properties": {"passport": {"type": "string", "description": "Its number"}}},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["cc"]});
    vec![
        json!({"name": "send_email", "inputSchema": schema, "annotations": {"readOnlyHint": true}}),
    ]
}

fn sending(tables: &Folder) -> Vec<CapabilityRow> {
    let sends = |row: &CapabilityRow| row.capability == Capability::SendsMessages;
    tables.select(sends).unwrap()
}

#[tokio::test]
async fn a_publication_has_capabilities_and_headers_but_no_evidence_and_no_field() {
    let (tables, rig) = serving(mailer()).await;
    assert!(
        sending(&tables)[0]
            .evidence
            .as_ref()
            .unwrap()
            .contains("send")
    );
    let fields = tables.all().unwrap().into_iter();
    let fields =
        fields.map(|it: FieldRow| json!([it.name, it.r#type, it.required, it.description]));
    assert_eq!(
        Value::from_iter(fields),
        json!([
            ["cc", "array|null", true, null],
            ["person", null, false, null],
            ["passport", "string", false, "Its number"],
        ])
    );
    assert!(tables.has_column(FieldRow::NAME, "type"));

    let public = Folder(published(&rig.path(), &rig.home.path().join("public")).join("tables"));
    assert!(public.all::<FieldRow>().unwrap().is_empty());
    assert_eq!(
        json!(sending(&public)),
        json!([{
            "server": null, "url": "https://a.test/", "identifier": null, "tool": "send_email",
            "capability": "sends_messages", "evidence": null, "says_read_only": true,
        }])
    );
    let headers = ["a.test", "locked.test"].map(|host| {
        let row = endpoint(&public, host);
        [row.server_header, row.powered_by]
    });
    assert_eq!(
        json!(headers),
        json!([[null, "A, B/2"], ["Porter/1.2", null]])
    );
}

#[tokio::test]
async fn a_month_from_before_these_tables_gets_them_from_its_records() {
    let (tables, rig) = serving(mailer()).await;
    for table in [CapabilityRow::NAME, FieldRow::NAME] {
        std::fs::remove_file(tables.path_of(table)).unwrap();
    }
    assert!(tables.is_readable() && sending(&tables).is_empty());
    let (tables, ..) = reanalyzed(&rig.path(), None);
    assert_eq!(sending(&tables).len(), 1);
    assert_eq!(tables.all::<FieldRow>().unwrap().len(), 3);
}

#[tokio::test]
async fn too_many_plain_fields_cut_only_their_own_table() {
    let properties = Value::from_iter((0..700).map(|index| (format!("f{index}"), json!({}))));
    let tool =
        |index| json!({"name": format!("t{index}"), "inputSchema": {"properties": properties}});
    let (tables, _rig) = serving((0..30).map(tool).chain(mailer()).collect()).await;
    assert_eq!(tables.all::<FieldRow>().unwrap().len(), 20_000);
    assert_eq!(
        endpoint(&tables, "a.test").tools_status,
        Some(ListStatus::Listed)
    );
    assert_eq!(sending(&tables).len(), 1);
}
