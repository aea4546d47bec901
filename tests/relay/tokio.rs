//! The protocol and socket tests once more, against `examples/tokio-host`, and then its own.

// They watch the relay through /proc.
#![cfg(target_os = "linux")]

mod classic;
mod load;
mod native;
mod sockets;
#[allow(dead_code, unused_imports, reason = "main.rs uses the rest")]
mod support;
mod udp;
mod web;

use nix::sys::signal::Signal;
use roomlet_sim::native::Heard;

use support::{Client, Relay, run};

#[test]
fn ctrl_c_tells_the_players_why_and_exits_with_success() {
    let mut relay = Relay::start(&[]);
    let [mut native] = Client::room(relay.native(), true);
    let mut classic = relay.join("Ann");
    relay.signal(Signal::SIGINT);
    assert!(relay.finish().success());
    assert!(matches!(native.hear_until_closed().last(), Some(Heard::WebSocketClose(..))));
    assert_eq!(native.peer.closed.unwrap(), "stopping");
    assert_eq!(classic.hear_until_closed(), []);
}

#[test]
fn a_port_alone_is_on_loopback_and_so_is_localhost() {
    let mut relay = Relay::start(&["--listen", "0", "--classic", " LocalHost:0 "]);
    assert!(relay.native().ip().is_loopback() && relay.classic.ip().is_loopback());
}

#[test]
fn a_faulty_command_line_gets_its_cause() {
    let relay = Relay::start(&[]);
    let taken = relay.classic.to_string();
    for (args, cause) in [
        (["--classic", &taken], &*format!("cannot listen on {taken}: the port is in use")),
        (["--listen", "70000"], "cannot use \"70000\": invalid socket address"),
        (["--max-stall", "5"], "time unit needed"),
        (["--io-threads", "2"], "invalid option '--io-threads'"),
    ] {
        let (code, _, error) = run(&args);
        assert!(code == Some(1) && error.contains(cause), "{error}");
    }
}
