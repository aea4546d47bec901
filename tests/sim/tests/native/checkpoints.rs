//! A checkpoint of every version opens whole, and a bad one does not open at all.

use roomlet_core::RestoreError;
use roomlet_sim::checkpoint::{CountingRules, PINNED, any_edit};
use roomlet_sim::for_seeds;
use roomlet_sim::native::{FOR_PLAYER, FOR_TEAM, Thing, placed};

use super::restart::next_relay;
use super::servers::{playing, server};
use super::*;

fn rules() -> &'static mut CountingRules {
    Box::leak(Box::new(CountingRules::new(Some(1))))
}

/// A relay with some of everything. Nobody in it acknowledges, so a token is all that a client needs.
fn save_scene() -> (Vec<u8>, Value) {
    let net = &mut network();
    net.relay.set_rules(rules());
    net.wait(61 * SECOND);
    let mut op = operator(net);
    let arena = json!({"type": "op_open", "game": "test", "name": "@arena", "standing": true, "cellSize": 10, "tickRate": 20});
    for order in [json!({"type": "op_watch"}), arena] {
        op.ask(net, order).unwrap();
    }
    for whom in [("account", "eve"), ("address", "2001:db8::1")] {
        op.ask(net, json!({"type": "op_ban", whom.0: whom.1, "seconds": 1000})).unwrap();
    }

    let mut host = log_in(net, "ada");
    let [mut guest, mut pest, mut away] = ["guest", "pest", "away"].map(|name| {
        Player::hello(net, json!({"name": name, "device": name, "properties": {"hat": "é"}}))
    });
    let party = json!({"type": "join_or_create", "name": "party", "password": "open", "properties": {"map": 7}});
    for player in [&mut host, &mut guest, &mut pest, &mut away] {
        player.ask(net, party.clone()).unwrap();
    }
    host.ask(net, json!({"type": "kick", "player": 4, "bar": true})).unwrap();
    guest.ask(net, json!({"type": "update_player", "team": 2, "ready": true})).unwrap();
    net.reset(away.link);
    host.send(net, &[frame(STATE, 1, 3, 0, b"score"), frame(EVENT, 0, 0, 0, &[7; 700])].concat());
    guest.send(net, &[frame(STATE, 0, 1, 0, b"mine"), frame(EVENT, 2, 0, 5, b"psst")].concat());

    let [near, far] = [0.0, 500.0].map(|x| {
        let mut walker = Player::hello(net, json!({}));
        walker.ask(net, json!({"type": "join_or_create", "name": "@arena"})).unwrap();
        walker.send(net, &placed(false, 0, [x, 0.0], b"body"));
        walker
    });
    let mut server = server(net, 2);
    let (mut dealer, [mut dealt]) = playing(net, &mut server);
    dealer.send(net, &frame(STATE, FOR_PLAYER, 0, 2, b"ace"));
    dealer.send(net, &frame(STATE, FOR_TEAM, 0, 0, b"plan"));
    dealer.ask(net, json!({"type": "reserve", "accounts": ["bob"]})).unwrap();
    let mut applicant = Player::hello(net, json!({}));
    let watch = json!({"type": "join", "code": dealer.view().code, "spectate": true});
    applicant.send(net, &request(&watch));
    dealt.hear(net);

    let names = "op host guest away near far server dealer dealt applicant".split(' ');
    let players = [op, host, guest, away, near, far, server, dealer, dealt, applicant];
    let sessions = names.zip(players).map(|(name, mut player)| {
        player.hear(net);
        let mut hello = player.peer.hello;
        (hello["token"], hello["received"]) = (player.peer.token.into(), 0.into());
        (name, hello)
    });
    let notes =
        json!({"secret": str::from_utf8(SECRET).unwrap(), "sessions": Value::from_iter(sessions)});
    (net.save().unwrap(), notes)
}

