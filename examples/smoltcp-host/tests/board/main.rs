//! The platform on a simulated board, with clients that speak real TCP to it.

mod lan;
mod players;
mod world;

use roomlet_core::{Protocol, Relay};
use roomlet_sim::classic::Heard::{Quit, Update};
use roomlet_sim::native::{STATE, frame, session};
use roomlet_smoltcp::{CONNECTIONS, SmallStorage};
use serde_json::json;
use smoltcp::time::Duration;

use players::{Classic, Native};
use world::World;

const MOMENT: Duration = Duration::from_millis(50);

/// Players who alternate between TCP and WebSocket. Their ids are 2 to 9.
fn eight_native_players() -> (World, [Native; 8]) {
    let mut world = World::new(&[Protocol::Native; CONNECTIONS]);
    let players = std::array::from_fn(|n| Native::join(&mut world, n % 2 == 1));
    (world, players)
}

/// All send at once, and each must hear all the others.
fn play_a_round(world: &mut World, players: &mut [Native; 8], round: u8) {
    for (id, player) in (2..).zip(players.iter_mut()) {
        player.send(world, &frame(STATE, 0, 1, 0, &[id, round].repeat(44)));
        player.tell_others(world, &[id, round].repeat(44));
    }
    for (own, player) in (2..).zip(players) {
        let others = (2..10).filter(|&id| id != own);
        let expected: Vec<_> = others.map(|id| (id.into(), [id, round].repeat(44))).collect();
        let mut heard: Vec<_> = (0..7).map(|_| player.hear_event(world)).collect();
        heard.sort();
        assert_eq!(heard, expected);
        let is_current = |value: &&Vec<u8>| value[1] == round;
        while player.peer.view().state.values().filter(is_current).count() < 7 {
            player.hear(world);
        }
    }
}

#[test]
fn the_storage_is_at_most_74_kib() {
    let (storage, relay) = (size_of::<SmallStorage>(), size_of::<Relay>());
    println!("Storage is {storage} bytes, and Relay {relay}");
    assert!(storage <= 74 << 10);
}

#[test]
fn two_clients_relay_a_frame_that_is_larger_than_the_socket_buffers() {
    let mut world = World::new(&[Protocol::Native; 2]);
    let [mut ann, mut bob] = [false, true].map(|websocket| Native::join(&mut world, websocket));
    let body: Vec<_> = (0..2048 - 12).map(|n| (n % 251) as u8).collect();
    ann.tell_others(&mut world, &body);
    assert_eq!(bob.hear_event(&mut world), (2, body.clone()));
    bob.tell_others(&mut world, &body);
    assert_eq!(ann.hear_event(&mut world), (3, body));
}

#[test]
fn eight_native_players_play_and_a_ninth_is_told_that_it_is_full() {
    let (mut world, mut players) = eight_native_players();
    assert_eq!(Native::hello(&mut world, true).peer.closed.unwrap(), "server_full");
    (0..200).for_each(|round| play_a_round(&mut world, &mut players, round));
}

#[test]
fn eight_classic_players_play() {
    let mut world = World::new(&[Protocol::Classic; 8]);
    let mut players = [(); 8].map(|()| Classic::join(&mut world));
    players.iter_mut().for_each(|player| player.wait_for_mates(&mut world, 7));
    for round in 0..200 {
        players
            .iter()
            .for_each(|player| world.send(player.link, &player.game.update(&[round; 52])));
        for player in &mut players {
            let heard: Vec<_> = (0..7).map(|_| player.hear(&mut world)).collect();
            let mut mates = player.game.view.keys();
            assert!(mates.all(|id| heard.contains(&Update(id.clone(), vec![round; 52]))));
        }
    }
}

