//! What a classic game does with the relay's bytes. It panics where a game would break.

use std::collections::BTreeMap;

use roomlet_core::Protocol;

use super::{CERT, JOIN, QUIT, READY, ROSTER, UPDATE, UUID, frame};
use crate::Network;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Heard {
    Id,
    Roster,
    Join(String),
    Quit(String),
    Update(String, Vec<u8>),
}

#[derive(Default)]
pub struct Game {
    pub id: String,
    /// Names by id.
    pub view: BTreeMap<String, Vec<u8>>,
    asked: bool,
    has_roster: bool,
    ready: bool,
    input: Vec<u8>,
    parsed: usize,
}

impl Game {
    /// Connects to a simulated relay and goes through the handshake. Returns the link too.
    pub fn join(network: &mut Network, name: &[u8]) -> (Self, usize) {
        let (mut game, link) = (Self::default(), network.connect(Protocol::Classic));
        game.hear(&network.take(link));
        network.send(link, &[game.cert(), game.ready(name)].concat());
        game.hear(&network.take(link));
        (game, link)
    }

    pub fn cert(&mut self) -> Vec<u8> {
        self.asked = true;
        frame(CERT, &[])
    }

    pub fn ready(&mut self, name: &[u8]) -> Vec<u8> {
        self.ready = true;
        frame(READY, &[self.id.as_bytes(), name, b"@"])
    }

    pub fn update(&self, bytes: &[u8]) -> Vec<u8> {
        frame(UPDATE, &[self.id.as_bytes(), bytes])
    }

    pub fn quit(&self) -> Vec<u8> {
        frame(QUIT, &[self.id.as_bytes()])
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..std::mem::take(&mut self.parsed));
        self.input.extend(bytes);
    }

    pub fn hear(&mut self, bytes: &[u8]) -> Vec<Heard> {
        self.feed(bytes);
        std::iter::from_fn(|| self.next_frame()).collect()
    }

    pub fn next_frame(&mut self) -> Option<Heard> {
        let rest = &self.input[self.parsed..];
        let word = |at: usize| Some(u32::from_le_bytes(*rest.get(at..)?.first_chunk()?));
        // The game reads the length and the padding as one number.
        let (kind, len) = (word(0)?, word(4)? as usize);
        assert!((8..=8 + 4096).contains(&len), "a frame of length {len}");
        let body = rest.get(8..len)?.to_vec();
        self.parsed += len;
        Some(self.apply(kind, &body))
    }

    fn apply(&mut self, kind: u32, body: &[u8]) -> Heard {
        assert_eq!(kind == UUID, self.id.is_empty(), "the id comes first, and once");
        if kind == ROSTER {
            assert!(self.asked && !self.has_roster, "a roster that was not asked for");
            assert!(8 + body.len() < 1200, "a roster too long for one segment");
            self.has_roster = true;
            for entry in body.split(|&byte| byte == b'@').filter(|_| !body.is_empty()) {
                self.spawn(entry);
            }
            return Heard::Roster;
        }
        assert!(kind == UUID || self.has_roster, "frame {kind} before the roster");
        let (id, rest) = split_id(body);
        match kind {
            UUID => {
                assert_eq!(rest, b"\0");
                self.id = id;
                Heard::Id
            }
            JOIN => Heard::Join(self.spawn(body)),
            QUIT => {
                assert!(rest.is_empty() && self.view.remove(&id).is_some(), "a quit of a stranger");
                Heard::Quit(id)
            }
            UPDATE => {
                assert!(self.ready, "an update before being ready");
                assert!(self.view.contains_key(&id), "an update of a stranger");
                Heard::Update(id, rest.to_vec())
            }
            _ => panic!("a frame of kind {kind}"),
        }
    }

    fn spawn(&mut self, entry: &[u8]) -> String {
        let (id, name) = split_id(entry);
        assert_ne!(id, self.id, "told of itself");
        assert!(name.len() <= 32 && !name.contains(&b'@') && !name.contains(&0));
        assert!(self.view.insert(id.clone(), name.to_vec()).is_none(), "a double");
        id
    }
}

fn split_id(body: &[u8]) -> (String, &[u8]) {
    let (id, rest) = body.split_at(36);
    for (at, &byte) in id.iter().enumerate() {
        match at {
            8 | 13 | 18 | 23 => assert_eq!(byte, b'-'),
            _ => assert!(matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
        }
    }
    (String::from_utf8(id.to_vec()).unwrap(), rest)
}
