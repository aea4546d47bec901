use std::time::Duration;

use roomlet_sim::Network;
use roomlet_sim::native::Player;
use serde_json::{Value, json};

use crate::{SECOND, network, refused};

fn join(host: &Player) -> Value {
    json!({"type": "join", "code": host.view().code})
}

fn stranger(net: &mut Network) -> Player {
    Player::hello(net, json!({}))
}

/// The `ok`, and the listings before it.
fn list(net: &mut Network, mut request: Value) -> (Value, Vec<Value>) {
    let mut reader = stranger(net);
    reader.hear(net);
    request["type"] = "list".into();
    (reader.ask(net, request).unwrap(), reader.notices(net))
}

#[test]
fn a_code_works_as_people_type_it() {
    let net = &mut network();
    let [host] = Player::room(net, json!({}));
    let code = host.view().code.clone();
    assert!(code.len() == 6 && !code.contains(|letter: char| "AEIOULY".contains(letter) || !letter.is_ascii_uppercase()));
    for typed in [
        code.to_lowercase(),
        format!(" {} {}\r\n", &code[..3], &code[3..]),
        format!("{}-{}\u{a0}", &code[..3], &code[3..]),
    ] {
        stranger(net).ask(net, json!({"type": "join", "code": typed})).unwrap();
    }
    for typed in [&code[1..], &format!("{code}B"), "", "猫猫"] {
        assert_eq!(
            stranger(net).ask(net, json!({"type": "join", "code": typed})),
            refused("room_not_found")
        );
    }
}

#[test]
fn a_room_name_ignores_letter_case_and_spacing_in_any_script() {
    let net = &mut network();
    let codes = ["Große Höhle", "  GROSSE   HÖHLE\n", "GroßeHöhle"].map(|name| {
        let mut player = stranger(net);
        player.ask(net, json!({"type": "join_or_create", "name": name})).unwrap();
        player.view().code.clone()
    });
    assert!(codes[0] == codes[1] && codes[0] != codes[2]);
    assert_eq!(
        stranger(net).ask(net, json!({"type": "join_or_create", "name": " "})),
        refused("bad_field")
    );
}

#[test]
fn games_and_versions_are_kept_apart() {
    let net = &mut network();
    let mut host = stranger(net);
    let named = json!({"type": "join_or_create", "name": "den", "password": "x"});
    host.ask(net, named.clone()).unwrap();
    for (hello, code) in [
        (json!({"game": "other"}), "room_not_found"),
        (json!({"version": "2"}), "version_mismatch"),
    ] {
        let mut other = Player::hello(net, hello);
        assert_eq!(other.ask(net, join(&host)), refused(code));
        for request in [named.clone(), json!({"type": "quick_match"})] {
            other.ask(net, request).unwrap();
            assert_ne!(other.view().code, host.view().code);
            other.ask(net, json!({"type": "leave"})).unwrap();
        }
    }
}

#[test]
fn a_wrong_password_leaks_no_seat_and_tells_the_room_nothing() {
    let net = &mut network();
    let [mut host] = Player::room(net, json!({"maxPlayers": 2, "password": "sésame"}));
    let (mut guest, mut request) = (stranger(net), join(&host));
    for wrong in [json!(null), json!(""), json!("Sésame"), json!("sésame ")] {
        request["password"] = wrong;
        assert_eq!(guest.ask(net, request.clone()), refused("wrong_password"));
    }
    assert!(guest.room.is_none() && host.hear(net).is_empty());
    request["password"] = "sésame".into();
    guest.ask(net, request.clone()).unwrap();
    assert_eq!(guest.view().me, 3);
    assert_eq!(stranger(net).ask(net, request), refused("room_full"));
}

#[test]
fn guessing_is_slowed_by_subscriber_whatever_the_connection() {
    let net = &mut network();
    let [host] = Player::room(net, json!({}));
    let mut try_from = |address: &str, request: &Value, wait| {
        net.address = address.parse().unwrap();
        net.wait(wait);
        stranger(net).ask(net, request.clone()).map(drop)
    };
    let (wrong, right) = (json!({"type": "join", "code": "BBBBBB"}), join(&host));
    for n in 0..20 {
        assert_eq!(
            try_from(&format!("2001:db8::{n}"), &wrong, Duration::ZERO),
            Err("room_not_found".into())
        );
    }
    assert_eq!(try_from("2001:db8::ff", &right, Duration::ZERO), Err("too_many_attempts".into()));
    assert_eq!(try_from("2001:db8:0:1::1", &right, Duration::ZERO), Ok(()));
    assert_eq!(try_from("2001:db8::ff", &wrong, SECOND), Err("room_not_found".into()));
    assert_eq!(try_from("2001:db8::ff", &wrong, Duration::ZERO), Err("too_many_attempts".into()));
}

