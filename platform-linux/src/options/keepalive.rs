//! How a silent TCP connection is probed.

use std::time::Duration;

#[derive(Clone, Debug)]
pub(crate) struct Keepalive {
    pub idle: Duration,
    pub interval: Duration,
    pub probes: u32,
}

impl Keepalive {
    /// With no more probes than this, the whole timeout fits in `TCP_USER_TIMEOUT`.
    pub const MAX_PROBES: usize = 60;
}

impl Default for Keepalive {
    fn default() -> Self {
        Self { idle: Duration::from_secs(60), interval: Duration::from_secs(5), probes: 3 }
    }
}
