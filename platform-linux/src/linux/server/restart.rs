//! `--keep-rooms`: saves the relay at a stop, and restores it at the next start.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::Instant;

use roomlet_core::Stats;
use roomlet_core::rules::Rules;

use super::Server;
use crate::linux::checkpoint_file::CheckpointFile;
use crate::linux::socket::Cause;
use crate::{Error, setup};

pub(super) struct Restart {
    file: CheckpointFile,
    /// Whether the file is there, and has passed its trial.
    must_restore: bool,
    /// The Rules wait here, since they are restored together with the relay.
    pub rules: Option<&'static mut (dyn Rules + Send)>,
    pub is_saved: bool,
}

impl Restart {
    pub fn new(file: CheckpointFile, must_restore: bool) -> Self {
        Self { file, must_restore, rules: None, is_saved: false }
    }
}

impl Server {
    /// With `--keep-rooms`, has systemd hold a listening socket through the next restart.
    ///
    /// It is public only for `roomlet-hub`, and may change.
    #[doc(hidden)]
    pub fn hold_listener(&self, listener: BorrowedFd) {
        if self.restart.is_some() {
            self.supervisor.hold(listener);
        }
    }

    /// This is the last step before serving, so that the file is kept if any other fails.
    pub(super) fn restore(mut self) -> Result<Self, Error> {
        let Some(Restart { file, must_restore, rules, .. }) = &mut self.restart else {
            return Ok(self);
        };
        let rules = rules.take();
        if rules.as_ref().is_some_and(|rules| rules.save_version().is_none()) {
            return Err(Error::Usage("--keep-rooms needs Rules that have a save_version".into()));
        }
        if *must_restore {
            self.relay.set_wall_clock(setup::wall_clock());
            self.started = Instant::now();
            let seconds = file.age().as_secs();
            self.relay = file.take(self.relay, rules)?;
            self.clock_at_start = self.relay.now();
            let Stats { rooms, players, .. } = self.relay.stats();
            log::info!(
                "restored {rooms} rooms, {players} players and the bans, from {seconds} s ago"
            );
        } else if let Some(rules) = rules {
            self.relay.set_rules(rules);
        }
        self.listeners.iter().for_each(|listener| self.hold_listener(listener.as_fd()));
        Ok(self)
    }

    /// Returns whether the relay is saved, after which it must handle and write nothing.
    pub(super) fn save(&mut self) -> bool {
        let Some(Restart { file, is_saved, .. }) = &mut self.restart else {
            return false;
        };
        match file.write(&mut self.relay) {
            Ok(true) => {
                let players = self.relay.stats().players;
                log::info!(
                    "stopping, with {players} players; the rooms are kept in {:?}",
                    file.path
                );
                *is_saved = true;
            }
            Ok(false) => {}
            Err(errno) => {
                log::error!(
                    "the rooms cannot be kept, since writing {:?} failed: {}",
                    file.path,
                    Cause(errno)
                )
            }
        }
        *is_saved
    }

    pub(super) fn is_saved(&self) -> bool {
        self.restart.as_ref().is_some_and(|restart| restart.is_saved)
    }
}
