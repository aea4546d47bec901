//! A link that goes dead with no FIN, between two network namespaces.

use std::fs::File;
use std::net::SocketAddr;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::sched::{CloneFlags, setns};
use roomlet_sim::classic::Heard;

use crate::support::{BINARY, PATIENCE, Player, Relay};

/// Idle for 2 s, and then two probes 1 s apart.
const KEEPALIVE: [&str; 6] =
    ["--keepalive-idle", "2", "--keepalive-interval", "1", "--keepalive-probes", "2"];
/// Those 4 s, and slack for a busy machine. The kernel's own patience is over 13 minutes.
const LIMIT: Duration = Duration::from_secs(8);

fn ip(words: &str) {
    let status = Command::new("ip").args(words.split(' ')).status().expect("ip, from iproute2");
    assert!(status.success(), "ip {words}");
}

struct Namespace(String);

impl Namespace {
    fn new(role: &str) -> Self {
        let name = format!("roomlet-{}-{role}", std::process::id());
        ip(&format!("netns add {name}"));
        ip(&format!("-n {name} link set lo up"));
        Self(name)
    }

    /// A socket stays in the namespace of the thread that made it.
    fn join(&self, relay: SocketAddr) -> Player {
        let namespace = File::open(format!("/run/netns/{}", self.0)).unwrap();
        let thread = std::thread::spawn(move || {
            setns(namespace, CloneFlags::CLONE_NEWNET).unwrap();
            Player::join(relay, "")
        });
        thread.join().unwrap()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        ip(&format!("netns delete {}", self.0));
    }
}

fn cut_a_link(test: &str, send_updates: bool) {
    let [near, far] = ["near", "far"].map(|side| Namespace::new(&format!("{test}-{side}")));
    ip(&format!("-n {} link add wire type veth peer name wire netns {}", near.0, far.0));
    for (side, address) in [(&near, "192.0.2.1/24"), (&far, "192.0.2.2/24")] {
        ip(&format!("-n {} address add {address} dev wire", side.0));
        ip(&format!("-n {} link set wire up", side.0));
    }
    let command = ["ip", "netns", "exec", &near.0, BINARY, "--classic", "192.0.2.1:0"];
    let mut relay = Relay::launch(&[&command[..], &KEEPALIVE].concat());
    let mut silent = near.join(relay.classic);
    let mut ann = near.join(relay.classic);
    let mut lost = far.join(relay.classic);
    ann.wait_for_mates(2);
    ann.assert_reaches(&mut lost);

    // The wire stays up, so the relay's kernel has no hint: its packets just go unanswered.
    ip(&format!("-n {} address flush dev wire", far.0));
    let cut = Instant::now();
    ann.stream.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    while ann.stream.peek(&mut [0]).is_err() {
        assert!(cut.elapsed() < LIMIT, "the dead link was not found");
        if send_updates {
            ann.update(&[0; 52]);
        }
    }
    ann.stream.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(ann.hear(), Heard::Quit(lost.id()));
    relay.wait_for_line("left room 1");

    // A live player who was silent for as long is still there.
    silent.wait_for_mates(2);
    silent.assert_reaches(&mut ann);
}

#[test]
#[ignore = "needs root and ip; scripts/test runs it"]
fn a_dead_link_is_announced_within_the_keepalive_time_while_idle() {
    cut_a_link("idle", false);
}

#[test]
#[ignore = "needs root and ip; scripts/test runs it"]
fn a_dead_link_is_announced_within_the_keepalive_time_while_updates_flow_to_it() {
    cut_a_link("busy", true);
}
