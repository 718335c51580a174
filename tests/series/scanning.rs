//! `scan` passes nothing that it could judge only in part.

use serde_json::json;

use crate::desk::Desk;

#[test]
fn a_list_of_tools_that_was_cut_does_not_pass() {
    let desk = Desk::with_servers(&[]);
    desk.server
        .serve("many", &vec![json!({"name": "a"}); 50_001]);
    let url = desk.server.url("many");
    desk.refuses(
        &format!("scan {url} --allow-net 127.0.0.0/8"),
        "cannot scan all of",
    );
}

#[test]
fn a_schema_that_is_too_deep_to_judge_does_not_pass() {
    let desk = Desk::with_servers(&[]);
    let (opening, closing) = (r#"{"properties":{"a":"#.repeat(200), "}}".repeat(200));
    let schema = format!(r#"{opening}{{"properties":{{"password":{{}}}}}}{closing}"#);
    desk.write(
        "deep.json",
        format!(r#"[{{"name":"a","inputSchema":{schema}}}]"#),
    );
    desk.refuses("scan deep.json", "cannot scan all of deep.json");
}
