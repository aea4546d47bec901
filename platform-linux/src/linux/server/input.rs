//! The reading half of a round: it reads each socket that has input once, if the core allows that.

use std::collections::VecDeque;

use roomlet_core::{ConnectionId, Relay};
use rustix::io::Errno;

use super::Server;
use crate::linux::batch::{Batch, Call, MAX_READS};
use crate::linux::socket::{Cause, Socket};
use crate::linux::udp::{Arrival, UdpPort};

/// This many datagrams are about as many bytes as a round reads from streams.
const DATAGRAMS_PER_ROUND: usize = 256;

pub(super) struct Inbound {
    /// The sockets to read, in the order in which their input came.
    queue: VecDeque<ConnectionId>,
    /// Those of them that are opening wait here. The plain relay has none.
    openings: VecDeque<ConnectionId>,
    /// The batches that are not with the workers.
    batches: Vec<Batch>,
}

impl Inbound {
    pub fn new(batches: usize, connections: usize) -> Self {
        let batches = (0..batches).map(|_| Batch::for_reads()).collect();
        Self { queue: VecDeque::with_capacity(connections), openings: VecDeque::new(), batches }
    }

    pub fn has_input(&self) -> bool {
        !self.queue.is_empty() || !self.openings.is_empty()
    }

    pub fn enqueue(&mut self, socket: &mut Socket) {
        socket.queued = true;
        self.queue.push_back(socket.id);
    }

    /// Queues a socket that has just been read, if it may have more.
    pub fn requeue(&mut self, socket: &mut Socket) {
        socket.queued = false;
        if socket.readable {
            self.enqueue(socket);
        }
    }

    #[cfg(feature = "tls")]
    pub fn next_opening(&mut self) -> Option<ConnectionId> {
        self.openings.pop_front()
    }

    /// Queues a socket that the core had refused.
    pub fn resume(&mut self, id: ConnectionId) {
        self.queue.push_back(id);
    }

    pub fn retain(&mut self, mut is_open: impl FnMut(ConnectionId) -> bool) {
        self.queue.retain(|&id| is_open(id));
        self.openings.retain(|&id| is_open(id));
    }
}

impl Server {
    pub(super) fn read(&mut self) {
        self.submit_reads();
        self.collect_reads();
        // The batches leave for a moment, since giving input to the core can need a flush.
        let mut batches = std::mem::take(&mut self.inbound.batches);
        for batch in &mut batches {
            for call in &batch.calls {
                self.give_input(call, &mut batch.bytes[call.bytes.clone()]);
            }
            batch.clear();
        }
        self.inbound.batches = batches;
    }

    /// Reads the UDP ports. Call this after `read`, since the core drops a datagram that is ahead
    /// of its stream.
    pub(super) fn read_datagrams(&mut self) {
        for listener in 0..self.listeners.len() {
            for _ in 0..DATAGRAMS_PER_ROUND {
                let Some((Arrival { from, source }, bytes)) =
                    self.listeners[listener].udp.as_mut().and_then(UdpPort::next)
                else {
                    break;
                };
                if let Some(source) = source {
                    self.secure.receive(&mut self.relay, source, from, bytes);
                }
                self.relay.handle_datagram(from, bytes);
                if self.relay.wants_flush() {
                    self.carry_out_actions();
                    break;
                }
            }
        }
    }

    /// Shares the first sockets among the batches. One that the core refuses stays marked as queued,
    /// so that nothing but the core's action brings it back.
    fn submit_reads(&mut self) {
        let Inbound { queue, openings, batches } = &mut self.inbound;
        let share = queue.len().div_ceil(self.workers.parallelism()).min(MAX_READS);
        while !queue.is_empty()
            && let Some(mut batch) = batches.pop()
        {
            let first = std::iter::from_fn(|| queue.pop_front());
            let allowed = first.filter_map(|id| {
                match self.sockets[id.slot()].as_ref().filter(|_| cfg!(feature = "tls")) {
                    // A handshake that has begun goes first, so that few are unfinished at once.
                    Some(Socket { is_opening: true, tls: Some(_), .. }) => openings.push_front(id),
                    Some(Socket { is_opening: true, .. }) => openings.push_back(id),
                    _ if self.relay.may_read(id) => return self.sockets[id.slot()].take(),
                    _ => {}
                }
                None
            });
            batch.sockets.extend(allowed.take(share));
            self.workers.submit(batch);
        }
    }

    fn collect_reads(&mut self) {
        while let Some(mut batch) = self.workers.collect() {
            // Sockets that the batch had no space for keep their place at the front.
            for socket in batch.sockets[batch.calls.len()..].iter().rev() {
                self.inbound.queue.push_front(socket.id);
            }
            for (position, mut socket) in batch.sockets.drain(..).enumerate() {
                if let Some(call) = batch.calls.get(position) {
                    socket.note_read(call.outcome);
                    self.inbound.requeue(&mut socket);
                    if let Some(work) = socket.tls.as_mut().and_then(|tls| tls.take_work()) {
                        self.relay.charge_work(socket.id, work);
                    }
                }
                let slot = socket.id.slot();
                self.sockets[slot] = Some(socket);
            }
            self.inbound.batches.push(batch);
        }
    }

    fn give_input(&mut self, &Call { id, outcome, .. }: &Call, bytes: &mut [u8]) {
        match outcome {
            Ok(0) => self.relay.handle_end_of_input(id),
            Ok(_) | Err(Errno::AGAIN) => {}
            Err(errno) => self.relay.handle_error(id, &Cause(errno)),
        }
        self.give_bytes(id, bytes);
    }

    pub(super) fn give_bytes(&mut self, id: ConnectionId, bytes: &mut [u8]) {
        for step in bytes.chunks_mut(Relay::INPUT_STEP_BYTES) {
            self.relay.handle_input(id, step);
            if self.relay.wants_flush() {
                self.carry_out_actions();
            }
        }
    }
}
