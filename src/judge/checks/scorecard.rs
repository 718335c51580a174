//! Checks that a server's repository has an OpenSSF Scorecard of 7 or more.

use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::evidence::Service;

const PASSING: f64 = 7.0;

pub const CHECK: Definition = Definition {
    weight: 15,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    let Some((_, repository)) = server.readable_repository()? else {
        return Ok(Judgement::skip(Key::NoReadableRepository));
    };
    let page = format!(
        "https://scorecard.dev/viewer/?uri=github.com/{}",
        repository.name
    );
    let Some(result) = server.facts.answer(
        Service::Scorecard,
        &server.facts.scorecards,
        &repository.name,
    )?
    else {
        return Ok(Judgement::skip(Key::NoScorecard).at(page));
    };
    let evidence = Key::Scorecard.with(&[&result.score, &result.day, &result.commit]);
    let judgement = if result.score >= PASSING {
        Judgement::pass(evidence)
    } else {
        Judgement::fail(evidence)
    };
    Ok(Judgement {
        credit: result.score / 10.0,
        ..judgement.at(page)
    })
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::parse::evidence::answers::Known;
    use crate::parse::evidence::answers::Scorecard;

    fn scored(score: f64) -> Known<Scorecard> {
        Ok(Some(Scorecard {
            score,
            day: String::new(),
            commit: String::new(),
        }))
    }

    #[test]
    fn seven_passes() {
        let mut server = Fixture::healthy();
        server.facts.scorecards.put(REPOSITORY.into(), scored(7.0));
        server.expect(CheckId::Scorecard, CheckResult::Pass, "7 of 10");
    }

    #[test]
    fn less_fails_and_earns_its_share() {
        let mut server = Fixture::healthy();
        server.facts.scorecards.put(REPOSITORY.into(), scored(5.0));
        let judgement = server.expect(CheckId::Scorecard, CheckResult::Fail, "5 of 10");
        assert!(judgement.credit == 0.5);
    }

    #[test]
    fn no_result_is_skipped() {
        let mut server = Fixture::healthy();
        server.facts.scorecards.put(REPOSITORY.into(), Ok(None));
        server.expect(CheckId::Scorecard, CheckResult::Skip, "no result");
    }

    #[test]
    fn an_unasked_scorecard_is_an_error() {
        let server = Fixture::healthy();
        server.expect(CheckId::Scorecard, CheckResult::Error, "Could not ask");
    }
}
