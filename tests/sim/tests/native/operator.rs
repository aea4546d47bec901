use roomlet_sim::classic::Game;
use roomlet_sim::native::Peer;

use super::*;

fn list(net: &mut Network, op: &mut Player, kind: &str) -> Vec<Value> {
    op.hear(net);
    assert_eq!(op.ask(net, json!({"type": kind})).unwrap()["next"], Value::Null);
    op.notices(net)
}

#[test]
fn only_an_operator_may_and_it_gets_into_a_full_relay() {
    let net = &mut network_with(|limits| limits.max_players = 1);
    let mut ada = log_in(net, "ada");
    assert_eq!(ada.ask(net, json!({"type": "op_kick", "player": 1})), refused("not_operator"));
    let [mut first, _second] = [(); 2].map(|()| operator(net));
    assert_eq!(list(net, &mut first, "op_players")[0]["account"], "ada");
    assert_eq!(net.relay.stats().players, 1);
    assert_eq!(
        first.ask(net, json!({"type": "op_kick", "player": 3})),
        refused("player_not_found")
    );
}

#[test]
fn it_lists_private_and_classic_rooms_and_hears_each_change() {
    let net = &mut network();
    let [mut host] = Player::room(net, json!({"private": true}));
    Game::join(net, b"old\xff");
    let mut op = operator(net);
    op.ask(net, json!({"type": "op_watch"})).unwrap();
    let rooms = list(net, &mut op, "op_rooms");
    assert_eq!((&rooms[0]["code"], &rooms[0]["game"]), (&json!(host.view().code), &json!("test")));
    assert_eq!(
        rooms[1],
        json!({"type": "listing", "number": 2, "protocol": "classic", "playerCount": 1})
    );
    assert_eq!(list(net, &mut op, "op_players")[1]["name"], "old");

    host.ask(net, json!({"type": "update_room", "locked": true})).unwrap();
    host.ask(net, json!({"type": "update_player", "name": "Ada"})).unwrap();
    net.reset(host.link);
    let changes = op.notices(net);
    assert_eq!(
        [&changes[0]["locked"], &changes[1]["name"], &changes[2]["away"]],
        [&json!(true), &json!("Ada"), &json!(true)]
    );
    net.wait(31 * SECOND);
    assert_eq!(types(&op.notices(net)), ["op_player", "op_room", "op_room_gone", "op_player_gone"]);
}

