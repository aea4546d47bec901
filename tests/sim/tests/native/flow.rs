//! Senders who are faster than their readers.

use roomlet_sim::FullSize;
use roomlet_sim::native::*;

use super::*;

const TICK: Duration = Duration::from_millis(10);

/// Lets a reader take so many bytes a second until `is_done`. Returns how long that took.
fn read_slowly(
    net: &mut Network,
    reader: &mut Player,
    bytes_per_second: usize,
    mut is_done: impl FnMut(&mut Network, Vec<Vec<u8>>) -> bool,
) -> Duration {
    let began = net.now;
    loop {
        net.set_window(reader.link, bytes_per_second / 100);
        net.wait(TICK);
        let events = reader.events(net);
        reader.send(net, &reader.ack());
        if is_done(net, events) {
            return net.now - began;
        }
        assert!(net.now - began < 300 * SECOND, "it never ended");
    }
}

#[test]
fn a_level_reaches_a_slow_reader_at_its_own_speed_and_the_sender_stays_the_host() {
    for (bytes_per_second, most_seconds) in [(125_000, 59), (1_250_000, 6)] {
        let mut memory = FullSize::default();
        let net = &mut Network::full_size(&mut memory, Limits::default());
        let mut host = Player::connect(net, Peer::new(true, json!({})));
        let mut reader = Player::hello(net, json!({}));
        for player in [&mut host, &mut reader] {
            player.ask(net, json!({"type": "join_or_create", "name": "level"})).unwrap();
        }
        net.set_window(reader.link, 0);
        host.send(net, &event(&[7; 60_000]).repeat(120));

        let (mut count, mut heard_at) = (0, net.now);
        let took = read_slowly(net, &mut reader, bytes_per_second, |net, events| {
            count += events.len();
            if !host.hear(net).is_empty() || net.links[host.link].unread.is_empty() {
                heard_at = net.now;
            }
            assert!(net.now - heard_at < 2 * SECOND, "the sender would take its link for dead");
            count == 120
        });
        assert!(took < most_seconds * SECOND, "{took:?}");
        assert_eq!((host.close_code(net), reader.close_code(net)), (None, None));
        assert_eq!(reader.view().host, 2);
    }
}

#[test]
fn a_reader_who_has_stopped_delays_no_ordinary_traffic_and_keeps_its_seat() {
    let net = &mut network_with(|limits| limits.backlog_bytes = 64 << 10);
    let [mut sender, mut listener, mut stopped] = Player::room(net, json!({}));
    net.set_window(stopped.link, 0);
    for _ in 0..1000 {
        sender.send(net, &event(&[0; 24]));
        assert_eq!(listener.events(net).len(), 1);
        listener.send(net, &listener.ack());
        net.wait(17 * MILLISECOND);
    }
    assert_eq!(listener.view().players[&4]["away"], true);
    stopped.reconnect(net, Peer::open);
    assert_eq!(stopped.events(net).len(), 1000);
}

#[test]
fn a_heavy_sender_waits_five_seconds_at_most_for_a_reader_who_has_stopped() {
    let mut memory = FullSize::default();
    let net = &mut Network::full_size(&mut memory, Limits::default());
    let [mut sender, mut listener, stopped] = Player::room(net, json!({}));
    net.set_window(stopped.link, 0);
    sender.send(net, &event(&[0; 60_000]).repeat(60));
    let at_once = listener.events(net).len();
    assert!((15..30).contains(&at_once), "{at_once}");
    net.wait(5 * SECOND + 2 * TICK);
    assert_eq!(at_once + listener.events(net).len(), 60);
    assert!(!listener.view().players.contains_key(&4));
}

#[test]
fn a_reader_who_is_slower_than_the_pace_is_dropped_and_gets_all_that_was_accepted_first() {
    let net = &mut network_with(|limits| limits.backlog_bytes = 32 << 10);
    let [mut sender, mut reader] = Player::room(net, json!({}));
    net.set_window(reader.link, 0);
    sender.send(net, &event(&[0; 4000]).repeat(100));
    let (link, mut count) = (reader.link, 0);
    read_slowly(net, &mut reader, 5000, |net, events| {
        count += events.len();
        net.links[link].ended
    });
    assert_eq!(reader.close_code(net), Some("too_slow"));
    assert!(count >= 8, "{count}");
}

