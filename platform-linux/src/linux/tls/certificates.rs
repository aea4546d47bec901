//! The certificates that handshakes use. Another thread may change them at any time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::pem::Certificate;

/// An authority asks for this protocol when it checks a name, by RFC 8737.
pub(super) const ACME_PROTOCOL: &[u8] = b"acme-tls/1";
/// The usual tools have renewed a certificate before so much of its time has passed.
const WARNING_PERCENT: u32 = 90;
const WARNING_INTERVAL: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default)]
pub(super) struct Certificates(Mutex<Inner>);

#[derive(Debug, Default)]
struct Inner {
    /// It is shown whatever name a client asks for, since one that dials an address names none.
    current: Option<Certificate>,
    warn_at: Option<SystemTime>,
    /// The answer to each open challenge, by the name that the authority will ask for.
    challenges: Vec<(String, Arc<CertifiedKey>)>,
}

impl Certificates {
    pub fn current(&self) -> Option<Arc<CertifiedKey>> {
        self.lock().current.as_ref().map(|current| Arc::clone(&current.key))
    }

    pub fn set(&self, certificate: &Certificate) {
        let mut inner = self.lock();
        inner.current = Some(certificate.clone());
        inner.warn_at = Some(certificate.date_at(WARNING_PERCENT));
        log::info!("using a certificate that is valid until {}", certificate.expiry());
    }

    pub fn warn_of_expiry(&self, date: SystemTime) {
        let Inner { current, warn_at, .. } = &mut *self.lock();
        if let Some(current) = current.as_ref().filter(|_| *warn_at <= Some(date)) {
            *warn_at = Some(date + WARNING_INTERVAL);
            let expiry = current.expiry();
            log::warn!("the certificate is valid only until {expiry}; renew it, and send SIGHUP");
        }
    }

    pub fn add_challenge(&self, name: String, answer: CertifiedKey) {
        self.lock().challenges.push((name, Arc::new(answer)));
    }

    pub fn clear_challenges(&self) {
        self.lock().challenges.clear();
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        if !hello.alpn().is_some_and(|protocols| protocols.eq([ACME_PROTOCOL])) {
            return self.current();
        }
        let (asked, inner) = (hello.server_name()?, self.lock());
        inner.challenges.iter().find(|(name, _)| name == asked).map(|(_, key)| Arc::clone(key))
    }
}
