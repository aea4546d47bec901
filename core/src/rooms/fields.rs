//! A player or a room as clients and operators are told of it.

use super::{Player, Rooms};
use crate::base::{PlayerId, Protocol, RoomId};
use crate::memory::Memory;
use crate::wire::notice::{PlayerFields, RoomFields};
use crate::wire::operator::{PlayerReport, RoomReport, SessionReport};
use crate::wire::properties::Properties;

impl Rooms<'_> {
    pub fn player_fields(&self, memory: &Memory, player: PlayerId) -> PlayerFields<'_> {
        let record @ Player { name, session, .. } = &self[player];
        PlayerFields {
            id: record.id_in_room(),
            name: str::from_utf8(name).unwrap_or_default(),
            account: session.account.as_deref(),
            account_name: memory.read_kept(session.account_name),
            is_spectator: record.is_spectator(),
            team: session.team,
            ready: session.ready,
            away: session.away,
            properties: Properties(memory.read_kept(session.properties)),
        }
    }

    /// A player as its room-mates see it: without its account's name, and in a guarded room without
    /// its properties.
    pub fn public_fields(&self, memory: &Memory, player: PlayerId) -> PlayerFields<'_> {
        let mut fields = self.player_fields(memory, player);
        fields.account_name.clear();
        if self.is_guarded(player) {
            fields.properties = Properties::default();
        }
        fields
    }

    pub fn is_guarded(&self, player: PlayerId) -> bool {
        self[player].room().is_some_and(|room| self[room].native.settings.guarded)
    }

    pub fn room_fields(&self, memory: &Memory, room: RoomId) -> RoomFields<'_> {
        let native = &self[room].native;
        RoomFields {
            code: native.code,
            name: &native.name,
            mode: self.mode_of(room),
            player_count: self.players_in(room),
            spectator_count: self[room].spectators,
            host_away: match self.dedicated_host(room) {
                Some(host) => self[host].session.away,
                None => native.settings.dedicated && !native.is_ruled,
            },
            started_at_ms: native.started_at_ms,
            tick_phase_us: self[room].tick_phase_us(),
            has_password: native.password.is_some(),
            settings: native.settings,
            properties: Properties(memory.read_kept(native.properties)),
        }
    }

    pub fn player_report(&self, player: PlayerId) -> PlayerReport<'_> {
        let record @ Player { number, name, peer, protocol, session, .. } = &self[player];
        PlayerReport {
            number: *number,
            // A classic name need not be UTF-8.
            name: name.utf8_chunks().next().map_or("", |chunk| chunk.valid()),
            address: peer.ip(),
            room: record.room().map(|room| self[room].number),
            native: (*protocol == Protocol::Native).then(|| SessionReport {
                game_version: self.game_versions.get(session.game_key),
                account: session.account.as_deref(),
                device: session.device,
                away: session.away,
                is_spectator: record.is_spectator(),
                id: record.id_in_room(),
                team: session.team,
                position: session.position,
            }),
        }
    }

    pub fn room_report(&self, memory: &Memory, room: RoomId) -> RoomReport<'_> {
        let record = &self[room];
        RoomReport {
            number: record.number,
            player_count: self.players_in(room),
            reserved_seats: self.reserved_seats(room),
            is_ruled: record.native.is_ruled,
            is_host_frozen: record.native.is_host_frozen,
            native: (record.protocol == Protocol::Native).then(|| {
                (self.game_versions.get(record.native.game_key), self.room_fields(memory, room))
            }),
        }
    }
}
