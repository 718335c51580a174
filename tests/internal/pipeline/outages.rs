//! The registry and the outside services, when they are slow, down or refusing.

use std::sync::OnceLock;
use std::time::Duration;

use futures::StreamExt;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::demo::loopback::{Answer, Asked};
use crate::demo::services;
use crate::demo::world::{entry, registry_page};
use crate::internal::rig::Rig;
use crate::judge::checks::{CheckId, CheckResult};
use crate::process::stop::Incomplete;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::listed::Server;
use crate::tables::trust::Check;

fn packaged(count: usize) -> Vec<Value> {
    (0..count)
        .map(|index| {
            entry(
                &format!("io.github.a/r{index:03}"),
                "-",
                &format!("npm:p{index:03}"),
            )
        })
        .collect()
}

fn errors(tables: &Folder) -> Vec<Check> {
    tables
        .select(|check: &Check| check.result == CheckResult::Error)
        .unwrap()
}

/// `host` gives `refusal` for so many seconds after it is first asked.
pub fn down_for(
    host: &'static str,
    seconds: u64,
    refusal: fn() -> Answer,
) -> impl Fn(&Asked) -> Option<Answer> {
    let first_asked = OnceLock::new();
    move |asked| {
        let is_down = asked.host == host
            && first_asked.get_or_init(Instant::now).elapsed().as_secs() < seconds;
        is_down.then(refusal)
    }
}

fn batch_size(asked: &Asked) -> usize {
    asked.body["variables"]
        .as_object()
        .map_or(0, |variables| variables.len() / 2)
}

fn late(answer: Answer, seconds: u64) -> Answer {
    let wait = move |chunk| async move {
        sleep(Duration::from_secs(seconds)).await;
        chunk
    };
    Answer {
        body: answer.body.then(wait).boxed(),
        ..answer
    }
}

