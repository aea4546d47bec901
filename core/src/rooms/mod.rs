//! Rooms: players, rooms and seats, and so who should get a message. It sends nothing.
//!
//! | File | Its job |
//! |---|---|
//! | `player`, `room` | The records, and adding and removing them. |
//! | `seats` | Who sits where, and who is the host. Only this file changes a seat. |
//! | `census` | How many players are in a room, in the lobby and away. |
//! | `audience` | Who gets a message or a key of State. |
//! | `state` | Whose State is whose, and which cell of the grid a player or a key is in. |
//! | `directory`, `game_versions` | Finding a room by its code, name or properties, and naming its game. |
//! | `ticks` | When a room's ticks are due, and whom the present one waits for. |
//! | `matches`, `servers` | Who waits to enter a match, and which server runs the next. |
//! | `operators` | Which operators watch, and what their powers cover. |
//! | `fields` | A player or a room as clients are told of it. |
//! | `checkpoint` | Carries all of it across a restart. |

mod audience;
mod census;
mod checkpoint;
mod directory;
mod fields;
mod game_versions;
mod matches;
mod operators;
mod player;
mod room;
mod seats;
mod servers;
mod state;
mod ticks;

use chacha20::ChaCha12Rng;
use heapless::Vec;

use crate::base::{KeyedHash, PlayerId, RoomId};
use crate::containers::grid::{Grid, GridKey};
use crate::containers::index::Index;
use crate::containers::table::{Slot, Table};
use crate::memory::StateSlot;
use crate::wire::tokens::Code;
pub(crate) use audience::Audience;
pub(crate) use census::Census;
pub(crate) use checkpoint::Restoring;
use directory::Directory;
pub(crate) use directory::{Fingerprints, RESERVED, TicketRoom};
use game_versions::{GameVersionEntry, GameVersions};
use matches::ApplicationKey;
pub(crate) use matches::{Application, Match, OpenRequest};
use operators::Operators;
pub(crate) use player::{Attempt, Player, Session};
pub(crate) use room::{NO_HOST, NativeRoom, Room};
pub(crate) use seats::Role;
use seats::SeatKey;
use servers::OfferKey;
pub(crate) use servers::{Offer, ServerLoad};
pub(crate) use state::{Owner, TeamKey};
pub(crate) use ticks::Arrival;

pub(crate) struct RoomsStorage<const N: usize, const BLOCKS: usize> {
    players: Vec<Slot<Player>, N>,
    rooms: Vec<Slot<Room>, N>,
    seats: Vec<(SeatKey, PlayerId), N>,
    vacancies: Vec<(u64, RoomId), N>,
    by_code: Vec<(Code, RoomId), N>,
    by_name: Vec<(u64, RoomId), N>,
    listed: Vec<((u64, u64), RoomId), N>,
    open: Vec<((u64, u64), RoomId), N>,
    game_versions: Vec<GameVersionEntry, N>,
    watchers: Vec<PlayerId, N>,
    offers: Vec<(OfferKey, Offer), N>,
    applications: Vec<(ApplicationKey, PlayerId), N>,
    placed_players: Vec<(GridKey, PlayerId), N>,
    /// Each key takes blocks, so the pool runs out before this does.
    placed_keys: Vec<(GridKey, StateSlot), BLOCKS>,
}

impl<const N: usize, const BLOCKS: usize> RoomsStorage<N, BLOCKS> {
    pub const fn new() -> Self {
        Self {
            players: Vec::new(),
            rooms: Vec::new(),
            seats: Vec::new(),
            vacancies: Vec::new(),
            by_code: Vec::new(),
            by_name: Vec::new(),
            listed: Vec::new(),
            open: Vec::new(),
            game_versions: Vec::new(),
            watchers: Vec::new(),
            offers: Vec::new(),
            applications: Vec::new(),
            placed_players: Vec::new(),
            placed_keys: Vec::new(),
        }
    }
}

/// Index it by a [`PlayerId`] or a [`RoomId`] for that record.
pub(crate) struct Rooms<'a> {
    /// Every id, code, token and key comes from here.
    pub random: ChaCha12Rng,
    pub hash: KeyedHash,
    pub game_versions: GameVersions<'a>,
    pub operators: Operators<'a>,
    players: Table<'a, PlayerId, Player>,
    rooms: Table<'a, RoomId, Room>,
    census: Census,
    players_admitted: u64,
    rooms_opened: u64,
    /// Who sits where: by room, then in order of arrival.
    seats: Index<'a, SeatKey, PlayerId>,
    dedicated_hosts: usize,
    standing_rooms: usize,
    offers: Index<'a, OfferKey, Offer>,
    applications: Index<'a, ApplicationKey, PlayerId>,
    directory: Directory<'a>,
    placed_players: Grid<'a, PlayerId>,
    placed_keys: Grid<'a, StateSlot>,
}

impl<'a> Rooms<'a> {
    pub fn new<const N: usize, const BLOCKS: usize>(
        storage: &'a mut RoomsStorage<N, BLOCKS>,
        random: ChaCha12Rng,
        hash: KeyedHash,
    ) -> Self {
        Self {
            random,
            hash,
            game_versions: GameVersions::new(&mut storage.game_versions),
            operators: Operators::new(&mut storage.watchers),
            players: Table::new(&mut storage.players),
            rooms: Table::new(&mut storage.rooms),
            census: Census::default(),
            players_admitted: 0,
            rooms_opened: 0,
            seats: Index::new(&mut storage.seats),
            dedicated_hosts: 0,
            standing_rooms: 0,
            offers: Index::new(&mut storage.offers),
            applications: Index::new(&mut storage.applications),
            directory: Directory {
                vacancies: Index::new(&mut storage.vacancies),
                by_code: Index::new(&mut storage.by_code),
                by_name: Index::new(&mut storage.by_name),
                listed: Index::new(&mut storage.listed),
                open: Index::new(&mut storage.open),
            },
            placed_players: Grid::new(&mut storage.placed_players),
            placed_keys: Grid::new(&mut storage.placed_keys),
        }
    }

    /// The table of players and operators.
    pub fn players(&self) -> &Table<'a, PlayerId, Player> {
        &self.players
    }

    /// The table of rooms.
    pub fn all(&self) -> &Table<'a, RoomId, Room> {
        &self.rooms
    }
}
