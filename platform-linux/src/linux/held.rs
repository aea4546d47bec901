//! The listening sockets that systemd has held since the last run. Connections wait in their queues
//! meanwhile, and are not refused.

use std::net::{SocketAddr, TcpListener};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use listenfd::ListenFd;
use rustix::net::{Shutdown, shutdown};

/// A program around the relay may have sockets of its own from systemd, under other names.
pub(crate) const NAME: &str = "roomlet";

static HELD: LazyLock<Mutex<Vec<(SocketAddr, TcpListener)>>> = LazyLock::new(|| {
    let names = std::env::var("LISTEN_FDNAMES").unwrap_or_default();
    let mut given = LazyLock::new(ListenFd::from_env);
    let ours = names.split(':').enumerate().filter(|&(_, name)| name == NAME);
    let listeners = ours.filter_map(|(index, _)| given.take_tcp_listener(index).ok()?);
    Mutex::new(listeners.filter_map(|it| Some((it.local_addr().ok()?, it))).collect())
});

/// The held socket that listens on `address`. If there is none, it frees the address to be bound.
///
/// It is public only for `roomlet-hub`, and may change.
#[doc(hidden)]
pub fn take_held_listener(address: SocketAddr) -> Option<TcpListener> {
    // Any other copy of the socket is closed here, since releasing it would end this one too.
    let found = held().extract_if(.., |(held, _)| *held == address).last();
    if found.is_none() {
        let covers_all =
            |other: SocketAddr| other.ip().is_unspecified() || address.ip().is_unspecified();
        release(&|other| other.port() == address.port() && covers_all(other));
    }
    found.map(|(_, listener)| listener).filter(|listener| listener.set_nonblocking(true).is_ok())
}

/// Gives up the sockets on addresses that the flags no longer name.
///
/// It is public only for `roomlet-hub`, and may change.
#[doc(hidden)]
pub fn release_held_listeners() {
    release(&|_| true);
}

/// Closing would leave systemd's copy listening. Shutting down ends both, and systemd then drops its own.
fn release(is_unwanted: &dyn Fn(SocketAddr) -> bool) {
    for (_, listener) in held().extract_if(.., |(address, _)| is_unwanted(*address)) {
        let _ = shutdown(listener, Shutdown::Both);
    }
}

fn held() -> MutexGuard<'static, Vec<(SocketAddr, TcpListener)>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}
