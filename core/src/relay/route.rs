//! Decides who gets a message, and puts it in their outboxes.

use super::{Connection, Player, PlayerId, Relay, RoomId};
use crate::reason::Reason;
use crate::storage::pool::Buffer;
use crate::storage::table::Handle;

/// A part of a room.
#[derive(Clone, Copy)]
pub(crate) enum Audience {
    AllBut(PlayerId),
    /// Leaves out those whom the room has not been told of, who are still in their handshake.
    AnnouncedBut(PlayerId),
}

impl Audience {
    fn includes(self, id: PlayerId, player: &Player) -> bool {
        match self {
            Self::AllBut(other) => id != other,
            Self::AnnouncedBut(other) => id != other && player.card.is_some(),
        }
    }
}

impl Relay<'_> {
    /// Sends a frame to part of a room. Whoever cannot be given it is closed, so there is no gap.
    pub(crate) fn broadcast(&mut self, room: RoomId, audience: Audience, frame: &[u8]) {
        let message = self.store(frame);
        for position in self.seats_of(room) {
            let id = self.seats.at(position);
            let player = &self.players[id];
            if audience.includes(id, player)
                && let Some(connection) = player.connection
            {
                self.deliver(connection, message);
            }
        }
        self.release(message);
    }

    /// Sends a frame to one connection, or closes it.
    pub(crate) fn send(&mut self, connection: Handle<Connection>, frame: &[u8]) {
        let message = self.store(frame);
        self.deliver(connection, message);
        self.release(message);
    }

    /// Adds a reference to `message` to an outbox. `None` is a message that found no room.
    pub(crate) fn deliver(&mut self, handle: Handle<Connection>, message: Option<Buffer>) {
        let Some(message) = message else {
            return self.close(handle, Reason::Overloaded);
        };
        while self.is_open(handle) {
            let outbox = &mut self.connections[handle].outbox;
            if outbox.backlog_bytes() + self.pool.len(message) > self.limits.backlog_bytes {
                self.close(handle, Reason::Backlog);
            } else if outbox.push(&mut self.pool, message).is_ok() {
                return self.mark_due(handle);
            } else if !self.shed_load() {
                self.close(handle, Reason::Overloaded);
            }
        }
    }

    fn release(&mut self, message: Option<Buffer>) {
        if let Some(message) = message {
            self.pool.release(message);
        }
    }
}
