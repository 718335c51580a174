//! How an endpoint authenticates, from its challenge and its public metadata.

use super::lists::ListStatus;
use super::oauth::{Oauth, names_metadata};
use super::outcome::Outcome;
use crate::model::attempt::{Attempt, Exchange, FoundBy, Step};
use crate::model::label::label;
use crate::parse::challenge;
use crate::parse::rpc::Answer;
use crate::text::pattern;

label! {
    /// How an endpoint authenticates, ordered from the most open to the least.
    pub enum Auth {
        /// It accepts a handshake from anyone. Its tools may still need credentials.
        Open,
        /// A challenge names `resource_metadata`, or valid well-known metadata exists.
        Oauth,
        /// It asks for credentials, and shows no OAuth metadata.
        Other,
    }
}

label! {
    pub enum AuthDetail {
        /// Open, and a list was read.
        OpenListing,
        /// Open, but a list was refused with 401, 402 or 403.
        ListRefused,
        /// Open, but no list could be read.
        ListFailed,
        /// Open, and advertises no list.
        NoLists,
        /// OAuth, confirmed by metadata.
        Oauth,
        /// The challenge names `resource_metadata`, but no valid document was found.
        OauthUnconfirmed,
        /// `Bearer` with no metadata: a static key or broken OAuth.
        Bearer,
        /// A scheme other than `Bearer`.
        OtherScheme,
        /// 401 with no challenge.
        Unspecified,
        /// It asks for credentials, and the request for its well-known metadata failed. It may be OAuth.
        MetadataUnreachable,
        /// A redirect to a sign-in page.
        SignInRedirect,
        /// 403 with no challenge and no OAuth metadata; it may be a firewall.
        Forbidden,
        /// A bot challenge page.
        BotChallenge,
        /// 402.
        PaymentRequired,
        /// A JSON-RPC error worded like a demand for credentials. A guess.
        AuthInBand,
    }
}

pub fn detail_of_open(statuses: &[ListStatus]) -> AuthDetail {
    let tools_status = statuses.first().copied();
    let has_only_other_lists =
        tools_status == Some(ListStatus::NotAdvertised) && statuses.iter().any(|it| it.has_count());
    if tools_status.is_some_and(ListStatus::has_count) {
        AuthDetail::OpenListing
    } else if statuses.contains(&ListStatus::Refused) {
        AuthDetail::ListRefused
    } else if statuses
        .iter()
        .all(|status| *status == ListStatus::NotAdvertised)
    {
        AuthDetail::NoLists
    } else if has_only_other_lists {
        AuthDetail::OpenListing
    } else {
        AuthDetail::ListFailed
    }
}

pub fn detail_of_refusal(
    attempt: &Attempt,
    deciding: &Exchange,
    outcome: Outcome,
    oauth: Option<&Oauth>,
) -> Option<AuthDetail> {
    let could_not_ask = |exchange: &Exchange| {
        matches!(exchange.step, Step::ResourceMetadata(_))
            && matches!(exchange.reply.status, None | Some(429 | 502..=504))
    };
    let challenges = challenge::of_reply(&deciding.reply);
    let speaks_of_credentials = || {
        let wording = pattern!(
            r"(?i-u)unauthori[sz]ed|unauthenticated|authenticat|authorization|api[ _-]?key|bearer|access token"
        );
        matches!(deciding.answer(), Some(Answer::Error { message, .. }) if wording.is_match(&message))
    };
    Some(match (outcome, oauth) {
        (_, Some(oauth)) if oauth.found_by == FoundBy::ChallengeOnly => {
            AuthDetail::OauthUnconfirmed
        }
        (_, Some(_)) => AuthDetail::Oauth,
        (Outcome::AuthRequired, _) if !deciding.demands_credentials() => AuthDetail::SignInRedirect,
        (Outcome::AuthRequired, _) if attempt.exchanges.iter().any(could_not_ask) => {
            AuthDetail::MetadataUnreachable
        }
        (Outcome::AuthRequired, _)
            if challenges
                .iter()
                .any(|challenge| challenge.scheme == "bearer") =>
        {
            AuthDetail::Bearer
        }
        (Outcome::AuthRequired, _) if challenges.is_empty() => AuthDetail::Unspecified,
        (Outcome::AuthRequired, _) => AuthDetail::OtherScheme,
        (Outcome::Blocked, _) if deciding.is_bot_challenge() => AuthDetail::BotChallenge,
        (Outcome::Blocked, _) => AuthDetail::Forbidden,
        (Outcome::PaymentRequired, _) => AuthDetail::PaymentRequired,
        (Outcome::RpcError | Outcome::HttpError, _) if speaks_of_credentials() => {
            AuthDetail::AuthInBand
        }
        _ => return None,
    })
}

/// The class by the first `initialize` reply alone, without OAuth metadata or another transport.
pub fn auth_by_first_reply(attempt: &Attempt) -> Option<Auth> {
    let first = attempt
        .first(Step::Initialize)
        .or(attempt.first(Step::InitializeOnStream))
        .or(attempt.deciding())?;
    match Outcome::of_exchange(first) {
        Outcome::Ok => Some(Auth::Open),
        Outcome::AuthRequired if names_metadata(&first.reply) => Some(Auth::Oauth),
        Outcome::AuthRequired => Some(Auth::Other),
        _ => None,
    }
}
