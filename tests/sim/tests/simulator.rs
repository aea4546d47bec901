//! A short run of the simulator, always with the same seeds.

use roomlet_sim::simulator::{Tally, run_seed, worlds};

const STEPS: u64 = 600_000;
const STEPS_IN_WORLDS: u64 = 400_000;

/// A run in which one of these never happens has stopped testing it.
const MUST_HAPPEN: &[(&str, &[&str])] = &[
    ("", &["resumes", "resumes that sent frames again", "reloads", "recoveries", "drains"]),
    ("", &["input met a pool with no space for it", "hosts that paused", "classic offences"]),
    ("", &["pictures that the players confirmed", "restarts", "restarts with other limits"]),
    ("restart refused: ", &["players", "pool"]),
    ("fault: ", &["cut", "half-open", "partition", "stall"]),
    ("heard: event for ", &["the others", "everyone", "one", "all but one", "a team"]),
    ("heard: ", &["unreliable event", "State", "deletion", "by datagram", "classic update"]),
    ("closed: ", &["overloaded", "too_slow", "stalled", "timeout", "resume_failed", "quit"]),
    ("closed: ", &["server_full", "too_many_connections", "too_fast", "bad_frame", "stopping"]),
    ("closed: ", &["logged_in_elsewhere", "removed", "banned"]),
    ("leave: ", &["left", "kicked", "expired", "overloaded"]),
    ("left: ", &["host_left", "room_closed"]),
    ("done: ", &["create", "join", "quick_match", "hand_over", "start", "finish", "op_ban"]),
    ("refused: ", &["barred", "room_full", "room_locked", "wrong_password", "too_many_rooms"]),
    ("message refused: ", &["not_host", "not_in_room", "overloaded", "state_full"]),
    ("newcomer: ", &["ok", "room_full", "room_locked"]),
    ("visitor: ", &["200", "404", "handshake_timeout", "resume_failed", "ticket_expired"]),
];

const MUST_HAPPEN_IN_WORLDS: &[(&str, &[&str])] = &[
    ("", &["resumes", "reloads", "keys restored and exported"]),
    ("", &["standing rooms that outlived their players", "restarts", "restarts with Rules"]),
    ("fault: ", &["cut", "half-open", "stall", "lost datagram", "repeated datagram"]),
    ("heard: ", &["in_view", "out_of_view", "host", "nearby event", "by datagram", "Record"]),
    ("heard: ", &["answer of the Rules", "a secret of the Rules"]),
    ("view checked: ", &["with things in it", "of a dedicated host", "behind a gateway"]),
    ("view checked: ", &["with private State"]),
    ("Rules: ", &["drop", "kick", "teleport", "move", "write", "set a timer"]),
    ("Rules: ", &["hear of a refused teleport", "close a room", "set a team"]),
    ("done: ", &["op_host", "op_open", "op_update", "op_export", "op_restore", "op_close"]),
    ("refused: ", &["refused", "name_taken", "room_full", "room_locked", "room_not_found"]),
    ("error: ", &["bad_position", "not_host", "state_full", "overloaded"]),
    ("left: ", &["teleported", "kicked", "host_left", "room_closed"]),
    ("close: ", &["overloaded", "too_slow", "resume_failed"]),
];

#[test]
fn every_promise_holds_under_faults_and_all_recovers_when_they_stop() {
    simulate(run_seed, STEPS, MUST_HAPPEN);
}

#[test]
fn in_worlds_each_view_is_what_brute_force_gives_when_the_faults_stop() {
    simulate(worlds::run_seed, STEPS_IN_WORLDS, MUST_HAPPEN_IN_WORLDS);
}

fn simulate(run_seed: fn(u64, &mut Tally), steps: u64, must_happen: &[(&str, &[&str])]) {
    let (mut tally, mut seed) = (Tally::default(), 0);
    while tally.steps < steps {
        run_seed(seed, &mut tally);
        seed += 1;
    }
    for (start, ends) in must_happen {
        for end in *ends {
            assert!(tally.of(&format!("{start}{end}")) > 0, "never {start}{end}, in:\n{tally}");
        }
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let digest = |seed| {
        let mut tally = Tally::default();
        run_seed(seed, &mut tally);
        worlds::run_seed(seed, &mut tally);
        tally.digest()
    };
    let [first, again] = [(); 2].map(|()| [0, 1, 2, 3].map(digest));
    assert_eq!(first, again);
    assert_ne!(first[0], first[1]);
}
