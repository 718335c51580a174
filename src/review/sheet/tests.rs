//! Tests exporting a sheet, filling it in and importing it.

use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;

use super::columns;
use super::export::{self, Cells};
use super::import::{Import, Reviewer};
use super::read::Sheet;
use crate::disclosure::verdicts::Verdicts;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::reviewed::ReviewItem;

const FIELD: &str = "o-000000000000000000000001";
const TEXT: &str = "t-000000000000000000000002";

struct Desk {
    items: [ReviewItem; 2],
    verdicts: Verdicts,
    warnings: Vec<String>,
}

impl Desk {
    fn new() -> Self {
        let item = |id: &str, question| ReviewItem {
            id: Some(id.into()),
            keys: Some(id.into()),
            ..ReviewItem::new(question, Review::Unreviewed)
        };
        let field = ReviewItem {
            credential_id: Some("c-1".into()),
            owner_id: Some(FIELD.into()),
            service: Some("github".into()),
            ..item(FIELD, Kind::ThirdParty)
        };
        Self {
            items: [field, item(TEXT, Kind::HiddenInstruction)],
            verdicts: Verdicts::default(),
            warnings: Vec::new(),
        }
    }

    /// Returns how many lines it added.
    fn import(&mut self, reviewer: &str, bytes: Vec<u8>) -> Result<usize> {
        let import = Import {
            items: &self.items,
            vendors: &crate::internal::support::rules().vendors,
            reviewer: Reviewer::Given(reviewer.into()),
            today: NaiveDate::default(),
        };
        let imported = import.lines(&Sheet::of(bytes)?, &self.verdicts)?;
        let count = imported.lines.len();
        self.warnings = imported.warnings;
        imported
            .lines
            .into_iter()
            .for_each(|line| self.verdicts.push(line));
        for item in &mut self.items {
            item.review = self.verdicts.decide(item.all_keys()).review();
        }
        Ok(count)
    }

    fn import_text(&mut self, sheet: &str) -> Result<usize> {
        self.import(
            "me",
            sheet
                .replace("ONE", FIELD)
                .replace("TWO", TEXT)
                .into_bytes(),
        )
    }

    fn export(&self) -> Vec<Cells> {
        export::rows(&self.items, &self.verdicts, "https://registry.test")
    }

    /// Imports `rows` with these cells typed into the first.
    fn fill_in(&mut self, reviewer: &str, mut rows: Vec<Cells>, typed: &[(&str, &str)]) -> usize {
        for (column, text) in typed {
            rows[0][columns::names().position(|name| name == *column).unwrap()] = text.to_string();
        }
        let bytes = export::bytes_for(Path::new("queue.xlsx"), &rows).unwrap();
        assert!(bytes.starts_with(b"PK"));
        self.import(reviewer, bytes).unwrap()
    }
}

#[test]
fn sheets_read_alike_however_they_were_saved() {
    let sheets = [
        "id,verdict,service,note,hold_until\nONE,yes,GitLab,,2027-01-15\nTWO,reject,,\"a, b; 인용\"\n",
        "sep=;\r\nMy review;;;\r\n\r\nNote;Service; ID ;VERDICT;Hold until\r\n;git lab;ONE;Confirm;15.01.2027\r\n;;;\r\n\"a, b; 인용\";;TWO;ＮＯ.\r\n",
        "id\tverdict\tservice\tnote\thold_until\nONE\t확인\tgitlab\t\t2027. 1. 15.\nTWO\tFALSE\t\ta, b; 인용",
    ];
    for sheet in sheets {
        let mut desk = Desk::new();
        desk.import_text(sheet).unwrap();
        let [field, text] = desk.verdicts.lines() else {
            panic!("{sheet}")
        };
        assert_eq!(
            (field.verdict, field.service.as_deref()),
            (Review::Confirmed, Some("gitlab"))
        );
        assert_eq!(
            field.follow_up.hold_until,
            NaiveDate::from_ymd_opt(2027, 1, 15)
        );
        assert_eq!(
            (text.verdict, text.note.as_deref()),
            (Review::Rejected, Some("a, b; 인용"))
        );
    }
}

