//! Modes, the servers that run them, and how a player gets into a match.

use super::*;

pub fn server_connection(net: &mut Network) -> Player {
    allow_tickets(net);
    let ticket = ticket("server", |ticket| ticket.operator = true);
    Player::hello(net, json!({"ticket": ticket, "privateState": true}))
}

/// A server of the mode "duel", for two players and a spectator.
pub fn server(net: &mut Network, max_matches: u32) -> Player {
    let mut server = server_connection(net);
    let mode = json!({"type": "op_serve", "mode": "duel", "maxPlayers": 2, "maxSpectators": 1});
    server.ask(net, mode).unwrap();
    server.ask(net, json!({"type": "op_capacity", "maxMatches": max_matches})).unwrap();
    server
}

pub fn duel() -> Value {
    json!({"type": "quick_match", "mode": "duel"})
}

fn of_type(net: &mut Network, player: &mut Player, kind: &str) -> Vec<Value> {
    player.notices(net).into_iter().filter(|notice| notice["type"] == kind).collect()
}

/// Sends a request, and checks that it is not answered yet.
fn apply(net: &mut Network, player: &mut Player, message: Value) {
    player.send(net, &request(&message));
    let heard = player.hear(net);
    assert!(!heard.iter().any(|it| matches!(it, Heard::Answer(_))), "{heard:?}");
}

fn applicant(net: &mut Network, message: Value) -> Player {
    let mut player = Player::hello(net, json!({"privateState": true}));
    apply(net, &mut player, message);
    player
}

/// Hosts the one match that a server has just been given.
fn host(net: &mut Network, server: &mut Player) -> Player {
    let [given] = &of_type(net, server, "op_match")[..] else { panic!("not one match") };
    let mut host = server_connection(net);
    host.ask(net, json!({"type": "op_host_match", "code": given["code"]})).unwrap();
    host
}

fn admit_all(net: &mut Network, host: &mut Player) {
    for applicant in of_type(net, host, "applicant") {
        host.ask(net, json!({"type": "admit", "applicant": applicant["id"]})).unwrap();
    }
}

/// A new match's host, and its first players.
pub fn playing<const N: usize>(net: &mut Network, server: &mut Player) -> (Player, [Player; N]) {
    let mut players = [(); N].map(|()| applicant(net, duel()));
    let mut host = host(net, server);
    admit_all(net, &mut host);
    players.iter_mut().for_each(|player| drop(player.answer(net).unwrap()));
    (host, players)
}

fn join(host: &Player) -> Value {
    json!({"type": "join", "code": host.view().code})
}

fn left_with(net: &mut Network, player: &mut Player) -> (Value, Value) {
    let left = of_type(net, player, "left").pop().expect("it has not left");
    (left["code"].clone(), left["message"].clone())
}

#[test]
fn a_match_fills_before_the_next_opens_and_its_mode_sets_it_up() {
    let net = &mut network();
    let mut server = server(net, 9);
    let wishes = json!({"type": "quick_match", "mode": "duel", "maxPlayers": 50, "locked": true});
    let mut ada = applicant(net, wishes.clone());
    let mut host = host(net, &mut server);
    let _bob = applicant(net, wishes);
    assert!(of_type(net, &mut server, "op_match").is_empty());
    let _cy = applicant(net, duel());
    assert_eq!(of_type(net, &mut server, "op_match").len(), 1);

    admit_all(net, &mut host);
    ada.answer(net).unwrap();
    let entered = of_type(net, &mut ada, "entered").remove(0);
    let fields = ["mode", "maxPlayers", "locked", "guarded", "hostOnly", "joinAfterStart", "host"];
    assert_eq!(
        json!(fields.map(|field| &entered[field])),
        json!(["duel", 2, false, true, true, false, 1])
    );
    assert_eq!(host.view().players.len(), 2);
}

