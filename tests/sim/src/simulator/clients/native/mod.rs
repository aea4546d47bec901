//! A native client, on TCP or WebSocket, with or without datagrams. This file has its connections.

mod hear;
mod operator;
mod requests;
mod send;
mod verdicts;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Duration;

pub use operator::BAN_TIME;
use operator::Picture;
use roomlet_core::Protocol;
use serde_json::json;

use super::Client;
use crate::WALL_CLOCK_SECONDS;
use crate::native::{PING, Peer, UPGRADE, View, frame};
use crate::simulator::World;
use crate::simulator::dice::Dice;
use crate::simulator::model::{Stay, Whom};
use crate::simulator::net::{Cargo, Flow};
use crate::simulator::setup::{ADDRESSES, LOOPBACK, ticket};

/// Games and versions.
pub const GAME_VERSIONS: [(&str, &str); 3] = [("a", "1"), ("a", "2"), ("b", "1")];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Guest,
    Ticketed,
    Operator,
}

/// What stays the same through a client's sessions.
#[derive(Clone)]
pub struct Profile {
    pub address: IpAddr,
    pub game_index: usize,
    /// Its device, and its account too if it has a ticket.
    pub identity: String,
    pub role: Role,
    is_websocket: bool,
    wants_udp: bool,
    /// Whether it acknowledges as it reads, or only now and then.
    acks_promptly: bool,
}

/// A request that has had no answer yet.
struct Asked {
    number: u16,
    time: Duration,
    /// The last event that it had sent.
    after: Option<usize>,
}

pub struct Native {
    pub profile: Profile,
    pub peer: Peer,
    pub stay: Option<Stay>,
    /// An operator's.
    pub picture: Option<Picture>,
    /// The last announcement, and whether it has heard that the relay is stopping.
    pub announcement: String,
    pub knows_of_stop: bool,
    link: Option<usize>,
    pub session: Option<usize>,
    asked: VecDeque<Asked>,
    /// The last answer: `ok`, or the code.
    pub answer: String,
    /// Whether it has lost its memory, and has had no welcome since.
    is_reloading: bool,
    /// The moment of the reload that its next snapshot is from.
    reloaded_at: Option<u64>,
    /// Whether it has sent something that must close this link.
    has_offended: bool,
    acknowledged: u32,
    /// Frames that have come on its streams.
    pub frames_heard: u64,
}

impl Native {
    pub fn any(number: usize, dice: &mut Dice) -> Self {
        Self::new(Profile {
            address: dice.pick(&ADDRESSES),
            game_index: dice.pick(&[0, 0, 0, 0, 0, 0, 1, 2]),
            // Now and then two have the same.
            identity: format!("someone {}", if dice.one_in(24) { 0 } else { number }),
            role: if number == 0 || dice.one_in(2) { Role::Ticketed } else { Role::Guest },
            is_websocket: dice.one_in(3),
            wants_udp: dice.one_in(2),
            acks_promptly: !dice.one_in(4),
        })
    }

    /// One that no limit on an address applies to, and that nobody has barred.
    pub fn newcomer(game_index: usize) -> Self {
        Self::new(Profile {
            address: LOOPBACK,
            game_index,
            identity: "new".into(),
            role: Role::Guest,
            is_websocket: false,
            wants_udp: false,
            acks_promptly: true,
        })
    }

    pub fn operator() -> Self {
        Self::new(Profile {
            identity: "operator".into(),
            role: Role::Operator,
            ..Self::newcomer(0).profile
        })
    }

    fn new(profile: Profile) -> Self {
        Self {
            profile,
            peer: Peer::default(),
            stay: None,
            picture: None,
            announcement: String::new(),
            knows_of_stop: false,
            link: None,
            session: None,
            asked: VecDeque::new(),
            answer: String::new(),
            is_reloading: false,
            reloaded_at: None,
            has_offended: false,
            acknowledged: 0,
            frames_heard: 0,
        }
    }

    /// Whether it has been welcomed on a link that it believes to be open.
    pub fn is_ready(&self) -> bool {
        self.link.is_some()
            && self.peer.welcomed
            && self.peer.closed.is_none()
            && !self.has_offended
    }

    pub fn awaits_answers(&self) -> bool {
        !self.asked.is_empty()
    }

    /// Its room, if it is connected and in one.
    pub fn room(&self) -> Option<(&View, &Stay)> {
        self.peer.room.as_ref().zip(self.stay.as_ref()).filter(|_| self.is_ready())
    }

    pub fn ping(&mut self, world: &mut World, is_paused: bool) {
        let now_ms = world.network.now.as_millis() as u32;
        self.acknowledge(world);
        self.send(world, &frame(PING, is_paused.into(), 0, now_ms, b""));
        self.probe(world);
    }

    fn acknowledge(&mut self, world: &mut World) {
        self.acknowledged = self.peer.received;
        self.send(world, &self.peer.ack());
    }

