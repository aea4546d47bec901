//! Exchanges with released relays, which every later one must repeat. `README.md` has their format.
//!
//! Nothing here may use the relay's or the simulator's code, or the two could change together.

mod cipher;
mod connection;
mod manual;
mod names;

use std::collections::HashMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Relay, in_repository};
use connection::{Connection, Frame};
use names::Names;

/// By number, from 1.
const KINDS: [&str; 10] = [
    "session",
    "control",
    "event",
    "unreliable",
    "state",
    "delete",
    "ack",
    "ping",
    "pong",
    "record",
];

#[test]
fn the_relay_repeats_every_recorded_exchange() {
    let releases = entries(in_repository("tests/relay/recorded")).filter(|path| path.is_dir());
    let recordings: Vec<_> = releases.flat_map(entries).collect();
    assert!(!recordings.is_empty());
    let failures: Vec<_> = recordings.iter().filter_map(|path| replay(path).err()).collect();
    assert!(failures.is_empty(), "the protocol has changed at:\n{}", failures.join("\n"));
}

#[test]
fn a_message_may_gain_fields_and_may_not_lose_or_change_one() {
    let recorded = json!({"a": "$code", "b": ["$code"], "c": null, "d": "#", "properties": {}});
    let fits_with = |field: &str, value: Option<Value>| {
        let mut message = json!({"a": "X", "b": ["X"], "c": null, "d": 1, "properties": {}});
        let fields = message.as_object_mut().unwrap();
        fields.remove(field);
        fields.extend(value.map(|value| (field.into(), value)));
        Names::default().fit_json(&recorded, &message)
    };
    assert!(fits_with("new", Some(json!(1))) && fits_with("d", Some(json!(2))));
    assert!(!fits_with("a", None) && !fits_with("c", None));
    let changes = json!({"a": "Y", "b": ["X", "X"], "c": 0, "d": "1", "properties": {"new": 1}});
    for (field, value) in changes.as_object().unwrap() {
        assert!(!fits_with(field, Some(value.clone())), "{field}");
    }
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The error is the line that failed. The panic has printed why.
fn replay(path: &Path) -> Result<(), String> {
    play(&fs::read_to_string(path).unwrap()).map_err(|line| format!("{}:{line}", path.display()))
}

/// The error is the number and text of the line that failed.
fn play(text: &str) -> Result<(), String> {
    let lines = text.lines().zip(1..);
    let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let flags = lines.next().and_then(|(line, _)| line.strip_prefix("relay"));
    let key_file = in_repository("tests/relay/recorded/ticket.key");
    let flags = flags.expect("a recording starts its relay").split_whitespace();
    let flags: Vec<_> = flags.map(|flag| if flag == "KEY" { &key_file } else { flag }).collect();
    let mut replay =
        Replay { relay: Relay::start(&flags), clients: HashMap::new(), names: Names::default() };
    lines.try_for_each(|(line, number)| {
        catch_unwind(AssertUnwindSafe(|| replay.step(line)))
            .map_err(|_| format!("{number}: {line}"))
    })
}

struct Replay {
    relay: Relay,
    clients: HashMap<String, Connection>,
    names: Names,
}

impl Replay {
    fn step(&mut self, line: &str) {
        let Self { relay, clients, names } = self;
        let ([who, verb], rest) = words(line);
        match (who, verb) {
            ("let", name) => assert!(names.fit_json(&json!(name), &json!(rest))),
            ("relay", "drains") => relay.signal(Signal::SIGTERM),
            (_, "connects") => {
                let connection = match rest {
                    "classic" => Connection::tcp(relay.classic),
                    "tcp" => Connection::tcp(relay.native()),
                    "websocket" => Connection::websocket(relay.native()),
                    _ => panic!("no such transport"),
                };
                assert!(clients.insert(who.into(), connection).is_none(), "the name is in use");
            }
            (_, "drops") => drop(clients.remove(who).expect("no such client")),
            (_, "closed") => assert_eq!(clients.remove(who).expect("no such client").end(), rest),
            (_, ">") => send(clients.get_mut(who).expect("no such client"), names, rest),
            (_, "<") => expect(clients.get_mut(who).expect("no such client"), names, rest),
            _ => panic!("no such step"),
        }
    }
}

fn send(client: &mut Connection, names: &Names, message: &str) {
    match words(message) {
        (["bytes"], bytes) => client.write(&names.bytes(bytes)),
        ([form @ ("datagram" | "encrypted")], rest) => {
            let (counts, frame) = words::<4>(rest);
            let id = names.value("#udp_id").to_string();
            let mut datagram = header([&*id].into_iter().chain(counts));
            if form == "encrypted" {
                datagram.extend(cipher::encrypt(&cipher_key(names), &encode(names, frame)));
            } else if !frame.is_empty() {
                datagram.extend(encode(names, frame));
            }
            client.send_datagram(&udp_key(names), datagram);
        }
        _ => client.write(&encode(names, message)),
    }
}

fn expect(client: &mut Connection, names: &mut Names, message: &str) {
    match words(message) {
        (["bytes"], pattern) => {
            let bytes = connection::take(client, names.length(pattern));
            assert!(names.fit_bytes(pattern, &bytes), "got {}", bytes.escape_ascii());
        }
        ([form @ ("datagram" | "encrypted")], rest) => {
            let (counts, frame) = words::<4>(rest);
            let datagram = client.read_datagram(&udp_key(names));
            let (head, body) = datagram.split_at(20);
            let mut frames = match form {
                "encrypted" => &cipher::decrypt(&cipher_key(names), body),
                _ => body,
            };
            assert_eq!(head, header(["0"].into_iter().chain(counts)));
            if !frame.is_empty() {
                compare(names, frame, &Frame::read(&mut frames));
            }
            assert!(frames.is_empty(), "it has more: {}", frames.escape_ascii());
        }
        _ => compare(names, message, &Frame::read(client)),
    }
}

fn encode(names: &Names, frame: &str) -> Vec<u8> {
    let (frame, body) = parse(frame);
    let body = match body.starts_with('{') {
        true => names.fill(body).into_bytes(),
        false => names.bytes(body),
    };
    Frame { body, ..frame }.encode()
}

fn compare(names: &mut Names, recorded: &str, got: &Frame) {
    let (frame, body) = parse(recorded);
    let body_fits = match body.starts_with('{') {
        true => serde_json::from_slice(&got.body)
            .is_ok_and(|got| names.fit_json(&serde_json::from_str(body).unwrap(), &got)),
        false => names.fit_bytes(body, &got.body),
    };
    assert!(body_fits && Frame { body: got.body.clone(), ..frame } == *got, "got {got}");
}

/// The frame without its body, and the body's text.
fn parse(frame: &str) -> (Frame, &str) {
    let ([kind, mode, channel, peer], body) = words(frame);
    let kind = KINDS.iter().position(|&name| name == kind).expect("no such kind") as u8 + 1;
    let (mode, channel, peer) =
        (mode.parse().unwrap(), channel.parse().unwrap(), peer.parse().unwrap());
    (Frame { kind, mode, channel, peer, body: Vec::new() }, body)
}

fn header<'n>(numbers: impl Iterator<Item = &'n str>) -> Vec<u8> {
    numbers.flat_map(|number| number.parse::<u32>().unwrap().to_le_bytes()).collect()
}

fn udp_key(names: &Names) -> Vec<u8> {
    names.bytes(names.value("$udp_key").as_str().unwrap())
}

fn cipher_key(names: &Names) -> Vec<u8> {
    names.bytes(names.value("$udp_cipher_key").as_str().unwrap())
}

/// The first words, and the rest.
fn words<const N: usize>(mut text: &str) -> ([&str; N], &str) {
    let words = [(); N].map(|()| {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        text = rest.trim_start();
        word
    });
    (words, text)
}
