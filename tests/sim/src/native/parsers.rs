//! A scenario for each parser of the native port.

use std::time::Duration;

use arbitrary::{Result, Unstructured};
use roomlet_core::{Limits, Page, Protocol};
use serde_json::{Value, json};

use super::tickets::{allow_tickets, operator_hello};
use super::*;
use crate::{Memory, Network, pieces};

/// Frames with any header, among requests with any fields, from a player or an operator.
pub fn any_frames(choices: &[u8]) {
    let (cuts, script) = choices.split_at(choices.len().min(8));
    let frames = compose_frames(&mut Unstructured::new(script)).unwrap();
    let tcp = in_any_pieces(false, &frames, cuts);
    let messages: Vec<_> = pieces(&frames, cuts).flat_map(|piece| masked(0x82, piece)).collect();
    assert_eq!(tcp, in_any_pieces(true, &messages, cuts), "the transports differ");
}

/// WebSocket frames of any kind, and bytes that are none.
pub fn any_websocket_bytes(choices: &[u8]) {
    let (cuts, script) = choices.split_at(choices.len().min(8));
    let (mut choices, mut stream) = (Unstructured::new(script), Vec::new());
    while let Ok((choice, first, len)) = choices.arbitrary::<(u8, u8, u8)>()
        && let Ok(bytes) = choices.bytes(1 + usize::from(len))
    {
        let event = frame(EVENT, 1, 0, 0, bytes);
        let (start, end) = event.split_at(usize::from(first).min(event.len()));
        stream.extend(match choice {
            0..10 => bytes.to_vec(),
            10..30 => masked(first, bytes),
            _ => [
                masked(0x02, start),
                masked(0x89, &start[..start.len().min(125)]),
                masked(0x80, end),
            ]
            .concat(),
        });
    }
    in_any_pieces(true, &stream, cuts);
}

/// Datagrams of any bytes, and genuine ones with any frames.
pub fn any_datagrams(choices: &[u8]) {
    let mut memory = Memory::new();
    let mut network = Network::new(&mut memory, Limits::default());
    let [mut sender, mut mate] = [1, 2].map(|bit| {
        let is_encrypted = choices.first().is_some_and(|choice| choice & bit != 0);
        Player::hello(&mut network, json!({"udp": !is_encrypted, "encryptedUdp": is_encrypted}))
    });
    for player in [&mut sender, &mut mate] {
        player.ask(&mut network, json!({"type": "quick_match", "cellSize": 10})).unwrap();
        for _ in 0..2 {
            player.send_datagram(&mut network, 1, &[]);
            player.hear_datagrams(&mut network);
        }
    }
    for script in choices.chunks(200) {
        network.send_datagram((network.address, 1).into(), script);
        let frames = compose_frames(&mut Unstructured::new(script)).unwrap();
        for frames in [script, &frames] {
            sender.send_datagram(&mut network, 1, frames);
        }
        mate.hear(&mut network);
        mate.hear_datagrams(&mut network);
    }
    for player in [&mut sender, &mut mate] {
        // Raw, since the sender cannot repeat what was never State.
        network.send(player.link, &request(&json!({"type": "list"})));
        assert!(player.answer(&mut network).is_ok(), "a datagram ended a connection");
    }
    network.assert_winds_down();
}