#[test]
fn a_sender_who_waited_is_not_too_fast_when_it_catches_up() {
    let net = &mut network_with(|limits| {
        (limits.backlog_bytes, limits.bytes_per_second) = (64 << 10, 200_000)
    });
    let [mut sender, mut reader] = Player::room(net, json!({}));
    let mut count = 0;
    for _ in 0..20 {
        // It keeps to its rate, but its socket fills.
        sender.send(net, &event(&[0; 4000]).repeat(49));
        let until = net.now + SECOND;
        read_slowly(net, &mut reader, 100_000, |net, events| {
            count += events.len();
            net.now >= until
        });
    }
    assert!(net.links[sender.link].unread.len() > 1_000_000);
    net.set_window(reader.link, usize::MAX);
    net.wait(2 * TICK);
    assert_eq!((count + reader.events(net).len(), sender.close_code(net)), (980, None));
}

#[test]
fn frames_that_wait_are_handled_before_their_connection_ends() {
    for (websocket, ending) in [(false, "hang up"), (true, "close"), (false, "reset")] {
        let net = &mut network_with(|limits| limits.backlog_bytes = 32 << 10);
        let mut sender = Player::connect(net, Peer::new(websocket, json!({})));
        let mut reader = Player::hello(net, json!({}));
        for player in [&mut sender, &mut reader] {
            player.ask(net, json!({"type": "join_or_create", "name": "last"})).unwrap();
        }
        net.set_window(reader.link, 0);
        let mut last = sender.peer.encode(&[event(&[0; 4000]).repeat(15), event(b"last")].concat());
        last.extend(if ending == "close" { masked(0x88, b"") } else { vec![] });
        net.send_without_flush(sender.link, &last);
        match ending {
            "reset" => net.reset(sender.link),
            _ => net.hang_up(sender.link),
        }
        assert!(!net.links[sender.link].ended, "{ending}");

        net.set_window(reader.link, usize::MAX);
        net.wait(SECOND);
        assert_eq!(reader.events(net).pop().unwrap(), b"last", "{ending}");
        assert!(net.links[sender.link].closed, "{ending}");
    }
}

#[test]
fn datagrams_of_a_sender_who_waits_keep_their_place_in_its_stream() {
    let net = &mut network_with(|limits| limits.backlog_bytes = 32 << 10);
    let [mut sender, mut reader] = [(); 2].map(|()| Player::hello(net, json!({"udp": true})));
    for player in [&mut sender, &mut reader] {
        player.ask(net, json!({"type": "join_or_create", "name": "udp"})).unwrap();
    }
    net.set_window(reader.link, 0);
    sender.send(net, &event(&[0; 4000]).repeat(15));
    for (key, value) in [(1, b"one"), (2, b"old")] {
        sender.send_datagram(net, 9, &frame(STATE, 0, key, 0, value));
    }
    sender.send(net, &frame(STATE, 0, 2, 0, b"new"));
    net.set_window(reader.link, usize::MAX);
    net.wait(SECOND);
    reader.hear(net);
    assert_eq!([1, 2].map(|key| &reader.view().state[&(2, key)]), [b"one", b"new"]);
}

#[test]
fn gathered_output_goes_ahead_of_any_close() {
    for ending in ["hang up", "bad_frame", "replaced"] {
        let net = &mut Network::gathering(Box::leak(Box::default()), Limits::default());
        let [mut sender, mut leaver] = Player::room(net, json!({}));
        let (old, id) = (leaver.link, net.links[leaver.link].id.unwrap());
        let next = net.connect(Protocol::Native);
        net.send_without_flush(sender.link, &sender.peer.encode(&event(b"accepted")));
        match ending {
            "hang up" => net.relay.handle_end_of_input(id),
            "bad_frame" => net.send_without_flush(old, &[0xff; 12]),
            _ => {
                let hello =
                    json!({"type": "hello", "protocol": 1, "game": "test", "token": leaver.token});
                net.send_without_flush(next, &session(&hello));
            }
        }
        net.flush();
        assert_eq!(leaver.events(net), [b"accepted"], "{ending}");
        assert!(net.links[old].ended, "{ending}");
    }
}
