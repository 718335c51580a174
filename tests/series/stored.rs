//! Frozen series, each with one month whose `raw/` is archived, its letters and its publication.
//!
//! Of five servers, one is named with a reply, one is held until 2099, one is rejected and one awaits review. The
//! letter was sent on 2020-01-01, and the publication requires 45 days' notice.

use std::fs::File;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::desk::{Desk, NOBODY, TOLD};

const FIXTURES: [&str; 2] = ["fa56475", "with-findings"];
/// The figures that verdicts change, each with its columns.
const FIGURES: [(&str, &str); 7] = [
    ("credentials", "fields servers sites"),
    ("estimates", "question flagged_sites sampled"),
    ("fixes", "cases notified replied fixed"),
    ("marks", "servers failed undecided"),
    ("named_findings", "server quotation notified_on reply"),
    ("steering", "rule sites"),
    ("third_party", "sites confirmed_sites"),
];

fn opened(fixture: &str) -> Desk {
    let desk = Desk::with_servers(&[]);
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("tests/archived-series/{fixture}.tar.gz"));
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(path).unwrap()));
    archive.unpack(desk.path("")).unwrap();
    desk
}

/// The estimates of servers and the verdicts, which only the census itself has.
fn private(desk: &Desk) -> Vec<Value> {
    let cells = |table, columns: &'static str| {
        let of_row =
            move |row: Value| Value::from_iter(columns.split(' ').map(|it| row[it].clone()));
        desk.table("census/m1", table).into_iter().map(of_row)
    };
    let estimates = cells("estimates", "question flagged estimate low high");
    let fields = cells("credential_fields", "field service third_party review");
    estimates.chain(fields).collect()
}

/// The counts, names and marks of the publication.
fn published(desk: &Desk) -> Vec<Value> {
    let counts = FIGURES.map(|(name, columns)| {
        let cells = |row: &Value| {
            Value::from_iter(columns.split(' ').map(|it| row.get(it).unwrap().clone()))
        };
        json!({name: Vec::from_iter(desk.figure("public/m1", name).iter().map(cells))})
    });
    let marks = desk
        .profiles("public/m1")
        .into_iter()
        .map(|it| json!([it["name"], it["score"]["mark"], it["score"]["reason"]]));
    counts.into_iter().chain(marks).collect()
}

#[test]
fn an_archived_month_keeps_its_verdicts_holds_and_letters() {
    for fixture in FIXTURES {
        let desk = opened(fixture);
        let keys = ["server", "state", "notified_on", "hold_until", "named_from"];
        let cases = desk
            .cases("")
            .into_iter()
            .map(|case| json!(keys.map(|key| &case[key])));
        assert_eq!(
            Value::from_iter(cases),
            json!([
                [
                    "test.a/held",
                    "held",
                    "2020-01-01",
                    "2099-01-01",
                    "2099-01-02"
                ],
                [
                    "test.a/named",
                    "named",
                    "2020-01-01",
                    "2020-01-30",
                    "2020-02-15"
                ],
                ["test.a/pending", "unreviewed", null, null, null],
                ["test.a/rejected", "rejected", null, null, null],
            ]),
            "{fixture}"
        );
        let sent = desk.read("letters/127.0.0.1/en.md");
        desk.run("notices census/m1 letters");
        assert_eq!(desk.names_in("letters"), ["127.0.0.1", "index.md"]);
        assert_eq!(desk.read("letters/127.0.0.1/en.md"), sent, "{fixture}");
    }
}

#[test]
fn an_archived_month_keeps_its_counts_marks_and_options() {
    for fixture in FIXTURES {
        let desk = opened(fixture);
        let (before, private_before) = (published(&desk), private(&desk));
        desk.run("publish census/m1 public/m1 --correction Typo.");
        assert_eq!(desk.editions("public/m1"), 2);
        assert_eq!(private(&desk), private_before, "{fixture}");
        for (now, then) in published(&desk).iter().zip(&before) {
            assert_eq!(now, then, "{fixture}");
        }
        let publication = desk.json("public/m1/publication.json");
        assert_eq!(
            json!([publication["author"], publication["require_notice"]]),
            json!(["Fixture", 45])
        );
    }
}

#[test]
fn an_archived_month_follows_new_verdicts() {
    for fixture in FIXTURES {
        let desk = opened(fixture);
        desk.judge("m1", "named", &[("verdict", "reject")]);
        desk.judge("m1", "pending", &TOLD);
        desk.run("publish census public");
        assert_eq!(desk.named_in("public/m1"), ["test.a/pending"], "{fixture}");
        assert_eq!(
            desk.files_with("public/m1/report", "move it to a header"),
            NOBODY
        );
        let confirmed = |figure| desk.figure("public/m1", figure)[0]["confirmed_sites"].clone();
        assert_eq!(
            ["third_party", "steering"].map(confirmed),
            [1, 1],
            "{fixture}"
        );
    }
}
