//! The private State that the Rules write, and everyone who has had a right to each value of it.

use std::collections::{BTreeMap, BTreeSet};

use roomlet_core::rules::{Game, PlayerId, PrivateTo, RoomId};

use super::values::stamp_of;
use crate::native::{FOR_PLAYER, FOR_TEAM};

pub const TEAMS: u8 = 3;
/// Nobody else writes this key.
pub const SECRET: u16 = 255;

#[derive(Default)]
pub struct Secrets {
    /// The values that their room has now, by mode, player or team, and key.
    pub current: BTreeMap<(u8, u32, u16), Vec<u8>>,
    /// Players' ids, by a value's stamp.
    owed: BTreeMap<u32, BTreeSet<u32>>,
}

impl Secrets {
    pub fn owed(&self, stamp: u32) -> Option<&BTreeSet<u32>> {
        self.owed.get(&stamp)
    }

    /// Writes for a player, or for its team.
    pub fn write(&mut self, game: &mut Game, player: PlayerId, for_team: bool, value: Vec<u8>) {
        let (room, team) = (game.room_of(player).unwrap(), game.team_of(player).unwrap());
        let (only, key) = match for_team {
            true => (PrivateTo::Team(team), (FOR_TEAM, team.into(), SECRET)),
            false => (PrivateTo::Player(player), (FOR_PLAYER, game.id_of(player).unwrap(), SECRET)),
        };
        if game.set_private_state(room, only, SECRET, &value).is_ok() {
            assert_eq!(game.private_state(room, only, SECRET, &mut [0; 256]), Some(&value[..]));
            let owed = players(game, room)
                .filter(|&it| it == player || for_team && game.team_of(it) == Some(team));
            self.owed.insert(stamp_of(&value), owed.filter_map(|it| game.id_of(it)).collect());
            self.current.insert(key, value);
        }
    }

    /// A player has come into its team, and is owed what that has now.
    pub fn note_team(&mut self, game: &Game, player: PlayerId) {
        let key = (FOR_TEAM, game.team_of(player).unwrap().into(), SECRET);
        if let Some(value) = self.current.get(&key) {
            self.owed.entry(stamp_of(value)).or_default().extend(game.id_of(player));
        }
    }
}

fn players(game: &Game, room: RoomId) -> impl Iterator<Item = PlayerId> {
    (0..).map_while(move |index| game.player_at(room, index))
}
