//! The certificate for WebTransport. A browser takes it by its hash, which the `welcome` names, so
//! the relay makes its own.

use std::sync::Arc;
use std::time::Duration;

use quinn_proto::crypto::rustls::QuicServerConfig;
use quinn_proto::{IdleTimeout, ServerConfig, TransportConfig, VarInt};
use rcgen::CertificateParams;
use ring::digest::{SHA256, digest};

use crate::linux::tls;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Browsers take only an ECDSA certificate that is valid for at most 14 days. It is used for the
/// middle three of its 13, so that a player's clock may be five days wrong.
const USE_TIME: Duration = DAY.saturating_mul(3);
const CLOCK_MARGIN: Duration = DAY.saturating_mul(5);

const IDLE_MILLIS: u32 = 30_000;
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// What a session may hold of each: streams, datagrams that have come, and datagrams to send. The
/// core queues up to 32 KiB for one write.
const STREAM_BYTES: u32 = 8 << 10;
const RECEIVED_BYTES: usize = 16 << 10;
const UNSENT_BYTES: usize = 40 << 10;

type Fault = Box<dyn std::error::Error>;

pub(super) struct Identity {
    pub config: Arc<ServerConfig>,
    pub hash: [u8; 32],
    made_at: Duration,
}

impl Identity {
    /// `date` is the time since 1970.
    pub fn new(date: Duration) -> Result<Self, Fault> {
        let (epoch, key) = (rcgen::date_time_ymd(1970, 1, 1), tls::new_p256_key()?);
        let mut params = CertificateParams::new(["localhost".into()])?;
        params.not_before = epoch + date.saturating_sub(CLOCK_MARGIN);
        params.not_after = epoch + date + USE_TIME + CLOCK_MARGIN;
        let certificate = params.self_signed(&key)?;
        let hash = digest(&SHA256, certificate.der()).as_ref().try_into()?;

        let mut tls = rustls::ServerConfig::builder_with_provider(tls::provider())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key.into())?;
        (tls.alpn_protocols, tls.send_tls13_tickets) = (vec![b"h3".into()], 0);
        let mut config = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
        config.transport_config(Arc::new(transport()));
        Ok(Self { config: Arc::new(config), hash, made_at: date })
    }

    /// The date can also go back, when the machine's clock is set.
    pub fn is_fresh(&self, date: Duration) -> bool {
        date + DAY > self.made_at && date < self.made_at + USE_TIME
    }
}

fn transport() -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport
        // A browser opens one for its request, and three or four that HTTP/3 itself needs.
        .max_concurrent_bidi_streams(VarInt::from_u32(2))
        .max_concurrent_uni_streams(VarInt::from_u32(8))
        .receive_window(STREAM_BYTES.into())
        .stream_receive_window(STREAM_BYTES.into())
        .datagram_receive_buffer_size(Some(RECEIVED_BYTES))
        .datagram_send_buffer_size(UNSENT_BYTES)
        .max_idle_timeout(Some(IdleTimeout::from(VarInt::from_u32(IDLE_MILLIS))))
        .keep_alive_interval(Some(KEEP_ALIVE))
        // So that no packet is larger than the core's own datagrams.
        .mtu_discovery_config(None);
    transport
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_is_replaced_after_three_days_or_when_the_clock_is_set_back() {
        let identity = Identity::new(20_000 * DAY).unwrap();
        let fresh = [19_998, 20_000, 20_002, 20_003].map(|day| identity.is_fresh(day * DAY));
        assert_eq!(fresh, [false, true, true, false]);
        assert_ne!(Identity::new(Duration::ZERO).unwrap().hash, identity.hash);
    }
}