/// What a room-mate hears of a stream, which must be the same whole and in pieces.
fn in_any_pieces(websocket: bool, stream: &[u8], cuts: &[u8]) -> Vec<Heard> {
    let [is_operator, has_grid] = [1, 2].map(|bit| cuts.first().is_some_and(|cut| cut & bit != 0));
    let run = |cuts, backpressure| {
        let (mut memory, mut limits) = (Memory::new(), Limits::default());
        (limits.gather_time, limits.backpressure) = (Duration::ZERO, backpressure);
        let mut network = Network::seeded(&mut memory, limits, [1; 32]);
        allow_tickets(&mut network);
        let hello = if is_operator { operator_hello() } else { json!({}) };
        let mut sender = Player::connect(&mut network, Peer::new(websocket, hello));
        let mut mate = Player::hello(&mut network, json!({}));
        for player in [&mut sender, &mut mate] {
            let enter = json!({"type": "quick_match", "cellSize": has_grid.then_some(10)});
            player.ask(&mut network, enter).unwrap();
        }
        mate.send(&mut network, &placed(false, 0, [0.0; 2], b""));
        // With no flush in between, which would let fewer values of a key merge.
        pieces(stream, cuts).for_each(|piece| network.send_without_flush(sender.link, piece));
        network.flush();
        let heard = [sender.hear(&mut network), mate.hear(&mut network)];
        assert_eq!(
            network.links[sender.link].ended,
            sender.closed.is_some(),
            "closed with no reason"
        );
        if !(is_operator && matches!(mate.closed.as_deref(), Some("removed" | "banned"))) {
            let answer = mate.ask(&mut network, json!({"type": "list"}));
            assert!(answer.is_ok(), "a bystander was harmed");
        }
        if is_operator {
            close_rooms(&mut network);
        }
        network.assert_winds_down();
        heard
    };
    let [by_sender, by_mate] = run(&[], false);
    assert_eq!([by_sender, by_mate.clone()], run(cuts, false));
    // A sender who waits has its output written in between, so only events are sure to be the same.
    let [_, after_waiting] = run(cuts, true);
    let is_event = |heard: &&Heard| matches!(heard, Heard::Event { .. });
    assert!(after_waiting.iter().filter(is_event).eq(by_mate.iter().filter(is_event)));
    by_mate
}

/// Standing ones outlive all connections.
fn close_rooms(network: &mut Network) {
    let mut operator = Player::hello(network, operator_hello());
    for room in 1..=MAX_FRAMES + 1 {
        _ = operator.ask(network, json!({"type": "op_close", "room": room}));
    }
}

/// Few enough that the answers, which no flush takes away, stay under the backlog limit.
const MAX_FRAMES: usize = 40;
const REQUESTS: &str = "create join join_or_create quick_match list leave update_player \
    update_room start finish kick hand_over op_watch op_rooms op_players op_kick op_ban op_unban \
    op_close op_announce op_host op_open op_update op_export op_restore op_serve op_capacity \
    op_host_match admit refuse reserve move end";
const COORDINATES: [f32; 8] = [0.0, -0.0, 9.0, -15.0, 25.0, 320_000.0, f32::MAX, f32::NAN];
const FIELDS: &str = "code password name properties after limit player team ready locked private \
    joinAfterStart maxPlayers hostMigration hostGraceMs reason bar barAddress cellSize tickRate teleport \
    standing dedicated hostOnly room game version account address device seconds text ticket \
    mode maxSpectators spectate maxMatches applicant accounts holdMs failed except serverOnly";

fn compose_frames(choices: &mut Unstructured) -> Result<Vec<u8>> {
    let mut stream = Vec::new();
    for _ in 0..(choices.len() / 20).min(MAX_FRAMES) {
        let (kind, mode) = (choices.int_in_range(EVENT..=DELETE)?, choices.int_in_range(0..=1)?);
        let (channel, peer) = (choices.int_in_range(0..=3)?, choices.int_in_range(0..=4)?);
        let len = choices.int_in_range(0..=30)?;
        let body = choices.bytes(len.min(choices.len()))?;
        stream.extend(match choices.arbitrary::<u8>()? {
            0..4 => body.to_vec(),
            4..12 => frame(
                choices.int_in_range(0..=RECORD + 1)?,
                choices.int_in_range(0..=6)?,
                channel,
                peer,
                body,
            ),
            12..60 => frame(kind, mode, channel, peer, body),
            60..70 => frame(kind.min(UNRELIABLE), 5, channel, peer, body),
            choice @ 70..116 => {
                let position = [*choices.choose(&COORDINATES)?, *choices.choose(&COORDINATES)?];
                let mut frame = placed(mode == 1, channel, position, body);
                if choice >= 110 {
                    (frame[0], frame[1]) = (RECORD, 1 + 2 * mode);
                }
                frame
            }
            _ => {
                let mut message = json!({"type": word(choices, REQUESTS)?});
                // What most requests about worlds need, to get past their first check.
                if mode == 1 {
                    (message["room"], message["name"]) = (json!(1 + peer / 3), json!("@world"));
                    message["teleport"] = true.into();
                }
                for _ in 0..channel {
                    let text = String::from_utf8_lossy(body);
                    let values =
                        [json!(peer), json!(mode == 1), json!(text), json!({&*text: peer})];
                    message[word(choices, FIELDS)?] = choices.choose(&values)?.clone();
                }
                request(&message)
            }
        });
    }
    Ok(stream)
}

