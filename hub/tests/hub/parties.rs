//! Parties, and the seats that they take.

use crate::support::*;

on_both_databases!(a_party_lasts_through_a_restart_and_loses_those_who_have_gone);

/// The first leads.
pub fn form_party(players: &[&Client]) -> Value {
    let code = players[0].in_game("party/create", json!({})).ok()["party"]["code"].take();
    players[1..].iter().for_each(|it| drop(it.in_game("party/join", json!({"code": code})).ok()));
    code
}

fn a_party_lasts_through_a_restart_and_loses_those_who_have_gone(database: Database) {
    let mut hub = Hub::on(database, &[]);
    let players: Vec<_> = (0..20).map(|_| hub.guest()).collect();
    let code = form_party(&[&players[0], &players[1]]);
    let join = |n: usize, more: Value| players[n].in_game("party/join", more).outcome();
    assert_eq!(join(2, json!({"code": code, "game": "chess"})), "404 party_not_found");
    assert_eq!(join(2, json!({"code": code, "version": "2"})), "409 version_mismatch");
    let outcomes =
        at_once(18, |n| join(2 + n, json!({"code": format!(" {} ", text(&code).to_lowercase())})));
    assert_eq!(outcomes.iter().filter(|outcome| *outcome == "409 party_full").count(), 4);
    let remove = json!({"account": players[0].id});
    assert_eq!(players[1].in_game("party/leave", remove).outcome(), "403 not_leader");

    hub.restart(Signal::INT);
    let party = || players[1].in_game("matchmaking/status", json!({})).ok()["party"].take();
    let age = |seconds: u64| {
        let others = format!("WHERE account <> '{}'", players[1].id);
        hub.database()
            .sql(&format!("UPDATE party_members SET seen_at = seen_at - {seconds} {others}"))
    };
    age(40);
    assert_eq!([0, 1].map(|n| party()["members"][n]["away"].take()), [true, false]);
    age(150);
    wait_until("the others are out", || party()["members"].as_array().unwrap().len() == 1);
    assert_eq!([&party()["leader"], &party()["code"]], [&json!(players[1].id), &code]);
}

#[test]
#[ignore = "needs PostgreSQL and Valkey; scripts/test runs it"]
fn parties_that_race_for_a_room_get_all_their_seats_or_none() {
    let cluster = Cluster::start(&[]);
    let parties: Vec<_> =
        (0..6).map(|n| [0, 1, 0].map(|at| cluster.hubs[(n + at) % 2].guest())).collect();
    parties.iter().for_each(|party| drop(form_party(&party.each_ref())));
    let host = cluster.hubs[0].guest().enter("create", json!({"maxPlayers": 9}));
    let join = json!({"code": host.code, "party": true});
    let answers = at_once(6, |n| parties[n][0].ask("join", join.clone()));
    let seated: Vec<_> =
        parties.iter().zip(&answers).filter(|(_, answer)| answer.status == 200).collect();
    assert_eq!(seated.len(), 2);
    let single = || cluster.hubs[1].guest().ask("join", json!({"code": host.code})).outcome();
    assert_eq!([single(), single(), single()], ["200", "200", "409 room_full"]);

    let ([leader, member, leaver], answer) = seated[0];
    assert_eq!(leader.in_game("party/lead", join.clone()).outcome(), "404 room_not_found");
    assert_eq!(member.ask("follow", json!({})).outcome(), "404 room_not_found");
    let mut session = Session::enter(&answer.ok());
    session.request(json!({"type": "update_player", "team": 7})).unwrap();
    leader.in_game("party/lead", join).ok();
    assert_eq!(member.watch_for("summons", None)["cause"], "leader");
    let mut follower = member.enter("follow", json!({}));
    assert_eq!(team_of(&mut follower, member), 7);
    // Only a member who is not in the room can recall the party, and only a member can follow.
    member.in_game("party/recall", json!({"code": host.code})).ok();
    assert_eq!(leader.in_game("matchmaking/status", json!({})).ok()["summons"], Value::Null);
    assert_eq!(leaver.in_game("party/leave", json!({})).ok()["summons"], Value::Null);
    assert_eq!(leaver.ask("follow", json!({})).outcome(), "404 room_not_found");
    assert_eq!(
        leader.ask("create", json!({"maxPlayers": 1, "party": true})).outcome(),
        "409 room_full"
    );
}

pub fn team_of(session: &mut Session, player: &Client) -> u64 {
    let mut joins = std::iter::repeat_with(|| session.hear("join"));
    joins.find(|join| join["account"] == player.id).unwrap()["team"].as_u64().unwrap()
}
