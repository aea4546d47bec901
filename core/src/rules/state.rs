//! What Rules can do with State.

use super::{Error, Game, PlayerId, Position, PrivateTo, RoomId};
use crate::reason::Reason;
use crate::rooms::Owner;
use crate::updates::state::{Write, delete_key, set_key};
use crate::wire::native::Addressee;
use crate::wire::position::POSITION_BYTES;

/// State.
impl Game<'_, '_> {
    /// A key of the room's State: its position, and as much of its value as fits `buffer`.
    pub fn state<'b>(
        &self,
        room: RoomId,
        key: u16,
        buffer: &'b mut [u8],
    ) -> Option<(Option<Position>, &'b [u8])> {
        self.read(self.room(room).ok()?, Owner::Room, key, buffer)
    }

    /// A key of a player's State, in the same way. While a write is judged, this is the value before it.
    pub fn player_state<'b>(
        &self,
        player: PlayerId,
        key: u16,
        buffer: &'b mut [u8],
    ) -> Option<(Option<Position>, &'b [u8])> {
        self.read(self.room_of(player)?, Owner::Player(player), key, buffer)
    }

    /// A key of private State, as much of it as fits `buffer`.
    pub fn private_state<'b>(
        &self,
        room: RoomId,
        to: PrivateTo,
        key: u16,
        buffer: &'b mut [u8],
    ) -> Option<&'b [u8]> {
        let (owner, key) = self.private_key(room, to, key).ok()?;
        self.read(room, owner, key, buffer).map(|(_, value)| value)
    }

    /// Sets a key of the room's State, and with a position places it.
    pub fn set_state(
        &mut self,
        room: RoomId,
        key: u16,
        position: Option<Position>,
        value: &[u8],
    ) -> Result<(), Error> {
        self.write(self.room(room)?, Owner::Room, Write { key, position, value, by_relay: true })
    }

    /// Deletes a key of the room's State.
    pub fn delete_state(&mut self, room: RoomId, key: u16) {
        if self.room(room).is_ok() {
            delete_key(self.rooms, self.out, room, Owner::Room, key, true);
        }
    }

    /// Sets a key of a player's State, and with a position moves the player. The player is told too,
    /// but a write of its own that is on its way comes later, and wins.
    pub fn set_player_state(
        &mut self,
        player: PlayerId,
        key: u16,
        position: Option<Position>,
        value: &[u8],
    ) -> Result<(), Error> {
        let write = Write { key, position, value, by_relay: true };
        self.write(self.seated_in(player)?, Owner::Player(player), write)
    }

    /// Sets a key that only one player or one team gets. The room must be
    /// [`guarded`](super::RoomSetup::guarded).
    pub fn set_private_state(
        &mut self,
        room: RoomId,
        to: PrivateTo,
        key: u16,
        value: &[u8],
    ) -> Result<(), Error> {
        let (owner, key) = self.private_key(room, to, key)?;
        self.write(room, owner, Write { key, position: None, value, by_relay: true })
    }

    /// Deletes a key of private State.
    pub fn delete_private_state(&mut self, room: RoomId, to: PrivateTo, key: u16) {
        if let Ok((owner, key)) = self.private_key(room, to, key) {
            delete_key(self.rooms, self.out, room, owner, key, true);
        }
    }

    fn private_key(&self, room: RoomId, to: PrivateTo, key: u16) -> Result<(Owner, u16), Error> {
        let to = match to {
            PrivateTo::Player(player) if self.room_of(player) == Some(room) => {
                Addressee::Player(self.rooms[player].id_in_room())
            }
            PrivateTo::Player(_) => return Err(Error(Reason::PlayerNotFound)),
            PrivateTo::Team(team) => Addressee::Team(team.into()),
        };
        self.rooms.private_key(self.room(room)?, to, key).map_err(Error)
    }

    fn read<'b>(
        &self,
        room: RoomId,
        owner: Owner,
        key: u16,
        buffer: &'b mut [u8],
    ) -> Option<(Option<Position>, &'b [u8])> {
        let pool = &self.out.memory.pool;
        let (frame, position, start) = self.rooms.state(room, owner).get(pool, key)?.parts(pool)?;
        let len = pool.read(frame, start, buffer);
        Some((position, &buffer[..len]))
    }

    fn write(&mut self, room: RoomId, owner: Owner, write: Write) -> Result<(), Error> {
        let position = write.position.map(Position::checked).transpose().map_err(Error)?;
        self.check_size(position.map_or(0, |_| POSITION_BYTES) + write.value.len())?;
        set_key(self.rooms, self.out, room, owner, &write).map_err(Error)
    }
}
