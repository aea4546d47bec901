//! What players see of a restart. `checkpoints.rs` has all that is kept.

use roomlet_core::RestoreError;
use roomlet_sim::checkpoint::CountingRules;
use roomlet_sim::classic::Game;

use super::*;

/// So long a player has to return before it is shown as away.
const RETURN_TIME: Duration = Duration::from_secs(10);

pub fn next_relay(net: &Network<'static>, change: fn(&mut Limits)) -> Network<'static> {
    let mut limits = net.relay.limits().clone();
    change(&mut limits);
    let mut next = net.successor(Box::leak(Box::default()), limits);
    allow_tickets(&mut next);
    next
}

/// Restarts the relay with the same limits, and has these players resume.
pub fn restart<'p>(
    net: &mut Network<'static>,
    downtime: Duration,
    players: impl IntoIterator<Item = &'p mut Player>,
) {
    let checkpoint = net.save().unwrap();
    net.restore(next_relay(net, |_| {}), &checkpoint, downtime, None).unwrap();
    net.flush();
    players.into_iter().for_each(|player| player.reconnect(net, Peer::open));
}

fn try_with(net: &mut Network<'static>, change: fn(&mut Limits)) -> Result<(), RestoreError> {
    let checkpoint = net.save().unwrap();
    net.restore(next_relay(net, change), &checkpoint, SECOND, None)
}

#[test]
fn each_event_comes_once_wherever_the_restart_caught_it() {
    let net = &mut network();
    let [mut sender, mut reader] = Player::room(net, json!({}));
    sender.send(net, &event(b"read"));
    assert_eq!(reader.events(net), [b"read"]);
    sender.send(net, &event(b"written"));
    net.set_window(reader.link, 5);
    sender.send(net, &[event(b"half written"), event(b"queued")].concat());
    let half_read = sender.peer.encode(&event(b"half read"));
    net.send(sender.link, &half_read[..15]);
    sender.peer.encode(&event(b"unsent"));

    restart(net, SECOND, [&mut sender, &mut reader]);
    let expected = ["written", "half written", "queued", "half read", "unsent"];
    assert_eq!(reader.events(net), expected.map(str::as_bytes));
}

#[test]
fn nobody_is_shown_as_away_the_host_stays_and_the_clock_has_run_on() {
    let net = &mut network();
    net.wait(100 * SECOND);
    let [mut host, mut guest] = Player::room(net, json!({"hostGraceMs": 500}));
    restart(net, 3 * SECOND, [&mut guest]);
    for _ in 0..39 {
        net.wait(250 * MILLISECOND);
        guest.send(net, &frame(PING, 0, 0, 0, b""));
    }
    host.reconnect(net, Peer::open);
    for _ in 0..4 {
        net.wait(250 * MILLISECOND);
        host.send(net, &frame(PING, 0, 0, 0, b""));
        guest.send(net, &frame(PING, 0, 0, 0, b""));
    }
    assert!(
        net.links[guest.link].received.windows(8).any(|it| it == 113_750_000_u64.to_le_bytes())
    );
    for player in [&mut host, &mut guest] {
        assert_eq!(types(&player.notices(net)), ["welcome", "synced"]);
    }
}

#[test]
fn a_host_who_never_returns_is_replaced_and_its_seat_ends_on_time() {
    let net = &mut network();
    let [_, mut guest] = Player::room(net, json!({}));
    restart(net, 2 * SECOND, [&mut guest]);
    let mut after = |time| {
        guest.hear(net);
        net.wait(time - SECOND);
        guest.send(net, &frame(PING, 0, 0, 0, b""));
        net.wait(SECOND);
        types(&guest.notices(net)).join(" ")
    };
    assert_eq!(after(RETURN_TIME - SECOND), "");
    assert_eq!(after(SECOND + 10 * MILLISECOND), "host away");
    assert_eq!(after(17 * SECOND), "");
    assert_eq!(after(SECOND), "leave");
}

#[test]
fn restarts_in_a_row_do_not_prolong_a_seat() {
    let net = &mut network();
    let [_] = Player::room(net, json!({}));
    for players_left in [1, 1, 1, 0] {
        restart(net, 8 * SECOND, []);
        assert_eq!(net.relay.stats().players, players_left);
    }
}

#[test]
fn after_a_long_stop_seats_have_expired_but_bans_and_standing_rooms_are_back() {
    let net = &mut network();
    let mut op = operator(net);
    op.ask(net, json!({"type": "op_open", "game": "test", "name": "@inn", "standing": true}))
        .unwrap();
    op.ask(net, json!({"type": "op_ban", "account": "eve"})).unwrap();
    op.ask(net, json!({"type": "op_ban", "account": "bob", "seconds": 600})).unwrap();
    let [_] = Player::room(net, json!({}));
    let (mut lodger, inn) = (log_in(net, "ada"), json!({"type": "join_or_create", "name": "@inn"}));
    lodger.ask(net, inn.clone()).unwrap();
    lodger.send(net, &frame(STATE, 1, 0, 0, b"ledger"));

    restart(net, 3600 * SECOND, [&mut lodger]);
    assert_eq!(lodger.close_code(net), Some("resume_failed"));
    assert_eq!((net.relay.stats().rooms, net.relay.stats().players), (1, 0));
    assert_eq!(log_in(net, "eve").close_code(net), Some("banned"));
    let mut bob = log_in(net, "bob");
    bob.ask(net, inn).unwrap();
    assert_eq!(bob.view().state[&(1, 0)], b"ledger");
}

