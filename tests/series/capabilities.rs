//! The samples for capabilities, and what the article says of them.

use serde_json::{Value, json};

use crate::desk::{Desk, Row, asking_for, harmless};

fn named(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

/// The rules find the first, wrongly flag the second, and miss the third.
fn desk() -> Desk {
    let desk = Desk::with_servers(&[
        ("found", named("delete_note")),
        ("wrong", named("delete_record")),
        ("missed", named("zap_note")),
        ("plain", harmless()),
    ]);
    desk.server
        .serve("missed", &[named("list_notes"), named("zap_note")]);
    desk.take("m1");
    desk
}

fn export(desk: &Desk, month: &str, options: &str) -> Vec<Row> {
    let _ = std::fs::remove_file(desk.path("sheet.csv"));
    desk.run(&format!("review export census/{month} sheet.csv {options}"));
    let mut sheet = csv::Reader::from_path(desk.path("sheet.csv")).unwrap();
    sheet.deserialize().map(Result::unwrap).collect()
}

/// Confirms the lists that show one of `tools`, and rejects the rest.
fn judge(desk: &Desk, tools: &[&str]) -> Vec<Row> {
    let mut rows = export(desk, "m1", "--sample --kind deletes");
    for row in &mut rows {
        let is_true = tools.iter().any(|tool| row["quotation"].contains(tool));
        row.insert(
            "verdict".into(),
            if is_true { "confirm" } else { "reject" }.into(),
        );
    }
    desk.save(&rows);
    desk.run("review import census/m1 sheet.csv --reviewer A");
    rows
}

fn estimate(desk: &Desk, month: &str, columns: &[&str]) -> Vec<Value> {
    let sql = "SELECT * FROM estimates WHERE question = 'deletes'";
    desk.write("own/figures/deleting.sql", sql);
    desk.run(&format!("report census/{month} --templates own"));
    let rows = desk.figure(&format!("census/{month}"), "deleting");
    columns
        .iter()
        .map(|column| rows[0][*column].clone())
        .collect()
}

#[test]
fn a_sample_for_a_capability_counts_what_the_rules_miss_and_names_nobody() {
    let desk = desk();
    let rows = judge(&desk, &["delete_note", "zap_note"]);
    assert_eq!(rows.len(), 4);
    assert!(rows.iter().all(|row| row["finding"] == "deletes"));
    assert_eq!(
        estimate(&desk, "m1", &["flagged", "low", "estimate", "high"]),
        [2; 4]
    );
    assert!(desk.publish("m1", "--require-notice none").is_empty());

    desk.take("m2");
    assert!(export(&desk, "m2", "--sample --kind deletes").is_empty());
    assert_eq!(estimate(&desk, "m2", &["estimate"]), [2]);
}

#[test]
fn only_a_sample_that_names_a_capability_asks_about_it() {
    let desk = desk();
    let before = ["--sample", "--all"].map(|options| export(&desk, "m1", options));
    assert_eq!(
        export(&desk, "m1", "--sample 10 --kind deletes,runs_code").len(),
        8
    );
    assert_eq!(
        ["--sample", "--all"].map(|options| export(&desk, "m1", options)),
        before
    );
    assert_eq!(
        desk.json("census/m1/manifest.json")["sources"]["sample_rows"],
        Value::Null
    );
    desk.refuses(
        "review export census/m1 other.csv --kind deletes",
        "add --sample",
    );
}

#[test]
fn a_no_to_a_list_that_is_shown_in_part_settles_nothing() {
    let desk = Desk::with_servers(&[("long", harmless()), ("other", named("send_email"))]);
    let tools = Vec::from_iter((0..301).map(|index| named(&format!("list_{index}"))));
    desk.server.serve("long", &tools);
    desk.take("m1");
    judge(&desk, &[]);
    assert_eq!(estimate(&desk, "m1", &["low_sites", "high_sites"]), [0, 1]);
    assert!(article(&desk, "m1").contains("| Deletes | About 0 (0 to 1) |"));
}

fn article(desk: &Desk, month: &str) -> String {
    desk.run(&format!("report census/{month}"));
    desk.read(&format!("census/{month}/report/en/report.md"))
}

#[test]
fn the_article_takes_the_estimate_in_place_of_the_count_by_the_rules() {
    let desk = desk();
    assert!(article(&desk, "m1").contains("| Deletes | 1 | 100.0% |"));
    judge(&desk, &[]);
    let article = article(&desk, "m1");
    assert!(article.contains("| Deletes | 0 (reviewed)"), "{article}");
    assert!(article.contains("The other counts are by our rules"));
}

#[test]
fn a_way_out_is_on_one_server_and_the_public_tables_give_the_same_counts() {
    let mut sender = named("send_email");
    sender["annotations"] = json!({"readOnlyHint": true});
    let desk = Desk::with_servers(&[
        ("reads", named("read_email")),
        ("sends", sender.clone()),
        ("asks", asking_for("GitHub")),
    ]);
    let counts = |folder: &str| {
        let columns = [
            ("ways_out", "sites"),
            ("ways_out", "asking_sites"),
            ("read_only_claims", "claiming"),
        ];
        columns.map(|(figure, column)| desk.figure(folder, figure)[0][column].clone())
    };
    desk.take("m1");
    assert!(article(&desk, "m1").contains("Our rules found no such server."));

    desk.server
        .serve("reads", &[named("read_email"), sender.clone()]);
    desk.take("m2");
    assert!(
        article(&desk, "m2")
            .contains("1 of 3 servers whose tools we read in both months (33.3%) began")
    );
    assert_eq!(counts("census/m2"), [1, 0, 2]);

    desk.server
        .serve("asks", &[named("read_email"), sender, asking_for("GitHub")]);
    desk.take("m3");
    desk.publish("m3", "");
    assert_eq!(counts("public/m3"), [1, 1, 3]);
}

#[test]
fn a_month_without_the_table_has_no_section_and_no_sample() {
    let desk = desk();
    std::fs::remove_dir_all(desk.path("census/m1/raw")).unwrap();
    std::fs::remove_file(desk.path("census/m1/tables/capabilities.parquet")).unwrap();
    assert!(!article(&desk, "m1").contains("say they can do"));
    desk.refuses(
        "review export census/m1 sheet.csv --sample --kind deletes",
        "raw/",
    );
}

#[test]
fn the_measured_error_is_not_claimed_for_extended_rules() {
    let desk = desk();
    desk.write("rules/capabilities.toml", "[verbs]\ndelete = [\"zap\"]\n");
    desk.run("analyze census/m1 --rules rules");
    let article = article(&desk, "m1");
    assert!(
        article.contains("so their error has not been measured"),
        "{article}"
    );
    assert!(!article.contains("| Precision |"));
}
