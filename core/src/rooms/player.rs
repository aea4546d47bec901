//! A player's record.

use core::net::SocketAddr;
use core::ops::{Index, IndexMut};
use core::time::Duration;

use heapless::Vec;

use super::seats::{Role, Seat};
use super::{Application, Rooms, ServerLoad, TicketRoom};
use crate::base::{Gcra, PlayerId, Protocol, RoomId};
use crate::memory::{Buffer, Payer, StateStore};
use crate::wire::classic;
use crate::wire::position::Position;
use crate::wire::request::{MAX_TEXT_BYTES, Text};

pub(crate) struct Player {
    /// The number rises with each player that is admitted.
    pub number: u64,
    pub protocol: Protocol,
    /// The address that the player first came from pays for it.
    pub payer: Payer,
    pub is_operator: bool,
    /// Where it last connected from.
    pub peer: SocketAddr,
    /// A classic name need not be UTF-8.
    pub name: Vec<u8, MAX_TEXT_BYTES, u8>,
    /// The frame that announces this player to its room. It is kept, so that a newcomer's roster
    /// costs a reference for each room-mate rather than a copy.
    pub join_frame: Option<Buffer>,
    /// A native player's is blank.
    pub uuid: classic::Id,
    /// A classic player's is blank.
    pub session: Session,
    pub(super) seat: Option<Seat>,
    /// Change it through [`Rooms::add_application`] and [`Rooms::remove_application`].
    pub application: Option<Application>,
    pub(super) state: StateStore,
    /// What its room's host has written for it alone.
    pub(super) private_state: StateStore,
    /// How many times it has taken a seat, which tells one stay in a room from the next.
    pub stays: u16,
}

/// What a native player has beyond a classic one.
#[derive(Default)]
pub(crate) struct Session {
    pub secret: u128,
    pub reloads: u32,
    /// The attempt that connected it last.
    pub attempt: Attempt,
    /// Its wrong codes and passwords, which count here if its address has no limits.
    pub guesses: Gcra,
    /// Its requests that a match's server has to hear of.
    pub server_notices: Gcra,
    /// A keyed hash of the game and its version.
    pub game_key: u64,
    /// A keyed hash of the device.
    pub device: u64,
    /// The account in the player's ticket.
    pub account: Option<Text>,
    /// The name that the ticket gives the account.
    pub account_name: Option<Buffer>,
    /// Which key signed that ticket.
    pub key_id: u32,
    /// Whether an operator's powers end at its own game and version.
    pub is_confined: bool,
    pub ticket_room: Option<TicketRoom>,
    pub properties: Option<Buffer>,

    /// When the player's game last showed that it runs.
    pub active_at: Duration,
    /// When the player last sent anything, paused or not.
    pub heard_at: Duration,
    /// The hold that its client asked for, which silence uses up too.
    pub hold_ms: Option<u32>,
    /// Whether its client knows the frames of private State, and the notice `host_lost`.
    pub takes_private_state: bool,
    pub paused: bool,
    /// Change it through [`Rooms::set_away`].
    pub away: bool,

    pub team: u8,
    pub ready: bool,
    pub position: Option<Position>,
    /// The last tick that it was on time for.
    pub on_time_tick: Option<u64>,
    /// Whether the relay has written one of the player's keys since its last write arrived.
    pub was_overwritten: bool,
    /// The room that an operator's Records go to.
    pub restoring: Option<RoomId>,
    pub load: ServerLoad,
}

/// One try to connect a session.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attempt {
    /// The client's own count of its tries, if it keeps one.
    pub number: Option<u32>,
    /// Its connection's place in the order in which the relay's connections began.
    pub arrival: u64,
}

impl Attempt {
    pub fn is_before(self, other: Self) -> bool {
        self.number.zip(other.number).map_or(self.arrival < other.arrival, |(a, b)| a < b)
    }
}

impl Player {
    pub fn room(&self) -> Option<RoomId> {
        self.seat.as_ref().map(|seat| seat.room)
    }

    pub fn role(&self) -> Role {
        self.seat.as_ref().map_or(Role::Player, |seat| seat.role)
    }

    pub fn is_spectator(&self) -> bool {
        self.role() == Role::Spectator
    }

    /// The id by which its room knows the player, or 0 if it is in none.
    pub fn id_in_room(&self) -> u32 {
        self.seat.as_ref().map_or(0, |seat| seat.number as u32)
    }

    /// Unlike the id, this is a small number that a later player of the room may get too.
    pub fn seat_index(&self) -> u16 {
        self.seat.as_ref().map_or(0, |seat| seat.index)
    }
}

impl Session {
    pub fn note_activity(&mut self, now: Duration) {
        self.heard_at = now;
        if !self.paused {
            self.active_at = now;
        }
    }

    /// How long its seat is held, on a relay that allows `longest`.
    pub fn hold_time(&self, longest: Duration) -> Duration {
        self.hold_ms.map_or(longest, |ms| Duration::from_millis(ms.into()).min(longest))
    }
}

impl Index<PlayerId> for Rooms<'_> {
    type Output = Player;

    fn index(&self, player: PlayerId) -> &Player {
        &self.players[player]
    }
}

impl IndexMut<PlayerId> for Rooms<'_> {
    fn index_mut(&mut self, player: PlayerId) -> &mut Player {
        &mut self.players[player]
    }
}

impl Rooms<'_> {
    pub fn add_player(
        &mut self,
        protocol: Protocol,
        peer: SocketAddr,
        payer: Payer,
        is_operator: bool,
    ) -> Option<PlayerId> {
        self.players_admitted += 1;
        let player = self.players.insert(Player {
            number: self.players_admitted,
            protocol,
            payer,
            is_operator,
            peer,
            name: Vec::new(),
            join_frame: None,
            uuid: [0; _],
            session: Session::default(),
            seat: None,
            application: None,
            state: StateStore::default(),
            private_state: StateStore::default(),
            stays: 0,
        })?;
        self.operators.count += usize::from(is_operator);
        self.census.add(&self.players[player]);
        Some(player)
    }

    /// Removes the record of a player who has no seat and keeps nothing in the pool.
    pub fn remove_player(&mut self, player: PlayerId) {
        if self.players[player].is_operator {
            self.operators.count -= 1;
            self.operators.stop_watching(player);
            self.remove_offers(player);
        }
        self.census.remove(&self.players[player]);
        self.players.remove(player);
    }

    /// Operators are not players.
    pub fn player_count(&self) -> usize {
        self.players.len() - self.operators.count
    }
}
