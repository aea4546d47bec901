//! The writing half of a round: it carries out the actions that the core asks for.

use std::os::fd::{AsFd, AsRawFd};

use roomlet_core::{Action, ConnectionId};
use rustix::io::Errno;

use super::{Server, find};
use crate::linux::batch::{Batch, Call};
use crate::linux::socket::Cause;
use crate::linux::udp::Source;

/// The batches for writing.
pub(super) struct Outbound {
    filling: Option<Batch>,
    spare: Vec<Batch>,
    /// Sockets that have failed. The core must not hear of them until all writes are confirmed.
    failed: Vec<(ConnectionId, Errno)>,
}

impl Outbound {
    pub fn new(batches: usize, connections: usize) -> Self {
        let spare = (0..batches).map(|_| Batch::for_writes()).collect();
        Self { filling: None, spare, failed: Vec::with_capacity(connections) }
    }
}

impl Server {
    pub(super) fn carry_out_actions(&mut self) {
        let mut closed_a_queued_socket = false;
        loop {
            while let Some(action) = self.relay.poll_action() {
                match action {
                    Action::Write(id) => self.write(id),
                    Action::SendDatagrams(id) => self.send(id),
                    Action::Shutdown(id) => self.shut(id),
                    Action::Read(id) => self.inbound.resume(id),
                    Action::Close(id) => {
                        self.secure.close(id);
                        closed_a_queued_socket |=
                            self.sockets[id.slot()].take().is_some_and(|socket| socket.queued);
                    }
                    _ => {}
                }
            }
            if let Some(batch) = self.outbound.filling.take() {
                self.workers.submit(batch);
            }
            if self.confirm_oldest() {
                continue;
            }
            match self.outbound.failed.pop() {
                Some((id, errno)) => self.relay.handle_error(id, &Cause(errno)),
                None => break,
            }
        }
        // Closed sockets must leave the queue, or their ids could outgrow its memory.
        if closed_a_queued_socket {
            self.inbound.retain(|id| find(&mut self.sockets, id).is_some());
        }
    }

    fn write(&mut self, id: ConnectionId) {
        let mut batch = self.take_batch();
        if let Some(socket) = self.sockets[id.slot()].take() {
            let len = self.relay.copy_output(id, batch.space());
            let bytes = batch.claim(len);
            batch.sockets.push(socket);
            batch.calls.push(Call { id, bytes, outcome: Ok(0) });
        }
        self.outbound.filling = Some(batch);
    }

    fn send(&mut self, id: ConnectionId) {
        let source = find(&mut self.sockets, id).and_then(|socket| {
            let fd = self.listeners[socket.listener].udp.as_ref()?.as_fd().as_raw_fd();
            Some(Source { fd, address: socket.local_address()? })
        });
        // A connection's datagrams go in one batch, since two threads could send them out of order.
        let mut batch = self.take_batch();
        while let Some((len, to)) = self.relay.take_datagram(id, batch.datagram_space()) {
            if to.port() == 0 {
                self.secure.send(id, &batch.space()[..len]);
            } else if let Some(source) = source {
                batch.add_datagram(source, to, len);
            }
        }
        self.outbound.filling = Some(batch);
    }

    fn shut(&mut self, id: ConnectionId) {
        if let Some(socket) = find(&mut self.sockets, id)
            && let Err(errno) = socket.shut_output(&self.epoll)
        {
            self.outbound.failed.push((id, errno));
        }
    }

    /// Returns a batch that is not full, and waits for one if all are with the workers.
    fn take_batch(&mut self) -> Batch {
        match self.outbound.filling.take() {
            Some(batch) if batch.is_full() => self.workers.submit(batch),
            Some(batch) => return batch,
            None => {}
        }
        if self.outbound.spare.is_empty() {
            self.confirm_oldest();
        }
        self.outbound.spare.pop().expect("a batch that is not spare is out with the workers")
    }

    /// Waits for the oldest batch of writes, and tells the core what each socket took. Returns
    /// false if the workers had no batch.
    fn confirm_oldest(&mut self) -> bool {
        let Some(mut batch) = self.workers.collect() else {
            return false;
        };
        for (socket, call) in batch.sockets.drain(..).zip(&batch.calls) {
            let left_over = self.relay.confirm_output(call.id, call.outcome.unwrap_or(0));
            let outcome = match call.outcome {
                Err(errno) if socket.will_read(errno) => Ok(()),
                Ok(_) if left_over || socket.has_unsent() => socket.watch_output(&self.epoll, true),
                written => written.map(drop),
            };
            self.outbound.failed.extend(outcome.err().map(|errno| (call.id, errno)));
            self.sockets[call.id.slot()] = Some(socket);
        }
        batch.clear();
        self.outbound.spare.push(batch);
        true
    }
}
