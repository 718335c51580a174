//! How an attempt ended, and what it shows of the endpoint's transport and protocol.

use std::sync::Arc;

use super::oauth::Oauth;
use crate::model::attempt::{Attempt, AttemptFilter, Exchange, Step};
use crate::model::failure::Cause;
use crate::model::label::label;
use crate::model::revision::{Era, MODERN};
use crate::parse::rpc::Answer;

label! {
    #[derive(clap::ValueEnum)]
    #[value(rename_all = "snake_case")]
    pub enum Outcome {
        /// A handshake was accepted without credentials.
        Ok,
        /// 401; 403 with a challenge or valid OAuth metadata; or a redirect to a sign-in page.
        AuthRequired,
        /// 402.
        PaymentRequired,
        /// Still 429 after waiting; or the endpoint or its site asked for a longer pause than we wait.
        RateLimited,
        /// A bot challenge under any status, or any other 403.
        Blocked,
        /// A 2xx that is no MCP handshake.
        NotMcp,
        /// A JSON-RPC error under 2xx or 400.
        RpcError,
        /// Any other status, or a redirect loop.
        HttpError,
        /// The name did not resolve.
        DnsError,
        /// No connection, or one that broke before an answer.
        ConnectError,
        /// The TLS handshake failed.
        TlsError,
        /// No complete answer in time.
        Timeout,
        /// The answer passed the size limit.
        TooLarge,
        /// The URL holds a placeholder such as `{key}`, `[KEY]` or `<key>`, and was not contacted.
        SkippedTemplate,
        /// The URL holds somebody's credential, and was not contacted.
        SkippedCredential,
        /// The URL is, or leads to, an address that we may not contact.
        SkippedAddress,
        /// The URL, or where it leads, is on the opt-out list.
        SkippedOptOut,
        /// It has only IPv6 addresses, and we have no IPv6.
        SkippedNoRoute,
    }
}

label! {
    pub enum Transport {
        /// Streamable HTTP.
        #[serde(rename = "streamable-http")]
        #[strum(serialize = "streamable-http")]
        StreamableHttp,
        /// The older HTTP+SSE.
        Sse,
    }
}

/// A limit of our own client that kept us from an answer. The endpoint may well serve other clients.
#[derive(Clone, Copy)]
pub enum OurLimit {
    Cipher,
    Encoding,
    StreamOrigin,
}

impl OurLimit {
    pub fn of(deciding: &Exchange, outcome: Outcome) -> Option<Self> {
        let reply = deciding.carrier();
        match (outcome, reply.cause()) {
            (_, Some(Cause::NoCommonCipher)) => Some(Self::Cipher),
            (Outcome::SkippedAddress, _) if deciding.step == Step::InitializeOnStream => {
                Some(Self::StreamOrigin)
            }
            (Outcome::NotMcp, _) if deciding.reply.undecoded_encoding().is_some() => {
                Some(Self::Encoding)
            }
            _ => None,
        }
    }
}

impl Outcome {
    pub fn of(attempt: &Attempt) -> Self {
        attempt.deciding().map_or(Self::SkippedAddress, |deciding| {
            Self::decided_by(deciding, attempt)
        })
    }

    /// Accepts the attempts that ended in one of `outcomes`. `None` when there are no outcomes.
    pub fn any_of(outcomes: &[Self]) -> Option<AttemptFilter> {
        if outcomes.is_empty() {
            return None;
        }
        let outcomes = outcomes.to_vec();
        Some(Arc::new(move |attempt| {
            outcomes.contains(&Self::of(attempt))
        }))
    }

    pub fn decided_by(deciding: &Exchange, attempt: &Attempt) -> Self {
        let has_oauth_behind_403 =
            deciding.is_bare_403() && Oauth::of(attempt, &deciding.reply).is_some();
        let meets_sign_in = deciding.meets_sign_in() && !deciding.is_bot_challenge();
        if has_oauth_behind_403 || meets_sign_in {
            Self::AuthRequired
        } else {
            Self::of_exchange(deciding)
        }
    }

