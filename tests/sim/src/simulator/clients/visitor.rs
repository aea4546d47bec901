//! Someone who never becomes a player: a web client, a broken one, or one that only takes up a slot.

use roomlet_core::Protocol;
use serde_json::json;

use super::Client;
use crate::WALL_CLOCK_SECONDS;
use crate::native::{EVENT, SESSION, UPGRADE, frame, masked, session};
use crate::simulator::World;
use crate::simulator::net::Cargo;
use crate::simulator::setup::{ADDRESSES, PAGE_BODY, ticket};

#[derive(Default)]
pub struct Visitor {
    link: Option<usize>,
    /// What the relay should answer: a status or a code.
    expected: &'static str,
    response: Vec<u8>,
}

/// What a visitor sends, and the status or the code that it should get.
fn any_opening(world: &mut World) -> (Vec<u8>, &'static str) {
    let get = |path: &str| format!("GET {path} HTTP/1.1\r\nHost: relay\r\n\r\n").into_bytes();
    let hello = |protocol: u32, token: Option<String>| {
        session(&json!({"type": "hello", "protocol": protocol, "game": "a", "token": token}))
    };
    let show = |ticket: String| {
        session(&json!({"type": "hello", "protocol": 1, "game": "a", "ticket": ticket}))
    };
    match world.dice.below(16) {
        0 | 1 => (get("/page"), "200"),
        2 => (get("/missing"), "404"),
        3 => (b"NOT HTTP AT ALL\r\n\r\n".to_vec(), "400"),
        4 => (vec![22, 3, 1, 0, 5], "tls"),
        5 => (frame(EVENT, 0, 0, 0, b"before hello"), "out_of_order"),
        6 => (frame(0, 0, 0, 0, b""), "bad_frame"),
        7 => (frame(EVENT, 0, 0, 0, &[0; 9000])[..12].to_vec(), "too_large"),
        8 => (frame(SESSION, 0, 0, 0, b"{"), "bad_json"),
        9 => (hello(0, None), "unsupported_protocol"),
        10 => ([UPGRADE, &masked(0x81, b"text")].concat(), "bad_websocket"),
        // A true token with one digit of its secret changed.
        11 if world.ledger.last_token.is_some() => {
            let mut token = world.ledger.last_token.clone().unwrap();
            let middle = token.len() / 2..=token.len() / 2;
            token.replace_range(middle.clone(), if &token[middle] == "0" { "1" } else { "0" });
            (hello(1, Some(token)), "resume_failed")
        }
        12 => (show(ticket("late", Some("a"), WALL_CLOCK_SECONDS)), "ticket_expired"),
        13 => (show(ticket("lost", Some("b"), WALL_CLOCK_SECONDS + 1)), "ticket_wrong_game"),
        // Most of a frame, or nothing, and never the rest.
        _ => {
            let len = world.dice.pick(&[0, 5, 900, 3900]);
            (frame(SESSION, 0, 0, 0, &[b' '; 3950])[..len].to_vec(), "handshake_timeout")
        }
    }
}

impl Visitor {
    fn has_its_answer(&self) -> bool {
        let text = String::from_utf8_lossy(&self.response);
        match self.expected {
            "tls" => text.is_empty(),
            "handshake_timeout" if text.is_empty() => true,
            status @ ("200" | "400" | "404") => {
                let is_whole = status != "200" || self.response.ends_with(PAGE_BODY);
                is_whole && text.starts_with(&format!("HTTP/1.1 {status} "))
            }
            code => text.contains(&format!(r#""type":"close","code":"{code}""#)),
        }
    }
}

impl Client for Visitor {
    fn link(&self) -> Option<usize> {
        self.link
    }

    fn read(&mut self, world: &mut World, most: usize) {
        let Some(link) = self.link else {
            return;
        };
        self.response.extend(world.receive(link, most));
        if !world.is_over(link) {
            return;
        }
        if self.has_its_answer() {
            world.tally.count_code("visitor", self.expected);
        } else {
            let was_hindered = world.wires[link].record.was_blocked
                || world.causes(link).any(|cause| cause != self.expected);
            let response = String::from_utf8_lossy(&self.response);
            assert!(was_hindered, "link {link} got {response:?}, not {}", self.expected);
        }
        // Some leave it to the relay to close.
        if link % 3 != 0 {
            world.hang_up(link);
        }
        self.link = None;
    }

    fn act(&mut self, world: &mut World) {
        if !world.dice.one_in(if self.link.is_some() { 32 } else { 8 }) {
            return;
        }
        let (address, (bytes, expected)) = (world.dice.pick(&ADDRESSES), any_opening(world));
        let link = world.connect(Protocol::Native, address, None);
        *self = Self { link: Some(link), expected, response: Vec::new() };
        let wire = &mut world.wires[link];
        if expected == "handshake_timeout" {
            wire.record.has_split = true;
        } else {
            wire.record.excuse(expected);
        }
        wire.post(bytes, Cargo::Nothing);
    }

    fn recover(&mut self, _: &mut World) {}

    fn check(&mut self, world: &mut World) {
        if let Some(link) = self.link.take() {
            assert_eq!(self.expected, "handshake_timeout", "link {link} got no answer");
            world.hang_up(link);
        }
    }
}