fn word(choices: &mut Unstructured, words: &'static str) -> Result<&'static str> {
    choices.choose(&words.split(' ').collect::<Vec<_>>()).copied()
}

/// A request with bytes changed gets one whole response or none, the same whole and in pieces.
pub fn any_http_bytes(choices: &[u8]) {
    const PAGES: &[Page] = &[Page::new("/", "text/plain", &[b'x'; 20_000])];
    let (cuts, script) = choices.split_at(choices.len().min(8));
    let mut choices = Unstructured::new(script);
    let samples =
        [UPGRADE, b"GET /healthz HTTP/1.0\n\n", b"GET /?room=x HTTP/1.1\r\nA: b\r\n\r\n", b"P"];
    let mut stream = choices.choose(&samples).unwrap().to_vec();
    while let Ok((at, gone, len, repeats @ 64..)) = choices.arbitrary::<(u8, u8, u8, u8)>()
        && let Ok(bytes) = choices.bytes(usize::from(len % 32))
    {
        let at = 1 + usize::from(at) % stream.len();
        let end = stream.len().min(at + usize::from(gone % 4));
        stream.splice(at..end, bytes.repeat(if repeats == 255 { 400 } else { 1 }));
    }
    let run = |cuts| {
        let mut memory = Memory::new();
        let mut network = Network::new(&mut memory, Limits::default());
        network.relay.set_pages(PAGES);
        let link = network.connect(Protocol::Native);
        pieces(&stream, cuts).for_each(|piece| network.send_without_flush(link, piece));
        network.flush();
        let outcome =
            (String::from_utf8_lossy(&network.take(link)).into_owned(), network.links[link].ended);
        network.assert_winds_down();
        outcome
    };
    let (response, ended) = run(&[]);
    assert_eq!((response.clone(), ended), run(cuts));
    match response.split_once("\r\n\r\n") {
        None => assert!(response.is_empty() && !ended),
        Some((head, _)) if head.starts_with("HTTP/1.1 101 ") => {}
        Some((head, body)) => {
            assert!(head.starts_with("HTTP/1.1 ") && ended);
            assert!(
                body.is_empty() || head.contains(&format!("Content-Length: {}\r\n", body.len()))
            );
        }
    }
}

/// The relay takes a value as a property just when serde_json does, and passes it on unchanged.
pub fn any_json(value: &[u8]) {
    let mut memory = Memory::new();
    let mut network = Network::new(&mut memory, Limits::default());
    let [mut player] = Player::room(&mut network, json!({}));
    let body =
        [br#"{"type":"update_player","properties":{"p":["#, &value[..value.len().min(300)], b"]}}"]
            .concat();
    let expected = serde_json::from_slice::<Value>(&body);
    // Valid by the grammar, which is all that the relay asks, but more than serde_json can hold.
    let too_fine = ["number out of range", "surrogate", "hex escape", "unicode code point"];
    if expected
        .as_ref()
        .is_err_and(|error| too_fine.iter().any(|cause| error.to_string().contains(cause)))
    {
        return network.send(player.link, &frame(CONTROL, 0, 7, 0, &body));
    }
    // A value that closes its brackets could add fields of its own.
    let alone = [b"[", &value[..value.len().min(300)], b"]"].concat();
    if expected.is_ok() && serde_json::from_slice::<Value>(&alone).is_err() {
        return network.send(player.link, &frame(CONTROL, 0, 7, 0, &body));
    }
    player.send(&mut network, &frame(CONTROL, 0, 7, 0, &body));
    match (player.answer(&mut network), expected) {
        (Ok(_), Ok(sent)) => assert_eq!(
            as_floats(&player.view().players[&2]["properties"]),
            as_floats(&sent["properties"])
        ),
        (Err(code), Err(_)) => assert_eq!(code, "bad_json"),
        (Err(code), Ok(_)) => assert!(
            code == "bad_json" && body.iter().filter(|byte| b"[{".contains(byte)).count() > 16
        ),
        (Ok(_), Err(error)) => panic!("accepted, though {error}"),
    }
}

/// The relay writes `4.0` as `4`.
fn as_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().map(|number| number as f32)),
        Value::Array(items) => items.iter().map(as_floats).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), as_floats(value))).collect()
        }
        other => other.clone(),
    }
}
