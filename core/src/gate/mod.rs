//! The Gate: who may come in. It sends nothing, and knows a player only by its id.
//!
//! | File | Its job |
//! |---|---|
//! | `access`, `tickets` | Which proxies, web origins and tickets are believed, and who is logged in. |
//! | `addresses` | What one address may have and do. |
//! | `bans` | Accounts, addresses and devices that may not connect. |
//! | `stage` | Whether the relay is running or stopping. |
//! | `checkpoint` | Carries the bans across a restart. |

mod access;
mod addresses;
mod bans;
mod checkpoint;
mod stage;
mod tickets;

use core::time::Duration;

use heapless::Vec;

use crate::base::{KeyedHash, PlayerId};
use crate::containers::index::Index;
use crate::limits::Limits;
use crate::memory::PerPayer;
use crate::wire::ticket::TicketKey;
pub use access::Access;
use addresses::Usage;
pub(crate) use bans::Identity;
pub(crate) use stage::Stage;

pub(crate) struct GateStorage<const N: usize> {
    logins: Vec<(u64, PlayerId), N>,
    usage: Vec<Usage, N>,
    bans: Vec<(u64, Duration), N>,
}

impl<const N: usize> GateStorage<N> {
    pub const fn new() -> Self {
        Self { logins: Vec::new(), usage: Vec::new(), bans: Vec::new() }
    }
}

pub(crate) struct Gate<'a> {
    pub access: Access<'a>,
    pub stage: Stage,
    hash: KeyedHash,
    ticket_keys: Vec<TicketKey, 2>,
    /// The time since 1970, once the platform has given it.
    pub wall_clock: Option<Duration>,
    /// Players with a ticket, by a keyed hash of their game and account.
    logins: Index<'a, u64, PlayerId>,
    usage: PerPayer<'a, Usage>,
    players_per_address: usize,
    rooms_per_minute: usize,
    /// When each ban ends, by a keyed hash of an account, an address or a device.
    bans: Index<'a, u64, Duration>,
}

impl<'a> Gate<'a> {
    pub fn new<const N: usize>(
        storage: &'a mut GateStorage<N>,
        limits: &Limits,
        hash: KeyedHash,
    ) -> Self {
        Self {
            access: Access::default(),
            stage: Stage::new(limits.empty_time),
            hash,
            ticket_keys: Vec::new(),
            wall_clock: None,
            logins: Index::new(&mut storage.logins),
            usage: PerPayer::new(&mut storage.usage, limits.address_buckets()),
            players_per_address: limits.players_per_address,
            rooms_per_minute: limits.rooms_per_minute,
            bans: Index::new(&mut storage.bans),
        }
    }
}
