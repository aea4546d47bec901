//! Databases and files that earlier hubs wrote, which every later one must open. Never change
//! `fixtures/`.

use std::net::TcpListener;

use crate::parties::team_of;
use crate::platform::start_platform;
use crate::queues::{queue, status};
use crate::support::*;

on_both_databases!(
    all_that_the_first_version_stored_is_found,
    all_that_the_third_schema_added_is_found
);

/// Returns the ids and tokens that are in it.
fn load_fixture(database: &Database, name: &str) -> Value {
    let fixture = |ending| format!("{}/tests/fixtures/{name}.{ending}", env!("CARGO_MANIFEST_DIR"));
    let read = |ending| std::fs::read_to_string(fixture(ending)).unwrap();
    let mut known: Value = serde_json::from_str(&read("json")).unwrap();
    if database.is_sqlite() {
        std::fs::copy(fixture("sqlite"), database.folder.file("hub.sqlite")).unwrap();
        known["sqlite"].take()
    } else {
        database.sql(&read("postgres.sql"));
        known["postgres"].take()
    }
}

fn all_that_the_first_version_stored_is_found(database: Database) {
    let known = load_fixture(&database, "0.1.0");
    // Its tokens must not age, and its relay's port may be anyone's by now.
    let silent_relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent_relay.local_addr().unwrap().to_string();
    let now = unix_seconds();
    database.sql(&format!("UPDATE tokens SET used_at = {now}"));
    database.sql(&format!("UPDATE relays SET address = '{address}'"));
    let hub = Hub::on(database, &["--platform-url", &start_platform()]);
    let player = |who: &str| {
        let mut player = hub.bearing(&text(&known[who]["token"]));
        player.id = text(&known[who]["id"]);
        player
    };
    let [guest, zoe, ada, banned] = ["guest", "password", "platform", "banned"].map(player);

    let account = json!({"id": guest.id, "name": null, "kind": "guest"});
    assert_eq!(guest.get("/v1/me").ok(), account);
    let account = json!({"id": zoe.id, "name": "Zoë Straße", "kind": "password"});
    assert_eq!(zoe.get("/v1/me").ok(), account);
    for name in ["Zoë Straße", "ZOE\u{308} STRASSE"] {
        assert_eq!(hub.log_in(name, "correct hörse").ok()["account"], account);
    }
    assert_eq!(hub.register("Z\u{43e}ë Straße", "long enough").outcome(), "409 name_taken");
    let account = json!({"id": ada.id, "name": "Ada", "kind": "platform"});
    assert_eq!(ada.get("/v1/me").ok(), account);
    assert_eq!(hub.post("/v1/login/platform", json!({"token": "ada"})).ok()["account"], account);
    assert_eq!(banned.get("/v1/me").json(), json!({"code": "banned", "message": "Cheating"}));

    assert_saves_are_found(&zoe, &guest);
    assert_the_world_is_found(&zoe);
    assert_eq!(hub.logged_in(hub.recover(&guest.create_recovery_code())).id, guest.id);
    let listed = |what: &str| hub.operator().get(&format!("/v1/admin/{what}")).ok()[what].take();
    assert_eq!(listed("worlds").as_array().unwrap().len(), 1, "the deleted world is back");
    let relay = &listed("relays")[0];
    assert_eq!([&relay["name"], &relay["publicAddress"]], ["eu-1", "wss://eu-1.example.com"]);
}

fn assert_saves_are_found(owner: &Client, other: &Client) {
    for (key, version, is_public, value) in [
        ("bag", 2, false, json!({"gold": 7, "items": ["épée", null, 1.5]})),
        ("profile", 3, true, json!("Hello")),
        ("@rank", 4, false, json!(12)),
    ] {
        let save = owner.get(&format!("/v1/saves/tag/{key}")).ok();
        assert_eq!([&save["version"], &save["value"]], [&json!(version), &value]);
        let seen = other.get(&format!("/v1/accounts/{}/saves/tag/{key}", owner.id));
        assert_eq!(seen.status == 200, is_public, "{key}");
    }
    let write = |version| owner.put("/v1/saves/tag/bag", json!({"value": 0, "version": version}));
    assert_eq!(write(1).outcome(), "409 version_conflict");
    assert!(write(2).ok()["version"].as_i64() > Some(4), "a version was used again");
}

fn assert_the_world_is_found(player: &Client) {
    let entry = player.entry("return", json!({}));
    assert_eq!([&entry["name"], &entry["position"]], [&json!("@Town"), &json!([12.5, -3.0])]);
    let mut session = Session::enter(&entry);
    let options = ["maxPlayers", "cellSize", "properties"].map(|key| session.room[key].take());
    assert_eq!(options, [json!(50), json!(100), json!({"day": 3})]);
    let chest = [&5_f32.to_le_bytes()[..], &6_f32.to_le_bytes(), b"\0chest\xff"].concat();
    assert_eq!(session.state, [(1, 1, b"a wall".into()), (2, 3, chest)]);
}

