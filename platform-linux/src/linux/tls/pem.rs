//! Reads a certificate and its key from PEM. Each fault is one line, with the cure.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rustls::client::verify_server_name;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use x509_cert::der::Decode;
use x509_cert::time::Validity;

use crate::options::CertificateFiles;

/// A long chain has about 10 KiB.
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub(super) struct Certificate {
    pub key: Arc<CertifiedKey>,
    validity: Validity,
}

impl Certificate {
    pub fn parse(chain: &str, key: &str) -> Result<Self, String> {
        let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<Vec<_>, _>>();
        let chain = chain.map_err(|_| "the certificate is damaged; copy it again")?;
        let first = chain.first().ok_or(
            "there is no \"BEGIN CERTIFICATE\" in the certificate's file; name a PEM file, \
             such as fullchain.pem",
        )?;
        let parsed = x509_cert::Certificate::from_der(first)
            .map_err(|error| format!("the certificate is damaged ({error}); copy it again"))?;
        let validity = *parsed.tbs_certificate().validity();
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| {
            "there is no whole \"BEGIN PRIVATE KEY\" in the key's file; name a PEM file that has \
             no passphrase, such as privkey.pem"
        })?;
        let key = super::provider().key_provider.load_private_key(key).map_err(|_| {
            "the key is of a kind that cannot be used; use P-256, P-384, or RSA of 2048 to 4096 bits"
        })?;
        let key = CertifiedKey::new(chain, key);
        key.keys_match().map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                "the key does not match the certificate; name the key that it was made with, and \
                 put the server's own certificate first in its file"
                    .into()
            }
            error => format!(
                "the certificate cannot be used ({error}); get one that has a subjectAltName"
            ),
        })?;
        Ok(Self { key: Arc::new(key), validity })
    }

    pub fn expiry(&self) -> impl Display {
        self.validity.not_after.to_date_time()
    }

    pub fn has_expired(&self) -> bool {
        self.validity.not_after.to_system_time() < SystemTime::now()
    }

    /// When so many percent of the time for which it is valid will have passed.
    pub fn date_at(&self, percent: u32) -> SystemTime {
        let Validity { not_before, not_after, .. } = self.validity;
        let life = not_after.to_unix_duration().saturating_sub(not_before.to_unix_duration());
        not_before.to_system_time() + life * percent / 100
    }

    pub fn covers(&self, name: &str) -> bool {
        let own = self.key.end_entity_cert().and_then(ParsedCertificate::try_from);
        own.is_ok_and(|own| {
            ServerName::try_from(name).is_ok_and(|name| verify_server_name(&own, &name).is_ok())
        })
    }
}

pub(super) fn read(files: &CertificateFiles) -> Result<Certificate, String> {
    let read = |path: &Path| {
        read_text(path).map_err(|error| {
            format!("cannot read {path:?}: {error}; check the path, and who may read the file")
        })
    };
    let about = |fault| format!("cannot use {:?} with {:?}: {fault}", files.chain, files.key);
    let certificate =
        Certificate::parse(&read(&files.chain)?, &read(&files.key)?).map_err(about)?;
    if certificate.has_expired() {
        let expiry = certificate.expiry();
        return Err(about(format!(
            "the certificate expired at {expiry}; renew it, or check this machine's clock"
        )));
    }
    Ok(certificate)
}

/// Reads a PEM file without what an editor or a paste adds: a byte order mark, and spaces around lines.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is over 64 KiB, which no certificate or key is"));
    }
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    // Two files that were joined may have no line end between them.
    let text = text.replace("-----BEGIN", "\n-----BEGIN");
    Ok(text.split(['\r', '\n']).flat_map(|line| [line.trim(), "\n"]).collect())
}
