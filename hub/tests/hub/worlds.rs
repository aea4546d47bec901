//! Worlds and returning, all in one.

use std::path::Path;
use std::process::Command;

use crate::support::*;

on_both_databases!(
    a_player_returns_to_its_last_room_or_else_its_last_world,
    a_world_and_its_players_places_outlast_a_stop_and_a_kill,
    a_deleted_world_stays_closed_and_its_name_starts_afresh,
);

pub fn add_town(hub: &Hub) -> Value {
    // These players send no pings, and the first must stay the host.
    let town = json!({
        "game": "tag", "name": "@Town", "cellSize": 100, "tickRate": 20, "hostGraceMs": 3_600_000,
    });
    hub.operator().post("/v1/admin/worlds", town).ok()
}

pub fn visit_town(player: &Client) -> Session {
    player.enter("join_or_create", json!({"name": "@town"}))
}

/// Writes a key of the room's State, and waits until a snapshot has it.
pub fn build(host: &mut Session, database: &Database, key: u16, body: &[u8]) {
    host.set_room_state(key, 1, body);
    let hex: String = body.iter().map(|byte| format!("{byte:02X}")).collect();
    let sqlite = database.url.starts_with("sqlite");
    let column = if sqlite { "hex(snapshot)" } else { "upper(encode(snapshot, 'hex'))" };
    let stored = || database.sql(&format!("SELECT {column} FROM worlds")).concat();
    wait_until("it is in a snapshot", || stored().contains(&hex));
}

pub fn wait_for_position(database: &Database, position: &str) {
    let sql = format!("SELECT kind FROM places WHERE position = '{position}'");
    wait_until("the position is stored", || database.sql(&sql).contains(&"room".into()));
}

fn a_player_returns_to_its_last_room_or_else_its_last_world(database: Database) {
    let hub = Hub::on(database, &[]);
    let (ada, town) = (hub.guest(), add_town(&hub));
    let place = || {
        let entry = ada.entry("return", json!({}));
        (text(&entry["code"]), entry["position"].clone())
    };
    assert_eq!(ada.ask("return", json!({})).outcome(), "404 room_not_found");
    let mut session = visit_town(&ada);
    session.move_to(12.5, -3.0);
    session.quit();
    assert_eq!(place(), (text(&town["code"]), json!([12.5, -3.0])));
    ada.enter("return", json!({})).quit();
    assert_eq!(place().1, json!([12.5, -3.0]), "a visit with no move forgot the position");

    let friend = hub.guest().enter("create", json!({}));
    ada.enter("join", json!({"code": friend.code})).quit();
    assert_eq!(place(), (friend.code.clone(), Value::Null));
    let mut session = ada.enter("return", json!({}));
    session.move_to(1.0, 2.0);
    assert_eq!(place(), (friend.code.clone(), json!([1.0, 2.0])));
    assert_eq!(session.hear("close")["code"], "logged_in_elsewhere");

    friend.quit();
    assert_eq!(place(), (text(&town["code"]), json!([12.5, -3.0])));
    assert_eq!(ada.ask("return", json!({"game": "chess"})).outcome(), "404 room_not_found");
}

fn a_world_and_its_players_places_outlast_a_stop_and_a_kill(database: Database) {
    let mut hub = Hub::on(database, &[]);
    let ada = hub.guest();
    add_town(&hub);
    let mut session = visit_town(&ada);
    let chest = [&5_f32.to_le_bytes()[..], &6_f32.to_le_bytes(), b"\0chest\xff"].concat();
    session.set_room_state(2, 3, &chest);
    session.request(json!({"type": "update_room", "properties": {"day": 3}})).unwrap();
    session.move_to(7.0, 8.0);
    assert!(hub.process.stop(Signal::TERM).success());
    assert_eq!(session.hear("left")["message"], "world_moved");
    hub.start_again();

    let entry = ada.entry("return", json!({}));
    assert_eq!((&entry["name"], &entry["position"]), (&json!("@Town"), &json!([7.0, 8.0])));
    let mut session = Session::enter(&entry);
    assert_eq!(
        (&session.room["cellSize"], &session.room["properties"]),
        (&json!(100), &json!({"day": 3}))
    );
    assert_eq!(session.room["tickRate"], 20);
    assert_eq!(session.state, [(2, 3, chest.clone())]);

    session.move_to(9.0, 9.0);
    build(&mut session, hub.database(), 1, b"a wall");
    wait_for_position(hub.database(), "[9.0,9.0]");
    hub.restart(Signal::KILL);
    let entry = ada.entry("return", json!({}));
    assert_eq!(entry["position"], json!([9.0, 9.0]));
    assert_eq!(Session::enter(&entry).state, [(1, 1, b"a wall".into()), (2, 3, chest)]);
}

fn a_deleted_world_stays_closed_and_its_name_starts_afresh(database: Database) {
    let hub = Hub::on(database, &[]);
    let (ada, operator) = (hub.guest(), hub.operator());
    add_town(&hub);
    let add = |name: &str| {
        operator.post("/v1/admin/worlds", json!({"game": "tag", "name": name})).outcome()
    };
    assert_eq!([add("@TOWN"), add("town")], ["409 name_taken", "400 bad_name"]);
    let mut session = visit_town(&ada);
    build(&mut session, hub.database(), 1, b"a wall");
    let next = json!({"game": "tag", "version": "2", "name": "@town", "fromVersion": ""});
    operator.post("/v1/admin/worlds", next).ok();

    operator.delete("/v1/admin/worlds/tag/@town").ok();
    assert_eq!(session.hear("left")["code"], "room_closed");
    assert_eq!(ada.ask("return", json!({})).outcome(), "404 room_not_found");
    assert_eq!(operator.delete("/v1/admin/worlds/tag/@town").outcome(), "404 room_not_found");
    let worlds = operator.get("/v1/admin/worlds").ok()["worlds"].take();
    assert_eq!((&worlds[0]["version"], &worlds[1]), (&json!("2"), &Value::Null));
    add_town(&hub);
    assert_eq!(visit_town(&ada).state, []);

    operator.delete("/v1/admin/worlds/tag/@town").ok();
    operator
        .post("/v1/admin/worlds", json!({"game": "tag", "name": "@town", "fromVersion": "2"}))
        .ok();
    assert_eq!(visit_town(&ada).state, [(1, 1, b"a wall".into())]);
}

