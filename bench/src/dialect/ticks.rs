//! Finds a room's ticks on the robots' clock, as a real client does.

use serde_json::Value;

use super::native::{Frame, PING, write_frame};
use crate::schedule::now_us;

/// It is added to the mode of a frame that is sent for a tick.
pub const PERIODIC: u8 = 128;

#[derive(Default)]
pub struct Ticks {
    phase_us: Option<i64>,
    /// The quickest round trip, and when to have sent for a frame to arrive at the relay's time 0.
    best: Option<(u32, i64)>,
}

impl Ticks {
    pub fn ping(out: &mut Vec<u8>) {
        write_frame(PING, now_us() as u32, &[], out);
    }

    pub fn on_entered(&mut self, entered: &Value) {
        self.phase_us = entered["tickPhaseUs"].as_i64();
    }

    pub fn on_pong(&mut self, pong: &Frame) {
        let (now_us, relay_us) =
            (now_us(), pong.body.first_chunk().map(|it| i64::from_le_bytes(*it)));
        let trip_us = (now_us as u32).wrapping_sub(pong.peer);
        if self.best.is_none_or(|(best_us, _)| trip_us < best_us) {
            self.best =
                relay_us.map(|relay_us| (trip_us, now_us as i64 - i64::from(trip_us) - relay_us));
        }
    }

    /// When to have sent for tick 0.
    pub fn origin_us(&self) -> Option<i64> {
        Some(self.best?.1 + self.phase_us?)
    }
}
