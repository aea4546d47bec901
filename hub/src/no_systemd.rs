//! What Windows and macOS have in place of `systemd.rs`: nothing.

use std::net::{SocketAddr, TcpListener};

use roomlet::Server;

use crate::error::Fatal;

pub fn take_held_listener(_: SocketAddr) -> Option<TcpListener> {
    None
}

pub fn hold_listener(_: &TcpListener, _: Option<&Server>) {}

pub fn report() -> Result<(), Fatal> {
    Ok(())
}
