//! Invented records of who owns each name. By this month one domain has lapsed, and one account has changed hands.

use serde_json::{Value, json};

use super::Month;
use super::dates::{LONG_AGO, days_ago};
use super::loopback::{Answer, Asked};

pub const HOST: &str = "rdap.test";
pub const BOOTSTRAP: &str = "https://rdap.test/dns.json";
const LAPSED: &str = "windmill.test";
const TAKEN_OVER: &str = "demo-fir";

/// `None` when the request is not about ownership.
pub fn answer(asked: &Asked, month: Month) -> Option<Answer> {
    let is_earlier = month == Month::Earlier;
    let found = match (asked.host.as_str(), asked.path.strip_prefix("/domain/")) {
        (HOST, None) => json!({"services": [[["test"], [format!("https://{HOST}/")]]]}),
        (HOST, Some(LAPSED)) if !is_earlier => return Some(Answer::status(404)),
        (HOST, Some(LAPSED)) => domain(LAPSED, LONG_AGO, 20),
        (HOST, Some(name)) => domain(name, LONG_AGO, -300),
        ("npm.test", _) if asked.path.matches('/').count() == 1 => {
            json!({"versions": {"1.0.0": {}}, "time": {"created": days_ago(LONG_AGO)}})
        }
        ("github.test", _) if asked.body["variables"]["l0"].is_string() => {
            let logins = asked.body["variables"].as_object()?.iter();
            let account = |(key, login): (&String, &Value)| {
                let age = if login == TAKEN_OVER && !is_earlier {
                    8
                } else {
                    LONG_AGO
                };
                (
                    key.replace('l', "a"),
                    json!({"login": login, "createdAt": days_ago(age)}),
                )
            };
            json!({"data": Value::from_iter(logins.map(account))})
        }
        _ => return None,
    };
    Some(Answer::json(&found))
}

pub fn domain(name: &str, registered_days_ago: i64, expired_days_ago: i64) -> Value {
    let events = [
        ("registration", registered_days_ago),
        ("expiration", expired_days_ago),
    ];
    let events =
        events.map(|(action, days)| json!({"eventAction": action, "eventDate": days_ago(days)}));
    json!({"objectClassName": "domain", "ldhName": name.to_uppercase(), "events": events})
}
