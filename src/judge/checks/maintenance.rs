//! Checks that a server's repository had a commit or a release within a year.

use chrono::TimeDelta;

use super::checked_server::github_page;
use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::evidence::Service;

const RECENT: TimeDelta = TimeDelta::days(365);

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    let Some((name, repository)) = server.readable_repository()? else {
        return Ok(Judgement::skip(Key::NoReadableRepository));
    };
    let mut dates = Vec::new();
    for (what, answers, page) in [
        ("commit", &server.facts.last_commits, "commits"),
        ("release", &server.facts.last_releases, "releases"),
    ] {
        let Some(time) = server.facts.answer(Service::GithubRest, answers, name)? else {
            continue;
        };
        let day = time.date_naive();
        if server.date - *time <= RECENT {
            return Ok(Judgement::pass(Key::Recent.with(&[&what, &day]))
                .at(format!("{}/{page}", github_page(repository))));
        }
        dates.push((what, day));
    }
    let evidence = match &dates[..] {
        [] => Key::NoActivity.into(),
        [(what, day)] => Key::Stale.with(&[what, day]),
        [(first, first_day), (second, second_day), ..] => {
            Key::BothStale.with(&[first, first_day, second, second_day])
        }
    };
    Ok(Judgement::fail(evidence).at(format!("{}/commits", github_page(repository))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};

    #[test]
    fn a_commit_of_365_days_ago_passes() {
        let mut server = Fixture::healthy();
        server.facts.last_commits.put(
            REPOSITORY.into(),
            Ok(Some(server.date - TimeDelta::days(365))),
        );
        server.expect(CheckId::Maintenance, CheckResult::Pass, "commit");
    }

    #[test]
    fn an_older_commit_fails() {
        let mut server = Fixture::healthy();
        server.facts.last_commits.put(
            REPOSITORY.into(),
            Ok(Some(server.date - TimeDelta::days(366))),
        );
        server.expect(
            CheckId::Maintenance,
            CheckResult::Fail,
            "Nothing in the 365 days",
        );
    }

    #[test]
    fn a_recent_release_is_enough() {
        let mut server = Fixture::healthy();
        server.date += TimeDelta::days(900);
        server
            .facts
            .last_releases
            .put(REPOSITORY.into(), Ok(Some(server.date)));
        server.expect(CheckId::Maintenance, CheckResult::Pass, "release");
    }
}
