//! What differs from run to run: the relay's limits, and how rough the world is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use roomlet_core::{Limits, Page, RestoreError, Ticket, TicketKey};

use super::Tally;
use super::dice::Dice;
use crate::{Memory, Network, WALL_CLOCK_SECONDS};

pub const PAGE_BODY: &[u8] = &[b'p'; 20_000];
const PAGES: &[Page] = &[Page::new("/page", "text/plain", PAGE_BODY)];

/// How long the relay may be down in a restart.
pub const DOWNTIMES_MS: &[u64] = &[0, 40, 40, 700, 700, 2500, 12_000, 40_000];

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
/// From the ranges that are kept for examples.
pub const ADDRESSES: [IpAddr; 4] = [
    LOOPBACK,
    IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)),
    IpAddr::V4(Ipv4Addr::new(198, 51, 100, 1)),
    IpAddr::V6(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1)),
];

#[derive(Clone, Debug)]
pub struct Setup {
    limits: Limits,
    seed: u8,
    write_bytes: usize,
    pub natives: usize,
    pub classics: usize,
    /// Native clients choose among so many names for a room.
    pub room_names: usize,
    /// One step in so many is a fault of the network.
    pub fault_odds: usize,
    /// In seconds.
    pub longest_wait: u64,
    /// The sizes that a message may have beyond its stamp.
    pub paddings: &'static [usize],
    /// The most messages that a client sends in one step.
    pub burst: usize,
    pub has_operator: bool,
    pub restarts: bool,
    /// Whether the run ends with the relay being stopped.
    pub drains: bool,
}

impl Setup {
    pub fn new(dice: &mut Dice) -> Self {
        let seconds = |dice: &mut Dice| Duration::from_secs(dice.pick(&[30, 30, 3]));
        let mut limits = Limits::default();
        limits.pool_bytes = dice.pick(&[512, 512, 512, 128, 64]) << 10;
        limits.max_players = dice.pick(&[40, 40, 40, 40, 40, 10]);
        limits.classic_room_size = dice.pick(&[10, 1, 2, 3]);
        limits.gather_time *= dice.pick(&[1, 0]);
        limits.stall_time = seconds(dice);
        limits.silence_time = seconds(dice);
        limits.hold_time = seconds(dice);
        if dice.one_in(4) {
            (limits.player_state_bytes, limits.room_state_bytes) = (1 << 10, 2 << 10);
        }
        if dice.one_in(6) {
            (limits.players_per_address, limits.rooms_per_minute) = (3, 2);
        }
        if dice.one_in(8) {
            limits.messages_per_second = 20;
        }
        let usual = Self {
            limits,
            seed: dice.below(256) as u8,
            write_bytes: dice.pick(&[16 << 10, 16 << 10, 500, 50]),
            natives: dice.pick(&[6, 4, 8, 12]),
            classics: dice.pick(&[2, 3, 4]),
            room_names: dice.pick(&[1, 1, 2, 4]),
            fault_odds: dice.pick(&[200, 60, 20]),
            longest_wait: dice.pick(&[1, 4, 64]),
            paddings: dice.pick(&[&[0, 40][..], &[0, 0, 80, 300], &[0, 80, 300, 1100, 3900]]),
            burst: dice.pick(&[3, 6, 30]),
            has_operator: dice.one_in(3),
            restarts: dice.one_in(2),
            drains: dice.one_in(4),
        };
        match dice.below(32) {
            0..22 => usual,
            22..31 => usual.squeezed(),
            _ => usual.crowded(),
        }
    }

    /// The least pool, and many small rooms whose backlogs share nothing, so that it runs dry.
    fn squeezed(mut self) -> Self {
        (self.limits.pool_bytes, self.limits.classic_room_size) = (32 << 10, 2);
        let paddings = &[0, 300, 700, 1100, 3000];
        Self { natives: 12, room_names: 4, fault_odds: 16, longest_wait: 1, paddings, ..self }
    }

    /// A classic room whose roster outgrows its frame.
    fn crowded(mut self) -> Self {
        self.limits.classic_room_size = 48;
        Self { natives: 3, classics: 28, burst: 2, ..self }
    }

    /// What a restart leaves: the same, or with some limits changed.
    pub fn for_next_relay(&self, dice: &mut Dice) -> Self {
        let mut next = self.clone();
        if dice.one_in(2) {
            next.limits.pool_bytes = dice.pick(&[512, 512, 128, 64, 32]) << 10;
            next.limits.max_players = dice.pick(&[40, 40, 24, 10]);
            next.limits.gather_time = Limits::default().gather_time * dice.pick(&[1, 0]);
        }
        next
    }

    pub fn network<'a>(&self, memory: &'a mut Memory) -> Network<'a> {
        self.equip(Network::seeded(memory, self.limits.clone(), [self.seed; 32]))
    }

    pub fn network_after<'a>(&self, last: &Network<'a>, memory: &'a mut Memory) -> Network<'a> {
        self.equip(last.successor(memory, self.limits.clone()))
    }

    fn equip<'a>(&self, mut network: Network<'a>) -> Network<'a> {
        network.write_buffer.truncate(self.write_bytes);
        network.relay.set_pages(PAGES);
        allow_tickets(&mut network);
        network
    }
}

/// A checkpoint is refused only for a limit that is lower than it was, and names the earlier one.
pub fn check_refusal(error: RestoreError, before: &Limits, after: &Limits, tally: &mut Tally) {
    let (limit, was, read): (_, _, fn(&Limits) -> usize) = match error {
        RestoreError::MaxPlayers(was) => ("players", was, |limits| limits.max_players),
        RestoreError::PoolBytes(was) => ("pool", was, |limits| limits.pool_bytes),
        RestoreError::BacklogBytes(was) => ("backlog", was, |limits| limits.backlog_bytes),
        _ => panic!("a good checkpoint was refused, since {error}"),
    };
    assert!(was == read(before) && read(after) < was, "{error:?}, with {after:?}");
    tally.count_code("restart refused", limit);
}

pub fn allow_tickets(network: &mut Network) {
    network.relay.set_wall_clock(Duration::from_secs(WALL_CLOCK_SECONDS));
    network.relay.set_ticket_keys(key(), None);
    network.relay.access_mut().tickets_optional = true;
}

/// A ticket for `game`, or with none an operator's.
pub fn ticket(account: &str, game: Option<&str>, expires_at: u64) -> String {
    let mut ticket = Ticket::default();
    (ticket.account, ticket.game, ticket.expires_at) = (account, game, expires_at);
    ticket.operator = game.is_none();
    ticket.sign(&key()).unwrap().to_string()
}

fn key() -> TicketKey {
    TicketKey::new(&[b'k'; TicketKey::MIN_BYTES]).unwrap()
}
