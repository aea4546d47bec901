//! The time, and every timer. `relay/time.rs` says what each timer does when it fires.

use core::time::Duration;

use heapless::VecView;

use crate::containers::table::Id;
use crate::containers::wheel::{Node, Wheel};

/// A kind of timer. A connection, player, room or timer of the Rules has at most one of each kind.
#[derive(Clone, Copy)]
pub(crate) enum Timer {
    /// A connection's handshake, or its closing, has taken too long.
    Deadline,
    /// A connection has taken none of its output for too long.
    Stall,
    /// It is time to see whether a WebSocket has been silent.
    Heartbeat,
    /// A dropped player has not come back.
    Hold,
    /// A connection that sent more than a room-mate could read may have waited long enough.
    Flow,
    /// A room's host may have been unresponsive for too long, or nobody has come to a new room.
    HostGrace,
    /// State that a room got in datagrams may have gone quiet.
    Repeat,
    /// A match's server has not admitted or refused a player in time.
    Application,
    /// A match's reservations may have lapsed, or it may have nobody left.
    Match,
    /// A timer that the Rules set is due.
    Rules,
}

const TIMERS: [Timer; 10] = [
    Timer::Deadline,
    Timer::Stall,
    Timer::Heartbeat,
    Timer::Hold,
    Timer::Flow,
    Timer::HostGrace,
    Timer::Repeat,
    Timer::Application,
    Timer::Match,
    Timer::Rules,
];

/// The timers of all the records that have one slot number.
pub(crate) type TimerRow = [Node; TIMERS.len()];

pub(crate) struct Clock<'a> {
    now: Duration,
    timers: Wheel<'a, { TIMERS.len() }>,
}

impl<'a> Clock<'a> {
    pub fn new(rows: &'a mut VecView<TimerRow>) -> Self {
        Self { now: Duration::ZERO, timers: Wheel::new(rows) }
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// Moves the clock, though never backwards.
    pub fn advance(&mut self, now: Duration) {
        self.now = self.now.max(now);
    }

    /// Sets a timer, and replaces any deadline that it had.
    pub fn set(&mut self, timer: Timer, owner: impl Id, delay: Duration) {
        self.timers.set(owner.handle().slot(), timer as usize, self.deadline_ms(delay));
    }

    pub fn cancel(&mut self, timer: Timer, owner: impl Id) {
        self.timers.cancel(owner.handle().slot(), timer as usize);
    }

    pub fn is_set(&self, timer: Timer, owner: impl Id) -> bool {
        self.timers.deadline_ms(owner.handle().slot(), timer as usize).is_some()
    }

    pub fn time_left(&self, timer: Timer, owner: impl Id) -> Option<Duration> {
        let deadline_ms = self.timers.deadline_ms(owner.handle().slot(), timer as usize)?;
        Some(Duration::from_millis(deadline_ms).saturating_sub(self.now))
    }

    /// The earliest timer that is due, and its owner's slot. It is then no longer set.
    pub fn pop_expired(&mut self) -> Option<(Timer, usize)> {
        let (slot, kind) = self.timers.pop_expired(millis(self.now))?;
        Some((TIMERS[kind], slot))
    }

    /// When a timer may be due next.
    pub fn deadline(&self) -> Option<Duration> {
        self.timers.next_wake_ms().map(Duration::from_millis)
    }

    /// Rounds up, so that a timer is never early.
    fn deadline_ms(&self, delay: Duration) -> u64 {
        millis(self.now.saturating_add(delay).saturating_add(Duration::from_nanos(999_999)))
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