#[tokio::test(start_paused = true)]
async fn five_bad_minutes_of_any_service_cost_nothing() {
    for host in services::HOSTS {
        let rig = Rig::new(packaged(40), down_for(host, 300, || Answer::status(503))).await;
        let tables = rig.run(rig.job_with_evidence()).await;
        assert_eq!(errors(&tables).len(), 0, "{host}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_service_that_stays_down_leaves_the_census_incomplete_and_it_resumes() {
    for host in ["depsdev.test", "github.test", "osv.test", "popular.test"] {
        let rig = Rig::new(packaged(40), down_for(host, 800, || Answer::status(503))).await;
        let began = Instant::now();
        let (tables, collected) = rig.try_run(rig.job_with_evidence()).await;
        assert!(
            collected.is_err_and(|error| error.is::<Incomplete>()),
            "{host}"
        );
        assert!(
            (600..720).contains(&began.elapsed().as_secs()),
            "{host}: {:?}",
            began.elapsed()
        );
        assert!(
            !errors(&tables).is_empty() && !Census::open(&rig.path()).unwrap().manifest.complete
        );

        assert_eq!(errors(&rig.run(rig.job_with_evidence()).await).len(), 0);
        assert!(Census::open(&rig.path()).unwrap().manifest.complete);
    }
}

#[tokio::test(start_paused = true)]
async fn a_few_questions_that_always_fail_are_no_outage() {
    let fail = |asked: &Asked| {
        (asked.host == "depsdev.test" && asked.path.contains("/p00")).then(|| Answer::status(500))
    };
    let rig = Rig::new(packaged(60), fail).await;
    for _ in 0..2 {
        let began = Instant::now();
        assert_eq!(errors(&rig.run(rig.job_with_evidence()).await).len(), 10);
        assert!(began.elapsed() < Duration::from_secs(120));
    }
}

#[tokio::test(start_paused = true)]
async fn a_cache_that_answers_the_same_question_hides_no_outage() {
    let fail = |asked: &Asked| {
        (asked.host == "npm.test" && !asked.path.contains("/p000")).then(|| Answer::status(502))
    };
    let rig = Rig::new(packaged(40), fail).await;
    assert!(
        rig.try_run(rig.job_with_evidence())
            .await
            .1
            .is_err_and(|error| error.is::<Incomplete>())
    );
}

#[tokio::test(start_paused = true)]
async fn a_retry_after_of_zero_is_not_taken_at_its_word() {
    let rig = Rig::new(
        packaged(1),
        down_for("npm.test", 30, || {
            Answer::status(429).with("retry-after", "0")
        }),
    )
    .await;
    assert_eq!(errors(&rig.run(rig.job_with_evidence()).await).len(), 0);
    let heard = rig.heard_by("npm.test");
    assert!(
        heard
            .windows(2)
            .all(|pair| pair[1].0 - pair[0].0 >= Duration::from_secs(1))
    );
}

#[tokio::test(start_paused = true)]
async fn github_and_osv_wait_for_what_pypi_names_even_when_depsdev_is_given_up() {
    let mut listed = entry("test.a/b", "-", "pypi:slow");
    listed["server"]["packages"][0]["version"] = "latest".into();
    let entries = [packaged(1), vec![listed]].concat();
    let rig = Rig::new(entries.clone(), move |asked| match asked.host.as_str() {
        "depsdev.test" => Some(Answer::status(429).with("retry-after", "86400")),
        "pypi.test" => {
            let info =
                json!({"version": "2.0", "project_urls": {"Source": "https://github.com/b/late"}});
            Some(late(Answer::json(&json!({"info": info})), 20))
        }
        _ => None,
    })
    .await;
    let (tables, _) = rig.try_run(rig.job_with_evidence()).await;
    assert!(
        errors(&tables)
            .iter()
            .all(|check| check.check_id != CheckId::SourceRepository)
    );
    assert!(
        rig.heard_by("osv.test")
            .iter()
            .any(|(_, asked)| asked.body.to_string().contains("slow"))
    );
}

#[tokio::test(start_paused = true)]
async fn the_registry_may_be_slow_or_down_for_minutes_and_is_asked_for_deleted_listings() {
    let down = down_for("registry.test", 300, || Answer::status(503));
    let rig = Rig::new(Vec::new(), move |asked| {
        down(asked).or(Some(late(registry_page(&packaged(30), asked), 25)))
    })
    .await;
    let mut job = rig.job();
    job.net.timeout = Duration::from_secs(15);
    assert_eq!(rig.run(job).await.all::<Server>().unwrap().len(), 30);
    assert!(
        rig.heard_by("registry.test")
            .iter()
            .all(|(_, asked)| asked.query.contains("include_deleted=true"))
    );
}

#[tokio::test(start_paused = true)]
async fn github_keeps_the_batch_size_that_worked() {
    let rig = Rig::new(packaged(200), |asked| {
        (batch_size(asked) > 20).then(|| Answer::status(504))
    })
    .await;
    assert_eq!(errors(&rig.run(rig.job_with_evidence()).await).len(), 0);
    let timeouts = rig
        .heard_by("github.test")
        .iter()
        .filter(|(_, asked)| batch_size(asked) > 20)
        .count();
    assert_eq!(timeouts, 2);
}

#[tokio::test(start_paused = true)]
async fn one_repository_that_always_times_out_does_not_shrink_every_batch() {
    let has_it = |asked: &Asked| {
        asked.host == "github.test" && asked.body["variables"].to_string().contains("r007")
    };
    let rig = Rig::new(packaged(200), move |asked| {
        has_it(asked).then(|| Answer::status(502))
    })
    .await;
    let failed = errors(&rig.run(rig.job_with_evidence()).await);
    assert!(
        failed
            .iter()
            .all(|check| check.server.as_deref() == Some("io.github.a/r007"))
    );
    assert!(rig.heard_by("github.test").len() < 35);
}

#[tokio::test(start_paused = true)]
async fn names_beyond_githubs_resource_limits_are_asked_in_smaller_batches() {
    let rig = Rig::new(packaged(60), |asked| {
        let error = |index| json!({"type": "RESOURCE_LIMITS_EXCEEDED", "path": [format!("r{index}"), "readme"]});
        let errors: Vec<_> = (0..batch_size(asked)).map(error).collect();
        (errors.len() > 15).then(|| Answer::json(&json!({"data": {}, "errors": errors})))
    })
    .await;
    assert_eq!(errors(&rig.run(rig.job_with_evidence()).await).len(), 0);
    assert!(
        rig.heard_by("github.test")
            .iter()
            .all(|(_, asked)| asked.path == "/graphql")
    );
}

#[tokio::test(start_paused = true)]
async fn an_organisation_that_refuses_the_token_is_asked_without_it() {
    let rig = Rig::new(packaged(30), |asked| {
        let refusal = json!({"message": "`a` forbids access via a personal access token"});
        let spent = Answer::status(403)
            .with("x-ratelimit-remaining", "0")
            .with("x-ratelimit-reset", "9999999999");
        Some(match asked.path.as_str() {
            _ if asked.host != "github.test" => return None,
            "/graphql" => Answer::json(&json!({"data": {}, "errors": [{"type": "FORBIDDEN"}]})),
            _ if asked.headers.contains_key("authorization") => Answer {
                status: 403,
                ..Answer::json(&refusal)
            },
            path if path.ends_with("/commits") => spent,
            _ => Answer::json(
                &json!({"full_name": "a/any", "disabled": asked.path != "/repos/a/r029"}),
            ),
        })
    })
    .await;
    let began = Instant::now();
    let failed = errors(&rig.run(rig.job_with_evidence()).await);
    // The anonymous quota ran out for the last, which holds up nothing.
    assert!(
        !failed.is_empty()
            && failed
                .iter()
                .all(|check| check.server.as_deref() == Some("io.github.a/r029"))
    );
    assert!(began.elapsed() < Duration::from_secs(60));
}
