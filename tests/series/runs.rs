//! Which folders are the months of a series: copies count once, and nothing is dropped in silence.

use std::fs;

use crate::desk::{Desk, asking_for, harmless};

fn trend(desk: &Desk, folder: &str) -> Vec<String> {
    let rows = desk.figure(folder, "trend");
    rows.iter()
        .map(|row| format!("{} {}", row["of_census"].as_str().unwrap(), row["fields"]))
        .collect()
}

#[test]
fn a_copy_a_link_and_a_publication_count_once_and_the_months_own_folder_wins() {
    let desk = Desk::with_one_finding();
    desk.copy("census/m1", "census/a-copy");
    #[cfg(unix)]
    std::os::unix::fs::symlink("m1", desk.path("census/latest")).unwrap();
    desk.run("publish census/m1 census/published");
    desk.judge("m1", "", &[("verdict", "reject"), ("service", "none")]);
    desk.run("report census/m1");
    desk.take("m2");
    assert_eq!(trend(&desk, "census/m2"), ["m1 0", "m2 0"]);
}

#[test]
fn a_damaged_month_is_named_and_costs_only_its_own_place() {
    let desk = Desk::with_one_finding();
    for month in ["m2", "m3", "m4"] {
        desk.take(month);
    }
    desk.write("census/m2/manifest.json", "{");
    fs::remove_dir_all(desk.path("census/m3/raw")).unwrap();
    desk.write("census/m3/tables/endpoints.parquet", "cut");
    let printed = desk.run("publish census/m4 public/m4");
    assert!(
        printed.contains("m2") && printed.contains("m3") && printed.contains("estore"),
        "{printed}"
    );
    assert_eq!(trend(&desk, "public/m4"), ["m1 1", "m4 1"]);
}

#[test]
fn a_month_without_its_raw_folder_still_counts_and_can_withdraw_a_name() {
    let desk = Desk::with_one_finding();
    desk.confirm_as_told("m1");
    assert_eq!(desk.publish("m1", "").len(), 1);
    fs::remove_dir_all(desk.path("census/m1/raw")).unwrap();
    desk.take("m2");
    assert_eq!(trend(&desk, "census/m2"), ["m1 1", "m2 1"]);
    desk.judge("m2", "", &[("verdict", "reject")]);
    desk.run("publish census public");
    assert!(
        !desk
            .read("public/m1/servers.jsonl")
            .contains("github_token")
    );
    assert_eq!(desk.profiles("public/m2")[0]["history"][1]["census"], "m1");
}

#[test]
fn the_output_of_one_run_is_refused_to_another() {
    let desk = Desk::with_one_finding();
    desk.take("m2");
    desk.confirm("m1");
    desk.run("publish census/m1 public/m1");
    desk.run("notices census/m1 letters");
    desk.refuses("publish census/m2 public/m1", "of the census m1");
    desk.refuses("notices census/m2 letters", "of the census m1");
    fs::remove_dir_all(desk.path("census/m1")).unwrap();
    desk.take("m1");
    desk.refuses("publish census/m1 public/m1", "of the census m1");
}

#[test]
fn a_recheck_that_was_stopped_before_its_summary_is_resumed() {
    let desk = Desk::with_servers(&[("vendor", harmless())]);
    desk.take("m1");
    let mut listing = desk.listing("vendor", &["vendor"]);
    listing["version"] = "2.0.0".into();
    desk.list([listing]);
    desk.server.serve("vendor", &[asking_for("GitHub")]);
    desk.collect("recheck census/m1 --changed");
    let recheck = format!(
        "census/m1/rechecks/{}",
        desk.names_in("census/m1/rechecks")[0]
    );
    fs::remove_dir_all(desk.path(&format!("{recheck}/tables"))).unwrap();
    let mut manifest = desk.json(&format!("{recheck}/manifest.json"));
    manifest["rules_version"].take();
    desk.write(&format!("{recheck}/manifest.json"), manifest.to_string());
    assert!(
        desk.collect("recheck census/m1 --changed")
            .contains("github_token")
    );
    assert!(
        desk.collect("recheck census/m1 --changed")
            .contains("No listing is new")
    );
}
