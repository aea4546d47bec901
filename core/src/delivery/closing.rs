//! The steps by which a connection ends.
//!
//! Closing only marks a connection, and notes its player as dropped. The player's room hears of it
//! when the relay settles, so a connection can be closed anywhere, even in the middle of a broadcast.

use core::time::Duration;

use super::connection::Phase;
use super::input::Transport;
use super::items::Item;
use super::outbox::{Entry, Reliability};
use super::turns::Reading;
use super::{Connection, Delivery, Output, Recipient};
use crate::base::{ConnectionId, PlayerId, Protocol, Timer};
use crate::reason::{Reason, Refusal};
use crate::wire::notice::{CloseFrame, Notice};
use crate::wire::websocket;

/// How long a closing connection may go without taking output, and then has to hang up.
pub(super) const LINGER_TIME: Duration = Duration::from_secs(5);

impl Delivery<'_> {
    /// Notes that the peer has shut its side. Returns false if the connection is gone.
    pub fn note_end_of_input(&mut self, id: ConnectionId) -> bool {
        let Some(connection) = self.connections.get_mut(id) else {
            return false;
        };
        connection.input_ended = true;
        self.mark_due(id);
        true
    }

    /// The player who was dropped last, and why.
    pub fn pop_dropped(&mut self) -> Option<(PlayerId, Reason)> {
        self.dropped.pop()
    }

    pub fn is_settled(&self) -> bool {
        self.dropped.is_empty()
    }

    /// Why Delivery itself closed a player's connection, if it did and the log has yet to say so.
    pub fn take_cut_off(&mut self, player: PlayerId) -> Option<Reason> {
        self.recipients[player].cut_off.take()
    }
}

