//! The relay allocates nothing after start-up, on any of its threads.
//!
//! The counter covers a whole process. So this program has no test harness, and starts a second copy
//! of itself in which only the relay runs.

#[allow(dead_code, unused_imports, reason = "main.rs uses the rest")]
mod support;

use std::alloc::System;
use std::env;
use std::process::Command;

use nix::sys::signal::Signal;
use roomlet::{Options, Server};
use roomlet_core::{Ticket, TicketKey};
use roomlet_sim::native::{EVENT, STATE, UNRELIABLE, frame};
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use support::{Client, Player, Process, http, scratch};

#[global_allocator]
static COUNTER: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const SECRET: &str = "a key that has thirty-two bytes.";
/// The first argument of the copy that runs the relay.
const SERVE: &str = "--serve-and-count";

fn main() {
    if env::args().nth(1).as_deref() == Some(SERVE) {
        return serve_and_count();
    }
    let data = scratch("allocation");
    let _ = std::fs::remove_dir_all(&data);
    // The last one restores what the one before it saved.
    let keeping = ["--keep-rooms", "--data", &data];
    for flags in [&["--io-threads=0"][..], &["--io-threads=2"], &keeping, &keeping] {
        nothing_is_allocated_after_start_up(flags);
        println!("nothing is allocated after start-up, with {flags:?} ... ok");
    }
}

fn serve_and_count() {
    let allocations = || COUNTER.stats().allocations + COUNTER.stats().reallocations;
    roomlet::log_to_stderr();
    let server = Server::start(Options::parse(env::args().skip(2)).unwrap()).unwrap();
    let at_start = allocations();
    assert!(at_start > 0, "the counter sees nothing");
    server.run().unwrap();
    let since = allocations() - at_start;
    println!("allocations after start-up: {since}");
}

fn nothing_is_allocated_after_start_up(flags: &[&str]) {
    let key_file = scratch("allocation.key");
    std::fs::write(&key_file, SECRET).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([SERVE, "--max-players", "12"]).args(flags);
    command.args(["--classic", "127.0.0.1:0", "--listen", "127.0.0.1:0", "--admin=0"]);
    command.args(["--tickets-optional", "--ticket-key-file", &key_file]);
    let mut relay = Process::spawn(command);

    use_every_feature(&mut relay);

    relay.signal(Signal::SIGINT);
    assert!(relay.finish().success(), "{:#?}", relay.lines);
    let count = relay.wait_for_line("allocations after start-up");
    assert_eq!(count, "allocations after start-up: 0", "with {flags:?}");
}

fn use_every_feature(relay: &mut Process) {
    let [classic, native, admin] =
        ["classic players on ", "native players on ", "metrics on http://"].map(|words| {
            let line = relay.wait_for_line(words);
            line.split_once(words).unwrap().1.trim_end_matches('/').parse().unwrap()
        });

    let mut ticket = Ticket::default();
    (ticket.expires_at, ticket.account, ticket.operator) = (u32::MAX.into(), "op", true);
    let ticket = ticket.sign(&TicketKey::new(SECRET.as_bytes()).unwrap()).unwrap().to_string();
    relay.signal(Signal::SIGHUP);
    relay.wait_for_line("read the key file again");
    let mut operator = Client::try_hello(native, json!({"ticket": ticket})).unwrap();
    operator.ask(json!({"type": "op_watch"})).unwrap();
    operator.ask(json!({"type": "op_ban", "account": "eve"})).unwrap();
    assert!(http(admin, b"GET /metrics HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 200"));

    let [mut host, mut guest] = [false, true].map(|websocket| Client::hello(native, websocket));
    for client in [&mut host, &mut guest] {
        client.ask(json!({"type": "quick_match", "properties": {"map": "🌋"}})).unwrap();
        client.ask(json!({"type": "list"})).unwrap();
        client.ask(json!({"type": "start"})).unwrap_err();
        client.send(&[frame(STATE, 0, 1, 0, &[1; 60_000]), frame(EVENT, 1, 0, 0, b"hi")].concat());
    }
    let mut third = Client::hello_with_udp(native);
    third.ask(json!({"type": "quick_match"})).unwrap();
    let socket = third.open_path();
    socket.send(&third.peer.datagram(&frame(UNRELIABLE, 1, 0, 0, b"echo"))).unwrap();
    assert_eq!(third.hear_datagram(&socket).len(), 1);
    third.quit();
    guest.resume(native);
    host.ask(json!({"type": "kick", "player": 3, "bar": true})).unwrap();
    host.quit();
    guest.quit();
    assert!(http(native, b"GET / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 200"));

    let [mut ann, mut forger, resetter, _stalled] =
        [(); 4].map(|()| Player::join(classic, b"\xff\n"));
    let _rest = [(); 8].map(|()| Player::join(classic, ""));
    assert_eq!(Player::dial(classic).hear_until_closed(), []);
    ann.wait_for_mates(9);
    forger.send(&ann.game.update(b"forged"));
    forger.hear_until_closed();
    socket2::SockRef::from(&resetter.stream).set_linger(Some(Default::default())).unwrap();
    drop(resetter);
    // None of the other players reads, so the relay cuts them all off.
    ann.send(&ann.game.update(&[0; 4000]).repeat(1000));
    ann.wait_for_mates(0);
}
