//! A player on a map, and the speed limit.

use roomlet::rules::{Game, PlayerId, Position, Reader, RoomId, Saveable, To, Unreadable, Writer};

use crate::budget::Budget;
use crate::map::{distance, is_on_the_map};
use crate::messages::{BODY, PLACE};

/// The walking speed, in the map's units a second.
pub const SPEED: f32 = 160.0;
/// The limit is a little over the walking speed, so that a walker earns back what a stall cost it.
const ALLOWED_SPEED: f32 = SPEED * 1.1;
/// The longest stall of the network that a walker gets away with. A cheat can leap as far, after a rest.
const STALL_SECONDS: f32 = 1.0;

pub struct Walker {
    player: PlayerId,
    room: RoomId,
    at: Position,
    stride: Budget,
    /// How often the server has placed the walker. A step with an older number was sent before the
    /// player knew, so the server drops that step and does not pull the player back.
    placing: u8,
}

impl Walker {
    /// Places a player with an empty budget, so that entering again earns nothing. `before` is the
    /// player's walker on the last map, whose steps may still be on their way.
    pub fn spawn(
        game: &mut Game,
        room: RoomId,
        player: PlayerId,
        at: Position,
        before: Option<&Self>,
    ) -> Self {
        let stride = Budget::new(ALLOWED_SPEED, ALLOWED_SPEED * STALL_SECONDS, 0.0, game.now());
        let placing = before.map_or(0, |walker| walker.placing);
        let mut walker = Self { player, room, at, stride, placing };
        walker.place(game, false);
        walker
    }

    /// Returns whether the step is accepted. A step that is too far or off the map pulls the player
    /// back.
    pub fn step(&mut self, game: &mut Game, to: Position, placing: u8) -> bool {
        if placing != self.placing {
            return false;
        }
        let is_accepted = is_on_the_map(to) && self.stride.spend(distance(self.at, to), game.now());
        if is_accepted {
            self.at = to;
        } else {
            self.place(game, true);
        }
        is_accepted
    }

    /// Tells everyone where the walker is. State tells the others, and the player after a reload. An
    /// event tells the player now, since a client that keeps writing a key ignores corrections to it.
    fn place(&mut self, game: &mut Game, is_pulled_back: bool) {
        self.placing = self.placing.wrapping_add(1);
        let mut event = [0; 10];
        event[..8].copy_from_slice([self.at.x, self.at.y].map(f32::to_le_bytes).as_flattened());
        (event[8], event[9]) = (self.placing, is_pulled_back.into());
        let placed = game
            .set_player_state(self.player, BODY, Some(self.at), &[self.placing])
            .and_then(|()| game.send(self.room, To::Player(self.player), PLACE, &event));
        if placed.is_err() {
            let _ = game.kick(self.player, "The world is too full.");
        }
    }
}

impl Saveable for Walker {
    fn write(&self, data: &mut Writer) {
        data.write(&self.player);
        data.write(&self.room);
        data.write(&self.at);
        data.write(&self.stride);
        data.write(&self.placing);
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Ok(Self {
            player: data.read()?,
            room: data.read()?,
            at: data.read()?,
            stride: data.read()?,
            placing: data.read()?,
        })
    }
}
