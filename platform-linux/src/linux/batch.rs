//! Reads or writes, grouped so that any thread can make them. A batch owns its sockets while it runs.

use std::net::SocketAddr;
use std::ops::Range;

use roomlet_core::{ConnectionId, MAX_DATAGRAM_BYTES};
use rustix::io::Result;

use crate::linux::socket::{MAX_READ_BYTES, Socket};
use crate::linux::udp::{self, Datagram, Source};

pub(crate) const MAX_READS: usize = 1024;
/// A batch stops reading after this many bytes, so that the round can go on to writing.
const ROUND_BYTES: usize = 256 << 10;
/// A batch of writes is full at this size. Small batches start sooner, spread over the threads, and
/// find their bytes still in the cache.
const FULL_BYTES: usize = 64 << 10;
/// Until a batch of writes is full, it has space for one write of more than a round can read.
const WRITE_BYTES: usize = 320 << 10;
const MAX_WRITES: usize = 32;
const FULL_DATAGRAMS: usize = 64;
/// A batch that is not yet full can take all the datagrams of one more connection, several times over.
const MAX_DATAGRAMS: usize = 256;

/// One read or write of a socket, and where its bytes are in the batch.
pub(crate) struct Call {
    pub id: ConnectionId,
    pub bytes: Range<usize>,
    pub outcome: Result<usize>,
}

pub(crate) struct Batch {
    reads: bool,
    pub sockets: Vec<Socket>,
    /// The call for each socket, in order. A batch of reads that ran out of space has none for its
    /// last sockets.
    pub calls: Vec<Call>,
    datagrams: Vec<Datagram>,
    pub bytes: Vec<u8>,
    filled: usize,
}

impl Batch {
    pub fn for_reads() -> Self {
        Self::new(true, MAX_READS, ROUND_BYTES + MAX_READ_BYTES)
    }

    pub fn for_writes() -> Self {
        Self::new(false, MAX_WRITES, FULL_BYTES + WRITE_BYTES)
    }

    fn new(reads: bool, sockets: usize, bytes: usize) -> Self {
        Self {
            reads,
            sockets: Vec::with_capacity(sockets),
            calls: Vec::with_capacity(sockets),
            datagrams: Vec::with_capacity(MAX_DATAGRAMS),
            bytes: vec![0; bytes],
            filled: 0,
        }
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.datagrams.clear();
        self.filled = 0;
    }

    pub fn is_full(&self) -> bool {
        self.filled >= FULL_BYTES
            || self.calls.len() == MAX_WRITES
            || self.datagrams.len() >= FULL_DATAGRAMS
    }

    pub fn space(&mut self) -> &mut [u8] {
        &mut self.bytes[self.filled..]
    }

    pub fn datagram_space(&mut self) -> &mut [u8; MAX_DATAGRAM_BYTES] {
        self.space().first_chunk_mut().expect("the buffer fits one datagram more than the list")
    }

    /// Adds the datagram that was written to `datagram_space`. Past `MAX_DATAGRAMS` the datagram is
    /// dropped, which the protocol allows for.
    pub fn add_datagram(&mut self, source: Source, to: SocketAddr, len: usize) {
        const _: () = assert!((MAX_DATAGRAMS + 1) * MAX_DATAGRAM_BYTES <= WRITE_BYTES);
        if self.datagrams.len() < MAX_DATAGRAMS {
            let bytes = self.claim(len);
            self.datagrams.push(Datagram { source, to, bytes });
        }
    }

    /// Marks the first `len` bytes of `space` as used, and returns their range in `bytes`.
    pub fn claim(&mut self, len: usize) -> Range<usize> {
        self.filled += len;
        self.filled - len..self.filled
    }

    pub fn run(&mut self) {
        if self.reads {
            return self.read();
        }
        for (socket, call) in self.sockets.iter_mut().zip(&mut self.calls) {
            if !call.bytes.is_empty() {
                call.outcome = socket.write(&self.bytes[call.bytes.clone()]);
            }
        }
        udp::send(&self.datagrams, &self.bytes);
    }

    fn read(&mut self) {
        while self.filled < ROUND_BYTES
            && let Some(socket) = self.sockets.get_mut(self.calls.len())
        {
            let space = &mut self.bytes[self.filled..][..socket.read_bytes];
            let (id, outcome) = (socket.id, socket.read(space));
            let bytes = self.claim(outcome.unwrap_or(0));
            self.calls.push(Call { id, bytes, outcome });
        }
    }
}
