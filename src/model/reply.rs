//! What came back from a request.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::failure::{Cause, Failure};

/// Bytes as received, after decompression: text where they are UTF-8, else base64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Text(String),
    Base64(String),
}

impl Default for Body {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl From<Vec<u8>> for Body {
    fn from(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        String::from_utf8(bytes).map_or_else(
            |error| Self::Base64(BASE64_STANDARD.encode(error.as_bytes())),
            Self::Text,
        )
    }
}

impl Body {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text.trim_start_matches('\u{feff}')),
            Self::Base64(encoded) => {
                let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_default();
                Cow::Owned(
                    String::from_utf8_lossy(&bytes)
                        .trim_start_matches('\u{feff}')
                        .to_owned(),
                )
            }
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.into_bytes(),
            Self::Base64(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Base64(encoded) => encoded.len() / 4 * 3,
        }
    }
}

/// The end of a request, after its redirects and repeats. A reply can have both a status and a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The last URL that was tried.
    pub url: String,
    pub status: Option<u16>,
    pub headers: Vec<(String, String)>,
    pub body: Body,
    pub failure: Option<Failure>,
    pub redirects: usize,
    /// A redirect pointed from https to http, and was followed over https instead.
    pub downgraded: bool,
}

impl Reply {
    pub fn failed(url: &str, failure: Failure) -> Self {
        Self {
            url: url.to_owned(),
            failure: Some(failure),
            ..Self::default()
        }
    }

    pub fn headers_named<'r>(&'r self, name: &str) -> impl Iterator<Item = &'r str> {
        self.headers
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers_named(name).next()
    }

    /// An encoding that the body still has. The HTTP client removes this header when it decodes a body.
    pub fn undecoded_encoding(&self) -> Option<&str> {
        self.header("content-encoding")
            .filter(|encoding| !encoding.eq_ignore_ascii_case("identity"))
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.body.size()
            + self
                .headers
                .iter()
                .map(|(name, value)| 64 + name.len() + value.len())
                .sum::<usize>()
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// A 2xx whose body arrived whole.
    pub fn is_whole(&self) -> bool {
        self.is_success() && self.failure.is_none()
    }

    pub fn cause(&self) -> Option<Cause> {
        self.failure.as_ref().map(|failure| failure.cause)
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        if let Some(seconds) = value.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0) {
            return Some(Duration::from_secs_f64(seconds.min(1e9)));
        }
        Some(
            httpdate::parse_http_date(value)
                .ok()?
                .duration_since(self.server_time())
                .unwrap_or_default(),
        )
    }

    /// The time of the reply, by the server's own clock where it gives one, since ours may differ.
    pub fn server_time(&self) -> SystemTime {
        self.header("date")
            .and_then(|date| httpdate::parse_http_date(date).ok())
            .unwrap_or_else(SystemTime::now)
    }

    /// A 429, or a 503 with `Retry-After`.
    pub fn asks_to_wait(&self) -> bool {
        self.status == Some(429) || (self.status == Some(503) && self.retry_after().is_some())
    }

    /// Whether a service that gave this failure may well answer later.
    pub fn is_transient(&self) -> bool {
        self.cause().map_or(
            matches!(self.status, Some(408 | 429 | 500..)),
            Cause::is_transient,
        )
    }

    /// What went wrong, for a message.
    pub fn trouble(&self) -> String {
        match (&self.failure, self.status) {
            (Some(failure), _) => format!("{}: {}", failure.cause, failure.detail),
            (None, Some(200..300)) => "a reply that cannot be understood".to_owned(),
            (None, status) => format!("HTTP {}", status.unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_by_the_servers_clock() {
        let wait = |value: &str| {
            let headers = [
                ("retry-after", value),
                ("date", "Sun, 06 Nov 1994 08:49:37 GMT"),
            ];
            Reply {
                headers: headers
                    .map(|(name, value)| (name.into(), value.into()))
                    .into(),
                ..Reply::default()
            }
            .retry_after()
        };
        assert_eq!(wait("2.5"), Some(Duration::from_millis(2500)));
        assert_eq!(
            wait("Sun, 06 Nov 1994 08:50:37 GMT"),
            Some(Duration::from_secs(60))
        );
        assert_eq!(wait("1e999"), Some(Duration::from_secs(1_000_000_000)));
        assert_eq!((wait("-1"), wait("NaN"), wait("soon")), (None, None, None));
    }
}
