//! A connection's record, and its beginning.

use core::net::{IpAddr, SocketAddr};
use core::num::NonZeroU16;
use core::time::Duration;

use super::flow::Wait;
use super::input::Transport;
use super::outbox::Outbox;
use super::path::Path;
use super::rates::Rates;
use super::ticks::TickWait;
use super::turns::{Account, Reading};
use super::{Delivery, Output};
use crate::base::{ConnectionId, Gcra, PlayerId, Protocol, Timer, work};
use crate::memory::{ByteQueue, Payer};
use crate::reason::Reason;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// A handshake is sure of only this long when connections are short.
const HURRIED_HANDSHAKE_TIME: Duration = Duration::from_secs(1);
/// A platform may accept so many connections before it next closes any.
const ACCEPT_BURST: usize = 64;
/// An address has so many beyond its players', since a browser loads a page through several.
const PAGE_CONNECTIONS: usize = 16;

/// Closing a socket that has unread input resets it and loses its last output, so it closes in steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Open,
    /// The connection is sending its last output. From here on, its input is thrown away.
    Flushing,
    /// The connection is shut for writing, and waits for the peer to hang up.
    Lingering,
    /// Only the platform's close is left.
    Finished,
}

pub(crate) struct Connection {
    /// The port is 0 if a proxy gave the address.
    pub peer: SocketAddr,
    pub is_forwarded: bool,
    pub payer: Payer,
    pub protocol: Protocol,
    /// The player is taken off as soon as the connection starts to close.
    pub player: Option<PlayerId>,
    /// Its place in the order in which connections began. A WebSocket begins with its upgrade.
    pub arrival: u64,
    opened_at_ms: u64,
    pub(super) is_operator: bool,
    pub(super) rates: Rates,
    pub(super) transport: Transport,
    pub(super) phase: Phase,
    /// The stream's frames that wait for a turn, and the start of one whose end has not come.
    pub(super) input: ByteQueue,
    /// Frames that came in datagrams, and wait for a turn.
    pub(super) buffered_datagrams: ByteQueue,
    /// Why it closes once those frames have been handled.
    pub(super) ending: Option<Reason>,
    /// Whether its socket has failed meanwhile.
    pub(super) is_broken: bool,
    /// It uses this only if its address has no limits.
    pub(super) account: Account,
    pub(super) awaits_turn: bool,
    pub(super) reading: Reading,
    /// The reader that it waits for.
    pub(super) wait: Option<Wait>,
    /// What it has sent to readers who are behind, without being heavy.
    pub(super) ordinary: Gcra,
    pub(super) outbox: Outbox,
    /// An open connection has a path if its client asked for datagrams.
    pub(super) path: Option<Path>,
    /// Where the relay takes its datagrams, if the platform has said so.
    pub(super) udp_port: Option<NonZeroU16>,
    /// Whether it is in Delivery's `due` queue.
    pub(super) is_due: bool,
    /// Whether its output is being gathered, and since when.
    pub(super) is_gathering: bool,
    pub(super) gathering_since: Duration,
    pub(super) tick: TickWait,
    /// Whether the platform is writing to the socket, or waiting for it to take more.
    pub(super) is_blocked: bool,
    /// Whether its last write left output over.
    pub(super) is_backed_up: bool,
    pub(super) last_written: usize,
    /// Whether its write waits for the next round, since this one has had enough output.
    pub(super) is_write_put_off: bool,
    /// Whether the platform has copied its output, and has yet to confirm it.
    pub(super) is_unconfirmed: bool,
    pub(super) input_ended: bool,
    /// How many heartbeats have passed since it last sent anything.
    pub(super) silent_ticks: u8,
}

impl Connection {
    fn new(
        protocol: Protocol,
        peer: SocketAddr,
        payer: Payer,
        now: Duration,
        arrival: u64,
    ) -> Self {
        Self {
            peer,
            is_forwarded: false,
            payer,
            protocol,
            player: None,
            arrival,
            opened_at_ms: now.as_millis() as u64,
            is_operator: false,
            rates: Rates::default(),
            transport: Transport::first_of(protocol),
            phase: Phase::Open,
            input: ByteQueue::default(),
            buffered_datagrams: ByteQueue::default(),
            ending: None,
            is_broken: false,
            account: Account::default(),
            awaits_turn: false,
            reading: Reading::Free,
            wait: None,
            ordinary: Gcra::default(),
            outbox: Outbox::default(),
            path: None,
            udp_port: None,
            is_due: false,
            is_gathering: false,
            gathering_since: Duration::ZERO,
            tick: TickWait::default(),
            is_blocked: false,
            is_backed_up: false,
            last_written: 0,
            is_write_put_off: false,
            is_unconfirmed: false,
            input_ended: false,
            silent_ticks: 0,
        }
    }

