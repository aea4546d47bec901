//! Whole sequences of connects, bytes, partial writes and time, against a model of the rooms.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use roomlet_core::{Limits, Protocol};

use super::{CERT, Game, Heard, UPDATE, frame};
use crate::{Memory, Network};

pub fn views_stay_true(choices: &[u8]) {
    run(&mut Unstructured::new(choices)).expect("running out of choices gives defaults");
}

fn run(choices: &mut Unstructured) -> Result<()> {
    let mut limits = Limits::default();
    limits.max_players = choices.int_in_range(2..=48)?;
    limits.classic_room_size = *choices.choose(&[1, 2, 3, 10, 48])?;
    let tight = choices.arbitrary()?;
    if tight {
        limits.pool_bytes = choices.int_in_range(32..=40)? << 10;
    }
    let mut memory = Memory::new();
    let mut network = Network::new(&mut memory, limits);
    network.write_buffer.truncate(*choices.choose(&[50, 500, 16 << 10])?);
    let mut world = World { network, tight, clients: Vec::new(), rooms: Vec::new() };
    while !choices.is_empty() {
        world.step(choices)?;
        world.observe();
    }
    world.check_views();
    world.network.assert_winds_down();
    Ok(())
}

/// What a frame should do, once its last byte is in.
enum Effect {
    Seat,
    Announce,
    Update,
    Close,
}

#[derive(Default)]
struct Client {
    game: Game,
    connected_at: Duration,
    frames_written: u32,
    unsent: VecDeque<(Vec<u8>, Effect)>,
    slow: bool,
    gone: bool,
    announced: bool,
    updates_sent: u32,
    /// The number of the next update from each room-mate.
    expected: BTreeMap<String, u32>,
}

struct World<'a> {
    network: Network<'a>,
    /// Whether the pool is small enough that the relay may close anyone.
    tight: bool,
    /// Indexed by link.
    clients: Vec<Client>,
    /// Oldest first.
    rooms: Vec<Vec<usize>>,
}

impl<'a> World<'a> {
    fn step(&mut self, choices: &mut Unstructured) -> Result<()> {
        let present: Vec<_> = (0..self.clients.len()).filter(|&n| !self.clients[n].gone).collect();
        let action = choices.arbitrary::<u8>()?;
        if action < 24 || present.is_empty() {
            self.connect(present.len());
            return Ok(());
        }
        let link = *choices.choose(&present)?;
        match action {
            24..27 => self.write_fault(link, choices)?,
            27..29 => self.end(link, Network::hang_up),
            29..31 => self.end(link, Network::reset),
            31..33 => self.check_views(),
            33..36 => self.wait(Duration::from_millis(1 << choices.int_in_range(0..=15)?)),
            36..56 => {
                self.clients[link].slow = true;
                self.network.set_window(link, choices.int_in_range(0..=200)?);
            }
            56..100 => self.transmit(link, choices.int_in_range(1..=200)?),
            100..140 => self.write_next(link, choices)?,
            _ => {
                self.write_next(link, choices)?;
                self.transmit(link, usize::MAX);
            }
        }
        Ok(())
    }

    fn connect(&mut self, present: usize) {
        let stats = self.network.relay.stats();
        assert_eq!(stats.players, present);
        let full = present == self.network.relay.limits().max_players || stats.connections == 48;
        let link = self.network.connect(Protocol::Classic);
        assert!(!full || self.network.links[link].ended, "admitted to a full relay");
        self.clients.push(Client {
            connected_at: self.network.now,
            gone: full,
            ..Client::default()
        });
    }

    fn write_next(&mut self, link: usize, choices: &mut Unstructured) -> Result<()> {
        let client = &mut self.clients[link];
        client.unsent.push_back(match client.frames_written {
            0 => (client.game.cert(), Effect::Seat),
            1 => (client.game.ready(&name_of(link)), Effect::Announce),
            written => {
                // A frame may be an eighth of the pool at most.
                let most = (self.network.relay.limits().pool_bytes / 8 - 44) / 4;
                let repeats = most.min(*choices.choose(&[1, 13, 13, 13, 40, 120, 1015])?);
                (client.game.update(&(written - 2).to_le_bytes().repeat(repeats)), Effect::Update)
            }
        });
        client.frames_written += 1;
        Ok(())
    }

