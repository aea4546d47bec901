//! TLS on the native port, and where its certificate comes from.
//!
//! | File | Its job |
//! |---|---|
//! | `stream` | Encrypts and decrypts one socket. |
//! | `certificates` | The certificate that handshakes use now. |
//! | `pem` | Reads a certificate and its key, and says what is wrong with them. |
//! | `acme` | Orders and renews certificates, on a thread of its own. |

mod acme;
mod adopt;
mod certificates;
mod pem;
mod stream;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;

use crate::Error;
use crate::options::{CertificateFiles, CertificateSource};
use acme::Renewer;
pub(crate) use adopt::adopt;
use certificates::{ACME_PROTOCOL, Certificates};
pub(crate) use stream::Tls;

pub(crate) fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum keys, but is small and quick to build")]
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The ACME client signs only with P-256, and that is the one kind that WebTransport must take by its
/// hash. Other keys are of the kind that rcgen chooses.
pub(crate) fn new_p256_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}

/// Begins the handshakes, and keeps their certificate up to date.
pub(crate) struct Acceptor {
    config: Arc<ServerConfig>,
    certificates: Arc<Certificates>,
    upkeep: Upkeep,
}

enum Upkeep {
    Files(CertificateFiles),
    Acme(Renewer),
}

impl Acceptor {
    pub fn start(source: CertificateSource) -> Result<Self, Error> {
        let certificates = Arc::new(Certificates::default());
        let upkeep = match source {
            CertificateSource::Files(files) => {
                certificates.set(&pem::read(&files).map_err(Error::Failed)?);
                Upkeep::Files(files)
            }
            CertificateSource::Acme(settings) => {
                Upkeep::Acme(Renewer::start(settings, Arc::clone(&certificates))?)
            }
        };
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(Error::unexpected)?
            .with_no_client_auth()
            .with_cert_resolver(certificates.clone());
        config.alpn_protocols = [b"http/1.1", b"http/1.0", ACME_PROTOCOL].map(Vec::from).into();
        Ok(Self { config: Arc::new(config), certificates, upkeep })
    }

    pub fn accept(&self) -> Result<Tls, rustls::Error> {
        Tls::new(Arc::clone(&self.config))
    }

    pub fn has_certificate(&self) -> bool {
        self.certificates.current().is_some()
    }

    /// Warns once a day when the certificate is near its end. `date` is the time since 1970.
    pub fn warn_of_expiry(&self, date: Duration) {
        self.certificates.warn_of_expiry(SystemTime::UNIX_EPOCH + date);
    }

    /// Reads the files again, or tries a failed order again now.
    pub fn reload(&self) {
        match &self.upkeep {
            Upkeep::Acme(renewer) => renewer.wake(),
            Upkeep::Files(files) => match pem::read(files) {
                Ok(certificate) => self.certificates.set(&certificate),
                Err(fault) => log::warn!("the old certificate stays: {fault}"),
            },
        }
    }
}
