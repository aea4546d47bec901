//! An example of [`Rules`]: two maps with a portal between them, NPCs, a speed limit and chat.
//!
//! Clients walk by themselves, and the server checks each step. Nothing is allocated once the world has
//! started. With `--keep-rooms` it goes on through a restart.
//!
//! The speed limit has to deal with five things:
//!
//! - The network bunches honest steps. So each step spends distance from a budget, which grows at 1.1
//!   times the walking speed, up to one second's worth. A cheat gains at most that much. After a longer
//!   stall, an honest walker is pulled back.
//! - A write to any key can move a player. So the Rules pass one key, and drop every other message.
//! - A player can leave, and enter somewhere else. So `on_join` places the player with an empty budget,
//!   and `admit` opens the second map only to a player who is in the portal.
//! - A client that keeps writing a key ignores corrections to it. So the Rules drop the step, and also
//!   send the true position as an event.
//! - Steps are still on their way after a pull or a teleport. So each placing has a number, which steps
//!   repeat. A step with an old number is dropped, and causes no second pull.
//!
//! A cheat can still enter again, in any session, for a free trip to the spawn. No position outlives a
//! visit, and trees block nobody.

mod budget;
mod chat;
mod map;
mod messages;
mod pages;
mod walker;

use std::time::Duration;

use roomlet::rules::{
    Error, Game, Message, PlayerId, Position, Reader, RoomId, Rules, Saveable, Unreadable, Verdict,
    Writer,
};

use budget::Budget;
use map::Map;
use messages::{BODY, CHAT};
pub use pages::PAGES;
use walker::Walker;

/// The manual's example of Rules compiles.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/worlds.md")]
struct Manual;

/// Newcomers land up to this far from the spawn, so that they do not stand on each other.
const SPAWN_SPREAD: f32 = 40.0;

/// The world's Rules.
#[derive(Default)]
pub struct World {
    /// Everyone starts on the first map.
    maps: Vec<Map>,
    /// The visitors, indexed by [`PlayerId::slot`].
    visitors: Vec<Option<Visitor>>,
}

/// What the world knows of a player. This outlives the player's stay in a room, so that leaving and
/// coming back does not refill the chat's budget.
struct Visitor {
    player: PlayerId,
    walker: Walker,
    lines: Budget,
    is_in_portal: bool,
}

impl Saveable for Visitor {
    fn write(&self, data: &mut Writer) {
        data.write(&self.player);
        data.write(&self.walker);
        data.write(&self.lines);
        data.write(&self.is_in_portal);
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Ok(Self {
            player: data.read()?,
            walker: data.read()?,
            lines: data.read()?,
            is_in_portal: data.read()?,
        })
    }
}

impl Rules for World {
    fn on_start(&mut self, game: &mut Game) {
        self.maps = ["@meadow", "@cave"].map(|name| Map::open(game, name)).into();
        // The memory is reserved now, and touched only as players come.
        self.visitors = Vec::with_capacity(game.slot_count());
    }

    fn tick_time(&self) -> Option<Duration> {
        Some(map::TICK)
    }

    fn on_tick(&mut self, game: &mut Game) {
        for map in &mut self.maps {
            if game.player_count(map.room) > 0 {
                map.move_npcs(game);
            }
        }
    }

    fn admit(&mut self, _: &mut Game, room: RoomId, player: PlayerId) -> Result<(), &'static str> {
        let is_in_portal = visitor(&mut self.visitors, player).is_some_and(|it| it.is_in_portal);
        if is_in_portal || room == self.maps[0].room {
            Ok(())
        } else {
            Err("Everyone starts in @meadow, and goes on by the portal.")
        }
    }

    fn on_join(&mut self, game: &mut Game, room: RoomId, player: PlayerId) {
        let slot = player.slot();
        self.visitors.resize_with(self.visitors.len().max(slot + 1), || None);
        let before = self.visitors[slot].take().filter(|visitor| visitor.player == player);
        let at = match &before {
            Some(Visitor { is_in_portal: true, .. }) => map::LANDING,
            _ => map::SPAWN,
        };
        let at = map::around(game, at, SPAWN_SPREAD);
        let walker = Walker::spawn(game, room, player, at, before.as_ref().map(|it| &it.walker));
        let lines = before.map_or_else(|| chat::budget(game.now()), |visitor| visitor.lines);
        self.visitors[slot] = Some(Visitor { player, walker, lines, is_in_portal: false });
    }

    /// Passes only a valid step, since a placed write to any key would move a player, and the page
    /// believes any event.
    fn on_message(
        &mut self,
        game: &mut Game,
        room: RoomId,
        from: PlayerId,
        message: Message,
    ) -> Verdict {
        match message {
            Message::State { key: BODY, position: Some(to), value: &[placing], .. } => {
                return self.on_step(game, room, from, to, placing);
            }
            Message::Event { channel: CHAT, body, .. } => {
                if let Some(visitor) = visitor(&mut self.visitors, from) {
                    chat::say(game, &self.maps, from, &mut visitor.lines, body);
                }
            }
            _ => {}
        }
        Verdict::Drop
    }

    fn on_teleport_refused(&mut self, game: &mut Game, player: PlayerId, error: Error) {
        if let Some(visitor) = visitor(&mut self.visitors, player) {
            visitor.is_in_portal = false;
            let why = match error.code() {
                "stopping" => "The portal is shut, since the server is about to stop.",
                _ => "The map beyond the portal cannot take you now.",
            };
            chat::tell(game, player, why);
        }
    }

    fn save_version(&self) -> Option<u32> {
        Some(1)
    }

    fn save(&self, data: &mut Writer) {
        self.maps.iter().for_each(|map| data.write(map));
        data.write(&self.visitors.len());
        self.visitors.iter().for_each(|visitor| data.write(visitor));
    }

    fn restore(&mut self, game: &mut Game, data: &mut Reader, _: u32) -> Result<(), Unreadable> {
        self.maps = vec![data.read()?, data.read()?];
        self.visitors = Vec::with_capacity(game.slot_count());
        for _ in 0..data.read::<usize>()? {
            self.visitors.push(data.read()?);
        }
        Ok(())
    }
}

impl World {
    fn on_step(
        &mut self,
        game: &mut Game,
        room: RoomId,
        player: PlayerId,
        to: Position,
        placing: u8,
    ) -> Verdict {
        let Some(visitor) = visitor(&mut self.visitors, player) else {
            return Verdict::Drop;
        };
        if !visitor.walker.step(game, to, placing) {
            return Verdict::Drop;
        }
        // Only the step into the portal teleports, so that a player who is refused is told once.
        if map::is_in_the_portal(to) && !game.position_of(player).is_some_and(map::is_in_the_portal)
        {
            let beyond = &self.maps[usize::from(room == self.maps[0].room)];
            visitor.is_in_portal = game.teleport(player, beyond.room).is_ok();
        }
        Verdict::Pass
    }
}

/// Finds a player's record. It compares ids, since a slot may still have a player who is long gone.
fn visitor(visitors: &mut [Option<Visitor>], player: PlayerId) -> Option<&mut Visitor> {
    visitors.get_mut(player.slot())?.as_mut().filter(|visitor| visitor.player == player)
}
