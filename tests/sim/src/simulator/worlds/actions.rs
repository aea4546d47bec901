//! What players and operators send.

use serde_json::{Value, json};

use super::World;
use super::client::{Client, NEARBY};
use super::rules::RULED;
use super::secrets::TEAMS;
use super::values::{BODY, CELL_SIZE, place, value};
use crate::native::{
    DELETE, EVENT, FOR_PLAYER, FOR_TEAM, RECORD, STATE, UNRELIABLE, frame, periodic, placed,
    request,
};

pub const ROOM_KEYS: usize = 6;
const RESERVED: [&str; 3] = ["@one", "@two", RULED];
/// A body that is sure to fit a datagram.
const SMALL_BYTES: usize = 1100;

impl World<'_> {
    pub(super) fn value(&mut self) -> Vec<u8> {
        self.stamp += 1;
        let len = if self.dice.one_in(3) { self.dice.below(self.longest_value) } else { 0 };
        value(self.stamp, len)
    }

    pub(super) fn write(&mut self, of_room: bool, key: u16) -> Vec<u8> {
        let value = self.value();
        let is_placed = if of_room { !self.dice.one_in(5) } else { key == BODY };
        match is_placed {
            true if self.dice.one_in(64) => placed(of_room, key, [f32::NAN, 0.0], &value),
            true => placed(of_room, key, place(self.dice.below(256)), &value),
            false => frame(STATE, of_room.into(), key, 0, &value),
        }
    }

    pub(super) fn record(&mut self, key: u16) -> Vec<u8> {
        [&[RECORD], &self.write(true, key)[1..]].concat()
    }

    fn room_options(&mut self, kind: &str, name: &str) -> Value {
        json!({
            "type": kind,
            "name": name,
            "cellSize": (!self.dice.one_in(5)).then_some(CELL_SIZE),
            "tickRate": self.dice.pick(&[None, Some(20), Some(240)]),
            "maxPlayers": self.dice.pick(&[16, 16, 3]),
            "hostGraceMs": self.dice.pick(&[5000, 500]),
            "hostMigration": !self.dice.one_in(8),
        })
    }
}

impl Client {
    pub(super) fn act(&mut self, world: &mut World) {
        let choice = world.dice.below(64);
        let Some(view) = &self.peer.room else {
            return if self.is_operator { self.operate(world) } else { self.enter(world) };
        };
        let (is_host, is_dedicated) = (view.me == view.host, view.me == 1);
        let ids: Vec<_> = view.players.keys().copied().chain([1]).collect();
        let (someone, odds) = (world.dice.pick(&ids), if is_dedicated { 1 } else { 8 });
        match choice {
            0..8 => self.beat(),
            8..12 if self.peer.path.is_some() => self.datagrams.push(self.peer.datagram(&[])),
            12..20 if self.is_operator => self.operate(world),
            12..14 => self.enter(world),
            14 if world.dice.one_in(3) => self.ask(json!({"type": "leave"})),
            15..17 if is_host => self.ask(json!({"type": "hand_over", "player": someone})),
            32..48 if view.is_guarded && self.asked.is_empty() && world.dice.one_in(odds) => {
                self.act_as_dealer(world, someone);
            }
            20..32 => {
                let (mode, peer) = world.dice.pick(&[(5, 0), (5, 0), (5, someone), (0, 0), (2, 1)]);
                let channel = if (mode, peer) == (5, 0) { NEARBY } else { 0 };
                let kind = world.dice.pick(&[EVENT, EVENT, UNRELIABLE]);
                self.send_somehow(frame(kind, mode, channel, peer, &world.value()), world);
            }
            _ => {
                let of_room = is_dedicated || world.dice.one_in(if is_host { 2 } else { 64 });
                let key = match of_room {
                    true => world.dice.below(ROOM_KEYS) as u16,
                    false => world.dice.pick(&[BODY, BODY, 1, 2]),
                };
                let write = match world.dice.one_in(6) && (of_room || key != BODY) {
                    true => frame(DELETE, of_room.into(), key, 0, b""),
                    false => world.write(of_room, key),
                };
                self.send_somehow(write, world);
                self.peer.believe_own_writes();
            }
        }
    }