    pub(super) fn has_datagrams(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.owes_answer || self.outbox.has_datagrams())
    }
}

impl Delivery<'_> {
    pub fn is_open(&self, id: ConnectionId) -> bool {
        self.connections.get(id).is_some_and(|connection| connection.phase == Phase::Open)
    }

    /// Counts a proxy's connection as its client's from now on, even if that client has too many.
    pub fn forward(
        &mut self,
        id: ConnectionId,
        client: IpAddr,
        payer: Payer,
    ) -> Result<(), Reason> {
        let within_limit = self.check_connection_limit(payer);
        self.set_payer(id, payer);
        let connection = &mut self.connections[id];
        (connection.peer, connection.is_forwarded) = ((client, 0).into(), true);
        within_limit
    }

    pub(super) fn set_payer(&mut self, id: ConnectionId, payer: Payer) {
        let old = core::mem::replace(&mut self.connections[id].payer, payer);
        self.connection_counts[old] -= 1;
        self.connection_counts[payer] += 1;
    }

    pub(super) fn remove_connection(&mut self, id: ConnectionId) {
        let connection = &self.connections[id];
        self.connection_counts[connection.payer] -= 1;
        self.unconfirmed -= usize::from(connection.is_unconfirmed);
        self.connections.remove(id);
    }

    /// Each player can have two connections, since it may resume while its old one still looks open.
    fn check_connection_limit(&self, payer: Payer) -> Result<(), Reason> {
        let most =
            self.limits.players_per_address.saturating_mul(2).saturating_add(PAGE_CONNECTIONS);
        if payer.is_limited() && self.connection_counts[payer] as usize >= most {
            return Err(Reason::TooManyConnections);
        }
        Ok(())
    }
}

impl Output<'_> {
    /// Adds a connection, and starts the timer for its handshake.
    pub fn add_connection(
        &mut self,
        protocol: Protocol,
        peer: SocketAddr,
        payer: Payer,
    ) -> Result<ConnectionId, Reason> {
        self.delivery.check_connection_limit(payer)?;
        let Delivery { limits, connections, .. } = &self.delivery;
        let (count, most) =
            (connections.len(), limits.max_connections().min(connections.capacity()));
        if count + ACCEPT_BURST.min(most / 8) >= most {
            self.evict_idle_connection();
        }
        self.delivery.arrivals += 1;
        let connection = Connection::new(protocol, peer, payer, self.now(), self.delivery.arrivals);
        let id = (count < most).then(|| self.delivery.connections.insert(connection));
        let id = id.flatten().ok_or(Reason::ServerFull)?;
        self.delivery.connection_counts[payer] += 1;
        self.delivery.open_account(id);
        self.clock.set(Timer::Deadline, id, HANDSHAKE_TIME);
        Ok(id)
    }

    /// Counts and logs a socket that did not become a connection.
    pub fn note_refused_socket(&mut self, peer: SocketAddr, reason: Reason) {
        self.delivery.traffic.note_disconnect(reason);
        self.log_refusal(peer, &reason.sentence());
    }

    /// Ends the oldest connection that has no player, so that those who say nothing keep nobody out.
    fn evict_idle_connection(&mut self) {
        self.delivery.count_unpaid_work(work::RECORD * self.delivery.connections.len());
        let idle = self.delivery.connections.iter().filter(|(_, connection)| {
            connection.player.is_none()
                && connection.phase != Phase::Finished
                && self.now() - Duration::from_millis(connection.opened_at_ms)
                    >= HURRIED_HANDSHAKE_TIME
        });
        if let Some((oldest, _)) = idle.min_by_key(|(_, connection)| connection.opened_at_ms) {
            self.cut_off(oldest, Reason::HandshakeTimeout);
            self.finish(oldest);
        }
    }
}
