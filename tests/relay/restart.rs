//! `--keep-rooms`, and its file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use roomlet_sim::native::{EVENT, Heard, STATE, frame};
use serde_json::json;

use crate::support::{BINARY, Client, Relay, run, scratch};

const KEEPING: [&str; 5] = ["--listen", "127.0.0.1:0", "--keep-rooms", "--data", ""];

/// Returns the flags too, for a folder that does not exist yet.
fn keeping(name: &str) -> ([&'static str; 5], PathBuf) {
    let (mut flags, data) = (KEEPING, &*scratch(name).leak());
    let _ = fs::remove_dir_all(data);
    flags[4] = data;
    (flags, Path::new(data).join("rooms.checkpoint"))
}

fn start(command: &[&str], flags: &[&str]) -> Relay {
    Relay::launch(&[command, &["--classic", "127.0.0.1:0"], flags].concat())
}

fn stop(mut relay: Relay, signal: Signal) {
    relay.signal(signal);
    assert!(relay.finish().success(), "{:#?}", relay.lines);
}

/// Leaves a checkpoint of a room of two.
fn save_room(flags: &[&str]) -> [Client; 2] {
    let mut relay = start(&[BINARY], flags);
    let clients = Client::room(relay.native(), false);
    stop(relay, Signal::SIGTERM);
    clients
}

fn event(number: u32) -> Vec<u8> {
    frame(EVENT, 0, 0, 0, &number.to_le_bytes())
}

/// A room plays on while each of these commands takes over from the one before.
pub fn play_through(name: &str, commands: &[&[&str]]) {
    let (flags, _) = keeping(name);
    let mut relay = start(commands[0], &flags);
    let [mut host, mut guest] = [false, true].map(|it| Client::hello(relay.native(), it));
    let party = json!({"type": "join_or_create", "name": "party", "password": "open"});
    host.ask(party.clone()).unwrap();
    guest.ask(party.clone()).unwrap();
    host.send(&frame(STATE, 1, 0, 0, b"score"));

    for (command, signal) in commands[1..].iter().zip([Signal::SIGTERM, Signal::SIGINT]) {
        // The signal finds these anywhere on their way.
        host.send(&(0..3000).flat_map(event).collect::<Vec<_>>());
        assert_eq!(guest.hear_event(), 0_u32.to_le_bytes());
        stop(relay, signal);
        host.peer.encode(&event(3000));

        relay = start(command, &flags);
        relay.wait_for_line("restored");
        [&mut guest, &mut host].into_iter().for_each(|client| client.resume(relay.native()));
        (1..=3000_u32).for_each(|number| assert_eq!(guest.hear_event(), number.to_le_bytes()));
        guest.send(&guest.peer.ack());
    }
    let mut newcomer = Client::hello(relay.native(), false);
    assert_eq!(
        newcomer.ask(json!({"type": "join_or_create", "name": "party"})),
        Err("wrong_password".into())
    );
    newcomer.ask(party).unwrap();
    let view = newcomer.peer.view();
    assert_eq!((view.me, view.host, &view.state[&(1, 0)][..]), (4, 2, &b"score"[..]));
    assert_eq!(view.code, host.peer.view().code);
}

#[test]
fn a_room_plays_through_sigterm_and_ctrl_c_with_each_event_once() {
    play_through("playing", &[&[BINARY] as _; 3]);
}

#[test]
fn only_its_owner_reads_the_file_and_it_is_used_once() {
    let (flags, file) = keeping("once");
    let [ann, _] = save_room(&flags);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));

    let mut crashing = start(&[BINARY], &flags);
    crashing.wait_for_line("restored");
    drop(crashing);
    let hello = json!({"token": ann.peer.token, "received": ann.peer.received});
    let mut relay = start(&[BINARY], &flags);
    assert_eq!(Client::try_hello(relay.native(), hello).err().unwrap(), "resume_failed");
}

#[test]
fn a_file_that_is_damaged_or_newer_is_set_aside_and_the_relay_starts_empty() {
    type Harm = fn(&mut Vec<u8>);
    let harms: [(Harm, _); 3] = [
        (Vec::clear, "it is damaged"),
        (|bytes| *bytes.last_mut().unwrap() ^= 1, "it is damaged"),
        (|bytes| bytes[8] += 1, "a later version of roomlet wrote it"),
    ];
    for (harm, cause) in harms {
        let (flags, file) = keeping("harmed");
        save_room(&flags);
        let mut bytes = fs::read(&file).unwrap();
        harm(&mut bytes);
        fs::write(&file, &bytes).unwrap();

        let mut relay = start(&[BINARY], &flags);
        let warning = relay.wait_for_line(cause);
        let aside = file.with_file_name(warning.rsplit(' ').next().unwrap());
        assert!(fs::read(aside).unwrap() == bytes && !file.exists());
        let [newcomer] = Client::room(relay.native(), false);
        assert_eq!(newcomer.peer.view().players.len(), 1);
    }
}

#[test]
fn limits_that_are_too_low_refuse_the_start_with_the_cure_and_the_file_is_kept() {
    let (flags, _) = keeping("lower");
    let [mut ann, _] = save_room(&[&flags[..], &["--max-players", "9"]].concat());
    let (code, _, error) = run(&[&flags[..], &["--max-players", "1"]].concat());
    assert!(code == Some(2) && error.contains("start once with --max-players 9"), "{error}");

    let mut relay = start(&[BINARY], &[&flags[..], &["--max-players", "2"]].concat());
    ann.resume(relay.native());
}

#[test]
fn a_start_without_the_flag_warns_of_the_file_and_leaves_it() {
    let (flags, file) = keeping("forgotten");
    save_room(&flags);
    start(&[BINARY], &flags[3..]).wait_for_line("start with --keep-rooms to restore them");
    assert!(file.exists());
}

#[test]
fn a_start_that_fails_for_another_reason_keeps_the_file() {
    let (flags, file) = keeping("taken");
    save_room(&flags);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let (code, _, error) = run(&[&flags[..], &["--classic", &address]].concat());
    assert!(code == Some(1) && file.exists(), "{error}");
}

#[test]
fn a_relay_that_cannot_write_the_file_says_so_and_drains() {
    let (flags, file) = keeping("unwritable");
    let mut relay = start(&[BINARY], &flags);
    let [mut ann] = Client::room(relay.native(), false);
    fs::create_dir_all(file.join("in the way")).unwrap();
    relay.signal(Signal::SIGTERM);
    relay.wait_for_line("the rooms cannot be kept");
    while !matches!(ann.hear(), Heard::Notice(notice) if notice["type"] == "stopping") {}
    ann.quit();
    assert!(relay.finish().success());
}

#[test]
fn a_relay_that_starts_early_waits_for_the_last_ones_rooms() {
    let (flags, _) = keeping("early");
    let mut first = start(&[BINARY], &flags);
    let [mut ann] = Client::room(first.native(), false);
    let second = std::thread::spawn(move || start(&[BINARY], &flags));
    stop(first, Signal::SIGTERM);
    let mut second = second.join().unwrap();
    ann.resume(second.native());
}

#[test]
fn a_folder_that_cannot_be_made_is_refused_at_the_start() {
    let (code, _, error) = run(&[&KEEPING[..4], &["/dev/null/rooms"]].concat());
    assert!(code == Some(1) && error.contains("with --data"), "{error}");
}
