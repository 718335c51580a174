//! Recorded replies of the real services, and real package names. They lie outside the repository; `.ci/run` runs these.

use serde_json::Value;

use super::support::shared;
use crate::collect::evidence::requests;
use crate::model::evidence::Service;
use crate::model::release::{Ecosystem, Release};
use crate::model::reply::{Body, Reply};
use crate::parse::evidence::answers::Document;
use crate::parse::evidence::facts::{Facts, NextStep};
use crate::parse::evidence::popular::Popular;
use crate::parse::evidence::services::{depsdev, github, osv, registries, scorecard};
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::catalog::Catalog;
use crate::parse::registry::dump::Dump;
use crate::text::json::each;

fn sample(name: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(shared(&format!("evidence-samples/{name}.json"))).unwrap(),
    )
    .unwrap()
}

fn reply_of(status: u16, body: &Value) -> Reply {
    Reply {
        status: Some(status),
        body: Body::Text(body.to_string()),
        ..Reply::default()
    }
}

fn reply(name: &str) -> Reply {
    match sample(name) {
        recorded if name.ends_with(".http") => reply_of(
            recorded["response"]["status"].as_u64().unwrap() as u16,
            &recorded["response"]["body"],
        ),
        body => reply_of(200, &body),
    }
}

fn summary(document: &Document) -> String {
    let links = document
        .repository
        .iter()
        .chain(&document.attested_from)
        .map(ToString::to_string);
    let parts = [document.version.clone()]
        .into_iter()
        .chain(links)
        .chain(document.license.clone());
    parts
        .chain(document.maintainers.iter().cloned())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[ignore = "reads the reference material"]
fn github_graphql() {
    let folded = |name: &str| {
        // They were recorded with no alias, and we call the first repository `r0`.
        let mut reply = reply(&format!("github/graphql-{name}.http"));
        let mut facts = Facts::default();
        reply.body = Body::Text(reply.body.text().replace("\"repository\"", "\"r0\""));
        assert_eq!(
            github::fold_batch(&mut facts, &["asked".into()], &reply, &|_| Vec::new()),
            NextStep::Done
        );
        (
            facts.repository("asked").unwrap().map(|it| it.name.clone()),
            facts.readable("asked").map(|it| it.is_some()).ok(),
        )
    };
    // These two were asked without the commit's date, which is then left to REST.
    assert_eq!(
        folded("repo"),
        (Some("carrierwaveuploader/carrierwave".into()), None)
    );
    assert_eq!(folded("renamed"), folded("repo"));
    assert_eq!(
        folded("empty-repo"),
        (Some("therabidbanana/eventbright".into()), Some(false))
    );
    assert_eq!(
        [folded("repo-not-found"), folded("owner-not-found")],
        [(None, Some(false)), (None, Some(false))]
    );
}

#[test]
#[ignore = "reads the reference material"]
fn github_rest() {
    let rest = |name: &str| reply(&format!("github/rest-{name}.http"));
    let repository = |name| {
        github::repository("", &rest(name))
            .unwrap()
            .map(|it| (it.id.unwrap(), it.closed, it.license))
            .unwrap()
    };
    assert_eq!(repository("repo"), (8514, None, Some("MIT".into())));
    assert_eq!(repository("repo-no-licence").2, None);
    assert_eq!(repository("repo-noassertion").2.unwrap(), "NOASSERTION");
    for status in [403, 451] {
        let blocked = reply_of(status, &sample("github/rest-blocked-dmca"));
        assert!(!github::is_rate_limit(&blocked));
        assert_eq!(
            github::repository("", &blocked).unwrap().unwrap().closed,
            Some("blocked")
        );
    }
    assert_eq!(
        github::last_commit(&rest("commits")),
        Ok("2026-02-19T09:39:55Z".parse().ok())
    );
    assert_eq!(
        github::last_commit(&reply_of(409, &sample("github/rest-empty-repo"))),
        Ok(None)
    );
    assert_eq!(
        github::last_release(&rest("release-latest")),
        Ok("2016-12-20T16:14:46Z".parse().ok())
    );
    assert_eq!(github::last_release(&rest("release-latest-404")), Ok(None));
    assert_eq!(
        github::readme(&rest("readme"))
            .unwrap()
            .unwrap()
            .lines()
            .count(),
        1
    );
    assert_eq!(github::readme(&rest("readme-404")), Ok(None));
    assert!(
        github::readme(&rest("readme-301")).is_err()
            && github::readme(&rest("readme-304")).is_err()
    );
}

#[test]
#[ignore = "reads the reference material"]
fn npm_and_pypi() {
    let read = |ecosystem, body: &Value| {
        registries::document(ecosystem, &reply_of(200, body)).map(|found| summary(&found.unwrap()))
    };
    let latest_of = |name: &str| {
        let all = sample(&format!("npm/packument-{name}"));
        read(
            Ecosystem::Npm,
            &all["versions"][all["dist-tags"]["latest"].as_str().unwrap()],
        )
        .unwrap()
    };
    assert_eq!(
        read(Ecosystem::Npm, &sample("npm/version-etag-1.0.0")).unwrap(),
        "1.0.0 github.com/jshttp/etag MIT kesla"
    );
    assert_eq!(
        latest_of("is-odd"),
        "3.0.1 github.com/jonschlinkert/is-odd MIT doowb jonschlinkert"
    );
    assert_eq!(
        latest_of("scoped-attested"),
        "4.3.0 github.com/nuxt/nuxt MIT nuxtbot"
    );
    assert_eq!(
        latest_of("repository-string"),
        "1.7.0 github.com/jshttp/etag MIT dougwilson"
    );
    assert_eq!(
        latest_of("unknown-host"),
        "1.7.0 example.come/jshttp/etag MIT dougwilson"
    );
    assert_eq!(
        registries::document(Ecosystem::Npm, &reply("npm/packument-unpublished")),
        Ok(None)
    );
    let pypi = |name: &str| read(Ecosystem::Pypi, &sample(&format!("pypi/{name}"))).unwrap();
    assert_eq!(
        pypi("project-django-split-settings"),
        "1.3.2 github.com/xxxxx/django-split-settings License :: OSI Approved :: BSD License"
    );
    assert_eq!(
        pypi("project-zlibxjson"),
        "8.2 github.com/votre_nom/votre_repository License :: OSI Approved :: MIT License"
    );
    for name in ["release-sampleproject", "project-sampleproject"] {
        assert!(
            pypi(name).starts_with("4.0.0 github.com/pypa/sampleproject")
                && pypi(name).ends_with("theacodes pypa-bot organization pypa")
        );
    }
}

#[test]
#[ignore = "reads the reference material"]
fn depsdev_and_scorecard() {
    let npm = |name, version| Release::new(Ecosystem::Npm, name, version);
    let asked = [
        npm("express", "4.19.2"),
        Release::new(Ecosystem::Pypi, "requests", "2.32.3"),
        npm("@sigstore/bundle", "3.1.0"),
        npm("express", "99.99.99"),
    ];
    assert!(
        each(&requests::versions_batch(&asked, None)["requests"]).all(|ours| each(
            &sample("depsdev/versionbatch-request")["requests"]
        )
        .any(|it| it == ours))
    );
    let mut facts = Facts::default();
    assert_eq!(
        depsdev::fold_versions(&mut facts, &asked, &reply("depsdev/versionbatch")),
        NextStep::Done
    );
    let found = asked
        .each_ref()
        .map(|release| facts.depsdev_version(release).unwrap().map(summary));
    let attested = "github.com/sigstore/sigstore-js github.com/sigstore/sigstore-js (Apache-2.0)";
    assert_eq!(
        found[0].as_deref(),
        Some("4.19.2 github.com/expressjs/express (MIT)")
    );
    assert_eq!(
        found[1].as_deref(),
        Some("2.32.3 github.com/psf/requests (Apache-2.0)")
    );
    assert_eq!(found[2..], [Some(format!("3.1.0 {attested}")), None]);
    assert_eq!(
        summary(
            &depsdev::version(&sample("depsdev/purl-version-with-provenance")["version"]).unwrap()
        ),
        format!("0.7.5 {attested}")
    );
    let graph = depsdev::graph(
        &npm("pino", "6.14.0"),
        &reply("depsdev/dependencies-pino-6.14.0"),
        &mut Default::default(),
    )
    .unwrap()
    .unwrap();
    assert_eq!(
        (
            graph.dependencies.len(),
            graph.dependencies[0].name.as_str(),
            graph.is_doubtful
        ),
        (8, "atomic-sleep", false)
    );
    let result = |name| {
        scorecard::result(&reply(name))
            .unwrap()
            .map(|it| format!("{} {} {}", it.score, it.day, it.commit))
            .unwrap()
    };
    assert_eq!(
        result("scorecard/nodejs-node"),
        "7.3 2023-06-07 077fd7d83d7d"
    );
    assert_eq!(
        result("scorecard/result-below-7"),
        "5.1 2022-04-11 f4dfcefa9063"
    );
}

#[test]
#[ignore = "reads the reference material"]
fn osv_results_and_records() {
    let hits = |name: &str, count: usize| {
        let queries: Vec<_> = (0..count)
            .map(|index| (Release::new(Ecosystem::Npm, "p", &index.to_string()), None))
            .collect();
        let mut facts = Facts::default();
        assert_eq!(
            osv::fold_batch(&mut facts, &queries, &reply(name)),
            NextStep::Done
        );
        queries
            .iter()
            .map(|(release, _)| {
                facts
                    .answer(Service::Osv, &facts.vulnerabilities, release)
                    .unwrap()
                    .unwrap()
                    .len()
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(hits("osv/querybatch", 3), [3, 2, 6]);
    assert_eq!(hits("osv/querybatch-mixed.http", 5), [0, 1, 0, 0, 0]);
    assert_eq!(hits("osv/querybatch-no-hits.http", 4), [0; 4]);
    let asked = [(Release::new(Ecosystem::Pypi, "requests", "2.31.0"), None)];
    assert_eq!(
        requests::vulnerabilities_batch(&asked)["queries"][0],
        sample("osv/querybatch-request")["queries"][2]
    );
    let record = |id: &str| {
        osv::advisory(&reply(&format!("osv/vuln-{id}")))
            .unwrap()
            .map(|it| (it.label, it.score, it.is_withdrawn))
            .unwrap()
    };
    assert_eq!(
        record("GHSA-mh6f-8j2x-4483"),
        (Some("CRITICAL".into()), Some(9.8), false)
    );
    assert_eq!(
        record("GHSA-fjxv-7rqg-78g4"),
        (Some("CRITICAL".into()), Some(9.4), false)
    );
    assert_eq!(
        record("GHSA-qw6h-vgh9-j6wx"),
        (Some("LOW".into()), Some(2.3), false)
    );
    assert_eq!(
        [record("MAL-2025-47604"), record("MAL-2023-8651")],
        [(None, None, false), (None, None, true)]
    );
}

#[test]
#[ignore = "reads the reference material"]
fn no_real_listed_package_is_near_a_popular_one() {
    let mut catalog = Catalog::default();
    Dump::read(&shared("corpus/registry.jsonl.gz"))
        .unwrap()
        .into_pages()
        .for_each(|page| catalog.add_page(&page.unwrap(), |_| ()));
    let subjects = Subjects::new(&catalog);
    let popular = Popular::parse(
        Ecosystem::Npm,
        &sample("popular/npm-high-impact").to_string(),
    )
    .unwrap();
    let releases: Vec<_> = catalog
        .all()
        .flat_map(|listing| subjects.of(listing).releases)
        .collect();
    let releases: Vec<_> = releases
        .into_iter()
        .filter(|release| release.ecosystem == Ecosystem::Npm)
        .collect();
    assert!(releases.len() > 500);
    let hits = releases.iter().flat_map(|release| {
        popular
            .near(&release.name)
            .into_iter()
            .map(move |near| format!("{} {release} ~ {near}", release.ecosystem))
    });
    assert_eq!(hits.collect::<Vec<_>>(), [""; 0]);
}

/// `.ci/run` validates it against GitHub's schema.
#[test]
#[ignore = "writes a file for another check"]
fn write_the_graphql_query() {
    let batch = requests::repositories_batch(&["a/b".into(), "c/d".into()]);
    assert_eq!(batch["variables"]["n1"], "d");
    std::fs::write(
        std::env::var("GRAPHQL_QUERY_FILE").unwrap(),
        [&batch, &requests::accounts_batch(&["a".into()])]
            .map(|it| it["query"].as_str().unwrap())
            .join("\n\n"),
    )
    .unwrap();
}