    /// Does what only a guarded room's host may, whether it is the host or not.
    fn act_as_dealer(&mut self, world: &mut World, someone: u32) {
        let team = world.dice.below(TEAMS.into()) as u32;
        if world.dice.one_in(3) {
            // The Rules keep track of the teams in their own room.
            if self.peer.view().me != 1 || self.peer.view().name != RULED {
                let player = Some(someone).filter(|_| self.is_operator);
                self.ask(json!({"type": "update_player", "player": player, "team": team}));
            }
        } else if self.peer.hello["privateState"] == true {
            let (mode, peer) = world.dice.pick(&[(FOR_PLAYER, someone), (FOR_TEAM, team)]);
            let key = world.dice.below(2) as u16;
            self.send(&match world.dice.one_in(6) {
                true => frame(DELETE, mode, key, peer, b""),
                false => frame(STATE, mode, key, peer, &world.value()),
            });
            self.peer.believe_own_writes();
        }
    }

    fn send_somehow(&mut self, frame: Vec<u8>, world: &mut World) {
        let frame = if world.dice.one_in(2) { periodic(frame) } else { frame };
        let may_fly = matches!(frame[0], STATE | UNRELIABLE) && frame.len() < SMALL_BYTES;
        if !may_fly || self.peer.path.is_none() || world.dice.one_in(3) {
            return self.send(&frame);
        }
        if frame[0] == STATE {
            self.loose_keys.insert((frame[1] & 1 == 1, frame[2].into()));
        }
        self.datagrams.push(self.peer.datagram(&frame));
    }

    fn ask(&mut self, message: Value) {
        self.asked.push_back(message["type"].as_str().unwrap().into());
        self.send(&request(&message));
    }

    fn enter(&mut self, world: &mut World) {
        let kinds = ["join_or_create"; 6];
        let kind = world.dice.pick(&[&kinds[..], &["quick_match", "create"]].concat());
        let name = world.dice.pick(&["plain", "plain", "@one", "@one", "@two", RULED]);
        let mut message = world.room_options(kind, name);
        message["teleport"] = (!world.dice.one_in(8)).into();
        self.ask(message);
    }

    fn operate(&mut self, world: &mut World) {
        let name = world.dice.pick(&RESERVED);
        let room = self.rooms.get(world.dice.pick(&[name, name, "plain"])).copied().unwrap_or(1);
        match world.dice.below(32) {
            0..8 => self.beat(),
            8..12 => self.ask(json!({"type": "op_rooms"})),
            12..18 if name != RULED || self.rooms.contains_key(RULED) => {
                let kind = world.dice.pick(&["op_open", "op_open", "op_host"]);
                let mut message = world.room_options(kind, name);
                for (flag, odds) in [("standing", 2), ("dedicated", 4), ("hostOnly", 4)] {
                    message[flag] = world.dice.one_in(odds).into();
                }
                message["guarded"] = (kind == "op_host" && !world.dice.one_in(4)).into();
                self.ask(message);
            }
            18 if world.dice.one_in(4) => self.ask(json!({"type": "op_close", "room": room})),
            19 if world.dice.one_in(4) => self.ask(json!({"type": "leave"})),
            20 => {
                let locked = world.dice.one_in(4);
                self.ask(json!({"type": "op_update", "room": room, "locked": locked}));
            }
            21..24 => self.ask(json!({"type": "op_export", "room": room})),
            // The Rules keep count of what is in their own room.
            24 if self.rooms.get(RULED).is_some_and(|&ruled| ruled != room)
                || world.notes.is_none() =>
            {
                self.ask(json!({"type": "op_restore", "room": room}));
            }
            25..28 => {
                let key = world.dice.below(ROOM_KEYS) as u16;
                self.send(&world.record(key));
            }
            _ => {}
        }
    }
}
