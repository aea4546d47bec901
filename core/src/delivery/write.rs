//! Tells the platform what to do to its sockets, and hands it their bytes.

use core::time::Duration;

use super::closing::LINGER_TIME;
use super::connection::Phase;
use super::turns::push;
use super::{Delivery, Output};
use crate::base::{ConnectionId, Protocol, Timer, work};
use crate::memory::Pool;

/// A step that queues more than this is a large message to many, which would make a long round.
const LARGE_OUTPUT_BYTES: usize = 256 << 10;
/// For so long after one, a round that has copied this much makes only short writes, and puts off the others.
/// A large room's many small messages are not rationed, since it needs long writes to catch up.
const RATION_TIME: Duration = Duration::from_secs(2);
const ROUND_OUTPUT_BYTES: usize = 1 << 20;
const SHORT_WRITE_BYTES: usize = 16 << 10;

/// Something that the platform must do to a socket. Any later kind will come only to a platform that
/// asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Write what [`copy_output`](crate::Relay::copy_output) gives, and then call
    /// [`confirm_output`](crate::Relay::confirm_output).
    Write(ConnectionId),
    /// Send what [`take_datagram`](crate::Relay::take_datagram) gives, until it gives `None`. This
    /// comes only with [`Limits::udp`](crate::Limits::udp).
    SendDatagrams(ConnectionId),
    /// Shut the socket for writing, and go on reading.
    Shutdown(ConnectionId),
    /// Close the socket. Every connection ends with this, whichever side ended it, and its id is then void.
    Close(ConnectionId),
    /// Read the socket again, after [`may_read`](crate::Relay::may_read) said no. This comes only with
    /// [`Limits::backpressure`](crate::Limits::backpressure).
    Read(ConnectionId),
}

impl Delivery<'_> {
    pub fn wants_flush(&self, pool: &Pool) -> bool {
        self.flush_wanted || pool.used().saturating_sub(self.used_at_flush) > pool.available() / 4
    }

    pub fn copy_output(&mut self, pool: &Pool, id: ConnectionId, buffer: &mut [u8]) -> usize {
        let is_round_full = self.has_round_had_its_output();
        let Some(connection) = self.connections.get_mut(id) else {
            return 0;
        };
        let most = match connection.is_backed_up {
            _ if !self.limits.backpressure => usize::MAX,
            _ if is_round_full => SHORT_WRITE_BYTES,
            // Nobody pays for copying what a full socket will not take.
            true => SHORT_WRITE_BYTES.max(2 * connection.last_written),
            false => usize::MAX,
        };
        self.unconfirmed += usize::from(!connection.is_unconfirmed);
        (connection.is_blocked, connection.is_unconfirmed) = (true, true);
        let len = most.min(buffer.len());
        let count = connection.outbox.copy_to(pool, &mut buffer[..len]);
        self.round_output_bytes = self.round_output_bytes.saturating_add(count);
        self.turns.round_writes += 1;
        self.count_unpaid_work(work::WRITE + work::output(count));
        count
    }

    /// The writes that were put off go first, in their order.
    pub(super) fn begin_round_of_writes(&mut self, now: Duration) {
        self.is_rationed = now < self.rationed_until;
        self.round_output_bytes = 0;
        while let Some(id) = self.put_off.pop_front() {
            self.connections[id].is_write_put_off = false;
            self.mark_due(id);
        }
    }

    pub(super) fn note_step_output(&mut self, now: Duration, bytes: usize) {
        if self.limits.backpressure && bytes > LARGE_OUTPUT_BYTES {
            (self.is_rationed, self.rationed_until) = (true, now + RATION_TIME);
        }
    }

    /// Whether the next round has something to do at once.
    pub fn has_work_left(&self) -> bool {
        self.has_turns_left() || !self.put_off.is_empty()
    }

    fn has_round_had_its_output(&self) -> bool {
        self.is_rationed && self.round_output_bytes > ROUND_OUTPUT_BYTES
    }

    /// Whether all output that was copied has been confirmed.
    pub fn is_confirmed(&self) -> bool {
        self.unconfirmed == 0
    }

    pub fn note_writable(&mut self, id: ConnectionId) {
        if let Some(connection) = self.connections.get_mut(id) {
            connection.is_blocked = false;
            self.mark_due(id);
        }
    }

    fn pop_due(&mut self, now: Duration) -> Option<ConnectionId> {
        self.due
            .pop_front()
            .or_else(|| self.pop_gathered(now))
            .or_else(|| self.pop_overdue_tick(now))
    }

    /// Has the platform attend to a connection in this round, without gathering.
    pub fn mark_due(&mut self, id: ConnectionId) {
        if !core::mem::replace(&mut self.connections[id].is_due, true) {
            let queued = self.due.push_back(id).is_ok();
            assert!(queued, "a connection is due at most once");
        }
    }
}