#[test]
fn the_longest_reports_fit() {
    let net = &mut network();
    let (controls, quotes) = ("\u{1}".repeat(64), "\"".repeat(64));
    let mut op = operator(net);
    op.ask(net, json!({"type": "op_watch"})).unwrap();
    let properties = json!({"k": "x".repeat(1016)});
    for n in 0..13 {
        let account = &*format!("{n:02}{}", &controls[2..]).leak();
        let ticket = ticket(account, |ticket| ticket.game = Some(controls.clone().leak()));
        let hello = json!({"game": controls, "version": controls, "name": quotes, "ticket": ticket, "properties": properties});
        let name = format!("{n:02}{}", &quotes[2..]);
        let request = json!({"type": "join_or_create", "name": name, "properties": properties, "maxPlayers": 1000});
        Player::hello(net, hello).ask(net, request).unwrap();
    }
    assert_eq!(list(net, &mut op, "op_rooms")[0]["version"], controls);
    let page = http(net, Protocol::Admin, "/rooms.json");
    let rooms: Vec<Value> = serde_json::from_str(page.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!(rooms.len(), 12);
}

#[test]
fn a_kick_and_a_closed_room_carry_their_reasons() {
    let net = &mut network();
    let [mut ada, mut bob, mut held] = Player::room(net, json!({}));
    let (_, classic) = Game::join(net, b"old");
    net.reset(held.link);
    let mut op = operator(net);
    for player in [2, 3] {
        op.ask(net, json!({"type": "op_kick", "player": player, "reason": "\"spam\""})).unwrap();
    }
    assert_eq!(
        bob.notices(net).pop().unwrap(),
        json!({"type": "close", "code": "removed", "message": "\"spam\""})
    );
    held.reconnect(net, Peer::open);
    assert_eq!(held.close_code(net), Some("resume_failed"));

    for room in [1, 2] {
        op.ask(net, json!({"type": "op_close", "room": room, "reason": "over"})).unwrap();
    }
    assert_eq!(
        ada.notices(net).pop().unwrap(),
        json!({"type": "left", "code": "room_closed", "message": "over"})
    );
    assert!(net.links[classic].ended && net.relay.stats().rooms == 0);
    assert_eq!(op.ask(net, json!({"type": "op_close", "room": 1})), refused("room_not_found"));
}

#[test]
fn a_ban_removes_and_keeps_out_until_it_ends_or_is_lifted() {
    let net = &mut network();
    net.address = "2001:db8::1".parse().unwrap();
    let mut op = operator(net);
    let mut by_address = Player::hello(net, json!({}));
    net.address = "192.0.2.1".parse().unwrap();
    let mut by_device = Player::hello(net, json!({"device": "d"}));
    let [mut by_account, mut innocent] = ["eve", "ada"].map(|name| log_in(net, name));
    let device = list(net, &mut op, "op_players")[1]["device"].clone();
    op.ask(net, json!({"type": "op_ban", "address": "2001:db8::2", "device": device})).unwrap();
    op.ask(net, json!({"type": "op_ban", "account": "eve", "seconds": 5})).unwrap();
    for player in [&mut by_address, &mut by_device, &mut by_account] {
        assert_eq!(player.close_code(net), Some("banned"));
    }
    assert_eq!(innocent.close_code(net), None);
    assert_eq!(log_in(net, "eve").close_code(net), Some("banned"));
    net.wait(5 * SECOND);
    assert!(log_in(net, "eve").welcomed);
    assert_eq!(refusal(net, json!({"device": "d"})).unwrap(), "banned");
    op.ask(net, json!({"type": "op_unban", "device": device})).unwrap();
    assert_eq!(refusal(net, json!({"device": "d"})), None);

    net.address = "2001:db8::3".parse().unwrap();
    innocent.reconnect(net, Peer::open);
    assert_eq!(innocent.close_code(net), Some("banned"));
    let classic = net.connect(Protocol::Classic);
    assert!(net.links[classic].ended && operator(net).welcomed);
    assert_eq!(op.ask(net, json!({"type": "op_ban"})), refused("bad_field"));
}

#[test]
fn a_slip_in_a_bans_time_does_not_make_it_last_for_ever() {
    let net = &mut network();
    let mut op = operator(net);
    let mut ban = json!({"type": "op_ban", "account": "eve", "second": 5});
    assert_eq!(op.ask(net, ban.clone()), refused("bad_field"));
    assert!(log_in(net, "eve").welcomed);
    ban["seconds"] = 5.into();
    op.ask(net, ban).unwrap();
}

#[test]
fn usage_follows_the_state_that_is_stored() {
    let net = &mut network();
    let (mut op, [mut host]) = (operator(net), Player::room(net, json!({})));
    let mut usage = |net: &mut Network| {
        op.ask(net, json!({"type": "op_usage"})).unwrap();
        let notice = op.notices(net).pop().unwrap();
        assert!(notice["maxStateBytes"].as_u64() > Some(1024));
        notice["stateBytes"].clone()
    };
    assert_eq!(usage(net), 0);
    host.send(net, &roomlet_sim::native::frame(5, 1, 7, 0, &[0; 200]));
    assert_eq!(usage(net), 3 * roomlet_core::BLOCK_BYTES);
}

#[test]
fn bans_that_have_ended_free_their_slots() {
    let net = &mut network();
    let mut op = operator(net);
    let ban = |account: u32| json!({"type": "op_ban", "account": account, "seconds": 1});
    let count = (0..).take_while(|&n| op.ask(net, ban(n)).is_ok()).count();
    assert_eq!((count, op.ask(net, ban(99))), (48, refused("too_many_bans")));
    net.wait(SECOND);
    op.ask(net, ban(99)).unwrap();
}

#[test]
fn an_announcement_reaches_all_or_one_game_or_one_room() {
    let net = &mut network();
    let [seated] = Player::room(net, json!({}));
    let players =
        [seated, Player::hello(net, json!({})), Player::hello(net, json!({"game": "chess"}))];
    Game::join(net, b"old");
    let mut op = operator(net);
    for scope in [
        json!({"text": "all"}),
        json!({"text": "game", "game": "test"}),
        json!({"text": "room", "room": 1}),
    ] {
        let mut request = scope;
        request["type"] = "op_announce".into();
        op.ask(net, request).unwrap();
    }
    let heard = players.map(|mut player| {
        player
            .notices(net)
            .iter()
            .filter_map(|notice| notice["text"].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    });
    assert_eq!(heard, ["all game room", "all game", "all"]);
}

#[test]
fn removing_a_key_ends_its_operators_and_not_its_players() {
    let net = &mut network();
    let (mut op, mut ada) = (operator(net), log_in(net, "ada"));
    for (old, expected) in [(TicketKey::new(SECRET), None), (None, Some("ticket_signature"))] {
        net.relay.set_ticket_keys(TicketKey::new(&[7; 32]).unwrap(), old);
        net.flush();
        assert_eq!((op.close_code(net), ada.close_code(net)), (expected, None));
    }
}

#[test]
fn an_operator_whose_ticket_names_a_game_reaches_no_other() {
    let net = &mut network();
    allow_tickets(net);
    let mut op =
        Player::hello(net, json!({"ticket": ticket("op", |ticket| ticket.operator = true)}));
    op.ask(net, json!({"type": "op_watch"})).unwrap();
    op.hear(net);
    let mut stranger = Player::hello(net, json!({"game": "other"}));
    stranger.ask(net, json!({"type": "create"})).unwrap();
    Game::join(net, b"old");
    assert_eq!(types(&op.notices(net)), [""; 0]);
    let [mut own] = Player::room(net, json!({}));

    for (kind, number) in [("op_rooms", 3), ("op_players", 4)] {
        let listed = list(net, &mut op, kind);
        assert_eq!(Vec::from_iter(listed.iter().map(|it| &it["number"])), [number]);
    }
    for (request, code) in [
        (json!({"type": "op_kick", "player": 2}), "player_not_found"),
        (json!({"type": "op_kick", "player": 3}), "player_not_found"),
        (json!({"type": "op_close", "room": 2}), "room_not_found"),
        (json!({"type": "op_export", "room": 1}), "room_not_found"),
        (json!({"type": "op_open", "name": "@x", "game": "other"}), "ticket_wrong_game"),
        (json!({"type": "op_ban", "address": "192.0.2.9"}), "ticket_wrong_game"),
        (json!({"type": "op_unban", "account": "eve"}), "ticket_wrong_game"),
        (json!({"type": "op_announce", "text": "hi", "game": "other"}), "ticket_wrong_game"),
    ] {
        assert_eq!(op.ask(net, request), refused(code));
    }
    stranger.notices(net);
    op.ask(net, json!({"type": "op_announce", "text": "hello"})).unwrap();
    assert!(stranger.notices(net).is_empty());
    assert_eq!(types(&own.notices(net)).last(), Some(&"announcement"));
    op.ask(net, json!({"type": "op_kick", "player": 4})).unwrap();
    assert_eq!(own.close_code(net), Some("removed"));
}

#[test]
fn a_kick_may_choose_among_three_codes() {
    let net = &mut network();
    let players = ["ada", "bob", "cy"].map(|account| log_in(net, account));
    let mut op = operator(net);
    let kick = |player: usize, code| json!({"type": "op_kick", "player": player, "code": code});
    assert_eq!(op.ask(net, kick(1, "timeout")), refused("bad_field"));
    let codes = ["removed", "banned", "logged_in_elsewhere"];
    for (index, (mut player, code)) in players.into_iter().zip(codes).enumerate() {
        op.ask(net, kick(index + 1, code)).unwrap();
        assert_eq!(player.close_code(net), Some(code));
    }
}

#[test]
fn only_an_ordinary_room_is_opened_under_a_name_that_a_player_could_take() {
    let net = &mut network();
    let mut op = operator(net);
    for kind in ["standing", "dedicated"] {
        let open = json!({"type": "op_open", "name": "Cave", kind: true});
        assert_eq!(op.ask(net, open), refused("bad_name"));
    }
    op.ask(net, json!({"type": "op_open", "name": "Cave", "code": "BCDFGH"})).unwrap();
    assert_eq!(op.ask(net, json!({"type": "op_open", "name": "cave"})), refused("name_taken"));
    let mut ada = log_in(net, "ada");
    ada.ask(net, json!({"type": "join_or_create", "name": "cave"})).unwrap();
    assert_eq!(ada.view().code, "BCDFGH");
}
