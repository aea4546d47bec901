//! Delivery's record of a player, which outlives its connections: how far its stream has come each way.

use core::ops::{Index, IndexMut};
use core::time::Duration;

use heapless::VecView;

use super::flow::Reader;
use super::history::History;
use super::rates::Rates;
use super::{Connection, Delivery, Output, Reliability};
use crate::base::{ConnectionId, PlayerId, Protocol};
use crate::memory::Payer;
use crate::reason::Reason;
use crate::wire::checkpoint::fields;
use crate::wire::native;

/// An Ack can cost a write of its own, so it waits for this much input, or for a ping.
const ACK_FRAMES: u32 = 32;
const ACK_BYTES: usize = 16 << 10;
/// A client whose pings cannot be read yet gets an Ack this often.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Recipient {
    /// The connection is taken off as soon as it starts to close.
    pub(super) connection: Option<ConnectionId>,
    pub(super) payer: Payer,
    pub(super) is_operator: bool,
    pub(super) allows_gaps: bool,
    pub(super) reader: Reader,
    /// Why Delivery closed its connection, until that is logged.
    pub(super) cut_off: Option<Reason>,
    /// The rates of its last connection are kept, or resuming would be a way round them.
    pub(super) rates: Rates,
    pub(super) history: History,
    /// How many counted frames the player has sent, and how many of them it has been told of.
    received: u32,
    acknowledged: u32,
    unacknowledged_bytes: usize,
    acknowledged_at: Duration,
}

fields!(Recipient: received, allows_gaps, history; except connection, payer, is_operator, reader, cut_off,
    rates, acknowledged, unacknowledged_bytes, acknowledged_at);

/// A record for each slot of the player table. That of a free slot is blank.
pub(super) struct Recipients<'a>(&'a mut VecView<Recipient>);

impl<'a> Recipients<'a> {
    pub fn new(records: &'a mut VecView<Recipient>) -> Self {
        records.clear();
        Self(records)
    }

    pub fn all(&self) -> &[Recipient] {
        self.0
    }

    pub fn all_mut(&mut self) -> &mut [Recipient] {
        self.0
    }
}

impl Index<PlayerId> for Recipients<'_> {
    type Output = Recipient;

    fn index(&self, player: PlayerId) -> &Recipient {
        &self.0[player.slot()]
    }
}

impl IndexMut<PlayerId> for Recipients<'_> {
    fn index_mut(&mut self, player: PlayerId) -> &mut Recipient {
        &mut self.0[player.slot()]
    }
}

impl Delivery<'_> {
    /// Gives a new player its record.
    pub fn add_recipient(&mut self, player: PlayerId, payer: Payer, is_operator: bool) {
        let records = &mut self.recipients.0;
        records.extend((records.len()..=player.slot()).map(|_| Recipient::default()));
        self.recipients[player] = Recipient { payer, is_operator, ..Recipient::default() };
    }

    /// Gives a new player its first connection, whose rates it takes on.
    pub fn attach_first(&mut self, player: PlayerId, id: ConnectionId) {
        self.recipients[player].rates = self.connections[id].rates;
        self.attach(player, id);
    }

    /// Makes a connection the player's. Returns how many counted frames the player has sent, which
    /// the `welcome` acknowledges.
    pub fn attach(&mut self, player: PlayerId, id: ConnectionId) -> u32 {
        // A game's servers must not use up the connections of the players who share their address.
        if self.recipients[player].is_operator {
            self.set_payer(id, Payer::default());
        }
        let (recipient, connection) = (&mut self.recipients[player], &mut self.connections[id]);
        connection.player = Some(player);
        (connection.is_operator, connection.rates) = (recipient.is_operator, recipient.rates);
        recipient.connection = Some(id);
        (recipient.acknowledged, recipient.unacknowledged_bytes) = (recipient.received, 0);
        recipient.received
    }

    /// Notes whether a player's client would rather miss events than lose its seat.
    pub fn set_allows_gaps(&mut self, player: PlayerId, allows_gaps: bool) {
        self.recipients[player].allows_gaps = allows_gaps;
    }

    pub fn connection_of(&self, player: PlayerId) -> Option<ConnectionId> {
        self.recipients[player].connection
    }

    /// Whether a player has acknowledged more than `received` frames.
    pub fn is_count_outdated(&self, player: PlayerId, received: u32) -> bool {
        self.recipients[player].history.is_outdated(received)
    }
}

