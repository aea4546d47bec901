//! The classic protocol, and each fault of the C relay that it came from.

use std::io::Read;

use roomlet_sim::classic::{CERT, Heard, QUIT, READY, UPDATE, frame};

use crate::support::{Player, Relay, wait_until};

fn read_raw(player: &mut Player, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    player.stream.read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn an_exchange_has_the_documented_bytes_and_zero_padding_whatever_was_sent() {
    let relay = Relay::start(&[]);
    let mut ann = relay.join("Ann");
    let mut bob = Player::dial(relay.classic);
    let greeting = read_raw(&mut bob, 45);
    assert_eq!((&greeting[..8], greeting[44]), (&b"\x02\0\0\0\x2d\0\0\0"[..], 0));
    let (ann_id, bob_id) = (ann.id().into_bytes(), &greeting[8..44]);
    assert_eq!(bob_id[14], b'4', "a random UUID is of version 4");

    bob.send(b"\x07\0\0\0\0\0\xAA\xBB");
    assert_eq!(read_raw(&mut bob, 47), [b"\x03\0\0\0\x2f\0\0\0", &ann_id[..], b"Ann"].concat());
    bob.send(&[b"\x08\0\0\0\x28\0\xAA\xBB", bob_id, b"Bob@"].concat());
    assert_eq!(read_raw(&mut ann, 47), [b"\x04\0\0\0\x2f\0\0\0", bob_id, b"Bob"].concat());
    ann.send(&[b"\x06\0\0\0\x58\0\xAA\xBB", &ann_id[..], &[13; 52]].concat());
    assert_eq!(read_raw(&mut bob, 96), [b"\x06\0\0\0\x60\0\0\0", &ann_id[..], &[13; 52]].concat());
    bob.send(&[b"\x05\0\0\0\x24\0\xAA\xBB", bob_id].concat());
    assert_eq!(read_raw(&mut ann, 44), [b"\x05\0\0\0\x2c\0\0\0", bob_id].concat());
}

#[test]
fn a_player_who_disconnects_is_announced_once() {
    let relay = Relay::start(&[]);
    let [mut ann, bob, closer, resetter, quitter] = relay.room();
    socket2::SockRef::from(&resetter.stream).set_linger(Some(Default::default())).unwrap();
    for leaver in [closer, resetter] {
        let id = leaver.id();
        drop(leaver);
        assert_eq!(ann.hear(), Heard::Quit(id));
    }
    quitter.send(&quitter.game.quit());
    assert_eq!(ann.hear(), Heard::Quit(quitter.id()));
    drop(quitter);
    bob.assert_reaches(&mut ann);
}

#[test]
fn overlapping_handshakes_leave_every_view_true() {
    let relay = Relay::start(&[]);
    let [mut ann, mut bob] = [(); 2].map(|()| Player::connect(relay.classic));
    ann.ask_for_roster();
    bob.ask_for_roster();
    assert!(bob.game.view.is_empty(), "Ann is not ready");
    ann.say_ready("Ann");
    assert_eq!(bob.hear(), Heard::Join(ann.id()));
    bob.say_ready("Bob");
    assert_eq!(ann.hear(), Heard::Join(bob.id()));
    ann.assert_reaches(&mut bob);
}

#[test]
fn a_player_can_join_after_two_have_left() {
    let relay = Relay::start(&[]);
    let [first, second, mut ann] = relay.room();
    drop((first, second));
    ann.wait_for_mates(0);
    let mut bob = relay.join("Bob");
    assert_eq!(Vec::from_iter(bob.game.view.keys()), [&ann.id()]);
    ann.assert_reaches(&mut bob);
}

#[test]
fn frames_may_come_byte_by_byte() {
    let relay = Relay::start(&[]);
    let [mut ann, other] = relay.room();
    let mut bob = Player::connect(relay.classic);
    let bytes = [bob.game.cert(), bob.game.ready(b"Bob"), bob.game.update(b"slow")].concat();
    let mut heard = Vec::new();
    for byte in bytes {
        bob.send(&[byte]);
        // A round trip through the relay, so that it has read this byte before the next is sent.
        other.update(b"");
        heard.extend(std::iter::from_fn(|| {
            Some(ann.hear()).filter(|heard| *heard != Heard::Update(other.id(), vec![]))
        }));
    }
    while heard.len() < 2 {
        heard.push(ann.hear());
    }
    assert_eq!(heard, [Heard::Join(bob.id()), Heard::Update(bob.id(), b"slow".into())]);
}

#[test]
fn two_hundred_updates_in_one_write_all_arrive_in_order() {
    let relay = Relay::start(&[]);
    let [ann, mut bob] = relay.room();
    ann.send(&(0..200).flat_map(|n| ann.game.update(&[n; 52])).collect::<Vec<_>>());
    for n in 0..200 {
        assert_eq!(bob.hear(), Heard::Update(ann.id(), vec![n; 52]));
    }
}

#[test]
fn the_thirteenth_player_joins_a_second_room_and_the_oldest_free_seat_is_filled_first() {
    let relay = Relay::start(&[]);
    let mut players: Vec<_> = (0..13).map(|_| relay.join("")).collect();
    let rosters: Vec<_> = players.iter().map(|player| player.game.view.len()).collect();
    assert_eq!(rosters, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2]);

    players.remove(0);
    players[8].wait_for_mates(8);
    let mut newcomer = relay.join("");
    assert_eq!(newcomer.game.view.len(), 9);
    players[11].update(b"for the second room alone");
    players[0].assert_reaches(&mut newcomer);
}

