//! The parser's scenario: one stream of any bytes, sent whole and then in pieces.

use arbitrary::{Result, Unstructured};
use roomlet_core::{Limits, Protocol};

use super::{CERT, Game, QUIT, READY, UPDATE, frame};
use crate::{Memory, Network, pieces};

pub fn any_chunking_gives_the_same_output(choices: &[u8]) {
    let (cuts, script) = choices.split_at(choices.len().min(8));
    assert_eq!(run(script, &[]), run(script, cuts));
}

/// What the sender and a room-mate got, and whether the sender was closed.
fn run(script: &[u8], cuts: &[u8]) -> ([Vec<u8>; 2], bool) {
    let mut memory = Memory::new();
    let mut network = Network::new(&mut memory, Limits::default());
    let (mut mate, mate_link) = Game::join(&mut network, b"mate");
    let (mut sender, link) = (Game::default(), network.connect(Protocol::Classic));
    sender.hear(&network.take(link));

    let stream = compose(&mut Unstructured::new(script), sender.id.as_bytes()).unwrap();
    pieces(&stream, cuts).for_each(|piece| network.send(link, piece));
    let outcome = ([network.take(link), network.take(mate_link)], network.links[link].ended);

    network.hang_up(link);
    mate.hear(&outcome.0[1]);
    mate.hear(&network.take(mate_link));
    assert!(mate.view.is_empty(), "the sender was never announced as gone");
    assert!(!network.links[mate_link].ended, "a bystander was closed");
    network.assert_winds_down();
    outcome
}

/// Mostly a good session, so that the bad bytes in it land at every stage.
fn compose(choices: &mut Unstructured, id: &[u8]) -> Result<Vec<u8>> {
    let mut stream = Vec::new();
    let mut usual = [CERT, READY].into_iter();
    while !choices.is_empty() {
        let (choice, len) = (choices.arbitrary::<u8>()?, choices.int_in_range(0..=150)?);
        let bytes = choices.bytes(len.min(choices.len()))?;
        stream.extend(match choice {
            0..8 => bytes.to_vec(),
            8..12 => frame(choices.int_in_range(0..=9)?, &[bytes]),
            12..16 => frame(choices.int_in_range(QUIT..=READY)?, &[id, bytes]),
            16..24 => frame(UPDATE, &[id, &bytes.repeat(30)]),
            _ => match usual.next().unwrap_or(UPDATE) {
                CERT => frame(CERT, &[]),
                kind => frame(kind, &[id, bytes]),
            },
        });
    }
    Ok(stream)
}
