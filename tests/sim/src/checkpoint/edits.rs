//! A scenario for the parser of checkpoints. Its checksums are made right, so that it reads on.

use std::hash::Hasher;
use std::time::Duration;

use arbitrary::Unstructured;
use roomlet_core::{Limits, Protocol, RestoreError, TicketKey};
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use super::{CountingRules, PINNED};
use crate::native::{EVENT, Peer, frame, placed, request};
use crate::{Memory, Network};

const HEADER_BYTES: usize = 12;

/// A pinned checkpoint with a few edits is refused, or gives a relay that works and leaks nothing.
pub fn any_edit(choices: &[u8]) -> Result<(), RestoreError> {
    let choices = &mut Unstructured::new(choices);
    let &(checkpoint, notes) = choices.choose(PINNED).unwrap();
    let notes: Value = serde_json::from_str(notes).unwrap();
    let (header, chunks) = checkpoint.split_at(HEADER_BYTES);
    let mut data = unchunk(chunks);
    for _ in 0..choices.int_in_range(1..=3).unwrap() {
        edit(&mut data, choices).unwrap();
    }

    let (mut memory, mut rules) = (<[Box<Memory>; 2]>::default(), CountingRules::new(Some(1)));
    let [mut network, mut next] = memory.each_mut().map(|it| Network::new(it, Limits::default()));
    let key = TicketKey::new(notes["secret"].as_str().unwrap().as_bytes()).unwrap();
    next.relay.set_ticket_keys(key, None);
    let checkpoint = [header, &chunk(&data)].concat();
    network.restore(next, &checkpoint, Duration::from_secs(1), Some(&mut rules))?;
    network.flush();
    for session in notes["sessions"].as_object().unwrap().values() {
        play(&mut network, session, choices).unwrap();
    }
    network.audit();
    assert!(network.save().is_some());
    (0..network.links.len()).for_each(|link| network.reset(link));
    network.wait(Limits::default().hold_time + Duration::from_secs(1));
    network.audit();
    assert_eq!(network.relay.stats().players, 0, "a seat is held for too long");
    Ok(())
}

fn edit(data: &mut Vec<u8>, choices: &mut Unstructured) -> arbitrary::Result<()> {
    let (at, byte) = (choices.choose_index(data.len())?, choices.arbitrary::<u8>()?);
    let (change, len) = match choices.int_in_range(0..=7)? {
        0 => (vec![], 1),
        1 => (vec![byte], 0),
        2 => (vec![byte], 1),
        3 => (vec![data[at] ^ 1], 1),
        4 => (vec![byte % 8], 1),
        // The largest number of some length.
        5 | 6 => ([vec![0xff; usize::from(byte % 10)], vec![0x7f >> (byte / 32)]].concat(), 1),
        _ => (data[at..].iter().take(byte.into()).copied().collect(), 0),
    };
    data.splice(at..at + len, change);
    Ok(())
}

/// Resumes a session and sends a few things. What comes back may be anything that the edits made it.
fn play(network: &mut Network, hello: &Value, choices: &mut Unstructured) -> arbitrary::Result<()> {
    let link = network.connect(Protocol::Native);
    network.send(link, &Peer::new(false, hello.clone()).open());
    for _ in 0..choices.int_in_range(0..=3)? {
        let kinds = "leave start finish list quick_match join_or_create kick hand_over admit end \
            update_player op_rooms op_players op_export op_close";
        let kind = *choices.choose(&kinds.split(' ').collect::<Vec<_>>())?;
        let (number, name) = (choices.int_in_range(1..=6)?, *choices.choose(&["party", "@arena"])?);
        let message = json!({"type": kind, "name": name, "teleport": true, "team": number,
            "player": number, "applicant": number, "room": number});
        let frames = [
            frame(EVENT, choices.int_in_range(0..=5)?, 0, number, b"event"),
            placed(choices.arbitrary()?, number as u16 - 1, [number as f32 * 9.0, 0.0], b"value"),
            request(&message),
        ];
        network.send(link, &frames.concat());
    }
    Ok(())
}

fn unchunk(mut chunks: &[u8]) -> Vec<u8> {
    let mut data = Vec::new();
    while let Some((&len, rest)) = chunks.split_first_chunk() {
        let (part, rest) = rest.split_at(u16::from_le_bytes(len).into());
        data.extend(part);
        chunks = &rest[size_of::<u64>()..];
    }
    data
}

fn chunk(data: &[u8]) -> Vec<u8> {
    let (mut chunks, mut sum) = (Vec::new(), SipHasher13::new());
    for part in data.chunks(1024).chain([&[][..]]) {
        let summed = [&(part.len() as u16).to_le_bytes(), part].concat();
        sum.write(&summed);
        chunks.extend(summed.into_iter().chain(sum.finish().to_le_bytes()));
    }
    chunks
}
