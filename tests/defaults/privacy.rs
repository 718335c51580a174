//! Who can read what the program writes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::home::Home;

const NONE: [PathBuf; 0] = [];

/// What the group and other users may do.
fn rights_of_others(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o077
}

fn with_all_inside(path: PathBuf) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(path).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).collect()
}

fn open_to_others(home: &Home, paths: &[&str]) -> Vec<PathBuf> {
    let all = paths
        .iter()
        .flat_map(|path| with_all_inside(home.path(path)));
    all.filter(|path| rights_of_others(path) != 0).collect()
}

fn not_by_the_umask(home: &Home, paths: &[&str]) -> Vec<PathBuf> {
    home.write("plain/file", "");
    let plain = |path: &Path| home.path(if path.is_dir() { "plain" } else { "plain/file" });
    let all = paths
        .iter()
        .flat_map(|path| with_all_inside(home.path(path)));
    all.filter(|path| rights_of_others(path) != rights_of_others(&plain(path)))
        .collect()
}

fn open_up(path: PathBuf) {
    for path in with_all_inside(path) {
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn a_series_and_its_sheets_are_private_and_a_publication_is_not() {
    let home = Home::new();
    home.collect("run --out census/m1", 0);
    home.collect("recheck census/m1 test.a/shy", 0);
    home.collect("run --only test.a/shy", 0);
    home.run("review export census/m1 sheet.csv", 0);
    home.run("publish census public", 0);
    assert_eq!(
        open_to_others(&home, &["census", "census-partial", "sheet.csv"]),
        NONE
    );
    assert_eq!(not_by_the_umask(&home, &["public"]), NONE);
}

#[test]
fn an_open_series_is_closed_when_it_is_next_written_to_but_the_users_own_folders_are_not() {
    let home = Home::new();
    home.write("m1/notes.txt", "Mine.");
    home.write("reviews.jsonl", "");
    home.collect("run --out m1", 0);
    home.run("publish m1 public", 0);
    open_up(home.path(""));
    home.collect("crawl --out m2", 0);
    let private = [
        "m1/raw",
        "m1/tables",
        "m1/report",
        "m1/manifest.json",
        "reviews.jsonl",
        "series.json",
    ];
    assert_eq!(open_to_others(&home, &private), NONE);
    for own in [
        "",
        "m1",
        "m1/notes.txt",
        "public/tables",
        "public/manifest.json",
    ] {
        assert_eq!(rights_of_others(&home.path(own)), 0o055, "{own}");
    }
}

#[test]
fn the_demos_letters_are_private_and_its_site_is_not() {
    let home = Home::new();
    home.run("demo --out demo", 0);
    let private = [
        "demo/raw",
        "demo/walkthrough/notices",
        "demo/walkthrough/reviews.jsonl",
    ];
    assert_eq!(open_to_others(&home, &private), NONE);
    assert_eq!(
        not_by_the_umask(&home, &["demo/site", "demo/walkthrough/public"]),
        NONE
    );
    assert_eq!(
        rights_of_others(&home.path("demo")),
        rights_of_others(&home.path("plain"))
    );
}
