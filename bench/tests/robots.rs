//! The built robots against real servers. These check what is reported, and never a speed.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

const BENCH: &str = env!("CARGO_BIN_EXE_roomlet-bench");
/// A busy machine may make a run void, which is no fault of the robots.
const VOID: i32 = 3;
const SLOW: i32 = 4;

fn roomlet() -> PathBuf {
    let path = PathBuf::from(BENCH).with_file_name("roomlet");
    assert!(path.exists(), "build the relay first, or test with --workspace");
    path
}

struct Relay(Child, String);

impl Relay {
    fn start(flags: &str) -> Self {
        let mut child =
            Command::new(roomlet()).args(flags.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let line = lines.find(|line| line.starts_with("listening")).unwrap();
        Self(child, line.rsplit(' ').next().unwrap().into())
    }

    fn run(&self, flags: &str) -> (i32, String) {
        let mut command = Command::new(BENCH);
        command.args(["run", &self.1, "--seconds", "1", "--pid", &self.0.id().to_string()]);
        text(command.args(flags.split(' ')).output().unwrap())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn text(output: Output) -> (i32, String) {
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

fn assert_all_arrive((code, report): (i32, String)) {
    assert!([0, VOID].contains(&code) && report.contains(" 0 missing, 0 out of order"), "{report}");
    assert!(!report.contains("deliveries  0 ") && report.contains("MiB"), "{report}");
}

#[test]
fn every_update_arrives_on_each_native_transport() {
    let relay = Relay::start("--listen 127.0.0.1:0");
    for protocol in ["tcp", "tcp --state", "WebSocket", "udp"] {
        assert_all_arrive(relay.run(&format!("--rooms 3 --protocol {protocol}")));
    }
}

#[test]
fn every_update_arrives_from_robots_that_tick_with_one_always_late() {
    let relay = Relay::start("--listen 127.0.0.1:0");
    for protocol in ["tcp", "udp"] {
        assert_all_arrive(
            relay.run(&format!("--rooms 3 --jitter 3 --late 7 --protocol {protocol}")),
        );
    }
}

#[test]
fn every_update_arrives_while_the_relay_gathers_on_io_threads() {
    let relay = Relay::start("--listen 127.0.0.1:0 --io-threads 3");
    for protocol in ["tcp", "udp"] {
        assert_all_arrive(relay.run(&format!("--players 100 --hz 10 --protocol {protocol}")));
    }
}

#[test]
fn classic_rooms_must_have_the_size_that_the_robots_expect() {
    let relay = Relay::start("--classic 127.0.0.1:0 --classic-room-size 4");
    let (code, report) = relay.run("--protocol classic --rooms 2 --players 3");
    assert!(code == 1 && report.contains("--classic-room-size 3"), "{report}");
    assert_all_arrive(relay.run("--protocol classic --rooms 2 --players 4"));
}

#[test]
fn updates_that_do_not_arrive_are_counted() {
    let relay = Relay::start("--classic 127.0.0.1:0 --classic-room-size 2");
    let (code, report) = relay.run("--protocol classic --players 4");
    assert!(code != 0 && report.contains("missing") && !report.contains(" 0 missing"), "{report}");
}

#[test]
fn a_refusal_is_reported_in_the_relays_words() {
    let (code, report) = Relay::start("--listen 127.0.0.1:0 --max-players 3").run("--players 4");
    assert!(
        code == 1 && report.contains("robot 4: the relay says \"The relay is full."),
        "{report}"
    );
}

#[test]
fn wanderers_end_with_the_last_state_of_all_in_their_view() {
    let mut command = Command::new(BENCH);
    command
        .args("world --players 30 --entities 50 --seconds 1 --roomlet".split(' '))
        .arg(roomlet());
    let (code, report) = text(command.output().unwrap());
    let row: Vec<_> = report
        .lines()
        .rfind(|line| line.starts_with("| 30 |"))
        .expect(&report)
        .split('|')
        .collect();
    assert!(code == 0 && row[3].trim().parse::<f64>().unwrap() > 5.0, "{report}");
}

fn soak(flags: &str) -> (i32, String) {
    let mut command = Command::new(BENCH);
    command.args(["soak", "--hostile", "100", "--roomlet"]).arg(roomlet());
    text(command.args(flags.split(' ')).output().unwrap())
}

#[test]
fn beside_every_kind_of_hostile_connection_nothing_is_lost_and_all_is_given_back() {
    // A handshake has 10 s. The other limits are brought within reach of so few, and so soon.
    let (code, report) = soak(
        "--seconds 12 --addresses 10 -- --seat-hold 1s --max-stall 1s --pool-size 4MiB \
         --max-backlog 256KiB --max-message-rate 500",
    );
    assert!([0, VOID, SLOW].contains(&code), "{report}");
    assert!(
        report.contains(" 0 missing, 0 out of order") && report.contains("too_fast"),
        "{report}"
    );
}

#[test]
fn a_soak_fails_if_the_good_room_is_closed_or_the_relay_does_not_start() {
    let (code, report) = soak("--seconds 5 -- --max-message-rate 20");
    assert!(code == 1 && report.contains("error: the good room"), "{report}");
    let (code, report) = soak("-- --no-such-flag");
    assert!(code == 1 && report.contains("did not start") && report.contains("--no-such-flag"));
}

#[test]
#[ignore = "needs valkey-server and nats-server; scripts/test runs it"]
fn a_comparison_runs_the_peers_and_writes_a_table_and_a_chart() {
    let out = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("comparison");
    let _ = std::fs::remove_dir_all(&out);
    let mut command = Command::new(BENCH);
    command.args(["compare", "--seconds", "1", "--only", "1x8@60", "--roomlet"]).arg(roomlet());
    let (code, report) = text(command.arg("--out").arg(&out).output().unwrap());
    assert_eq!(code, 0, "{report}");
    let table = std::fs::read_to_string(out.join("table.md")).unwrap();
    let chart = std::fs::read_to_string(out.join("chart.svg")).unwrap();
    for server in ["Valkey", "NATS", "classic", "native"] {
        let row = table.lines().find(|row| row.contains(&format!("| {server} |"))).unwrap();
        assert!(row.ends_with("all arrived |") || row.contains("void"), "{table}");
        assert!(chart.contains(server));
    }
}

#[test]
#[ignore = "needs caddy; scripts/test runs it"]
fn tls_is_compared_with_plain_websocket_and_caddy_and_no_flood_loses_a_good_rooms_updates() {
    let mut command = Command::new(BENCH);
    command.args("tls --short --seconds 1 --runs 1 --roomlet".split(' ')).arg(roomlet());
    let (code, report) = text(command.output().unwrap());
    let is_result = |row: &&str| row.ends_with("all arrived |") || row.contains("| void");
    assert!(code == 0 && report.lines().filter(is_result).count() == 9, "{report}");
}

#[test]
fn robots_resume_through_a_restart_and_miss_nothing() {
    let mut command = Command::new(BENCH);
    command.args("restart --rooms 3 --hz 50 --seconds 1 --roomlet".split(' ')).arg(roomlet());
    let (code, report) =
        text(command.args(["--data", env!("CARGO_TARGET_TMPDIR")]).output().unwrap());
    assert!(code == 0 && report.contains("24 of 24 dropped and resumed"), "{report}");
    assert!(report.contains(" 0 missing, 0 repeated"), "{report}");
}
