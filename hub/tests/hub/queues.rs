//! Queues, on one hub and on two.

use std::collections::BTreeMap;

use crate::parties::{form_party, team_of};
use crate::support::*;

pub fn define(hub: &Hub, settings: Value) {
    hub.operator().put("/v1/admin/queues/tag/ranked", settings).ok();
}

pub fn queue(player: &Client, wait_id: &str) -> Response {
    player.in_game("queue/join", json!({"queue": "ranked", "waitId": wait_id}))
}

pub fn status(player: &Client, wait_id: Option<&str>) -> Value {
    player.in_game("matchmaking/status", json!({"waitId": wait_id})).ok()
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn two_hubs_match_everyone_once_into_whole_teams() {
    let cluster = Cluster::start(&[]);
    define(&cluster.hubs[0], json!({"teamSize": 2}));
    let players: Vec<_> = cluster.hubs.iter().cycle().take(120).map(|hub| hub.guest()).collect();
    // The first 40 are in pairs, whose members ask different hubs.
    players[..40].chunks(2).for_each(|pair| drop(form_party(&[&pair[0], &pair[1]])));
    let mut sessions = at_once(120, |n| {
        let wait_id = (n >= 40 || n % 2 == 0).then_some("1");
        if wait_id.is_some() {
            // A game that lost the first answer asks again, of any hub.
            cluster.hubs.iter().for_each(|hub| drop(queue(&players[n].at(hub), "1").ok()));
        }
        players[n].watch_for("summons", wait_id);
        players[n].enter("follow", json!({}))
    });
    let seat =
        |(session, player): (&mut Session, _)| (session.code.clone(), team_of(session, player));
    let seats: Vec<_> = sessions.iter_mut().zip(&players).map(seat).collect();
    assert!(seats[..40].chunks(2).all(|pair| pair[0] == pair[1]), "a party was split");
    let mut sizes = BTreeMap::<_, usize>::new();
    seats.iter().for_each(|seat| *sizes.entry(seat).or_default() += 1);
    assert_eq!(Vec::from_iter(sizes.into_values()), [2; 60]);
    let opened = || cluster.hubs.iter().map(|hub| hub.metric("queue_matches_total")).sum::<f64>();
    wait_until("no more rooms were opened than that", || opened() == 30.0);
    let stranger = cluster.hubs[0].guest();
    assert_eq!(stranger.ask("join", json!({"code": sessions[0].code})).outcome(), "409 room_full");
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn a_wait_that_another_hub_has_claimed_is_not_matched_until_the_claim_lapses() {
    let cluster = Cluster::start(&[]);
    define(&cluster.hubs[0], json!({}));
    let [ada, bo, cy, di] = [0, 1, 0, 1].map(|hub| cluster.hubs[hub].guest());
    queue(&ada, "1").ok();
    let outcome = format!("roomlet:1:outcome\n{}\n1", ada.id);
    cluster.valkey.ask::<()>(&format!(r#"ZADD {outcome} inf {{"Claimed":"x"}}"#));
    queue(&bo, "1").ok();
    queue(&cy, "1").ok();
    assert_eq!(
        bo.watch_for("summons", Some("1"))["code"],
        cy.watch_for("summons", Some("1"))["code"]
    );
    assert_eq!(status(&ada, Some("1"))["summons"], Value::Null);

    cluster.valkey.ask::<()>(&format!("DEL {outcome}"));
    queue(&di, "1").ok();
    assert_eq!(
        ada.watch_for("summons", Some("1"))["code"],
        di.watch_for("summons", Some("1"))["code"]
    );
}

#[test]
fn players_meet_by_rating_and_by_the_properties_that_the_queue_offers() {
    let hub = Hub::start(&[]);
    define(&hub, json!({"widen": 0, "properties": {"map": [1, "sea"]}}));
    let [strong, weak, one, other] = [(); 4].map(|()| hub.guest());
    let result = json!({"id": "1", "ladder": "ranked", "teams": [[strong.id], [weak.id]]});
    crate::ratings::report(&hub.operator(), result).ok();
    let ask = |player: &Client, map: Value| {
        player.in_game(
            "queue/join",
            json!({"queue": "ranked", "waitId": "1", "properties": {"map": map}}),
        )
    };
    assert!(ask(&one, json!("ours")).message().contains(r#"offers {"map":[1,"sea"]}"#));
    let at_sea = hub.guest();
    ask(&at_sea, json!("sea")).ok();
    for (player, map) in
        [(&strong, json!(1)), (&weak, Value::Null), (&one, json!(1)), (&other, json!(1.0))]
    {
        ask(player, map).ok();
    }
    one.watch_for("summons", Some("1"));
    other.watch_for("summons", Some("1"));
    assert_eq!(one.enter("follow", json!({})).room["properties"], json!({"map": 1}));
    let waiting = |player| status(player, Some("1"))["wait"]["waiting"].take();
    wait_until("the others wait on", || [&strong, &weak, &at_sea].map(waiting) == [2, 2, 1]);

    define(&hub, json!({"widen": 500, "properties": {"map": [1]}}));
    assert_eq!(
        strong.watch_for("summons", Some("1"))["code"],
        weak.watch_for("summons", Some("1"))["code"]
    );
}

#[test]
fn a_wait_ends_with_its_cause() {
    let hub = Hub::start(&[]);
    let (operator, [ada, bo, cy]) = (hub.operator(), [(); 3].map(|()| hub.guest()));
    assert_eq!(queue(&ada, "0").outcome(), "404 queue_not_found");
    define(&hub, json!({"teamSize": 2}));
    let code = form_party(&[&ada, &bo]);
    assert_eq!(queue(&bo, "0").outcome(), "403 not_leader");
    let ends = |wait_id: &str, deed: &dyn Fn() -> Response| {
        assert_eq!(queue(&ada, wait_id).ok()["wait"]["id"], wait_id);
        deed().ok();
        let cause = text(&ada.watch_for("waitError", Some(wait_id))["code"]);
        assert_ne!(queue(&ada, wait_id).json()["wait"]["id"], wait_id, "it came back to life");
        cause
    };
    assert_eq!(ends("1", &|| bo.in_game("queue/leave", json!({}))), "queue_cancelled");
    assert_eq!(ends("2", &|| queue(&ada, "another device's")), "queue_cancelled");
    assert_eq!(ends("3", &|| cy.in_game("party/join", json!({"code": code}))), "party_changed");
    assert_eq!(queue(&ada, "4").outcome(), "409 party_too_large");
    cy.in_game("party/leave", json!({})).ok();
    let ban = || operator.put(&format!("/v1/admin/accounts/{}/ban", bo.id), json!({}));
    assert_eq!(ends("5", &ban), "party_changed");
    assert_eq!(ends("6", &|| operator.delete("/v1/admin/queues/tag/ranked")), "queue_not_found");
    define(&hub, json!({"teams": 1, "mode": "duel"}));
    queue(&ada, "7").ok();
    assert_eq!(ada.watch_for("waitError", Some("7"))["code"], "no_server");
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn requests_that_cross_neither_revive_a_wait_nor_cancel_it() {
    let cluster = Cluster::start(&[]);
    define(&cluster.hubs[0], json!({}));
    let ada = cluster.hubs[0].guest();
    for wait_id in (0..25).map(|n| n.to_string()) {
        at_once(2, |n| queue(&ada.at(&cluster.hubs[n]), &wait_id).ok());
        assert_eq!(status(&ada, Some(&wait_id))["wait"]["id"], wait_id);
        at_once(6, |n| match n {
            0 => ada.in_game("queue/leave", json!({})).ok(),
            _ => status(&ada.at(&cluster.hubs[n % 2]), Some(&wait_id)),
        });
        assert_eq!(status(&ada, None)["wait"], Value::Null);
    }
}

#[test]
fn a_player_who_hangs_up_cannot_be_matched_until_it_asks_again() {
    let hub = Hub::start(&[]);
    define(&hub, json!({"teams": 3}));
    let [ada, bo] = [(); 2].map(|()| hub.guest());
    let stamp = queue(&ada, "1").ok()["stamp"].take();
    queue(&bo, "1").ok();
    let waiting = || status(&bo, Some("1"))["wait"]["waiting"].take();
    wait_until("it has left the pool", || {
        let watch = json!({"game": "tag", "stamp": stamp, "waitId": "1"});
        let request = ada.send_unread("POST", "/v1/matchmaking/status", watch);
        // This gives the hub time to begin on the request.
        status(&bo, Some("1"));
        drop(request);
        (0..20).any(|_| waiting() == 1)
    });
    wait_until("it is back", || status(&ada, Some("1"))["wait"]["waiting"] == 2);
}

/// Returns two players whom the queue has matched, and their room's code.
pub fn meet(hub: &Hub, first: Client) -> ([Client; 2], Value) {
    let (pair, wait_id) = ([first, hub.guest()], &fastrand::u64(..).to_string());
    pair.iter().for_each(|player| drop(queue(player, wait_id).ok()));
    pair[1].watch_for("summons", Some(wait_id));
    let code = pair[1].entry("follow", json!({}))["code"].take();
    wait_until("both are summoned", || status(&pair[0], Some(wait_id))["summons"]["code"] == code);
    (pair, code)
}

#[test]
fn a_room_that_is_short_of_a_player_is_closed_and_the_others_wait_counts() {
    let hub = Hub::start(&[]);
    define(&hub, json!({"hostMigration": true}));
    let follow = |player: &Client| player.enter("follow", json!({}));
    let mut whole = meet(&hub, hub.guest()).0.each_ref().map(follow);
    let mut starter = follow(&meet(&hub, hub.guest()).0[0]);
    starter.request(json!({"type": "update_player", "ready": true})).unwrap();
    starter.request(json!({"type": "start"})).unwrap();
    let [mut stayer, leaver] = meet(&hub, hub.guest()).0.each_ref().map(follow);
    leaver.quit();

    let ada = hub.guest();
    queue(&ada, "1").ok();
    wait_until("it has waited", || {
        status(&ada, Some("1"))["wait"]["waitedMs"].as_u64() > Some(1000)
    });
    queue(&hub.guest(), "1").ok();
    ada.watch_for("summons", Some("1"));
    assert_eq!(
        [follow(&ada).hear("left"), stayer.hear("left")].map(|it| text(&it["message"])),
        ["no_show"; 2]
    );
    assert!(queue(&ada, "2").ok()["wait"]["waitedMs"].as_u64() > Some(1000));
    for session in [&mut whole[0], &mut starter] {
        session.request(json!({"type": "update_player", "team": 9})).unwrap();
    }
}

#[test]
fn declining_a_match_closes_its_room_at_once_and_cannot_be_done_often() {
    let hub = Hub::start(&[]);
    define(&hub, json!({}));
    let eve = hub.guest();
    for _ in 0..3 {
        let ([_, other], _) = meet(&hub, eve.clone());
        assert_eq!(eve.in_game("queue/leave", json!({})).ok()["summons"], Value::Null);
        assert_eq!(other.ask("follow", json!({})).outcome(), "404 room_not_found");
    }
    assert_eq!(queue(&eve, "1").outcome(), "429 too_many_no_shows");
    let ([ghost, other], _) = meet(&hub, hub.guest());
    queue(&ghost, "another").ok();
    assert_eq!(other.ask("follow", json!({})).outcome(), "404 room_not_found");
}

#[test]
fn a_queues_room_takes_only_its_players_and_each_on_its_team_by_any_way_in() {
    let hub = Hub::start(&[]);
    define(&hub, json!({"hostMigration": true}));
    let (pair, code) = meet(&hub, hub.guest());
    let mut sessions = pair.each_ref().map(|player| player.enter("join", json!({"code": code})));
    let mut teams = [0, 1].map(|n| team_of(&mut sessions[n], &pair[n]));
    teams.sort_unstable();
    assert_eq!(teams, [1, 2]);
    let watch = json!({"code": code, "spectate": true});
    assert_eq!(hub.guest().ask("join", watch).outcome(), "409 room_locked");
}
