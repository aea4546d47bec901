//! What the plain relay has in place of `secure/`: nothing.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use roomlet_core::{ConnectionId, Relay};

use super::Server;
use crate::linux::udp::Source;
use crate::{Error, Options};

pub(super) struct Secure;

impl Secure {
    pub fn start(_: &Options, _: &mut Relay) -> Result<Self, Error> {
        Ok(Self)
    }

    pub fn descriptors(&self) -> usize {
        0
    }

    pub fn inspects_openings(&self) -> bool {
        false
    }

    pub fn reload(&self) -> bool {
        false
    }

    pub fn begin_round(&mut self, _: &mut Relay, _: Duration) {}

    pub fn receive(&mut self, _: &mut Relay, _: Source, _: SocketAddr, _: &[u8]) {}

    pub fn send(&mut self, _: ConnectionId, _: &[u8]) {}

    pub fn close(&mut self, _: ConnectionId) {}

    pub fn end_round(&mut self) {}

    pub fn deadline(&self) -> Option<Instant> {
        None
    }
}

impl Server {
    pub(super) fn open_connections(&mut self) {}
}
