//! What an endpoint's OAuth metadata says.

use serde_json::Value;

use crate::model::attempt::{Attempt, FoundBy, Step};
use crate::model::label::label;
use crate::model::reply::Reply;
use crate::parse::challenge;
use crate::parse::oauth::{Metadata, issuer_document};
use crate::text::json;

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

    /// Whether it meets the requirements of the 2026-07-28 revision, as far as metadata can show.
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
