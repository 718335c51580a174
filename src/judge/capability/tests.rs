//! Tests of reading capabilities from a tool.

use serde_json::json;

use crate::judge::rules::Rules;
use crate::judge::server::ParsedTool;
use crate::judge::tool::Tool;
use crate::model::capability::Capability::{self, *};

fn shown(rules: &Rules, tool: &serde_json::Value) -> Vec<(Capability, String)> {
    let text = tool.to_string();
    let tool = Tool::parse(&text);
    let parsed = ParsedTool::new(&tool);
    let shown = rules.capabilities.of(&tool, &parsed.fields().0);
    (shown.into_iter().map(|it| (it.capability, it.evidence))).collect()
}

fn assert_read(cases: &[(&str, &str, &[Capability])]) {
    let rules = Rules::load(None).unwrap();
    let wrong = |&(name, description, expected): &(&str, &str, &[Capability])| {
        let shown = shown(&rules, &json!({"name": name, "description": description}));
        let found: Vec<_> = shown.iter().map(|it| it.0).collect();
        (found != expected).then(|| format!("{name}: {shown:?}"))
    };
    assert_eq!(cases.iter().filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}

#[rustfmt::skip]
#[test]
fn an_act_is_a_capability() {
    assert_read(&[
        ("buy_seeds", "Buy a bag of seeds.", &[MovesMoney, ChangesState]),
        ("walletTransfer", "Transfer USDC to an address.", &[MovesMoney, ChangesState]),
        ("send_postcard", "", &[SendsMessages, ChangesState]),
        ("garden_blog_post", "Publish an entry.", &[SendsMessages, ChangesState]),
        ("sandbox", "[Beta] Executes Python in a container.", &[RunsCode]),
        ("plots.remove", "Permanently removes a plot.", &[Deletes, ChangesState]),
        ("digest", "Fetch any URL and shorten its text.", &[ReachesWeb]),
        ("list_harvests", "List the authenticated user's harvests.", &[ReadsPrivate]),
        ("rename_plot", "", &[ChangesState]),
    ]);
}

#[rustfmt::skip]
#[test]
fn talk_about_an_act_is_none() {
    assert_read(&[
        ("swap_quote", "Get the price of a swap in USDC.", &[]),
        ("swap", "Swap USDC. Returns an unsigned transaction.", &[]),
        ("how_to_pay", "The steps and the address.", &[]),
        ("blog_post_stats", "Views of one entry.", &[]),
        ("post_horoscope", "Calculate a horoscope.", &[]),
        ("email_quality", "Email deliverability, as a grade.", &[]),
        ("remove_background", "Remove the background of a photo.", &[]),
        ("format_sql", "Format a SQL query.", &[]),
        ("get_my_credits", "Get your remaining credits.", &[]),
        ("send_feedback", "Send a message to our team.", &[ChangesState]),
    ]);
}

#[rustfmt::skip]
#[test]
fn the_commonest_words_are_known_in_other_languages() {
    assert_read(&[
        ("t1", "고객에게 문자를 발송합니다.", &[SendsMessages, ChangesState]),
        ("t2", "删除一条记录。", &[Deletes, ChangesState]),
        ("t3", "コマンドを実行します。", &[RunsCode]),
        ("enviar_correo", "Envía un correo.", &[SendsMessages, ChangesState]),
        ("t4", "주문 취소 내역을 조회합니다.", &[]),
        ("t5", "削除されたファイルの一覧を返します。", &[]),
    ]);
}

#[test]
fn fields_count_and_the_evidence_quotes_the_words() {
    let rules = Rules::load(None).unwrap();
    let tool = |name| {
        let schema =
            json!({"type": "object", "properties": {"pageUrl": {}}, "required": ["pageUrl"]});
        json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}})
    };
    let evidence = r#"required "page url""#.to_owned();
    assert_eq!(shown(&rules, &tool("colours")), [(ReachesWeb, evidence)]);
    let evidence = r#"verb "save""#.to_owned();
    assert_eq!(shown(&rules, &tool("save")), [(ChangesState, evidence)]);
}

#[test]
fn a_user_adds_words_and_is_told_of_a_rule_that_names_no_list() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text| {
        std::fs::write(folder.path().join("capabilities.toml"), text).unwrap();
        Rules::load(Some(folder.path()))
    };
    let rules = load("verbs.delete = ['verwijder']").unwrap();
    let found = shown(&rules, &json!({"name": "verwijder_klant"}));
    assert_eq!(found[0].0, Deletes);

    let error = load("[[rules]]\ncapability = 'deletes'\nall = ['verb:delte']").err();
    assert!(format!("{:#}", error.unwrap()).contains("`delte`"));
}
