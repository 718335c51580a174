//! Finds the cause of a failed request, by the error's type and never by its wording.

use std::error::Error;
use std::io;

use crate::model::failure::{Cause, Failure};

/// These have no `ErrorKind`. They are WSAEMFILE and WSAENOBUFS on Windows, and ENFILE and EMFILE on every Unix.
const OUT_OF_DESCRIPTORS: [i32; 2] = if cfg!(windows) {
    [10024, 10055]
} else {
    [23, 24]
};

pub fn is_exhaustion(error: &io::Error) -> bool {
    error
        .raw_os_error()
        .is_some_and(|code| OUT_OF_DESCRIPTORS.contains(&code))
        || matches!(
            error.kind(),
            io::ErrorKind::OutOfMemory | io::ErrorKind::AddrNotAvailable
        )
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        if error.is_timeout() {
            return Cause::Timeout.because("no answer in time");
        }
        let mut cause = if error.is_connect() {
            Cause::Connect
        } else {
            Cause::Lost
        };
        let mut current: &(dyn Error + 'static) = &error;
        loop {
            cause = specific_cause(current).unwrap_or(cause);
            // `io::Error::source` skips the error that it wraps.
            let wrapped = current
                .downcast_ref::<io::Error>()
                .and_then(|error| error.get_ref());
            match wrapped
                .map(|inner| inner as &(dyn Error + 'static))
                .or_else(|| current.source())
            {
                Some(next) => current = next,
                None => return cause.because(current),
            }
        }
    }
}

fn specific_cause(error: &(dyn Error + 'static)) -> Option<Cause> {
    use rustls::CertificateError as Certificate;
    if let Some(error) = error.downcast_ref::<rustls::Error>() {
        let rustls::Error::InvalidCertificate(certificate) = error else {
            return Some(if lacks_common_cipher(error) {
                Cause::NoCommonCipher
            } else {
                Cause::Tls
            });
        };
        return Some(match certificate {
            Certificate::Expired | Certificate::ExpiredContext { .. } => Cause::CertificateExpired,
            Certificate::NotValidYet | Certificate::NotValidYetContext { .. } => {
                Cause::CertificateExpired
            }
            Certificate::NotValidForName | Certificate::NotValidForNameContext { .. } => {
                Cause::CertificateName
            }
            Certificate::UnknownIssuer => Cause::CertificateIssuer,
            _ => Cause::Tls,
        });
    }
    if let Some(error) = error.downcast_ref::<hyper::Error>() {
        return error.is_parse().then(|| {
            if error.is_parse_too_large() {
                Cause::TooLarge
            } else {
                Cause::BadHttp
            }
        });
    }
    match error.downcast_ref::<io::Error>()? {
        error if is_exhaustion(error) => Some(Cause::Ours),
        error if error.kind() == io::ErrorKind::InvalidData => Some(Cause::BadHttp),
        _ => None,
    }
}

fn lacks_common_cipher(error: &rustls::Error) -> bool {
    use rustls::AlertDescription::{HandshakeFailure, InsufficientSecurity};
    matches!(
        error,
        rustls::Error::AlertReceived(HandshakeFailure | InsufficientSecurity)
            | rustls::Error::PeerIncompatible(_)
    )
}
