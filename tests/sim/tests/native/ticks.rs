//! When the messages of a room's tick are written.

use roomlet_sim::native::periodic;

use super::*;

const PERIOD: Duration = Duration::from_millis(50);
const WAIT: Duration = Duration::from_millis(4);

struct Room {
    net: Network<'static>,
    players: [Player; 4],
    /// When the next tick is due.
    due_at: Duration,
}

impl Room {
    /// Its players have all been on time for a tick.
    fn new() -> Self {
        let mut net = Network::gathering(Box::leak(Box::default()), Limits::default());
        let mut players = Player::room(&mut net, json!({"tickRate": 20, "hostMigration": false}));
        players[0].ask(&mut net, json!({"type": "list"})).unwrap();
        let phase_us = players[0].notices(&mut net)[0]["tickPhaseUs"].as_u64().unwrap();
        let mut room = Self { net, players, due_at: Duration::from_micros(phase_us) + 20 * PERIOD };
        room.tick(&[(0, 0), (1, 0), (2, 0), (3, 0)]);
        room
    }

    /// These players' events arrive so many ms after the tick. Returns, for each write to the first
    /// player, that time and how many events it had.
    fn tick(&mut self, arrivals: &[(usize, i32)]) -> Vec<(i32, usize)> {
        self.tick_with(arrivals, |_, _| {})
    }

    fn tick_with(
        &mut self,
        arrivals: &[(usize, i32)],
        meanwhile: fn(&mut Self, i32),
    ) -> Vec<(i32, usize)> {
        self.net.wait(self.due_at - PERIOD / 2 - self.net.now);
        self.due_at += PERIOD;
        let mut writes = Vec::new();
        for ms in -25..25 {
            for &(player, _) in arrivals.iter().filter(|&&(_, at)| at == ms) {
                self.players[player].send(&mut self.net, &periodic(frame(EVENT, 0, 0, 0, b"")));
            }
            meanwhile(self, ms);
            let count = self.players[0].events(&mut self.net).len();
            writes.extend((count > 0).then_some((ms, count)));
            self.net.wait(MILLISECOND);
        }
        writes
    }
}

#[test]
fn a_tick_is_written_once_as_soon_as_all_are_in() {
    let room = &mut Room::new();
    assert_eq!(room.tick(&[(1, -1), (0, 0), (2, 1), (3, 2)]), [(2, 3)]);
    assert_eq!(room.tick(&[(3, 0), (2, 0), (1, 0), (0, 1)]), [(1, 3)]);
    assert_eq!(room.net.relay.poll_pause(), Duration::ZERO);
}

#[test]
fn a_late_player_is_waited_for_only_so_long_and_then_no_more() {
    let (room, wait) = (&mut Room::new(), WAIT.as_millis() as i32);
    let one_late = [(0, 0), (1, 0), (2, 1), (3, 12)];
    for _ in 0..3 {
        assert_eq!(room.tick(&one_late), [(wait, 2), (12, 1)]);
    }
    assert_eq!(room.tick(&one_late), [(1, 2), (12, 1)]);

    let on_time_again = [(0, 0), (1, 0), (2, 1), (3, 2)];
    assert_eq!(room.tick(&on_time_again), [(1, 2), (2, 1)]);
    assert_eq!(room.tick(&on_time_again), [(2, 3)]);
}

#[test]
fn a_late_message_shares_the_write_of_a_wait_that_has_not_ended() {
    let room = &mut Room::new();
    assert_eq!(room.tick(&[(0, 0), (1, 3), (2, 5)]), [(7, 2)]);
}

#[test]
fn an_early_player_does_not_spoil_the_tick_for_the_others() {
    let room = &mut Room::new();
    assert_eq!(room.tick(&[(1, -15), (0, 0), (2, 1), (3, 2)]), [(-11, 1), (2, 2)]);
}

#[test]
fn what_is_not_periodic_does_not_wait_and_keeps_its_order() {
    let room = &mut Room::new();
    let hit = |room: &mut Room, ms| {
        if ms == 1 {
            room.players[2].send(&mut room.net, &frame(EVENT, 0, 0, 0, b"hit"));
        }
    };
    assert_eq!(room.tick_with(&[(0, 0), (1, 0), (2, 2), (3, 3)], hit), [(1, 2), (3, 2)]);
    assert_eq!(room.players[3].events(&mut room.net).iter().position(|it| it == b"hit"), Some(5));
}

#[test]
fn a_player_who_leaves_in_a_tick_holds_nobody_up_for_long() {
    let room = &mut Room::new();
    let drop_out = |room: &mut Room, ms| {
        if ms == -1 {
            room.net.reset(room.players[3].link);
        }
    };
    assert_eq!(room.tick_with(&[(0, 0), (1, 0), (2, 0)], drop_out), [(4, 2)]);
}

#[test]
fn nobody_waits_for_a_spectator() {
    let net = &mut Network::gathering(Box::leak(Box::default()), Limits::default());
    let [mut sender, mut reader] = Player::room(net, json!({"tickRate": 20, "maxSpectators": 1}));
    let mut spectator = Player::hello(net, json!({}));
    spectator
        .ask(net, json!({"type": "join", "code": sender.view().code, "spectate": true}))
        .unwrap();
    for player in [&mut spectator, &mut sender] {
        player.send(net, &periodic(frame(UNRELIABLE, 0, 0, 0, b"")));
    }
    net.wait(PERIOD);
    sender.send(net, &periodic(frame(EVENT, 0, 0, 0, b"move")));
    assert_eq!(reader.events(net), [b"move"]);
}

#[test]
fn the_mark_is_not_passed_on_and_means_nothing_in_a_room_without_ticks() {
    let net = &mut Network::gathering(Box::leak(Box::default()), Limits::default());
    let [mut sender, reader] = Player::room(net, json!({}));
    for (kind, mode) in [(EVENT, 2), (UNRELIABLE, 0), (STATE, 1), (DELETE, 1)] {
        sender.send(net, &periodic(frame(kind, mode, 0, 3, b"")));
        assert_eq!(net.take(reader.link)[..2], [kind, mode]);
    }
}

#[test]
fn rooms_get_phases_all_over_the_period() {
    let net = &mut network();
    let mut phases_us: Vec<_> = (0..20)
        .map(|_| {
            let mut host = Player::hello(net, json!({}));
            host.ask(net, json!({"type": "create", "tickRate": 10})).unwrap();
            host.notices(net)[1]["tickPhaseUs"].as_u64().unwrap()
        })
        .chain([0, 100_000])
        .collect();
    phases_us.sort();
    assert!(phases_us.windows(2).all(|pair| pair[1] - pair[0] < 10_000), "{phases_us:?}");
    assert_eq!(phases_us.last(), Some(&100_000));
}

#[test]
fn a_rate_out_of_range_is_refused() {
    let net = &mut network();
    let mut host = Player::hello(net, json!({}));
    for rate in [json!(0), json!(241), json!(1.5), json!("20")] {
        assert_eq!(
            host.ask(net, json!({"type": "create", "tickRate": rate})),
            refused("bad_field")
        );
    }
}
