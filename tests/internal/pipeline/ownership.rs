//! The check of ownership, against invented RDAP servers, GitHub and package registries.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::reporting::texts;
use crate::collect::Job;
use crate::collect::dry_run::{self, DryRun};
use crate::collect::evidence::{ListSource, Settings};
use crate::demo::loopback::{Answer, Asked};
use crate::demo::world::{entry, published as version};
use crate::demo::{Month, dates, owners, services};
use crate::internal::rig::{Rig, published, run_into};
use crate::model::ownership::Asset;
use crate::model::sent::Stage;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::ownership::{Ownership, OwnershipCount};
use crate::tables::probed::Request;

fn listing(name: &str, url: &str, package: &str) -> Value {
    version(entry(name, url, package), "1.0.0", 100, true)
}

fn on_hosts(hosts: &[&str]) -> Vec<Value> {
    let on_host = |(index, host)| {
        listing(
            &format!("io.github.a/s{index}"),
            &format!("https://{host}/"),
            "-",
        )
    };
    hosts.iter().enumerate().map(on_host).collect()
}

async fn rig_with(
    entries: Vec<Value>,
    own: impl Fn(&Asked) -> Option<Answer> + Send + Sync + 'static,
) -> Rig {
    Rig::new(entries, move |asked| {
        own(asked).or_else(|| owners::answer(asked, Month::This))
    })
    .await
}

fn job(rig: &Rig, rate: Option<f64>) -> Job {
    let settings = Settings {
        rdap_bootstrap: Some(ListSource::At(owners::BOOTSTRAP.parse().unwrap())),
        rate,
        ..services::settings().unwrap()
    };
    Job {
        evidence: Some(settings),
        ..rig.job()
    }
}

fn statuses(tables: &Folder, asset: Asset) -> Vec<String> {
    let rows = tables.select(|row: &Ownership| row.asset == asset).unwrap();
    rows.iter()
        .map(|row| format!("{} {}", row.name, row.status))
        .collect()
}