#[test]
fn the_least_loaded_server_gets_a_match_until_all_are_full_or_gone() {
    let net = &mut network();
    let create = || json!({"type": "create", "mode": "duel"});
    let mut late = Player::hello(net, json!({}));
    assert_eq!(late.ask(net, create()), refused("no_server"));
    let [mut small, mut large] = [1, 4].map(|capacity| server(net, capacity));
    large.ask(net, json!({"type": "op_capacity", "maxMatches": 4, "otherMatches": 1})).unwrap();
    let mut players = Vec::new();
    for expected in [[1, 0], [0, 1], [0, 1], [0, 1]] {
        players.push(applicant(net, create()));
        assert_eq!([&mut small, &mut large].map(|it| of_type(net, it, "op_match").len()), expected);
    }
    assert_eq!(late.ask(net, create()), refused("servers_full"));
    assert_eq!(late.ask(net, json!({"type": "create", "mode": "Duel"})), refused("no_server"));

    players[0].ask(net, json!({"type": "leave"})).unwrap();
    net.wait(MILLISECOND);
    apply(net, &mut late, create());
    assert_eq!(of_type(net, &mut small, "op_match").len(), 1);
    small.ask(net, json!({"type": "op_capacity", "maxMatches": 0})).unwrap();
    net.reset(large.link);
    assert_eq!(players[0].ask(net, create()), refused("no_server"));
    let mut other_game = Player::hello(net, json!({"version": "2"}));
    large.reconnect(net, Peer::open);
    assert_eq!(other_game.ask(net, create()), refused("no_server"));
}

#[test]
fn a_server_sees_who_applies_and_refuses_in_its_own_words() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut host, [mut ada]) = playing(net, &mut server);
    let ticket = ticket("7", |ticket| ticket.account_name = Some("Bob"));
    let hello = json!({"ticket": ticket, "name": "Ada", "properties": {"deck": "red"}});
    let mut bob = Player::hello(net, hello);
    apply(net, &mut bob, duel());
    let seen = of_type(net, &mut host, "applicant").remove(0);
    let fields = ["account", "accountName", "name", "properties"].map(|field| &seen[field]);
    assert_eq!(json!(fields), json!(["7", "Bob", "Ada", {"deck": "red"}]));
    for change in [json!({"type": "update_player", "name": "Eve"}), duel()] {
        assert_eq!(bob.ask(net, change), refused("entering"));
    }

    host.ask(net, json!({"type": "refuse", "applicant": seen["id"], "reason": "No \"red\"."}))
        .unwrap();
    assert!(was_sent(net, &bob, r#""No \"red\".""#));
    assert_eq!(bob.answer(net), refused("refused"));
    apply(net, &mut bob, duel());
    let late = json!({"type": "admit", "applicant": seen["id"]});
    assert_eq!(host.ask(net, late), refused("player_not_found"));
    admit_all(net, &mut host);
    assert!(!was_sent(net, &ada, "Bob"));
    assert_eq!(host.view().players[&3]["accountName"], "Bob");
    assert_eq!(of_type(net, &mut ada, "join").len(), 2);
}

#[test]
fn a_player_is_told_when_the_server_is_silent_or_gone_and_is_not_sent_there_again() {
    let net = &mut network();
    let [mut first, mut second] = [(); 2].map(|()| server(net, 9));
    let mut ada = applicant(net, duel());
    assert_eq!(of_type(net, &mut first, "op_match").len(), 1);
    net.reset(first.link);
    let (host, [mut bob]) = playing(net, &mut second);
    net.wait(11 * SECOND);
    assert_eq!(ada.answer(net), refused("server_silent"));

    apply(net, &mut ada, duel());
    net.send(host.link, &session(&json!({"type": "bye"})));
    assert_eq!(ada.answer(net), refused("room_closed"));
    assert_eq!(left_with(net, &mut bob).0, "host_left");
    ada.ask(net, json!({"type": "list"})).unwrap();
    assert!(of_type(net, &mut ada, "listing").is_empty());
}

#[test]
fn an_applicant_keeps_its_place_over_a_resume_and_gives_it_up_on_a_reload() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut host, [_ada]) = playing(net, &mut server);
    let mut bob = applicant(net, duel());
    bob.reconnect(net, Peer::reload);
    apply(net, &mut bob, join(&host));
    net.reset(bob.link);
    let latest = of_type(net, &mut host, "applicant").pop().unwrap();
    host.ask(net, json!({"type": "admit", "applicant": latest["id"]})).unwrap();
    bob.reconnect(net, Peer::open);
    assert!(bob.answer(net).is_ok() && bob.view().players.len() == 2);
}

