//! `--keep-rooms`, all in one and on a cluster's relays.

use std::os::unix::fs::PermissionsExt;

use crate::parties::team_of;
use crate::queues::{define, meet, queue, status};
use crate::support::*;
use crate::worlds::{add_town, build, visit_town, wait_for_position};

#[test]
fn a_world_plays_through_a_restart_and_no_snapshot_replaces_it() {
    // So that the only snapshot is the empty one.
    let mut hub = Hub::start(&["--keep-rooms", "--save-every", "3600"]);
    add_town(&hub);
    let (mut host, guest) = (visit_town(&hub.guest()), visit_town(&hub.guest()));
    host.set_room_state(1, 1, b"a wall");
    let unused = hub.guest().entry("join_or_create", json!({"name": "@town"}));
    hub.restart(Signal::TERM);

    let [mut host, mut guest] = [host, guest].map(|session| session.reload().unwrap());
    assert_eq!(Session::enter(&unused).code, host.code);
    // The hub looks at names in order, so it has passed the town when it adopts this one.
    let last = json!({"type": "op_open", "name": "@zzz", "standing": true});
    hub.operator_on(&host.relay).request(last).unwrap();
    hub.process.wait_for_line("world \"@zzz\" was found");
    let newcomer = visit_town(&hub.guest());
    assert_eq!(
        (&newcomer.code, &newcomer.state[..]),
        (&host.code, &[(1, 1, b"a wall".into())][..])
    );
    host.assert_reaches(&mut guest);
}

#[test]
fn a_world_reopens_from_its_snapshot_if_the_kept_files_are_damaged() {
    let mut hub = Hub::start(&["--keep-rooms"]);
    add_town(&hub);
    let mut host = visit_town(&hub.guest());
    build(&mut host, hub.database(), 1, b"a wall");
    assert!(hub.process.stop(Signal::INT).success());
    for name in ["data/rooms.checkpoint", "data/leases.checkpoint"] {
        std::fs::write(hub.database().folder.file(name), "{").unwrap();
    }
    hub.start_again();
    hub.process.wait_for_line("the queues start empty");
    assert_eq!(hub.guest().ask("join", json!({"code": host.code})).outcome(), "404 room_not_found");
    assert_eq!(visit_town(&hub.guest()).state, [(1, 1, b"a wall".into())]);
}

#[test]
fn a_queue_keeps_its_waits_summonses_and_rosters_through_a_restart() {
    let mut hub = Hub::start(&["--keep-rooms"]);
    define(&hub, json!({"hostMigration": true}));
    let ([early, late], code) = meet(&hub, hub.guest());
    let mut host = early.enter("follow", json!({}));
    let (team, waiter) = (team_of(&mut host, &early), hub.guest());
    queue(&waiter, "1").ok();
    assert!(hub.process.stop(Signal::TERM).success());
    let file = hub.database().folder.file("data/leases.checkpoint");
    assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    hub.start_again();

    assert!(!std::fs::exists(file).unwrap());
    assert_eq!(status(&waiter, Some("1"))["wait"]["id"], "1");
    let watch = json!({"code": code, "spectate": true});
    assert_eq!(hub.guest().ask("join", watch).outcome(), "409 room_locked");
    let mut guest = late.enter("follow", json!({}));
    assert_eq!(team_of(&mut guest, &late), 3 - team);
    host.reload().unwrap().assert_reaches(&mut guest);
}

#[test]
fn a_wait_lapses_while_the_hub_is_down() {
    let mut hub = Hub::start(&["--keep-rooms"]);
    define(&hub, json!({}));
    let ada = hub.guest();
    queue(&ada, "1").ok();
    hub.process.stop(Signal::TERM);
    let file = hub.database().folder.file("data/leases.checkpoint");
    let mut saved: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    saved["saved_at"]["secs"] = (unix_seconds() - 60).into();
    std::fs::write(file, saved.to_string()).unwrap();
    hub.start_again();
    assert_eq!(status(&ada, Some("1"))["wait"], Value::Null);
    assert!(!hub.process.log().contains("the queues start empty"));
}

#[test]
fn no_room_is_called_gone_before_the_hub_has_seen_its_own_relay() {
    // Under another name the relay refuses the link.
    let hub = Hub::start(&["--", "--relay-name", "other"]);
    assert_eq!(hub.guest().ask("join", json!({"code": "BCDFGH"})).outcome(), "503 unavailable");
}

