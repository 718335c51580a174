use super::case::NOT_PROBED;
use super::judgement::{Checked, worst};
use super::{Case, Definition, Judgement, Seen};
use crate::judge::outcome::Outcome;

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(case: &Case) -> Checked {
    worst(
        case.endpoints
            .iter()
            .map(|(url, seen)| Ok(of_endpoint(url, seen)?.at(*url))),
        "It lists no remote endpoint.",
    )
}

fn of_endpoint(url: &str, seen: &Seen) -> Checked {
    let outcome = seen.outcome.ok_or(NOT_PROBED)?;
    let is_plain = url::Url::parse(url).is_ok_and(|url| url.scheme() == "http");
    if let Some(limit) = seen.our_limit.filter(|_| !is_plain) {
        return Ok(Judgement::skip(limit.sentence()));
    }
    let what = in_words(outcome);
    Ok(match outcome {
        _ if outcome.says_nothing_of_the_server() && seen.our_limit.is_none() => {
            Judgement::skip(not_reached(outcome))
        }
        _ if is_plain => Judgement::fail("The endpoint is listed with plain HTTP.").fatal(),
        Outcome::Ok | Outcome::AuthRequired | Outcome::PaymentRequired => {
            Judgement::pass(format!("The endpoint answered: {what}."))
        }
        _ => Judgement::fail(format!("The endpoint gave no MCP answer: {what}.")),
    })
}

pub fn not_reached(outcome: Outcome) -> String {
    format!("The server itself was not reached: {}.", in_words(outcome))
}

fn in_words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ok => "it accepted the handshake",
        Outcome::AuthRequired => "it asked for credentials",
        Outcome::PaymentRequired => "it asked for payment",
        Outcome::RateLimited => "a rate limit turned us away",
        Outcome::Blocked => "a firewall or a bot challenge turned us away",
        Outcome::NotMcp => "its reply was not MCP",
        Outcome::RpcError => "it replied with a JSON-RPC error",
        Outcome::HttpError => "it replied with an HTTP error",
        Outcome::DnsError => "its name did not resolve",
        Outcome::ConnectError => "there was no connection",
        Outcome::TlsError => "TLS failed",
        Outcome::Timeout => "it timed out",
        Outcome::TooLarge => "its reply was too large",
        // This sentence is published, and must not tell which URLs hold a key.
        Outcome::SkippedTemplate | Outcome::SkippedCredential => {
            "its URL needs a value of the user's own"
        }
        Outcome::SkippedAddress => "its address is not public",
        Outcome::SkippedOptOut => "its operator opted out",
        Outcome::SkippedNoRoute => "it has only an IPv6 address",
    }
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
