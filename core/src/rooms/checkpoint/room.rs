//! A native room in a checkpoint.

use heapless::Vec;

use super::{Restoring, read_number, read_properties};
use crate::base::{Protocol, RoomId};
use crate::memory::Pool;
use crate::rooms::{Match, NativeRoom, Offer, Owner, Room, Rooms};
use crate::wire::checkpoint::{Fault, Reader, Unreadable, Writer, fields, require};
use crate::wire::native::HOST;
use crate::wire::notice::Settings;
use crate::wire::request::{MAX_ROOM_PLAYERS, TICK_RATES};

/// A room's bars, or a match's reservations: up to 128 keyed hashes of eight bytes.
type Keys = Vec<u8, { 8 * 128 }>;

fields!(NativeRoom: code, name, settings, password, host, started_at_ms, is_host_frozen, is_ruled,
    as_match; except game_key, properties, fingerprints, bars, tick);
fields!(Match: mode, server, waits_until, last_application; except reservations, reserved_seats);
fields!(Offer: server, settings, is_server_only);

impl<'a> Rooms<'a> {
    pub(super) fn save_room(&self, pool: &Pool, data: &mut Writer, room: RoomId) {
        let Room { number, payer, last_seat, native, .. } = &self[room];
        data.write(&payer.to_bits());
        data.write(number);
        data.write(last_seat);
        data.write(native);
        data.write(self.game_versions.get(native.game_key));
        let reservations = native.as_match.as_ref().and_then(|it| it.reservations);
        for kept in [native.properties, native.bars, reservations] {
            pool.save_buffer(data, kept, 0);
        }
        for owner in [Owner::Room, Owner::Teams] {
            self.save_state(pool, data, room, owner);
        }
    }

    pub(super) fn restore_room(
        &mut self,
        data: &mut Reader,
        restoring: &mut Restoring<'_, 'a>,
    ) -> Result<(), Fault> {
        let memory = &mut *restoring.memory;
        let payer = memory.restore_payer(data)?;
        let (number, last_seat) = (read_number(data)?, data.read::<u64>()?);
        let mut native: NativeRoom = data.read()?;
        check_settings(&native.settings)?;
        require((HOST.into()..=i32::MAX as u64).contains(&last_seat))?;
        require(native.settings.dedicated == (native.host == HOST))?;
        require(native.started_at_ms.is_none_or(|ms| ms <= restoring.saved_at.as_millis() as u64))?;
        native.game_key = self.restore_game_key(data)?;
        let properties = read_properties(data)?;
        native.fingerprints = self.fingerprints(&properties);
        native.properties = memory.restore_kept(payer, &properties.0)?;
        native.bars = memory.restore_kept(payer, &read_keys(data)?)?;
        let reservations = read_keys(data)?;
        if let Some(record) = &mut native.as_match {
            record.reservations = memory.restore_kept(payer, &reservations)?;
            record.reserved_seats = reservations.len() / 8;
            record.waits_until = record.waits_until.saturating_add(restoring.downtime);
            require(
                native.settings.dedicated
                    && record.reserved_seats <= native.settings.max_players.into(),
            )?;
        }

        let room = self.add_room(Protocol::Native, payer).ok_or(Fault::Players)?;
        self.standing_rooms += usize::from(native.settings.standing);
        let record = &mut self[room];
        (record.number, record.last_seat, record.native) = (number, last_seat, native);
        self.add_to_directory(room);
        self.restore_state(data, restoring, room, Owner::Room)?;
        self.restore_state(data, restoring, room, Owner::Teams)
    }
}

pub(super) fn check_settings(settings: &Settings) -> Result<(), Unreadable> {
    let members = settings.max_players.saturating_add(settings.max_spectators);
    require(settings.tick_rate.is_none_or(|rate| TICK_RATES.contains(&rate)))?;
    require(
        settings.max_players > 0 && members <= MAX_ROOM_PLAYERS && settings.cell_size != Some(0),
    )
}

fn read_keys(data: &mut Reader) -> Result<Keys, Unreadable> {
    let keys: Keys = data.read_vec()?;
    require(keys.len().is_multiple_of(8)).map(|()| keys)
}
