//! What each signal does.

use nix::libc::{SIGHUP, SIGTERM};

use super::Server;

impl Server {
    pub(super) fn take_signals(&mut self) {
        while !self.is_saved()
            && let Ok(Some(signal)) = self.signals.read_signal()
        {
            match signal.ssi_signo as i32 {
                SIGHUP => self.reload(),
                signal => self.stop(signal == SIGTERM),
            }
        }
    }

    fn stop(&mut self, gently: bool) {
        self.supervisor.notify("STOPPING=1");
        if self.save() {
            return;
        }
        // Only the first signal waits for rooms to end. A second one finds a drain time of zero.
        let within = std::mem::take(&mut self.drain_time) * u32::from(gently);
        let players = self.relay.stats().players;
        match within.as_secs() {
            0 => log::info!("stopping, with {players} players"),
            seconds => log::info!(
                "stopping in {seconds} s, or when all rooms have ended, with {players} players; \
                 a second signal stops at once"
            ),
        }
        if within.is_zero() { self.relay.interrupt() } else { self.relay.stop(within) }
    }

    fn reload(&mut self) {
        let has_certificate = self.secure.reload();
        match self.key_file.as_ref().map(|file| file.read()) {
            Some(Ok((key, other))) => {
                log::info!("read the key file again: {} in use", 1 + other.iter().len());
                self.relay.set_ticket_keys(key, other);
            }
            Some(Err(fault)) => {
                log::warn!("the old keys stay, since the key file is faulty: {fault}")
            }
            None if has_certificate => {}
            None => log::info!("ignored SIGHUP: there is no key file to read again"),
        }
    }
}
