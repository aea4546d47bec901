//! Raw bytes in the rooms of `bench/matches/colyseus-relay.js`, which Colyseus passes on with no encoding.

use std::io::{Read, Write};
use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Dialect, Ear, Protocol, Seat};
use crate::link;
use crate::tally::{UPDATE_BYTES, stamp_of};

const JOIN_ROOM: u8 = 10;
/// The code for bytes, and the type of the message.
const HEAD: [u8; 2] = [17, 0];

pub struct Colyseus {
    me: usize,
    is_ready: bool,
}

impl Colyseus {
    pub fn new(seat: Seat) -> Self {
        Self { me: seat.me, is_ready: false }
    }
}

/// Reserves a seat over HTTP, and returns the path of its WebSocket.
pub fn reserve(server: &[SocketAddr], protocol: Protocol, seat: &Seat) -> Result<String> {
    let group = format!("{:x}.{}", seat.run, seat.mates.start);
    let body = json!({"group": group}).to_string();
    let head = "POST /matchmake/joinOrCreate/relay HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json";
    let (mut stream, mut response) = (link::dial(server, protocol)?, String::new());
    stream
        .write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    stream.read_to_string(&mut response)?;
    let seat: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap_or_default().1)?;
    let field = |name: &str| seat[name].as_str().with_context(|| format!("Colyseus says {seat}"));
    Ok(format!("/{}/{}?sessionId={}", field("processId")?, field("roomId")?, field("sessionId")?))
}

impl Dialect for Colyseus {
    fn greet(&mut self, _: &mut Vec<u8>) {}

    fn is_ready(&self) -> bool {
        self.is_ready
    }

    fn update(&mut self, update: &[u8; UPDATE_BYTES], out: &mut Vec<u8>) {
        out.extend(HEAD.iter().chain(update));
    }

    fn parse(&mut self, input: &[u8], ear: &mut Ear, out: &mut Vec<u8>) -> Result<usize> {
        // Nothing follows the first message until that is answered.
        if !self.is_ready && !input.is_empty() {
            ensure!(input[0] == JOIN_ROOM, "Colyseus says {}", input.escape_ascii());
            self.is_ready = true;
            out.push(JOIN_ROOM);
            return Ok(input.len());
        }
        let (messages, rest) = input.as_chunks::<{ HEAD.len() + UPDATE_BYTES }>();
        for message in messages {
            let update = message.strip_prefix(&HEAD).context("Colyseus sent something else")?;
            // A batch goes to the whole room, as a patch of its state does.
            if stamp_of(update)?.0 != self.me {
                ear.hear(update)?;
            }
        }
        Ok(input.len() - rest.len())
    }
}