#[test]
fn one_board_serves_both_protocols() {
    let mut world = World::new(&[[Protocol::Native; 2], [Protocol::Classic; 2]].concat());
    let [mut ann, mut bob] = [(); 2].map(|()| Native::join(&mut world, false));
    let [mut cat, dan] = [(); 2].map(|()| Classic::join(&mut world));
    cat.wait_for_mates(&mut world, 1);
    ann.tell_others(&mut world, b"native");
    world.send(dan.link, &dan.game.update(b"classic"));
    assert_eq!(bob.hear_event(&mut world), (2, b"native".into()));
    assert_eq!(cat.hear(&mut world), Update(dan.game.id, b"classic".into()));
}

#[test]
fn each_of_eight_players_resumes_after_a_cut_link_and_misses_nothing() {
    let (mut world, mut players) = eight_native_players();
    for cut in 0..8 {
        let speaker = (cut + 1) % 8;
        world.unplug(players[cut].link);
        (0..10).for_each(|n| players[speaker].tell_others(&mut world, &[n; 88]));
        world.run_for(Duration::from_secs(2));
        players[cut].resume(&mut world);
        for (_, player) in players.iter_mut().enumerate().filter(|(n, _)| *n != speaker) {
            for n in 0..10 {
                assert_eq!(player.hear_event(&mut world), (speaker as u32 + 2, vec![n; 88]));
            }
        }
        play_a_round(&mut world, &mut players, cut as u8);
    }
}

#[test]
fn a_stalled_reader_is_cut_off_and_the_other_seven_miss_nothing() {
    let (mut world, [_stalled, mut speaker, mut others @ ..]) = eight_native_players();
    for n in 0..=255 {
        speaker.tell_others(&mut world, &[n; 200]);
        others.iter_mut().for_each(|other| assert_eq!(other.hear_event(&mut world).1, [n; 200]));
    }
    assert_eq!(others[0].peer.view().players.len(), 7);
}

#[test]
fn a_socket_listens_again_at_once_after_a_close_from_either_side_or_a_reset() {
    let mut world = World::new(&[Protocol::Native]);
    let mut player = Native::join(&mut world, false);
    assert_eq!(world.connect(Protocol::Native), None, "its only socket is taken");
    world.socket(player.link).close();
    world.run_for(MOMENT);
    player.resume(&mut world);
    world.socket(player.link).abort();
    world.run_for(MOMENT);
    player.resume(&mut world);

    player.send(&mut world, &session(&json!({"type": "bye"})));
    while world.receive(player.link).is_some() {}
    world.socket(player.link).close();
    world.run_for(MOMENT);
    assert!(Native::hello(&mut world, true).peer.welcomed);
}

#[test]
fn a_peer_that_never_hangs_up_or_never_reads_its_last_output_loses_its_socket() {
    for hangs_up in [false, true] {
        let mut world = World::new(&[Protocol::Classic; 2]);
        let [mut ann, bob] = [(); 2].map(|()| Classic::join(&mut world));
        ann.wait_for_mates(&mut world, 1);
        if hangs_up {
            // More than Bob's buffer takes, so that the rest stays in the board's.
            world.send(ann.link, &ann.game.update(&[0; 1400]));
            world.run_for(MOMENT);
            world.socket(bob.link).close();
        } else {
            world.send(bob.link, &bob.game.quit());
        }
        assert_eq!(ann.hear(&mut world), Quit(bob.game.id));
        world.run_for(Duration::from_secs(6));
        assert_eq!(Classic::join(&mut world).game.view.len(), 1);
    }
}

#[test]
fn keepalive_ends_a_dead_link_and_spares_a_quiet_one() {
    let mut world = World::new(&[Protocol::Classic; 2]);
    let [mut quiet, dead] = [(); 2].map(|()| Classic::join(&mut world));
    quiet.wait_for_mates(&mut world, 1);
    world.run_for(Duration::from_secs(60));
    assert_eq!(world.platform.relay().stats().players, 2);
    world.unplug(dead.link);
    assert_eq!(quiet.hear(&mut world), Quit(dead.game.id));
    assert_eq!(Classic::join(&mut world).game.view.len(), 1);
}
