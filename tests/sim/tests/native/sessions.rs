use roomlet_core::Protocol;
use roomlet_sim::native::*;
use serde_json::json;

use crate::{MILLISECOND, SECOND, event, network, network_with, types};

#[test]
fn a_dropped_player_is_away_then_back_with_events_exactly_once_both_ways() {
    let net = &mut network();
    let [mut ann, mut bob] = Player::room(net, json!({}));
    ann.send(net, &event(b"read"));
    assert_eq!(bob.events(net), [b"read"]);
    ann.send(net, &event(b"lost on the wire"));
    bob.send(net, &event(b"arrived"));
    bob.peer.encode(&event(b"never sent"));
    net.reset(bob.link);
    ann.send(net, &[event(b"while away"), frame(STATE, 0, 1, 0, b"newest")].concat());
    assert_eq!(ann.events(net), [b"arrived"]);
    assert_eq!(ann.view().players[&3]["away"], true);

    net.wait(30 * SECOND - MILLISECOND);
    bob.reconnect(net, Peer::open);
    assert_eq!(bob.events(net), [&b"lost on the wire"[..], b"while away"]);
    assert_eq!(bob.view().state[&(2, 1)], b"newest");
    assert_eq!(ann.events(net), [b"never sent"]);
    net.wait(60 * SECOND);
    ann.hear(net);
    assert_eq!(ann.view().players[&3]["away"], false);
}

#[test]
fn a_resume_says_when_the_state_that_was_missed_is_complete() {
    let net = &mut network();
    let [mut host, mut heir] = Player::room(net, json!({}));
    net.reset(heir.link);
    host.send(net, &frame(STATE, 1, 1, 0, b"scores"));
    host.ask(net, json!({"type": "leave"})).unwrap();
    heir.reconnect(net, Peer::open);
    let scores = Heard::State { owner: 1, key: 1, value: Some(b"scores".into()) };
    assert!(heir.hear(net).ends_with(&[scores, Heard::Notice(json!({"type": "synced"}))]));
    assert_eq!(heir.view().host, 3);
}

#[test]
fn a_slow_upload_hears_from_the_relay_each_second() {
    let net = &mut network();
    let [mut player] = Player::room(net, json!({}));
    for piece in event(&[0; 1000]).chunks(100).take(10) {
        net.wait(SECOND / 2);
        net.send(player.link, piece);
    }
    assert_eq!(player.hear(net), vec![Heard::Ack(1); 5]);
}

#[test]
fn a_seat_is_held_for_thirty_seconds_and_bye_gives_it_up_at_once() {
    let net = &mut network();
    let [mut ann, mut bob, mut cy] = Player::room(net, json!({}));
    cy.send(net, &session(&json!({"type": "bye"})));
    assert_eq!(ann.notices(net), [json!({"type": "leave", "id": 4, "code": "quit"})]);
    net.hang_up(bob.link);
    net.wait(30 * SECOND);
    assert_eq!(
        ann.notices(net),
        [json!({"type": "away", "id": 3}), json!({"type": "leave", "id": 3, "code": "expired"})]
    );
    bob.reconnect(net, Peer::open);
    assert_eq!(bob.close_code(net), Some("resume_failed"));
}

