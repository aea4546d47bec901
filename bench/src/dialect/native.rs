//! The native protocol, with the acks, pings and probes that a real client sends.

use std::collections::VecDeque;
use std::net::UdpSocket;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::datagrams::Path;
use super::ticks::{PERIODIC, Ticks};
use super::{Dialect, Ear, Seat};
use crate::schedule::now_us;
use crate::tally::UPDATE_BYTES;

pub const SESSION: u8 = 1;
pub const CONTROL: u8 = 2;
pub const EVENT: u8 = 3;
pub const STATE: u8 = 5;
pub const ACK: u8 = 7;
pub const PING: u8 = 8;
pub const PONG: u8 = 9;
const HEADER_BYTES: usize = 12;
/// 16 KiB of updates.
const ACK_FRAMES: u32 = (16_usize << 10).div_ceil(HEADER_BYTES + UPDATE_BYTES) as u32;
const FEW_FRAMES: u32 = 32;
const FEW_FRAMES_US: u64 = 100_000;
const HEARTBEATS_PER_PING: u32 = 4;

pub struct Native {
    seat: Seat,
    kind: u8,
    path: Option<Path>,
    ready: bool,
    tick_rate: Option<u32>,
    ticks: Ticks,
    heartbeats: u32,
    received: u32,
    acknowledged: u32,
    acknowledged_us: u64,
    /// State that went in a datagram, and has yet to be repeated on the stream.
    owed: Option<[u8; UPDATE_BYTES]>,
    token: Option<String>,
    is_offline: bool,
    /// The events that a resume may have to send again, and how many counted frames came before them.
    unconfirmed: VecDeque<[u8; UPDATE_BYTES]>,
    confirmed: u32,
}

pub struct Frame<'f> {
    pub kind: u8,
    pub channel: u16,
    pub peer: u32,
    pub body: &'f [u8],
}

impl Native {
    pub fn new(seat: Seat, state: bool, tick_rate: Option<u32>, path: Option<Path>) -> Self {
        let kind = if state { STATE } else { EVENT };
        Self {
            seat,
            kind,
            path,
            ready: false,
            tick_rate,
            ticks: Ticks::default(),
            heartbeats: 0,
            received: 0,
            acknowledged: 0,
            acknowledged_us: 0,
            owed: None,
            token: None,
            is_offline: false,
            unconfirmed: VecDeque::new(),
            // The request to join.
            confirmed: 1,
        }
    }

    fn send(&mut self, kind: u8, peer: u32, body: &[u8], out: &mut Vec<u8>) {
        if let Some(path) = &mut self.path {
            path.count_sent(kind);
        }
        if !self.is_offline || kind == SESSION {
            write_frame(kind, peer, body, out);
        }
    }

    fn confirm(&mut self, count: u32) {
        let covered = count.saturating_sub(self.confirmed) as usize;
        self.unconfirmed.drain(..covered.min(self.unconfirmed.len()));
        self.confirmed = self.confirmed.max(count);
    }

    fn on_welcome(&mut self, welcome: &Value, out: &mut Vec<u8>) -> Result<()> {
        (self.token, self.is_offline) = (welcome["token"].as_str().map(String::from), false);
        self.confirm(welcome["received"].as_u64().unwrap_or(0) as u32);
        self.unconfirmed.iter().for_each(|update| write_frame(EVENT, 0, update, out));
        self.path.as_mut().map_or(Ok(()), |path| path.welcome(&welcome["udp"]))
    }

    fn has_a_few_to_ack(&self, now_us: u64) -> bool {
        self.received.wrapping_sub(self.acknowledged) >= FEW_FRAMES
            && now_us >= self.acknowledged_us + FEW_FRAMES_US
    }

    fn ack(&mut self, out: &mut Vec<u8>) {
        (self.acknowledged, self.acknowledged_us) = (self.received, now_us());
        self.send(ACK, self.received, &[], out);
    }

    fn on_json(&mut self, body: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let message: Value = serde_json::from_slice(body)?;
        match message["type"].as_str().unwrap_or_default() {
            "welcome" => self.on_welcome(&message, out)?,
            "entered" => self.ticks.on_entered(&message),
            "ok" => self.ready = true,
            "error" | "close" | "left" => bail!("the relay says {}", message["message"]),
            _ => {}
        }
        Ok(())
    }
}

