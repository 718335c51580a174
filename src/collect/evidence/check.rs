//! Tests each outside service with a question whose answer is known, using the clients and parsers of a census.
//! Otherwise a change in a service's replies would first show as thousands of wrong marks.

use std::sync::Arc;

use tokio::time::{Instant, sleep};

use super::client::{BaseUrl, Client};
use super::{DEPSDEV_URL, GITHUB_URL, ListSource, OSV_URL, SCORECARD_URL, Settings};
use crate::collect::ownership::rdap_base;
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::release::{Ecosystem, Release};
use crate::model::reply::Reply;
use crate::model::sent::Stage;
use crate::net::{Net, RetryPolicy};
use crate::parse::evidence::answers::{Known, LEAVE_READMES, Registration};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::services::explained;
use crate::parse::evidence::services::rdap::Bootstrap;
use crate::parse::registry::catalog::Catalog;
use crate::text::{escape, json};

const REPOSITORY: &str = "ossf/scorecard";
const DOMAIN: &str = "example.com";
const ACCOUNT: &str = "ossf";
/// A critical advisory on [`npm_release`].
const ADVISORY: &str = "GHSA-jf85-cpcp-j695";

fn npm_release() -> Release {
    Release::new(Ecosystem::Npm, "lodash", "4.17.11")
}

pub struct ServiceTest {
    /// Whether a failure could make marks wrong. A failed question about ownership affects no mark, and does not count.
    pub has_failed: bool,
    pub line: String,
}

/// What is to be asked, and what the answer should show.
fn questions() -> Vec<(Question, String)> {
    let (npm, pypi) = (
        npm_release(),
        Release::new(Ecosystem::Pypi, "requests", "2.32.3"),
    );
    let with_dependencies = Release::new(Ecosystem::Npm, "express", "4.21.2");
    vec![
        (
            Question::Popular(Ecosystem::Npm),
            "a list of npm names".into(),
        ),
        (
            Question::Popular(Ecosystem::Pypi),
            "a list of PyPI names".into(),
        ),
        (
            Question::Document(npm.clone()),
            format!("the package {npm}"),
        ),
        (
            Question::Document(pypi.clone()),
            format!("the package {pypi}"),
        ),
        (
            Question::Versions {
                releases: vec![npm.clone()],
                page: None,
            },
            format!("the package {npm}"),
        ),
        (
            Question::Graph(with_dependencies.clone()),
            format!("the dependencies of {with_dependencies}"),
        ),
        (
            Question::Vulnerabilities(vec![(npm.clone(), None)]),
            format!("the advisories on {npm}"),
        ),
        (
            Question::Advisory(ADVISORY.into()),
            format!("the severity of {ADVISORY}"),
        ),
        (
            Question::Repositories(vec![REPOSITORY.into()]),
            format!("the licence and last commit of {REPOSITORY}"),
        ),
        (
            Question::Readme(REPOSITORY.into()),
            format!("the README of {REPOSITORY}"),
        ),
        (
            Question::Scorecard(REPOSITORY.into()),
            format!("the score of {REPOSITORY}"),
        ),
    ]
}

/// The test questions of the ownership stage. A domain's RDAP server is known only once the list of servers is.
fn ownership_questions() -> Vec<(Question, String)> {
    let package = |ecosystem, name: &str| {
        (
            Question::Package(ecosystem, name.into()),
            format!("the age of the package {name}"),
        )
    };
    vec![
        (Question::RdapBootstrap, "a list of servers".into()),
        (
            Question::Domain {
                name: DOMAIN.into(),
                server: String::new(),
            },
            format!("the registration of {DOMAIN}"),
        ),
        (
            Question::Accounts(vec![ACCOUNT.into()]),
            format!("the account {ACCOUNT}"),
        ),
        (
            Question::Account(ACCOUNT.into()),
            format!("the age of the account {ACCOUNT}"),
        ),
        package(Ecosystem::Npm, "lodash"),
        package(Ecosystem::Pypi, "requests"),
    ]
}

