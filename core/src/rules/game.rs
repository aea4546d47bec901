//! What Rules can see and do.

use core::fmt;
use core::time::Duration;

use chacha20::rand_core::Rng;
use heapless::deque::DequeView;

use super::text::{RefusalText, shortened};
use super::timers::Timers;
use super::{DeferredAction, Error, PlayerId, Position, RoomId, RoomSetup, TimerId, To};
use crate::delivery::{Output, Reliability};
use crate::reason::Reason;
use crate::rooms::{Audience, Player, Rooms};
use crate::updates::broadcast::broadcast_stored;
use crate::updates::profile::announce_changes;
use crate::updates::reports::report_room;
use crate::updates::room::open_empty_room;
use crate::wire::native::{HEADER_BYTES, HOST, Header, Kind};
use crate::wire::operator::{GameVersion, Plan};
use crate::wire::request::{MAX_CELL_SIZE, MAX_ROOM_PLAYERS, TICK_RATES};

/// The relay, as [`Rules`](super::Rules) see it. Nobody enters or leaves a room while they have it.
pub struct Game<'g, 'a> {
    pub(super) rooms: &'g mut Rooms<'a>,
    pub(super) out: &'g mut Output<'a>,
    pub(super) timers: &'g mut Timers<'a>,
    pub(super) deferred: &'g mut DequeView<DeferredAction>,
    pub(super) refusal: &'g mut RefusalText,
    pub(super) may_open_rooms: bool,
}

/// Looking.
impl Game<'_, '_> {
    /// The relay's clock, which its clients share.
    pub fn now(&self) -> Duration {
        self.out.now()
    }

    /// A number from the relay's seed: no player can guess it, and a test can repeat it.
    pub fn random(&mut self) -> u64 {
        self.rooms.random.next_u64()
    }

    /// The size of an array that has an element for every [`slot`](PlayerId::slot).
    pub fn slot_count(&self) -> usize {
        self.rooms.players().capacity()
    }

    /// The `game` of a room's players.
    pub fn game_name(&self, room: RoomId) -> Option<&str> {
        Some(&self.rooms.game_versions.get(self.rooms.all().get(room)?.native.game_key).game)
    }

    /// A room's name, which is empty if it has none.
    pub fn room_name(&self, room: RoomId) -> Option<&str> {
        Some(&self.rooms.all().get(room)?.native.name)
    }

    /// How many players a room has, with those who are away.
    pub fn player_count(&self, room: RoomId) -> usize {
        self.room(room).map_or(0, |room| self.rooms.members_of(room).len())
    }

    /// A room's player by its order of arrival, from 0.
    pub fn player_at(&self, room: RoomId, index: usize) -> Option<PlayerId> {
        self.rooms.member_at(self.room(room).ok()?, index)
    }

    /// The player whom the room's clients know by `id`.
    pub fn player_with_id(&self, room: RoomId, id: u32) -> Option<PlayerId> {
        let member = self.rooms.member(self.room(room).ok()?, id);
        member.filter(|&player| !self.rooms.is_dedicated_host(player))
    }

    /// The room that a player is in.
    pub fn room_of(&self, player: PlayerId) -> Option<RoomId> {
        self.player(player)?.room()
    }

    /// The id by which the clients in its room know a player.
    pub fn id_of(&self, player: PlayerId) -> Option<u32> {
        self.room_of(player).map(|_| self.rooms[player].id_in_room())
    }

    /// The name that a player chose.
    pub fn name_of(&self, player: PlayerId) -> Option<&str> {
        str::from_utf8(&self.player(player)?.name).ok()
    }

    /// The account in a player's ticket.
    pub fn account_of(&self, player: PlayerId) -> Option<&str> {
        self.player(player)?.session.account.as_deref()
    }

    /// A player's team in its room.
    pub fn team_of(&self, player: PlayerId) -> Option<u8> {
        self.room_of(player).map(|_| self.rooms[player].session.team)
    }

    /// Where a player's last placed State in this room put it.
    pub fn position_of(&self, player: PlayerId) -> Option<Position> {
        self.player(player)?.session.position
    }

    fn player(&self, player: PlayerId) -> Option<&Player> {
        self.rooms.players().get(player)
    }

    /// Passes a room's id on if the room still exists.
    pub(super) fn room(&self, room: RoomId) -> Result<RoomId, Error> {
        self.rooms.all().get(room).map(|_| room).ok_or(Error(Reason::RoomNotFound))
    }

    pub(super) fn seated_in(&self, player: PlayerId) -> Result<RoomId, Error> {
        self.room_of(player).ok_or(Error(Reason::NotInRoom))
    }
}

/// Acting.
impl Game<'_, '_> {
    /// Opens a standing room in which no player is ever the host.
    pub fn open_room(&mut self, setup: &RoomSetup) -> Result<RoomId, Error> {
        let text = |text: &str| text.try_into().map_err(|_| Error(Reason::TooLong));
        if !(1..=MAX_ROOM_PLAYERS).contains(&setup.max_players)
            || setup.cell_size.is_some_and(|size| !(1..=MAX_CELL_SIZE).contains(&size))
            || setup.tick_rate.is_some_and(|rate| !TICK_RATES.contains(&rate))
        {
            return Err(Error(Reason::BadField));
        }
        let mut plan =
            Plan { name: text(setup.name)?, standing: true, dedicated: true, ..Plan::default() };
        plan.options.max_players = Some(setup.max_players);
        (plan.options.cell_size, plan.options.tick_rate) = (setup.cell_size, setup.tick_rate);
        (plan.options.changes.private, plan.guarded) = (Some(setup.private), setup.guarded);
        let version = GameVersion { game: text(setup.game)?, version: text(setup.version)? };
        if !self.may_open_rooms {
            return Err(Error(Reason::Stopping));
        }
        let room = open_empty_room(self.rooms, self.out, &version, &plan);
        let room = room.map_err(|refusal| Error(refusal.reason))?;
        self.rooms[room].native.is_ruled = true;
        report_room(self.rooms, self.out, room);
        Ok(room)
    }

