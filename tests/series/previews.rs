//! Drafts say what they are, and trying one costs nothing.

use crate::desk::{Desk, NOBODY, in_days};

fn says_draft(desk: &Desk, file: &str) -> bool {
    desk.read(file).contains("This is a draft")
}

#[test]
fn a_preview_looks_ahead_and_is_no_edition() {
    let desk = Desk::with_one_finding();
    desk.judge(
        "m1",
        "",
        &[("verdict", "confirm"), ("notified_on", &in_days(-5))],
    );
    for (days, named) in [(20, 0), (30, 1)] {
        desk.run(&format!(
            "publish census trial --preview --as-of {}",
            in_days(days)
        ));
        assert_eq!(desk.named_in("trial/m1").len(), named);
    }
    desk.run("publish census trial");
    assert_eq!(desk.named_in("trial/m1"), NOBODY);
    assert_eq!(desk.editions("trial/m1"), 1);
    assert!(!says_draft(&desk, "trial/m1/report/en/report.md"));
}

#[test]
fn a_preview_is_not_remembered_and_touches_no_other_folder() {
    let desk = Desk::with_one_finding();
    desk.run("publish census public");
    desk.confirm_as_told("m1");
    let kept = || {
        [
            "census/series.json",
            "census/m1/manifest.json",
            "public/m1/SHA256SUMS",
        ]
        .map(|file| desk.read(file))
    };
    let before = kept();
    desk.run("publish census trial --preview --require-notice 90 --author Trial");
    desk.run("publish census/m1 single --preview --require-notice none");
    assert_eq!(kept(), before);

    desk.judge("m1", "", &[("verdict", "reject")]);
    let printed = desk.run("publish census public");
    assert!(!printed.contains("trial"), "{printed}");
    assert_eq!(desk.named_in("trial/m1").len(), 1);
}

#[test]
fn a_preview_is_refused_where_any_real_publication_stands() {
    let desk = Desk::with_one_finding();
    desk.publish("m1", "");
    desk.take("m2");
    let before = desk.read("public/m1/SHA256SUMS");
    for folders in [
        "census public",
        "census/m1 public/m1",
        "census/m2 public/m1",
    ] {
        desk.refuses(&format!("publish {folders} --preview"), "real publication");
    }
    assert_eq!(desk.names_in("public"), ["m1"]);
    assert_eq!(desk.read("public/m1/SHA256SUMS"), before);
}

#[test]
fn every_page_of_a_preview_and_of_its_site_says_draft() {
    let desk = Desk::with_one_finding();
    desk.run("publish census/m1 trial --preview");
    for page in ["report.md", "index.html", "appendix.md", "appendix.html"] {
        assert!(
            says_draft(&desk, &format!("trial/report/en/{page}")),
            "{page}"
        );
    }
    desk.run("site trial --out site --base-url https://site.test/");
    let mut pages = desk.files_with("site", "<html lang=\"en\"");
    assert!(
        pages.iter().any(|page| page.contains("test.a/vendor")),
        "{pages:?}"
    );
    pages.retain(|page| !says_draft(&desk, page));
    assert!(pages.is_empty(), "{pages:?}");
}

#[test]
fn a_months_own_report_begins_by_saying_that_it_is_private() {
    let desk = Desk::with_one_finding();
    for page in ["report.md", "appendix.md"] {
        let text = desk.read(&format!("census/m1/report/en/{page}"));
        let mut top = text.lines().filter(|line| !line.is_empty()).take(3);
        assert!(top.any(|line| line.contains("private draft")), "{text}");
    }
    desk.publish("m1", "");
    assert!(
        desk.files_with("public/m1/report", "private draft")
            .is_empty()
    );
}