fn check_scene(checkpoint: &[u8], notes: &Value) {
    let net = &mut network();
    net.restore(next_relay(net, |_| {}), checkpoint, SECOND, Some(rules())).unwrap();
    assert_eq!(net.now, 62 * SECOND);
    let resume =
        |net: &mut Network, name: &str| Player::hello(net, notes["sessions"][name].clone());
    let [mut op, mut host, mut guest, mut away] =
        ["op", "host", "guest", "away"].map(|name| resume(net, name));

    assert_eq!(away.events(net), [&[7; 700][..], b"psst"]);
    assert_eq!((guest.events(net), host.events(net).len()), (vec![vec![7; 700]], 0));
    let view = away.view();
    assert_eq!(
        (view.host, &view.state[&(1, 3)][..], &view.state[&(3, 1)][..]),
        (2, &b"score"[..], &b"mine"[..])
    );
    let mut visitor = Player::hello(net, json!({}));
    visitor.ask(net, json!({"type": "list", "properties": {"map": 7}})).unwrap();
    assert_eq!(visitor.notices(net).pop().unwrap()["code"], view.code);
    let join = |password| json!({"type": "join", "code": view.code, "password": password});
    assert_eq!(visitor.ask(net, join("shut")), refused("wrong_password"));
    visitor.ask(net, join("open")).unwrap();
    let players = &visitor.view().players;
    assert_eq!((visitor.view().me, &players[&2]["account"]), (6, &json!("ada")));
    let seen = json!({"type": "join", "id": 3, "name": "guest", "team": 2, "ready": true, "away": false, "properties": {"hat": "é"}});
    assert!(players[&3].as_object().unwrap().iter().all(|(field, value)| seen[field] == *value));
    let mut pest = Player::hello(net, json!({"device": "pest"}));
    assert_eq!(pest.ask(net, join("open")), refused("barred"));

    assert_eq!(log_in(net, "eve").close_code(net), Some("banned"));
    let usual = std::mem::replace(&mut net.address, "2001:db8::9".parse().unwrap());
    assert_eq!(refusal(net, json!({})).unwrap(), "banned");
    net.address = usual;
    op.hear(net);
    assert!(log_in(net, "ada").welcomed);
    assert_eq!(host.close_code(net), Some("logged_in_elsewhere"));
    assert!(types(&op.notices(net)).contains(&"op_player_gone"));

    let [mut near, mut far] = ["near", "far"].map(|name| resume(net, name));
    visitor.ask(net, json!({"type": "list", "limit": 1, "after": 1})).unwrap();
    assert_eq!(
        visitor.notices(net).into_iter().rfind(|it| it["type"] == "listing").unwrap()["tickRate"],
        20
    );
    assert!(!near.view().in_view.contains(&Thing::Player(3)));
    far.send(net, &placed(false, 0, [5.0, 0.0], b"body"));
    near.hear(net);
    assert!(near.view().in_view.contains(&Thing::Player(3)));

    let [mut server, mut dealer, dealt, mut applicant] =
        ["server", "dealer", "dealt", "applicant"].map(|name| resume(net, name));
    assert_eq!(dealt.view().private_state.values().collect::<Vec<_>>(), [&b"ace"[..], b"plan"]);
    let waiting = dealer.notices(net).into_iter().rfind(|it| it["type"] == "applicant").unwrap();
    dealer.ask(net, json!({"type": "admit", "applicant": waiting["id"]})).unwrap();
    applicant.answer(net).unwrap();
    // The other seat is reserved, so a stranger gets a new match.
    server.hear(net);
    pest.send(net, &request(&super::servers::duel()));
    assert_eq!(types(&server.notices(net)), ["op_match"]);

    let clock = json!({"type": "join_or_create", "name": "@clock", "teleport": true});
    visitor.ask(net, clock).unwrap();
    net.wait(59 * SECOND);
    visitor.hear(net);
    assert_eq!(visitor.view().state.values().collect::<Vec<_>>(), [&[2], &[1]]);
}

#[test]
fn each_pinned_checkpoint_opens_whole() {
    for (checkpoint, notes) in PINNED {
        check_scene(checkpoint, &serde_json::from_str(notes).unwrap());
    }
}

#[test]
fn todays_checkpoint_opens_whole_and_its_version_is_pinned() {
    let (checkpoint, notes) = save_scene();
    let version = usize::from(checkpoint[8]);
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join(format!("{version}.checkpoint")), &checkpoint).unwrap();
    std::fs::write(folder.join(format!("{version}.json")), format!("{notes:#}\n")).unwrap();
    check_scene(&checkpoint, &notes);
    assert_eq!(version, PINNED.len(), "pin the two files of the new version from {folder:?}");
}

#[test]
fn a_checkpoint_that_is_cut_short_or_altered_anywhere_is_refused() {
    let (good, _) = save_scene();
    let error = |checkpoint: &[u8]| {
        let mut memory: [Box<_>; 2] = Default::default();
        let [mut net, next] = memory.each_mut().map(|it| Network::new(it, Limits::default()));
        net.restore(next, checkpoint, SECOND, None).unwrap_err()
    };
    for at in (0..12).chain((12..good.len()).step_by(97)).chain(good.len() - 12..good.len()) {
        assert_eq!(error(&good[..at]), RestoreError::Damaged, "cut at {at}");
        let mut altered = good.clone();
        altered[at] ^= 0x10;
        let expected =
            if (8..12).contains(&at) { RestoreError::Newer } else { RestoreError::Damaged };
        assert_eq!(error(&altered), expected, "altered at {at}");
    }
}

#[test]
fn no_edit_that_passes_the_checksums_breaks_the_relay() {
    let opened = std::cell::Cell::new(0);
    for_seeds(0..400, 200, |choices| {
        opened.update(|it| it + usize::from(any_edit(choices).is_ok()))
    });
    assert!((40..360).contains(&opened.get()), "{opened:?} opened");
}