#[test]
fn a_bad_row_is_named_as_the_spreadsheet_numbers_it() {
    for (sheet, cause) in [
        (
            "id,verdict,note\r\nONE,yes,\"two\r\nlines\"\r\n\r\nTWO,maybe\r\n",
            "row 4: `maybe` is no verdict",
        ),
        (
            "id,verdict\nh-3,yes\n",
            "row 2: this census has no item `h-3`",
        ),
        (
            "id,verdict\nTWO,yes\nTWO,no\n",
            "row 3: it contradicts row 2",
        ),
        (
            "id,verdict,note\nONE,yes,\"open\nTWO,no,\n",
            "row 2 opens a quotation mark",
        ),
        ("id,verdict,service\nONE,yes,?\n", "`?` is no service"),
        (
            "id,verdict,hold_until\nONE,yes,3/4/2027\n",
            "under `hold_until`: `3/4/2027` is ambiguous",
        ),
        ("name,value\n", "headings"),
        ("PK\x03\x04 cut off", "the workbook is damaged"),
    ] {
        let error = format!("{:#}", Desk::new().import_text(sheet).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_row_without_a_verdict_adds_nothing_and_an_unknown_column_is_named() {
    let mut desk = Desk::new();
    assert_eq!(
        desk.import_text("id,verdict,service,embargo\nONE,,?,soon\n")
            .unwrap(),
        0
    );
    assert_eq!(
        desk.warnings,
        [
            "the column `embargo` is ignored",
            "row 2 has a `service` but no verdict, so it adds nothing"
        ]
    );
}

#[test]
fn an_untouched_sheet_says_nothing_however_old_it_is() {
    let mut desk = Desk::new();
    let blank = desk.export();
    desk.fill_in("one", blank.clone(), &[("verdict", "confirm")]);
    let confirmed = desk.export();
    desk.fill_in(
        "one",
        confirmed.clone(),
        &[("verdict", "reject"), ("service", "own")],
    );
    for stale in [blank, confirmed] {
        assert_eq!(desk.fill_in("two", stale, &[]), 0);
        assert_eq!(desk.warnings, [""; 0]);
    }
    assert_eq!(desk.items[0].review, Review::Rejected);
}

#[test]
fn a_disagreement_reopens_the_row_and_shows_both_verdicts() {
    let mut desk = Desk::new();
    desk.fill_in("one", desk.export(), &[("verdict", "confirm")]);
    desk.fill_in("two", desk.export(), &[("verdict", "reject")]);
    assert!(super::is_open(&desk.items[0], &desk.verdicts));
    assert!(
        desk.export()[0].contains(&"one: confirmed (github); two: rejected (github)".to_owned())
    );
}

#[test]
fn a_hold_stays_until_its_cell_is_changed_and_the_verdict_keeps_its_reviewer() {
    let mut desk = Desk::new();
    let blank = desk.export();
    let hold = |desk: &Desk| desk.verdicts.decide([FIELD]).noted().hold_until;
    desk.fill_in(
        "one",
        blank.clone(),
        &[
            ("verdict", "confirm"),
            ("hold_until", "2027-01-15"),
            ("note", "seen"),
        ],
    );
    desk.fill_in("clerk", desk.export(), &[("reply", "=We will fix it.")]);
    let line = desk.verdicts.lines().last().unwrap();
    assert_eq!(
        (line.reviewer.as_str(), line.note.as_deref()),
        ("one", Some("seen"))
    );
    assert_eq!(line.follow_up.reply.as_deref(), Some("=We will fix it."));
    desk.fill_in("two", blank, &[("verdict", "confirm")]);
    assert!(hold(&desk).is_some());
    desk.fill_in("one", desk.export(), &[("hold_until", "")]);
    assert_eq!(hold(&desk), None);
}

#[test]
fn memory_follows_the_cells_of_a_workbook_and_not_the_rectangle_around_them() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "verdict"]).unwrap();
    sheet.write(150_000, 30, "A").unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    let used = allocation_counter::measure(|| assert!(Sheet::of(bytes).is_ok()));
    assert!(used.bytes_max < 10 << 20, "{}", used.bytes_max);
}

#[test]
fn a_code_page_matters_only_in_a_cell_that_is_read() {
    let import = |columns: &str, cells: &str| {
        let sheet = format!("id,{columns}\n{TEXT},{cells}\n");
        Desk::new().import("me", encoding_rs::SHIFT_JIS.encode(&sheet).0.into_owned())
    };
    assert_eq!(
        import("verdict,quotation,mine", "yes,引用,メモ").unwrap(),
        1
    );
    for (columns, cells, named) in [
        ("verdict,reply", "yes,直しました", "reply"),
        ("verdict,reviewer", "yes,山田", "reviewer"),
        ("verdict", "はい", "verdict"),
    ] {
        let error = import(columns, cells).unwrap_err().to_string();
        let cause = format!("row 2: the cell under `{named}` is not in UTF-8; save");
        assert!(error.contains(&cause), "{error}");
    }
}

#[test]
fn a_hidden_worksheet_gives_no_verdict_and_is_not_overwritten() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (verdict, is_hidden) in [("", false), ("confirm", true)] {
        let sheet = workbook.add_worksheet().set_hidden(is_hidden);
        sheet.write_row(0, 0, ["id", "verdict"]).unwrap();
        sheet.write_row(1, 0, [TEXT, verdict]).unwrap();
    }
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(Desk::new().import("me", bytes.clone()).unwrap(), 0);
    assert!(Sheet::of(bytes).unwrap().has_other_text);
}

#[test]
fn a_stamp_does_not_depend_on_the_order_of_the_columns() {
    let [_, cells] = &Desk::new().export()[..] else {
        panic!("two rows")
    };
    let mut named = Vec::from_iter(columns::names().zip(cells));
    named.sort();
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet
        .write_record(named.iter().map(|(name, _)| name))
        .unwrap();
    sheet
        .write_record(named.iter().map(|(_, cell)| cell))
        .unwrap();
    let sheet = Sheet::of(sheet.into_inner().unwrap()).unwrap();
    let entry = &sheet.entries[0];
    let stamp = super::answers::RowFingerprint::of(entry).unwrap();
    assert_eq!(stamp.shows_the_same_as(entry), Some(true));
}