#[test]
fn quick_match_takes_the_oldest_room_that_suits_or_opens_one() {
    let net = &mut network();
    let cave = json!({"map": "cave"});
    for mut unfit in [
        json!({"private": true}),
        json!({"password": "x"}),
        json!({"locked": true}),
        json!({"maxPlayers": 1}),
    ] {
        unfit["properties"] = cave.clone();
        Player::room::<1>(net, unfit);
    }
    Player::room::<1>(net, json!({"properties": {"map": "beach"}}));
    let [away] = Player::room(net, json!({"properties": cave}));
    net.reset(away.link);
    let [older] =
        Player::room(net, json!({"maxPlayers": 2, "properties": {"map": "cave", "hard": true}}));
    let [newer] = Player::room(net, json!({"properties": cave}));
    let codes = [json!(null), json!(null), json!(5), json!(5)].map(|size| {
        let mut player = stranger(net);
        player
            .ask(net, json!({"type": "quick_match", "properties": cave, "maxPlayers": size}))
            .unwrap();
        player.view().code.clone()
    });
    assert_eq!([&codes[0], &codes[1]], [&older.view().code, &newer.view().code]);
    assert!(codes[2] == codes[3] && codes[2] != codes[1]);
}

#[test]
fn the_list_is_paged_filtered_and_without_private_rooms() {
    let net = &mut network();
    let rooms: Vec<[Player; 2]> = (0..7)
        .map(|n| {
            Player::room(net, json!({"private": n == 2, "properties": {"n": n, "odd": n % 2}}))
        })
        .collect();
    let numbers = |page: &[Value]| {
        page.iter().map(|room| room["properties"]["n"].as_u64().unwrap()).collect::<Vec<_>>()
    };

    let (ok, first) = list(net, json!({"limit": 3}));
    assert_eq!(numbers(&first), [0, 1, 3]);
    assert_eq!([&first[0]["playerCount"], &first[0]["status"]], [&json!(2), &json!("waiting")]);
    assert_eq!(first[0]["code"], rooms[0][0].view().code);
    let (ok, second) = list(net, json!({"limit": 3, "after": ok["next"]}));
    assert_eq!((numbers(&second), &ok["next"]), (vec![4, 5, 6], &Value::Null));
    assert_eq!(numbers(&list(net, json!({"properties": {"odd": 1.0}})).1), [1, 3, 5]);
}

#[test]
fn an_empty_room_closes_and_its_last_player_can_join_another() {
    let net = &mut network();
    let ([mut mover], [other]) = (Player::room(net, json!({})), Player::room(net, json!({})));
    let old = join(&mover);
    assert_eq!(mover.ask(net, join(&other)), refused("already_in_room"));
    mover.ask(net, json!({"type": "leave"})).unwrap();
    assert_eq!(mover.ask(net, json!({"type": "leave"})), refused("not_in_room"));
    assert_eq!(mover.ask(net, old), refused("room_not_found"));
    mover.ask(net, join(&other)).unwrap();
    assert_eq!(net.relay.stats().rooms, 1);
}

#[test]
fn the_host_can_lock_hide_and_protect_a_room_later() {
    let net = &mut network();
    let [mut host, mut guest] = Player::room(net, json!({}));
    assert_eq!(guest.ask(net, json!({"type": "update_room", "locked": true})), refused("not_host"));
    host.ask(net, json!({"type": "update_room", "locked": true, "private": true, "password": "x"}))
        .unwrap();
    assert_eq!(guest.notices(net)[0]["hasPassword"], true);
    assert!(list(net, json!({})).1.is_empty());
    assert_eq!(stranger(net).ask(net, join(&host)), refused("wrong_password"));
    host.ask(net, json!({"type": "update_room", "password": "", "private": false})).unwrap();
    assert_eq!(stranger(net).ask(net, join(&host)), refused("room_locked"));
    assert_eq!(list(net, json!({})).1.len(), 1);
}

#[test]
fn a_kick_gives_its_reason_and_can_bar_a_device_or_an_address() {
    let net = &mut network();
    let [mut host] = Player::room(net, json!({}));
    let enter = |net: &mut Network, host: &Player, device: &str| {
        let mut player = Player::hello(net, json!({"device": device}));
        player.ask(net, join(host)).map(|_| player)
    };
    let mut pest = enter(net, &host, "pest").unwrap();
    host.ask(net, json!({"type": "kick", "player": 3, "reason": "\"Be nice\""})).unwrap();
    assert_eq!(
        pest.notices(net).pop().unwrap(),
        json!({"type": "left", "code": "kicked", "message": "\"Be nice\""})
    );

    pest.ask(net, join(&host)).unwrap();
    host.ask(net, json!({"type": "kick", "player": 4, "bar": true})).unwrap();
    assert_eq!(enter(net, &host, "pest").err().unwrap(), "barred");
    enter(net, &host, "disguise").unwrap();
    host.ask(net, json!({"type": "kick", "player": 5, "barAddress": true})).unwrap();
    assert_eq!(enter(net, &host, "another").err().unwrap(), "barred");
    net.address = [192, 0, 2, 1].into();
    enter(net, &host, "friend").unwrap();
    for nobody in [1, 2, 3, 99] {
        assert_eq!(
            host.ask(net, json!({"type": "kick", "player": nobody})),
            refused("player_not_found")
        );
    }
}
