//! The requests that a native client makes.

use serde_json::{Value, json};

use super::{Asked, Native};
use crate::native::{CONTROL, frame};
use crate::simulator::World;
use crate::simulator::dice::Dice;

/// Of every room that has one.
pub const PASSWORD: &str = "sesame";

pub fn enters(request: &Value) -> bool {
    matches!(request["type"].as_str(), Some("create" | "join" | "join_or_create" | "quick_match"))
}

impl Native {
    pub fn ask(&mut self, world: &mut World, body: Value) {
        if let Some((view, stay)) = self.room() {
            let room = &mut world.ledger.rooms[stay.room];
            match body["type"].as_str() {
                Some("leave") => room.leaves.push(view.me),
                Some("kick") => room.kicks.push(body["player"].as_u64().unwrap() as u32),
                _ => {}
            }
        }
        let text = body.to_string();
        let number = world.ledger.add_request(body, self.profile.game_index);
        let after = self.stay.as_ref().and_then(|stay| stay.last_sent);
        self.asked.push_back(Asked { number, time: world.network.now, after });
        self.send(world, &frame(CONTROL, 0, number, 0, text.as_bytes()));
    }

    pub fn join(&mut self, world: &mut World, code: &str) {
        self.ask(world, json!({"type": "join", "code": code, "password": PASSWORD}));
    }

    pub(super) fn is_entering(&self, world: &World) -> bool {
        self.asked.iter().any(|asked| enters(&world.ledger.request(asked.number).body))
    }

    pub(super) fn ask_anything(&mut self, world: &mut World) {
        // The model must know which room each request is meant for.
        if self.is_entering(world) || self.reloaded_at.is_some() {
            return;
        }
        // Now and then it asks for what makes no sense where it is.
        let wants_in = self.stay.is_none() != world.dice.one_in(16);
        let body = if wants_in { any_way_in(world) } else { self.any_change(&mut world.dice) };
        self.ask(world, body);
    }

    /// Mostly a player of its room, and at times the host as such or one who is not there.
    pub(super) fn any_player(&self, dice: &mut Dice) -> u32 {
        let ids = self.peer.room.iter().flat_map(|view| view.players.keys().copied());
        let mut ids = ids.chain([1, 2]);
        ids.nth(dice.below(ids.clone().count())).unwrap()
    }

    fn any_change(&self, dice: &mut Dice) -> Value {
        let player = self.any_player(dice);
        let has_started = self.peer.room.as_ref().is_some_and(|view| view.started);
        match dice.below(20) {
            0 => json!({"type": "leave"}),
            1 | 2 => json!({"type": "kick", "player": player, "bar": dice.one_in(8)}),
            3..6 => json!({"type": "hand_over", "player": player}),
            6..9 => json!({"type": if has_started != dice.one_in(8) { "finish" } else { "start" }}),
            9 | 10 => json!({
                "type": "update_room", "properties": any_properties(dice),
                "locked": dice.one_in(6), "private": dice.one_in(4),
                "joinAfterStart": !dice.one_in(3),
                "password": if dice.one_in(3) { PASSWORD } else { "" },
            }),
            11 => json!({"type": dice.pick(&["list", "list", "op_watch"])}),
            12 | 13 => json!({"type": "update_player", "player": player, "team": dice.below(2)}),
            _ => json!({
                "type": "update_player", "ready": !dice.one_in(8), "team": dice.below(2),
                "properties": any_properties(dice),
            }),
        }
    }
}

fn any_way_in(world: &mut World) -> Value {
    let dice = &mut world.dice;
    let password = (!dice.one_in(3)).then_some(PASSWORD);
    let kind = match dice.below(12) {
        0 if dice.one_in(2) => "create",
        1 => "quick_match",
        2..5 => {
            let recent = world.ledger.rooms.iter().rev().nth(dice.below(3));
            let code = recent.map_or("BBBBBB", |room| &room.code);
            return json!({"type": "join", "code": code, "password": password});
        }
        _ => "join_or_create",
    };
    json!({
        "type": kind, "name": dice.below(world.setup.room_names).to_string(), "password": password,
        "maxPlayers": dice.pick(&[8, 8, 3, 1000]), "hostMigration": !dice.one_in(6),
        "tickRate": world.dice.pick(&[None, Some(5), Some(60)]),
        "hostGraceMs": world.ledger.next_grace_ms(),
    })
}

fn any_properties(dice: &mut Dice) -> Value {
    let value =
        dice.pick(&[None, Some(0), Some(10), Some(10), Some(400)]).map(|len| "x".repeat(len));
    json!({dice.pick(&["a", "b", "c"]): value})
}