fn all_that_the_third_schema_added_is_found(database: Database) {
    let (known, now) = (load_fixture(&database, "schema-3"), unix_seconds());
    database.sql(&format!(
        "UPDATE tokens SET used_at = {now}; UPDATE party_members SET seen_at = {now};
         UPDATE results SET counted_at = {now}"
    ));
    let hub = Hub::on(database, &[]);
    let (operator, leader) =
        (hub.operator(), hub.logged_in(hub.log_in("O'Brien", "correct horse")));
    let guest = hub.logged_in(hub.recover(&text(&known["recoveryCode"])));
    assert_eq!(
        [&known["password"]["id"], &known["guest"]["id"]],
        [&json!(leader.id), &json!(guest.id)]
    );

    let party = guest.in_game("matchmaking/status", json!({})).ok()["party"].take();
    assert_eq!([&party["code"], &party["leader"]], [&known["party"], &json!(leader.id)]);
    let queue = json!({
        "name": "ranked", "mode": "duel", "teams": 3, "teamSize": 2, "properties": {"map": ["sea", 1]},
        "ladder": "main", "range": 50, "widen": 5, "maxRange": 400, "hostMigration": true,
    });
    assert_eq!(operator.get("/v1/admin/queues/tag").ok()["queues"], json!([queue]));
    let result = json!({"id": "first", "ladder": "main", "teams": [[leader.id], [guest.id]]});
    let again = operator.post("/v1/admin/results/tag", result).ok();
    assert_eq!([&again["repeated"], &again["ratings"][0]["change"]], [&json!(true), &json!(158)]);
    let rating = json!({"rating": 1342, "uncertainty": 484, "matches": 1});
    assert_eq!(guest.get("/v1/ratings/tag/main").ok(), rating);

    let ago = (now - known["week"].as_u64().unwrap()) / (7 * 86400);
    for (player, board, score) in [(&guest, "main", 1342), (&leader, "laps", 61500)] {
        let read = player.get(&format!("/v1/boards/tag/{board}?ago={ago}")).ok();
        assert_eq!([&read["count"], &read["me"]["rank"], &read["me"]["score"]], [2, 2, score]);
    }
    let laps = json!({"keep": "sum", "better": "lower", "period": "weekly", "playersWrite": true});
    operator.put("/v1/admin/boards/tag/laps", laps).ok();
    assert_eq!(guest.get("/v1/documents/tag/news").ok()["value"], json!({"season": "été"}));
}

/// When this hub stopped, with `--keep-rooms`, a queue had matched two players and a third was waiting.
#[test]
fn a_queue_goes_on_from_the_leases_that_the_second_version_kept() {
    let (database, now) = (Database::sqlite(), unix_seconds());
    let known = load_fixture(&database, "0.2.0-queue");
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.2.0-queue.leases.checkpoint");
    let mut kept: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    // Its tokens and leases must not age, and an overdue roll call would close the match's room.
    database.sql(&format!("UPDATE tokens SET used_at = {now}"));
    kept["saved_at"]["secs"] = (now + 3600).into();
    kept["leases"].as_array_mut().unwrap().retain(|lease| lease[0] != "roomlet:1:roll-calls");
    std::fs::create_dir(database.folder.file("data")).unwrap();
    std::fs::write(database.folder.file("data/leases.checkpoint"), kept.to_string()).unwrap();

    let hub = Hub::on(database, &["--keep-rooms"]);
    let [matched, waiter] = ["team2", "waiter"].map(|who| {
        let mut player = hub.bearing(&text(&known[who]["token"]));
        player.id = text(&known[who]["id"]);
        player
    });
    let code = &known["code"];
    assert_eq!(&status(&matched, None)["summons"]["code"], code);
    // Naming the wait would renew it, and so write its leases afresh.
    assert_eq!(status(&waiter, None)["wait"]["id"], "kept");
    let newcomer = hub.guest();
    queue(&newcomer, "new").ok();
    let summoned_to = newcomer.watch_for("summons", Some("new"))["code"].take();
    assert_eq!(waiter.watch_for("summons", Some("kept"))["code"], summoned_to);

    // A kept room's seats would have lapsed long ago, so this one stands for it.
    let mut operator = hub.operator_on(&waiter.enter("follow", json!({})).relay);
    let room = json!({"type": "op_open", "game": "tag", "code": code, "private": true});
    operator.request(room).unwrap();
    let is_listed = || {
        let rooms = hub.operator().get("/v1/admin/rooms").ok()["rooms"].take();
        rooms.as_array().unwrap().iter().any(|room| &room["code"] == code)
    };
    wait_until("the hub has seen the room", is_listed);
    // Only the roster says who belongs in it, and on which team.
    assert_eq!(hub.guest().ask("join", json!({"code": code})).outcome(), "409 room_locked");
    let mut session = matched.enter("join", json!({"code": code}));
    assert_eq!(team_of(&mut session, &matched), 2);
}
