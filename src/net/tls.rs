//! How certificates are judged: against bundled roots, so that a verdict does not depend on the machine.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm};
use sha2::{Digest, Sha256};

const SIGNATURES_REMEMBERED: usize = 20_000;

pub fn client_config(extra_roots: &[CertificateDer<'static>]) -> Result<rustls::ClientConfig> {
    static REMEMBERING: LazyLock<Vec<Remembering>> = LazyLock::new(|| {
        let all = default_provider().signature_verification_algorithms.all;
        all.iter().map(|algorithm| Remembering { algorithm: *algorithm, valid: Mutex::default() }).collect()
    });
    static FOR_CHAINS: LazyLock<Vec<&dyn SignatureVerificationAlgorithm>> =
        LazyLock::new(|| REMEMBERING.iter().map(|algorithm| algorithm as _).collect());

    let mut roots = rustls::RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    for root in extra_roots {
        roots.add(root.clone()).context("--ca-cert holds a certificate that cannot be used")?;
    }
    let mut cryptography = default_provider();
    cryptography.signature_verification_algorithms.all = &FOR_CHAINS;
    // A post-quantum key share costs time and splits the first packet, so it is sent only to a server that asks.
    cryptography.kx_groups.sort_by_key(|group| group.name() != rustls::NamedGroup::X25519);
    let builder = rustls::ClientConfig::builder_with_provider(cryptography.into());
    let mut config = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// Thousands of sites present the same intermediate certificate, whose signature is the dearest part of a handshake.
/// Only that arithmetic is remembered: names, dates and the handshake's own signature are checked every time.
#[derive(Debug)]
struct Remembering {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    valid: Mutex<HashSet<[u8; 32]>>,
}

impl SignatureVerificationAlgorithm for Remembering {
    fn verify_signature(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let parts = [public_key, message, signature].into_iter();
        let hasher =
            parts.fold(Sha256::new(), |all, part| all.chain_update(part.len().to_le_bytes()).chain_update(part));
        let name = hasher.finalize().into();
        if !self.valid.lock().contains(&name) {
            self.algorithm.verify_signature(public_key, message, signature)?;
            let mut valid = self.valid.lock();
            if valid.len() == SIGNATURES_REMEMBERED {
                valid.clear();
            }
            valid.insert(name);
        }
        Ok(())
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::SigningKey;
    use rustls::pki_types::alg_id::{ECDSA_P256, ECDSA_SHA256};

    use super::*;

    #[test]
    fn a_remembered_signature_vouches_for_nothing_else() {
        let mut all = default_provider().signature_verification_algorithms.all.iter();
        let algorithm =
            *all.find(|it| (it.public_key_alg_id(), it.signature_alg_id()) == (ECDSA_P256, ECDSA_SHA256)).unwrap();
        let remembering = Remembering { algorithm, valid: Mutex::default() };
        let [key, other_key] = [(); 2].map(|()| rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap());
        let signature = key.sign(b"certificate").unwrap();
        for _ in 0..2 {
            assert!(remembering.verify_signature(key.public_key_raw(), b"certificate", &signature).is_ok());
            assert!(remembering.verify_signature(key.public_key_raw(), b"another", &signature).is_err());
            assert!(remembering.verify_signature(other_key.public_key_raw(), b"certificate", &signature).is_err());
        }
    }
}
