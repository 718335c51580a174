//! How certificates are judged: against bundled roots, so that a verdict does not depend on the machine.

use anyhow::{Context, Result};
use rustls::client::{KeyShareSelection, KeyShareSelector};
use rustls::crypto::SupportedKxGroup;
use rustls::pki_types::CertificateDer;

pub fn client_config(extra_roots: &[CertificateDer<'static>]) -> Result<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore {
        roots: webpki_roots::TLS_SERVER_ROOTS.to_vec(),
    };
    for root in extra_roots {
        roots
            .add(root.clone())
            .context("--ca-cert holds a certificate that cannot be used")?;
    }
    let mut cryptography = rustls::crypto::aws_lc_rs::default_provider();
    cryptography
        .kx_groups
        .sort_by_key(|group| group.name() != rustls::NamedGroup::X25519);
    let builder = rustls::ClientConfig::builder_with_provider(cryptography.into());
    let mut config = builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config.kx_selector = &OneKeyShare;
    Ok(config)
}

/// A post-quantum key share costs time and splits the first packet, so it is sent only to a server that asks.
#[derive(Debug)]
struct OneKeyShare;

impl KeyShareSelector for OneKeyShare {
    fn select_key_shares(
        &self,
        chosen_before: Option<usize>,
        _: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        let most_preferred = 0;
        KeyShareSelection::new().with(chosen_before.unwrap_or(most_preferred))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
    use rustls::pki_types::PrivatePkcs8KeyDer;
    use tokio_rustls::{TlsAcceptor, TlsConnector};

    use super::*;

    /// What any IPv6 path carries in one packet, less the headers.
    const ONE_PACKET: usize = 1220;

    #[test]
    fn the_first_message_fits_one_packet() {
        let config = client_config(&[]).unwrap();
        let host = "a.test".try_into().unwrap();
        let mut client = rustls::ClientConnection::new(config.into(), host).unwrap();
        let size = client.write_tls(&mut Vec::new()).unwrap();
        assert!(size <= ONE_PACKET, "{size}");
    }

    #[tokio::test]
    async fn a_server_that_insists_on_another_key_exchange_gets_it() {
        for group in [kx_group::X25519MLKEM768, kx_group::SECP256R1] {
            let made = rcgen::generate_simple_self_signed(["a.test".into()]).unwrap();
            let certificate = made.cert.der().clone();
            let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
            let mut cryptography = default_provider();
            cryptography.kx_groups = vec![group];
            let server = rustls::ServerConfig::builder_with_provider(cryptography.into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(vec![certificate.clone()], key.into())
                .unwrap();
            let client = client_config(&[certificate]).unwrap();

            let (ours, theirs) = tokio::io::duplex(1 << 16);
            let (connected, _accepted) = tokio::join!(
                TlsConnector::from(Arc::new(client)).connect("a.test".try_into().unwrap(), ours),
                TlsAcceptor::from(Arc::new(server)).accept(theirs)
            );
            let (_, connection) = connected.unwrap().into_inner();
            let agreed = connection.negotiated_key_exchange_group().unwrap();
            assert_eq!(agreed.name(), group.name());
        }
    }
}
