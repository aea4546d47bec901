//! A room's record.

use core::ops::{Index, IndexMut};

use roomlet_internal::admission::Admission;

use super::seats::{Role, SeatIndexes};
use super::ticks::Tick;
use super::{Fingerprints, Match, Offer, Rooms};
use crate::base::{Protocol, RoomId};
use crate::memory::{Buffer, Payer, StateStore};
use crate::reason::{Reason, Refusal};
use crate::wire::native::HOST;
use crate::wire::notice::Settings;
use crate::wire::operator::Plan;
use crate::wire::properties::Properties;
use crate::wire::request::{RoomChanges, Text};
use crate::wire::tokens::Code;

/// The host of a room that is empty, and not dedicated.
pub(crate) const NO_HOST: u32 = 0;

pub(crate) struct Room {
    /// The number rises with each room that is opened.
    pub number: u64,
    pub protocol: Protocol,
    /// The address of whoever opened the room pays for its properties and bars.
    pub payer: Payer,
    /// A classic room's is blank.
    pub native: NativeRoom,
    /// The number of the seat that was given last.
    pub(super) last_seat: u64,
    pub(super) seat_indexes: SeatIndexes,
    pub(super) spectators: usize,
    /// The room's own State, which its host writes.
    pub(super) state: StateStore,
    /// The private State of all its teams.
    pub(super) team_state: StateStore,
    /// The blocks of all its players' State, private or not.
    pub(super) player_state_blocks: usize,
}

/// What a native room has beyond a classic one.
#[derive(Default)]
pub(crate) struct NativeRoom {
    /// A keyed hash of the game and its version, as in its players' sessions.
    pub game_key: u64,
    pub code: Code,
    pub name: Text,
    pub settings: Settings,
    /// Only a keyed hash of the password is kept, so comparing it tells nothing of the password.
    pub password: Option<u64>,
    pub properties: Option<Buffer>,
    pub(super) fingerprints: Fingerprints,
    pub bars: Option<Buffer>,
    /// The id of the host in this room.
    pub host: u32,
    /// Change these two through [`Rooms::set_started`] and [`Rooms::set_host_frozen`].
    pub started_at_ms: Option<u64>,
    /// Whether the host does not respond, in a room that cannot get another.
    pub is_host_frozen: bool,
    /// Whether Rules opened the room, and stand in for its host.
    pub is_ruled: bool,
    pub as_match: Option<Match>,
    pub(super) tick: Tick,
}

impl Index<RoomId> for Rooms<'_> {
    type Output = Room;

    fn index(&self, room: RoomId) -> &Room {
        &self.rooms[room]
    }
}

impl IndexMut<RoomId> for Rooms<'_> {
    fn index_mut(&mut self, room: RoomId) -> &mut Room {
        &mut self.rooms[room]
    }
}

impl Rooms<'_> {
    pub fn add_classic_room(&mut self) -> Option<RoomId> {
        self.add_room(Protocol::Classic, Payer::default())
    }

    /// The caller has checked that the plan's name and code are free, and applies its changes next.
    /// With an `offer`, the room is a match of that server's.
    pub fn add_native_room(
        &mut self,
        game_key: u64,
        payer: Payer,
        plan: &Plan,
        offer: Option<Offer>,
    ) -> Option<RoomId> {
        let room = self.add_room(Protocol::Native, payer)?;
        let settings = offer.map_or_else(|| plan.settings(), |offer| offer.settings);
        self.rooms[room].native = NativeRoom {
            game_key,
            code: plan.code.unwrap_or_else(|| self.unused_code()),
            name: plan.name.clone(),
            host: if settings.dedicated { HOST } else { NO_HOST },
            settings,
            ..NativeRoom::default()
        };
        if let Some((mode, offer)) = plan.options.mode.as_ref().zip(offer) {
            self.assign_match(room, mode, offer.server);
        }
        self.game_versions.retain(game_key);
        self.standing_rooms += usize::from(settings.standing);
        self.add_to_directory(room);
        Some(room)
    }

    /// `properties` are the room's own with those of `changes` merged in, which the caller has stored.
    pub fn change_settings(
        &mut self,
        room: RoomId,
        changes: &RoomChanges,
        properties: &Properties,
    ) {
        let fingerprints = self.fingerprints(properties);
        let NativeRoom { settings, password, .. } = &mut self.rooms[room].native;
        if let Some(new) = &changes.password {
            *password = (!new.is_empty()).then(|| self.hash.of(new.as_str()));
        }
        settings.locked = changes.locked.unwrap_or(settings.locked);
        settings.private = changes.private.unwrap_or(settings.private);
        settings.join_after_start = changes.join_after_start.unwrap_or(settings.join_after_start);
        self.rooms[room].native.fingerprints = fingerprints;
        self.update_listing(room);
    }

    pub fn set_started(&mut self, room: RoomId, at_ms: Option<u64>) {
        self.rooms[room].native.started_at_ms = at_ms;
        self.update_listing(room);
    }

    pub fn set_host_frozen(&mut self, room: RoomId, is_frozen: bool) {
        self.rooms[room].native.is_host_frozen = is_frozen;
        self.update_listing(room);
    }

    /// Checks that a room takes a newcomer now, whoever that is.
    pub fn check_open(&self, room: RoomId) -> Result<(), Reason> {
        let NativeRoom { settings, started_at_ms, .. } = &self.rooms[room].native;
        let admission = Admission {
            is_locked: settings.locked,
            is_started: started_at_ms.is_some(),
            join_after_start: settings.join_after_start,
            player_count: self.claimed_seats(room) + self.reserved_seats(room),
            max_players: settings.max_players.into(),
        };
        admission.check()?;
        if self.is_out_of_ids(room) { Err(Reason::RoomFull) } else { Ok(()) }
    }

    /// Checks that a room takes another spectator now. A match that has started does.
    pub fn check_open_to_spectators(&self, room: RoomId) -> Result<(), Refusal> {
        let Room { spectators, native: NativeRoom { settings, .. }, .. } = &self.rooms[room];
        let claimed = spectators + self.applicants(room, Role::Spectator).len();
        let full = |message| Err(Refusal { message, ..Reason::SpectatorsFull.into() });
        if settings.locked {
            Err(Reason::RoomLocked.into())
        } else if settings.max_spectators == 0 {
            full("The room takes no spectators, since it was opened without maxSpectators.")
        } else if !settings.dedicated && self.players_in(room) == 0 {
            full("The room has no players to watch yet.")
        } else if claimed >= settings.max_spectators.into() || self.is_out_of_ids(room) {
            full("")
        } else {
            Ok(())
        }
    }

    /// Removes the record of a room that is empty and keeps nothing in the pool.
    pub fn remove_room(&mut self, room: RoomId) {
        self.release_match(room);
        self.remove_from_directory(room);
        let Room { protocol, native, .. } = &self.rooms[room];
        if *protocol == Protocol::Native {
            self.placed_keys.clear(room.slot());
            self.game_versions.release(native.game_key);
            self.standing_rooms -= usize::from(native.settings.standing);
        }
        self.rooms.remove(room);
    }

    pub(super) fn add_room(&mut self, protocol: Protocol, payer: Payer) -> Option<RoomId> {
        self.rooms_opened += 1;
        self.rooms.insert(Room {
            number: self.rooms_opened,
            protocol,
            payer,
            native: NativeRoom::default(),
            // Seats start at 2, since as an id 1 means the host.
            last_seat: HOST.into(),
            seat_indexes: SeatIndexes::default(),
            spectators: 0,
            state: StateStore::default(),
            team_state: StateStore::default(),
            player_state_blocks: 0,
        })
    }
}
