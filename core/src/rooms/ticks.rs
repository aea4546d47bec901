//! A room's ticks: when each is due, and whose periodic messages it still waits for.

use core::time::Duration;

use super::{Room, Rooms};
use crate::base::{PlayerId, RoomId};

const SECOND_US: u64 = 1_000_000;
/// A tick waits for those who were on time for one of so many ticks before it. So one slip does not
/// split the next tick, and nobody waits for a player who is always late, or who has stopped sending.
const MEMORY_TICKS: u64 = 3;

/// The tick that a room has last had a message for.
#[derive(Default)]
pub(crate) struct Tick {
    number: Option<u64>,
    /// A message that comes after this is late.
    closes_at: Duration,
    /// How many players it waits for.
    missing: u16,
}

/// What a periodic message does to its tick.
pub(crate) enum Arrival {
    /// The tick waits for others.
    Early,
    /// It is the last that the tick waited for.
    Last,
    /// The tick has gone without it.
    Late,
}

impl Room {
    /// The relay time in microseconds at which tick 0 was due, if the room ticks.
    pub fn tick_phase_us(&self) -> Option<u32> {
        let period_us = SECOND_US / u64::from(self.native.settings.tick_rate?);
        // Steps of the golden ratio spread any run of rooms evenly, so that their writes take turns.
        let fraction = (self.number as u32).wrapping_mul(0x9e37_79b9);
        Some(((u64::from(fraction) * period_us) >> 32) as u32)
    }

    /// The number of the tick that is nearest to `now`, and when it is due.
    fn nearest_tick(&self, now: Duration) -> Option<(u64, Duration)> {
        let rate = u64::from(self.native.settings.tick_rate?);
        let phase_us = u64::from(self.tick_phase_us()?);
        let since_us = (now.as_micros() as u64).saturating_sub(phase_us);
        let number = (since_us * rate + SECOND_US / 2) / SECOND_US;
        Some((number, Duration::from_micros(phase_us + number * SECOND_US / rate)))
    }
}

impl Rooms<'_> {
    /// Notes a periodic message, which is on time within `wait` of its tick, or of the tick's first
    /// message if that is later. Also returns how many players it has looked at.
    pub fn note_periodic(
        &mut self,
        room: RoomId,
        sender: PlayerId,
        now: Duration,
        wait: Duration,
    ) -> (Arrival, usize) {
        let Some((number, due_at)) = self[room].nearest_tick(now) else {
            return (Arrival::Late, 0);
        };
        let is_awaited = |on_time: Option<u64>| {
            on_time.is_some_and(|last| last < number && number - last <= MEMORY_TICKS)
        };
        let mut looked_at = 0;
        if self[room].native.tick.number != Some(number) {
            looked_at = self.occupants(room).len();
            let awaited =
                self.occupants(room).filter(|&it| is_awaited(self[it].session.on_time_tick));
            let (missing, closes_at) = (awaited.count() as u16, now.max(due_at) + wait);
            self[room].native.tick = Tick { number: Some(number), closes_at, missing };
        }
        if now > self[room].native.tick.closes_at {
            return (Arrival::Late, looked_at);
        }
        let was_awaited = is_awaited(self[sender].session.on_time_tick.replace(number));
        let missing = &mut self[room].native.tick.missing;
        let arrival = match *missing {
            0 => Arrival::Late,
            1 if was_awaited => Arrival::Last,
            _ => Arrival::Early,
        };
        *missing = missing.saturating_sub(was_awaited.into());
        (arrival, looked_at)
    }
}
