//! What the admin port shows.

use roomlet_sim::classic::Game;

use super::restart::restart;
use super::*;

fn metric(net: &mut Network, name: &str) -> f64 {
    let page = http(net, Protocol::Admin, "/metrics");
    let value = page.lines().find_map(|line| line.strip_prefix(&format!("roomlet_{name} ")));
    value.unwrap_or_else(|| panic!("no {name} in {page}")).parse().unwrap()
}

/// How many are playing, in the lobby and away.
fn census(net: &mut Network) -> [u32; 3] {
    let counts = ["playing", "lobby", "away"]
        .map(|presence| metric(net, &format!("players_by_presence{{presence=\"{presence}\"}}")));
    assert_eq!(counts.iter().sum::<f64>(), metric(net, "players"));
    counts.map(|count| count as u32)
}

#[test]
fn the_admin_port_counts_and_shows_no_private_rooms_code_or_name() {
    let net = &mut network();
    let [public] = Player::room(net, json!({}));
    let [private, _] = Player::room(net, json!({"private": true}));
    refusal(net, json!({"game": ""}));
    net.relay.note_round(MILLISECOND);
    net.relay.note_round(2 * SECOND);
    let metrics = http(net, Protocol::Admin, "/metrics");
    for line in [
        "players 3",
        "rooms 2",
        "messages_received_total 7",
        "disconnects_total{reason=\"bad_field\"} 1",
        "loop_seconds_bucket{le=\"0.000500\"} 0",
        "loop_seconds_bucket{le=\"0.001000\"} 1",
        "loop_seconds_bucket{le=\"+Inf\"} 2",
        "loop_seconds_sum 2.001000",
    ] {
        assert!(metrics.contains(&format!("\nroomlet_{line}\n")), "{line} in {metrics}");
    }
    let rooms = http(net, Protocol::Admin, "/rooms.json");
    assert!(rooms.contains(r#"[{"number":2,"players":2,"game":"test"},"#), "{rooms}");
    assert!(rooms.contains(&public.view().code) && !rooms.contains(&private.view().code));
    assert!(http(net, Protocol::Native, "/metrics").starts_with("HTTP/1.1 404"));

    let link = net.connect(Protocol::Admin);
    net.send(link, &Peer::new(true, json!({})).open());
    assert!(net.take(link).starts_with(b"HTTP/1.1 404"));
}

#[test]
fn each_player_is_playing_or_in_the_lobby_or_away() {
    let net = &mut network();
    let [mut ada, mut bo] = Player::room(net, json!({}));
    let cy = Player::hello(net, json!({}));
    let (_, classic) = Game::join(net, b"old");
    assert_eq!(census(net), [3, 1, 0]);
    net.reset(bo.link);
    net.reset(cy.link);
    assert_eq!(census(net), [2, 0, 2]);
    bo.reconnect(net, Peer::open);
    assert_eq!(census(net), [3, 0, 1]);
    ada.ask(net, json!({"type": "leave"})).unwrap();
    net.hang_up(classic);
    assert_eq!(census(net), [1, 1, 1]);
    net.wait(31 * SECOND);
    assert_eq!(census(net), [1, 1, 0]);
}

#[test]
fn an_operator_is_in_no_count_of_players() {
    let net = &mut network();
    let [mut host, _idle] = [(); 2].map(|()| operator(net));
    host.ask(net, json!({"type": "op_host", "name": "@arena"})).unwrap();
    assert_eq!(census(net), [0, 0, 0]);
    net.reset(host.link);
    assert_eq!(census(net), [0, 0, 0]);
}

#[test]
fn the_counts_of_players_go_on_after_a_restart() {
    let net = &mut network();
    let [mut ada, bo] = Player::room(net, json!({}));
    let mut cy = Player::hello(net, json!({}));
    net.reset(bo.link);
    restart(net, SECOND, [&mut ada, &mut cy]);
    assert_eq!(census(net), [1, 1, 1]);
}

#[test]
fn a_draining_relay_still_answers_and_says_how_long_is_left() {
    let net = &mut network_with(|limits| limits.empty_time = Some(20 * SECOND));
    let drain =
        |net: &mut Network| ["stopping", "drain_remaining_seconds"].map(|it| metric(net, it));
    Player::hello(net, json!({})).send(net, &session(&json!({"type": "bye"})));
    assert_eq!(census(net), [0, 0, 0]);
    assert_eq!(drain(net), [0.0, 0.0], "waiting for a player to come back is no drain");

    let [_playing] = Player::room(net, json!({}));
    net.relay.stop(30 * SECOND);
    net.flush();
    net.wait(1500 * MILLISECOND);
    assert_eq!(drain(net), [1.0, 28.5]);
    assert!(http(net, Protocol::Admin, "/rooms.json").contains(r#""players":1"#));
}