impl Output<'_> {
    /// Blanks the record of a player who has no connection.
    pub fn remove_recipient(&mut self, player: PlayerId) {
        let mut recipient = core::mem::take(&mut self.delivery.recipients[player]);
        recipient.history.forget_all(&mut self.memory.pool);
    }

    /// Forgets the frames that a player says it has. Returns whether all that it lacks is still kept.
    pub fn on_ack(&mut self, player: PlayerId, received: u32) -> Result<bool, Reason> {
        let Recipient { history, reader, .. } = &mut self.delivery.recipients[player];
        let bytes = history.bytes();
        let outcome = history.acknowledge(&mut self.memory.pool, received);
        if history.bytes() < bytes {
            reader.progress_at = self.clock.now();
        }
        outcome
    }

    /// Gives up all that a player lacks. Returns the count that it goes on from.
    pub fn skip_history(&mut self, player: PlayerId) -> u32 {
        self.delivery.recipients[player].history.forget_all(&mut self.memory.pool)
    }

    /// Queues all that a player has not acknowledged, behind the `welcome` of its new connection.
    pub fn replay(&mut self, player: PlayerId) {
        let Recipient { connection: Some(id), ref mut history, .. } =
            self.delivery.recipients[player]
        else {
            return;
        };
        match history.rewind(&mut self.memory.pool) {
            Some(missed) => self.delivery.connections[id].outbox.replay(missed),
            // Storing the welcome has shed the history. The next hello is told so.
            None => self.cut_off(id, Reason::Stalled),
        }
    }

    /// Starts both of a player's streams from zero, for a client that has lost its counts.
    pub fn restart_streams(&mut self, player: PlayerId) {
        let recipient = &mut self.delivery.recipients[player];
        core::mem::take(&mut recipient.history).forget_all(&mut self.memory.pool);
        recipient.received = 0;
    }

    /// Notes a counted frame from a player, and acknowledges it if enough have come.
    pub fn count_received(&mut self, player: PlayerId, bytes: usize) {
        let recipient = &mut self.delivery.recipients[player];
        recipient.received = recipient.received.wrapping_add(1);
        recipient.unacknowledged_bytes += bytes;
        if recipient.received.wrapping_sub(recipient.acknowledged) >= ACK_FRAMES
            || recipient.unacknowledged_bytes >= ACK_BYTES
        {
            self.send_ack(player);
        }
    }

    /// Pings wait behind a large frame, or one that must wait, and their sender must not take the link
    /// for a dead one.
    pub fn send_ack_for_progress(&mut self, id: ConnectionId) {
        if let Connection { player: Some(player), protocol: Protocol::Native, .. } =
            self.delivery.connections[id]
            && self.now() - self.delivery.recipients[player].acknowledged_at >= PROGRESS_INTERVAL
        {
            self.send_ack(player);
        }
    }

    pub fn send_ack_if_owed(&mut self, player: PlayerId) {
        let recipient = &self.delivery.recipients[player];
        if recipient.acknowledged != recipient.received {
            self.send_ack(player);
        }
    }

    pub fn send_ack(&mut self, player: PlayerId) {
        let recipient = &mut self.delivery.recipients[player];
        (recipient.acknowledged, recipient.unacknowledged_bytes) = (recipient.received, 0);
        recipient.acknowledged_at = self.clock.now();
        let ack = native::ack(recipient.received);
        self.send_to_player(player, Reliability::Once, &ack);
    }
}
