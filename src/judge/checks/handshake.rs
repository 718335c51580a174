//! Checks that a server's endpoints answer, and that they use TLS.

use super::checked_server::NOT_PROBED;
use super::judgement::{Checked, worst};
use super::{CheckedServer, Definition, Evidence, Judgement, Key, Seen};
use crate::judge::outcome::{OurLimit, Outcome};

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    worst(
        server
            .endpoints
            .iter()
            .map(|(url, seen)| Ok(of_endpoint(url, seen)?.at(*url))),
        Key::NoEndpoint,
    )
}

fn of_endpoint(url: &str, seen: &Seen) -> Checked {
    let outcome = seen.outcome.ok_or(NOT_PROBED)?;
    let is_plain = url::Url::parse(url).is_ok_and(|url| url.scheme() == "http");
    if let Some(limit) = seen.our_limit.filter(|_| !is_plain) {
        return Ok(Judgement::skip(match limit {
            OurLimit::Cipher => Key::NoCommonCipher,
            OurLimit::Encoding => Key::UnreadEncoding,
            OurLimit::StreamOrigin => Key::StreamElsewhere,
        }));
    }
    Ok(match outcome {
        _ if outcome.says_nothing_of_the_server() && seen.our_limit.is_none() => {
            Judgement::skip(not_reached(outcome))
        }
        _ if is_plain => Judgement::fail(Key::PlainHttp).fatal(),
        Outcome::Ok | Outcome::AuthRequired | Outcome::PaymentRequired => {
            Judgement::pass(Key::Answered.with(&[&outcome]))
        }
        _ => Judgement::fail(Key::NoAnswer.with(&[&outcome])),
    })
}

pub fn not_reached(outcome: Outcome) -> Evidence {
    // This evidence is published, so it must not reveal which URLs hold a key.
    let shown = match outcome {
        Outcome::SkippedCredential => Outcome::SkippedTemplate,
        other => other,
    };
    Key::NotReached.with(&[&shown])
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::Fixture;
    use crate::judge::checks::{CheckId, CheckResult};
    use crate::judge::outcome::Outcome;

    #[test]
    fn a_demand_for_credentials_is_an_answer() {
        let mut server = Fixture::healthy();
        server.set_endpoint("https://a.test/", Outcome::AuthRequired);
        server.expect(CheckId::Handshake, CheckResult::Pass, "answered");
    }

    #[test]
    fn plain_http_fails_and_rules_out_the_mark() {
        let mut server = Fixture::healthy();
        server.set_endpoint("http://a.test/", Outcome::Ok);
        let judgement = server.expect(CheckId::Handshake, CheckResult::Fail, "plain HTTP");
        assert!(judgement.is_fatal);
    }

    #[test]
    fn no_answer_fails() {
        let mut server = Fixture::healthy();
        server.set_endpoint("https://a.test/", Outcome::Timeout);
        server.expect(CheckId::Handshake, CheckResult::Fail, "timed out");
    }

    #[test]
    fn a_firewall_says_nothing_of_the_server() {
        let mut server = Fixture::healthy();
        server.set_endpoint("http://a.test/", Outcome::Blocked);
        server.expect(CheckId::Handshake, CheckResult::Skip, "not reached");
    }

    #[test]
    fn an_endpoint_not_yet_probed_is_an_error() {
        let mut server = Fixture::healthy();
        server.endpoints[0].1.outcome = None;
        server.expect(CheckId::Handshake, CheckResult::Error, "not been probed");
    }
}
