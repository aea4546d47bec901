//! A room, as its relay last reported it.

use std::collections::BTreeMap;

use roomlet_internal::admission::Admission;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::properties::Fingerprints;
use crate::error::Result;
use crate::text;

/// A snapshot keeps these fields of a room, besides its State.
const LASTING_FIELDS: [&str; 13] = [
    "maxPlayers",
    "maxSpectators",
    "private",
    "locked",
    "joinAfterStart",
    "hostMigration",
    "hostGraceMs",
    "cellSize",
    "tickRate",
    "properties",
    "dedicated",
    "hostOnly",
    "guarded",
];

/// Players of different games or versions never meet.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
// `/openapi.json` was released with this name for it.
#[schema(as = Title)]
pub struct GameVersion {
    pub game: String,
    /// The game's version.
    #[serde(default)]
    pub version: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoomName {
    pub game_version: GameVersion,
    pub folded: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Room {
    pub number: u64,
    #[serde(flatten)]
    pub game_version: GameVersion,
    pub code: String,
    pub name: String,
    /// Only a match that a server runs has one.
    pub mode: Option<String>,
    pub max_players: usize,
    /// Seats that a match keeps for accounts, which only its relay knows.
    #[serde(default)]
    pub reserved_seats: usize,
    pub private: bool,
    pub has_password: bool,
    pub standing: bool,
    ruled: bool,
    dedicated: bool,
    host_away: bool,
    /// The host is paused, away or unresponsive, and nobody can take its place.
    #[serde(default)]
    host_frozen: bool,
    locked: bool,
    status: String,
    join_after_start: bool,
    #[serde(skip)]
    pub fingerprints: Fingerprints,
    #[serde(skip)]
    pub(super) fields: Map<String, Value>,
    /// The key is the relay's number for the player.
    #[serde(skip)]
    pub(super) seats: BTreeMap<u64, Seat>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Seat {
    pub account: Option<String>,
    pub away: bool,
}

impl GameVersion {
    pub fn check(&self) -> Result<()> {
        text::require("game", &self.game, text::MAX_BYTES)?;
        text::check("version", &self.version, text::MAX_BYTES)
    }

    pub fn room_name(&self, name: &str) -> RoomName {
        // A relay compares in upper case, where ı is i. What is one name there must be one here.
        RoomName { game_version: self.clone(), folded: text::fold(&name.to_uppercase()) }
    }
}

impl Room {
    pub fn key(&self) -> RoomName {
        self.game_version.room_name(&self.name)
    }

    /// Whether the room's name still leads to it after its relay has restarted.
    pub fn is_lasting(&self) -> bool {
        self.standing && !self.name.is_empty()
    }

    /// Whether the hub stores and reopens the room. A relay's Rules look after their own rooms.
    pub fn is_world(&self) -> bool {
        self.is_lasting() && !self.ruled
    }

    /// Whether the room has a name that a player may have chosen.
    pub fn has_plain_name(&self) -> bool {
        !self.name.is_empty() && !self.name.starts_with('@')
    }

    pub fn player_count(&self) -> usize {
        self.seats.len()
    }

    pub fn has_player(&self, account: &str) -> bool {
        self.seats.values().any(|seat| seat.account.as_deref() == Some(account))
    }

    /// Names each player by account, or by number if it has none.
    pub fn occupants(&self) -> Vec<String> {
        let name = |(number, seat): (&u64, &Seat)| {
            seat.account.clone().unwrap_or_else(|| format!("\n{number}"))
        };
        self.seats.iter().map(name).collect()
    }

    pub fn has_someone_connected(&self) -> bool {
        // A match whose players have all dropped is no place for a newcomer, though its server is there.
        let host_counts = self.dedicated && (self.mode.is_none() || self.seats.is_empty());
        (host_counts && !self.host_away) || self.seats.values().any(|seat| !seat.away)
    }

    pub fn admission(&self) -> Admission {
        Admission {
            is_locked: self.locked,
            is_started: self.status == "started",
            join_after_start: self.join_after_start,
            player_count: self.player_count() + self.reserved_seats,
            max_players: self.max_players,
        }
    }

    /// Whether all of these accounts fit, but for seats that a hub has promised.
    pub fn has_seats_for(&self, accounts: &[String]) -> bool {
        let newcomers = accounts.iter().filter(|account| !self.has_player(account)).count();
        newcomers == 0 || self.admission().player_count + newcomers <= self.max_players
    }

    pub(super) fn takes_strangers(&self) -> bool {
        !self.has_password && !self.host_frozen && self.admission().check().is_ok()
    }

    /// Returns the room's fields as a player sees them in a list.
    pub fn listing(&self) -> Map<String, Value> {
        let mut fields = self.fields.clone();
        fields.retain(|key, _| {
            ![
                "type",
                "number",
                "protocol",
                "game",
                "version",
                "ruled",
                "hostFrozen",
                "reservedSeats",
            ]
            .contains(&&**key)
        });
        fields.insert("playerCount".into(), self.seats.len().into());
        fields
    }

    pub fn lasting_options(&self) -> Map<String, Value> {
        let mut options = self.fields.clone();
        options.retain(|key, _| LASTING_FIELDS.contains(&&**key));
        // A relay never tells a password, and the room must not come back open to all.
        options.insert("locked".into(), (self.locked || self.has_password).into());
        options
    }
}