#[test]
fn a_ticket_still_binds_its_player_to_one_room() {
    let net = &mut network();
    allow_tickets(net);
    let [host] = Player::room(net, json!({}));
    let code = &*host.view().code.clone().leak();
    let mut bound = Player::hello(net, json!({"ticket": ticket("ada", |it| it.room = Some(code))}));
    restart(net, SECOND, [&mut bound]);
    assert_eq!(bound.ask(net, json!({"type": "create"})), refused("ticket_wrong_room"));
    bound.ask(net, json!({"type": "join", "code": code})).unwrap();
}

#[test]
fn an_operator_whose_key_was_replaced_cannot_resume() {
    let net = &mut network();
    let (mut op, mut next) = (operator(net), network());
    next.relay.set_ticket_keys(TicketKey::new(&[b'n'; 32]).unwrap(), None);
    let checkpoint = net.save().unwrap();
    net.restore(next, &checkpoint, SECOND, None).unwrap();
    op.reconnect(net, Peer::open);
    assert_eq!(op.close_code(net), Some("resume_failed"));
}

#[test]
fn classic_players_are_gone_and_a_watching_operator_is_told() {
    let net = &mut network();
    let mut op = operator(net);
    op.ask(net, json!({"type": "op_watch"})).unwrap();
    Game::join(net, b"old");
    op.hear(net);
    restart(net, SECOND, [&mut op]);
    assert_eq!(types(&op.notices(net)), ["welcome", "op_player_gone", "op_room_gone"]);
    assert_eq!(net.relay.stats().rooms, 0);
}

#[test]
fn limits_that_cannot_hold_it_refuse_it_and_name_what_it_had() {
    let net = &mut network();
    let Limits { max_players, pool_bytes, backlog_bytes, .. } = *net.relay.limits();
    let mut players: [_; 4] = Player::room(net, json!({}));
    (0..40).for_each(|_| players[0].send(net, &event(&[0; 1000])));
    let refusal = try_with(net, |limits| limits.max_players = 3);
    assert_eq!(refusal, Err(RestoreError::MaxPlayers(max_players)));
    let refusal = try_with(net, |limits| limits.pool_bytes = 32 << 10);
    assert_eq!(refusal, Err(RestoreError::PoolBytes(pool_bytes)));
    let refusal = try_with(net, |limits| limits.backlog_bytes = 32 << 10);
    assert_eq!(refusal, Err(RestoreError::BacklogBytes(backlog_bytes)));

    try_with(net, |limits| (limits.max_players, limits.pool_bytes) = (4, 256 << 10)).unwrap();
    players[3].reconnect(net, Peer::open);
    assert_eq!(players[3].events(net).len(), 40);
}

#[test]
fn an_event_for_many_is_stored_once_in_the_checkpoint_and_after_it() {
    let net = &mut network();
    let mut players: [_; 8] = Player::room(net, json!({}));
    (0..20).for_each(|_| players[0].send(net, &event(&[0; 2000])));
    let used = net.relay.stats().pool_used_bytes;
    assert!(net.save().unwrap().len() < 2 * 20 * 2000);
    restart(net, SECOND, []);
    assert!(net.relay.stats().pool_used_bytes <= used);
}

#[test]
fn saving_changes_nothing_and_a_stopping_relay_is_not_saved() {
    let net = &mut network();
    let [mut sender, mut reader, _] = Player::room(net, json!({}));
    sender.send(net, &event(&[1; 900]));
    assert_eq!(net.save().unwrap(), net.save().unwrap());
    sender.send(net, &event(b"after"));
    assert_eq!(reader.events(net), [&[1; 900][..], b"after"]);
    net.relay.stop(SECOND);
    assert_eq!(net.save(), None);
}

#[test]
fn rules_restore_only_their_own_data_of_their_version_or_an_earlier_one() {
    let rules = |version| Box::leak(Box::new(CountingRules::new(version)));
    let saved_with = |version| {
        let mut net = network();
        net.relay.set_rules(rules(version));
        net.save()
    };
    let restore = |checkpoint: Option<Vec<u8>>, version: Option<u32>| {
        let rules = version.map(|version| rules(Some(version)) as _);
        network().restore(network(), &checkpoint.unwrap(), SECOND, rules)
    };
    assert_eq!(saved_with(None), None);
    assert_eq!(restore(saved_with(Some(2)), Some(3)), Ok(()));
    assert_eq!(restore(saved_with(Some(2)), Some(1)), Err(RestoreError::Rules));
    assert_eq!(restore(saved_with(Some(2)), None), Err(RestoreError::Rules));
    assert_eq!(restore(network().save(), Some(2)), Err(RestoreError::Rules));
}
