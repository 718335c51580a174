//! A series remembers who opted out.

use std::fs;

use crate::home::Home;

const LIST: &str = "census/opt-out.txt";

fn after_a_month_with_a_list() -> Home {
    let home = Home::new();
    home.write("shy.txt", "test.a/shy # asked by mail");
    home.write("other.txt", "other.test\n");
    assert!(!home.collect("run --out census/m1 --opt-out shy.txt", 0));
    home
}

#[test]
fn every_later_run_honours_the_list_until_it_is_edited() {
    let home = after_a_month_with_a_list();
    for command in [
        "crawl --out census/m2",
        "crawl --out census/m3 --opt-out other.txt",
        "crawl --out census/m3 --opt-out other.txt --retry skipped_opt_out",
        "crawl --only test.a/shy",
        "recheck census/m1 test.a/shy",
    ] {
        assert!(!home.collect(command, 0), "{command}");
    }
    assert_eq!(
        fs::read_to_string(home.path(LIST)).unwrap(),
        "test.a/shy # asked by mail\nother.test\n"
    );
    home.write(LIST, "");
    assert!(home.collect("crawl --out census/m4", 0));
}

#[test]
fn a_partial_run_adds_to_the_list_before_the_first_month_and_a_dry_run_does_not() {
    let home = Home::new();
    home.write("shy.txt", "test.a/shy\n");
    home.collect("run --dry-run --opt-out shy.txt", 0);
    assert!(!home.path("census").exists());
    home.collect("crawl --only test.a/shy --opt-out shy.txt", 0);
    assert!(!home.collect("crawl --out census/m1", 0));
}

#[test]
fn a_series_that_never_stored_its_list_is_refused_until_it_gets_that_list() {
    let home = after_a_month_with_a_list();
    let _ = fs::remove_file(home.path(LIST));
    for command in [
        "crawl --out census/m2",
        "crawl --out census/m2 --opt-out other.txt",
        "crawl --only test.a/shy",
        "recheck census/m1 test.a/shy",
    ] {
        assert!(!home.collect(command, 2), "{command}");
    }
    assert!(!home.collect("crawl --out census/m2 --opt-out shy.txt", 0));
    assert!(!home.collect("crawl --out census/m3", 0));
}