#[test]
fn a_reserved_seat_is_kept_for_its_account_until_it_lapses() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut host, [mut ada]) = playing(net, &mut server);
    let reserve = |accounts| json!({"type": "reserve", "accounts": accounts, "holdMs": 5000});
    assert_eq!(host.ask(net, reserve(json!(["bob", "cy"]))), refused("room_full"));
    assert_eq!(host.ask(net, reserve(json!([{}]))), refused("bad_field"));
    host.ask(net, reserve(json!(["bob", "bob"]))).unwrap();
    let [mut bob, mut cy] = ["bob", "cy"].map(|name| log_in(net, name));
    assert_eq!(cy.ask(net, join(&host)), refused("room_full"));
    host.ask(net, json!({"type": "start"})).unwrap();
    apply(net, &mut bob, join(&host));
    admit_all(net, &mut host);
    bob.answer(net).unwrap();
    host.ask(net, reserve(json!(["bob"]))).unwrap();

    ada.ask(net, json!({"type": "leave"})).unwrap();
    host.ask(net, reserve(json!(["bob", "cy"]))).unwrap();
    bob.ask(net, json!({"type": "leave"})).unwrap();
    net.wait(4 * SECOND);
    assert!(of_type(net, &mut host, "left").is_empty());
    net.wait(2 * SECOND);
    assert_eq!(left_with(net, &mut host).0, "match_ended");
}

#[test]
fn a_server_moves_a_player_and_hears_how_that_went() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut queue, [mut ada, mut bob]) = playing(net, &mut server);
    queue.ask(net, json!({"type": "op_open", "mode": "duel", "private": true})).unwrap();
    let mut next = host(net, &mut server);
    let to = |player, code: &str| json!({"type": "move", "player": player, "code": code});
    assert_eq!(queue.ask(net, to(2, "BBBBBB")), refused("room_not_found"));
    apply(net, &mut queue, to(2, &next.view().code));
    admit_all(net, &mut next);
    queue.answer(net).unwrap();
    assert_eq!(left_with(net, &mut ada).0, "teleported");
    assert_eq!(ada.view().code, next.view().code);

    apply(net, &mut queue, to(3, &next.view().code));
    let seen = of_type(net, &mut next, "applicant").remove(0);
    next.ask(net, json!({"type": "refuse", "applicant": seen["id"]})).unwrap();
    assert_eq!(queue.answer(net), refused("refused"));
    assert!(of_type(net, &mut bob, "left").is_empty());
    server.ask(net, json!({"type": "op_open", "name": "@lobby", "standing": true})).unwrap();
    queue.ask(net, json!({"type": "move", "player": 3, "name": "@Lobby"})).unwrap();
    bob.hear(net);
    assert_eq!(bob.view().name, "@lobby");
}

#[test]
fn a_match_ends_with_its_servers_words_or_with_its_last_player() {
    let net = &mut network();
    let mut server = server(net, 1);
    for (failed, code, to_applicant) in
        [(false, "match_ended", "room_closed"), (true, "match_failed", "match_failed")]
    {
        let (mut host, [mut ada]) = playing(net, &mut server);
        let mut bob = applicant(net, duel());
        host.ask(net, json!({"type": "end", "failed": failed, "reason": "Time."})).unwrap();
        assert_eq!(left_with(net, &mut ada), (code.into(), "Time.".into()));
        assert_eq!(bob.answer(net), refused(to_applicant));
    }
    let (mut host, [mut ada]) = playing(net, &mut server);
    ada.ask(net, json!({"type": "leave"})).unwrap();
    net.wait(MILLISECOND);
    assert_eq!(left_with(net, &mut host).0, "match_ended");
}

