//! One browser's QUIC connection.

use std::time::Instant;

use quinn_proto::{Connection, ConnectionEvent, Event, StreamId};
use roomlet_core::{ConnectionId, MAX_DATAGRAM_BYTES};

use super::budget::Payer;
use super::http3;
use crate::linux::udp::Source;

pub(super) struct Session {
    pub quic: Connection,
    pub source: Source,
    /// The connection whose key it has shown. Until then it is a stranger.
    pub owner: Option<ConnectionId>,
    pub payer: Payer,
    /// When it is closed and forgotten.
    pub ends_at: Option<Instant>,
    /// Its entry among the timers, and whether it is in the list of those that may have output.
    pub wakes_at: Option<Instant>,
    pub is_touched: bool,
    request: Option<StreamId>,
}

impl Session {
    pub fn new(quic: Connection, source: Source, ends_at: Instant) -> Self {
        let ends_at = Some(ends_at);
        Self {
            quic,
            source,
            owner: None,
            payer: Payer::Strangers,
            ends_at,
            wakes_at: None,
            is_touched: false,
            request: None,
        }
    }

    pub fn receive(&mut self, packet: ConnectionEvent) {
        self.quic.handle_event(packet);
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => http3::send_settings(&mut self.quic),
                Event::Stream(_) if self.request.is_none() => {
                    self.request = http3::accept_request(&mut self.quic);
                }
                _ => {}
            }
        }
    }

    /// Copies the next datagram that has come to `buffer`. One that is too long comes out empty.
    pub fn take_datagram<'b>(
        &mut self,
        buffer: &'b mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Option<&'b mut [u8]> {
        let datagram = self.quic.datagrams().recv()?;
        let payload = http3::unwrap_datagram(&datagram);
        let copy = buffer.get_mut(..payload.len()).unwrap_or_default();
        copy.copy_from_slice(&payload[..copy.len()]);
        Some(copy)
    }

    /// When the link is congested the oldest that wait are dropped, which the protocol allows for.
    pub fn send_datagram(&mut self, payload: &[u8]) {
        if let Some(request) = self.request {
            let _ = self.quic.datagrams().send(http3::wrap_datagram(request, payload), true);
        }
    }

    pub fn has_ended(&self, now: Instant) -> bool {
        match self.ends_at {
            Some(at) => at <= now,
            None => self.quic.is_drained(),
        }
    }

    pub fn next_deadline(&mut self) -> Option<Instant> {
        self.quic.poll_timeout().into_iter().chain(self.ends_at).min()
    }
}
