//! Stores messages, and puts them in outboxes. Whoever cannot be given one is closed, so there is no gap.

use super::connection::Phase;
use super::items::Item;
use super::outbox::{Entry, Reliability};
use super::{Connection, Delivery, Output, Recipient};
use crate::base::{ConnectionId, PlayerId, work};
use crate::memory::{BLOCK_BYTES, Buffer, Payer, StateSlot, blocks_for};
use crate::reason::Reason;
use crate::wire::datagram;
use crate::wire::notice::{Notice, NoticeFrame};

/// With this much waiting for a full socket, an unreliable event would be stale when it arrived.
const STALE_BACKLOG_BYTES: usize = 16 << 10;

/// Storing. Each of these sheds load if the pool is short. That always frees enough, and if it did
/// not they would give `None`.
impl Output<'_> {
    /// Stores `head` and then `rest` as one message. The caller gives out references to it, and
    /// then calls [`Self::release`].
    pub fn store(&mut self, head: &[u8], rest: &[u8]) -> Option<Buffer> {
        self.delivery.count_work(work::frame(head.len() + rest.len()));
        self.reclaim_blocks(blocks_for(head.len() + rest.len()));
        self.memory.store_message(head, rest)
    }

    /// Stores a notice, as part of the answer to `request` unless that is 0. It is not inlined, so
    /// that the stack has space for the notice's text only while it is being written.
    #[inline(never)]
    pub fn store_notice(&mut self, notice: &Notice, request: u16) -> Option<Buffer> {
        let mut frame = NoticeFrame::new();
        notice.write(request, &mut frame);
        self.delivery.count_work(work::notice(frame.len()));
        self.store(&[], &frame)
    }

    pub fn release(&mut self, message: Option<Buffer>) {
        if let Some(message) = message {
            self.memory.pool.release(message);
        }
    }

    /// Replaces bytes that Memory keeps at a payer's expense.
    pub fn keep(&mut self, payer: Payer, old: Option<Buffer>, bytes: &[u8]) -> Option<Buffer> {
        self.delivery.count_work(work::notice(bytes.len()));
        self.memory.unkeep(payer, old);
        self.reclaim_blocks(blocks_for(bytes.len()));
        self.memory.keep(payer, bytes)
    }
}

