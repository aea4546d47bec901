//! Delivery: connections, and getting messages out through them. It knows nothing of rooms.
//!
//! | File | Its job |
//! |---|---|
//! | `connection`, `closing` | A connection's record, and how it begins and ends. |
//! | `input`, `rates` | Unwraps what a connection sends, keeps what cannot be handled yet, and limits its rate. |
//! | `recipient`, `history` | What a player has been sent and has sent, across its connections. |
//! | `send`, `outbox`, `items` | Queues a message or a key of State for one player. |
//! | `pieces` | Makes large output a piece at a time. |
//! | `gather`, `ticks`, `write` | Decides when an outbox is written, and hands its bytes to the platform. |
//! | `path` | The datagrams beside a connection. |
//! | `turns`, `flow`, `shedding` | The three rules for load: work, flow and memory. |
//! | `checkpoint` | Carries each player's stream across a restart. |

mod checkpoint;
mod closing;
mod connection;
mod flow;
mod gather;
mod history;
mod input;
mod items;
mod outbox;
mod path;
mod pieces;
mod rates;
mod recipient;
mod send;
mod shedding;
mod ticks;
mod turns;
mod write;

use core::fmt::Display;
use core::net::SocketAddr;
use core::time::Duration;

use heapless::deque::DequeView;
use heapless::{Deque, Vec, VecView};

use crate::base::{Clock, ConnectionId, Journal, PlayerId};
use crate::containers::table::{Slot, Table};
use crate::limits::Limits;
use crate::memory::{Memory, PerPayer};
use crate::reason::Reason;
pub(crate) use connection::Connection;
use gather::Gathering;
pub(crate) use input::Input;
pub(crate) use items::KeyRange;
pub(crate) use outbox::{Lookup, Reliability};
pub(crate) use rates::Traffic;
pub(crate) use recipient::Recipient;
use recipient::Recipients;
pub(crate) use ticks::Timing;
use turns::{Account, Step, Turns};
pub use write::Action;

/// All that sending can touch. A message takes blocks, which can close a slow connection, which sets
/// a timer and writes to the log. Code that has only this cannot change a player or a room.
pub(crate) struct Output<'a> {
    pub delivery: Delivery<'a>,
    pub memory: Memory<'a>,
    pub clock: Clock<'a>,
    pub journal: Journal,
}

impl Output<'_> {
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    pub fn limits(&self) -> &Limits {
        &self.delivery.limits
    }

    pub fn log_refusal(&mut self, peer: SocketAddr, cause: &dyn Display) {
        self.journal.refusal(self.clock.now(), peer, cause);
    }
}

pub(crate) struct DeliveryStorage<const N: usize> {
    connections: Vec<Slot<Connection>, N>,
    connection_counts: Vec<u32, N>,
    recipients: Vec<Recipient, N>,
    due: Deque<ConnectionId, N>,
    put_off: Deque<ConnectionId, N>,
    gathering: Deque<ConnectionId, N>,
    tick_queue: Deque<ConnectionId, N>,
    dropped: Vec<(PlayerId, Reason), N>,
    weights: Vec<usize, N>,
    accounts: Vec<Account, N>,
    turn_queues: [Deque<ConnectionId, N>; 3],
}

impl<const N: usize> DeliveryStorage<N> {
    pub const fn new() -> Self {
        Self {
            connections: Vec::new(),
            connection_counts: Vec::new(),
            recipients: Vec::new(),
            due: Deque::new(),
            put_off: Deque::new(),
            gathering: Deque::new(),
            tick_queue: Deque::new(),
            dropped: Vec::new(),
            weights: Vec::new(),
            accounts: Vec::new(),
            turn_queues: [const { Deque::new() }; 3],
        }
    }
}

pub(crate) struct Delivery<'a> {
    limits: Limits,
    max_frame_bytes: usize,
    connections: Table<'a, ConnectionId, Connection>,
    connection_counts: PerPayer<'a, u32>,
    recipients: Recipients<'a>,
    /// Connections that the platform has something to do for.
    due: &'a mut DequeView<ConnectionId>,
    gathering: Gathering<'a>,
    /// Connections that have waited for a tick, oldest first. Some may have been written or closed since.
    tick_queue: &'a mut DequeView<ConnectionId>,
    /// The pool's least use since the platform was last given all output.
    used_at_flush: usize,
    /// Whether so much was queued since then that all of it should go now.
    flush_wanted: bool,
    /// How many connections have output that was copied and is not confirmed yet.
    unconfirmed: usize,
    /// Players who lost their connection, and whose rooms have yet to hear of it.
    dropped: &'a mut VecView<(PlayerId, Reason)>,
    /// How many connections have begun, which orders their hellos.
    arrivals: u64,
    step: Step,
    turns: Turns<'a>,
    /// The output that the platform has copied in this round, and whether that is limited.
    round_output_bytes: usize,
    is_rationed: bool,
    rationed_until: Duration,
    /// No reader with less waiting is behind, as of the start of this round.
    allowance_bytes: usize,
    /// Connections whose write waits for the next round.
    put_off: &'a mut DequeView<ConnectionId>,
    /// Shedding adds up here what each address holds.
    weights: PerPayer<'a, usize>,
    traffic: Traffic,
    /// WebTransport is offered once the platform has a certificate for it.
    pub certificate_hash: Option<[u8; 32]>,
}

impl<'a> Delivery<'a> {
    pub fn new<const N: usize>(
        storage: &'a mut DeliveryStorage<N>,
        limits: Limits,
        max_frame_bytes: usize,
    ) -> Self {
        let payers = limits.address_buckets();
        storage.due.clear();
        storage.put_off.clear();
        storage.tick_queue.clear();
        storage.dropped.clear();
        Self {
            limits,
            max_frame_bytes,
            connections: Table::new(&mut storage.connections),
            connection_counts: PerPayer::new(&mut storage.connection_counts, payers),
            recipients: Recipients::new(&mut storage.recipients),
            due: &mut storage.due,
            gathering: Gathering::new(&mut storage.gathering),
            tick_queue: &mut storage.tick_queue,
            used_at_flush: 0,
            flush_wanted: false,
            unconfirmed: 0,
            dropped: &mut storage.dropped,
            arrivals: 0,
            step: Step::default(),
            turns: Turns::new(
                PerPayer::new(&mut storage.accounts, payers),
                storage.turn_queues.each_mut().map(Deque::as_mut_view),
            ),
            round_output_bytes: 0,
            is_rationed: false,
            rationed_until: Duration::ZERO,
            allowance_bytes: 0,
            put_off: &mut storage.put_off,
            weights: PerPayer::new(&mut storage.weights, payers),
            traffic: Traffic::ZERO,
            certificate_hash: None,
        }
    }

    pub fn connections(&self) -> &Table<'a, ConnectionId, Connection> {
        &self.connections
    }

    pub fn max_frame_bytes(&self) -> usize {
        self.max_frame_bytes
    }

    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    /// Counts the blocks of every connection and history.
    #[cfg(feature = "audit")]
    pub fn audit(&self, audit: &mut crate::memory::Audit) {
        for (_, connection) in self.connections.iter() {
            audit.own(connection.input.blocks() + connection.buffered_datagrams.blocks());
            connection.outbox.audit(audit);
        }
        self.recipients.all().iter().for_each(|recipient| recipient.history.audit(audit));
    }
}