#[test]
fn a_player_who_is_not_ready_gets_no_updates() {
    let relay = Relay::start(&[]);
    let [mut ann, mut bob] = relay.room();
    let [mut greeted, mut seated] = [(); 2].map(|()| Player::connect(relay.classic));
    seated.ask_for_roster();
    ann.assert_reaches(&mut bob);

    greeted.ask_for_roster();
    seated.say_ready("late");
    assert_eq!(ann.hear(), Heard::Join(seated.id()));
    ann.update(b"now");
    assert_eq!(seated.hear(), Heard::Update(ann.id(), b"now".into()));
}

#[test]
fn bad_input_from_a_ready_player_closes_it_alone_with_one_quit() {
    type Fault = fn(own: &[u8], other: &[u8]) -> Vec<u8>;
    let faults: [(Fault, &str); 8] = [
        (|_, other| frame(UPDATE, &[other, b"forged"]), "its sender's own id"),
        (|_, other| frame(QUIT, &[other]), "its sender's own id"),
        (|own, _| frame(UPDATE, &[&own[..35]]), "its sender's own id"),
        (|_, _| frame(CERT, &[]), "out of order"),
        (|own, _| frame(READY, &[own, b"again@"]), "out of order"),
        (|own, _| frame(UPDATE, &[own, &[0; 4061]])[..8].to_vec(), "over the size limit"),
        (|own, _| frame(4, &[own]), "not of this port's protocol"),
        (|_, _| b"GET / HTTP/1.1\r\n\r\n".to_vec(), "not of this port's protocol"),
    ];
    for (fault, reason) in faults {
        let mut relay = Relay::start(&[]);
        let [mut ann, bob, mut bad] = relay.room();
        let after = bad.game.update(b"after the fault");
        bad.send(&[fault(bad.id().as_bytes(), bob.id().as_bytes()), after].concat());
        assert_eq!(bad.hear_until_closed(), []);
        assert_eq!(ann.hear(), Heard::Quit(bad.id()));
        bob.assert_reaches(&mut ann);
        assert!(relay.wait_for_line(reason).contains("\"p2\""));
    }
}

#[test]
fn bad_input_during_the_handshake_is_never_heard_by_the_room() {
    let relay = Relay::start(&[]);
    let [mut ann, bob] = relay.room();
    for (asks_first, kind, forged) in
        [(true, READY, true), (true, UPDATE, false), (false, READY, false)]
    {
        let mut bad = Player::connect(relay.classic);
        if asks_first {
            bad.ask_for_roster();
        }
        let id = if forged { bob.id() } else { bad.id() };
        bad.send(&frame(kind, &[id.as_bytes(), b"bad@"]));
        assert_eq!(bad.hear_until_closed(), []);
        bob.assert_reaches(&mut ann);
    }
}

#[test]
fn a_body_of_exactly_four_kib_is_relayed() {
    let relay = Relay::start(&[]);
    let [ann, mut bob] = relay.room();
    ann.update(&[7; 4060]);
    assert_eq!(bob.hear(), Heard::Update(ann.id(), vec![7; 4060]));
}

#[test]
fn no_name_is_refused_and_each_is_cut_to_what_a_roster_can_carry() {
    let relay = Relay::start(&[]);
    let mut ann = relay.join("Ann");
    let names: [(&[u8], &[u8]); 5] = [
        (b"", b""),
        (b"a@b", b"a"),
        (b"a\0b", b"a"),
        (b"\xff\xfe", b"\xff\xfe"),
        (&[b'x'; 99], &[b'x'; 32]),
    ];
    let _players = names.map(|(sent, kept)| {
        let player = Player::join(relay.classic, sent);
        assert_eq!(ann.hear(), Heard::Join(player.id()));
        assert_eq!(ann.game.view[&player.id()], kept);
        player
    });
    let mut roster = relay.join("last").game.view;
    roster.remove(&ann.id());
    assert_eq!(roster, ann.game.view);
}

#[test]
fn a_room_of_nine_hundred_gets_short_rosters_and_the_rest_as_joins() {
    let relay = Relay::start(&["--classic-room-size", "900"]);
    let mut players: Vec<_> = (0..900).map(|n| relay.join(&format!("{n:032}"))).collect();
    assert_eq!(players[899].game.view.len(), 17);
    players.iter_mut().for_each(|player| player.wait_for_mates(899));
    assert!(relay.join("next").game.view.is_empty());
}

#[test]
fn an_unfinished_handshake_expires() {
    let mut relay = Relay::start(&[]);
    assert_eq!(Player::connect(relay.classic).hear_until_closed(), []);
    relay.wait_for_line("The handshake was not finished in time");
}

#[test]
fn a_full_relay_refuses_newcomers_and_keeps_serving() {
    let mut relay = Relay::start(&["--max-players", "2"]);
    let [mut ann, bob] = relay.room();
    let descriptors = relay.descriptors();
    // More than there are spare connections, so that some are closed outright.
    let mut refused: Vec<_> = (0..300).map(|_| Player::dial(relay.classic)).collect();
    refused.iter_mut().for_each(|player| assert_eq!(player.hear_until_closed(), []));
    relay.wait_for_line("The relay is full");
    bob.assert_reaches(&mut ann);

    drop((refused, bob));
    wait_until("their sockets are closed", || relay.descriptors() == descriptors - 1);
    assert_eq!(relay.join("next").game.view.len(), 1);
}