    /// The outcome of one exchange, by its status and body alone.
    pub fn of_exchange(exchange: &Exchange) -> Self {
        match (exchange.reply.status, exchange.carrier().cause()) {
            _ if exchange.is_bot_challenge() => Self::Blocked,
            _ if exchange.demands_credentials() => Self::AuthRequired,
            (Some(402), _) => Self::PaymentRequired,
            (Some(403), _) => Self::Blocked,
            (Some(429), _) => Self::RateLimited,
            _ if exchange.step != Step::OpenStream && exchange.greeting().is_some() => Self::Ok,
            (Some(200..300 | 400), _)
                if matches!(exchange.answer(), Some(Answer::Error { .. })) =>
            {
                Self::RpcError
            }
            (_, Some(cause)) => Self::of_cause(cause),
            (Some(200..300), None) => Self::NotMcp,
            (_, None) => Self::HttpError,
        }
    }

    fn of_cause(cause: Cause) -> Self {
        match cause {
            Cause::Template => Self::SkippedTemplate,
            Cause::Credential => Self::SkippedCredential,
            Cause::Address => Self::SkippedAddress,
            Cause::OptOut => Self::SkippedOptOut,
            Cause::NoRoute => Self::SkippedNoRoute,
            Cause::SiteGivenUp => Self::RateLimited,
            Cause::NoSuchHost | Cause::Dns => Self::DnsError,
            Cause::Connect | Cause::Lost | Cause::BadHttp | Cause::Ours => Self::ConnectError,
            Cause::CertificateExpired
            | Cause::CertificateName
            | Cause::CertificateIssuer
            | Cause::NoCommonCipher
            | Cause::Tls => Self::TlsError,
            Cause::Timeout => Self::Timeout,
            Cause::TooLarge => Self::TooLarge,
            Cause::Redirects => Self::HttpError,
        }
    }

    /// Whether nothing was sent to the endpoint.
    pub fn is_skipped(self) -> bool {
        matches!(
            self,
            Self::SkippedTemplate
                | Self::SkippedCredential
                | Self::SkippedAddress
                | Self::SkippedOptOut
                | Self::SkippedNoRoute
        )
    }

    /// Whether we did not try, or were turned away before reaching the server itself.
    pub fn says_nothing_of_the_server(self) -> bool {
        match self {
            Self::Blocked
            | Self::RateLimited
            | Self::SkippedTemplate
            | Self::SkippedCredential
            | Self::SkippedAddress
            | Self::SkippedOptOut
            | Self::SkippedNoRoute => true,
            Self::Ok
            | Self::AuthRequired
            | Self::PaymentRequired
            | Self::NotMcp
            | Self::RpcError
            | Self::HttpError
            | Self::DnsError
            | Self::ConnectError
            | Self::TlsError
            | Self::Timeout
            | Self::TooLarge => false,
        }
    }
}

impl Transport {
    pub fn of(accepted: &Exchange) -> Self {
        if accepted.step == Step::InitializeOnStream {
            Self::Sse
        } else {
            Self::StreamableHttp
        }
    }
}

impl Era {
    pub fn of(accepted: &Exchange) -> Self {
        if accepted.step == Step::Discover {
            Self::Modern
        } else {
            Self::Legacy
        }
    }
}

/// What `--detect-dual` learned. Only a result that names the stateless revision is a yes, and only a refusal a no.
pub fn speaks_stateless(attempt: &Attempt) -> Option<bool> {
    let asked = attempt.first(Step::DetectDual)?;
    let is_modern = |version: &String| version.starts_with('2') && version.as_str() >= MODERN;
    if let Some(greeting) = asked.greeting() {
        return Some(greeting.supported_versions.iter().any(is_modern));
    }
    let is_refusal = asked.answer().is_some()
        || (asked.reply.failure.is_none() && matches!(asked.reply.status, Some(..429)));
    is_refusal.then_some(false)
}