    /// Resumes if it can, and begins a session if not. An old link is left as it is.
    fn connect(&mut self, world: &mut World) {
        self.abandon_link(world);
        if self.peer.token.is_none() {
            self.begin_session(world);
        }
        for earlier in world.links_of(self.session.unwrap(), world.wires.len()).collect::<Vec<_>>()
        {
            world.wires[earlier].record.excuse("replaced");
        }
        let token = self.peer.token.clone();
        let hello = if self.is_reloading { self.peer.reload() } else { self.peer.open() };
        self.peer.token = token;

        let link = world.connect(Protocol::Native, self.profile.address, self.session);
        (self.link, self.has_offended) = (Some(link), false);
        if self.profile.is_websocket {
            world.wires[link].record.is_websocket = true;
            world.wires[link].post(UPGRADE.to_vec(), Cargo::Nothing);
        }
        self.post(world, &hello, Cargo::Greeting);
    }

    fn begin_session(&mut self, world: &mut World) {
        *self = Self::new(self.profile.clone());
        let (session, profile) = (world.wires.len(), &self.profile);
        let (game, version) = GAME_VERSIONS[profile.game_index];
        let ticket = (profile.role != Role::Guest).then(|| {
            let game = (profile.role == Role::Ticketed).then_some(game);
            ticket(&profile.identity, game, WALL_CLOCK_SECONDS + 1)
        });
        if profile.role == Role::Ticketed {
            world.ledger.accounts.push(session);
            world.sanction(
                "logged_in_elsewhere",
                Whom::Identity(profile.identity.clone(), Some(session)),
            );
        }
        let hello = json!({
            "game": game, "version": version, "name": session.to_string(),
            "device": profile.identity, "ticket": ticket, "udp": profile.wants_udp,
        });
        world.ledger.identities.insert(session, profile.identity.clone());
        self.peer = Peer::new(profile.is_websocket, hello);
        (self.peer.bare, self.session) = (true, Some(session));
    }

    /// Forgets all but the token, as a page does that is loaded again.
    fn reload(&mut self, world: &mut World) {
        (self.is_reloading, self.stay) = (true, None);
        self.asked.clear();
        self.connect(world);
    }

    fn abandon_link(&mut self, world: &mut World) {
        // What it sent may still arrive, but a hello that did would take the session back.
        if let Some(link) = self.link.take().filter(|_| !self.peer.welcomed) {
            world.wires[link].lose_upstream();
        }
    }

    /// Goes away without a word, and never resumes.
    fn vanish(&mut self, world: &mut World, link: usize) {
        world.sever(link);
        (self.link, self.peer.token) = (None, None);
    }
}

impl Client for Native {
    fn link(&self) -> Option<usize> {
        self.link
    }

    fn read(&mut self, world: &mut World, most: usize) {
        let Some(link) = self.link else {
            return;
        };
        self.read_stream(world, link, most);
        self.read_datagrams(world, link);
        if world.is_over(link) {
            world.hang_up(link);
            self.link = None;
        } else if self.profile.acks_promptly && self.peer.received >= self.acknowledged + 16 {
            self.acknowledge(world);
        }
    }

    fn act(&mut self, world: &mut World) {
        let roll = world.dice.below(256);
        let Some(link) = self.link else {
            return match roll {
                0..8 => self.reload(world),
                8..160 => self.connect(world),
                _ => {}
            };
        };
        match roll {
            0 => self.connect(world),
            1 if world.dice.one_in(3) => self.reload(world),
            2 if world.dice.one_in(4) => self.vanish(world, link),
            3..20 if world.wires[link].flow != Flow::Open => self.connect(world),
            _ if !self.is_ready() => {}
            20 if world.dice.one_in(3) => self.offend(world),
            21..36 => self.ping(world, roll == 21),
            36..42 => self.probe(world),
            42..56 => self.repeat_state(world),
            56..80 if self.picture.is_some() => self.order_anything(world),
            _ if self.picture.is_some() => {}
            56..80 => self.ask_anything(world),
            _ if self.stay.is_none() => self.ask_anything(world),
            _ => {
                let count = if roll < 96 { 1 + world.dice.below(world.setup.burst) } else { 1 };
                self.send_anything(world, count);
            }
        }
    }

    fn recover(&mut self, world: &mut World) {
        if self.link.is_none() {
            self.connect(world);
        }
        self.repeat_state(world);
        self.ping(world, false);
    }

    fn check(&mut self, world: &mut World) {
        let Some(link) = self.link else {
            return;
        };
        assert!(self.is_ready(), "link {link} is neither welcomed nor closed");
        assert!(self.asked.is_empty(), "link {link} has a request with no answer");
        if let Some((view, stay)) = self.peer.room.as_ref().zip(self.stay.as_mut()) {
            assert!(view.synced, "link {link} never got all of its snapshot");
            world.ledger.confirm(stay.last_sent);
            stay.catch_up(&mut world.ledger, world.moment + 1);
            for (&key, value) in &stay.written {
                let is_kept = view.state.get(&(view.me, key)) == value.as_ref();
                assert!(is_kept, "link {link} lost its last write to key {key}");
            }
        }
    }
}
