//! Why a request got no usable answer.

use serde::{Deserialize, Serialize};

use super::label::label;

label! {
    pub enum Cause {
        /// The URL holds a placeholder.
        Template,
        /// The URL holds somebody's credential.
        Credential,
        /// It is no http(s) URL, it leads to a non-public address, or it leaves https or the stream's origin.
        Address,
        /// The domain or server name is on the opt-out list.
        OptOut,
        /// It has only IPv6 addresses, and we have no IPv6.
        NoRoute,
        /// The URL or its site asked for longer pauses than we wait.
        SiteGivenUp,
        /// The name does not exist, or has no address.
        NoSuchHost,
        /// The name server failed or stayed silent.
        Dns,
        /// No connection could be made.
        Connect,
        /// The connection or stream broke.
        Lost,
        /// What came back was not HTTP, or its compression was broken.
        BadHttp,
        /// The certificate has expired, or is not yet valid.
        CertificateExpired,
        /// The certificate is for another name.
        CertificateName,
        /// The certificate's issuer is unknown, or an intermediate is missing.
        CertificateIssuer,
        /// The server took none of the ciphers that we offer. An older client may get through.
        NoCommonCipher,
        /// Any other TLS failure.
        Tls,
        /// The deadline passed.
        Timeout,
        /// The reply or its headers passed the size limit.
        TooLarge,
        /// More redirects than we follow.
        Redirects,
        /// Our own trouble: a stop, an outage, or no free file descriptors. Never stored as an endpoint's result.
        Ours,
    }
}

pub const TEMPLATE_DETAIL: &str = "the URL is a template";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub detail: String,
}

impl Cause {
    pub fn because(self, detail: impl ToString) -> Failure {
        Failure {
            cause: self,
            detail: crate::text::shorten(&detail.to_string(), 300),
        }
    }

    /// Failures that an outage of ours would also produce.
    pub fn could_be_ours(self) -> bool {
        matches!(
            self,
            Self::NoSuchHost
                | Self::Dns
                | Self::NoRoute
                | Self::Connect
                | Self::Lost
                | Self::Timeout
        )
    }

    pub fn is_transient(self) -> bool {
        matches!(self, Self::Dns | Self::Connect | Self::Lost | Self::Timeout)
    }
}
