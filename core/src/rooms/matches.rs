//! Matches: rooms that a server runs, and the players who wait for it to admit them.

use core::time::Duration;

use super::Rooms;
use super::seats::Role;
use crate::base::{PlayerId, RoomId};
use crate::memory::Buffer;
use crate::reason::Reason;
use crate::wire::request::Text;

/// A room's slot, whether the applicant wants to spectate, and the application's number.
pub(super) type ApplicationKey = (u32, bool, u32);

/// What a match has beyond another dedicated room.
pub(crate) struct Match {
    pub mode: Text,
    /// The operator that was given it. Another connection of that server hosts it.
    pub server: PlayerId,
    /// A keyed hash of each account that has a seat reserved, eight bytes each.
    pub reservations: Option<Buffer>,
    /// Until then it keeps its reservations, and stays open with no players.
    pub waits_until: Duration,
    pub(super) reserved_seats: usize,
    pub(super) last_application: u32,
}

/// A player's wait for a match's server. It holds a seat meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Application {
    pub room: RoomId,
    /// No later application to this match has the same number, so a late verdict cannot decide one.
    pub number: u32,
    pub role: Role,
    /// Whether it had a seat reserved, and so gets in whatever the match's state.
    pub is_expected: bool,
    pub request: OpenRequest,
}

/// A request that has yet to be answered: the applicant's own, or that of the host who moves it.
#[derive(Clone, Copy)]
pub(crate) struct OpenRequest {
    pub sender: PlayerId,
    pub number: u16,
}

impl Application {
    fn key(&self) -> ApplicationKey {
        (self.room.slot() as u32, self.role == Role::Spectator, self.number)
    }
}

impl Rooms<'_> {
    pub fn match_hosted_by(&self, host: PlayerId) -> Result<RoomId, Reason> {
        let room = self.room_hosted_by(host)?;
        self[room].native.as_match.as_ref().map(|_| room).ok_or(Reason::NotAMatch)
    }

    pub fn mode_of(&self, room: RoomId) -> Option<&str> {
        self[room].native.as_match.as_ref().map(|it| it.mode.as_str())
    }

    /// Gives the application its number.
    pub fn add_application(&mut self, player: PlayerId, mut application: Application) {
        let Some(record) = &mut self.rooms[application.room].native.as_match else { return };
        record.last_application = record.last_application.wrapping_add(1);
        application.number = record.last_application;
        self.insert_application(player, application);
    }

    pub(super) fn insert_application(&mut self, player: PlayerId, application: Application) {
        self.applications.insert(application.key(), player);
        self.players[player].application = Some(application);
        self.update_listing(application.room);
    }

    pub fn remove_application(&mut self, player: PlayerId) -> Option<Application> {
        let application = self.players[player].application.take()?;
        self.applications.remove(application.key());
        self.update_listing(application.room);
        Some(application)
    }

    pub fn applicant_numbered(&self, room: RoomId, number: u32) -> Result<PlayerId, Reason> {
        let find = |spectates| self.applications.get((room.slot() as u32, spectates, number));
        find(false).or(find(true)).ok_or(Reason::PlayerNotFound)
    }

    /// Those who wait to play in a match, or to spectate, in order of arrival.
    pub fn applicants(&self, room: RoomId, role: Role) -> impl ExactSizeIterator<Item = PlayerId> {
        let key = |number| (room.slot() as u32, role == Role::Spectator, number);
        self.applications.range(key(0)..=key(u32::MAX)).iter().map(|&(_, player)| player)
    }

    pub fn all_applicants(&self, room: RoomId) -> impl Iterator<Item = PlayerId> {
        self.applicants(room, Role::Player).chain(self.applicants(room, Role::Spectator))
    }

    pub fn reserved_seats(&self, room: RoomId) -> usize {
        self[room].native.as_match.as_ref().map_or(0, |it| it.reserved_seats)
    }

    /// The caller has stored `reservations`, which has `count` keys.
    pub fn set_reservations(&mut self, room: RoomId, reservations: Option<Buffer>, count: usize) {
        if let Some(record) = &mut self.rooms[room].native.as_match {
            (record.reservations, record.reserved_seats) = (reservations, count);
            self.update_listing(room);
        }
    }

    /// The seats that are filled, or that an applicant holds.
    pub fn claimed_seats(&self, room: RoomId) -> usize {
        self.players_in(room) + self.applicants(room, Role::Player).len()
    }

    /// Whether a match's host is connected, or the server that is about to host it.
    pub fn is_served(&self, room: RoomId) -> bool {
        let server = self[room].native.as_match.as_ref().map(|it| it.server);
        let operator = self.dedicated_host(room).or(server).and_then(|it| self.players.get(it));
        operator.is_some_and(|operator| !operator.session.away)
    }
}
