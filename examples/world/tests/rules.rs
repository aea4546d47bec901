//! The world's Rules in the real core, on virtual time.

use std::time::Duration;

use roomlet::rules::{
    Error, Game, Message, PlayerId, Reader, RoomId, Rules, Unreadable, Verdict, Writer,
};
use roomlet_core::Limits;
use roomlet_sim::Network;
use roomlet_sim::native::{DELETE, EVENT, Heard, Peer, Player, STATE, frame, placed};
use roomlet_world::World;
use serde_json::json;

const SPEED: f32 = 160.0;
const PORTAL: [f32; 2] = [1100.0, 700.0];
const SECOND: Duration = Duration::from_secs(1);

/// Fails whichever test makes the world allocate after its start.
struct Frugal(World);

fn without_allocating<T>(call: impl FnOnce() -> T) -> T {
    let mut answer = None;
    assert_eq!(allocation_counter::measure(|| answer = Some(call())).count_total, 0, "allocations");
    answer.unwrap()
}

impl Rules for Frugal {
    fn on_start(&mut self, game: &mut Game) {
        assert!(allocation_counter::measure(|| self.0.on_start(game)).count_total > 0);
    }
    fn tick_time(&self) -> Option<Duration> {
        self.0.tick_time()
    }
    fn on_tick(&mut self, game: &mut Game) {
        without_allocating(|| self.0.on_tick(game))
    }
    fn admit(&mut self, game: &mut Game, room: RoomId, who: PlayerId) -> Result<(), &'static str> {
        without_allocating(|| self.0.admit(game, room, who))
    }
    fn on_join(&mut self, game: &mut Game, room: RoomId, who: PlayerId) {
        without_allocating(|| self.0.on_join(game, room, who))
    }
    fn on_message(&mut self, game: &mut Game, room: RoomId, who: PlayerId, it: Message) -> Verdict {
        without_allocating(|| self.0.on_message(game, room, who, it))
    }
    fn on_teleport_refused(&mut self, game: &mut Game, who: PlayerId, error: Error) {
        without_allocating(|| self.0.on_teleport_refused(game, who, error))
    }
    fn save_version(&self) -> Option<u32> {
        self.0.save_version()
    }
    fn save(&self, data: &mut Writer) {
        self.0.save(data)
    }
    fn restore(&mut self, game: &mut Game, data: &mut Reader, of: u32) -> Result<(), Unreadable> {
        self.0.restore(game, data, of)
    }
}

fn world() -> Network<'static> {
    let mut net = Network::new(Box::leak(Box::default()), Limits::default());
    net.relay.set_rules(Box::leak(Box::new(Frugal(World::default()))));
    net
}

struct Walker {
    player: Player,
    at: [f32; 2],
    placing: u8,
    pulls: usize,
    lines: Vec<Vec<u8>>,
}

impl Walker {
    fn new(net: &mut Network, name: &str) -> Self {
        let player = Player::hello(net, json!({"game": "world", "name": name}));
        let mut walker = Self { player, at: [0.0; 2], placing: 0, pulls: 0, lines: Vec::new() };
        walker.join(net, "@meadow").unwrap();
        walker
    }

    fn join(&mut self, net: &mut Network, name: &str) -> Result<(), String> {
        self.player.ask(net, json!({"type": "join_or_create", "name": name, "teleport": true}))?;
        self.listen(net);
        Ok(())
    }

    fn listen(&mut self, net: &mut Network) {
        for heard in self.player.hear(net) {
            match heard {
                Heard::Event { channel: 1, body, .. } => {
                    self.at = [0, 4].map(|i| f32::from_le_bytes(*body[i..].first_chunk().unwrap()));
                    self.placing = body[8];
                    self.pulls += usize::from(body[9]);
                }
                Heard::Event { body, .. } => self.lines.push(body),
                _ => {}
            }
        }
        self.player.send(net, &self.player.ack());
    }

    fn step(&mut self, net: &mut Network, dx: f32, dy: f32) {
        self.at = [self.at[0] + dx, self.at[1] + dy];
        self.player.send(net, &placed(false, 0, self.at, &[self.placing]));
    }

    /// Walks at the limit, and stops early if the server places it.
    fn walk_to(&mut self, net: &mut Network, [x, y]: [f32; 2]) {
        let (dx, dy, placing) = (x - self.at[0], y - self.at[1], self.placing);
        let steps = (dx.hypot(dy) / SPEED * 20.0).ceil();
        for _ in 0..steps as usize {
            net.wait(SECOND / 20);
            self.step(net, dx / steps, dy / steps);
            self.listen(net);
            if self.placing != placing {
                return;
            }
        }
    }

    fn say(&mut self, net: &mut Network, text: &[u8]) {
        self.player.send(net, &frame(EVENT, 0, 0, 0, text));
        self.listen(net);
    }
}

#[test]
fn steps_that_the_network_bunches_are_not_speeding() {
    let net = &mut world();
    let mut ada = Walker::new(net, "Ada");
    for (bunch, steps) in [1, 19, 3, 12, 1, 1, 20, 7, 20].into_iter().enumerate() {
        net.wait(SECOND / 20 * steps);
        let dy = if bunch % 2 == 0 { SPEED } else { -SPEED } / 20.0;
        (0..steps).for_each(|_| ada.step(net, 0.0, dy));
        ada.listen(net);
    }
    assert_eq!(ada.pulls, 0);
}

