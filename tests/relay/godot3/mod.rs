//! The Godot 3 client in real headless Godot, against the relay and against scripted servers.

mod puppet;
mod scripted;

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::thread;
use std::time::Instant;

use puppet::Godot;
use scripted::{Listener, MATE_ID, OWN_ID, frame, read_body};
use socket2::{Domain, Socket, Type};

use crate::support::{Relay, wait_until};

/// A Transform as the original game sends it, a quarter turn about y: basis by rows, then origin.
fn turned_at(tag: u32, x: f32) -> Vec<u8> {
    let numbers = [0., 0., 1., 0., 1., 0., -1., 0., 0., x, 2., 3.];
    tag.to_le_bytes().into_iter().chain(numbers.into_iter().flat_map(f32::to_le_bytes)).collect()
}

fn send_turned_at(x: f32) -> String {
    let axes = "Vector3(0, 0, -1), Vector3(0, 1, 0), Vector3(1, 0, 0)";
    format!("client.send_transform(Transform({axes}, Vector3({x}, 2, 3)))")
}

fn moved(name: &str, x: f32) -> String {
    format!("player_moved {name} Transform( 0, 0, 1, 0, 1, 0, -1, 0, 0, {x}, 2, 3 )")
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A client in a room with Bob, and the scripted relay's end of its connection.
fn with_bob() -> (Godot, TcpStream, Listener) {
    let server = Listener::new();
    let mut ann = Godot::joining(server.port(), "Ann");
    let (stream, _) = server.greet(&[MATE_ID, b"Bob"].concat());
    assert_eq!(ann.expect("joined").as_bytes(), OWN_ID);
    ann.expect("player_joined Bob");
    (ann, stream, server)
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn three_players_see_each_other_move_and_one_leave() {
    let relay = Relay::start(&[]);
    let cast = [("Ann", 1.5), ("Bob", -20.25), ("Cat", 300.0)];
    let mut players = cast.map(|(name, _)| Godot::joined(relay.classic.port(), name));
    let mates = |index: usize| [cast[(index + 1) % 3], cast[(index + 2) % 3]];
    for (index, player) in players.iter_mut().enumerate() {
        let [one, two] = mates(index).map(|(name, _)| format!("player_joined {name}"));
        assert_eq!(player.wait_for(&[&one, &two]), [""; 0]);
    }
    for (player, (_, x)) in players.iter_mut().zip(cast) {
        assert_eq!(player.eval(&send_turned_at(x)), "null");
    }
    for (index, player) in players.iter_mut().enumerate() {
        let [one, two] = mates(index).map(|(name, x)| moved(name, x));
        assert_eq!(player.wait_for(&[&one, &two]), [""; 0]);
    }

    let [mut ann, mut bob, mut cat] = players;
    bob.eval("client.leave()");
    bob.wait_for(&["player_left Ann", "player_left Cat"]);
    ann.expect("player_left Bob");
    cat.expect("player_left Bob");
    drop(cat);
    ann.expect("player_left Cat");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_dropped_player_rejoins_under_a_new_id_and_sees_who_is_there_now() {
    let (relay, gate) = (Relay::start(&[]), Listener::new());
    let mut bob = Godot::joined(relay.classic.port(), "Bob");
    let mut ann = Godot::joining(gate.port(), "Ann");
    let cable = gate.forward(relay.classic.port());
    let first_id = ann.expect("joined");
    ann.expect("player_joined Bob");
    bob.expect("player_joined Ann");

    cable.shutdown(Shutdown::Both).unwrap();
    ann.expect("player_left Bob");
    ann.expect("rejoining closed");
    assert!(ann.eval(&send_turned_at(1.0)).starts_with("not_joined: "));
    bob.expect("player_left Ann");
    let mut cat = Godot::joined(relay.classic.port(), "Cat");
    cat.expect("player_joined Bob");
    drop(bob);
    cat.expect("player_left Bob");

    let _cable = gate.forward(relay.classic.port());
    assert_ne!(ann.expect("joined"), first_id);
    ann.expect("player_joined Cat");
    cat.expect("player_joined Ann");
    ann.eval(&send_turned_at(7.0));
    cat.expect(&moved("Ann", 7.0));
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn rejoining_backs_off_even_if_each_attempt_briefly_works_and_then_gives_up() {
    let (mut ann, mut stream, server) = with_bob();
    ann.set("max_rejoin_attempts", 3.0);
    stream.write_all(&frame(5, &[MATE_ID])).unwrap();
    ann.expect("player_left Bob");
    for longest_s in [0.25, 0.5, 1.0] {
        let dropped = Instant::now();
        drop(stream);
        let wait_s: f64 = ann.expect("rejoining closed").parse().unwrap();
        assert!((0.75 * longest_s..=longest_s).contains(&wait_s), "{wait_s}");
        (stream, _) = server.greet(b"");
        assert!(dropped.elapsed().as_secs_f64() > wait_s - 0.01);
        ann.expect("joined");
    }
    drop(stream);
    ann.expect("failed closed: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_failed_attempt_to_rejoin_is_followed_by_another() {
    let (mut ann, stream, server) = with_bob();
    drop(stream);
    drop(server.accept());
    let _stream = server.greet(b"");
    for signal in ["player_left Bob", "rejoining closed", "rejoining full", "joined"] {
        ann.expect(signal);
    }
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn leaving_from_a_handler_silences_the_rest_of_what_had_arrived() {
    let (mut ann, mut stream, server) = with_bob();
    ann.eval("react('bytes_received', 'client.leave()')");
    let news = [frame(6, &[MATE_ID, b"\x01"]), frame(4, &[&[b'2'; 36], b"Cat"])];
    stream.write_all(&news.concat()).unwrap();
    ann.expect("bytes_received Bob 01");
    ann.expect("player_left Bob");
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    ann.join(server.port(), "Ann");
    let _stream = server.greet(b"");
    ann.expect("joined");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_host_name_is_resolved_or_named_as_the_cause() {
    let relay = Relay::start(&[]);
    let mut ann = Godot::start();
    // Malformed, so that no name server is asked.
    ann.eval(&format!("client.join('no..such', {}, 'Ann')", relay.classic.port()));
    assert!(ann.expect("failed cannot_resolve: ").contains("no..such"));
    ann.eval(&format!("client.join('localhost', {}, 'Ann')", relay.classic.port()));
    ann.expect("joined");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_closed_port_is_unreachable() {
    // Bound, so that nobody else gets the port, but not listening.
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let closed = Listener(socket.into());
    Godot::joining(closed.port(), "Ann").expect("failed unreachable: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_port_out_of_range_does_not_wrap_around() {
    let (server, mut ann) = (Listener::new(), Godot::start());
    ann.eval(&format!("client.join('127.0.0.1', 65536 + {}, 'Ann')", server.port()));
    ann.expect("failed unreachable: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_silent_server_times_out() {
    let (server, mut ann) = (Listener::new(), Godot::start());
    ann.set("timeout_s", 0.2);
    ann.join(server.port(), "Ann");
    ann.expect("failed timed_out: The handshake");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_full_relay_is_named_as_the_cause() {
    let relay = Relay::start(&["--max-players", "1"]);
    let _ann = Godot::joined(relay.classic.port(), "Ann");
    Godot::joining(relay.classic.port(), "Bob").expect("failed full: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn the_native_port_is_not_taken_for_a_full_relay() {
    let (mut relay, mut ann) = (Relay::start(&[]), Godot::start());
    ann.set("timeout_s", 20.0);
    ann.join(relay.native().port(), "Ann");
    ann.expect("failed not_classic: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn another_kind_of_server_is_not_classic() {
    let (server, mut ann) = (Listener::new(), Godot::start());
    let bad_join = [frame(2, &[OWN_ID, b"\0"]), frame(4, &[&[0xff; 36]])].concat();
    let greetings = [
        b"SSH-2.0-OpenSSH_9.2\r\n".to_vec(),
        vec![2, 0, 0, 0, 0, 0, 0, 0],
        vec![2, 0, 0, 0, 0xff, 0xff, 0, 0],
        frame(2, &[&[b'?'; 37]]),
        frame(4, &[OWN_ID]),
        bad_join,
    ];
    for greeting in greetings {
        ann.join(server.port(), "Ann");
        let mut stream = server.accept();
        stream.write_all(&greeting).unwrap();
        ann.expect("failed not_classic: ");
    }
    ann.join(server.port(), "Ann");
    server.accept().write_all(b"no\n").unwrap();
    ann.expect("failed not_classic: ");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn the_largest_update_arrives_and_a_larger_one_is_refused() {
    let relay = Relay::start(&[]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| Godot::joined(relay.classic.port(), name));
    ann.expect("player_joined Bob");
    bob.expect("player_joined Ann");
    assert!(ann.eval("client.send_bytes(filled(4061, 1))").starts_with("too_large: "));
    assert_eq!(ann.eval("client.send_bytes(filled(4060, 2))"), "null");
    assert_eq!(bob.expect("bytes_received Ann"), hex(&[2; 4060]));
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn transforms_have_the_bytes_of_the_original_game() {
    let (mut ann, mut stream, _server) = with_bob();
    ann.eval(&send_turned_at(5.0));
    assert_eq!(read_body(&mut stream, 6), [OWN_ID, &turned_at(13, 5.0)].concat());
    stream.write_all(&frame(6, &[MATE_ID, &turned_at(13, 9.0)])).unwrap();
    ann.expect(&moved("Bob", 9.0));
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn an_update_that_is_not_a_usable_transform_is_handed_over_undecoded() {
    let (mut ann, mut stream, _server) = with_bob();
    let object = [&[17, 0, 0, 0, 4, 0, 0, 0][..], b"Node", &[0; 40]].concat();
    let cut = turned_at(13, 1.0)[..48].to_vec();
    let [nan, infinite] = [f32::NAN, f32::INFINITY].map(|x| turned_at(13, x));
    for bytes in [vec![], object, cut, nan, infinite, turned_at(18, 1.0)] {
        stream.write_all(&frame(6, &[MATE_ID, &bytes])).unwrap();
        assert_eq!(ann.expect("bytes_received Bob"), hex(&bytes));
    }
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn news_of_strangers_of_oneself_and_repeated_joins_are_ignored() {
    let (mut ann, mut stream, _server) = with_bob();
    let stranger = &[b'2'; 36];
    let news = [(6, stranger as &[u8]), (5, stranger), (4, OWN_ID), (4, MATE_ID), (5, MATE_ID)];
    stream.write_all(&news.map(|(kind, id)| frame(kind, &[id])).concat()).unwrap();
    ann.expect("player_left Bob");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_name_is_sent_as_utf8_and_cut_between_characters() {
    let (server, mut ann) = (Listener::new(), Godot::start());
    let (long, exact) = ("龙".repeat(11), "é".repeat(16));
    for (name, sent) in [(&*long, &long[..30]), (&exact, &exact), ("a@b", "a"), ("", "")] {
        ann.join(server.port(), name);
        let (_stream, bytes) = server.greet(b"");
        assert_eq!(bytes, sent.as_bytes());
        ann.eval("client.leave()");
    }
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_received_name_is_read_as_utf8_or_else_as_latin1() {
    let (mut ann, mut stream, _server) = with_bob();
    let names: [(&[u8], &str); 8] = [
        ("é龙अ🎲".as_bytes(), "é龙अ🎲"),
        (b"Zo\xeb", "Zoë"),
        (b"\xc0\xaf", "À¯"),
        (b"\xed\xa1\xa1", "í¡¡"),
        (b"\xc9mile", "Émile"),
        (b"\xa9\xa9", "©©"),
        (b"a\0b", "a"),
        (b"", ""),
    ];
    for (bytes, name) in names {
        let id = &[b'2'; 36];
        stream.write_all(&[frame(4, &[id, bytes]), frame(5, &[id])].concat()).unwrap();
        assert_eq!(ann.expect("player_joined"), name);
        ann.expect("player_left");
    }
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn frames_are_reassembled_however_they_are_split_or_glued() {
    let echo = Listener::new();
    let call = format!("cases('framing').any_split({})", echo.port());
    thread::spawn(move || {
        let stream = echo.accept();
        io::copy(&mut &stream, &mut &stream)
    });
    assert_eq!(Godot::start().eval(&call), "ok");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_relay_that_stops_reading_blocks_nothing_and_later_gets_every_accepted_update_in_order() {
    let (mut ann, mut stream, _server) = with_bob();
    let outcome = ann.eval("flood()");
    let accepted: u32 = outcome.strip_prefix("congested ").expect(&outcome).parse().unwrap();
    for number in 0..accepted {
        assert_eq!(read_body(&mut stream, 6)[40..44], number.to_le_bytes());
    }
    ann.eval("client.send_bytes(filled(1, 7))");
    assert_eq!(read_body(&mut stream, 6)[36..], [7]);
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_relay_that_never_reads_again_counts_as_a_drop() {
    let (server, mut ann) = (Listener::new(), Godot::start());
    ann.set("timeout_s", 2.0);
    ann.join(server.port(), "Ann");
    let _stream = server.greet(b"");
    ann.expect("joined");
    // The system's buffers go on growing for a while after they first fill.
    wait_until("the client gives up", || ann.eval("flood()").starts_with("not_joined"));
    ann.expect("rejoining timed_out");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn a_paused_game_sees_a_jump_played_as_a_glide() {
    let (mut ann, mut stream, _server) = with_bob();
    ann.eval("set_pause(true)");
    ann.set("playback_delay_s", 1.0);
    stream.write_all(&frame(6, &[MATE_ID, &turned_at(13, 0.0)])).unwrap();
    ann.expect(&moved("Bob", 0.0));
    stream.write_all(&frame(6, &[MATE_ID, &turned_at(13, 100.0)])).unwrap();
    let steps = ann.wait_for(&[&moved("Bob", 100.0)]);
    let xs: Vec<f32> =
        steps.iter().map(|s| s.split(", ").nth(9).unwrap().parse().unwrap()).collect();
    assert!(xs.len() >= 5 && xs.is_sorted() && xs[0] < 50.0 && xs[xs.len() - 1] > 50.0, "{xs:?}");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn playback_is_even_through_bursts_and_jitter() {
    let mut godot = Godot::start();
    assert_eq!(godot.eval("cases('playback').bursts()"), "ok");
    assert_eq!(godot.eval("cases('playback').jitter()"), "ok");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn playback_rests_in_silence_and_sets_off_without_a_jump() {
    assert_eq!(Godot::start().eval("cases('playback').silence()"), "ok");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn playback_turns_along_the_arc_and_survives_any_basis() {
    let mut godot = Godot::start();
    assert_eq!(godot.eval("cases('playback').rotation()"), "ok");
    assert_eq!(godot.eval("cases('playback').odd_bases()"), "ok");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn playback_keeps_a_bounded_queue_that_ends_at_the_newest_state() {
    assert_eq!(Godot::start().eval("cases('playback').flood()"), "ok");
}

#[test]
#[ignore = "needs Godot 3; scripts/test runs it"]
fn the_example_in_the_manual_plays() {
    let example = include_str!("../../../clients/godot3/example/boxes.gd");
    assert!(include_str!("../../../clients/godot3/README.md").contains(example));
    let relay = Relay::start(&[]);
    let mut bob = Godot::joined(relay.classic.port(), "Bob");
    let mut game = Godot::start();
    game.eval(&format!("open_example({})", relay.classic.port()));
    bob.expect("player_joined Ann");
    bob.expect("player_moved Ann Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0 )");

    let mut until = |condition: &str| wait_until(condition, || game.eval(condition) == "True");
    until("root.get_node('Boxes')._boxes.size() == 1");
    bob.eval(&send_turned_at(4.0));
    until("root.get_node('Boxes')._boxes.values()[0].translation == Vector3(4, 2, 3)");
    drop(bob);
    until("root.get_node('Boxes')._boxes.empty()");
}
