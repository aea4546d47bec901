//! A connection's life: admission, and the steps of closing.

use core::fmt;
use core::net::SocketAddr;
use core::time::Duration;

use super::outbox::Outbox;
use super::{PlayerId, Relay, Timer};
use crate::reason::Reason;
use crate::storage::queue::ByteQueue;
use crate::storage::table::Handle;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// How long a closing connection has to take its last output and hang up.
const LINGER_TIME: Duration = Duration::from_secs(5);

/// What a listening port speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// The protocol of *Squash the Creeps*.
    Classic,
}

/// Names a connection, and no later one that takes its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(u64);

impl ConnectionId {
    /// A small number that no other live connection has, to index the host's own table by.
    pub fn slot(self) -> usize {
        self.handle().index()
    }

    /// The id as a poller's token. The top bit is never set, so the host has those tokens to itself.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub(crate) fn handle(self) -> Handle<Connection> {
        Handle::from_bits(self.0)
    }
}

impl From<Handle<Connection>> for ConnectionId {
    fn from(handle: Handle<Connection>) -> Self {
        Self(handle.to_bits())
    }
}

/// Closing a socket that has unread input resets it and loses its last output. Hence the steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Open,
    /// Sending its last output. From here on, input is thrown away.
    Flushing,
    /// Shut for writing, and waiting for the peer to hang up.
    Lingering,
    /// Only the host's close is left.
    Finished,
}

pub(crate) struct Connection {
    pub peer: SocketAddr,
    pub phase: Phase,
    pub player: Option<PlayerId>,
    /// The start of a frame whose end has not come.
    pub partial: ByteQueue,
    pub outbox: Outbox,
    /// Whether it is in the relay's `due` queue.
    pub due: bool,
    /// Whether the host is waiting for the socket to take more.
    pub blocked: bool,
    pub input_ended: bool,
}

impl Relay<'_> {
    /// Takes on a new socket. On `None` there is no room even to turn it away in order: close it.
    pub fn handle_connect(&mut self, protocol: Protocol, peer: SocketAddr) -> Option<ConnectionId> {
        let connection = Connection {
            peer,
            phase: Phase::Open,
            player: None,
            partial: ByteQueue::default(),
            outbox: Outbox::default(),
            due: false,
            blocked: false,
            input_ended: false,
        };
        let has_room = self.connections.len() < self.limits.max_connections();
        let Some(handle) = has_room.then(|| self.connections.insert(connection)).flatten() else {
            let reason = Reason::ServerFull;
            self.journal.warn(self.now, format_args!("refused {peer}: {reason}"));
            return None;
        };
        self.set_timer(Timer::Deadline, handle, HANDSHAKE_TIME);
        let greeted = match protocol {
            Protocol::Classic => self.greet_classic(handle),
        };
        if let Err(reason) = greeted {
            self.close(handle, reason);
        }
        self.settle();
        Some(handle.into())
    }

    /// The peer has shut its side. Output that is waiting is still sent.
    pub fn handle_end_of_input(&mut self, id: ConnectionId) {
        let handle = id.handle();
        let Some(connection) = self.connections.get_mut(handle) else {
            return;
        };
        connection.input_ended = true;
        self.close(handle, Reason::Disconnected);
        self.mark_due(handle);
        self.settle();
    }

    /// The socket is broken. `cause` goes in the log.
    pub fn handle_error(&mut self, id: ConnectionId, cause: &dyn fmt::Display) {
        let handle = id.handle();
        if self.connections.get(handle).is_some() {
            self.close_because(handle, Reason::Disconnected, cause);
            self.finish(handle);
            self.settle();
        }
    }

    /// Starts to close a connection. Its room hears in [`Self::settle`], so this is safe anywhere.
    pub(crate) fn close(&mut self, handle: Handle<Connection>, reason: Reason) {
        self.close_because(handle, reason, &reason);
    }

    fn close_because(
        &mut self,
        handle: Handle<Connection>,
        reason: Reason,
        cause: &dyn fmt::Display,
    ) {
        if self.connections[handle].phase != Phase::Open {
            return;
        }
        self.log_close(handle, reason, cause);
        self.discard_partial(handle);
        let connection = &mut self.connections[handle];
        connection.phase = Phase::Flushing;
        let player = connection.player.take();
        if reason.discards_output() {
            self.finish(handle);
        } else {
            self.set_timer(Timer::Deadline, handle, LINGER_TIME);
            self.mark_due(handle);
        }
        if let Some(player) = player {
            self.players[player].connection = None;
            let noted = self.dropped.push(player).is_ok();
            assert!(noted, "a player is dropped at most once between two settlings");
        }
    }

    /// Gives up on a closing connection's output.
    pub(super) fn finish(&mut self, handle: Handle<Connection>) {
        let connection = &mut self.connections[handle];
        connection.phase = Phase::Finished;
        connection.outbox.clear(&mut self.pool);
        self.cancel_timer(Timer::Deadline, handle);
        self.cancel_timer(Timer::Stall, handle);
        self.mark_due(handle);
    }

    pub(super) fn on_deadline(&mut self, handle: Handle<Connection>) {
        match self.connections[handle].phase {
            Phase::Open => self.close(handle, Reason::HandshakeTimeout),
            _ => self.finish(handle),
        }
    }

    /// Tells rooms who was dropped. That can drop others, so it is a loop rather than a recursion.
    pub(super) fn settle(&mut self) {
        while let Some(player) = self.dropped.pop() {
            self.depart_classic(player);
        }
    }

    fn log_close(&mut self, handle: Handle<Connection>, reason: Reason, cause: &dyn fmt::Display) {
        let Connection { peer, player, .. } = &self.connections[handle];
        let joined =
            player.map(|player| &self.players[player]).filter(|player| player.card.is_some());
        let level = if reason.is_refusal() { log::Level::Warn } else { log::Level::Info };
        if let Some(player) = joined
            && let Some(seat) = player.seat
        {
            let (name, room) = (player.printable_name(), self.rooms[seat.room].number);
            let line = format_args!("{name} ({peer}) left room {room}: {cause}");
            self.journal.write(self.now, level, line);
        } else if reason.is_refusal() {
            self.journal.warn(self.now, format_args!("refused {peer}: {cause}"));
        }
    }
}