impl Output<'_> {
    /// Starts to close an open connection. The caller has logged why. An empty `message` is the
    /// reason's own.
    pub fn begin_close(&mut self, id: ConnectionId, refusal: Refusal, message: &str) {
        let reason = refusal.reason;
        self.delivery.traffic.note_disconnect(reason);
        let connection = &mut self.delivery.connections[id];
        connection.input.clear(&mut self.memory.pool);
        connection.buffered_datagrams.clear(&mut self.memory.pool);
        (connection.phase, connection.path, connection.ending) = (Phase::Flushing, None, None);
        // The rates start afresh, so that a client that was too fast can finish its write and read why.
        let (rates, protocol) = (core::mem::take(&mut connection.rates), connection.protocol);
        connection.outbox.move_datagrams_to_stream(&mut self.memory.pool);
        self.clock.set(Timer::Deadline, id, LINGER_TIME);
        self.clock.cancel(Timer::Heartbeat, id);
        self.delivery.mark_due(id);
        match protocol {
            // A classic player is told no reason, so its backlog would only be stale updates.
            Protocol::Classic if reason.discards_output() || reason == Reason::Backlog => {
                self.finish(id)
            }
            Protocol::Classic => {}
            _ => {
                self.trim_output(id, reason);
                self.say_farewell(id, refusal, message);
            }
        }
        self.delivery.connections[id].wait = None;
        self.clock.cancel(Timer::Flow, id);
        // Its input is read from now on, only to be thrown away.
        if self.delivery.connections[id].reading == Reading::Refused {
            self.delivery.ask_for_turn(id);
        }
        if self.delivery.connections[id].is_broken {
            self.finish(id);
        }
        let Delivery { connections, recipients, dropped, .. } = &mut self.delivery;
        if let Some(player) = connections[id].player.take() {
            (recipients[player].connection, recipients[player].rates) = (None, rates);
            // A replaced player has its next connection at once, and its room need not know.
            let noted = reason == Reason::Replaced || dropped.push((player, reason)).is_ok();
            assert!(noted, "a player is dropped at most once between two settlings");
        }
    }

    /// Gives up on a closing connection's output.
    pub fn finish(&mut self, id: ConnectionId) {
        let connection = &mut self.delivery.connections[id];
        connection.phase = Phase::Finished;
        connection.outbox.clear(&mut self.memory.pool);
        self.clock.cancel(Timer::Deadline, id);
        self.clock.cancel(Timer::Stall, id);
        self.delivery.mark_due(id);
    }

    /// Closes a connection that has passed one of Delivery's own limits, if it is still open. The
    /// log's line for a player names its room, so that line is written when the player departs.
    pub(super) fn cut_off(&mut self, id: ConnectionId, reason: Reason) {
        if !self.delivery.is_open(id) {
            return;
        }
        let Connection { player, peer, .. } = self.delivery.connections[id];
        match player {
            Some(player) => self.delivery.recipients[player].cut_off = Some(reason),
            None => self.log_refusal(peer, &reason.sentence()),
        }
        self.begin_close(id, reason.into(), "");
    }

    /// Closes a connection whose output takes too much memory. Its player keeps its seat if that
    /// output can be packed into `max_bytes` of its history, or it allows gaps. Otherwise it ends
    /// with `reason`.
    pub(super) fn drop_slow_reader(&mut self, id: ConnectionId, reason: Reason, max_bytes: usize) {
        let Connection { player, protocol, ref outbox, .. } = self.delivery.connections[id];
        let Some(player) = player.filter(|_| protocol == Protocol::Native) else {
            return self.cut_off(id, reason);
        };
        let Recipient { ref history, allows_gaps, is_operator, .. } =
            self.delivery.recipients[player];
        let free_bytes = self.limits().history_bytes(is_operator).saturating_sub(history.bytes());
        let fits = outbox.packed_bytes(&self.memory.pool) <= free_bytes.min(max_bytes);
        self.cut_off(id, if fits || allows_gaps { Reason::Stalled } else { reason });
        if !fits {
            self.delivery.recipients[player].history.forget_all(&mut self.memory.pool);
        }
    }

    /// Gives the player's history what a resume would send again. The output still goes ahead of
    /// the close, unless it is the trouble, or a resume would bring it sooner.
    fn trim_output(&mut self, id: ConnectionId, reason: Reason) {
        let max_bytes = self.limits().history_bytes(self.delivery.connections[id].is_operator);
        let Delivery { connections, recipients, .. } = &mut self.delivery;
        let (Connection { outbox, player, is_backed_up, .. }, pool) =
            (&mut connections[id], &mut self.memory.pool);
        if let Some(player) = player.filter(|_| reason.holds_seat()) {
            let history = &mut recipients[player].history;
            if *is_backed_up || outbox.has_later() || reason.discards_output() {
                while let Some(item) = outbox.pop_counted(pool) {
                    history.push_item(pool, item, max_bytes);
                }
            } else {
                outbox.for_each_counted(pool, &mut |pool, item| {
                    item.retain(pool);
                    history.push_item(pool, item, max_bytes)
                });
            }
            history.pack_unshared(pool);
        } else if reason.discards_output() {
            outbox.truncate(pool);
        }
    }

    /// Tells a native client why it is closed, if blocks are free. It sheds nothing, since shedding
    /// is often what closes it.
    #[inline(never)]
    fn say_farewell(&mut self, id: ConnectionId, refusal: Refusal, message: &str) {
        let Connection { outbox, transport, input_ended, .. } = &mut self.delivery.connections[id];
        let count = match transport {
            Transport::Tcp if !*input_ended => 1,
            Transport::WebSocket(_) if !*input_ended => 2,
            _ => return,
        };
        let mut notice = CloseFrame::new();
        Notice::Close(refusal, message).write(0, &mut notice);
        let close = websocket::close_frame(refusal.reason);
        let frames = [(Reliability::Once, &notice[..]), (Reliability::Raw, &close)];
        for (reliability, frame) in frames.into_iter().take(count) {
            if let Some(message) = self.memory.store_message(&[], frame) {
                let _ = outbox.push(
                    &mut self.memory.pool,
                    &Item::Entry(Entry::Message(reliability, message)),
                );
                self.memory.pool.release(message);
            }
        }
    }
}