/// Sending.
impl Output<'_> {
    /// Sends a counted notice to a native player, connected or not.
    pub fn tell(&mut self, player: PlayerId, notice: &Notice) {
        self.answer(player, 0, notice);
    }

    /// Sends a counted notice as part of the answer to a player's request.
    pub fn answer(&mut self, player: PlayerId, request: u16, notice: &Notice) {
        let message = self.store_notice(notice, request);
        self.deliver(player, Reliability::Counted, message);
        self.release(message);
    }

    /// Sends a notice to a player if it is connected. A resume does not repeat it.
    pub fn tell_once(&mut self, player: PlayerId, notice: &Notice) {
        if let Some(id) = self.delivery.connection_of(player) {
            let message = self.store_notice(notice, 0);
            self.send_stored(id, Reliability::Once, message);
        }
    }

    /// Sends a frame to a player. Only a counted one reaches a player who is not connected.
    pub fn send_to_player(&mut self, player: PlayerId, reliability: Reliability, frame: &[u8]) {
        if reliability == Reliability::Counted {
            let message = self.store(&[], frame);
            self.deliver(player, reliability, message);
            self.release(message);
        } else if let Some(id) = self.delivery.connection_of(player) {
            self.send(id, reliability, frame);
        }
    }

    /// Sends a frame that belongs to one connection.
    pub fn send(&mut self, id: ConnectionId, reliability: Reliability, frame: &[u8]) {
        let message = self.store(&[], frame);
        self.send_stored(id, reliability, message);
    }

    /// Sends an HTTP response whose body is the platform's memory, and so takes no blocks.
    pub fn send_page(&mut self, id: ConnectionId, head: &[u8], body: &'static [u8]) {
        self.send(id, Reliability::Raw, head);
        if self.delivery.is_open(id) {
            self.delivery.connections[id].outbox.page = body;
        }
    }

    /// Gives a player a reference to `message`, which is `None` if it could not be stored.
    pub fn deliver(&mut self, player: PlayerId, reliability: Reliability, message: Option<Buffer>) {
        self.count_deliveries(1, message);
        self.deliver_inlined(player, reliability, message);
    }

    /// Counts the work of giving a message to so many players.
    pub fn count_deliveries(&mut self, count: usize, message: Option<Buffer>) {
        let len = message.map_or(0, |message| self.memory.pool.len(message));
        self.delivery.count_work(count * work::delivery(0));
        self.delivery.step.output_bytes =
            self.delivery.step.output_bytes.saturating_add(count * len);
    }

    /// Does what [`Self::deliver`] does, for the loop of a broadcast, which counts the work itself.
    #[inline(always)]
    pub fn deliver_inlined(
        &mut self,
        player: PlayerId,
        reliability: Reliability,
        message: Option<Buffer>,
    ) {
        let entry = message.map(|message| Entry::Message(reliability, message));
        match (self.delivery.recipients[player].connection, reliability) {
            (Some(id), Reliability::Droppable) => {
                if let Some(entry) = entry.filter(|_| !self.would_be_stale(id)) {
                    self.enqueue_fastest(id, entry);
                }
            }
            (Some(id), _) => self.enqueue(id, entry),
            (None, Reliability::Counted) => self.add_to_history(player, message),
            (None, _) => {}
        }
    }

    /// Queues a key of State on the stream, unless it is queued already.
    pub fn deliver_state(&mut self, player: PlayerId, seat_index: u16, slot: StateSlot) {
        if let Some((id, entry)) = self.state_entry(player, seat_index, slot) {
            self.count_deliveries(1, slot.value(&self.memory.pool));
            self.enqueue(id, Some(entry));
        }
    }

    /// Queues a key the fastest way, unless it is queued already. Returns whether it goes in a datagram.
    #[inline(always)]
    pub fn deliver_state_fastest(
        &mut self,
        player: PlayerId,
        seat_index: u16,
        slot: StateSlot,
    ) -> bool {
        if self
            .delivery
            .connection_of(player)
            .is_some_and(|id| self.delivery.connections[id].is_backed_up)
        {
            // Even a tiny key can leave its slot behind in the outbox, and so takes memory too.
            let len = Entry::State(slot, seat_index).len(&self.memory.pool);
            self.pace(player, Some(slot.0), len.max(BLOCK_BYTES / 2));
        }
        let entry = self.state_entry(player, seat_index, slot);
        entry.is_some_and(|(id, entry)| self.enqueue_fastest(id, entry))
    }

    /// Queues a key on the stream if the player may have lost it in a datagram.
    pub fn repeat_state(&mut self, player: PlayerId, seat_index: u16, slot: StateSlot) {
        let connection =
            self.delivery.connection_of(player).map(|id| &self.delivery.connections[id]);
        if let Some(Connection { path: Some(path), outbox, .. }) = connection
            && path.was_used()
        {
            // After a late wake the key may still wait for a datagram, and its bit does not say which queue.
            if outbox.has_datagrams() {
                slot.set_queued(&mut self.memory.pool, seat_index, false);
            }
            self.deliver_state(player, seat_index, slot);
        }
    }

    /// Queues a message for a connection, and releases the caller's reference to it.
    fn send_stored(&mut self, id: ConnectionId, reliability: Reliability, message: Option<Buffer>) {
        self.enqueue(id, message.map(|message| Entry::Message(reliability, message)));
        self.release(message);
    }

    #[inline(never)]
    fn add_to_history(&mut self, player: PlayerId, message: Option<Buffer>) {
        if let Some(message) = message {
            self.pace(player, Some(message), self.memory.pool.len(message));
        }
        let Recipient { history, is_operator, .. } = &mut self.delivery.recipients[player];
        let pool = &mut self.memory.pool;
        let Some(message) = message else {
            return history.skip(pool);
        };
        history.pack_unshared(pool);
        pool.retain(message);
        history.push_item(
            pool,
            Item::counted(message),
            self.delivery.limits.history_bytes(*is_operator),
        );
        self.delivery.count_work(work::KEY);
    }

    /// What to queue for a key, unless it is queued already. A player who is away gets all keys on
    /// its return.
    fn state_entry(
        &mut self,
        player: PlayerId,
        seat_index: u16,
        slot: StateSlot,
    ) -> Option<(ConnectionId, Entry)> {
        let id = self.delivery.recipients[player].connection?;
        let was_queued = slot.set_queued(&mut self.memory.pool, seat_index, true);
        (!was_queued).then_some((id, Entry::State(slot, seat_index)))
    }

    /// Queues what may be lost. Returns whether it goes in a datagram.
    fn enqueue_fastest(&mut self, id: ConnectionId, entry: Entry) -> bool {
        let now = self.now();
        let Connection { path, outbox, is_blocked, .. } = &mut self.delivery.connections[id];
        let by_datagram = !*is_blocked
            && path.as_ref().is_some_and(|path| path.works(now))
            && outbox.push_for_datagram(&mut self.memory.pool, entry);
        if by_datagram {
            self.delivery.gather(id, now);
        } else {
            self.enqueue(id, Some(entry));
        }
        by_datagram
    }

    fn would_be_stale(&self, id: ConnectionId) -> bool {
        let Connection { is_blocked, outbox, .. } = &self.delivery.connections[id];
        outbox.backlog_bytes()
            > if *is_blocked { STALE_BACKLOG_BYTES } else { self.limits().backlog_bytes / 4 }
    }

    /// Under load, nearly every message joins others in a short outbox that is already waiting for a
    /// write. That must be quick for a full socket too, or a room that is behind falls further behind.
    #[inline(always)]
    fn enqueue(&mut self, id: ConnectionId, entry: Option<Entry>) {
        let (delivery, pool) = (&mut self.delivery, &mut self.memory.pool);
        let Connection { outbox, is_gathering, is_due, is_blocked, phase, tick, .. } =
            &mut delivery.connections[id];
        let most_bytes =
            if *is_blocked { delivery.allowance_bytes } else { delivery.limits.flush_bytes() };
        let is_awaited = *is_gathering || tick.covers(delivery.step.timing);
        if let Some(entry) = entry
            && ((is_awaited || *is_due || *is_blocked) && *phase == Phase::Open)
            && (!outbox.has_datagrams() && !outbox.has_later())
            && outbox.backlog_bytes() + entry.backlog_bytes(pool) <= most_bytes
            && outbox.push_to_stream(pool, entry).is_ok()
        {
            return;
        }
        self.enqueue_with_checks(id, entry);
    }

    #[inline(never)]
    fn enqueue_with_checks(&mut self, id: ConnectionId, entry: Option<Entry>) {
        let Some(entry) = entry else {
            return self.cut_off(id, Reason::Overloaded);
        };
        let reader = self.delivery.connections[id].player;
        if let (Some(reader), Entry::Message(_, message)) = (reader, entry) {
            self.pace(reader, Some(message), self.memory.pool.len(message));
        }
        let (outbox, pool) = (&mut self.delivery.connections[id].outbox, &mut self.memory.pool);
        // Datagrams leave after the stream, and they must not follow a leave or a newer event.
        if outbox.has_datagrams()
            && let Entry::Message(_, message) = entry
            && datagram::is_barrier(pool.first_byte(message))
        {
            outbox.move_datagrams_to_stream(pool);
        }
        let is_queued = self.push_checked(id, &Item::Entry(entry));
        match (is_queued, reader, entry) {
            (false, Some(reader), Entry::Message(Reliability::Counted, message)) => {
                self.add_to_history(reader, Some(message))
            }
            (false, _, Entry::State(slot, seat_index)) => {
                slot.set_queued(&mut self.memory.pool, seat_index, false);
            }
            _ => {}
        }
    }

    /// Adds an item to an outbox, or closes the connection. Returns whether it is open.
    pub(super) fn push_checked(&mut self, id: ConnectionId, item: &Item) -> bool {
        let bytes = item.bytes(&self.memory.pool);
        if self.memory.pool.available() < 2 {
            self.reclaim_blocks(2);
        }
        if !self.delivery.is_open(id) {
            return false;
        }
        let (now, Delivery { connections, recipients, limits, flush_wanted, .. }) =
            (self.clock.now(), &mut self.delivery);
        let Connection { outbox, is_blocked, is_operator, player, .. } = &mut connections[id];
        let excused_bytes = player.map_or(0, |player| recipients[player].reader.excused_bytes(now));
        if outbox.backlog_bytes() + bytes > limits.backlog_bytes_of(*is_operator) + excused_bytes {
            self.drop_slow_reader(id, Reason::Backlog, usize::MAX);
        } else if outbox.push(&mut self.memory.pool, item).is_ok() {
            *flush_wanted |= !*is_blocked
                && !outbox.has_later()
                && outbox.backlog_bytes() > limits.flush_bytes();
            self.delivery.gather(id, now);
        } else {
            debug_assert!(false, "shedding has freed the blocks for an entry");
            self.cut_off(id, Reason::Overloaded);
        }
        self.delivery.is_open(id)
    }
}