fn stop_relay(cluster: &mut Cluster, relay: usize) {
    assert!(cluster.relays[relay].process.stop(Signal::TERM).success());
    let mut statuses = ["up"; 3];
    statuses[relay] = "down";
    cluster.wait_for_statuses(&statuses);
}

fn start_relay(cluster: &mut Cluster, relay: usize) {
    cluster.relays[relay].start_again();
    cluster.wait_for_statuses(&["up"; 3]);
}

/// Keeps the room's code from lapsing, so that its relay is back in time on any machine.
fn prolong(cluster: &Cluster, session: &Session) {
    let relay = &cluster.relays[cluster.relay_of(session)].name;
    let key = format!("roomlet:1:code\n{}", session.code);
    cluster.valkey.ask::<()>(&format!("ZADD {key} inf {relay}"));
    cluster.valkey.ask::<()>(&format!("PERSIST {key}"));
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn a_relay_that_is_back_in_time_keeps_its_world_and_a_late_ones_copy_is_closed() {
    let mut cluster = Cluster::start_with(&[], &["--keep-rooms"]);
    add_town(&cluster.hubs[0]);
    let [ada, bo] = cluster.hubs.each_ref().map(|hub| hub.guest());
    let mut old = visit_town(&ada);
    let home = cluster.relay_of(&old);
    old.set_room_state(1, 1, b"a wall");
    stop_relay(&mut cluster, home);
    prolong(&cluster, &old);
    assert_eq!(bo.ask("join", json!({"code": old.code})).outcome(), "503 unavailable");
    start_relay(&mut cluster, home);

    let (mut old, mut guest) = (old.reload().unwrap(), visit_town(&bo));
    assert_eq!(guest.state, [(1, 1, b"a wall".into())]);
    old.assert_reaches(&mut guest);
    old.move_to(1.0, 2.0);
    build(&mut old, &cluster.database, 2, b"a roof");
    wait_for_position(&cluster.database, "[1.0,2.0]");
    assert_eq!(cluster.hubs.each_ref().map(|hub| hub.metric("restores_total")), [1.0, 0.0]);

    stop_relay(&mut cluster, home);
    cluster.valkey.ask::<()>(&format!("DEL roomlet:1:code\n{}", old.code));
    let mut new = visit_town(&ada);
    assert_ne!(new.relay, old.relay);
    new.move_to(3.0, 4.0);
    build(&mut new, &cluster.database, 1, b"a tower");
    wait_for_position(&cluster.database, "[3.0,4.0]");
    start_relay(&mut cluster, home);
    cluster.relays[home].process.wait_for_line("restored 1 rooms");

    wait_until("the old copy is closed", || cluster.rooms_on(home).is_empty());
    assert_eq!(visit_town(&bo).state, [(1, 1, b"a tower".into()), (2, 1, b"a roof".into())]);
    let stored = cluster.database.sql("SELECT code || encode(snapshot, 'escape') FROM worlds");
    assert!(stored[0].starts_with(&new.code) && stored[0].contains("a tower"), "{stored:?}");
    assert_eq!(ada.entry("return", json!({}))["position"], json!([3.0, 4.0]));
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn a_roll_call_that_falls_due_during_a_restart_is_made_after_it() {
    let mut cluster = Cluster::start_with(&[], &["--keep-rooms"]);
    define(&cluster.hubs[0], json!({}));
    let ([ada, absent], code) = meet(&cluster.hubs[0], cluster.hubs[0].guest());
    let alone = ada.enter("follow", json!({}));
    let home = cluster.relay_of(&alone);
    stop_relay(&mut cluster, home);
    prolong(&cluster, &alone);
    // The second is for no room, so a hub that has dropped it has been through both.
    let calls = "roomlet:1:roll-calls";
    cluster.valkey.ask::<()>(&format!("DEL {calls}"));
    cluster.valkey.ask::<()>(&format!(r#"ZADD {calls} inf [{code},0] inf ["none",0]"#));
    wait_until("the rolls are called", || {
        cluster.valkey.ask::<Option<f64>>(&format!(r#"ZSCORE {calls} ["none",0]"#)).is_none()
    });
    start_relay(&mut cluster, home);
    let no_shows = format!("roomlet:1:no-shows\ntag\n{}", absent.id);
    wait_until("the absence is counted", || cluster.valkey.keys().contains(&no_shows));
}
