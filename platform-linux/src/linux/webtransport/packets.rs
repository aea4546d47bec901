//! QUIC's packets on the UDP port, which they share with the core's own datagrams.

use std::time::Duration;

use quinn_proto::{ConnectionId, ConnectionIdGenerator, RandomConnectionIdGenerator, Transmit};

use crate::linux::batch::Batch;
use crate::linux::udp::Source;

const ID_BYTES: usize = 8;
const LONG_HEADER: u8 = 0x80;

/// Whether a datagram may be QUIC's. One of the core's starts with a small number, so that its third
/// and fourth bytes are zero. A few of those look like the long header of QUIC version 1, and QUIC
/// drops them.
pub(crate) fn may_be_quic(datagram: &[u8]) -> bool {
    match datagram {
        [(LONG_HEADER..), 0, 0, 0, 1, ..] => true,
        [..LONG_HEADER, _, third, fourth, ..] => third | fourth != 0,
        _ => false,
    }
}

/// Only a handshake's packets have a long header.
pub(super) fn is_of_handshake(packet: &[u8]) -> bool {
    matches!(packet, [(LONG_HEADER..), ..])
}

/// Makes the ids that follow the first byte of a short header, so that `may_be_quic` knows them.
pub(super) struct Ids;

impl ConnectionIdGenerator for Ids {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id = RandomConnectionIdGenerator::new(ID_BYTES).generate_cid();
        id[1] |= 1;
        id
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

/// Gathers packets, so that one system call sends many.
pub(super) struct Outgoing {
    /// QUIC writes each packet here.
    pub buffer: Vec<u8>,
    batch: Batch,
}

impl Outgoing {
    pub fn new() -> Self {
        Self { buffer: Vec::new(), batch: Batch::for_writes() }
    }

    /// Takes the packet that is in `buffer`.
    pub fn push(&mut self, source: Source, transmit: &Transmit) {
        if let Some(space) = self.batch.datagram_space().get_mut(..transmit.size) {
            space.copy_from_slice(&self.buffer[..transmit.size]);
            self.batch.add_datagram(source, transmit.destination, transmit.size);
        }
        self.buffer.clear();
        if self.batch.is_full() {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.batch.run();
        self.batch.clear();
    }
}