    fn write_fault(&mut self, link: usize, choices: &mut Unstructured) -> Result<()> {
        let other = self.clients[link.saturating_sub(1)].game.id.clone();
        let client = &mut self.clients[link];
        let bytes = match choices.int_in_range(0..=4)? {
            0 if link > 0 => frame(UPDATE, &[other.as_bytes()]),
            1 if client.frames_written < 2 => client.game.update(b"early"),
            1 => frame(CERT, &[]),
            2 => client.game.update(&[0; 4061])[..8].to_vec(),
            3 => frame(choices.int_in_range(0..=4)?, &[]),
            _ => client.game.quit(),
        };
        client.unsent.push_back((bytes, Effect::Close));
        Ok(())
    }

    fn transmit(&mut self, link: usize, mut budget: usize) {
        let mut bytes = Vec::new();
        while let Some((frame, _)) = self.clients[link].unsent.front_mut() {
            let count = budget.min(frame.len());
            budget -= count;
            bytes.extend(frame.drain(..count));
            if !frame.is_empty() {
                break;
            }
            let (_, effect) = self.clients[link].unsent.pop_front().unwrap();
            if !self.clients[link].gone {
                self.apply(link, effect);
            }
        }
        self.network.send(link, &bytes);
    }

    fn apply(&mut self, link: usize, effect: Effect) {
        match effect {
            Effect::Seat => {
                let size = self.network.relay.limits().classic_room_size;
                match self.rooms.iter_mut().find(|room| room.len() < size) {
                    Some(room) => room.push(link),
                    None => self.rooms.push(vec![link]),
                }
            }
            Effect::Announce => {
                for mate in self.announced_mates(link) {
                    for (hearer, speaker) in [(link, mate), (mate, link)] {
                        let Client { game, updates_sent, .. } = &self.clients[speaker];
                        let (id, next) = (game.id.clone(), *updates_sent);
                        self.clients[hearer].expected.insert(id, next);
                    }
                }
                self.clients[link].announced = true;
            }
            Effect::Update => self.clients[link].updates_sent += 1,
            Effect::Close => self.remove(link),
        }
    }

    fn end(&mut self, link: usize, how: fn(&mut Network<'a>, usize)) {
        how(&mut self.network, link);
        self.remove(link);
    }

    fn wait(&mut self, time: Duration) {
        self.network.wait(time);
        for link in 0..self.clients.len() {
            let client = &self.clients[link];
            if !client.announced
                && self.network.now >= client.connected_at + Duration::from_secs(10)
            {
                self.remove(link);
            }
        }
    }

    fn remove(&mut self, link: usize) {
        self.clients[link].gone = true;
        self.rooms.iter_mut().for_each(|room| room.retain(|&seated| seated != link));
        self.rooms.retain(|room| !room.is_empty());
    }

    /// Lets every client read, and checks that updates come whole, in order and with no gap.
    fn observe(&mut self) {
        for link in 0..self.clients.len() {
            let client = &mut self.clients[link];
            for heard in client.game.hear(&self.network.take(link)) {
                if let Heard::Update(from, bytes) = heard {
                    let next = client.expected.get_mut(&from).expect("an update from another room");
                    assert_eq!(bytes, next.to_le_bytes().repeat(bytes.len() / 4));
                    *next += 1;
                }
            }
            if self.network.links[link].ended && !client.gone {
                assert!(self.tight || client.slow, "closed for no reason");
                self.remove(link);
            }
        }
        assert_eq!(self.network.relay.stats().rooms, self.rooms.len());
    }

    /// Once all output is through, everyone knows exactly their room, and has missed nothing.
    fn check_views(&mut self) {
        for link in 0..self.clients.len() {
            self.network.set_window(link, usize::MAX);
        }
        self.observe();
        for link in 0..self.clients.len() {
            self.clients[link].slow = false;
            let client = &self.clients[link];
            assert_eq!(client.gone, self.network.links[link].ended);
            let mut truth = BTreeMap::new();
            for mate in self.announced_mates(link) {
                let Client { game, updates_sent, .. } = &self.clients[mate];
                truth.insert(game.id.clone(), name_of(mate));
                assert!(!client.announced || client.expected[&game.id] == *updates_sent);
            }
            assert!(client.gone || client.game.view == truth, "client {link} has a false view");
        }
    }

    fn announced_mates(&self, link: usize) -> Vec<usize> {
        let room = self.rooms.iter().filter(|room| room.contains(&link)).flatten();
        room.copied().filter(|&mate| mate != link && self.clients[mate].announced).collect()
    }
}

fn name_of(link: usize) -> Vec<u8> {
    vec![b'a' + (link % 26) as u8; link * 7 % 33]
}
