//! Detects that our network was down for the whole crawl, when no host has answered that could serve as a witness.

use std::collections::{HashMap, HashSet};

use crate::model::attempt::Attempt;
use crate::model::failure::Cause;
use crate::model::site::Hosting;
use crate::text::counted;

/// Fewer sites than this may all be down by chance.
const SITES_THAT_TELL: usize = 20;

/// How far an attempt got.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    NotTried,
    Unreached,
    /// Something answered in HTTP, with any status.
    Reached,
}

impl Reach {
    pub fn of(attempt: &Attempt) -> Self {
        let mut replies = attempt.exchanges.iter().map(|exchange| &exchange.reply);
        let is_skip = |cause| {
            matches!(
                cause,
                Cause::Template
                    | Cause::Credential
                    | Cause::Address
                    | Cause::OptOut
                    | Cause::NoRoute
            )
        };
        if replies
            .clone()
            .any(|reply| reply.status.is_some() || reply.redirects > 0)
        {
            Self::Reached
        } else if replies.all(|reply| reply.cause().is_some_and(is_skip)) {
            Self::NotTried
        } else {
            Self::Unreached
        }
    }
}

pub fn site_of(url: &str) -> Option<String> {
    Hosting::of_listed(url).map(|hosting| hosting.site)
}

/// Why these attempts, by URL, show an outage of ours. `answered_before` has the sites that answered last month.
pub fn outage(
    attempts: &HashMap<String, Reach>,
    answered_before: &HashSet<String>,
) -> Option<String> {
    let sites = |is_counted: fn(Reach) -> bool| -> HashSet<String> {
        let urls = attempts.iter().filter(|(_, reach)| is_counted(**reach));
        urls.filter_map(|(url, _)| site_of(url)).collect()
    };
    let tried = sites(|reach| reach != Reach::NotTried);
    let reached = sites(|reach| reach == Reach::Reached);
    let tried_again = tried.intersection(answered_before).count();
    let reached_again = reached.intersection(answered_before).count();
    let what = if tried.len() >= SITES_THAT_TELL && reached.is_empty() {
        format!("none of {} could be reached", counted(tried.len(), "site"))
    } else if tried_again >= SITES_THAT_TELL && reached_again * 10 < tried_again {
        format!(
            "{reached_again} of {} that answered last month could be reached",
            counted(tried_again, "site")
        )
    } else {
        return None;
    };
    Some(format!("{what}, so our own network seems down"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first `reached` of `tried` sites are reached, and the first `known` answered last month.
    fn is_outage(tried: usize, reached: usize, known: usize) -> bool {
        let attempt = |index| {
            let reach = if index < reached {
                Reach::Reached
            } else {
                Reach::Unreached
            };
            ["a", "b"].map(|host| (format!("https://{host}.site{index}.test/"), reach))
        };
        let mut attempts: HashMap<_, _> = (0..tried).flat_map(attempt).collect();
        attempts.insert("https://skipped.test/".into(), Reach::NotTried);
        let known = (0..known).map(|index| format!("site{index}.test"));
        outage(&attempts, &known.collect()).is_some()
    }

    #[test]
    fn twenty_sites_tell_when_none_is_reached_or_under_a_tenth_of_last_months() {
        assert!(is_outage(20, 0, 0) && !is_outage(19, 0, 19) && !is_outage(99, 1, 19));
        assert!(is_outage(20, 1, 20) && !is_outage(20, 2, 20) && !is_outage(99, 2, 20));
    }
}