impl Dialect for Native {
    fn greet(&mut self, out: &mut Vec<u8>) {
        let Seat { run, mates, .. } = &self.seat;
        let hello = json!({"type": "hello", "protocol": 1, "game": "roomlet-bench", "name": "robot",
            "udp": self.path.is_some(), "token": self.token, "received": self.token.as_ref().and(Some(self.received))});
        let join = json!({"type": "join_or_create", "name": format!("{run:x}.{}", mates.start),
            "maxPlayers": mates.len(), "private": true, "tickRate": self.tick_rate});
        self.send(SESSION, 0, hello.to_string().as_bytes(), out);
        // A robot that resumes is offline until its welcome, so this is left out.
        self.send(CONTROL, 0, join.to_string().as_bytes(), out);
        Ticks::ping(out);
    }

    fn is_ready(&self) -> bool {
        let knows_its_ticks = self.tick_rate.is_none() || self.ticks.origin_us().is_some();
        self.ready && knows_its_ticks && self.path.as_ref().is_none_or(Path::works)
    }

    fn tick_origin_us(&self) -> Option<i64> {
        self.ticks.origin_us()
    }

    fn update(&mut self, update: &[u8; UPDATE_BYTES], out: &mut Vec<u8>) {
        self.owed = None;
        self.unconfirmed.extend((self.kind == EVENT).then_some(update));
        let (mode, start) = (if self.tick_rate.is_some() { PERIODIC } else { 0 }, out.len());
        match self.path.as_mut().filter(|path| path.works() && out.is_empty()) {
            Some(path) => {
                let mut frame = Vec::new();
                write_frame(STATE, 0, update, &mut frame);
                frame[1] = mode;
                path.send(&frame);
                self.owed = Some(*update);
            }
            None if self.is_offline => {}
            None => {
                self.send(self.kind, 0, update, out);
                out[start + 1] = mode;
                // On a tick an Ack costs the relay no read of its own.
                if self.tick_rate.is_some() && self.has_a_few_to_ack(now_us()) {
                    self.ack(out);
                }
            }
        }
    }

    fn parse(&mut self, input: &[u8], ear: &mut Ear, out: &mut Vec<u8>) -> Result<usize> {
        let mut rest = input;
        while let Some(frame) = next_frame(&mut rest) {
            let is_current = self.path.as_mut().is_none_or(|path| path.count_received(&frame));
            match frame.kind {
                EVENT | STATE if is_current => ear.hear(frame.body)?,
                SESSION | CONTROL => self.on_json(frame.body, out)?,
                PONG => self.ticks.on_pong(&frame),
                ACK => self.confirm(frame.peer),
                _ => {}
            }
            if frame.kind == EVENT || frame.kind == CONTROL {
                self.received = self.received.wrapping_add(1);
                if self.received.wrapping_sub(self.acknowledged) >= ACK_FRAMES
                    || (self.tick_rate.is_none() && self.has_a_few_to_ack(ear.1.now_us))
                {
                    self.ack(out);
                }
            }
        }
        Ok(input.len() - rest.len())
    }

    fn heartbeat(&mut self, out: &mut Vec<u8>) {
        if let Some(path) = &mut self.path {
            path.send(&[]);
        }
        self.heartbeats += 1;
        if (self.heartbeats + self.seat.me as u32).is_multiple_of(HEARTBEATS_PER_PING)
            && !self.is_offline
        {
            if self.acknowledged != self.received {
                self.ack(out);
            }
            Ticks::ping(out);
        }
    }

    fn rest(&mut self, out: &mut Vec<u8>) {
        if let Some(update) = self.owed.take() {
            self.send(STATE, 0, &update, out);
        }
    }

    fn go_offline(&mut self) {
        self.is_offline = true;
    }

    fn quit(&mut self, out: &mut Vec<u8>) {
        self.send(SESSION, 0, br#"{"type":"bye"}"#, out);
    }

    fn datagram_socket(&self) -> Option<&UdpSocket> {
        self.path.as_ref().map(|path| &path.socket)
    }

    fn read_datagrams(&mut self, ear: &mut Ear) -> Result<()> {
        self.path.as_mut().map_or(Ok(()), |path| path.read(ear))
    }
}

/// The channel is 1 for all: a request's number, an event's channel and State's key.
pub fn write_frame(kind: u8, peer: u32, body: &[u8], out: &mut Vec<u8>) {
    out.extend([kind, 0, 1, 0]);
    out.extend(peer.to_le_bytes());
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(body);
}

#[inline]
pub fn next_frame<'f>(bytes: &mut &'f [u8]) -> Option<Frame<'f>> {
    let [first, peer, len] = bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
    let body = &bytes.split_off(..HEADER_BYTES + len as usize)?[HEADER_BYTES..];
    Some(Frame { kind: first as u8, channel: (first >> 16) as u16, peer, body })
}
