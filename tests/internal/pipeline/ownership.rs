//! The check of ownership, against invented RDAP servers, GitHub and package registries.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::reporting::texts;
use crate::collect::Job;
use crate::collect::evidence::{ListSource, Settings};
use crate::demo::loopback::{Answer, Asked};
use crate::demo::world::{entry, published as version};
use crate::demo::{Month, owners, services};
use crate::internal::rig::{Rig, published, run_into};
use crate::model::ownership::Asset;
use crate::model::sent::Stage;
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
        let created = |days| json!({"versions": {"2.0.0": {}}, "time": {"created": services::days_ago(days)}});
        if asked.body["variables"]["l0"].is_string() {
            let mut data = json!({"a0": {"createdAt": services::days_ago(900)}, "a1": null, "a2": null});
            data["a3"] = json!({"createdAt": services::days_ago(3)});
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
    assert_eq!((all.servers, all.no_record, all.owned), (5, 1, 4));
}

#[tokio::test(start_paused = true)]
async fn an_rdap_server_that_stays_down_leaves_the_census_to_be_resumed() {
    let hosts = ["a.one.test", "a.two.test", "a.three.test", "a.four.test"];
    let rig = rig_with(on_hosts(&hosts), |asked| {
        asked
            .path
            .starts_with("/domain/")
            .then(|| Answer::status(503))
    })
    .await;
    let (tables, collected) = rig.try_run(job(&rig, None)).await;
    assert!(collected.unwrap_err().to_string().contains("rdap.test"));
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