#[test]
fn a_resume_replaces_a_connection_that_still_looks_open_even_on_a_full_relay() {
    let net = &mut network_with(|limits| limits.max_players = 2);
    let [mut ann, mut bob] = Player::room(net, json!({}));
    assert_eq!(Player::hello(net, json!({})).close_code(net), Some("server_full"));
    let old = bob.link;
    bob.reconnect(net, Peer::open);
    assert!(bob.welcomed && net.links[old].ended);
    assert!(String::from_utf8_lossy(&net.take(old)).contains(r#""code":"replaced""#));
    net.send(old, &event(b"from the old socket"));
    assert_eq!(ann.hear(net), []);
}

#[test]
fn only_the_secret_token_resumes() {
    let net = &mut network();
    let (_, _classic) = roomlet_sim::classic::Game::join(net, b"has no secret");
    let [mut ann] = Player::room(net, json!({}));
    let token = ann.token.clone().unwrap();
    let near =
        format!("{}{}", &token[..token.len() - 1], if token.ends_with('0') { '1' } else { '0' });
    for hello in ["", "2", "0-0-0", "1-0-0", "ffffffff-0-0", &near]
        .map(|token| json!({"token": token}))
        .into_iter()
        .chain([json!({"token": token, "game": "other"})])
    {
        assert_eq!(Player::hello(net, hello).close_code(net), Some("resume_failed"));
    }
    assert_eq!(ann.hear(net), []);
}

#[test]
fn a_resume_that_missed_too_much_fails_plainly_and_frees_the_seat() {
    let net = &mut network();
    let [mut ann, mut bob] = Player::room(net, json!({}));
    net.reset(bob.link);
    net.wait(5 * SECOND);
    ann.send(net, &event(&[0; 4000]).repeat(30));
    bob.reconnect(net, Peer::open);
    assert_eq!(bob.close_code(net), Some("resume_failed"));
    assert_eq!(
        ann.notices(net).pop().unwrap(),
        json!({"type": "leave", "id": 3, "code": "resume_failed"})
    );
}

#[test]
fn a_reader_that_never_acknowledges_keeps_its_connection_and_a_bounded_history() {
    let net = &mut network();
    let [mut ann, mut bob] = Player::room(net, json!({}));
    for _ in 0..200 {
        ann.send(net, &event(&[0; 4000]));
        assert_eq!(bob.events(net).len(), 1);
    }
    assert!(net.relay.stats().pool_used_bytes < net.relay.limits().backlog_bytes * 8 / 10);
    for player in [&mut ann, &mut bob] {
        player.send(net, &player.ack());
    }
    assert!(net.relay.stats().pool_used_bytes <= 256, "only the two players' join frames are left");
}

#[test]
fn a_reload_keeps_the_seat_gets_a_fresh_snapshot_and_shuts_out_the_old_counts() {
    let net = &mut network();
    let [mut ann, mut bob] = Player::room(net, json!({}));
    bob.send(net, &frame(STATE, 0, 1, 0, b"where I stood"));
    let old_token = bob.token.clone();
    net.hang_up(bob.link);
    ann.send(net, &event(b"not repeated"));

    bob.reconnect(net, Peer::reload);
    assert_eq!(types(&bob.notices(net)), ["welcome", "entered", "join", "join", "synced"]);
    assert_eq!((bob.view().me, &bob.view().state[&(3, 1)][..]), (3, &b"where I stood"[..]));
    assert_eq!(types(&ann.notices(net)), ["away", "back"]);
    assert_eq!(bob.view().players, ann.view().players);
    let mut copy = Player::hello(net, json!({"token": old_token, "received": 0}));
    assert_eq!(copy.close_code(net), Some("replaced"));
    assert_eq!(bob.close_code(net), None);
    // As when a second reload comes before the first one's welcome.
    assert_eq!(Player::hello(net, json!({"token": old_token})).view().me, 3);
}

#[test]
fn a_full_relay_gives_up_a_dropped_player_only_if_that_player_is_in_no_room() {
    let net = &mut network_with(|limits| limits.max_players = 2);
    let ([seated], browsing) = (Player::room(net, json!({})), Player::hello(net, json!({})));
    net.reset(seated.link);
    net.reset(browsing.link);
    assert!(Player::hello(net, json!({})).welcomed);
    assert_eq!(Player::hello(net, json!({})).close_code(net), Some("server_full"));
}

#[test]
fn a_websocket_that_only_answers_pings_stays_and_one_that_does_not_is_away() {
    let net = &mut network();
    let [mut hidden, mut dead, mut tcp] = [true, true, false].map(|websocket| {
        let mut player = Player::connect(net, Peer::new(websocket, json!({})));
        player.ask(net, json!({"type": "quick_match"})).unwrap();
        player
    });
    for second in 1..300 {
        net.wait(SECOND);
        if hidden.hear(net).contains(&Heard::WebSocketPing) {
            net.send(hidden.link, &masked(0x8a, b""));
        }
        assert_eq!(dead.close_code(net), (second >= 40).then_some("timeout"));
    }
    assert_eq!(types(&tcp.notices(net)).split_off(6), ["away", "leave"]);
    assert_eq!(Vec::from_iter(tcp.view().players.keys()), [&2, &4]);
}

#[test]
fn a_fault_closes_with_its_code_on_both_transports() {
    let hello = session(&json!({"type": "hello", "protocol": 1, "game": "test"}));
    let faults = [
        (frame(0, 0, 0, 0, b""), "bad_frame", 1008),
        (frame(EVENT, 6, 0, 0, b""), "bad_frame", 1008),
        (frame(ACK, 0, 0, 1, b""), "bad_frame", 1008),
        (frame(CONTROL, 0, 0, 0, b"{}"), "bad_frame", 1008),
        (hello, "out_of_order", 1008),
        (frame(SESSION, 0, 0, 0, b"{"), "bad_json", 1008),
        (frame(CONTROL, 0, 1, 0, &[0; 8193])[..12].to_vec(), "too_large", 1009),
        ([&[EVENT][..], &[0; 7], &[0xff; 4]].concat(), "too_large", 1009),
    ];
    for (websocket, (bytes, code, status)) in
        [false, true].into_iter().flat_map(|ws| faults.iter().map(move |fault| (ws, fault)))
    {
        let net = &mut network();
        let mut player = Player::connect(net, Peer::new(websocket, json!({})));
        player.send(net, bytes);
        assert_eq!(player.close_code(net), Some(*code));
        assert_eq!(
            player.hear(net).pop() == Some(Heard::WebSocketClose(*status, code.to_string())),
            websocket
        );
        assert_eq!(net.relay.stats().players, 0);
    }
}

#[test]
fn websocket_frames_that_break_the_rules_are_refused() {
    let unmasked = vec![0x82, 0];
    let unfinished = masked(0x02, b"");
    for bytes in [
        unmasked,
        masked(0x81, b"text"),
        masked(0xc2, b""),
        masked(0x80, b""),
        masked(0x09, b""),
        masked(0x89, &[0; 126]),
        unfinished.repeat(2),
    ] {
        let net = &mut network();
        let mut player = Player::connect(net, Peer::new(true, json!({})));
        net.send(player.link, &bytes);
        assert_eq!(
            player.hear(net).pop(),
            Some(Heard::WebSocketClose(1002, "bad_websocket".into()))
        );
    }
}

#[test]
fn hello_comes_first_in_time_and_agrees_the_version() {
    let net = &mut network();
    assert_eq!(Player::hello(net, json!({"protocol": 9})).notices(net)[0]["protocol"], 1);
    assert_eq!(
        Player::hello(net, json!({"protocol": 0})).close_code(net),
        Some("unsupported_protocol")
    );
    let close = &Player::hello(net, json!({"game": null})).notices(net)[0];
    assert_eq!([&close["code"], &close["field"]], ["bad_field", "game"]);

    let [early, slow] = [event(b""), vec![SESSION]].map(|bytes| {
        let link = net.connect(Protocol::Native);
        net.send(link, &bytes);
        link
    });
    net.wait(10 * SECOND);
    for (link, code) in [(early, "out_of_order"), (slow, "handshake_timeout")] {
        assert!(String::from_utf8_lossy(&net.take(link)).contains(code));
    }
}

#[test]
fn a_player_whom_the_host_changed_while_away_is_not_away_in_its_own_view() {
    let net = &mut network();
    let [mut host, mut guest] = Player::room(net, json!({}));
    net.reset(guest.link);
    host.ask(net, json!({"type": "update_player", "player": 3, "team": 1})).unwrap();
    assert_eq!(host.view().players[&3]["away"], true);

    guest.reconnect(net, Peer::open);
    host.hear(net);
    assert_eq!(guest.view().players[&3]["team"], 1);
    assert_eq!(guest.view().players, host.view().players);
}

#[test]
fn a_client_that_allows_gaps_keeps_its_seat_with_a_fresh_snapshot() {
    for how in ["away", "too slow"] {
        let net = &mut network();
        let [mut ann] = Player::room(net, json!({}));
        let mut bob = Player::hello(net, json!({"allowGaps": true}));
        bob.ask(net, json!({"type": "quick_match"})).unwrap();
        bob.hear(net);
        if how == "away" {
            net.reset(bob.link)
        } else {
            net.set_window(bob.link, 0)
        }
        bob.peer.encode(&event(b"not sent yet"));
        net.wait(5 * SECOND);
        ann.send(net, &[event(&[0; 4000]).repeat(40), frame(STATE, 1, 1, 0, b"score")].concat());

        // The first answer is lost on the way.
        let lost = net.connect(Protocol::Native);
        net.send(lost, &bob.peer.open());
        bob.reconnect(net, Peer::open);
        assert_eq!(
            types(&bob.notices(net)),
            ["welcome", "entered", "join", "join", "synced"],
            "{how}"
        );
        assert_eq!((bob.view().me, &bob.view().state[&(1, 1)][..]), (3, &b"score"[..]));
        assert_eq!(ann.events(net), [b"not sent yet"]);

        // The counts agree again, so the next resume is exact.
        net.reset(bob.link);
        ann.send(net, &event(b"next"));
        bob.reconnect(net, Peer::open);
        assert_eq!(bob.events(net), [b"next"]);
    }
}

#[test]
fn a_hello_that_its_client_gave_up_on_does_no_harm_however_late_it_comes() {
    for why in ["began earlier", "has a lower number", "has a count that was passed", "reloads"] {
        let net = &mut network();
        let [mut ann, mut bob] = Player::room(net, json!({}));
        net.reset(bob.link);
        let numbered = |bob: &mut Player, number: u32| {
            bob.peer.hello["attempt"] = (why == "has a lower number").then_some(number).into();
        };
        numbered(&mut bob, 2);
        let mut stale = Peer::new(false, bob.hello.clone());
        (stale.token, stale.received) = (bob.token.clone(), bob.received);
        let hello = if why == "reloads" { stale.reload() } else { stale.open() };
        let early =
            matches!(why, "began earlier" | "reloads").then(|| net.connect(Protocol::Native));

        numbered(&mut bob, 3);
        bob.reconnect(net, Peer::open);
        if why == "has a count that was passed" {
            ann.send(net, &event(b"passed"));
            bob.hear(net);
            bob.send(net, &bob.ack());
        }
        let link = early.unwrap_or_else(|| net.connect(Protocol::Native));
        net.send(link, &hello);
        assert!(net.links[link].ended, "{why}");
        ann.send(net, &event(b"still here"));
        assert_eq!(bob.events(net), [b"still here"], "{why}");
    }
}

#[test]
fn a_higher_attempt_wins_even_if_its_connection_began_earlier() {
    let net = &mut network();
    let [mut bob] = Player::room(net, json!({}));
    let early = net.connect(Protocol::Native);
    bob.peer.hello["attempt"] = 2.into();
    bob.reconnect(net, Peer::open);
    bob.peer.hello["attempt"] = 3.into();
    net.send(early, &bob.peer.open());
    assert!(net.links[bob.link].ended && !net.links[early].ended);
}

#[test]
fn a_player_who_asks_for_a_short_hold_is_gone_that_long_after_a_drop_or_its_last_word() {
    for drops in [true, false] {
        let net = &mut network();
        let [mut host] = Player::room(net, json!({}));
        let mut player = Player::hello(net, json!({"holdMs": 3000}));
        player.ask(net, json!({"type": "join", "code": host.view().code})).unwrap();
        for _ in 0..5 {
            net.wait(2 * SECOND);
            player.send(net, &frame(PING, 1, 0, 0, b""));
        }
        if drops {
            net.wait(SECOND);
            net.reset(player.link);
        }
        net.wait(2900 * MILLISECOND);
        assert!(!types(&host.notices(net)).contains(&"leave"));
        net.wait(200 * MILLISECOND);
        let notices = host.notices(net);
        assert_eq!((types(&notices), &notices[0]["code"]), (vec!["leave"], &json!("expired")));
        assert!(drops || player.close_code(net) == Some("expired"));
    }
}

#[test]
fn a_hold_cannot_be_made_longer_than_the_relays_or_shorter_than_a_second() {
    let net = &mut network();
    assert_eq!(crate::refusal(net, json!({"holdMs": 999})).as_deref(), Some("bad_field"));
    let [mut host] = Player::room(net, json!({}));
    let mut player = Player::hello(net, json!({"holdMs": 60_000}));
    player.ask(net, json!({"type": "join", "code": host.view().code})).unwrap();
    net.wait(100 * SECOND);
    net.reset(player.link);
    assert_eq!(types(&host.notices(net)).last(), Some(&"away"));
    net.wait(31 * SECOND);
    assert_eq!(types(&host.notices(net)), ["leave"]);
}