/// `Err` when the reply to `question` was not understood.
fn has_known_answer(facts: &Facts, question: &Question) -> Result<bool, String> {
    fn is<T>(known: Known<T>, holds: impl FnOnce(T) -> bool) -> Result<bool, String> {
        Ok(known?.is_some_and(holds))
    }
    let service = question.service();
    let has_an_age = |it: &Registration| it.since.is_some();
    match question {
        Question::RdapBootstrap => is(facts.rdap_bootstrap(), |_| true),
        Question::Domain { name, .. } => {
            is(facts.answer(service, &facts.domains, name), has_an_age)
        }
        Question::Accounts(_) => is(facts.answer(service, &facts.accounts, ACCOUNT), |_| true),
        Question::Account(_) => is(facts.answer(service, &facts.accounts, ACCOUNT), has_an_age),
        Question::Package(ecosystem, name) => is(
            facts.answer(service, &facts.packages, &(*ecosystem, name.clone())),
            has_an_age,
        ),
        Question::Popular(ecosystem) => {
            is(facts.answer(service, &facts.popular, ecosystem), |_| true)
        }
        Question::Document(release) => {
            is(facts.answer(service, &facts.documents, release), |_| true)
        }
        Question::Versions { .. } => is(facts.depsdev_version(&npm_release()), |_| true),
        Question::Graph(release) => is(facts.answer(service, &facts.graphs, release), |it| {
            !it.dependencies.is_empty()
        }),
        Question::Vulnerabilities(_) => is(
            facts.answer(service, &facts.vulnerabilities, &npm_release()),
            |ids| !ids.is_empty(),
        ),
        Question::Advisory(id) => is(facts.answer(service, &facts.advisories, id), |it| {
            it.label.is_some() || it.score.is_some()
        }),
        Question::Repositories(_) if facts.left_to_rest.contains(REPOSITORY) => {
            Err("its reply lacks the repository's name".into())
        }
        Question::Repositories(_) => is(facts.readable(REPOSITORY), |it| it.license.is_some()),
        Question::Readme(name) => is(facts.answer(service, &facts.readmes, name), |_| true),
        Question::Scorecard(name) => is(facts.answer(service, &facts.scorecards, name), |_| true),
        Question::DefaultVersion(_)
        | Question::Repository(_)
        | Question::LastCommit(_)
        | Question::LastRelease(_) => Ok(false),
    }
}

