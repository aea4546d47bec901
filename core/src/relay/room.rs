//! Rooms and their seats.

use core::ops::Range;

use super::player::Seat;
use super::{PlayerId, Relay};
use crate::storage::table::Handle;

pub(crate) type RoomId = Handle<Room>;
/// A room's slot and a seat's number.
pub(crate) type SeatKey = (u32, u64);

pub(crate) struct Room {
    /// Rises with each room that is opened.
    pub number: u64,
    arrivals: u64,
}

impl Relay<'_> {
    pub(crate) fn open_room(&mut self) -> Option<RoomId> {
        self.rooms_opened += 1;
        self.rooms.insert(Room { number: self.rooms_opened, arrivals: 0 })
    }

    /// A room's positions in the index of seats, longest-present player first.
    pub(crate) fn seats_of(&self, room: RoomId) -> Range<usize> {
        self.seats.range(seat_key(room, 0)..=seat_key(room, u64::MAX))
    }

    pub(crate) fn seat(&mut self, player: PlayerId, room: RoomId) {
        self.rooms[room].arrivals += 1;
        let number = self.rooms[room].arrivals;
        self.players[player].seat = Some(Seat { room, number });
        self.seats.insert(seat_key(room, number), player);
    }

    pub(crate) fn unseat(&mut self, player: PlayerId) {
        if let Some(seat) = self.players[player].seat.take() {
            self.seats.remove(seat_key(seat.room, seat.number));
        }
        if let Some(card) = self.players[player].card.take() {
            self.unkeep(card);
        }
    }
}

fn seat_key(room: RoomId, number: u64) -> SeatKey {
    (room.index() as u32, number)
}
