//! The ways to find a room.

use chacha20::rand_core::Rng;
use heapless::Vec;
use siphasher::sip::SipHasher13;

use super::{NativeRoom, Role, Room, Rooms};
use crate::base::{HashInput, PlayerId, Protocol, RoomId};
use crate::containers::index::Index;
use crate::reason::Reason;
use crate::wire::checkpoint::fields;
use crate::wire::operator::Plan;
use crate::wire::properties::{MAX_ENTRIES, Properties};
use crate::wire::ticket::Claims;
use crate::wire::tokens::Code;

/// Only an operator or Rules can open a room whose name starts with this.
pub(crate) const RESERVED: char = '@';

/// A keyed hash of each property, so that a search through many rooms parses none of them.
/// They are sorted.
pub(crate) type Fingerprints = Vec<u32, MAX_ENTRIES>;

pub(super) struct Directory<'a> {
    /// Classic rooms with a free seat, oldest first.
    pub vacancies: Index<'a, u64, RoomId>,
    pub by_code: Index<'a, Code, RoomId>,
    /// The key is a keyed hash of the game key and the name.
    pub by_name: Index<'a, u64, RoomId>,
    /// Public rooms: by game key, then oldest first.
    pub listed: Index<'a, (u64, u64), RoomId>,
    /// Those of them that a quick match may choose, so that it never looks at a full one. Matches
    /// are apart from other rooms here, under the key of their mode.
    pub open: Index<'a, (u64, u64), RoomId>,
}

/// The one room that a ticket admits to. Text that has the form of a code is never taken as a name,
/// or the ticket's bearer could create a room by it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TicketRoom {
    name_key: u64,
    code: Option<Code>,
    team: u8,
}

fields!(TicketRoom: name_key, code, team);