impl Output<'_> {
    pub fn poll_action(&mut self) -> Option<Action> {
        if let Some(id) = self.delivery.turns.readable.pop_front() {
            return Some(Action::Read(id));
        }
        let now = self.now();
        self.delivery.flush_wanted = self.delivery.wants_flush(&self.memory.pool);
        while let Some(id) = self.delivery.pop_due(now) {
            let is_round_full = self.delivery.has_round_had_its_output();
            let connection = &mut self.delivery.connections[id];
            connection.is_due = false;
            match connection.phase {
                _ if connection.is_write_put_off => {}
                // Its id must leave the queue for turns first, which makes it due again.
                Phase::Finished if connection.awaits_turn => {}
                Phase::Finished => {
                    self.delivery.remove_connection(id);
                    return Some(Action::Close(id));
                }
                _ if connection.is_blocked || connection.is_broken => {}
                _ if is_round_full
                    && (connection.is_backed_up
                        || connection.outbox.backlog_bytes() > SHORT_WRITE_BYTES) =>
                {
                    connection.is_write_put_off = true;
                    push(self.delivery.put_off, id);
                }
                _ if !connection.outbox.is_stream_empty() => {
                    self.delivery.gathering.note_write(now);
                    return Some(Action::Write(id));
                }
                _ if connection.outbox.has_later() => self.delivery.ask_for_turn(id),
                // Datagrams go after the stream, since each says how far the stream has come.
                _ if connection.has_datagrams() => {
                    self.delivery.gathering.note_write(now);
                    return Some(Action::SendDatagrams(id));
                }
                Phase::Flushing | Phase::Lingering if connection.input_ended => self.finish(id),
                Phase::Flushing => {
                    connection.phase = Phase::Lingering;
                    return Some(Action::Shutdown(id));
                }
                Phase::Open | Phase::Lingering => {}
            }
        }
        let (delivery, used) = (&mut self.delivery, self.memory.pool.used());
        if core::mem::take(&mut delivery.flush_wanted) || delivery.deadline().is_none() {
            delivery.used_at_flush = used;
        }
        delivery.used_at_flush = delivery.used_at_flush.min(used);
        None
    }

    /// Forgets the bytes that a socket took. Returns whether output is left over.
    pub fn confirm_output(&mut self, id: ConnectionId, written: usize) -> bool {
        let (now, delivery, pool) = (self.clock.now(), &mut self.delivery, &mut self.memory.pool);
        let Some(connection) = delivery.connections.get_mut(id) else {
            return false;
        };
        let max_bytes = delivery.limits.history_bytes(connection.is_operator);
        delivery.unconfirmed -= usize::from(core::mem::take(&mut connection.is_unconfirmed));
        if connection.protocol != Protocol::Admin {
            delivery.traffic.bytes_sent += written as u64;
        }
        match connection.player {
            Some(player) => {
                let history = &mut delivery.recipients[player].history;
                connection.outbox.advance(pool, written, |pool, message| {
                    history.push(pool, message, max_bytes);
                });
            }
            None => connection.outbox.advance(pool, written, |pool, message| pool.release(message)),
        }

        let left_over = !connection.outbox.is_stream_empty();
        (connection.is_blocked, connection.is_backed_up) = (left_over, left_over);
        connection.last_written = written;
        if left_over {
            // Datagrams would wait for as long as the stream is never quite drained.
            connection.outbox.move_datagrams_to_stream(pool);
        }
        let (is_closing, reader) = (connection.phase != Phase::Open, connection.player);
        if is_closing || connection.has_datagrams() || connection.outbox.has_later() {
            delivery.mark_due(id);
        }
        if let Some(reader) = reader.filter(|_| written > 0) {
            delivery.note_progress(pool, now, reader);
        }
        if is_closing {
            if written > 0 {
                self.clock.set(Timer::Deadline, id, LINGER_TIME);
            }
        } else if !left_over {
            self.clock.cancel(Timer::Stall, id);
        } else if written > 0 || !self.clock.is_set(Timer::Stall, id) {
            self.clock.set(Timer::Stall, id, delivery.limits.stall_time);
        }
        left_over
    }
}