fn domains_asked(rig: &Rig) -> Vec<String> {
    let paths = rig
        .heard_by(owners::HOST)
        .into_iter()
        .map(|(_, asked)| asked.path);
    paths
        .filter_map(|path| Some(path.strip_prefix("/domain/")?.to_owned()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn a_domain_has_no_record_only_if_dns_and_its_own_registry_agree() {
    let hosts = [
        "nowhere.lapsed.test",
        "mcp.in-dns.test",
        "mcp.young.test",
        "mcp.limited.test",
        "mcp.moved.test",
        "nowhere.sent-away.test",
        "nowhere.failing.test",
        "nowhere.no-server.example",
        "nowhere.ann.workers.dev",
        "nowhere.garbled.test",
    ];
    let refusals = AtomicUsize::new(0);
    let rig = rig_with(on_hosts(&hosts), move |asked| {
        let to = |url: &str| Answer::status(302).with("location", url);
        Some(match asked.path.as_str() {
            "/domain/lapsed.test" | "/domain/in-dns.test" => Answer::status(404),
            "/domain/young.test" => Answer::json(&owners::domain("young.test", 99, -200)),
            "/domain/limited.test" if refusals.fetch_add(1, Ordering::SeqCst) == 0 => {
                Answer::status(429).with("retry-after", "7")
            }
            "/domain/moved.test" => to("https://osv.test/registrar/moved.test"),
            "/registrar/moved.test" => Answer::json(&owners::domain("moved.test", 100, -200)),
            "/domain/sent-away.test" => to("https://osv.test/registrar/sent-away.test"),
            "/domain/failing.test" => Answer::status(500),
            "/domain/garbled.test" => Answer::text(200, "text/html", "<p>Domain not found"),
            _ => return None,
        })
    })
    .await;
    let tables = rig.run(job(&rig, None)).await;
    assert_eq!(
        statuses(&tables, Asset::EndpointDomain),
        [
            "lapsed.test no_record",
            "in-dns.test unknown",
            "young.test changed_hands",
            "limited.test owned",
            "moved.test owned",
            "sent-away.test unknown",
            "failing.test unknown",
            "no-server.example unknown",
            "ann.workers.dev unknown",
            "garbled.test unknown",
        ]
    );
    assert!(
        !domains_asked(&rig)
            .iter()
            .any(|name| name.ends_with(".dev") || name.ends_with(".example"))
    );

    let heard = rig.heard_by(owners::HOST);
    let refused = heard
        .iter()
        .position(|(_, asked)| asked.path == "/domain/limited.test")
        .unwrap();
    assert!(heard[refused + 1].0 - heard[refused].0 >= Duration::from_secs(7));
    assert!(
        heard[1..]
            .windows(2)
            .all(|pair| pair[1].0 - pair[0].0 >= Duration::from_millis(900))
    );
    assert!(heard.iter().all(|(_, asked)| asked.method == "GET"));
}

#[tokio::test]
async fn an_unpublished_package_has_no_record_though_npm_answers_200() {
    let entries = ["kept", "unpublished", "never", "old-version", "retaken"]
        .map(|name| listing(&format!("io.github.{name}/s"), "-", &format!("npm:{name}")));
    let rig = rig_with(entries.into(), |asked| {
        let created = |days| json!({"versions": {"2.0.0": {}}, "time": {"created": dates::days_ago(days)}});
        if asked.body["variables"]["l0"].is_string() {
            let mut data = json!({"a0": {"createdAt": dates::days_ago(900)}, "a1": null, "a2": null});
            data["a3"] = json!({"createdAt": dates::days_ago(3)});
            data["a4"] = Value::Null;
            let errors = json!([{"type": "FORBIDDEN", "path": ["a2"]}, {"type": "NOT_FOUND", "path": ["a4"]}]);
            return Some(Answer::json(&json!({"data": data, "errors": errors})));
        }
        Some(match (asked.host.as_str(), asked.path.as_str()) {
            ("npm.test", "/unpublished") => Answer::json(&json!({"name": "unpublished", "time": {"unpublished": {"versions": ["1.0.0"]}}})),
            ("npm.test", "/old-version") => Answer::json(&created(400)),
            ("npm.test", "/retaken") => Answer::json(&created(5)),
            ("npm.test", path) if path != "/kept/1.0.0" => Answer::status(404),
            _ => return None,
        })
    })
    .await;
    let tables = rig.run(job(&rig, Some(200.0))).await;
    assert_eq!(
        statuses(&tables, Asset::Package),
        [
            "kept owned",
            "never no_record",
            "old-version owned",
            "retaken changed_hands",
            "unpublished no_record"
        ]
    );
    assert_eq!(
        statuses(&tables, Asset::GithubAccount),
        [
            "kept owned",
            "never no_record",
            "old-version unknown",
            "retaken changed_hands",
            "unpublished no_record"
        ]
    );
}

#[tokio::test]
async fn a_second_month_asks_only_about_what_is_new_or_has_expired_and_a_publication_has_counts_alone()
 {
    let answer = |asked: &Asked| match asked.path.as_str() {
        "/domain/expired.test" => Some(Answer::json(&owners::domain("expired.test", 900, 1))),
        "/domain/lapsed.test" => Some(Answer::status(404)),
        _ => None,
    };
    let hosts = [
        "a.lasting.test",
        "b.lasting.test",
        "mcp.expired.test",
        "nowhere.lapsed.test",
        "mcp.new.test",
    ];
    let (old, new) = (
        rig_with(on_hosts(&hosts[..4]), answer).await,
        rig_with(on_hosts(&hosts), answer).await,
    );
    run_into(&new.home.path().join("old"), job(&old, Some(200.0)))
        .await
        .1
        .unwrap();
    assert_eq!(
        domains_asked(&old),
        ["expired.test", "lapsed.test", "lasting.test"]
    );
    new.run(job(&new, Some(200.0))).await;
    let tables = new.run(job(&new, Some(200.0))).await;
    assert_eq!(
        domains_asked(&new),
        ["expired.test", "lapsed.test", "new.test"]
    );
    assert_eq!(
        statuses(&tables, Asset::EndpointDomain)[0],
        "lasting.test owned"
    );

    let public = published(&new.path(), &new.home.path().join("public"));
    let public_tables = Folder(public.join("tables"));
    let is_of_ownership = |request: &Request| request.stage == Stage::Ownership;
    assert!(!tables.select(is_of_ownership).unwrap().is_empty());
    assert!(public_tables.select(is_of_ownership).unwrap().is_empty());
    assert!(public_tables.all::<Ownership>().unwrap().is_empty());
    assert!(!texts(&public)["servers.jsonl"].contains("no_record"));
    let all = &public_tables.all::<OwnershipCount>().unwrap()[0];
    assert_eq!(
        (all.servers, all.no_record, all.expired, all.owned),
        (5, 1, 1, 3)
    );
}

#[tokio::test(start_paused = true)]
async fn an_rdap_server_that_stays_down_costs_only_its_domains_until_the_next_run() {
    let hosts = ["a.one.test", "a.two.test", "a.three.test", "a.four.test"];
    let rig = rig_with(on_hosts(&hosts), |asked| {
        asked
            .path
            .starts_with("/domain/")
            .then(|| Answer::status(503))
    })
    .await;
    let (tables, collected) = rig.try_run(job(&rig, None)).await;
    collected.unwrap();
    assert!(Census::open(&rig.path()).unwrap().manifest.complete);
    assert!(
        statuses(&tables, Asset::EndpointDomain)
            .iter()
            .all(|it| it.ends_with("unknown"))
    );

    let recovered = rig_with(on_hosts(&hosts), |_| None).await;
    let (tables, collected) = run_into(&rig.path(), job(&recovered, None)).await;
    collected.unwrap();
    assert!(
        statuses(&tables, Asset::EndpointDomain)
            .iter()
            .all(|it| it.ends_with("owned"))
    );
}

#[tokio::test]
async fn a_domain_that_has_run_out_or_is_suspended_has_expired() {
    let hosts = [
        "a.late.test",
        "a.held.test",
        "a.dropping.test",
        "a.locked.test",
    ];
    let rig = rig_with(on_hosts(&hosts), |asked| {
        let name = asked.path.strip_prefix("/domain/")?;
        let (status, expired_days_ago) = match name {
            "late.test" => ("active", 3),
            "held.test" => ("client hold", -200),
            "dropping.test" => ("pendingDelete", -200),
            _ => ("client delete prohibited", -200),
        };
        let mut record = owners::domain(name, 900, expired_days_ago);
        record["status"] = json!([status]);
        Some(Answer::json(&record))
    })
    .await;
    assert_eq!(
        statuses(
            &rig.run(job(&rig, Some(200.0))).await,
            Asset::EndpointDomain
        ),
        [
            "late.test expired",
            "held.test expired",
            "dropping.test expired",
            "locked.test owned"
        ]
    );
}

#[tokio::test]
async fn a_version_by_the_new_holder_does_not_hide_a_takeover() {
    let versions = |name: &str, old: [&str; 2], new: [&str; 2]| {
        let name = format!("io.github.a/{name}");
        [
            version(entry(&name, old[0], old[1]), "1.0.0", 100, false),
            version(entry(&name, new[0], new[1]), "2.0.0", 10, true),
        ]
    };
    let entries = [
        versions(
            "a",
            ["https://a.taken.test/", "npm:taken"],
            ["https://a.taken.test/", "npm:taken:2.0.0"],
        ),
        versions(
            "b",
            ["https://a.left.test/", "-"],
            ["https://a.moved-to.test/", "npm:added"],
        ),
        versions("c", ["-", "pypi:again"], ["-", "pypi:again"]),
        versions("d", ["-", "pypi:kept"], ["-", "pypi:kept"]),
        versions("e", ["-", "npm:raised"], ["-", "npm:raised:2.0.0"]),
        versions("f", ["-", "npm:denied"], ["-", "npm:denied:2.0.0"]),
    ];
    let rig = rig_with(entries.concat(), |asked| {
        let lately = dates::days_ago(20);
        Some(Answer::json(&match asked.path.as_str() {
            "/denied" => return Some(Answer::status(404)),
            "/taken" => json!({"versions": {"2.0.0": {}}, "time": {"created": lately}}),
            "/pypi/again/1.0.0/json" => {
                json!({"info": {"version": "1.0.0"}, "urls": [{"upload_time_iso_8601": lately}]})
            }
            path => owners::domain(path.strip_prefix("/domain/")?, 20, -200),
        }))
    })
    .await;
    let tables = rig.run(job(&rig, Some(200.0))).await;
    assert_eq!(
        statuses(&tables, Asset::EndpointDomain),
        ["taken.test changed_hands", "moved-to.test owned"]
    );
    assert_eq!(
        statuses(&tables, Asset::Package),
        [
            "taken changed_hands",
            "added owned",
            "again changed_hands",
            "kept owned",
            "raised owned",
            "denied unknown"
        ]
    );
}

/// A GitHub whose accounts are old organisations, and that refuses a query for their fields.
fn organisations(asked: &Asked, id_of: impl Fn(&str) -> Option<u64>) -> Option<Answer> {
    if let Some(login) = asked.path.strip_prefix("/users/") {
        return Some(Answer::json(
            &json!({"id": id_of(login), "created_at": dates::days_ago(900)}),
        ));
    }
    asked.body["variables"]["l0"].as_str()?;
    if asked.body["query"].as_str()?.contains("Organization") {
        return Some(Answer::json(
            &json!({"errors": [{"type": "INSUFFICIENT_SCOPES"}]}),
        ));
    }
    let logins = asked.body["variables"].as_object()?.iter();
    let data = logins.map(|(key, login)| {
        let found = id_of(login.as_str().unwrap()).map(|_| json!({"login": login}));
        (key.replace('l', "a"), json!(found))
    });
    Some(Answer::json(&json!({"data": Value::from_iter(data)})))
}

#[tokio::test]
async fn an_old_account_that_takes_a_login_has_changed_hands_in_every_later_month() {
    let entries = ["freed", "steady", "swapped"]
        .map(|login| listing(&format!("io.github.{login}/s"), "-", "-"));
    let before = rig_with(entries.to_vec(), |asked| {
        organisations(asked, |login| (login != "freed").then_some(1))
    })
    .await;
    let after = rig_with(entries.to_vec(), |asked| {
        organisations(asked, |login| Some(if login == "steady" { 1 } else { 2 }))
    })
    .await;
    let taken = [
        "freed changed_hands",
        "steady owned",
        "swapped changed_hands",
    ];
    for (month, rig, expected) in [
        (
            "m1",
            &before,
            ["freed no_record", "steady owned", "swapped owned"],
        ),
        ("m2", &after, taken),
        ("m3", &after, taken),
    ] {
        let (tables, collected) =
            run_into(&before.home.path().join(month), job(rig, Some(200.0))).await;
        collected.unwrap();
        assert_eq!(statuses(&tables, Asset::GithubAccount), expected, "{month}");
    }
}

#[tokio::test]
async fn a_repository_with_another_id_than_the_listed_one_has_changed_hands() {
    let entries = [("other", "8"), ("same", "7")].map(|(login, id)| {
        let mut entry = listing(&format!("io.github.{login}/s"), "-", "-");
        entry["server"]["repository"]["id"] = id.into();
        entry
    });
    let rig = rig_with(entries.into(), |asked| {
        asked.body["variables"]["o0"].as_str()?;
        let repository = json!({"databaseId": 7, "nameWithOwner": "a/s"});
        Some(Answer::json(
            &json!({"data": {"r0": repository, "r1": repository}}),
        ))
    })
    .await;
    assert_eq!(
        statuses(&rig.run(job(&rig, Some(200.0))).await, Asset::GithubAccount),
        ["other changed_hands", "same owned"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_refused_question_about_accounts_is_quoted_and_costs_only_ownership() {
    let rig = rig_with(vec![listing("io.github.a/s", "-", "-")], |asked| {
        asked.body["variables"]["l0"].as_str()?;
        Some(Answer::json(
            &json!({"errors": [{"message": "Not with this token"}]}),
        ))
    })
    .await;
    let checked = dry_run::plan(job(&rig, None), DryRun::CheckServices)
        .await
        .unwrap();
    let without = dry_run::plan(rig.job_with_evidence(), DryRun::CheckServices)
        .await
        .unwrap();
    assert_eq!(checked.failures, without.failures);
    assert!(checked.lines.concat().contains("Not with this token"));

    let rows = rig.run(job(&rig, None)).await.all::<Ownership>().unwrap();
    assert!(rows[0].evidence.contains("Not with this token"));
    assert!(Census::open(&rig.path()).unwrap().manifest.complete);
}

#[tokio::test]
async fn a_takeover_is_remembered_when_the_registry_no_longer_shows_the_first_version() {
    let answer = |asked: &Asked| {
        let name = asked.path.strip_prefix("/domain/")?;
        Some(Answer::json(&owners::domain(name, 20, -200)))
    };
    let home = tempfile::tempdir().unwrap();
    for (month, days_ago) in [("m1", 100), ("m2", 5), ("m3", 5)] {
        let only = version(entry("test.taken/s", "-", "-"), month, days_ago, true);
        let rig = rig_with(vec![only], answer).await;
        let (tables, collected) = run_into(&home.path().join(month), job(&rig, Some(200.0))).await;
        collected.unwrap();
        assert_eq!(
            statuses(&tables, Asset::NamespaceDomain),
            ["taken.test changed_hands"],
            "{month}"
        );
    }
}
