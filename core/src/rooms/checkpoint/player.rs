//! A native player in a checkpoint, with its seat or its wait for one.

use super::{Restoring, read_number, read_properties};
use crate::base::{PlayerId, Protocol, RoomId};
use crate::containers::grid::Cell;
use crate::memory::Pool;
use crate::rooms::seats::Seat;
use crate::rooms::{Application, Attempt, OpenRequest, Owner, Player, Role, Rooms, Session};
use crate::wire::checkpoint::{Fault, Reader, Saveable, Unreadable, Writer, fields, require};
use crate::wire::native::HOST;
use crate::wire::request::Text;

// The rates of guesses and notices start afresh, since nobody but the relay's owner can restart it.
fields!(Session: secret, reloads, attempt, device, account, key_id, is_confined, ticket_room, active_at,
    hold_ms, takes_private_state, paused, away, team, ready, position, restoring, load;
    except game_key, account_name, properties, heard_at, on_time_tick, was_overwritten, guesses, server_notices);
fields!(Attempt: number; except arrival);
// A view depends on the cells that things came from, so a cell is not made again from its position.
fields!(Seat: role, room, number, cell; except index);
fields!(Application: room, number, role, is_expected, request);
fields!(OpenRequest: sender, number);

const ROLES: [Role; 3] = [Role::Player, Role::Spectator, Role::DedicatedHost];

impl Saveable for Role {
    fn write(&self, data: &mut Writer) {
        data.write(&ROLES.iter().take_while(|&role| role != self).count());
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        ROLES.get(data.read::<usize>()?).copied().ok_or(Unreadable)
    }
}

impl Saveable for Cell {
    fn write(&self, data: &mut Writer) {
        let [column, row] = self.axes();
        data.write(&(column, row));
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Self::at(data.read::<(i32, i32)>()?.into()).ok_or(Unreadable)
    }
}

impl<'a> Rooms<'a> {
    pub(super) fn save_player(&self, pool: &Pool, data: &mut Writer, player: PlayerId) {
        let Player { number, payer, is_operator, peer, name, session, seat, application, .. } =
            &self[player];
        data.write(&payer.to_bits());
        data.write(&(*peer, *is_operator));
        data.write(number);
        data.write_slice(name);
        data.write(session);
        data.write(self.game_versions.get(session.game_key));
        pool.save_buffer(data, session.account_name, 0);
        pool.save_buffer(data, session.properties, 0);
        data.write(seat);
        if let Some(Seat { room, .. }) = *seat {
            for owner in [Owner::Player(player), Owner::Private(player)] {
                self.save_state(pool, data, room, owner);
            }
        }
        data.write(application);
    }

    pub(super) fn restore_player(
        &mut self,
        data: &mut Reader,
        restoring: &mut Restoring<'_, 'a>,
    ) -> Result<(), Fault> {
        let memory = &mut *restoring.memory;
        let payer = memory.restore_payer(data)?;
        let (peer, is_operator) = data.read()?;
        let (number, name) = (read_number(data)?, data.read::<Text>()?);
        let mut session: Session = data.read()?;
        require(session.active_at <= restoring.saved_at)?;
        // A host is not silent for the time in which the relay could not hear it.
        session.active_at += restoring.downtime;
        session.restoring = session.restoring.filter(|&room| self.rooms.get(room).is_some());
        session.game_key = self.restore_game_key(data)?;
        session.account_name = memory.restore_kept(payer, data.read::<Text>()?.as_bytes())?;
        session.properties = memory.restore_kept(payer, &read_properties(data)?.0)?;

        let player =
            self.add_player(Protocol::Native, peer, payer, is_operator).ok_or(Fault::Players)?;
        let record = &mut self[player];
        (record.number, record.name) = (number, name.bytes().collect());
        self.recount(player, |record| record.session = session);
        if let Some(seat @ Seat { room, .. }) = data.read()? {
            self.restore_seat(player, seat)?;
            self.restore_state(data, restoring, room, Owner::Player(player))?;
            self.restore_state(data, restoring, room, Owner::Private(player))?;
        }
        if let Some(application) = data.read()? {
            self.restore_application(player, application)?;
        }
        Ok(())
    }

    fn restore_seat(&mut self, player: PlayerId, seat: Seat) -> Result<(), Unreadable> {
        let Seat { role, room, number, cell, .. } = seat;
        self.check_space(room, role)?;
        let is_host = role == Role::DedicatedHost;
        require(
            is_host == (number == HOST.into()) && (1..=self[room].last_seat).contains(&number),
        )?;
        require(!is_host || (self[player].is_operator && self[room].native.settings.dedicated))?;
        require(self[room].native.game_key == self[player].session.game_key)?;
        require(self.seats_from(room, number).first().is_none_or(|&((_, it), _)| it != number))?;
        self.seat_as(player, room, role, number);
        self.place_player(player, cell);
        Ok(())
    }

    fn restore_application(
        &mut self,
        player: PlayerId,
        application: Application,
    ) -> Result<(), Unreadable> {
        let Application { room, number, role, .. } = application;
        self.check_space(room, role)?;
        require(role != Role::DedicatedHost && self.mode_of(room).is_some())?;
        require(
            self[player].room() != Some(room) && self.applicant_numbered(room, number).is_err(),
        )?;
        require(self[room].native.game_key == self[player].session.game_key)?;
        self.insert_application(player, application);
        Ok(())
    }

    /// Checks that there is such a room, and that it is large enough for one more.
    fn check_space(&self, room: RoomId, role: Role) -> Result<(), Unreadable> {
        let record = self.rooms.get(room).ok_or(Unreadable)?;
        let settings = &record.native.settings;
        require(match role {
            Role::Player => {
                self.claimed_seats(room) + self.reserved_seats(room) < settings.max_players.into()
            }
            Role::Spectator => {
                record.spectators + self.applicants(room, role).len()
                    < settings.max_spectators.into()
            }
            Role::DedicatedHost => true,
        })
    }
}
