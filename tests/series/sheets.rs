//! What a spreadsheet does to a review sheet is refused by name, and what was typed into one is never lost.

use crate::desk::{Desk, asking_for};

const IMPORT: &str = "review import census/m1 sheet.csv";

#[test]
fn columns_that_were_sorted_apart_from_their_ids_are_refused() {
    let desk = Desk::with_servers(&[
        ("guilty", asking_for("GitHub")),
        ("innocent", asking_for("Slack")),
    ]);
    desk.take("m1");
    let exported = desk.export("m1");
    for moved in [
        &["server", "place", "link", "covers"][..],
        &["field", "quotation"],
    ] {
        let mut rows = exported.clone();
        rows[0].insert("verdict".into(), "confirm".into());
        for column in moved {
            rows[0].insert(column.to_string(), exported[1][*column].clone());
            rows[1].insert(column.to_string(), exported[0][*column].clone());
        }
        desk.save(&rows);
        desk.refuses(IMPORT, "sorted");
    }
    let mut rows = exported;
    rows[0].insert("verdict".into(), "confirm".into());
    rows[0].insert("quotation".into(), "Mangled by a code page".into());
    rows.reverse();
    desk.save(&rows);
    assert!(desk.run(IMPORT).contains("Added 1 verdict"));
}

#[test]
fn an_error_cell_a_second_reply_and_a_foreign_date_are_refused() {
    let desk = Desk::with_one_finding();
    let id = desk.export("m1").remove(0).remove("id").unwrap();
    for (headings, cells, cause) in [
        ("reply", "#REF!", "spreadsheet's error"),
        ("reply", "#BEZUG!", "spreadsheet's error"),
        ("service", "#N/A", "spreadsheet's error"),
        ("Reply,reply", "Chase them,We will fix it", "two columns"),
        ("hold_until", "mardi 6 avril 2027", "no date"),
    ] {
        desk.write(
            "sheet.csv",
            format!("id,verdict,{headings}\n{id},confirm,{cells}\n"),
        );
        desk.refuses(IMPORT, cause);
    }
}

#[test]
fn an_export_overwrites_nothing_that_was_typed() {
    let desk = Desk::with_one_finding();
    let exported = desk.export("m1");
    for column in ["note", "reviewer", "hold_until", "context", "my own column"] {
        let mut rows = exported.clone();
        rows[0].insert(column.into(), "2040-01-01".into());
        desk.save(&rows);
        desk.refuses("review export census/m1 sheet.csv", "not imported");
    }
    desk.save(&exported);
    let untouched = desk.read("sheet.csv");
    desk.write("sheet.csv", format!("Ask Bo about these\n{untouched}"));
    desk.refuses("review export census/m1 sheet.csv", "not imported");
    desk.write("sheet.csv", untouched);
    desk.run("review export census/m1 sheet.csv");
}

#[test]
fn an_import_brings_the_tables_up_to_date_without_reading_raw() {
    let desk = Desk::with_one_finding();
    desk.take("m2");
    let row = desk.export("m2").remove(0);
    let table = |name: &str| std::fs::read(desk.path(&format!("census/{name}.parquet"))).unwrap();
    let judged = || {
        [
            "m1/tables/disclosures",
            "m2/tables/disclosures",
            "m2/tables/estimates",
        ]
        .map(table)
    };
    let findings = || ["m1/tables/findings", "m2/tables/findings"].map(table);
    let (before, found) = (judged(), findings());
    std::fs::remove_dir_all(desk.path("census/m1/raw")).unwrap();
    let printed = desk.judge_row("m2", &row, &[("verdict", "confirm")]);
    assert!(!printed.to_lowercase().contains("analyzing"), "{printed}");
    let after = judged();
    assert!(before.iter().zip(&after).all(|(old, new)| old != new));
    assert!(findings() == found);
    for month in ["m1", "m2"] {
        desk.run(&format!("report census/{month}"));
    }
    assert!(judged() == after, "the import left nothing to do");
}