    /// Sends an event, from the id 1.
    pub fn send(&mut self, room: RoomId, to: To, channel: u16, body: &[u8]) -> Result<(), Error> {
        self.send_as(Kind::Event, room, to, channel, body)
    }

    /// Sends an event that may be dropped.
    pub fn send_unreliable(
        &mut self,
        room: RoomId,
        to: To,
        channel: u16,
        body: &[u8],
    ) -> Result<(), Error> {
        self.send_as(Kind::Unreliable, room, to, channel, body)
    }

    /// Puts a player in a team of its room.
    pub fn set_team(&mut self, player: PlayerId, team: u8) -> Result<(), Error> {
        let room = self.seated_in(player)?;
        self.out.memory.check_quota(self.rooms[player].payer).map_err(Error)?;
        let old_team = core::mem::replace(&mut self.rooms[player].session.team, team);
        announce_changes(self.rooms, self.out, room, player, old_team);
        Ok(())
    }

    /// Moves a player to a room once the Rules return, if that room and
    /// [`admit`](super::Rules::admit) take it.
    pub fn teleport(&mut self, player: PlayerId, room: RoomId) -> Result<(), Error> {
        self.player(player).ok_or(Error(Reason::PlayerNotFound))?;
        self.defer(DeferredAction::Teleport(player, room))
    }

    /// Puts a player out of its room once the Rules return. It gets the first 256 bytes of `reason`.
    pub fn kick(&mut self, player: PlayerId, reason: &'static str) -> Result<(), Error> {
        self.defer(DeferredAction::Kick(player, self.seated_in(player)?, shortened(reason)))
    }

    /// Closes a room once the Rules return. Its players get `room_closed`, with the first 256 bytes
    /// of `reason`, after all that they were sent.
    pub fn close_room(&mut self, room: RoomId, reason: &'static str) -> Result<(), Error> {
        self.defer(DeferredAction::Close(self.room(room)?, shortened(reason)))
    }

    /// Makes a refusal for [`admit`](super::Rules::admit) to return, as in
    /// `return game.refuse(format_args!("Come back at level {level}."))`.
    pub fn refuse(&mut self, text: fmt::Arguments) -> Result<(), &'static str> {
        self.refusal.set(text);
        Err("")
    }

    /// Calls [`on_timer`](super::Rules::on_timer) with `token` once, when `delay` has passed, or a
    /// millisecond if that is more. It fails if the storage has no space for another timer.
    pub fn after(&mut self, delay: Duration, token: u64) -> Result<TimerId, Error> {
        self.timers.set(&mut self.out.clock, Some(token), delay, false)
    }

    /// Calls [`on_timer`](super::Rules::on_timer) after each `period`, until the timer is cancelled.
    /// The periods that a stall covers come as one.
    pub fn every(&mut self, period: Duration, token: u64) -> Result<TimerId, Error> {
        self.timers.set(&mut self.out.clock, Some(token), period, true)
    }

    /// The timer will not fire again, even if it is due already.
    pub fn cancel(&mut self, timer: TimerId) {
        self.timers.cancel(&mut self.out.clock, timer);
    }

    fn defer(&mut self, action: DeferredAction) -> Result<(), Error> {
        self.deferred.push_back(action).map_err(|_| Error(Reason::Overloaded))
    }

    fn send_as(
        &mut self,
        kind: Kind,
        room: RoomId,
        to: To,
        channel: u16,
        body: &[u8],
    ) -> Result<(), Error> {
        self.room(room)?;
        self.check_size(body.len())?;
        let audience = match to {
            To::Everyone => Audience::Everyone,
            To::AllBut(player) => Audience::AllBut(player),
            To::Player(player) if self.room_of(player) == Some(room) => Audience::One(player),
            To::Player(_) => return Err(Error(Reason::PlayerNotFound)),
            To::Team(team) => Audience::TeamBut(team.into(), self.rooms.dedicated_host(room)),
            To::Near(position) => {
                let cell = self.rooms.cell_at(room, position, None).map_err(Error)?;
                self.rooms.those_near(room, cell, None)
            }
        };
        let reliability =
            if kind == Kind::Event { Reliability::Counted } else { Reliability::Droppable };
        let message =
            self.out.store(&Header::new(kind, channel, HOST).head(None, body.len()), body);
        broadcast_stored(self.rooms, self.out, room, audience, reliability, message);
        self.out.release(message);
        Ok(())
    }

    pub(super) fn check_size(&self, body_len: usize) -> Result<(), Error> {
        let fits = HEADER_BYTES + body_len <= self.out.delivery.max_frame_bytes();
        if fits { Ok(()) } else { Err(Error(Reason::TooLarge)) }
    }
}
