//! No server is harmed: what is never contacted, never sent, and never sent too soon.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::demo::loopback::Answer;
use crate::demo::world::entry;
use crate::internal::rig::{Rig, endpoint, listing_each, outcomes};
use crate::judge::outcome::Outcome;
use crate::net::OptOut;

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "macOS cannot listen on 127.0.0.2")]
async fn an_address_outside_the_allowed_range_is_never_dialled() {
    let listener = TcpListener::bind("127.0.0.2:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let urls = [
        format!("http://{address}/"),
        "http://redirect.a.test/".into(),
        "https://inside.b.test/".into(),
        "https://keyed.c.test/".into(),
    ];
    let rig = Rig::new(listing_each(urls), move |asked| {
        match (asked.host.as_str(), asked.method.as_str()) {
            ("redirect.a.test", _) => {
                Some(Answer::status(307).with("location", format!("http://{address}/")))
            }
            ("keyed.c.test", "POST") => Some(Answer::status(401).with(
                "www-authenticate",
                format!("Bearer resource_metadata=\"https://{address}/\""),
            )),
            _ => None,
        }
    })
    .await;
    rig.server
        .hosts
        .write()
        .insert("inside.b.test".into(), vec![address]);
    assert_eq!(
        outcomes(&rig.run(rig.job()).await),
        "skipped_address skipped_address skipped_address auth_required"
    );
    assert_eq!(
        listener.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[tokio::test]
async fn an_issued_key_is_sent_from_no_listing_redirect_or_challenge() {
    const KEY: &str = "hf_m4Tq8ZrB2wLx6NcV9hJd3KpF";
    let entries = listing_each([
        format!("https://a.left.test/{KEY}/mcp").as_str(),
        "https://moved.test/",
        "https://oauth.test/",
    ]);
    let rig = Rig::new(entries, |asked| {
        let url = format!("https://b.left.test/?k={KEY}");
        let challenge = format!("Bearer resource_metadata=\"{url}\"");
        match asked.host.as_str() {
            "moved.test" => Some(Answer::status(308).with("location", &url)),
            "oauth.test" => Some(Answer::status(401).with("www-authenticate", &challenge)),
            _ => None,
        }
    })
    .await;
    let outcomes = outcomes(&rig.run(rig.job()).await);
    assert!(
        outcomes.starts_with("skipped_credential skipped_credential "),
        "{outcomes}"
    );
    assert!(!rig.heard_by("oauth.test").is_empty());
    assert_eq!(rig.heard_by("left.test").len(), 0);
}

#[tokio::test]
async fn opt_outs_templates_and_credentials_are_left_alone() {
    let mut entries = listing_each([
        "https://a.left.test/",
        "https://b.left.test/{id}",
        "https://c.left.test/?apiKey=1",
        "https://x.quiet.test/",
        "https://to.test/",
    ]);
    // It comes pages after another listing of the same URL.
    entries.extend((0..60).map(|index| entry(&format!("test.filler/{index}"), "-", "-")));
    entries.push(entry("test.shy/server", "https://a.left.test/", "-"));
    let rig = Rig::new(entries, |asked| {
        (asked.host == "to.test")
            .then(|| Answer::status(308).with("location", "https://x.quiet.test/"))
    })
    .await;
    let mut job = rig.job();
    job.net.opt_out = OptOut::parse("test.shy/server\nhttps://quiet.test/page").unwrap();
    assert_eq!(
        outcomes(&rig.run(job).await),
        "skipped_opt_out skipped_template skipped_credential skipped_opt_out skipped_opt_out"
    );
    assert_eq!(
        (
            rig.heard_by("left.test").len(),
            rig.heard_by("quiet.test").len()
        ),
        (0, 0)
    );

    let mut without_the_list = rig.job();
    without_the_list.probing.as_mut().unwrap().retry = Outcome::any_of(&[Outcome::SkippedOptOut]);
    rig.run(without_the_list).await;
    assert!(rig.heard_by("left.test").is_empty() && rig.heard_by("quiet.test").is_empty());
}

#[tokio::test]
async fn no_credential_or_origin_reaches_a_server() {
    let entries = vec![
        entry("io.github.a/b", "https://keyed.a.test/", "npm:p"),
        entry("test.c/d", "https://mcp.a.test/", "pypi:q"),
    ];
    let rig = Rig::new(entries, |_| None).await;
    rig.run(rig.job_with_evidence()).await;
    for (_, asked) in rig.heard_by(".test") {
        assert_eq!(
            asked.headers.contains_key("authorization"),
            asked.host == "github.test",
            "{asked:?}"
        );
        assert!(!asked.headers.contains_key("origin"));
        assert!(
            asked.headers["user-agent"]
                .to_str()
                .unwrap()
                .starts_with("mcp-census/")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn retry_after_delays_its_url_as_asked_and_its_site_by_a_second() {
    let has_refused = AtomicBool::new(false);
    let rig = Rig::new(
        listing_each(["https://a.site.test/", "https://b.site.test/"]),
        move |asked| {
            let refuses = asked.host == "a.site.test" && !has_refused.swap(true, Ordering::SeqCst);
            refuses.then(|| Answer::status(429).with("retry-after", "20"))
        },
    )
    .await;
    let mut job = rig.job();
    job.probing.as_mut().unwrap().concurrency = 1;
    assert_eq!(outcomes(&rig.run(job).await), "ok ok");
    let refusing = rig.heard_by("a.site.test");
    let neighbour = rig.heard_by("b.site.test");
    assert!(refusing[1].0 - refusing[0].0 >= Duration::from_secs(20));
    assert!((1..3).contains(&(neighbour[0].0 - refusing[0].0).as_secs()));
}

#[tokio::test(start_paused = true)]
async fn a_gateway_that_refuses_everything_holds_up_nobody_and_is_left_for_a_retry() {
    static IS_REFUSING: AtomicBool = AtomicBool::new(true);
    let urls = (0..40)
        .map(|index| format!("https://gateway.test/{index}"))
        .chain((0..5).map(|index| format!("https://other{index}.test/")));
    let refusals = parking_lot::Mutex::new(["3"].into_iter());
    let rig = Rig::new(listing_each(urls), move |asked| {
        let refusal =
            || Answer::status(429).with("retry-after", refusals.lock().next().unwrap_or("301"));
        (asked.host == "gateway.test" && IS_REFUSING.load(Ordering::SeqCst)).then(refusal)
    })
    .await;
    let mut job = rig.job();
    (job.probing.as_mut().unwrap().concurrency, job.net.rate) = (2, 10.0);
    let tables = rig.run(job).await;
    assert_eq!(
        outcomes(&tables),
        format!("{}ok ok ok ok ok", "rate_limited ".repeat(40))
    );
    assert!(rig.heard_by("gateway.test").len() <= 5);
    assert!(rig.heard_by("other0.test")[0].0 < rig.heard_by("gateway.test").last().unwrap().0);

    IS_REFUSING.store(false, Ordering::SeqCst);
    let mut job = rig.job();
    job.probing.as_mut().unwrap().retry = Outcome::any_of(&[Outcome::RateLimited]);
    assert_eq!(
        endpoint(&rig.run(job).await, "gateway.test/39").outcome,
        Some(Outcome::Ok)
    );
    assert_eq!(
        rig.methods_heard_by("other0.test")
            .matches("initialize ")
            .count(),
        1
    );
}

#[tokio::test]
async fn initialize_is_not_sent_again_once_a_session_has_begun() {
    let rig = Rig::new(
        listing_each(["https://a.test/", "https://b.test/"]),
        |asked| match (asked.host.as_str(), asked.method.as_str()) {
            ("a.test", "POST") => Some(Answer::status(503).with("mcp-session-id", "1")),
            ("b.test", _) => Some(Answer::status(503).with("retry-after", "0")),
            _ => None,
        },
    )
    .await;
    assert_eq!(outcomes(&rig.run(rig.job()).await), "http_error http_error");
    assert_eq!(rig.methods_heard_by("a.test"), "initialize DELETE");
    assert_eq!(
        rig.methods_heard_by("b.test"),
        "initialize initialize initialize"
    );
}
