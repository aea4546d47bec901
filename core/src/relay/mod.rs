//! The [`Relay`]: the calls that a platform makes. It owns the parts, and hands each handler those
//! that it needs. No other folder can see it.
//!
//! | File | Its job |
//! |---|---|
//! | `storage`, `setup` | The memory that a relay borrows, and what a platform tells it at the start. |
//! | `input`, `time` | Takes what the sockets and the clock did, and gives turns to those who wait. |
//! | `datagrams` | Takes and gives the datagrams of UDP and WebTransport. |
//! | `dispatch` | Picks the handler for each native frame and request. |
//! | `settle` | Does what had to wait until a handler had returned. |
//! | `output` | Gives the platform its actions and bytes. |
//! | `stopping` | Stops the whole relay. |
//! | `checkpoint` | Saves the whole relay, and restores it after a restart. |
//! | `audit` | Looks inside, for the simulator. |

#[cfg(feature = "audit")]
mod audit;
mod checkpoint;
mod datagrams;
mod dispatch;
mod input;
mod output;
mod settle;
mod setup;
mod stopping;
mod storage;
mod time;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::base::{Clock, Journal, KeyedHash};
use crate::delivery::{Delivery, Output};
use crate::gate::Gate;
use crate::handlers::web::Site;
use crate::limits::Limits;
use crate::memory::{BLOCK_BYTES, Memory};
use crate::rooms::Rooms;
use crate::rules::RulesRunner;
pub use checkpoint::RestoreError;
pub use storage::Storage;

/// A whole relay, without its sockets and clock.
///
/// The program around it, the platform, repeats one round:
///
/// 1. Sleep until a socket is ready or [`poll_deadline`](Self::poll_deadline) has come.
/// 2. Call [`handle_time`](Self::handle_time). Everything after it happens at that time.
/// 3. Report what the sockets did, as much and in any order: [`handle_connect`](Self::handle_connect),
///    [`handle_input`](Self::handle_input), [`handle_writable`](Self::handle_writable),
///    [`handle_end_of_input`](Self::handle_end_of_input) and [`handle_error`](Self::handle_error).
///    With [`Limits::backpressure`], ask [`may_read`](Self::may_read) before each read.
///    A platform that serves UDP then calls [`handle_datagram`](Self::handle_datagram).
/// 4. Carry out [`poll_action`](Self::poll_action) until it gives `None`. Do that early, too,
///    whenever [`wants_flush`](Self::wants_flush) says so.
/// 5. Exit if it [`has_stopped`](Self::has_stopped).
///
/// Calls that name a connection which is gone do nothing. The same calls and seed always give the
/// same output.
///
/// ```
/// use core::time::Duration;
/// use roomlet_core::{Action, Limits, Protocol, Relay, Storage};
///
/// let mut storage = Storage::<8, 256, 1024>::new();
/// let seed = [7; 32]; // A real platform takes this from the operating system.
/// let mut relay = Relay::new(&mut storage, Limits::default(), seed);
///
/// relay.handle_time(Duration::ZERO);
/// let id = relay.handle_connect(Protocol::Classic, "127.0.0.1:50000".parse()?).unwrap();
///
/// let mut buffer = [0; 1024];
/// assert_eq!(relay.poll_action(), Some(Action::Write(id)));
/// let count = relay.copy_output(id, &mut buffer);
/// assert_eq!(count, 45); // This is the player's id, in its frame.
/// relay.confirm_output(id, count); // The socket took all of it.
/// # Ok::<(), core::net::AddrParseError>(())
/// ```
pub struct Relay<'a> {
    gate: Gate<'a>,
    rooms: Rooms<'a>,
    out: Output<'a>,
    rules: RulesRunner<'a>,
    site: Site,
    /// Where a frame that came in pieces is put together.
    frame: &'a mut [u8],
}

/// How much of a [`Relay`] is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Connections, with those that are opening or closing.
    pub connections: usize,
    /// Players, with those that are not in a room yet. Operators are not players.
    pub players: usize,
    /// Open rooms.
    pub rooms: usize,
    /// Bytes of the pool.
    pub pool_used_bytes: usize,
}

impl<'a> Relay<'a> {
    /// An empty relay. `seed` must be secret and random, since all ids, codes and tokens come from it.
    pub fn new<const CONNECTIONS: usize, const BLOCKS: usize, const FRAME_BYTES: usize>(
        storage: &'a mut Storage<CONNECTIONS, BLOCKS, FRAME_BYTES>,
        limits: Limits,
        seed: [u8; 32],
    ) -> Self {
        let limits = storage::fit(limits, CONNECTIONS, BLOCKS * BLOCK_BYTES);
        // A frame must fit well within the pool, and within a backlog.
        let max_frame_bytes = FRAME_BYTES.min(limits.pool_bytes / 8);
        let mut random = ChaCha12Rng::from_seed(seed);
        let hash = KeyedHash::new((random.next_u64(), random.next_u64()));
        Self {
            gate: Gate::new(&mut storage.gate, &limits, hash),
            rooms: Rooms::new(&mut storage.rooms, random, hash),
            out: Output {
                memory: Memory::new(
                    &mut storage.memory,
                    limits.pool_bytes,
                    limits.address_buckets(),
                ),
                delivery: Delivery::new(&mut storage.delivery, limits, max_frame_bytes),
                clock: Clock::new(&mut storage.timers),
                journal: Journal::default(),
            },
            rules: RulesRunner::new(&mut storage.rules),
            site: Site::default(),
            frame: &mut storage.frame,
        }
    }

    /// The limits in force, after they were fitted to the storage.
    pub fn limits(&self) -> &Limits {
        self.out.limits()
    }

    /// What is in use now.
    pub fn stats(&self) -> Stats {
        Stats {
            connections: self.out.delivery.connections().len(),
            players: self.rooms.player_count(),
            rooms: self.rooms.all().len(),
            pool_used_bytes: self.out.memory.pool.used() * BLOCK_BYTES,
        }
    }
}