#[test]
fn ctrl_c_stores_worlds_and_places_and_waits_for_no_match() {
    // So that only the stop can have stored them.
    let mut hub = Hub::start(&["--save-every", "3600"]);
    let (ada, mut in_match) = (hub.guest(), hub.guest().enter("create", json!({})));
    add_town(&hub);
    let mut session = visit_town(&ada);
    session.set_room_state(1, 1, b"a wall");
    session.move_to(7.0, 8.0);
    assert!(hub.process.stop(Signal::INT).success());
    assert_eq!(in_match.hear("close")["code"], "stopping");
    hub.start_again();
    let entry = ada.entry("return", json!({}));
    assert_eq!(entry["position"], json!([7.0, 8.0]));
    assert_eq!(Session::enter(&entry).state, [(1, 1, b"a wall".into())]);
}

#[test]
fn a_world_as_large_as_a_relay_allows_comes_back_whole() {
    let mut hub = Hub::start(&[]);
    let ada = hub.guest();
    add_town(&hub);
    let mut session = visit_town(&ada);
    let state: Vec<_> = (0..15).map(|key| (key, 1, vec![key as u8; 60_000])).collect();
    state.iter().for_each(|(key, mode, body)| session.set_room_state(*key, *mode, body));
    hub.restart(Signal::TERM);
    assert!(visit_town(&ada).state == state);
}

#[test]
fn a_standing_room_that_a_dedicated_host_opens_becomes_a_world() {
    let mut hub = Hub::start(&[]);
    let relay = text(&hub.operator().get("/v1/admin/relays").ok()["relays"][0]["address"]);
    let mut host = hub.operator_on(&relay);
    host.request(json!({"type": "op_host", "name": "@town", "standing": true, "guarded": true}))
        .unwrap();
    build(&mut host, hub.database(), 1, b"a wall");
    hub.restart(Signal::KILL);
    let session = visit_town(&hub.guest());
    assert_eq!(["dedicated", "guarded", "hostAway"].map(|field| &session.room[field]), [true; 3]);
    assert_eq!(session.state, [(1, 1, b"a wall".into())]);
}

#[test]
fn a_world_that_had_a_password_comes_back_locked() {
    let mut hub = Hub::start(&[]);
    let mut operator = hub.operator_on(&text(&add_town(&hub)["address"]));
    let room = operator.list("op_rooms")[0]["number"].take();
    operator
        .request(json!({"type": "op_update", "room": room, "password": "open sesame"}))
        .unwrap();
    hub.restart(Signal::TERM);
    hub.process.wait_for_line("is open on relay");
    assert_eq!(
        hub.guest().ask("join_or_create", json!({"name": "@town"})).outcome(),
        "409 room_locked"
    );
}

#[test]
fn a_snapshot_that_cannot_be_read_is_left_as_it_is() {
    let mut hub = Hub::start(&[]);
    add_town(&hub);
    hub.process.stop(Signal::TERM);
    hub.database().sql("UPDATE worlds SET snapshot = x'02'");
    hub.start_again();
    hub.process.wait_for_line("damaged, or from a newer hub");
    assert_eq!(
        hub.guest().ask("join_or_create", json!({"name": "@town"})).outcome(),
        "503 unavailable"
    );
    assert_eq!(hub.database().sql("SELECT hex(snapshot) FROM worlds"), ["02"]);
}

#[test]
fn rooms_that_a_relays_rules_opened_are_reached_but_not_adopted() {
    let hub = Hub::start(&["--no-relay"]);
    let address = format!("127.0.0.1:{}", free_port());
    let mut command = Command::new(Path::new(BINARY).with_file_name("roomlet-world"));
    command.args(["--listen", &address, "--relay-name", "a", "--ticket-key-file", &hub.key_file]);
    let relay = Process::spawn(command);
    relay.wait_for_line("listening for native players");
    hub.operator().put("/v1/admin/relays/a", json!({"address": address})).ok();

    // The hub looks at names in order, so it has passed the Rules' two when it adopts this one.
    let last = json!({"type": "op_open", "game": "world", "name": "@zzz", "standing": true});
    hub.operator_on(&address).request(last).unwrap();
    hub.process.wait_for_line("world \"@zzz\" was found");
    let worlds = hub.operator().get("/v1/admin/worlds").ok()["worlds"].take();
    assert_eq!(worlds.as_array().unwrap().len(), 1, "{worlds}");
    let entry = hub.guest().entry("join_or_create", json!({"game": "world", "name": "@meadow"}));
    assert_eq!(entry["relay"], address);
}

#[test]
fn a_device_that_goes_back_to_a_world_by_itself_yields_to_a_newer_login() {
    let hub = Hub::start(&[]);
    let (ada, town) = (hub.guest(), add_town(&hub));
    let rejoin =
        |lost: &Value| ada.ask("join_or_create", json!({"name": "@Town", "rejoining": lost}));
    let newer = visit_town(&ada);
    assert_eq!(rejoin(&json!("BCDFGH")).outcome(), "409 logged_in_elsewhere");
    rejoin(&town["code"]).ok();
    newer.quit();
    rejoin(&json!("BCDFGH")).ok();
}
