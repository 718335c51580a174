//! How an endpoint authenticates, from its challenge and its public metadata.

use serde_json::Value;

use super::lists::ListStatus;
use super::outcome::Outcome;
use crate::model::attempt::{Attempt, Exchange, FoundBy, Step};
use crate::model::label::label;
use crate::model::reply::Reply;
use crate::parse::challenge;
use crate::parse::oauth::{Metadata, issuer_document};
use crate::parse::rpc::Answer;
use crate::text::{json, pattern};

label! {
    /// From the most open to the least.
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
        /// It asks for credentials, and its well-known metadata could not be asked for. It may be OAuth.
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

label! {
    pub enum IssuerMatch {
        /// The metadata names exactly the issuer that was asked for.
        Exact,
        /// They differ by a final slash.
        SlashOnly,
        /// They differ otherwise.
        Different,
    }
}

pub struct Oauth {
    pub found_by: FoundBy,
    pub metadata_url: Option<String>,
    pub issuer: Option<String>,
    /// The authorization server's metadata, where it could be read.
    pub document: Option<Value>,
    /// `scopes_supported` in the resource's own metadata.
    resource_scopes: Value,
}

pub fn names_metadata(reply: &Reply) -> bool {
    challenge::metadata_hints(&challenge::of_reply(reply))
        .next()
        .is_some()
}

impl Oauth {
    pub fn of(attempt: &Attempt, refusal: &Reply) -> Option<Self> {
        Self::by_metadata(attempt, refusal).or_else(|| {
            let metadata_url = Some(
                challenge::metadata_hints(&challenge::of_reply(refusal))
                    .next()?
                    .to_owned(),
            );
            Some(Self {
                found_by: FoundBy::ChallengeOnly,
                metadata_url,
                issuer: None,
                document: None,
                resource_scopes: Value::Null,
            })
        })
    }

    fn by_metadata(attempt: &Attempt, refusal: &Reply) -> Option<Self> {
        for exchange in &attempt.exchanges {
            let Step::ResourceMetadata(found_by) = exchange.step else {
                continue;
            };
            let (issuer, document) =
                match Metadata::of(&exchange.reply, found_by, [&attempt.url, &refusal.url]) {
                    Metadata::Nothing => continue,
                    Metadata::OfAnotherResource => return None,
                    Metadata::Issuer(document) => (json::text(&document["issuer"]), Some(document)),
                    Metadata::Resource { issuer } => {
                        let mut asked = attempt
                            .exchanges
                            .iter()
                            .filter(|it| it.step == Step::IssuerMetadata);
                        (
                            Some(issuer),
                            asked.find_map(|it| issuer_document(&it.reply)),
                        )
                    }
                };
            return Some(Self {
                found_by,
                metadata_url: Some(exchange.reply.url.clone()),
                issuer,
                document,
                resource_scopes: json::lenient(&exchange.reply.body.text())["scopes_supported"]
                    .clone(),
            });
        }
        None
    }

    pub fn scopes(&self) -> Option<impl Iterator<Item = &str>> {
        let of_issuer = || self.document.as_ref()?["scopes_supported"].as_array();
        let scopes = self.resource_scopes.as_array().or_else(of_issuer)?;
        Some(scopes.iter().filter_map(Value::as_str))
    }

    pub fn has_pkce_s256(&self) -> Option<bool> {
        let methods = &self.document.as_ref()?["code_challenge_methods_supported"];
        Some(json::each(methods).any(|method| method == "S256"))
    }

    /// The musts of the 2026-07-28 revision, as far as metadata shows them.
    pub fn meets_spec(&self) -> Option<bool> {
        let document = self.document.as_ref()?;
        let keys = [
            "issuer",
            "authorization_endpoint",
            "token_endpoint",
            "registration_endpoint",
        ];
        let mut urls = keys.iter().filter_map(|key| document[key].as_str());
        let has_resource_metadata = self.found_by != FoundBy::OriginIssuer;
        Some(
            has_resource_metadata
                && self.issuer_match() == Some(IssuerMatch::Exact)
                && urls.all(|url| url.to_lowercase().starts_with("https://"))
                && self.has_pkce_s256()?,
        )
    }

    /// Compares raw strings, since URL parsers add a slash.
    pub fn issuer_match(&self) -> Option<IssuerMatch> {
        let asked = self.issuer.as_deref()?;
        let named = self.document.as_ref()?["issuer"].as_str()?;
        if self.found_by == FoundBy::OriginIssuer {
            return None;
        }
        Some(if asked == named {
            IssuerMatch::Exact
        } else if asked.trim_end_matches('/') == named.trim_end_matches('/') {
            IssuerMatch::SlashOnly
        } else {
            IssuerMatch::Different
        })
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
