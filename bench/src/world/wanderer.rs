//! One robot of a world: where it walks, and what it sees.

use std::cell::RefCell;
use std::f32::consts::TAU;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::dialect::native::{ACK, CONTROL, Frame, PONG, SESSION, STATE, next_frame, write_frame};
use crate::dialect::ticks::{PERIODIC, Ticks};
use crate::dialect::{Dialect, Ear};
use crate::load::Load;
use crate::tally::{self, UPDATE_BYTES};

pub const HZ: u32 = 10;
const CELL_SIZE: f32 = 32.0;
/// Units a second, which crosses a cell in four.
const SPEED: f32 = 8.0;
const FIRST_ID: usize = 2;
const HEARTBEATS_PER_PING: u32 = 4;

/// For each robot, and then each entity, that is in view: the number of its last update, or 0.
pub struct Sight {
    players: usize,
    numbers: Vec<Option<u32>>,
}

impl Sight {
    pub fn new(players: usize, entities: u16) -> Self {
        Self { players, numbers: vec![None; players + usize::from(entities)] }
    }

    pub fn players(&self) -> impl Iterator<Item = (usize, u32)> {
        let numbers = self.numbers[..self.players].iter().enumerate();
        numbers.filter_map(|(robot, number)| Some((robot, (*number)?)))
    }

    fn of(&mut self, id: u64, key: u64) -> Result<&mut Option<u32>> {
        let index = (id as usize).checked_sub(FIRST_ID).unwrap_or(self.players + key as usize);
        self.numbers.get_mut(index).context("a stranger is in the room")
    }
}

struct Walker {
    position: [f32; 2],
    heading: f32,
}

impl Walker {
    /// Takes a step, and writes the placed State that says so.
    fn walk(
        &mut self,
        distance: f32,
        side: f32,
        [mode, key]: [u16; 2],
        value: &[u8],
        out: &mut Vec<u8>,
    ) {
        self.heading += fastrand::f32() - 0.5;
        let [x, y] = self.position;
        let next = [x + distance * self.heading.cos(), y + distance * self.heading.sin()];
        if next.iter().all(|along| (0.0..side).contains(along)) {
            self.position = next;
        } else {
            self.heading += TAU / 2.0;
        }
        let start = out.len();
        write_frame(
            STATE,
            0,
            &[self.position.map(f32::to_le_bytes).as_flattened(), value].concat(),
            out,
        );
        out[start + 1..][..3].copy_from_slice(&[mode as u8, key as u8, (key >> 8) as u8]);
    }
}

pub struct Wanderer {
    side: f32,
    players: usize,
    me: Walker,
    /// Only the host has any.
    entities: Vec<Walker>,
    sight: Rc<RefCell<Sight>>,
    is_ready: bool,
    received: u32,
    updates: usize,
    heartbeats: u32,
    /// It has these if it marks its updates.
    ticks: Option<Ticks>,
}

impl Wanderer {
    pub fn new(cells: u8, load: Load, entities: u16, sight: Rc<RefCell<Sight>>) -> Self {
        let side = f32::from(cells) * CELL_SIZE;
        let walker = || Walker {
            position: [(); 2].map(|()| side * fastrand::f32()),
            heading: TAU * fastrand::f32(),
        };
        let (me, entities) = (walker(), (0..entities).map(|_| walker()).collect());
        Self {
            side,
            players: load.players as usize,
            me,
            entities,
            sight,
            is_ready: false,
            received: 0,
            updates: 0,
            ticks: load.timing.is_marked().then(Ticks::default),
            heartbeats: fastrand::u32(..HEARTBEATS_PER_PING),
        }
    }

    fn on_json(&mut self, body: &[u8]) -> Result<()> {
        // A thousand robots get half a million of these.
        if body.starts_with(br#"{"type":"join""#) {
            return Ok(());
        }
        let message: Value = serde_json::from_slice(body)?;
        match message["type"].as_str().unwrap_or_default() {
            "entered" => self.ticks.iter_mut().for_each(|ticks| ticks.on_entered(&message)),
            "ok" => self.is_ready = true,
            kind @ ("in_view" | "out_of_view") => {
                let [id, key] = ["id", "key"].map(|field| message[field].as_u64().unwrap_or(0));
                let now = (kind == "in_view").then_some(0);
                let before = std::mem::replace(self.sight.borrow_mut().of(id, key)?, now);
                ensure!(before.is_some() != now.is_some(), "{kind} came twice");
            }
            "error" | "close" | "left" => bail!("the relay says {}", message["message"]),
            _ => {}
        }
        Ok(())
    }

    fn on_state(&mut self, frame: &Frame, Ear(_, tally): &mut Ear) -> Result<()> {
        let (_, number, sent_us) = tally::stamp_of(frame.body.get(8..).unwrap_or_default())?;
        let mut sight = self.sight.borrow_mut();
        let seen = sight.of(frame.peer.into(), frame.channel.into())?;
        let last = std::mem::replace(seen.as_mut().context("State came from out of view")?, number);
        ensure!(number >= last, "State went back");
        tally.covered += 1;
        // The State with which something comes into view may be of any age, so it is not timed.
        if last > 0 && number > last && sent_us >= tally.timed_from_us {
            tally.delays.saturating_record(tally.now_us.saturating_sub(sent_us));
        }
        Ok(())
    }
}

impl Dialect for Wanderer {
    fn greet(&mut self, out: &mut Vec<u8>) {
        let hello = json!({"type": "hello", "protocol": 1, "game": "roomlet-bench"});
        let join = json!({"type": "join_or_create", "name": "world", "maxPlayers": self.players,
            "cellSize": CELL_SIZE, "hostMigration": false, "tickRate": self.ticks.as_ref().and(Some(HZ))});
        write_frame(SESSION, 0, hello.to_string().as_bytes(), out);
        write_frame(CONTROL, 0, join.to_string().as_bytes(), out);
        Ticks::ping(out);
    }

    fn is_ready(&self) -> bool {
        self.is_ready && self.ticks.is_some() == self.tick_origin_us().is_some()
    }

    fn tick_origin_us(&self) -> Option<i64> {
        self.ticks.as_ref()?.origin_us()
    }

    fn update(&mut self, update: &[u8; UPDATE_BYTES], out: &mut Vec<u8>) {
        let mark = u16::from(if self.ticks.is_some() { PERIODIC } else { 0 });
        self.me.walk(SPEED / HZ as f32, self.side, [2 + mark, 0], update, out);
        self.updates += 1;
        let entities = self.entities.iter_mut().zip(0..);
        for (entity, key) in entities.skip(self.updates % HZ as usize).step_by(HZ as usize) {
            entity.walk(SPEED / 2.0, self.side, [3 + mark, key], update, out);
        }
    }

    fn parse(&mut self, input: &[u8], ear: &mut Ear, _: &mut Vec<u8>) -> Result<usize> {
        let mut rest = input;
        while let Some(frame) = next_frame(&mut rest) {
            match frame.kind {
                STATE => self.on_state(&frame, ear)?,
                SESSION | CONTROL => self.on_json(frame.body)?,
                PONG => self.ticks.iter_mut().for_each(|ticks| ticks.on_pong(&frame)),
                _ => {}
            }
            self.received += u32::from(frame.kind == CONTROL);
        }
        Ok(input.len() - rest.len())
    }

    fn heartbeat(&mut self, out: &mut Vec<u8>) {
        self.heartbeats += 1;
        if self.heartbeats.is_multiple_of(HEARTBEATS_PER_PING) {
            write_frame(ACK, self.received, &[], out);
            Ticks::ping(out);
        }
    }
}