pub async fn run(net: &Arc<Net>, catalog: &Catalog, settings: &Settings) -> Vec<ServiceTest> {
    let mut facts = Facts::default();
    let mut verdicts = Vec::new();
    let mut all = questions();
    all.retain(|(question, _)| {
        settings.asks_for_evidence() && settings.scope.asks(question.service())
    });
    let about_marks = all.len();
    if let Some(source) = &settings.rdap_bootstrap {
        all.extend(ownership_questions());
        if let ListSource::Given(text) = source {
            facts
                .rdap_servers
                .put((), Ok(Bootstrap::parse(&json::lenient(text))));
        }
    }
    for (index, (mut question, wanted)) in all.into_iter().enumerate() {
        if let Question::Domain { name, server } = &mut question {
            let found = facts
                .rdap_bootstrap()
                .ok()
                .flatten()
                .and_then(|it| it.server_of(name));
            *server = found.map(ToString::to_string).unwrap_or_default();
        }
        // A census asks only for the advisories that OSV has named.
        let names_it = |(_, ids): (_, &Vec<String>)| ids.iter().any(|id| id == ADVISORY);
        let is_named = !matches!(question, Question::Advisory(_))
            || facts.vulnerabilities.found().any(names_it);
        let service = question.service();
        let Some(base) = base_url(&question, catalog, settings).filter(|_| is_named) else {
            continue;
        };
        let may_lack_it = is_a_partial_mirror(service, &base);
        let (answer, quota) = match ask(
            &Client::new(net, Stage::Evidence, settings, service, base),
            &question,
        )
        .await
        {
            Ok(reply) => {
                let quota = quota_in(&reply).unwrap_or_default();
                let record = EvidenceRecord::Asked {
                    time: chrono::Utc::now(),
                    question: question.clone(),
                    reply: reply.clone(),
                };
                facts.fold(&record, LEAVE_READMES);
                let answer = has_known_answer(&facts, &question);
                (answer.map_err(|why| explained(why, &reply)), quota)
            }
            Err(why) => (Err(why), String::new()),
        };
        let (has_failed, words) = match answer {
            Ok(true) => (false, format!("understood ({wanted})")),
            Ok(false) if may_lack_it => (
                false,
                format!("understood, though this mirror lacks {wanted}"),
            ),
            Ok(false) => (true, format!("FAILED: its reply lacks {wanted}")),
            Err(why) => (true, format!("FAILED: {}", why.trim_end_matches('.'))),
        };
        let is_about_marks = index < about_marks;
        let cost = if has_failed && !is_about_marks {
            "; this costs only the check of ownership"
        } else {
            ""
        };
        verdicts.push(ServiceTest {
            has_failed: has_failed && is_about_marks,
            line: escape::visible(&format!("  {service}: {words}{cost}{quota}")),
        });
    }
    verdicts
}

/// `None` when a census would not ask either.
fn base_url(question: &Question, catalog: &Catalog, settings: &Settings) -> Option<BaseUrl> {
    let source = match question {
        Question::Popular(ecosystem) => settings.popular_list(*ecosystem),
        Question::RdapBootstrap => settings.rdap_bootstrap.as_ref()?,
        Question::Domain { server, .. } => {
            return Some(rdap_base(
                &server.parse().ok()?,
                settings.rdap_bootstrap.as_ref()?,
            ));
        }
        _ => return settings.base_url(question.service(), catalog),
    };
    match source {
        ListSource::At(url) => Some(BaseUrl::ChosenByUser(url.clone())),
        ListSource::Given(_) => None,
    }
}

/// Whether the service is a mirror that may lack the test's answer. That is not allowed where a missing answer would
/// fail a server, as a missing package does.
fn is_a_partial_mirror(service: Service, base: &BaseUrl) -> bool {
    let public = match service {
        Service::Depsdev => DEPSDEV_URL,
        Service::Osv => OSV_URL,
        Service::Scorecard => SCORECARD_URL,
        Service::GithubRest => GITHUB_URL,
        Service::Popular
        | Service::Npm
        | Service::Pypi
        | Service::Github
        | Service::RdapBootstrap
        | Service::Rdap => return false,
    };
    matches!(base, BaseUrl::ChosenByUser(url) if url.as_str().trim_end_matches('/') != public)
}

/// Retries a temporary failure as a census does, but does not wait out an outage.
async fn ask(client: &Client, question: &Question) -> Result<Reply, String> {
    let mut retries = RetryPolicy::QUESTION.begin();
    loop {
        let Some(response) = client.ask(question, Instant::now()).await else {
            return Err(client
                .given_up()
                .map_or("it was not asked".into(), |it| it.why));
        };
        let reply = response.reply;
        match retries
            .after_failure(None)
            .filter(|_| reply.is_transient() && client.wait_asked_by(&reply).is_none())
        {
            Some(wait) => sleep(wait).await,
            None => return Ok(reply),
        }
    }
}

fn quota_in(reply: &Reply) -> Option<String> {
    let left = reply.header("x-ratelimit-remaining")?;
    let of_all = reply
        .header("x-ratelimit-limit")
        .map(|all| format!(" of {all}"));
    Some(format!(
        "; quota: {left}{} left this hour",
        of_all.unwrap_or_default()
    ))
}
