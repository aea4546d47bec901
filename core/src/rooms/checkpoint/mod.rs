//! Rooms' part of a checkpoint. Only records are written. Every index, count and sum is made again by
//! the code that keeps it true while the relay runs.
//!
//! | File | Its job |
//! |---|---|
//! | `room`, `player` | One record of each, with its bytes in the pool. |
//! | `state` | The keys of one owner. |

mod player;
mod room;
mod state;

use core::time::Duration;

use super::Rooms;
use crate::base::{KeyedHash, PlayerId, Protocol, restore_slot, save_table};
use crate::containers::table::Cursor;
use crate::memory::{Memory, Pool};
use crate::wire::checkpoint::{Fault, Reader, Unreadable, Writer, require};
use crate::wire::json::Json;
use crate::wire::operator::GameVersion;
use crate::wire::properties::Properties;

/// A client reads a larger number inexactly, and no relay counts so far.
const MAX_NUMBER: u64 = 1 << 53;

/// What restoring a record needs beside Rooms.
pub(crate) struct Restoring<'r, 'a> {
    pub memory: &'r mut Memory<'a>,
    /// Where a value of State is read. It has space for the largest frame.
    pub frame: &'r mut [u8],
    /// The relay's clock when it was saved, and the time since.
    pub saved_at: Duration,
    pub downtime: Duration,
}

impl<'a> Rooms<'a> {
    /// Classic players cannot resume, so they and their rooms are left out.
    pub fn save(&self, pool: &Pool, data: &mut Writer) {
        let Self { rooms, players, .. } = self;
        save_table(
            rooms,
            data,
            |it| it.protocol == Protocol::Native,
            |data, room| self.save_room(pool, data, room),
        );
        save_table(
            players,
            data,
            |it| it.protocol == Protocol::Native,
            |data, player| self.save_player(pool, data, player),
        );
        data.write(&(self.rooms_opened, self.players_admitted));
        data.write(&self.operators.watchers().len());
        self.operators.watchers().iter().for_each(|watcher| data.write(watcher));
        let offers = self.offers.range((0, 0)..=(u64::MAX, u64::MAX));
        data.write(&offers.len());
        offers.iter().for_each(|&((mode_key, _), offer)| data.write(&(mode_key, offer)));
    }

    /// Fills empty tables. Players have no payers' counts, timers or join frames yet.
    pub fn restore(
        &mut self,
        data: &mut Reader,
        hash: KeyedHash,
        restoring: &mut Restoring<'_, 'a>,
    ) -> Result<(), Fault> {
        self.hash = hash;
        for _ in 0..data.read::<usize>()? {
            if restore_slot(&mut self.rooms, data)? {
                self.restore_room(data, restoring)?;
            }
        }
        for _ in 0..data.read::<usize>()? {
            if restore_slot(&mut self.players, data)? {
                self.restore_player(data, restoring)?;
            }
        }
        self.rooms_opened = read_number(data)?;
        self.players_admitted = read_number(data)?;
        for _ in 0..data.read::<usize>()? {
            let watcher = self.check_operator(data.read()?)?;
            self.operators.start_watching(watcher);
        }
        for _ in 0..data.read::<usize>()? {
            let (mode_key, offer): (u64, super::Offer) = data.read()?;
            room::check_settings(&offer.settings)?;
            require(offer.settings.dedicated)?;
            self.check_operator(offer.server)?;
            self.insert_offer(mode_key, offer).map_err(|_| Fault::Players)?;
        }
        let mut cursor = Cursor::default();
        while let Some(room) = cursor.next(&self.rooms) {
            self.recount_match(room);
            self.update_listing(room);
        }
        Ok(())
    }

    fn check_operator(&self, player: PlayerId) -> Result<PlayerId, Unreadable> {
        require(self.players.get(player).is_some_and(|it| it.is_operator)).map(|()| player)
    }

    /// Reads a game's version, and gives the caller a reference to it.
    fn restore_game_key(&mut self, data: &mut Reader) -> Result<u64, Fault> {
        let version: GameVersion = data.read()?;
        let game_key = self.hash.of(&version);
        self.game_versions.add(game_key, &version).map_err(|_| Fault::Players)?;
        Ok(game_key)
    }
}

fn read_number(data: &mut Reader) -> Result<u64, Unreadable> {
    data.read().and_then(|number| require(number < MAX_NUMBER).map(|()| number))
}

#[inline(never)]
fn read_properties(data: &mut Reader) -> Result<Properties, Unreadable> {
    let properties = Properties(data.read_vec()?);
    let is_valid = Json::parse_object(&properties.0).and_then(Properties::parse).is_ok();
    require(is_valid || properties.0.is_empty()).map(|()| properties)
}
