//! Each destination of `publish` keeps its own options, and each month its own wording.

use std::fs;

use crate::desk::{Desk, NOBODY};

#[test]
fn what_is_given_for_one_destination_reaches_no_other() {
    let desk = Desk::with_one_finding();
    desk.confirm("m1");
    desk.run("publish census public --author Ann --require-notice 40");
    desk.run("publish census partner --author Bo --license CC0-1.0 --require-notice none");
    desk.run("publish census public");
    desk.run("publish census third");
    assert_eq!(desk.named_in("partner/m1"), ["test.a/vendor"]);
    for folder in ["public/m1", "third/m1"] {
        let publication = desk.json(&format!("{folder}/publication.json"));
        assert_eq!(desk.named_in(folder), NOBODY, "{folder}");
        assert_eq!(publication["require_notice"], 40, "{folder}");
        assert!(
            publication["author"] != "Bo" && publication["license"].is_null(),
            "{publication}"
        );
        assert_eq!(desk.editions(folder), 1, "{folder}");
    }
}

#[test]
fn doing_without_notice_holds_for_its_months_and_for_no_new_one() {
    for (first, second) in [
        ("census public", "census public"),
        ("census/m1 public/m1", "census/m2 public/m2"),
    ] {
        let desk = Desk::with_one_finding();
        desk.confirm("m1");
        desk.run(&format!("publish {first} --require-notice none"));
        desk.take("m2");
        desk.run(&format!("publish {second}"));
        assert_eq!(desk.named_in("public/m1"), ["test.a/vendor"]);
        assert_eq!(desk.named_in("public/m2"), NOBODY);
    }
}

#[test]
fn a_months_wording_changes_only_while_it_is_the_latest_or_by_name() {
    let desk = Desk::with_one_finding();
    let titled = |title: &str| {
        let has_it = |month: &&str| {
            desk.read(&format!("public/{month}/report/en/report.md"))
                .contains(title)
        };
        Vec::from_iter(["m1", "m2"].into_iter().filter(has_it))
    };
    desk.write("own/en/text.toml", "title = 'Winter keys'");
    desk.run("publish census public --templates own");
    desk.take("m2");
    desk.write("own/en/text.toml", "title = 'Spring keys'");
    desk.confirm_as_told("m2");
    desk.run("publish census public");
    assert_eq!(desk.editions("public/m1"), 2, "the verdict reaches it");
    assert_eq!(
        [titled("Winter keys"), titled("Spring keys")],
        [["m1"], ["m2"]]
    );

    desk.write("other/en/text.toml", "title = 'Summer keys'");
    desk.run("publish census public --templates other");
    assert_eq!(
        [titled("Winter keys"), titled("Summer keys")],
        [["m1"], ["m2"]]
    );
    desk.publish("m1", "--templates other");
    assert_eq!(titled("Summer keys"), ["m1", "m2"]);
}

#[test]
fn a_publication_whose_month_has_left_is_named_once_its_case_changes() {
    let desk = Desk::with_one_finding();
    desk.take("m2");
    desk.confirm_as_told("m1");
    desk.run("publish census public");
    fs::rename(desk.path("census/m1"), desk.path("shelved")).unwrap();
    desk.run("publish census public");

    desk.judge("m2", "", &[("verdict", "reject")]);
    let printed = desk.run_with_status("publish census public", 2);
    assert!(
        printed.contains("public/m1") && printed.contains("Put that month back"),
        "{printed}"
    );
    assert_eq!(desk.named_in("public/m2"), NOBODY, "the rest is done");

    fs::rename(desk.path("shelved"), desk.path("census/m1")).unwrap();
    desk.run("publish census public");
    assert_eq!(desk.named_in("public/m1"), NOBODY);
}

#[test]
fn publishes_that_start_together_take_turns_and_make_one_edition() {
    let desk = Desk::with_one_finding();
    desk.take("m2");
    std::thread::scope(|scope| {
        for destination in ["public", "public", "partner"] {
            let desk = &desk;
            scope.spawn(move || desk.run(&format!("publish census {destination}")));
        }
    });
    let folders = ["public/m1", "public/m2", "partner/m1", "partner/m2"];
    assert_eq!(folders.map(|folder| desk.editions(folder)), [1; 4]);
}
