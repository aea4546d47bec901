//! What a signal does to a running relay, on every platform.

use std::time::Duration;

use roomlet_core::Relay;

use crate::Options;
use crate::keys::KeyFile;

pub(crate) struct Control {
    key_file: Option<KeyFile>,
    drain_time: Duration,
}

impl Control {
    pub fn new(options: &Options) -> Self {
        Self { key_file: options.key_file.clone(), drain_time: options.drain_time }
    }

    pub fn stop(&mut self, relay: &mut Relay, gently: bool) {
        // Only the first signal waits for rooms to end. A second one finds a drain time of zero.
        let within = std::mem::take(&mut self.drain_time) * u32::from(gently);
        let players = relay.stats().players;
        match within.as_secs() {
            0 => log::info!("stopping, with {players} players"),
            seconds => log::info!(
                "stopping in {seconds} s, or when all rooms have ended, with {players} players; \
                 a second signal stops at once"
            ),
        }
        if within.is_zero() { relay.interrupt() } else { relay.stop(within) }
    }

    /// `has_certificate` says that the signal was of use even without a key file.
    pub fn reload(&self, relay: &mut Relay, has_certificate: bool) {
        match self.key_file.as_ref().map(|file| file.read()) {
            Some(Ok((key, other))) => {
                log::info!("read the key file again: {} in use", 1 + other.iter().len());
                relay.set_ticket_keys(key, other);
            }
            Some(Err(fault)) => {
                log::warn!("the old keys stay, since the key file is faulty: {fault}")
            }
            None if has_certificate => {}
            None => log::info!("ignored SIGHUP: there is no key file to read again"),
        }
    }
}