#[test]
fn many_small_steps_get_no_further_than_the_limit() {
    let net = &mut world();
    let mut eve = Walker::new(net, "Eve");
    let start = eve.at[1];
    for _ in 0..200 {
        net.wait(SECOND / 100);
        eve.step(net, 0.0, 3.0);
        eve.listen(net);
    }
    assert!(eve.pulls > 0 && eve.at[1] - start <= 2.0 * SPEED * 1.1);
}

#[test]
fn a_long_rest_buys_no_long_leap_and_steps_on_their_way_cost_one_pull() {
    let net = &mut world();
    let mut eve = Walker::new(net, "Eve");
    let start = eve.at;
    net.wait(SECOND * 4);
    eve.step(net, 0.0, 200.0);
    eve.step(net, 0.0, 8.0);
    eve.listen(net);
    assert_eq!((eve.at, eve.pulls), (start, 1));
}

#[test]
fn the_maps_edge_stops_a_walker() {
    let net = &mut world();
    let mut eve = Walker::new(net, "Eve");
    eve.walk_to(net, [-50.0, 700.0]);
    assert!(eve.pulls == 1 && (0.0..=8.0).contains(&eve.at[0]));
}

#[test]
fn nothing_but_a_step_reaches_the_others() {
    let net = &mut world();
    let [mut ada, mut eve] = ["Ada", "Eve"].map(|name| Walker::new(net, name));
    ada.listen(net);
    for message in [
        placed(false, 1, PORTAL, &[eve.placing]),
        placed(false, 0, PORTAL, b"longer"),
        frame(STATE, 0, 0, 0, &[eve.placing]),
        frame(DELETE, 0, 0, 0, b""),
        frame(EVENT, 0, 1, 0, &[0; 10]),
    ] {
        eve.player.send(net, &message);
        assert_eq!(ada.player.hear(net), []);
    }
    eve.step(net, 0.0, 0.0);
    assert_eq!(ada.player.hear(net).len(), 1);
}

#[test]
fn entering_again_gains_neither_ground_nor_budget() {
    let net = &mut world();
    let mut eve = Walker::new(net, "Eve");
    for name in ["@cave", "my own"] {
        assert_eq!(eve.join(net, name), Err("refused".into()));
    }
    eve.walk_to(net, [700.0, 900.0]);
    net.wait(SECOND);
    eve.player.ask(net, json!({"type": "leave"})).unwrap();
    eve.join(net, "@meadow").unwrap();
    eve.step(net, 0.0, 20.0);
    eve.listen(net);
    assert!(eve.pulls == 1 && eve.at.iter().all(|along| (along - 700.0).abs() <= 40.0));
}

#[test]
fn the_portal_leads_both_ways_and_chat_crosses_it() {
    let net = &mut world();
    let mut ada = Walker::new(net, "Ada");
    let meadow = ada.player.view().code.clone();
    ada.walk_to(net, PORTAL);
    assert_ne!(ada.player.view().code, meadow);

    let mut bob = Walker::new(net, "Bob");
    bob.say(net, " héllo\n".as_bytes());
    ada.walk_to(net, PORTAL);
    assert_eq!(ada.lines, ["\x03Bobhéllo".as_bytes()]);
    assert_eq!((&ada.player.view().code, ada.pulls), (&meadow, 0));
}

#[test]
fn bad_or_hasty_chat_is_answered_and_goes_no_further() {
    let net = &mut world();
    let [mut ada, mut eve] = ["Ada", "Eve"].map(|name| Walker::new(net, name));
    for (text, answer) in [(&[b'a'; 601][..], "too long."), (b"\xff", "not UTF-8.")] {
        eve.say(net, text);
        assert!(eve.lines.pop().unwrap().ends_with(answer.as_bytes()));
    }
    (0..5).for_each(|_| eve.say(net, &[b'a'; 600]));
    eve.player.ask(net, json!({"type": "leave"})).unwrap();
    eve.join(net, "@meadow").unwrap();
    eve.say(net, b"more");
    assert_eq!(eve.lines.pop().unwrap(), b"\0You are talking too fast.");
    ada.listen(net);
    assert_eq!(ada.lines.len(), 5);
}

#[test]
fn after_a_restart_a_walker_goes_on_from_its_place_and_is_still_judged() {
    let net = &mut world();
    let mut ada = Walker::new(net, "Ada");
    ada.walk_to(net, [900.0, 700.0]);
    let (checkpoint, next) =
        (net.save().unwrap(), net.successor(Box::leak(Box::default()), Limits::default()));
    net.restore(next, &checkpoint, SECOND, Some(Box::leak(Box::new(Frugal(World::default())))))
        .unwrap();
    ada.player.reconnect(net, Peer::open);

    ada.step(net, -600.0, 0.0);
    net.wait(SECOND);
    ada.listen(net);
    assert!(ada.pulls == 1 && (ada.at[0] - 900.0).abs() < 1.0, "{:?}", ada.at);
    ada.walk_to(net, PORTAL);
    assert_ne!(ada.player.view().name, "@meadow");
    Walker::new(net, "Bob");
}
