//! What the hub has to do with systemd. On other systems, `no_systemd.rs` takes this file's place.

use std::net::TcpListener;
use std::os::fd::AsFd;
use std::time::Instant;

pub use roomlet::take_held_listener;
use roomlet::{Server, Supervisor};

use crate::error::Fatal;

pub fn hold_listener(listener: &TcpListener, relay: Option<&Server>) {
    match relay {
        Some(relay) => relay.hold_listener(listener.as_fd()),
        // The last run may have had a relay, whose ports systemd still holds.
        None => roomlet::release_held_listeners(),
    }
}

/// Says that the hub is ready, and from then on that it is alive, as a relay would.
pub fn report() -> Result<(), Fatal> {
    let (mut supervisor, started) = (Supervisor::from_environment()?, Instant::now());
    supervisor.notify("READY=1");
    tokio::spawn(async move {
        while let Some(due) = supervisor.due {
            tokio::time::sleep_until((started + due).into()).await;
            supervisor.ping_watchdog(started.elapsed());
        }
    });
    Ok(())
}