#[test]
fn a_plain_quick_match_finds_no_match_and_modes_only_shuts_the_other_doors() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (host, [_ada]) = playing(net, &mut server);
    let mut bob = Player::hello(net, json!({}));
    bob.ask(net, json!({"type": "quick_match"})).unwrap();
    assert_ne!(bob.view().code, host.view().code);
    bob.ask(net, json!({"type": "list", "mode": "duel"})).unwrap();
    assert_eq!(of_type(net, &mut bob, "listing").len(), 1);

    net.relay.access_mut().modes_only = true;
    let mut cy = Player::hello(net, json!({}));
    for kind in ["quick_match", "create", "join_or_create"] {
        assert_eq!(cy.ask(net, json!({"type": kind, "name": "den"})), refused("mode_required"));
    }
    let named = json!({"type": "join_or_create", "name": "den", "mode": "duel"});
    assert_eq!(cy.ask(net, named), refused("bad_field"));
    apply(net, &mut cy, duel());
}

#[test]
fn a_refusal_names_its_match_for_the_next_quick_match_to_pass_over() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut busy, [_ada]) = playing(net, &mut server);
    let mut bob = applicant(net, duel());
    let refuse = |net: &mut Network, host: &mut Player| {
        let seen = of_type(net, host, "applicant").remove(0);
        host.ask(net, json!({"type": "refuse", "applicant": seen["id"]})).unwrap();
    };
    refuse(net, &mut busy);
    let code = busy.view().code.clone();
    assert!(was_sent(net, &bob, &format!(r#""room":"{code}""#)));
    assert_eq!(bob.answer(net), refused("refused"));
    apply(net, &mut bob, json!({"type": "quick_match", "mode": "duel", "except": [code]}));
    let mut empty = host(net, &mut server);
    refuse(net, &mut empty);
    assert!(!was_sent(net, &bob, r#""room":"#));
    assert_eq!(bob.answer(net), refused("refused"));
}

#[test]
fn an_applicant_is_not_seated_in_a_match_that_has_started_meanwhile() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (mut host, [_ada]) = playing(net, &mut server);
    let mut bob = applicant(net, duel());
    let seen = of_type(net, &mut host, "applicant").remove(0);
    for _ in 0..2 {
        host.ask(net, json!({"type": "start"})).unwrap();
    }
    let admit = json!({"type": "admit", "applicant": seen["id"]});
    assert_eq!([host.ask(net, admit), bob.answer(net)], [0, 1].map(|_| refused("room_started")));
}

#[test]
fn only_a_server_opens_a_match_of_a_mode_that_says_so_and_an_empty_one_closes() {
    let net = &mut network();
    let mut server = server(net, 9);
    server.ask(net, json!({"type": "op_serve", "mode": "duel", "serverOnly": true})).unwrap();
    assert_eq!(Player::hello(net, json!({})).ask(net, duel()), refused("server_only"));
    let open = |for_player| json!({"type": "op_open", "mode": "duel", "forPlayer": for_player});
    assert_eq!(operator(net).ask(net, open(true)), refused("server_only"));
    operator(net).ask(net, open(false)).unwrap();
    let mut host = host(net, &mut server);
    net.wait(16 * SECOND);
    assert_eq!(left_with(net, &mut host).0, "match_ended");
}

#[test]
fn a_player_who_reads_slowly_does_not_hold_up_a_match() {
    let mut memory = roomlet_sim::FullSize::default();
    let net = &mut Network::full_size(&mut memory, Limits::default());
    let mut server = server(net, 9);
    let (mut host, [slow, mut bob]) = playing(net, &mut server);
    net.set_window(slow.link, 0);
    for _ in 0..40 {
        host.send(net, &frame(EVENT, 2, 0, 2, &[0; 40_000]));
    }
    host.send(net, &frame(EVENT, 2, 0, 3, b"your turn"));
    net.wait(100 * MILLISECOND);
    assert_eq!(bob.events(net), [b"your turn"]);
}

#[test]
fn a_player_cannot_flood_a_server_with_notices_about_itself() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (host, [mut ada, _bob]) = playing(net, &mut server);
    let ready = json!({"type": "update_player", "ready": true});
    assert_eq!((0..100).filter(|_| ada.ask(net, ready.clone()).is_ok()).count(), 49);
    ada.ask(net, json!({"type": "leave"})).unwrap();
    for way in [duel(), join(&host)] {
        assert_eq!(ada.ask(net, way), refused("too_many_attempts"));
    }
}

#[test]
fn the_longest_report_of_a_match_fits_a_notice() {
    let net = &mut network();
    let escaped = "\u{1}".repeat(64);
    let mut hello = operator(net).peer.hello;
    (hello["game"], hello["version"]) = (escaped.as_str().into(), escaped.as_str().into());
    let [mut server, mut host] = [(); 2].map(|()| Player::hello(net, hello.clone()));
    let mode = json!({
        "type": "op_serve", "mode": escaped, "maxPlayers": 500, "maxSpectators": 500,
        "hostOnly": false, "hostGraceMs": 3_600_000, "cellSize": 1_000_000, "tickRate": 100,
    });
    let open = json!({"type": "op_open", "mode": escaped, "properties": {"a": "x".repeat(1016)}});
    let capacity = json!({"type": "op_capacity", "maxMatches": 1});
    net.wait(1_000_000 * SECOND);
    for message in [mode, capacity, json!({"type": "op_watch"}), open] {
        server.ask(net, message).unwrap();
    }
    let code = of_type(net, &mut server, "op_match").remove(0)["code"].take();
    let accounts = Vec::from_iter(0..128);
    host.ask(net, json!({"type": "op_host_match", "code": code})).unwrap();
    host.ask(net, json!({"type": "reserve", "accounts": accounts})).unwrap();
    host.ask(net, json!({"type": "start"})).unwrap();
    net.reset(host.link);
    let report = of_type(net, &mut server, "op_room").pop().unwrap();
    assert_eq!([&report["mode"], &report["hostFrozen"]], [&json!(escaped), &json!(true)]);
}

#[test]
fn a_player_can_do_none_of_a_servers_work() {
    let net = &mut network();
    let mut server = server(net, 9);
    let (host, [mut ada]) = playing(net, &mut server);
    let _bob = applicant(net, duel());
    let [mut own_host] = Player::room(net, json!({}));
    for kind in ["admit", "refuse", "reserve", "move", "end"] {
        let code = &host.view().code;
        let all = json!({"type": kind, "applicant": 2, "accounts": [], "player": 2, "code": code});
        assert_eq!(ada.ask(net, all.clone()), refused("not_host"));
        assert_eq!(own_host.ask(net, all), refused("not_a_match"));
    }
    for kind in ["op_serve", "op_capacity", "op_host_match"] {
        let all = json!({"type": kind, "mode": "duel", "maxMatches": 1, "code": host.view().code});
        assert_eq!(ada.ask(net, all), refused("not_operator"));
    }
    let second_host = json!({"type": "op_host_match", "code": host.view().code});
    assert_eq!(server.ask(net, second_host), refused("name_taken"));
}

#[test]
fn a_standing_rooms_players_are_told_that_their_events_reached_no_host() {
    let net = &mut network();
    let open = json!({"type": "op_host", "name": "@keep", "standing": true});
    let mut ada = Player::hello(net, json!({"privateState": true}));
    for is_replaced in [true, false] {
        let mut host = operator(net);
        host.ask(net, open.clone()).unwrap();
        if is_replaced {
            ada.ask(net, json!({"type": "join_or_create", "name": "@keep"})).unwrap();
        }
        assert_eq!(of_type(net, &mut ada, "host_lost").len(), usize::from(!is_replaced));
        net.reset(host.link);
        ada.send(net, &frame(EVENT, 2, 0, 1, b"kept for it"));
        assert!(of_type(net, &mut ada, "host_lost").is_empty());
    }
    net.wait(31 * SECOND);
    assert_eq!(of_type(net, &mut ada, "host_lost").len(), 1);
    ada.send(
        net,
        &[frame(EVENT, 2, 0, 1, b"lost"), frame(EVENT, 2, 0, 9, b"to a leaver")].concat(),
    );
    assert_eq!(of_type(net, &mut ada, "host_lost").len(), 1);
}
