//! Each headline as a sum over servers or endpoints, so that its change splits into parts that add up.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::Snapshot;
use super::snapshot::{Endpoint, Server};
use crate::judge::auth::Auth;
use crate::judge::checks::score::Mark;
use crate::model::change::Headline;
use crate::tables::context::HeadlineChange;

/// The value of each headline in one census, or `None` where that census cannot give it.
pub type Totals = BTreeMap<Headline, Option<i64>>;

/// What one server or endpoint adds to a headline, and whether that was really seen.
#[derive(Clone, Copy)]
struct Share {
    value: i64,
    sight: Visibility,
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Unseen,
    Seen,
    /// Seen, and the mark also rests on a package's source. Such a mark is not comparable with one that does not.
    SeenWithSource,
}

impl Visibility {
    fn seen_if(was_seen: bool) -> Self {
        if was_seen { Self::Seen } else { Self::Unseen }
    }

    fn of_mark(server: &Server) -> Self {
        match server.mark {
            Some(Mark::Undecided) => Self::Unseen,
            _ if server.has_declared_tools => Self::SeenWithSource,
            _ => Self::Seen,
        }
    }
}

impl Share {
    const ONE: Self = Self {
        value: 1,
        sight: Visibility::Seen,
    };

    fn one_if(counts: bool, sight: Visibility) -> Self {
        Self {
            value: if counts { 1 } else { 0 },
            sight,
        }
    }
}

/// The shares, keyed by the name of a server or the URL of an endpoint.
type Shares<'s> = BTreeMap<&'s str, Share>;

impl Snapshot {
    pub fn totals(&self) -> Totals {
        Headline::VARIANTS
            .iter()
            .map(|headline| (*headline, self.shares(*headline).as_ref().map(total)))
            .collect()
    }

    /// `None` when the census cannot give this headline.
    fn shares(&self, headline: Headline) -> Option<Shares<'_>> {
        Some(match headline {
            Headline::Servers => self.by_server(|_| Share::ONE),
            Headline::Endpoints => self.by_endpoint(|_| Share::ONE),
            Headline::Answered => self.by_endpoint(|endpoint| {
                let was_reached = endpoint
                    .outcome
                    .is_some_and(|it| !it.says_nothing_of_the_server());
                Share::one_if(endpoint.auth.is_some(), Visibility::seen_if(was_reached))
            }),
            Headline::Open => self.by_class(Auth::Open),
            Headline::Oauth => self.by_class(Auth::Oauth),
            Headline::Other => self.by_class(Auth::Other),
            Headline::Tools => self.by_tools(|it| it.tool_count),
            Headline::CredentialFields => self.by_tools(|it| it.credentials.len()),
            Headline::CredentialEndpoints => self.by_tools(|it| it.credentials.len().min(1)),
            Headline::ThirdPartyFields => self.by_tools(|it| it.third_party_fields),
            Headline::Verified if !self.is_verified_known => return None,
            Headline::Verified => self.by_server(|server| {
                Share::one_if(
                    server.mark == Some(Mark::Verified),
                    Visibility::of_mark(server),
                )
            }),
        })
    }

    fn by_server(&self, share_of: impl Fn(&Server) -> Share) -> Shares<'_> {
        self.servers
            .iter()
            .map(|(name, server)| (name.as_str(), share_of(server)))
            .collect()
    }

    fn by_endpoint(&self, share_of: impl Fn(&Endpoint) -> Share) -> Shares<'_> {
        self.endpoints
            .iter()
            .map(|(url, endpoint)| (url.as_str(), share_of(endpoint)))
            .collect()
    }

    fn by_class(&self, class: Auth) -> Shares<'_> {
        self.by_endpoint(|it| {
            Share::one_if(
                it.auth == Some(class),
                Visibility::seen_if(it.auth.is_some()),
            )
        })
    }

    fn by_tools(&self, count: fn(&Endpoint) -> usize) -> Shares<'_> {
        self.by_endpoint(|it| Share {
            value: count(it) as i64,
            sight: Visibility::seen_if(it.tools_are_known),
        })
    }
}

fn total(shares: &Shares) -> i64 {
    shares.values().map(|share| share.value).sum()
}

fn total_only_in(one: &Shares, other: &Shares) -> i64 {
    one.iter()
        .filter(|(key, _)| !other.contains_key(*key))
        .map(|(_, share)| share.value)
        .sum()
}

pub fn split(reported: &Totals, old: &Snapshot, new: &Snapshot) -> Vec<HeadlineChange> {
    let split = |(&headline, &reported): (&Headline, &Option<i64>)| {
        Some(split_one(
            headline,
            reported?,
            &old.shares(headline)?,
            &new.shares(headline)?,
        ))
    };
    reported.iter().filter_map(split).collect()
}

fn split_one(headline: Headline, reported: i64, old: &Shares, new: &Shares) -> HeadlineChange {
    let mut change = HeadlineChange {
        headline,
        old: reported,
        by_rules: total(old) - reported,
        by_listing: total_only_in(new, old) - total_only_in(old, new),
        by_behaviour: 0,
        by_visibility: 0,
        new: total(new),
    };
    for (key, before) in old {
        let Some(after) = new.get(key) else { continue };
        if before.sight == after.sight && after.sight != Visibility::Unseen {
            change.by_behaviour += after.value - before.value;
        } else {
            change.by_visibility += after.value - before.value;
        }
    }
    change
}