impl Rooms<'_> {
    /// The oldest classic room that has a free seat.
    pub fn first_vacancy(&self) -> Option<RoomId> {
        self.directory.vacancies.first()
    }

    pub fn set_vacancy(&mut self, room: RoomId, has_free_seat: bool) {
        let number = self.rooms[room].number;
        if has_free_seat {
            self.directory.vacancies.insert(number, room);
        } else {
            self.directory.vacancies.remove(number);
        }
    }

    pub fn room_with_code(&self, code: Code) -> Option<RoomId> {
        self.directory.by_code.get(code)
    }

    pub fn room_named(&self, game_key: u64, name: &str) -> Option<RoomId> {
        self.directory.by_name.get(self.name_key(game_key, name))
    }

    /// Checks that no room has a plan's name or code.
    pub fn check_unused(&self, game_key: u64, plan: &Plan) -> Result<(), Reason> {
        let by_code = plan.code.and_then(|code| self.room_with_code(code));
        by_code.or(self.room_named(game_key, &plan.name)).map_or(Ok(()), |_| Err(Reason::NameTaken))
    }

    /// The public rooms of one game and version, after the room numbered `after`.
    pub fn listed_rooms(&self, game_key: u64, after: u64) -> impl Iterator<Item = RoomId> {
        rooms_after(&self.directory.listed, game_key, after)
    }

    /// Those of them that have this mode, no password and a free seat, and whose host is not frozen.
    pub fn open_rooms(
        &self,
        game_key: u64,
        mode: Option<&str>,
        after: u64,
    ) -> impl Iterator<Item = RoomId> {
        rooms_after(&self.directory.open, self.open_key(game_key, mode), after)
    }

    /// Whether a room has each property of a filter.
    pub fn matches(&self, room: RoomId, filter: &Fingerprints) -> bool {
        let mut own = self.rooms[room].native.fingerprints.iter();
        filter.chunk_by(u32::eq).all(|wanted| own.find(|&&it| it >= wanted[0]) == Some(&wanted[0]))
    }

    pub fn fingerprints(&self, properties: &Properties) -> Fingerprints {
        let mut sorted = Fingerprints::new();
        for entry in properties.comparable_entries() {
            let fingerprint = self.hash.of(entry) as u32;
            // Properties have no more entries than fit.
            _ = sorted.insert(sorted.partition_point(|&it| it < fingerprint), fingerprint);
        }
        sorted
    }

    /// Reads the `room` of a ticket.
    pub fn ticket_room(&self, game_key: u64, claims: &Claims) -> Option<TicketRoom> {
        let room = claims.room.as_ref()?;
        let code = Code::parse(room).filter(Code::is_well_formed);
        Some(TicketRoom { name_key: self.name_key(game_key, room), code, team: claims.room_team })
    }

    /// The team on which a player enters a room. It is 0, unless the player's ticket gives one there.
    pub fn ticket_team(&self, player: PlayerId, room: RoomId, role: Role) -> u8 {
        let NativeRoom { name, code, .. } = &self.rooms[room].native;
        let applies =
            role == Role::Player && self.check_ticket_room(player, name, Some(*code)).is_ok();
        self.players[player].session.ticket_room.filter(|_| applies).map_or(0, |it| it.team)
    }

    /// Checks that a player's ticket admits to the room that has this name and code.
    pub fn check_ticket_room(
        &self,
        player: PlayerId,
        name: &str,
        code: Option<Code>,
    ) -> Result<(), Reason> {
        let session = &self.players[player].session;
        let admits = |only: TicketRoom| match only.code {
            Some(_) => only.code == code,
            None => !name.is_empty() && only.name_key == self.name_key(session.game_key, name),
        };
        if session.ticket_room.is_none_or(admits) { Ok(()) } else { Err(Reason::TicketWrongRoom) }
    }

    pub(super) fn add_to_directory(&mut self, room: RoomId) {
        let NativeRoom { code, game_key, ref name, .. } = self.rooms[room].native;
        self.directory.by_code.insert(code, room);
        if !name.is_empty() {
            self.directory.by_name.insert(self.name_key(game_key, name), room);
        }
    }

    /// Puts a native room in the lists that it belongs in, and takes it out of the others.
    pub(super) fn update_listing(&mut self, room: RoomId) {
        let Room { number, protocol, ref native, .. } = self.rooms[room];
        let is_listed = protocol == Protocol::Native && !native.settings.private;
        let is_open =
            native.password.is_none() && !native.is_host_frozen && self.check_open(room).is_ok();
        let open_key = self.open_key(native.game_key, self.mode_of(room));
        let Directory { listed, open, .. } = &mut self.directory;
        for (index, key, belongs) in
            [(listed, native.game_key, is_listed), (open, open_key, is_listed && is_open)]
        {
            if belongs {
                index.insert((key, number), room);
            } else {
                index.remove((key, number));
            }
        }
    }

    pub(super) fn remove_from_directory(&mut self, room: RoomId) {
        let Room { number, protocol, ref native, .. } = self.rooms[room];
        if protocol == Protocol::Classic {
            return self.directory.vacancies.remove(number);
        }
        self.directory.by_code.remove(native.code);
        self.directory.by_name.remove(self.name_key(native.game_key, &native.name));
        self.directory.listed.remove((native.game_key, number));
        self.directory.open.remove((self.open_key(native.game_key, self.mode_of(room)), number));
    }

    pub(super) fn unused_code(&mut self) -> Code {
        loop {
            let code = Code::from_random(self.random.next_u64());
            if self.room_with_code(code).is_none() {
                return code;
            }
        }
    }

    fn open_key(&self, game_key: u64, mode: Option<&str>) -> u64 {
        mode.map_or(game_key, |mode| self.mode_key(game_key, mode))
    }

    fn name_key(&self, game_key: u64, name: &str) -> u64 {
        self.hash.of((game_key, AsSpoken(name)))
    }
}

fn rooms_after<'i>(
    index: &'i Index<(u64, u64), RoomId>,
    game_key: u64,
    after: u64,
) -> impl Iterator<Item = RoomId> + use<'i> {
    index.range((game_key, after + 1)..=(game_key, u64::MAX)).iter().map(|&(_, room)| room)
}

/// A name that hashes the same whatever its letter case and spacing.
struct AsSpoken<'t>(&'t str);

impl HashInput for AsSpoken<'_> {
    fn feed(&self, hasher: &mut SipHasher13) {
        for word in self.0.split_whitespace() {
            // Upper case merges more than lower: ß with ss, and a final ς with σ.
            word.chars()
                .flat_map(char::to_uppercase)
                .chain([' '])
                .for_each(|letter| u64::from(letter).feed(hasher));
        }
    }
}
