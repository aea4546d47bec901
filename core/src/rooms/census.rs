//! How many players are in a room, in the lobby and away. The counts follow each change, so that
//! reading the metrics visits no player.

use super::{Player, Rooms};
use crate::base::PlayerId;

/// Every player is in exactly one of these counts, and an operator in none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Census {
    pub playing: usize,
    pub lobby: usize,
    pub away: usize,
}

impl Census {
    pub fn add(&mut self, player: &Player) {
        *self.count_for(player) += usize::from(!player.is_operator);
    }

    pub(super) fn remove(&mut self, player: &Player) {
        *self.count_for(player) -= usize::from(!player.is_operator);
    }

    fn count_for(&mut self, player: &Player) -> &mut usize {
        match (player.session.away, player.room()) {
            (true, _) => &mut self.away,
            (false, Some(_)) => &mut self.playing,
            (false, None) => &mut self.lobby,
        }
    }
}

impl Rooms<'_> {
    pub fn census(&self) -> Census {
        self.census
    }

    /// Returns whether the player was away before.
    pub fn set_away(&mut self, player: PlayerId, away: bool) -> bool {
        self.recount(player, |record| core::mem::replace(&mut record.session.away, away))
    }

    /// Makes a change that may move a player from one count to another.
    pub(super) fn recount<T>(
        &mut self,
        player: PlayerId,
        change: impl FnOnce(&mut Player) -> T,
    ) -> T {
        let record = &mut self.players[player];
        self.census.remove(record);
        let result = change(record);
        self.census.add(record);
        result
    }
}
