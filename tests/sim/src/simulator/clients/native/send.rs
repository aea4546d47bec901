//! What a native client sends, other than requests.

use roomlet_core::BLOCK_BYTES;
use serde_json::json;

use super::Native;
use crate::native::*;
use crate::simulator::World;
use crate::simulator::model::{Message, Stamp};
use crate::simulator::net::Cargo;

/// Far apart, so that they meet in the relay's tree of keys.
const KEYS: [u16; 6] = [0, 1, 64, 128, 4096, u16::MAX];
const MAX_DATAGRAM_FRAME_BYTES: usize = 1168;
/// The bytes of a frame that fit one block of the pool.
const BLOCK_PAYLOAD_BYTES: usize = 116;

impl Native {
    /// Sends frames on the stream, if it has been welcomed.
    pub(super) fn send(&mut self, world: &mut World, frames: &[u8]) {
        if self.is_ready() {
            let bytes = self.peer.encode(frames);
            self.post_frames(world, &bytes);
        }
    }

    pub(super) fn post_frames(&mut self, world: &mut World, bytes: &[u8]) {
        for frame in frames(bytes) {
            let cargo = stamp_of(frame).map_or(Cargo::Nothing, Cargo::Stamped);
            let is_the_games = matches!(frame[0], EVENT | UNRELIABLE | STATE | DELETE);
            match is_the_games && !world.is_calm && world.steps.is_multiple_of(2) {
                true => self.post(world, &periodic(frame.to_vec()), cargo),
                false => self.post(world, frame, cargo),
            }
        }
    }

    pub(super) fn post(&mut self, world: &mut World, frame: &[u8], cargo: Cargo) {
        let wire = &mut world.wires[self.link.unwrap()];
        if !self.profile.is_websocket {
            wire.post(frame.to_vec(), cargo);
        } else if world.moment.is_multiple_of(8) {
            // In two fragments, with a pong between them.
            let (start, end) = frame.split_at(world.moment as usize / 8 % frame.len());
            wire.record.has_split = true;
            wire.post([masked(0x02, start), masked(0x8a, b""), masked(0x80, end)].concat(), cargo);
        } else {
            wire.post(masked(0x82, frame), cargo);
        }
    }

    pub(super) fn repeat_state(&mut self, world: &mut World) {
        if self.is_ready() {
            let bytes = self.peer.repeat_state();
            self.post_frames(world, &bytes);
        }
    }

    pub(super) fn probe(&mut self, world: &mut World) {
        if let Some(link) = self.link.filter(|_| self.is_ready() && self.peer.path.is_some()) {
            world.wires[link].post_datagram(self.peer.datagram(&[]), None);
        }
    }

    pub fn say_bye(&mut self, world: &mut World) {
        self.repeat_state(world);
        self.send_last(world, &session(&json!({"type": "bye"})), "quit");
    }

    pub(super) fn offend(&mut self, world: &mut World) {
        let (bytes, code) = match world.dice.below(8) {
            0 => (frame(EVENT, 9, 0, 0, b""), "bad_frame"),
            1 => (frame(ACK, 0, 0, self.peer.received + (1 << 30), b""), "bad_frame"),
            2 => (session(&self.peer.hello), "out_of_order"),
            3 => (frame(EVENT, 0, 0, 0, &[0; 9000])[..12].to_vec(), "too_large"),
            _ => return self.say_bye(world),
        };
        self.send_last(world, &bytes, code);
    }

    fn send_last(&mut self, world: &mut World, bytes: &[u8], code: &'static str) {
        if let Some(link) = self.link.filter(|_| self.is_ready()) {
            world.wires[link].record.excuse(code);
            self.post(world, bytes, Cargo::Nothing);
            self.has_offended = true;
        }
    }

    /// Whether a game message that it sends now can land only in the room that it sees.
    pub(super) fn knows_its_room(&self, world: &World) -> bool {
        self.room().is_some_and(|(view, _)| view.synced) && !self.is_entering(world)
    }

    /// Sends `count` game messages of one kind.
    pub(super) fn send_anything(&mut self, world: &mut World, count: usize) {
        if !self.knows_its_room(world) {
            return;
        }
        let view = self.peer.view();
        let (dice, is_host) = (&mut world.dice, view.host == view.me);
        let kind = dice.pick(&[EVENT, EVENT, EVENT, UNRELIABLE, STATE, STATE, STATE, DELETE]);
        let (mode, target) = match kind {
            STATE | DELETE => (dice.one_in(if is_host { 2 } else { 16 }).into(), 0),
            _ => match dice.below(5) as u8 {
                4 => (4, dice.below(2) as u32),
                mode => (mode, self.any_player(dice)),
            },
        };
        let (padding, first_key) = (dice.pick(world.setup.paddings), dice.below(KEYS.len()));
        let by_datagram = self.peer.path.is_some() && !dice.one_in(4);
        for &channel in KEYS.iter().cycle().skip(first_key).take(count) {
            let message = Message { kind, mode, channel, target, padding, ..Message::default() };
            self.send_message(world, message, by_datagram);
        }
    }

    /// Sends a game message to its room, and returns its index in the ledger.
    pub fn send_message(
        &mut self,
        world: &mut World,
        message: Message,
        by_datagram: bool,
    ) -> usize {
        let (view, stay) = (self.peer.room.as_mut().unwrap(), self.stay.as_mut().unwrap());
        let Message { kind, mode, channel, target, .. } = message;
        let message =
            Message { room: stay.room, from: view.me, previous: stay.last_sent, ..message };
        let (place, mut body) = world.ledger.add_message(message);
        if kind == EVENT {
            stay.last_sent = Some(place);
        } else if kind != UNRELIABLE {
            let owner = if mode == 1 { 1 } else { view.me };
            body.truncate(if kind == STATE { usize::MAX } else { 0 });
            let value = (kind == STATE).then_some(&body[..]);
            view.set_state(owner, channel, value);
            if mode == 0 {
                stay.written.insert(channel, value.map(Vec::from));
            }
            let blocks = 2 + (12 + body.len()).div_ceil(BLOCK_PAYLOAD_BYTES);
            let heaviest = world.ledger.rooms[stay.room].heaviest.entry((owner, channel));
            let heaviest = heaviest.or_default();
            *heaviest = (blocks * BLOCK_BYTES).max(*heaviest);
        }
        let frame = frame(kind, mode, channel, target, &body);
        let fits = matches!(kind, STATE | UNRELIABLE) && frame.len() <= MAX_DATAGRAM_FRAME_BYTES;
        if by_datagram && fits {
            let datagram = self.peer.datagram(&frame);
            world.wires[self.link.unwrap()].post_datagram(datagram, stamp_of(&frame));
        } else {
            self.send(world, &frame);
        }
        place
    }
}

fn stamp_of(frame: &[u8]) -> Option<Stamp> {
    match frame[0] {
        CONTROL => Some(Stamp::Request(u16::from_le_bytes([frame[2], frame[3]]))),
        EVENT | UNRELIABLE | STATE => {
            Some(Stamp::Message(u32::from_le_bytes(*frame[12..].first_chunk()?) as usize))
        }
        _ => None,
    }
}
