//! Who sits where.

use super::Rooms;
use crate::base::{PlayerId, RoomId};
use crate::containers::grid::Cell;
use crate::reason::Reason;
use crate::wire::native::HOST;
use crate::wire::request::MAX_ROOM_PLAYERS;

/// A room's slot and a seat's number.
pub(super) type SeatKey = (u32, u64);

const FIRST_PLAYER_SEAT: u64 = HOST as u64 + 1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Player,
    /// It sees what a player does, but takes none of the room's `maxPlayers` and cannot act.
    Spectator,
    DedicatedHost,
}

pub(super) struct Seat {
    pub role: Role,
    pub room: RoomId,
    /// The number rises with each arrival in the room, and is a native player's id. A dedicated
    /// host's is 1.
    pub number: u64,
    /// The index is the lowest that was free, and names the seat's bit in each slot of State.
    pub index: u16,
    pub cell: Option<Cell>,
}

/// A bit for each seat index that is taken.
#[derive(Default)]
pub(super) struct SeatIndexes([u64; (MAX_ROOM_PLAYERS + 1).div_ceil(64) as usize]);

impl SeatIndexes {
    /// Takes the lowest free one, which is therefore below the room's size.
    fn take(&mut self) -> u16 {
        let word = self.0.iter().position(|&bits| bits != u64::MAX).unwrap_or(0);
        let bit = self.0[word].trailing_ones();
        self.0[word] |= 1 << bit;
        word as u16 * 64 + bit as u16
    }

    fn free(&mut self, index: u16) {
        self.0[usize::from(index / 64)] &= !(1 << (index % 64));
    }
}

/// Changing seats.
impl Rooms<'_> {
    pub fn seat(&mut self, player: PlayerId, room: RoomId, role: Role) {
        let (last_seat, as_dedicated_host) =
            (&mut self.rooms[room].last_seat, role == Role::DedicatedHost);
        *last_seat += u64::from(!as_dedicated_host);
        let number = if as_dedicated_host { HOST.into() } else { *last_seat };
        self.seat_as(player, room, role, number);
    }

    pub(super) fn seat_as(&mut self, player: PlayerId, room: RoomId, role: Role, number: u64) {
        let record = &mut self.rooms[room];
        record.spectators += usize::from(role == Role::Spectator);
        let index = record.seat_indexes.take();
        let seat = Seat { role, room, number, index, cell: None };
        self.recount(player, |record| record.seat = Some(seat));
        self.seats.insert(seat_key(room, number), player);
        self.players[player].stays = self.players[player].stays.wrapping_add(1);
        self.dedicated_hosts += usize::from(role == Role::DedicatedHost);
        self.update_listing(room);
    }

    /// Takes a player out of its seat, once it is off the grid. Returns the room that it was in.
    pub fn unseat(&mut self, player: PlayerId) -> Option<RoomId> {
        let Seat { role, room, number, index, .. } =
            self.recount(player, |record| record.seat.take())?;
        self.rooms[room].spectators -= usize::from(role == Role::Spectator);
        self.rooms[room].seat_indexes.free(index);
        self.seats.remove(seat_key(room, number));
        self.dedicated_hosts -= usize::from(number == HOST.into());
        self.update_listing(room);
        Some(room)
    }
}

/// Looking at seats.
impl Rooms<'_> {
    /// Everyone in a room, in order of arrival, though a dedicated host is always first.
    pub fn occupants(&self, room: RoomId) -> impl ExactSizeIterator<Item = PlayerId> {
        self.seats_from(room, 0).iter().map(|&(_, player)| player)
    }

    pub fn last_occupant(&self, room: RoomId) -> Option<PlayerId> {
        self.seats_from(room, 0).last().map(|&(_, player)| player)
    }

    /// A room's players and spectators in order of arrival. A dedicated host is not one.
    pub fn members_of(&self, room: RoomId) -> impl ExactSizeIterator<Item = PlayerId> {
        self.seats_from(room, FIRST_PLAYER_SEAT).iter().map(|&(_, player)| player)
    }

    /// Those of them who are not spectators.
    pub fn each_player_in(&self, room: RoomId) -> impl Iterator<Item = PlayerId> {
        self.members_of(room).filter(|&member| !self[member].is_spectator())
    }

    /// How many of them are not spectators.
    pub fn players_in(&self, room: RoomId) -> usize {
        self.members_of(room).len() - self.rooms[room].spectators
    }

    /// A room's member by its order of arrival, from 0.
    pub fn member_at(&self, room: RoomId, order: usize) -> Option<PlayerId> {
        self.seats_from(room, FIRST_PLAYER_SEAT).get(order).map(|&(_, player)| player)
    }

    /// The room's first member whose id is at least `id`.
    pub fn first_member_from(&self, room: RoomId, id: u32) -> Option<PlayerId> {
        self.seats_from(room, FIRST_PLAYER_SEAT.max(id.into())).first().map(|&(_, player)| player)
    }

    pub fn is_empty(&self, room: RoomId) -> bool {
        self.seats_from(room, 0).is_empty()
    }

    /// Whether the next id would not fit the 32-bit integers of a client.
    pub(super) fn is_out_of_ids(&self, room: RoomId) -> bool {
        self.rooms[room].last_seat >= i32::MAX as u64
    }

    /// Whether any room has a player.
    pub fn has_matches(&self) -> bool {
        self.seats.len() > self.dedicated_hosts
    }

    pub fn room_of(&self, player: PlayerId) -> Result<RoomId, Reason> {
        self.players[player].room().ok_or(Reason::NotInRoom)
    }

    /// Whoever a room's clients know by `id`. The id 1 stands for the host.
    pub fn member(&self, room: RoomId, id: u32) -> Option<PlayerId> {
        let id = if id == HOST { self.rooms[room].native.host } else { id };
        self.seats.get(seat_key(room, id.into()))
    }

    /// The member that has this id, unless it is the host.
    pub fn guest(&self, room: RoomId, id: u32) -> Result<PlayerId, Reason> {
        let player = self.member(room, id).filter(|&player| self.room_hosted_by(player).is_err());
        player.ok_or(Reason::PlayerNotFound)
    }

    pub fn host_of(&self, room: RoomId) -> Option<PlayerId> {
        self.member(room, HOST)
    }

    pub fn dedicated_host(&self, room: RoomId) -> Option<PlayerId> {
        self.rooms[room].native.settings.dedicated.then(|| self.host_of(room)).flatten()
    }

    pub fn is_dedicated_host(&self, player: PlayerId) -> bool {
        self.players[player].id_in_room() == HOST && self.players[player].is_operator
    }

    pub fn room_hosted_by(&self, player: PlayerId) -> Result<RoomId, Reason> {
        let room = self.room_of(player)?;
        let is_host = self.rooms[room].native.host == self.players[player].id_in_room();
        if is_host { Ok(room) } else { Err(Reason::NotHost) }
    }

    pub(super) fn seats_from(&self, room: RoomId, first: u64) -> &[(SeatKey, PlayerId)] {
        self.seats.range(seat_key(room, first)..=seat_key(room, u64::MAX))
    }

    /// A player's own entry in the index of seats, if it has a seat.
    pub(super) fn seat_of(&self, player: PlayerId) -> &[(SeatKey, PlayerId)] {
        let key = self.players[player].seat.as_ref().map(|seat| seat_key(seat.room, seat.number));
        key.map_or(&[], |key| self.seats.range(key..=key))
    }
}

fn seat_key(room: RoomId, number: u64) -> SeatKey {
    (room.slot() as u32, number)
}
