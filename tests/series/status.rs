//! `status`: each case with what is due next.

use serde_json::json;

use crate::desk::{Desk, harmless, in_days};

#[test]
fn a_case_goes_from_review_to_nothing_due_and_keeps_one_line() {
    let desk = Desk::with_one_finding();
    desk.take("m2");
    let next = |day: &str| {
        let [case] = &desk.cases(&format!("--as-of {day}"))[..] else {
            panic!("there is one case")
        };
        format!(
            "{} {}",
            case["state"].as_str().unwrap(),
            case["next"].as_str().unwrap()
        )
    };
    assert_eq!(next("2021-01-01"), "unreviewed review");
    desk.confirm("m2");
    assert_eq!(next("2021-01-01"), "held notify");
    desk.run("notices census/m2 letters --as-of 2021-01-01");
    desk.run("notices census/m2 letters --as-of 2021-01-01 --mark-sent");
    desk.run("publish census public --as-of 2021-01-01");
    assert_eq!(next("2021-01-30"), "held wait");
    assert_eq!(next("2021-01-31"), "named publish");
    assert!(desk.run("status --as-of 2021-01-31").contains("public/m1"));
    desk.run("publish census public --as-of 2021-01-31");
    assert_eq!(next("2021-01-31"), "named none");

    desk.server.serve("vendor", &[harmless()]);
    assert!(desk.take("m3").contains("public/m2"));
    let today = in_days(0);
    assert_eq!(next(&today), "fixed publish");
    let case = &desk.cases("")[0];
    assert_eq!(
        [
            "server",
            "finding",
            "first_seen",
            "last_seen",
            "notified_on",
            "hold_until"
        ]
        .map(|key| case[key].clone()),
        [
            "test.a/vendor",
            "third_party",
            "m1",
            "m2",
            "2021-01-01",
            "2021-01-30"
        ]
        .map(|text| json!(text))
    );
    desk.judge("m1", "", &[("verdict", "reject")]);
    assert_eq!(next(&today), "rejected publish");
    desk.run("publish census public");
    assert_eq!(next(&today), "rejected none");
}

#[test]
fn an_issuer_that_a_reviewer_names_is_a_case_at_once() {
    let desk = Desk::with_one_finding();
    desk.judge("m1", "", &[("verdict", "confirm"), ("service", "gitlab")]);
    let cases = desk.cases("");
    assert_eq!(
        (cases.len(), &cases[0]["service"], &cases[0]["state"]),
        (1, &json!("gitlab"), &json!("held"))
    );
    desk.refuses("status nowhere", "holds no census");
}
