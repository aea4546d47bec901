//! The native protocol from a client's side, written from its manual and not from the relay's codec.

mod parsers;
mod path;
mod peer;
mod player;
mod tickets;
mod view;
mod websocket;

pub use parsers::{any_datagrams, any_frames, any_http_bytes, any_json, any_websocket_bytes};
pub(crate) use path::Path;
pub use peer::{Heard, Peer};
pub use player::Player;
use serde_json::Value;
pub use tickets::any_ticket;
pub use view::{Thing, View};
pub use websocket::{UPGRADE, masked};

pub const SESSION: u8 = 1;
pub const CONTROL: u8 = 2;
pub const EVENT: u8 = 3;
pub const UNRELIABLE: u8 = 4;
pub const STATE: u8 = 5;
pub const DELETE: u8 = 6;
pub const ACK: u8 = 7;
pub const PING: u8 = 8;
pub const PONG: u8 = 9;
pub const RECORD: u8 = 10;

pub fn frame(kind: u8, mode: u8, channel: u16, peer: u32, body: &[u8]) -> Vec<u8> {
    let len = body.len() as u32;
    [&[kind, mode][..], &channel.to_le_bytes(), &peer.to_le_bytes(), &len.to_le_bytes(), body]
        .concat()
}

/// Placed State: the player's own, or with `of_room` the room's.
pub fn placed(of_room: bool, key: u16, position: [f32; 2], value: &[u8]) -> Vec<u8> {
    let body = [position.map(f32::to_le_bytes).as_flattened(), value].concat();
    frame(STATE, 2 + u8::from(of_room), key, 0, &body)
}

/// A game message as a client sends it for its room's tick.
pub fn periodic(mut frame: Vec<u8>) -> Vec<u8> {
    frame[1] |= PERIODIC;
    frame
}

const PERIODIC: u8 = 128;

/// The modes of private State.
pub const FOR_PLAYER: u8 = 4;
pub const FOR_TEAM: u8 = 8;

/// The mode, `peer` and key of a State or Delete frame, if it is private.
pub fn private_key_of(frame: &[u8]) -> Option<(u8, u32, u16)> {
    let peer = u32::from_le_bytes(frame[4..8].try_into().unwrap());
    let key = u16::from_le_bytes([frame[2], frame[3]]);
    let mode = frame[1] & !PERIODIC;
    matches!(mode, FOR_PLAYER | FOR_TEAM).then_some((mode, peer, key))
}

/// Which key a State or Delete frame is about, placed or not.
fn key_of(frame: &[u8]) -> (u8, u32, u16) {
    private_key_of(frame).unwrap_or((frame[1] & 1, 0, u16::from_le_bytes([frame[2], frame[3]])))
}

pub fn session(message: &Value) -> Vec<u8> {
    frame(SESSION, 0, 0, 0, message.to_string().as_bytes())
}

/// Every request has the same number, since the answers come in order.
pub fn request(message: &Value) -> Vec<u8> {
    frame(CONTROL, 0, 7, 0, message.to_string().as_bytes())
}

fn frame_len(bytes: &[u8]) -> Option<usize> {
    Some(12 + u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?) as usize)
}

/// The whole frames at the front of `bytes`.
pub(crate) fn frames(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || bytes.split_off(..frame_len(bytes)?))
}
