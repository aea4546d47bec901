//! Whose State is whose, and where on its room's grid a player or a key is.

use super::Rooms;
use crate::base::{PlayerId, RoomId};
use crate::containers::grid::{Cell, Grid};
use crate::memory::{Pool, StateSlot, StateStore};
use crate::reason::Reason;
use crate::wire::native::{Addressee, HOST, Header, Kind};
use crate::wire::position::Position;

/// Whose State something is, within one room.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Player(PlayerId),
    Room,
    /// What the host writes for one player.
    Private(PlayerId),
    /// What the host writes for teams. Each key is a [`TeamKey`].
    Teams,
}

impl Owner {
    pub fn is_private(self) -> bool {
        matches!(self, Self::Private(_) | Self::Teams)
    }
}

/// All teams share one store, so that a team with no keys costs nothing.
#[derive(Clone, Copy)]
pub(crate) struct TeamKey {
    pub team: u8,
    pub key: u8,
}

impl TeamKey {
    /// A store's order goes by the lowest bit first, so a team's keys are adjacent.
    pub fn to_bits(self) -> u16 {
        u16::from_le_bytes([self.team, self.key])
    }

    pub fn from_bits(bits: u16) -> Self {
        let [team, key] = bits.to_le_bytes();
        Self { team, key }
    }
}

impl<'a> Rooms<'a> {
    pub fn state(&self, room: RoomId, owner: Owner) -> &StateStore {
        match owner {
            Owner::Player(player) => &self.players[player].state,
            Owner::Room => &self.rooms[room].state,
            Owner::Private(player) => &self.players[player].private_state,
            Owner::Teams => &self.rooms[room].team_state,
        }
    }

    /// Lends a store to be changed through Memory, and keeps the room's sum of blocks true.
    pub fn change_state<T>(
        &mut self,
        room: RoomId,
        owner: Owner,
        change: impl FnOnce(&mut StateStore) -> T,
    ) -> T {
        let record = &mut self.rooms[room];
        let (store, sum) = match owner {
            Owner::Player(player) => {
                (&mut self.players[player].state, Some(&mut record.player_state_blocks))
            }
            Owner::Private(player) => {
                (&mut self.players[player].private_state, Some(&mut record.player_state_blocks))
            }
            Owner::Room => (&mut record.state, None),
            Owner::Teams => (&mut record.team_state, None),
        };
        let old_blocks = store.blocks();
        let outcome = change(store);
        if let Some(sum) = sum {
            *sum = *sum - old_blocks + store.blocks();
        }
        outcome
    }

    /// The blocks of the State of all a room's players.
    pub fn player_state_blocks(&self, room: RoomId) -> usize {
        self.rooms[room].player_state_blocks
    }

    /// The player who may write an owner's State.
    pub fn writer(&self, room: RoomId, owner: Owner) -> Option<PlayerId> {
        match owner {
            Owner::Player(player) => Some(player),
            Owner::Room => self.host_of(room),
            _ => self.host_of(room).filter(|&host| self[host].session.takes_private_state),
        }
    }

    /// The id by which frames name an owner.
    pub fn owner_id(&self, owner: Owner) -> u32 {
        match owner {
            Owner::Player(player) | Owner::Private(player) => self.players[player].id_in_room(),
            Owner::Room | Owner::Teams => HOST,
        }
    }

    /// The header with which the relay sends a key's value or its deletion.
    pub fn state_header(&self, kind: Kind, owner: Owner, key: u16, is_placed: bool) -> Header {
        let id = self.owner_id(owner);
        match owner {
            Owner::Private(_) => Header::of_private_state(kind, key, Addressee::Player(id)),
            Owner::Teams => {
                let TeamKey { team, key } = TeamKey::from_bits(key);
                Header::of_private_state(kind, key.into(), Addressee::Team(team.into()))
            }
            _ => Header::of_state(kind, key, id, is_placed),
        }
    }

    /// Where a room stores a key of private State.
    pub fn private_key(
        &self,
        room: RoomId,
        to: Addressee,
        key: u16,
    ) -> Result<(Owner, u16), Reason> {
        match to {
            _ if !self[room].native.settings.guarded => Err(Reason::NotGuarded),
            Addressee::Player(id) => Ok((Owner::Private(self.guest(room, id)?), key)),
            Addressee::Team(team) => match (team.try_into(), key.try_into()) {
                (Ok(team), Ok(key)) => Ok((Owner::Teams, TeamKey { team, key }.to_bits())),
                _ => Err(Reason::BadField),
            },
        }
    }

    /// The cell of something at `position` that was in `last` before. A room with no grid has no cells.
    pub fn cell_at(
        &self,
        room: RoomId,
        position: Position,
        last: Option<Cell>,
    ) -> Result<Option<Cell>, Reason> {
        let cell_for =
            |size| Cell::of([position.x, position.y], size, last).ok_or(Reason::BadPosition);
        self.rooms[room].native.settings.cell_size.map(cell_for).transpose()
    }

    pub fn cell_of(&self, player: PlayerId) -> Option<Cell> {
        self.players[player].seat.as_ref()?.cell
    }

    /// Moves a seated player on its room's grid. Returns the cell that it was in.
    pub fn place_player(&mut self, player: PlayerId, to: Option<Cell>) -> Option<Cell> {
        let seat = self.players[player].seat.as_mut()?;
        let from = core::mem::replace(&mut seat.cell, to);
        if from != to {
            self.placed_players.shift(seat.room.slot(), seat.index, player, from, to);
        }
        from
    }

    /// Moves a key of a room's State on its grid. Returns the cell that it was in.
    pub fn place_key(
        &mut self,
        pool: &mut Pool,
        room: RoomId,
        slot: StateSlot,
        to: Option<Cell>,
    ) -> Option<Cell> {
        let from = slot.cell(pool);
        if from != to {
            slot.set_cell(pool, to);
            self.placed_keys.shift(room.slot(), slot.key(pool), slot, from, to);
        }
        from
    }

    pub fn placed_players(&self) -> &Grid<'a, PlayerId> {
        &self.placed_players
    }

    pub fn placed_keys(&self) -> &Grid<'a, StateSlot> {
        &self.placed_keys
    }
}
